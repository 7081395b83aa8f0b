"""Each kernel against its oracle. Every input ends at a guard page."""

import html
import random
import struct

import numpy as np
import pyarrow as pa
import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

import textmill as tm
from tests import oracles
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


def check_keywords(texts, keys, options):
    dictionary = {key: f"<{oracles.normal_form(key, **options)}>" for key in keys}
    finder = tm.keywords(dictionary, **options)
    every = [list(oracles.longest_keys(text, dictionary, **options)) for text in texts]
    winners = list(map(oracles.leftmost_longest, every))
    assert found(texts, finder) == winners
    assert found(texts, [finder, finder]) == winners
    assert tm.replace(column(texts), finder).to_pylist() == list(map(oracles.splice, texts, winners))
    starred = dict.fromkeys(dictionary.values(), ("stars", {}))
    assert tm.mask(column(texts), finder).to_pylist() == [
        oracles.mask(text, spans, starred) for text, spans in zip(texts, every, strict=True)
    ]


OPTIONS = st.fixed_dictionaries(
    dict.fromkeys(["whole_words", "ignore_case", "any_whitespace"], st.booleans())
)


@pytest.mark.parametrize("alphabet", ALPHABETS.values(), ids=ALPHABETS)
@given(st.integers(0, 2**32), OPTIONS, st.sampled_from([1, 4, 40]), st.sampled_from([2, 5, 12]))
def test_keywords_on_small_alphabets(alphabet, seed, options, count, longest):
    texts = random_texts(alphabet, 8, 30, seed)
    keys = random_texts(alphabet, count, longest, seed + 1) + [text[3 : 3 + longest] for text in texts[:2]]
    check_keywords(texts, set(keys) - {""}, options)


@given(
    st.lists(
        st.text(
            st.characters(
                codec="utf-8", exclude_characters="\u0345\u1fd3\u1fe3\ufb05", exclude_categories=["Cn"]
            ),
            max_size=15,
        ),
        min_size=1,
        max_size=6,
    ),
    OPTIONS,
    st.randoms(use_true_random=True),
)
def test_keywords_on_all_of_unicode(texts, options, chance):
    keys = {text[start : start + chance.randint(1, 4)] for text in texts for start in range(0, len(text), 3)}
    check_keywords(texts + [text.swapcase() for text in texts], keys, options)


def test_every_character_that_folds_or_is_a_space():
    every = [chr(code) for code in range(0x20000) if not 0xD800 <= code <= 0xDFFF]
    normal = {each: oracles.normal_form(each, ignore_case=True, any_whitespace=True) for each in every}
    changed = {each: form for each, form in normal.items() if form != each}
    finder = tm.keywords({form: form for form in changed.values()}, ignore_case=True, any_whitespace=True)
    assert len(changed) > 1400
    assert tm.replace(column(list(changed)), finder).to_pylist() == list(changed.values())


@pytest.mark.parametrize("alphabet", ["ab ", "aé я", "a中文\u0301"])
@pytest.mark.parametrize("whole_words", [True, False])
def test_keys_that_come_again_with_other_neighbours(alphabet, whole_words):
    for seed in range(4):
        keys = set(random_texts(alphabet, 60, 7, seed)) - {""}
        check_keywords(random_texts(alphabet, 250, 14, seed), keys, {"whole_words": whole_words})


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.booleans())
def test_long_keys_on_text_that_repeats(seed, whole_words):
    chance, unit = random.Random(seed), "a " if whole_words else "a"
    keys = {unit * chance.randint(15, 50) + chance.choice(["", "b", "é"]) for _ in range(6)}
    texts = [unit * chance.randint(0, 70) + chance.choice(["", "b", "é", "b" + unit * 40]) for _ in range(4)]
    check_keywords(texts, keys, {"whole_words": whole_words})


def test_a_large_dictionary_loses_no_word():
    words = [word for word in random_texts("abcdeéж", 30_000, 45) if word]
    dictionary = {word: word.upper() for word in words[::2]}
    texts = [" ".join(words[at : at + 9]) for at in range(0, len(words), 9)]
    expected = [" ".join(dictionary.get(word, word) for word in text.split()) for text in texts]
    assert tm.replace(column(texts), dictionary).to_pylist() == expected


REFERENCES = pieces(
    *"&&&&##;;xX=019aAfF ",
    "&#",
    "&#x",
    "amp",
    "&not",
    "in",
    "&nGt;",
    "&#55357;",
    "&#56898",
    "&#xFFFF",
    "&#150",
    "&#x9d;",
    "&#11;",
    "&#13",
    "&#xFDD0;",
    "&#1114111",
    "&#1114112",
    "&Aacute",
)


