"""What holds for every kernel. Every input ends at a guard page."""

import random

import pyarrow as pa
import pytest

import textmill as tm
from tests.layouts import column
from tests.samples import KEY, TWEET_PARTS

BYTES = [bytes([byte]) for byte in b"\x80\xa0\xbf\xc0\xc3\xc4\xd0\xe0\xe2\xe4\xed\xef\xf0\xf4\xff\0"] + [
    part.encode() for part in [*TWEET_PARTS, "&amp", "&#", "%", "%v", "{", "}", "K", "Ⱥ", "\u00a0", "中"]
]


@pytest.mark.parametrize("seed", range(4))
def test_any_bytes_give_the_same_result_alone_as_among_other_rows(seed):
    chance = random.Random(seed)
    rows = [b"".join(chance.choices(BYTES, k=chance.choice([1, 2, 5, 40]))) for _ in range(150)]
    words = {"a": "1", "ab": "2", "é": "3", "k ⱥ": "4", "中": "5", " ": "6"}
    finders = [
        tm.keywords(words, ignore_case=True, any_whitespace=True),
        tm.mentions(unicode=bool(seed % 2)),
        tm.hashtags(),
        tm.cashtags(),
        tm.urls(),
    ]
    exact = tm.keywords(words, whole_words=bool(seed % 2))
    unit = ["codepoint", "utf16", "byte", "grapheme"][seed]
    verbs = [
        lambda frame: tm.replace(frame, finders[0], column="t"),
        lambda frame: tm.replace(frame, exact, column="t"),
        lambda frame: tm.unescape_html(frame, column="t", repeat=True),
        lambda frame: tm.fill(
            frame, column="t", using="v", syntax=["%name", "{name}", "${name}", "{{name}}"][seed]
        ),
        lambda frame: tm.mask(frame, finders, column="t", style=tm.styles.stars(keep_first=1, keep_last=1)),
        lambda frame: tm.mask(
            frame, tm.spans("s", unit=unit), column="t", on_bad="hide", style=tm.styles.hashed(KEY)
        ),
    ]

    def results(verb, rows):
        frame = pa.table({"t": column(rows), "v": ["x"] * len(rows), "s": [[[0, 1], [2, 4]]] * len(rows)})
        return verb(frame)["t"].combine_chunks().view(pa.binary()).to_pylist()

    for verb in verbs:
        assert results(verb, rows) == [results(verb, [row])[0] for row in rows]
