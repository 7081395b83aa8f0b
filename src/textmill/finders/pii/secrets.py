"""The kind `secret`."""

from textmill.finders.pii.rules import START, Candidates, Rule, Scan

_TOKEN, _ALPHANUMERIC = "[-_A-Za-z0-9]", "[A-Za-z0-9]"

_KEY_LINE = "[A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----"
# A block that was cut short ends with its last line of base64.
_PRIVATE_KEY = rf"-----BEGIN {_KEY_LINE}(?:(?s:.*?)-----END {_KEY_LINE}|(?:(?:\s|\\[nr])*[A-Za-z0-9+/=]+)+)"
_WEB_TOKEN = rf"{START}eyJ{_TOKEN}{{8,}}(?:\.{_TOKEN}+|\.\.{_TOKEN}+){{1,4}}"
_VENDORS = "|".join(
    [
        rf"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{{16}}(?!{_ALPHANUMERIC})",  # Amazon Web Services
        r"(?:gh[pousr]_|github_pat_)[_A-Za-z0-9]{30,}",
        rf"gl(?:pat|ptt|rt|dt)-{_TOKEN}{{20,}}",  # GitLab
        rf"(?:xox[abeprs]|xapp)-\d{_TOKEN}{{8,}}",  # Slack
        rf"(?:[sr]k_(?:live|test)|whsec)_{_ALPHANUMERIC}{{16,}}",  # Stripe
        rf"sk-(?:(?:proj|ant|svcacct|admin|or)-{_TOKEN}{{20,}}|{_ALPHANUMERIC}{{32,}})",  # OpenAI, Anthropic
        rf"AIza{_TOKEN}{{35,}}|(?:ya29\.|GOCSPX-){_TOKEN}{{20,}}",  # Google
        rf"SG\.{_TOKEN}{{16,}}\.{_TOKEN}{{16,}}",  # SendGrid
        rf"(?:hf|npm|gsk)_{_ALPHANUMERIC}{{30,}}",  # Hugging Face, npm and Groq
        rf"pypi-AgE{_TOKEN}{{30,}}",
        r"(?:dapi|shp(?:at|ca|pa|ss)_)[0-9a-f]{32,}",  # Databricks and Shopify
        r"(?:do[opr]_v1_|SK)[0-9a-f]{32,}",  # DigitalOcean and Twilio
        rf"hvs\.{_TOKEN}{{24,}}",  # HashiCorp Vault
        # Docker, Atlassian, Square, Postman and Brevo; then Linear, Grafana, Notion, Supabase and Sentry.
        rf"(?:dckr_pat_|ATATT3|sq0(?:atp|csp)-|PMAK-|xkeysib-){_TOKEN}{{22,}}",
        rf"(?:lin_api|glsa|glc|ntn|sbp|sntry[su]|rubygems)_{_ALPHANUMERIC}{{32}}[_+/=A-Za-z0-9]*",
        rf"(?:xai-|pplx-|dp\.pt\.|AGE-SECRET-KEY-){_ALPHANUMERIC}{{40,}}",  # xAI, Perplexity, Doppler and age
        rf"hooks\.slack\.com/services/[/A-Za-z0-9]{{20,}}|discord\.com/api/webhooks/\d+/{_TOKEN}+",
    ]
)

#: A cue after which all the rest of a text is a secret.
WHOLE = "secret\x1f"
# What comes before a secret, and is not hidden.
_SCHEME = r"(?:(?<![a-z])bearer|authorization\W{1,6}(?:basic|token)) +"
_ENGLISH = (
    r"(?:pass(?:word|wd|phrase|code|wort)|pwd|(?<![a-z])pass|secret|token"
    r"|(?:api|access|secret|private|account|auth|signing|encryption)[-_ ]?key)"
    r"(?:[-_]?(?:\d|base|hash|confirm|confirmation))?"
)
_FOREIGN = "(?:kennwort|mot de passe|contraseña|wachtwoord|senha|[пП]ароль|密码|密碼|口令|密钥)"
NAME = f"(?:{_ENGLISH}|{_FOREIGN})"
_QUOTE = r"""(?:\\?"|')"""
# Each of these three follows a name.
_IS = rf"""(?:(?:{_QUOTE}|\*\*)?[ \t]*(?:=>|:=|:\*\* |:</(?:b|strong)>|[:=：])[ \t]*|" value=)"""
_NEXT_CELL = r":?</t[dh]>\s*<td>"
_NEARBY = r"(?: +\| +|:\r?\n[ \t]*)"

_SPOKEN = "(?:password|passcode|passphrase|api[-_ ]?key)"
_STATEMENT, _CHINESE_STATEMENT = rf"{_SPOKEN} (?:is|was)(?: now)?:? +", "密码[是为]"
_INTRODUCTION = rf"(?:{NAME}{_IS}|{_STATEMENT}|{_CHINESE_STATEMENT}|--password +)"
# After this, as after `_NEARBY`, only what no word looks like is a secret.
_HINT = (
    rf"{_SPOKEN}(?:(?: (?:for|of|to)(?: [a-z]+){{1,3}})? is"
    "|(?: is| was| has been)? (?:set|reset|changed) to)? "
)
# Of labels in a row, as in "secret: password: x", the last has the value.
_LEAD = (
    rf"{WHOLE}|{NAME}(?:>|{_NEXT_CELL})|(?:{_SCHEME}|{NAME}{_NEARBY}|{_INTRODUCTION}|{_HINT})"
    rf"(?:(?<= )[-_.a-z0-9]*{NAME}: +)*(?:{_QUOTE}|`|bearer +)?"
)

