"""The kernels for spans against their oracles. Every input ends at a guard page."""

import pyarrow as pa
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

import textmill as tm
from tests import oracles
from tests.layouts import column
from tests.samples import KEY, pieces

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
    spans = oracles.span_table(rows, unit)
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
    assert reported == [sorted({span for span in spans if span[1] > span[0]}) for _, spans in rows]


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


#: With many needles, the automaton does the work.
FILLERS = st.sampled_from([[], ["b"] * 13])


@given(
    FILLERS,
    st.lists(
        st.tuples(
            st.text("ab中", min_size=1, max_size=12),
            st.lists(st.tuples(st.integers(0, 11), st.integers(1, 4), st.sampled_from("AB")), max_size=4),
        ),
        min_size=1,
        max_size=5,
    ),
)
def test_relocation_takes_every_occurrence(filler, rows):
    rows = [(text, picks + picks[:1] * len(filler)) for text, picks in rows]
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


@given(
    FILLERS,
    st.lists(st.tuples(st.text("ab1 ", max_size=90), st.lists(st.text("ab1 ", max_size=4), max_size=4))),
)
def test_values_are_every_whole_occurrence(filler, rows):
    rows = [(text, own + filler) for text, own in rows]
    frame = pa.table(
        {
            "text": column([text for text, _ in rows]),
            "own": pa.array([own for _, own in rows], pa.list_(pa.string())),
        }
    )
    masked = tm.mask(frame, tm.values("own"), column="text")["text"].to_pylist()
    edge = r"(?!(?<=[ab])[ab]|(?<=1)1)"
    for (text, own), result in zip(rows, masked, strict=True):
        spans = [
            (*match.span(), "A")
            for words in filter(None, map(str.split, own))
            for match in regex.finditer(edge + " +".join(words) + edge, text, overlapped=True)
        ]
        assert result == oracles.mask(text, spans, {"A": ("stars", {})})
