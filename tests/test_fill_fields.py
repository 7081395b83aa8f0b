"""Templates: fields and keys, formats in braces, nulls and zones."""

import datetime as dt
import random

import pandas as pd
import pyarrow as pa
import pytest

import textmill as tm

LATE = dt.datetime(2030, 1, 31, 23, 30, tzinfo=dt.UTC)
USER = {"name": "Zork", "pin": 1234, "home": {"city": "Paris"}, "first name": "Z"}


def filled(templates, options=(), **columns):
    """Each template, filled from the same row."""
    rows = {name: pa.array(values).take([0] * len(templates)) for name, values in columns.items()}
    return tm.fill(pa.table({"t": templates, **rows}), column="t", **dict(options))["t"].to_pylist()


def test_fields(engine):
    templates = {
        "%user.name.Then %user.home.city你好 %user.first name.": "Zork.Then Paris你好 Z.",
        "%user.nme %user.home.town %user.0 %user.names %{user.nme}": None,
        "%%user.name %%user.nme %{user.pin:>6} %user.home.": '%user.name %user.nme   1234 {"city":"Paris"}.',
        "%users.name": None,
    }
    table = {"id": range(4), "text": list(templates), "user": [USER] * 4, "users": [[USER]] * 4}
    assert engine.call(tm.fill, table) == [after or before for before, after in templates.items()]
    assert engine.call(tm.fill, table, on_missing="null") == list(templates.values())


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["1.Then 1", "%m.a.Then %{m.a}", None, None]),
        ({"null": "-"}, ["1.Then 1", "%m.a.Then %{m.a}", "-.Then -", "-.Then -"]),
        ({"null": {"m": "-"}, "on_missing": "null"}, ["1.Then 1", None, "-.Then -", "-.Then -"]),
    ],
)
def test_a_key_that_is_absent_is_missing_and_a_null_is_null(engine, options, expected):
    maps = pa.array([[("a", "1")], [("b", "2")], [("a", None)], None], pa.map_(pa.string(), pa.string()))
    template = "%m.a.Then %{m.a}"
    frame = engine.frame({"id": range(4), "text": [template] * 4, "m": maps})
    assert engine.column(tm.fill(frame, column="text", **options), "text") == expected
    assert engine.column(tm.fill(frame, template, into="text", **options), "text") == expected


def test_keys_with_dots_and_maps_of_structs():
    flat = pa.array([[("a.b", 5)]], pa.map_(pa.string(), pa.int64()))
    deep = pa.array([[(7, USER)]], pa.map_(pa.int8(), pa.array([USER]).type))
    assert filled(["%{m.a.b:03} %d.7.name.x %d.7.nme %d.8.name"], m=flat, d=deep) == [
        "005 Zork.x %d.7.nme %d.8.name"
    ]
    with pytest.raises(tm.DataError, match=r"'%m.c' names a key.*index 1"):
        filled(["x", "%m.c"], {"on_missing": "error"}, m=flat)


def test_an_expression_reads_fields():
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame({"t": ["{u.name} {u.pin:,} {u.x}"], "u": [USER]})
    assert frame.select(tm.fill(pl.col("t"), using="u", syntax="{name}")).item() == "Zork 1,234 {u.x}"


def test_formats_in_braces_are_pythons():
    chance = random.Random(0)
    row = {"n": -1234567, "x": 0.5678, "s": "é", "on": LATE.date(), "a:b": 7, "2030": 5}
    specifications = {"s": ["*^7", ">3", ".0", ""], "on": ["%d %b", "%H:%M"], "x": [".1%", "+9.2e", "g"]}
    specifications |= dict.fromkeys(["n", "a:b", "2030"], (",", "#x", "=012_d", ",.2f"))
    picks = [
        [(name, chance.choice(specifications[name])) for name in chance.choices(list(row), k=3)]
        for _ in range(300)
    ]
    expected = [" ".join(format(row[name], each) for name, each in pick) for pick in picks]
    for syntax, form in [("%name", "%{{{}:{}}}"), ("{name}", "{{{}:{}}}"), ("{{name}}", "{{{{ {}:{} }}}}")]:
        templates = [" ".join(form.format(*each) for each in pick) for pick in picks]
        assert filled(templates, {"syntax": syntax}, **{name: [row[name]] for name in row}) == expected


