"""The rules of `pii`. In each example, what should be found stands between « and »."""

import pickle
import random
import re
import string

import phonenumbers
import pyarrow as pa
import pytest
from stdnum import iban, luhn, numdb
from stdnum.cn import ric

import textmill as tm

FOUND = {
    "email": [
        "Write to «zork+tag@mail.example.co.uk», or '«a_b@example.org»'.",
        "mailto:«zork@example.org»?subject=hi <«иван@пример.рф»> wait...«ñ@example.org»",
        "«राम@example.in» me—«zork@example.org»—soon «zork@example.org»으로",
        "«ｚｏｒｋ＠ｅｘａｍｐｌｅ．ｏｒｇ» «zo\u200brk@exam\xadple.org»",
        '«"zork blip"@example.org» «root@[192.0.2.1]» «zork@corp.internal»',
        "邮箱是«12345@example.com»，«大輔.林79@example.com»，«用户@example.cn»",
        "@zork.blip .@zork.blip react@18.2.0 logo@2x.png zork@localhost git@github.com:a/b 感谢@zork.blip",
        "«zork [at] example [dot] org», «zork(at)example.org», «a_example.org#EXT#@b.example.com»",
    ],
    "phone": [
        "«+46 (0)8 928 571 38», «(+44) 20 7946 0958», «+12025550143», «+99 123 456 789», «0044 20 7946 0958»",
        "«+44 20 7946 0958» 24 hours, «1-800-555-0143 ext. 12», «202.555.0143», «202 555 0143»",
        "«202-555-0143» «202-555-0144»/«202-555-0145» and «2025550143»",
        "«+44\xa020\xa07946\xa00958» «202‑555‑0143» «（２０２）５５５－０１４３» «+٩٧١ ٥٠ ١٢٣ ٤٥٦٧»",
        "拨«138 0013 8000»或«+86 13800138000»，电话：«010-12345678»",
        "Phones: «467 3395», «467 3396» or «467 3397». Téléphone : «01 84 17 61 18»",
        '{"phoneNumber": "«4673395»"} tel«4673395»; call me back on «9472 7916»',
        "«781 1704» (office)\nReach our team at «020 7946 0958»",
        "Call on 2030-01-31. Phone order 12345678. The hotel 4673395. Reached 1 000 000.",
        "Order 2025550143, 1735689600, 3.1415926535, +1 234 567, 0000123456789, 1990-2005",
        "Account 7811704 Phone: none",
        "<td>customerPhone</td><td>«4673395»</td> iPhone 4673395",
        "phone2: «4673395». Bel ons op «08 9792542». Tel «(06 1) 234 5678»",
        "The phone number linked to your account is «4673395».",
        'name,tel,id\n"Blip, Z",«467 3395»,4673396\nQuux,"«4673397»",4673398',
        "Hi, see:\n| Id | Mobile |\n|---|---|\n| 4673395 | «4673396» |\n\n1|4673397",
        "PO-202-555-0143, SKU 202-555-0143, <order_id>2025550143</order_id> +53.4602015 +40 331 594.04",
        "Phone IMEI: 358677492007599. Called at 20300131-120853.",
    ],
    "card": [
        "«4000-0012-3456-7899» 12/30, «3782 822463 10005», 2030 «4000 0012 3456 7899» 123",
        "12,«5555555555554444»,7 卡号«6200000000000005»；«４０００００１２３４５６７８９９»",
        "0.4000001234567899 x4000001234567899 40000012345678990000 1234567890123452",
        "card «1234567890123452»",
        "«4000 0012\n3456 7899» Tracking number: 4000001234567899",
    ],
    "iban": [
        "«gb82 west 1234 5698 7654 32» from «NO9386011117947», «BE68 5390 0754 7034» that",
        "«DE89\xa03704\xa00044\xa00532\xa00130\xa000» «DE 89 3704 0044 0532 0130 00»",
        "DE89 3704 0044 0532 0130 01, XX89370400440532013000",
    ],
    "ip": [
        "«10.0.0.1»-«10.0.0.9», «192.0.2.0»/24, http://«198.51.100.7»/a, at «203.0.113.5».",
        "[«2001:db8::8a2e:370:7334»]:80 ip:«fe80::1»%eth0 «::ffff:192.0.2.7» «::1»",
        "«2001:0DB8:0000:0000:0000:FF00:0042:8329» Chrome/120.0.0.0",
        "v1.2.3.4 version 10.0.1.2 256.1.1.1 12:30:45 std::add a[1::2] face::add 00:1a:2b:3c:4d:5e:6f:70",
        "«20:b9aa:44bb:c72d:cb96:380f:38cf:510f» «203.0.113[.]9» IP «192.0.2.1».54321 > «192.0.2.2».80: S",
        "rv:1.9.0.20 <AssemblyVersion>2.1.1.0</AssemblyVersion>",
    ],
    "us_ssn": [
        "«406-35-2249», «406 35 2249», SSN: «406352249», «406–35–2249»",
        "000-35-2249 666-35-2249 906-35-2249 406-00-2249 406-35-0000 406352249 1-406-35-2249",
        "employeeSSN=«406352249»",
        "ssn;id\n«406352249»;406352248",
    ],
    "cn_id": ["«110105 19491231 002x»，身份证«110105491231002»", "110105194912310021 110105491231002"],
    "secret": [
        "postgres://zork:«p@ss:w0rd»@db.example.org/x http://example.org:80/a@b",
        "redis://:«abc»@cache smtp://me@example.org:«abc»@mail mailto:zork@example.org",
        "token: Bearer «abc123»",
        "password=«a&b;c»&user=zork DB_PASSWORD: «hunter2» apiKey = '«two words»'",
        '{"client_secret": "«a b»", "password": null, "token": "", "pwd": "${PWD}"}',
        "Authorization: Bearer «abc.def-123» My password is «hunter2» 密码：«abc123»，好",
        '{"pwd": "«a\\"b»", "token": «1234»}, {\\"pwd\\": \\"«c d»\\"} client_secret: «plain»',
        "<password>«a b»</password> **Password:** «abc» --password «abc» SECRET_KEY_BASE=«abc»",
        "The secret: practice. The password is wrong. A bearer instrument. password: ******",
        "secret: password: «x» token: db_password: «y» secret: api key: «z»",
        "{pwd:«a,token: b»} pwd=«a;token: b» secret: «password is c» pwd=«a»&token=«b»",
        "Use password «hunter2» or password '«a8O2+»'. Your password has been reset to «zGk33t».",
        "<td>Password</td><td>«abc»</td> Contraseña: «abc» | pwd | «ab12cd» |",
        "Bearer secret: «abc» secret:\n  s3_password: «x» token:\n «s3_pwd = y»",
        'password = input() token = os.environ["T"]',
        "A password manager. The password for this site is long. Change your password 2 times.",
    ],
}
HIDDEN = {
    "card": [
        "Visa «4000 0012 3456 7890» ",
        "name,card\n" + "x" * 200 + ",«4000001234567890»",
        "id 4000001234567890",
    ],
    "iban": ["IBAN «DE89 3704 0044 0532 0130 01» today", "iban: «DE89 3704 0044 0532 013» from"],
    "us_ssn": ["ssn=«906352249»", "name,ssn\n" + "x" * 200 + ",«906-35-2249»", "part 906-35-2249"],
    "phone": [
        "«020 7946 0958», «01.84.17.61.18», «0755-12345678»",
        "02134-1234, 01.02.2030 12:30, 0-306-40615-2",
        "«(11) 98765-4321», «8 (916) 123-45-67», «07700900123»",
    ],
    "cn_id": ["身份证号：«110105194912310021»"],
}


