"""Random texts for the property tests."""

import random

from hypothesis import strategies as st

import textmill as tm
from tests.layouts import column

ALPHABETS = {
    "two letters": "ab",
    "words": "ab  ",
    "case and space": "aAkKKsſȺⱥ \t\u00a0\u3000",
    "scripts": "aé×яЯ中あーก\u0e31\u0301\ufe0f🙂_1 .\0𐐀𐐨",
}

KEY = b"0123456789abcdef"


def pieces(*parts, most=12):
    return st.lists(
        st.one_of(st.sampled_from(parts), st.sampled_from(parts), st.characters(codec="utf-8")), max_size=most
    ).map("".join)


def found(texts, finder):
    return [
        [(each["start"], each["end"], each["label"]) for each in row]
        for row in tm.find(column(texts), finder).to_pylist()
    ]


def random_texts(parts, count, longest, seed=0):
    chance = random.Random(seed)
    return ["".join(chance.choices(parts, k=chance.randint(0, longest))) for _ in range(count)]


TWEET_PARTS = [
    *"@@＠##＃$$..._-//:?&()  \nabé日1+,=\ufe0f\u0301\u200e\ufeffЖ",
    "RT",
    "http://",
    "HTTPS://",
    ".com",
    ".COM",
    ".co",
    ".jp",
    ".みんな",
    ".рф",
    "t.co/",
    "xn--",
    "a.com",
    "a.com/",
    "://",
    "abcdefghij",
]
