"""Templates: syntaxes, constant templates, and one text for a value on every engine."""

import datetime as dt
import uuid
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pytest

import textmill as tm
from textmill.columns.arrays import STRING_VIEW

INSTANT = dt.datetime(2024, 3, 1, 12, 30, tzinfo=dt.UTC)
VALUES = {
    "big": (pa.array([-(2**63) + 1]), "-9223372036854775807"),
    "small": (pa.array([1e-7]), "1e-07"),
    "huge": (pa.array([1e16]), "1e+16"),
    "decimal": (pa.array([Decimal("-0.000000010")], pa.decimal128(20, 9)), "-0.000000010"),
    "whole": (pa.array([Decimal(10**25)], pa.decimal128(30, 0)), "1" + "0" * 25),
    "no": (pa.array([False]), "false"),
    "date": (pa.array([dt.date(999, 1, 2)]), "0999-01-02"),
    "clock": (pa.array([dt.datetime(2024, 3, 1, 12, 30, 0, 500_000)]), "2024-03-01T12:30:00.500000"),
    "instant": (pa.array([INSTANT], pa.timestamp("us", "Asia/Tokyo")), "2024-03-01T12:30:00Z"),
    "duration": (pa.array([dt.timedelta(seconds=-90.25)]), "-PT90.250000S"),
    "bytes": (pa.array([b"\0\xff"]), "00ff"),
    "list": (pa.array([[1.0, None, float("inf")]]), "[1.0,null,null]"),
    "struct": (
        pa.array([{'a"': 'é"\\\n\x01', "b": [{"on": dt.date(2024, 1, 2)}], "c": 2**60}]),
        '{"a\\"":"é\\"\\\\\\n\\u0001","b":[{"on":"2024-01-02"}],"c":1152921504606846976}',
    ),
}


def test_every_type_prints_alike_on_every_engine(engine):
    columns = {
        name: pa.concat_arrays([values, pa.nulls(1, values.type)]) for name, (values, _) in VALUES.items()
    }
    template = " ".join(f"%{name}" for name in VALUES)
    frame = engine.frame({"id": [1, 2], "text": [template] * 2, **columns})
    expected = [" ".join(text for _, text in VALUES.values()), " ".join("-" * len(VALUES))]
    assert engine.column(tm.fill(frame, column="text", null="-"), "text") == expected
    assert engine.column(tm.fill(frame, template, into="text", null="-"), "text") == expected


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pa.array([0.1], pa.float32()), "0.1"),
        (pa.array([2**64 - 1], pa.uint64()), "18446744073709551615"),
        (pa.array([Decimal("1.2E+4")], pa.decimal128(2, -3)), "12000"),
        (pa.array([0], pa.timestamp("s")), "1970-01-01T00:00:00"),
        (pa.array([1000], pa.timestamp("ms")), "1970-01-01T00:00:01"),
        (pa.array([0], pa.timestamp("ns")), "1970-01-01T00:00:00"),
        (pa.array([1000], pa.timestamp("ns")), "1970-01-01T00:00:00.000001"),
        (pa.array([1], pa.timestamp("ns", "UTC")), "1970-01-01T00:00:00.000000001Z"),
        (pa.array([dt.time(1, 2, 3)], pa.time64("ns")), "01:02:03"),
        (pa.array([dt.date(2024, 1, 2)], pa.date64()), "2024-01-02"),
        (pa.array([7]).dictionary_encode(), "7"),
        (pa.array([[(1, "x")]], pa.map_(pa.int8(), pa.string())), '{"1":"x"}'),
        (pa.array([[["a"], []]], pa.list_(pa.large_list(STRING_VIEW or pa.string()), 2)), '[["a"],[]]'),
    ],
    ids=lambda each: str(getattr(each, "type", "")),
)
def test_arrows_other_types(values, expected):
    values = pa.concat_arrays([values, values])[1:]
    assert tm.fill(pa.table({"t": ["%v"], "v": values}), column="t")["t"].to_pylist() == [expected]
    assert tm.fill(pa.table({"v": values}), "%v", into="t")["t"].to_pylist() == [expected]


