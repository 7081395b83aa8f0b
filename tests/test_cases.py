"""The one table of cases, through every door."""

import json
from pathlib import Path

import pyarrow as pa
import pytest

import textmill as tm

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


def make_finder(door, finder, spans, listed):
    if isinstance(finder, list):
        return [make_finder(door, each, spans, listed) for each in finder]
    ((name, arguments),) = finder.items()
    if name != "spans":
        return getattr(tm, name)(**arguments)
    if listed:
        return tm.spans("spans", **arguments)
    return tm.spans(
        door.frame(pa.Table.from_struct_array(pa.array([{"id": 1, **span} for span in spans]))),
        on="id",
        **arguments,
    )


def run(door, case, listed=False):
    table = {"id": [1], "text": pa.array([case["text"]], pa.string())}
    table |= {
        name: pa.array([value], pa.string() if value is None else None)
        for name, value in case.get("row", {}).items()
    }
    table |= {"spans": [case["spans"]]} if listed else {}
    options = {
        name: make_style(value) if name == "style" else value
        for name, value in case.get("options", {}).items()
    }
    finders = [make_finder(door, case["finder"], case.get("spans"), listed)] if "finder" in case else []
    return door.call(getattr(tm, case["verb"]), table, *finders, **options)


def check(door, case, listed=False):
    if "error" not in case:
        assert run(door, case, listed) == [case["expect"]]
        return
    with pytest.raises(Exception) as caught:
        run(door, case, listed)
    assert isinstance(caught.value, tm.TextmillError) or (
        door.is_spark and "textmill.errors." in str(caught.value)
    )


def name_of(case):
    return f"{case['verb']}: {case['name']}"


@pytest.mark.parametrize(
    "case", [case for case in CASES if case["verb"] != "fill" and "spans" not in case], ids=name_of
)
def test_text_alone(door, case):
    check(door, case)


@pytest.mark.parametrize("case", [case for case in CASES if case["verb"] == "fill"], ids=name_of)
def test_templates(engine, case):
    check(engine, case)


@pytest.mark.parametrize("listed", [False, True], ids=["table", "list"])
@pytest.mark.parametrize("case", [case for case in CASES if "spans" in case], ids=name_of)
def test_spans(engine, case, listed):
    check(engine, case, listed)