@settings(max_examples=300)
@given(st.lists(REFERENCES, max_size=8))
def test_entities(texts):
    assert tm.unescape_html(column(texts), mode="python").to_pylist() == list(map(html.unescape, texts))
    for mode in ("safe", "html5"):
        assert tm.unescape_html(column(texts), mode=mode).to_pylist() == [
            oracles.unescape(text, mode) for text in texts
        ]


def test_python_mode_on_every_number():
    texts = [
        f"&#{number};"
        for number in [*range(0x11000), *range(0x1FFF0, 0x120000, 0x7FFF), *range(0x1FFFE, 0x120000, 0x10000)]
    ]
    assert tm.unescape_html(column(texts), mode="python").to_pylist() == list(map(html.unescape, texts))


@settings(max_examples=200)
@given(st.lists(pieces(*"%%%%{}ab _1名é\u0301", "%a", "%{", "a b"), min_size=1, max_size=8))
def test_templates(templates):
    row = {"a": "%b", "ab": "", "a b": "<a b>", "1": "<1>", "名": "<名>"}
    table = pa.table(
        {"t": column(templates), **{name: [value] * len(templates) for name, value in row.items()}}
    )
    assert tm.fill(table, column="t", using=list(row))["t"].to_pylist() == [
        oracles.fill(template, row) for template in templates
    ]


def test_names_that_come_again_with_other_neighbours():
    names = ["a", "a b", "a\0", "aé", "b", *("a" * size + end for size in (7, 8, 14, 15) for end in "ab")]
    row = {name: f"<{index}>" for index, name in enumerate(names)}
    parts = [*names, *"%%%% .é\0", "a" * 7]
    templates = random_texts(parts, 20_000, 6)
    table = pa.table({"t": column(templates), **{name: [row[name]] * len(templates) for name in row}})
    assert tm.fill(table, column="t", using=names)["t"].to_pylist() == [
        oracles.fill(template, row) for template in templates
    ]
    inside = random_texts(parts, 20_000, 2)
    table = table.set_column(0, "t", column([f"{{{each}}}" for each in inside]))
    assert tm.fill(table, column="t", using=names, syntax="{name}")["t"].to_pylist() == [
        row.get(each) or row.get(each.strip(" ")) or f"{{{each}}}" for each in inside
    ]


def test_integers_print_exactly():
    edges = [sign * (10**power + step) for sign in (1, -1) for power in range(19) for step in (-1, 0, 1)]
    chance = np.random.default_rng(0)
    numbers = [
        -(2**63),
        2**63 - 1,
        *edges,
        *(chance.integers(-(2**63), 2**63 - 1, 50_000) >> chance.integers(64, size=50_000)).tolist(),
    ]
    assert tm.fill(pa.table({"x": numbers}), "%x", into="x")["x"].to_pylist() == list(map(str, numbers))


def test_floats_print_as_python_prints_them():
    chance = np.random.default_rng(0)
    tidy = [
        0.0,
        -0.0,
        float("inf"),
        -float("inf"),
        float("nan"),
        *(digits * 10.0**power for digits in (1, -1.5, 123456) for power in range(-25, 25)),
    ]
    doubles = tidy + list(struct.unpack("20000d", chance.bytes(160_000)))
    assert tm.fill(pa.table({"x": doubles}), "%x", into="x")["x"].to_pylist() == list(map(repr, doubles))
    singles = np.frombuffer(chance.bytes(40_000), np.float32)
    assert tm.fill(pa.table({"x": singles}), "%x", into="x")["x"].to_pylist() == [
        repr(float(str(each))) for each in singles
    ]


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


@pytest.mark.parametrize("kind", ["urls", "mentions", "hashtags", "cashtags"])
def test_tweet_finders(kind):
    texts = random_texts(TWEET_PARTS, 15_000, 12, seed=len(kind))
    texts = [
        text for text in texts if not regex.search(r"xn--[^.]*[^\0-~]", text)
    ]  # Such a label is refused.
    for text, row in zip(texts, found(texts, getattr(tm, kind)()), strict=True):
        assert [each[:2] for each in row] == list(
            oracles.urls(text) if kind == "urls" else oracles.tags(text, kind)
        ), text


@given(st.lists(pieces(*TWEET_PARTS), max_size=8))
def test_tags_on_all_of_unicode_and_hidden_by_mask(texts):
    for kind in ("mentions", "hashtags", "cashtags", "urls"):
        finder = getattr(tm, kind)()
        for text, row, masked in zip(
            texts, found(texts, finder), tm.mask(column(texts), finder).to_pylist(), strict=True
        ):
            assert kind == "urls" or [each[:2] for each in row] == list(oracles.tags(text, kind))
            assert all(set(masked[start:end]) == {"*"} for start, end, _ in row)


def test_labels_are_measured_in_punycode():
    labels = [label for label in random_texts("aé日本語みんなЖ🙂", 2_000, 45) if not label.isascii()]
    fits = [len(label.encode("punycode")) + len("xn--") <= 63 for label in labels]
    assert 200 < sum(fits) < len(fits) - 200
    assert tm.contains(column([f"http://{label}.com" for label in labels]), tm.urls()).to_pylist() == fits


