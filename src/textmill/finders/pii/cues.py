"""What the name of a column, a field or a key says of the text under it."""

import re
from functools import lru_cache

from textmill.finders.pii import numbers, phones, secrets

_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[\W\d_]+")
# Words that may end a name and leave its meaning. Any other, as in "phone_type", changes it.
_FILLERS = (
    r"(?: ?(?:numbers?|nummer|num|no|nr|value|raw|text|list|e|primary|secondary|main|alt|home|work|office"
    r"|old|new|plain|hash|号码|號碼|号|號))*"
)
# A kind, the words that name it, and the cue that its rules know. The first that fits counts.
_CUES = [
    ("secret", r"\Atoken", "token: "),  # In a corpus it is a plain word.
    ("secret", rf"(?!pass\b|tokens){secrets.NAME}s?", secrets.WHOLE),
    ("cn_id", numbers.CN_ID_WORDS, "id card: "),
    ("us_ssn", numbers.SSN_WORDS, "ssn: "),
    ("iban", "iban", "iban: "),
    ("card", numbers.CARD_WORDS, "card: "),
    ("phone", rf"{phones.NOUNS}|{phones.SIGNS}|\bcontact", "phone: "),
]


@lru_cache(4096)
def cue_for(name: str, kinds: tuple[str, ...]) -> str | None:
    words = " ".join(filter(None, _BREAK.split(name))).lower()
    for kind, naming, cue in _CUES:
        if kind in kinds and re.search(rf"(?:{naming}){_FILLERS}\Z", words):
            return cue
    return None
