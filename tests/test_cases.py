"""The one table of cases, through every door."""

import json
import re
from functools import reduce
from pathlib import Path

import pyarrow as pa
import pytest

import textmill as tm
from tests import engines
from textmill import errors, plain

CASES = [
    case
    for path in sorted(Path(__file__).with_name("cases").glob("*.json"))
    for case in json.loads(path.read_bytes())
]


def make_style(style):
    if isinstance(style, str):
        return style
    ((name, arguments),) = style.items()
    if name == "by_label":
        return {label: make_style(each) for label, each in arguments.items()}
    return getattr(tm.styles, name)(**arguments)


def make_finder(door, finder, spans=None, listed=False):
    if isinstance(finder, list):
        return [make_finder(door, each, spans, listed) for each in finder]
    ((name, arguments),) = finder.items()
    if name != "spans":
        return getattr(tm, name)(**arguments)
    if listed:
        return tm.spans("spans", **arguments)
    batch = pa.RecordBatch.from_struct_array(pa.array([{"id": 1, **span} for span in spans]))
    return tm.spans(door.frame(pa.Table.from_batches([batch])), on="id", **arguments)


def arguments_of(door, case, listed=False):
    """The verb's arguments after the data, and its options."""
    makers = {"style": make_style, "skip": lambda skip: make_finder(door, skip)}
    options = {
        name: makers.get(name, lambda same: same)(value) for name, value in case.get("options", {}).items()
    }
    return [make_finder(door, case["finder"], case.get("spans"), listed)] if "finder" in case else [], options


def table_of(case, listed=False):
    cells = {"id": 1, "text": case["text"], **case.get("row", {})} | (
        {"spans": case["spans"]} if listed else {}
    )
    return {name: pa.array([value], pa.string() if value is None else None) for name, value in cells.items()}


def run(door, case, listed=False, method="call"):
    finders, options = arguments_of(door, case, listed)
    return getattr(door, method)(getattr(tm, case["verb"]), table_of(case, listed), *finders, **options)


def check(case, results):
    """A case's `error` is the kind of error, a colon, and some of its message."""
    if "error" not in case:
        assert results() == [case["expect"]]
        return
    kind, _, words = case["error"].partition(": ")
    with pytest.raises(Exception, match=re.escape(words)) as caught:
        results()
    if isinstance(caught.value, tm.TextmillError):
        assert isinstance(caught.value, getattr(tm, kind))
    else:  # In the wrapper of an engine that runs later.
        assert issubclass(
            getattr(errors, re.search(r"textmill\.errors\.(\w+)", str(caught.value))[1]), getattr(tm, kind)
        )


def name_of(case):
    return f"{case['verb']}: {case['name']}"


def reads_the_row(case):
    return case["verb"] == "fill" or "row" in case or "spans" in case


def ways_of(cases):
    """Each case, and again with its spans in a list column."""
    return [(case, listed) for case in cases for listed in (False, True) if not listed or "spans" in case]


def doors_for(case):
    return [
        name for name in (engines.FRAMES if reads_the_row(case) else engines.ENGINES) if "spark" not in name
    ]


@pytest.mark.parametrize(
    ("door", "case", "listed"),
    [
        pytest.param(door, case, listed, id=f"{door}-{name_of(case)}" + " (listed)" * listed)
        for case, listed in ways_of(CASES)
        for door in doors_for(case)
    ],
    indirect=["door"],
)
def test_case(door, case, listed):
    check(case, lambda: run(door, case, listed))


@pytest.mark.spark
@pytest.mark.parametrize("door", ["spark", "spark-column"], indirect=True)
@pytest.mark.parametrize("verb", sorted({case["verb"] for case in CASES}))
def test_cases_on_spark(door, verb):
    """Those with a result run as one query, since each query takes Spark a while."""
    own = [case for case in CASES if case["verb"] == verb and (door.takes_frames or not reads_the_row(case))]
    for case, listed in ways_of(case for case in own if "error" in case):
        check(case, lambda: run(door, case, listed))  # noqa: B023
    ways = ways_of(case for case in own if "error" not in case)
    for start in range(0, len(ways), 25):
        some = ways[start : start + 25]
        queries = [
            run(door, *way, "query").selectExpr(f"{place} id", "out") for place, way in enumerate(some)
        ]
        results = door.column(reduce(lambda one, other: one.union(other), queries), "out")
        names = [name_of(case) for case, _ in some]
        assert list(zip(names, results, strict=True)) == [(name_of(case), case["expect"]) for case, _ in some]


@pytest.mark.parametrize("case", [case for case in CASES if not reads_the_row(case)], ids=name_of)
def test_plain(case):
    def results():
        finders, options = arguments_of(None, case)
        return [getattr(plain, case["verb"])(case["text"], *finders, **options)]

    check(case, results)


#: How to wrap a text, the type that gives, and the path to the text.
WRAPPINGS = {
    "list": (lambda text: [None, text], pa.list_(pa.string()), "text[]"),
    "map": (lambda text: [("key", text)], pa.map_(pa.string(), pa.string()), "text[]"),
    "struct": (lambda text: {"n": 1, "t": text}, pa.struct([("n", pa.int64()), ("t", pa.string())]), "text"),
    "deep": (
        lambda text: [{"m": [("key", [text])]}],
        pa.list_(pa.struct([("m", pa.map_(pa.string(), pa.list_(pa.string())))])),
        "text[].m[][]",
    ),
}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize(
    "case",
    [
        case
        for case in CASES
        if case["text"] is not None
        and case["verb"] not in ("fill", "find")
        and "spans" not in case
        and "whole" not in case.get("finder", ())
    ],
    ids=name_of,
)
def test_wrapped(case, wrapping):
    wrap, kind, path = WRAPPINGS[wrapping]
    rewrites = isinstance(case.get("expect"), str)

    def results():
        finders, options = arguments_of(None, case)
        table = pa.table(table_of(case) | {"text": pa.array([wrap(case["text"])], kind)})
        return getattr(tm, case["verb"])(table, *finders, column=path, into="out", **options)[
            "out"
        ].to_pylist()

    check(case | {"expect": wrap(case["expect"])} if rewrites else case, results)