STYLES = st.sampled_from(
    [
        ("stars", {}),
        ("stars", {"char": "█", "keep_first": 1}),
        ("stars", {"keep_last": 2}),
        ("label", {}),
        ("numbered", {}),
        ("hashed", {"key": KEY}),
        ("hashed", {"key": KEY * 5}),
        ("keep", {}),
    ]
)


@st.composite
def texts_with_spans(draw):
    text = draw(pieces(*"aab 中é🙂\r\n\u0301\u200d", "👍🏽", "🇳🇿", "👩‍🔬", "क्षि", "각", "a" * 70, most=10))
    cuts = st.sampled_from([0, *(match.end() for match in regex.finditer(r"\X", text))])
    return text, [
        (*sorted(pair), label)
        for *pair, label in draw(st.lists(st.tuples(cuts, cuts, st.sampled_from("ABC")), max_size=5))
    ]


@settings(max_examples=250)
@given(
    st.lists(texts_with_spans(), min_size=1, max_size=5),
    st.fixed_dictionaries(dict.fromkeys("ABC", STYLES)),
    st.sampled_from(["codepoint", "utf16", "byte", "grapheme"]),
    st.randoms(use_true_random=True),
)
def test_masking_in_any_unit_style_and_order(rows, styles, unit, chance):
    spans = [
        {
            "id": index,
            "start": oracles.offset(text, start, unit),
            "end": oracles.offset(text, end, unit),
            "label": label,
        }
        for index, (text, spans) in enumerate(rows)
        for start, end, label in spans
    ]
    schema = pa.schema({"id": pa.int64(), "start": pa.int32(), "end": pa.int32(), "label": pa.string()})
    frame = pa.table({"id": range(len(rows)), "text": column([text for text, _ in rows])})
    style = {label: getattr(tm.styles, name)(**arguments) for label, (name, arguments) in styles.items()}
    results = [
        tm.mask(
            frame,
            tm.spans(pa.Table.from_pylist(order, schema), on="id", unit=unit),
            column="text",
            style=style,
            report="report",
        )
        for order in (spans, chance.sample(spans, len(spans)))
    ]
    assert results[0] == results[1]
    assert results[0]["text"].to_pylist() == [oracles.mask(text, spans, styles) for text, spans in rows]
    reported = [
        [(each["start"], each["end"], each["label"]) for each in row]
        for row in results[0]["report"].to_pylist()
    ]
    assert reported == [sorted(span for span in spans if span[1] > span[0]) for _, spans in rows]


@given(
    texts_with_spans(),
    st.fixed_dictionaries(dict.fromkeys("ABC", st.tuples(st.integers(0, 2), st.integers(0, 2)))),
)
def test_stars_hide_all_that_each_span_hides_and_nothing_outside(row, kept):
    text, spans = row
    frame = pa.table(
        {
            "text": [text],
            "spans": [[{"start": start, "end": end, "label": label} for start, end, label in spans]],
        }
    )
    style = {label: tm.styles.stars("\ue000", *counts) for label, counts in kept.items()}
    masked = tm.mask(frame, tm.spans("spans", unit="codepoint"), column="text", style=style)["text"][
        0
    ].as_py()
    for at, (before, after) in enumerate(zip(text, masked, strict=True)):
        covering = [(start, end, *kept[label]) for start, end, label in spans if start <= at < end]
        if any(
            end - start <= first + last or start + first <= at < end - last
            for start, end, first, last in covering
        ):
            assert after == "\ue000"
        assert covering or after == before


@given(
    st.lists(
        st.tuples(
            st.text("ab中", min_size=1, max_size=12),
            st.lists(st.tuples(st.integers(0, 11), st.integers(1, 4), st.sampled_from("AB")), max_size=4),
        ),
        min_size=1,
        max_size=5,
    )
)
def test_relocation_takes_every_occurrence(rows):
    needles = [[(text[at:][:size], label) for at, size, label in picks if text[at:]] for text, picks in rows]
    lists = [
        [
            {"offset": 99, "length": len(needle.encode()), "text": needle, "label": label}
            for needle, label in row
        ]
        for row in needles
    ]
    frame = pa.table({"text": column([text for text, _ in rows]), "spans": lists})
    masked = tm.mask(frame, tm.spans("spans"), column="text", style=tm.styles.label())["text"].to_pylist()
    for (text, _), row, result in zip(rows, needles, masked, strict=True):
        spans = [
            (at, at + len(needle), label)
            for needle, label in row
            for at in range(len(text))
            if text.startswith(needle, at)
        ]
        assert result == oracles.mask(text, spans, dict.fromkeys("AB", ("label", {})))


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