def each_of(examples):
    return [(kind, text) for kind, texts in examples.items() for text in texts]


def unmarked(text):
    return pa.array([re.sub("[«»]", "", text)])


def extracted(texts, *kinds, **options):
    return tm.extract(pa.array(texts), tm.pii(*kinds, **options)).to_pylist()


@pytest.mark.parametrize(("kind", "text"), each_of(FOUND))
def test_what_is_found(kind, text):
    assert tm.extract(unmarked(text), tm.pii(kind)).to_pylist() == [re.findall("(?s)«(.*?)»", text)]


@pytest.mark.parametrize(("kind", "text"), [each for each in each_of(FOUND) if "«" in each[1]])
def test_no_other_kind_takes_a_match(kind, text):
    (found,) = tm.find(unmarked(text), tm.pii()).to_pylist()
    own = [match["text"] for match in found if match["label"] == kind.upper()]
    assert own == re.findall("(?s)«(.*?)»", text)


@pytest.mark.parametrize(("kind", "text"), each_of(HIDDEN))
def test_a_doubtful_number_is_only_hidden(kind, text):
    assert tm.mask(unmarked(text), tm.pii(kind), style="#").to_pylist() == [re.sub("«.*?»", "#", text)]
    assert tm.count(unmarked(text), tm.pii(kind)).to_pylist() == [0]