def test_a_format_in_braces_wins_and_css_is_no_format():
    options = {"syntax": "{name}", "formats": {"n": "03"}}
    assert filled(["{n} {n:,} {n: red} {n:added}"], options, n=[5]) == ["005 5 {n: red} {n:added}"]


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("%{n:9999999999}", "wider than"),
        ("%{n:.１００００f}", "wider than"),
        ("%{n:" + "9" * 5000 + "}", "wider than"),
        ("%{on:%99999999Y}", "wider than"),
        ("%{n:s}", "does not fit the column 'n'"),
        ("%{u:>9}", "does not fit the column 'u'"),
        ("%{on:yyyy-MM-dd'T'HH:mm}", "write '%Y-%m-%dT%H:%M'"),
    ],
    ids=lambda each: each[:20],
)
def test_a_bad_format_in_a_row(template, message):
    columns = {"n": [5], "on": [LATE], "u": [USER]}
    with pytest.raises(tm.DataError, match=message + ".*index 1"):
        filled(["%n", template], **columns)
    assert filled(["%n", template], {"on_missing": "null"}, **columns) == ["5", None]


@pytest.mark.parametrize(
    ("template", "options", "message"),
    [
        ("%user.nme", {}, r"Did you mean 'user\.name'"),
        ("%{on:dd/mm/yyyy}", {}, "write '%d/%m/%Y'"),
        ("%on", {"formats": {"on": "d MMM yy"}}, "write '%d %b %y'"),
        ("%on", {"timezone": "Mars/Olympus"}, "no time zone"),
        ("%on", {"null": {"one": ""}}, "Did you mean 'on'"),
        ("%on", {"null": {"user.nme": ""}}, r"Did you mean 'user\.name'"),
        ("%on", {"null": {"on": 0}}, "maps a column's name"),
        ("%{user.pin:999999999999}", {}, "more than a cell"),
        ("%user.pin", {"formats": {"user.pin": "999999999999"}}, "more than a cell"),
    ],
)
def test_mistakes_raise_at_the_call(template, options, message):
    with pytest.raises(tm.TextmillError, match=message):
        tm.fill(pa.table({"user": [USER], "on": [LATE]}), template, into="t", **options)


def test_a_value_that_does_not_fit_names_its_row():
    with pytest.raises(tm.DataError, match="index 2"):
        tm.fill(pa.table({"t": ["", "%{n:c}", "%{n:c}"], "n": [-1, 65, -1]}), column="t")


@pytest.mark.parametrize(
    ("zone", "expected"), [(None, "01 08:30"), ("America/New_York", "31 18:30"), ("GMT+1", "01 00:30")]
)
def test_zones(zone, expected):
    columns = {"at": pa.array([LATE], pa.timestamp("ns", "Asia/Tokyo")), "clock": [LATE.replace(tzinfo=None)]}
    assert filled(["%{at:%d %H:%M} %{clock:%H} %at"], {"timezone": zone}, **columns) == [
        f"{expected} 23 2030-01-31T23:30:00Z"
    ]


@pytest.mark.spark
def test_spark_formats_in_the_sessions_zone(spark):
    before = spark.conf.get("spark.sql.session.timeZone")
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    try:
        frame = spark.createDataFrame([("%{at:%d %H:%M} %at", LATE)], "t string, at timestamp")
        for result in tm.fill(frame, column="t"), frame.select(tm.fill(frame["t"], using="at")):
            assert result.first()[0] == "01 08:30 2030-01-31T23:30:00Z"
    finally:
        spark.conf.set("spark.sql.session.timeZone", before)


def test_pandas_periods_and_intervals():
    frame = pd.DataFrame(
        {
            "t": ["%month %{month:%b} %band %{band:>8} %span", "", "%month %band %span"],
            "month": pd.PeriodIndex(["2024-03", "2024-04", None], freq="M"),
            "band": pd.cut([1, 2, 99], [0, 5]),
            "span": pd.arrays.IntervalArray.from_tuples([(0.5, 1), (1, 2), None], closed="left"),
        }
    )
    expected = ["2024-03 Mar (0, 5]   (0, 5] [0.5, 1.0)", "", "- - -"]
    assert tm.fill(frame, column="t", null="-")["t"].tolist() == expected
    assert tm.fill(frame, frame["t"][0], into="t")["t"][0] == expected[0]
