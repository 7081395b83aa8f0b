"""Every Arrow layout gives the same answer, at any size."""

import mmap

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import textmill as tm
from tests.layouts import with_bytes_under_nulls
from textmill.columns.arrays import FOR_VIEWS as VIEW
from textmill.columns.strings import LONGEST_CELL

TEXTS = ["AS &amp; @b %v", None, "", "AS", "x" * 12, "é" * 40 + " AS #c", None, "a.com/@d &lt;"] * 3
PLAIN = pa.array(TEXTS)
LAYOUTS = {
    "sliced": pa.array(["AS", None, "@x", *TEXTS, "AS"])[3:-1],
    "chunked": pa.chunked_array([PLAIN[:0], PLAIN[:5], PLAIN[5:5], PLAIN[5:]]),
    "large": PLAIN.cast(pa.large_string()),
    "view": pa.array(TEXTS, VIEW),
    "views of several buffers": pa.concat_arrays([pa.array([text], VIEW) for text in ["AS", *TEXTS]])[1:],
    "dictionary": PLAIN.dictionary_encode(),
    "dictionary with a null": pa.chunked_array(
        [part.dictionary_encode("encode") for part in (PLAIN[:9], PLAIN[9:])]
    ),
    "run-end": pc.run_end_encode(pa.array(["AS", *TEXTS]))[1:],
    "bytes under nulls": with_bytes_under_nulls(TEXTS, "AS @b &amp; %v"),
}
VERBS = {
    "replace": lambda frame: tm.replace(frame, {"AS": "Alan Sir", "x" * 12: "y" * 13}, column="t"),
    "unescape_html": lambda frame: tm.unescape_html(frame, column="t"),
    "mask": lambda frame: tm.mask(
        frame, [tm.mentions(), tm.keywords(["AS"])], column="t", style=tm.styles.label()
    ),
    "fill": lambda frame: tm.fill(frame, column="t"),
    "fill a constant": lambda frame: tm.fill(frame, "<%t>", into="t"),
    "find": lambda frame: tm.find(frame, [tm.hashtags(), tm.urls()], column="t", into="t"),
    "count": lambda frame: tm.count(frame, tm.mentions(), column="t", into="t"),
}


@pytest.mark.parametrize("verb", VERBS.values(), ids=VERBS)
@pytest.mark.parametrize("column", LAYOUTS.values(), ids=LAYOUTS)
def test_layout(column, verb):
    result, expected = (verb(pa.table({"t": each, "v": each})) for each in (column, PLAIN))
    result.validate(full=True)
    assert result["t"].to_pylist() == expected["t"].to_pylist()
    assert verb(pa.table({"t": column, "v": column})[:0])["t"].to_pylist() == []


@pytest.mark.parametrize("name", ["sliced", "large", "view", "dictionary"])
def test_text_keeps_its_layout(name):
    assert tm.unescape_html(LAYOUTS[name]).type == LAYOUTS[name].type


@pytest.mark.parametrize("verb", VERBS.values(), ids=VERBS)
@pytest.mark.parametrize("kind", [pa.string(), VIEW], ids=str)
def test_many_batches(verb, kind):
    picks = np.random.default_rng(0).integers(len(TEXTS), size=300_000)
    column = PLAIN.take(picks).cast(kind)
    ragged = pa.chunked_array(
        [column[:7], column[7:200_000], *(column[at : at + 1000] for at in range(200_000, 300_000, 1000))]
    )
    expected = verb(pa.table({"t": PLAIN, "v": PLAIN}))["t"].take(picks)
    assert verb(pa.table({"t": ragged, "v": column}))["t"].cast(expected.type) == expected


def test_arrays_of_many_batches_come_back_as_one():
    column = pa.array(TEXTS * 20_000)
    assert tm.unescape_html(column) == pa.array(tm.unescape_html(PLAIN).to_pylist() * 20_000)


def test_a_dictionary_is_worked_on_once_for_each_value():
    """Decoded, this column would take a terabyte."""
    column = pa.DictionaryArray.from_arrays(np.zeros(1 << 20, np.int32), ["@a" + " " * (1 << 20)])
    assert pc.sum(tm.count(column, tm.mentions())).as_py() == 1 << 20
    assert tm.mask(column, tm.mentions()).dictionary.to_pylist() == ["**" + " " * (1 << 20)]


def test_output_past_2_gib():
    value = "é" * (1 << 19)
    result = tm.replace(pa.array(["a", None] * 2100), {"a": value})
    assert (result.type, result.null_count, result[-2].as_py()) == (pa.large_string(), 2100, value)
    assert pc.sum(pc.binary_length(result)).as_py() == 2100 << 20