@pytest.mark.parametrize("lead", ["Tel: ", "", "+49 30 123456 "])
@pytest.mark.parametrize("count", [2, 3, 4, 40])
@pytest.mark.parametrize("number", ["01 84 17 61 18", "020 7946 0958", "030 6543 2109", "0171 2345678"])
def test_numbers_that_only_spaces_part_are_all_hidden(lead, count, number):
    text = pa.array([lead + " ".join([number] * count) + " or so"])
    assert not re.search(r"\d", tm.mask(text, tm.pii())[0].as_py())


@pytest.mark.parametrize("count", range(2, 8))
@pytest.mark.parametrize("number", ["467 3395", "32 12 34 56", "612 345 678", "91 234 56 78"])
def test_a_named_list_is_hidden_to_its_end(count, number):
    text = pa.array(["Phones: " + " ".join([number] * count)])
    assert not re.search(r"\d", tm.mask(text, tm.pii())[0].as_py())


def test_a_short_number_after_a_phone_number_stays():
    text = pa.array(["+44 20 7946 0958 24 hours", "202-555-0143 2030-01-31"])
    assert tm.mask(text, tm.pii(), style="#").to_pylist() == ["# 24 hours", "# 2030-01-31"]


def test_every_countrys_numbers():
    forms = phonenumbers.PhoneNumberFormat
    numbers = filter(None, map(phonenumbers.example_number, sorted(phonenumbers.SUPPORTED_REGIONS)))
    texts = [
        phonenumbers.format_number(each, form)
        for each in numbers
        for form in (forms.E164, forms.INTERNATIONAL)
    ]
    assert extracted(texts, "phone") == [[text] for text in texts]


@pytest.mark.parametrize(
    "region", ["AR", "AU", "BR", "CN", "DE", "DK", "FR", "GB", "HU", "IN", "IT", "JP", "RU"]
)
def test_national_forms_need_their_region(region):
    kinds = phonenumbers.PhoneNumberType.FIXED_LINE, phonenumbers.PhoneNumberType.MOBILE
    numbers = [phonenumbers.example_number_for_type(region, kind) for kind in kinds]
    texts = [phonenumbers.format_number(each, phonenumbers.PhoneNumberFormat.NATIONAL) for each in numbers]
    assert extracted([f"see {text}." for text in texts], regions=[region.lower()]) == [
        [text] for text in texts
    ]
    assert extracted(texts[:1]) == [[]]


def test_all_regions_at_once():
    assert extracted(["32 12 34 56"], regions=phonenumbers.SUPPORTED_REGIONS) == [["32 12 34 56"]]


def test_check_digits_agree_with_stdnum():
    chance = random.Random(0)

    def drawn(count, symbols=string.digits):
        return "".join(chance.choices(symbols, k=count))

    cards = ["4" + drawn(chance.choice([12, 15, 18])) for _ in range(300)]
    assert extracted(cards, "card") == [[card] * luhn.is_valid(card) for card in cards]
    ids = ["110105" + "19800229" + drawn(3) + drawn(1, "0123456789X") for _ in range(300)]
    assert extracted(ids, "cn_id") == [[each] * ric.is_valid(each) for each in ids]
    symbols = {"n": string.digits, "a": string.ascii_uppercase, "c": "0123456789ABCXYZ"}
    ibans = []
    for _, country, _, facts, _ in numdb.get("iban").prefixes:
        account = "".join(drawn(int(n), symbols[kind]) for n, kind in re.findall(r"(\d+)!(.)", facts["bban"]))
        ibans.append(iban.format(country + iban.calc_check_digits(f"{country}00{account}") + account))
    assert extracted([f"{each} then" for each in ibans], "iban") == [[each] for each in ibans]


