"""The style `encrypted`."""

from dataclasses import dataclass, replace

from textmill.columns import Strings
from textmill.matching.matches import Finder
from textmill.signatures import checked
from textmill.styles.style import Edits, Hidden, Style, secret
from textmill.styles.tokens import Tokens, fit_for_tokens

_COLON = Strings.of([":"])


@dataclass(frozen=True)
class Encrypted(Style):
    tokens: Tokens

    @property
    def earlier(self) -> Finder:
        return self.tokens

    def edit(self, hidden: Hidden) -> Edits:
        spans = replace(hidden.spans, labels=fit_for_tokens(hidden.spans.labels))
        return replace(hidden, spans=spans).tagged(self.tokens.bodies(hidden.texts()), _COLON)


@checked
def encrypted(key: bytes | str) -> Style:
    """The label and the encrypted text, which unmask restores. Equal texts give equal tokens.

    Args:
        key: A random secret of at least 16 bytes.

    >>> plain.mask("ask Zork", tm.keywords({"Zork": "P"}), style=tm.styles.encrypted("only an example key"))
    'ask <P:nVBTGalQYtkJuPP48Ch2AujXaW8>'
    """
    return Encrypted(Tokens(secret(key, "An encryption")))