def test_a_cell_past_the_limit_is_refused():
    offsets = pa.py_buffer(np.array([0, LONGEST_CELL + 1], np.int32))
    column = pa.Array.from_buffers(
        pa.string(), 1, [None, offsets, pa.py_buffer(mmap.mmap(-1, LONGEST_CELL + 1))]
    )
    with pytest.raises(tm.DataError, match="the limit is 536,870,912"):
        tm.unescape_html(column)


MEGABYTE = 1 << 20


@pytest.mark.parametrize(
    "unit",
    [
        "&",
        "&#",
        "&a",
        "@",
        "@a.",
        "#",
        "$",
        "%",
        "%{",
        "{",
        ".",
        "a",
        "a.",
        "a_b.com",
        "(",
        "://",
        " ",
        "\u0301",
    ],
)
def test_a_megabyte_of_one_thing(unit):
    """Work that grew with the square of the size would not end."""
    text = unit * (MEGABYTE // len(unit))
    frame = pa.table({"t": [text], "v": [1]})
    assert tm.unescape_html(frame)["t"][0].as_py() == text
    for syntax in ("%name", "{{name}}"):
        assert tm.fill(frame, column="t", syntax=syntax)["t"][0].as_py() in (text, text[1:])
    keys = tm.keywords(
        ["a" * size + "b!" for size in range(1, 2000)],
        whole_words=False,
        ignore_case=True,
        any_whitespace=True,
    )
    assert tm.count(frame["t"], keys).to_pylist() == [0]
    assert len(
        tm.mask(frame["t"], [tm.mentions(), tm.hashtags(), tm.cashtags(), tm.urls()])[0].as_py()
    ) == len(text)


@pytest.mark.parametrize("shift", [0, 1], ids=["placed", "relocated"])
def test_one_row_with_100_000_spans(shift):
    names = [f"é{number:05}" for number in range(100_000)]
    spans = pa.table(
        {
            "id": [1] * len(names),
            "offset": np.arange(len(names)) * 7 + shift,
            "length": [6] * len(names),
            "text": names,
        }
    )
    masked = tm.mask(
        pa.table({"id": [1], "t": [" ".join(names)]}),
        tm.spans(spans[::-1], on="id"),
        column="t",
        style=tm.styles.numbered(),
    )
    assert masked["t"][0].as_py() == " ".join(f"<REDACTED_{number + 1}>" for number in range(len(names)))


@pytest.mark.parametrize("verb", VERBS.values(), ids=VERBS)
def test_views_that_lie_end_to_end_or_nearly(verb):
    long = [None, "", *(f"{text} and more than a view holds" for text in TEXTS if text), None, "@x " * 9]
    for texts in long, [*long, "@short"], [*long[:4], "AS", *long[4:]]:
        views, plain = pa.array(texts).cast(VIEW), pa.array(texts)
        for rows in slice(None), slice(3, 9):
            result, expected = (verb(pa.table({"t": each, "v": each})[rows]) for each in (views, plain))
            assert result["t"].to_pylist() == expected["t"].to_pylist()


@pytest.mark.parametrize("verb", VERBS.values(), ids=VERBS)
def test_empty_chunks_with_odd_buffers(verb):
    no_offsets = pa.Array.from_buffers(pa.string(), 0, [None, None, pa.py_buffer(b"")])
    for empty, rest in [(no_offsets, PLAIN), (LAYOUTS["view"][5:5], LAYOUTS["view"])]:
        for chunks in ([empty], [empty, rest, empty]):
            column = pa.chunked_array(chunks)
            expected = verb(pa.table({"t": PLAIN, "v": PLAIN}))["t"].to_pylist()[: len(column)]
            assert verb(pa.table({"t": column, "v": column}))["t"].to_pylist() == expected
    assert tm.unescape_html(no_offsets).to_pylist() == []


def test_a_result_over_the_limit_is_refused_before_it_is_made():
    for call in (
        lambda: tm.fill(pa.table({"t": ["%t " * 200_000]}), column="t"),
        lambda: tm.fill(pa.table({"t": ["x" * 600_000]}), "%t " * 2000, into="u"),
        lambda: tm.replace(pa.array(["a " * 300_000]), {"a": "x" * 400_000}),
    ):
        with pytest.raises(tm.DataError, match=f"limit is {LONGEST_CELL:,}"):
            call()


def test_a_few_changed_rows_among_many_views():
    texts = ["no reference in this row", None, "short"] * 5000
    texts[7::1000] = [
        "&lt;",
        "a longer row with &amp; in it",
        "& none",
        "&#x1F600;&#x1F600;.",
        "&lt;" * 13,
    ] * 3
    result = tm.unescape_html(pa.array(["", *texts], VIEW)[1:])
    result.validate(full=True)
    assert (result.type, result.to_pylist()) == (VIEW, tm.unescape_html(pa.array(texts)).to_pylist())