def test_keys_and_tokens():
    body = "".join(random.Random(0).choices(string.ascii_letters + string.digits, k=48))
    line = "-" * 5 + "{} RSA PRIVATE" + " KEY" + "-" * 5
    secrets = [
        "AK" + "IA" + body[:16].upper(),
        "AI" + "za" + body[:35],
        "xo" + "xb-1-" + body,
        *(
            start + body
            for start in ["gh" + "p_", "gl" + "pat-", "sk" + "_live_", "sk" + "-", "xa" + "i-", "h" + "f_"]
        ),
        ".".join(["ey" + "J" + body, body, body]),
        f"{line.format('BEGIN')}\n{body}\n{body}==\n{line.format('END')}",
        f"{line.format('BEGIN')}\\n{body}\\n{body}",
    ]
    assert extracted([f"({secret})" for secret in secrets]) == [[secret] for secret in secrets]
    assert extracted(["task-" + body, body, "sk-learn-is-a-well-known-library-for-python"]) == [[], [], []]


def test_a_kept_kind_shields_no_other():
    text = pa.array(["202-555-0143@example.org"])
    style = {"EMAIL": tm.styles.keep(), "PHONE": "#"}
    assert tm.mask(text, tm.pii(["email", "phone"]), style=style).to_pylist() == ["#@example.org"]


@pytest.mark.parametrize(
    "unit",
    [
        "1",
        "12 ",
        "1.",
        "a",
        "a.",
        "a@",
        "a@a-",
        "+1 ",
        "ab12 ",
        "1:",
        "call ",
        "://a:",
        "pwd=",
        "pwd='",
        "pwd: ",
        "password 1",
        "4673395,",
        "a,4673395\n",
        "１",
        "中.",
    ],
)
def test_long_runs_of_near_misses_end(unit):
    text = unit * (200_000 // len(unit))
    (masked,) = tm.mask(pa.array([text + " zork@example.org"]), tm.pii(regions="GB")).to_pylist()
    assert masked.endswith("*" * 16) and len(masked) == len(text) + 17


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"kinds": "emial"}, "Did you mean 'email'"),
        ({"kinds": []}, "empty"),
        ({"kinds": 3}, "list of names"),
        ({"regions": ["UK"]}, "no region 'UK'"),
    ],
)
def test_bad_arguments(arguments, words):
    with pytest.raises(tm.UsageError, match=words):
        tm.pii(**arguments)


def test_a_used_finder_pickles_small():
    finder = tm.pii(regions="SE")
    assert tm.count(pa.array(["08-465 004 12"]), finder).to_pylist() == [1]
    assert len(pickle.dumps(finder)) < 300


@pytest.mark.parametrize(
    ("names", "text", "label"),
    [
        (
            ["phone", "homePhone2", "Tel No", "contact_number", "PHONE_E164", "手机号码"],
            "34612345678",
            "PHONE",
        ),
        (["ssn", "employeeSSN", "SSNNumber", "Social Security Number"], "536904399", "US_SSN"),
        (["card_no", "CreditCard", "cc"], "4000001234567890", "CARD"),
        (["IBAN"], "DE89 3704 0044 0532 013", "IBAN"),
        (["身份证号", "id_card"], "110105491231002", "CN_ID"),
        (["password", "APIKey", "access_token", "password_hash", "密码"], 'a "b" <c>\n%20d, e', "SECRET"),
        (["token"], "ab12cd", "SECRET"),
    ],
)
def test_a_name_says_what_stands_under_it(names, text, label):
    flat, hidden = dict.fromkeys(names, text), dict.fromkeys(names, f"<{label}>")
    frame = pa.Table.from_pylist([flat | {"inner": flat, "other": text}])
    masked = tm.mask(frame, tm.pii(), style=tm.styles.label())
    assert masked.to_pylist() == [hidden | {"inner": hidden, "other": text}]
    assert tm.mask(frame, tm.pii("email")).equals(frame)


def test_a_name_that_only_mentions_a_kind():
    names = ["phone_type", "card_id", "token_count", "max_tokens", "password_changed_at", "hotel", "pass"]
    frame = pa.Table.from_pylist([dict.fromkeys(names, "34612345678") | {"token": "word", "pwd": "null"}])
    assert tm.mask(frame, tm.pii()).equals(frame)


@pytest.mark.parametrize(
    "form", ["Cookie: JSESSIONID={}; a=1", "/f?se=2030&sig={}&sp=r", "curl -s -u zork:{} example.org"]
)
def test_credentials_in_requests(form):
    assert tm.plain.mask(form.format("Ab3" * 6), tm.pii("secret"), style="#") == form.format("#")