_PART = r"[!#-%(-:<>-\[\]-~\xa1-\u1fff]"  # Not a space, a quote, a backslash or one of "&;=".
# A value may end in another label, whose own value must not be lost.
_RUN_ON = rf"(?:{_PART}|=)*{_INTRODUCTION}|(?:{_PART}|[&;=])*{NAME}(?::|[ \t]+[:=])[ \t]*"
_VALUE = (
    r"(?:bearer +)?(?:"
    r""""(?:[^"\\\n]|\\.)+|\\"[^"\\\n]+|'[^'\n]+"""
    # "&" and ";" end a value only where another name and "=" follow. What closes JSON is left.
    rf"|(?:{_PART}|=)+(?:[&;]+{_PART}+(?!{_PART})(?!=))*(?<![,)\]}}]))"
)
_NEXT_VALUE = f"(?:{_RUN_ON})+{_VALUE}"
_SYMBOL, _ANY = "[!#$%&*+^_()@]", r"[!#-&(-;=?-_a-~]"
_NO_WORD = rf"""["'`]?{_ANY}*(?:[a-z]{_SYMBOL}*\d|\d{_SYMBOL}*[a-z]){_ANY}*(?<![,.;:])"""


def _named(name: str, sentence: str, hint: str = "", scheme: str = "") -> str:
    """The last three are further alternatives, each with its "|"."""
    sure, unsure = f"{name}{_IS}{sentence}", f"{name}{_NEARBY}{hint}"
    return (
        rf"(?ai)(?:{sure}|{unsure}{scheme}){_NEXT_VALUE}|(?:{sure}){_VALUE}|(?:{unsure}){_NO_WORD}"
        rf"|(?:(?<=<){name}>|{name}{_NEXT_CELL})[^<\n]+"
    )


# Two shapes, since the filter in front of one cannot tell so many words apart.
_IN_ENGLISH = (
    _named(_ENGLISH, f"|{_STATEMENT}|--password +", f"|{_HINT}", f"|{_SCHEME}")
    + rf"|{_SCHEME}[-._~+/a-z0-9]{{6,}}=*|\A{WHOLE}(?s:.+)"
)
_IN_OTHERS = _named(_FOREIGN, f"|{_CHINESE_STATEMENT}")
_CODE = r".* = [_.a-z]{4,}[(\[][_.a-z]*"
_PLACEHOLDER = (
    r"(?:null|none|nil|true|false|undefined|required|string|str|bearer|n/a)\W?|[*•.]+|[*x•.]{3,}|\W{1,3}"
    r"|\$\{\w+\}?|\{\{.*|<[^>]*>|\[redacted\]?|%s|(?-i:\$[A-Z_]+)"
)
# What follows these is as likely to be the rest of a sentence, so it must be more than a plain word.
_PROSE = (
    rf"(?:(?:secret|token|pass): +|{_STATEMENT}|{_CHINESE_STATEMENT})(?:[^\W\d_]|['’-])+\W*"
    r"|bearer +[a-z]{1,15}\W*"
)


def _values(found: Candidates) -> Candidates:
    found = found.where(lambda each: ~each.begin(rf"(?:{_PROSE})\Z") | each.follow("[-_a-z]"))
    return found.after(r"(?<!\w)[@#]\w*", False).spelt(_CODE, False).less(_LEAD).spelt(_PLACEHOLDER, False)


def _passwords_in_urls(found: Candidates) -> Candidates:
    return found.after(r"://[^\s:/]*").less(":").spelt(_PLACEHOLDER, False)


# A session's cookie, the signature that makes a URL a key, and the password that curl is given.
_CREDENTIAL = r"(?:sess(?:ion)?id|[?&-]sig(?:nature)?)=|curl (?:[^\s|;]+ ){0,6}?(?:-u|--user) [^\s:]+:"

SECRET = [
    Rule(f"{_PRIVATE_KEY}|{_WEB_TOKEN}", scan=Scan.TEXT),
    Rule(f"{START}(?:{_VENDORS})", scan=Scan.TEXT),
    # The shape starts at the password's colon, which is far rarer than the scheme's.
    Rule(r':[^\s/"]+(?=@)', _passwords_in_urls, scan=Scan.TEXT),
    Rule(rf"(?ai)(?:{_CREDENTIAL})[^\s&;\"'\\]{{6,}}", lambda found: found.less(_CREDENTIAL), scan=Scan.TEXT),
    Rule(_IN_ENGLISH, _values, scan=Scan.TEXT),
    Rule(_IN_OTHERS, _values, scan=Scan.TEXT),
]