@pytest.mark.parametrize(
    ("syntax", "template", "expected"),
    [
        ("%name", "%{a b}%%a %%{a} 5%% %{}", "2%a %{a} 5%% %{}"),
        ("{name}", '{"k": {a}, "l": {a b}} {x} {a', '{"k": 1, "l": 2} {x} {a'),
        ("${name}", "$5 ${a}{a} $${a b}", "$5 1{a} $2"),
        ("{{name}}", "{{a}} {{ a b }} {a} {{{a}}} {{a}", "1 2 {a} {1} {{a}"),
    ],
)
def test_syntaxes(engine, syntax, template, expected):
    assert engine.call(tm.fill, {"text": [template], "a": [1], "a b": [2]}, syntax=syntax) == [expected]


@pytest.mark.skipif(not hasattr(pa, "uuid"), reason="This PyArrow has no UUID type.")
def test_uuids():
    values = pa.array([uuid.UUID(int=1).bytes], pa.uuid())
    assert tm.fill(pa.table({"v": values}), "%v", into="t")["t"].to_pylist() == [str(uuid.UUID(int=1))]


def test_braces_that_hold_no_name_are_not_missing():
    table = pa.table({"t": ['{"k": {a}} {} {1}', "{nope}"], "a": [1, 2]})
    assert tm.fill(table, column="t", syntax="{name}", on_missing="null")["t"].to_pylist() == [
        '{"k": 1} {} {1}',
        None,
    ]


def test_a_constant_template(engine):
    frame = engine.frame({"id": [1, 2], "who": ["Zork", None], "unused": pa.nulls(2, pa.string())})
    assert engine.column(tm.fill(frame, "%who%%id: %id%who", into="out"), "out") == ["Zork%id: 1Zork", None]


def test_formats(engine):
    table = {
        "id": [1, 2],
        "text": ["%due|%at|%n|%who|%price"] * 2,
        "due": [dt.date(2024, 3, 1), None],
        "at": pa.array([INSTANT] * 2, pa.timestamp("us", "Asia/Tokyo")),
        "n": [5, 5],
        "who": ["a", "b"],
        "price": [Decimal("1234.565")] * 2,
    }
    formats = {"due": "%d %b %Y", "at": "%H:%M", "n": "03d", "who": ">2", "price": ",.2f"}
    assert engine.call(tm.fill, table, formats=formats, timezone="UTC") == [
        "01 Mar 2024|12:30|005| a|1,234.56",
        None,
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"template": "%whom", "into": "out"}, "'%whom'. Did you mean 'who'"),
        ({"template": "text", "into": "out"}, "no placeholder.*column="),
        ({"template": "%who", "into": "out", "using": ["text"]}, "'%who'"),
        ({"template": "%who"}, "into="),
        ({"column": "text", "using": ["whom"]}, "Did you mean 'who'"),
        ({"column": "text", "formats": {"who": ",.2f"}}, "does not fit the column 'who'"),
        ({"column": "text", "formats": {"whom": ""}}, "Did you mean 'who'"),
        ({"column": "text", "syntax": "$name"}, r"\$\{name\}"),
    ],
)
def test_mistakes_raise_at_the_call(engine, options, message):
    with pytest.raises(tm.UsageError, match=message):
        tm.fill(engine.frame({"text": ["%who"], "who": ["Zork"]}), **options)


def test_a_field_of_a_struct_can_be_named_in_using(engine):
    assert engine.call(
        tm.fill, {"text": ["%user.name."], "user": [{"name": "Zork"}]}, using=["user.name"]
    ) == ["Zork."]


def test_only_what_a_template_names_is_converted():
    table = pa.table({"t": ["%a"], "a": [1], "odd": pa.array([(1, 2, 3)], pa.month_day_nano_interval())})
    assert tm.fill(table, column="t")["t"].to_pylist() == ["1"]
    with pytest.raises(tm.UsageError, match="no text form"):
        tm.fill(table, "%odd", into="t")


def test_pandas_objects_of_several_types():
    frame = pd.DataFrame(
        {"v": pd.Series([1, 2.0, "x", True, 10**30, dt.date(2024, 1, 2), None], dtype=object), "t": "%v"}
    )
    assert tm.fill(frame, column="t", null="-")["t"].tolist() == [
        "1",
        "2.0",
        "x",
        "true",
        "1" + "0" * 30,
        "2024-01-02",
        "-",
    ]
