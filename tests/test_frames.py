"""What every verb promises about frames, columns and mistakes in the call."""

import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest

import textmill as tm

WORDS = {"AS": "Alan Sir"}
TABLE = {
    "id": [1, 2, 3],
    "a": ["AS &amp; @x", None, ""],
    "n": [2**53 + 1, None, 3],
    "b": ["&lt;AS", "AS", None],
}


def test_other_columns_and_their_order_are_kept(engine):
    result = tm.replace(engine.frame(TABLE), WORDS, column=["b", "a"])
    assert type(result) is type(engine.frame(TABLE))
    assert [list(row.items()) for row in engine.rows(result)] == [
        [("id", 1), ("a", "Alan Sir &amp; @x"), ("n", 2**53 + 1), ("b", "&lt;Alan Sir")],
        [("id", 2), ("a", None), ("n", None), ("b", "Alan Sir")],
        [("id", 3), ("a", ""), ("n", 3), ("b", None)],
    ]


def test_the_input_is_not_changed(engine):
    frame = engine.frame(TABLE)
    tm.replace(frame, WORDS, column="a")
    tm.count(frame, tm.mentions(), column="a", into="new")
    assert engine.rows(frame) == pa.table(TABLE).to_pylist()


def test_unescape_takes_every_text_column(engine):
    assert engine.rows(tm.unescape_html(engine.frame(TABLE)))[0] == {
        "id": 1,
        "a": "AS & @x",
        "n": 2**53 + 1,
        "b": "<AS",
    }
    assert engine.rows(tm.unescape_html(engine.frame({"id": [1]}))) == [{"id": 1}]


def test_all_columns_are_read_before_any_is_written(engine):
    swapped = tm.unescape_html(engine.frame(TABLE), column=["a", "b"], into=["b", "a"])
    assert engine.rows(swapped)[0] == {"id": 1, "a": "<AS", "n": 2**53 + 1, "b": "AS & @x"}
    filled = tm.fill(engine.frame({"p": ["1%q"], "q": ["2%p"]}), column=["p", "q"])
    assert engine.rows(filled) == [{"p": "12%p", "q": "21%q"}]


@pytest.mark.parametrize(
    ("verb", "expected"),
    [
        (tm.extract, [["@x"], None, []]),
        (tm.count, [1, None, 0]),
        (tm.contains, [True, None, False]),
        (tm.mask, ["a **", None, ""]),
    ],
)
def test_null_gives_null_and_no_match_gives_nothing(door, verb, expected):
    assert door.call(verb, {"id": [1, 2, 3], "text": ["a @x", None, ""]}, tm.mentions()) == expected


@pytest.mark.parametrize("texts", [[], [None, None]], ids=["empty", "all null"])
def test_no_text_at_all(door, texts):
    table = {"text": pa.array(texts, pa.string())}
    assert door.call(tm.replace, table, WORDS) == texts
    assert door.call(tm.find, table, [tm.urls(), tm.keywords(WORDS)]) == texts
    assert door.call(tm.mask, table, tm.hashtags(), style={"A": tm.styles.numbered()}) == texts


def test_fields_of_structs(engine):
    table = {
        "id": [1, 2, 3],
        "s": [{"k": 1, "in": {"t": "AS"}}, None, {"k": 3, "in": None}],
        "s.k": ["AS", "", ""],
    }
    result = tm.replace(engine.frame(table), WORDS, column=["s.in.t", "s.k"])
    result = tm.count(result, tm.keywords(["Sir"]), column="s.in.t", into="s.n")
    assert engine.rows(result) == [
        {"id": 1, "s": {"k": 1, "in": {"t": "Alan Sir"}, "n": 1}, "s.k": "Alan Sir"},
        {"id": 2, "s": None, "s.k": ""},
        {"id": 3, "s": {"k": 3, "in": None, "n": None}, "s.k": ""},
    ]


@pytest.mark.parametrize("name", ["*", "^a.*$", "a b", "a`b", "名"])
def test_names_are_never_patterns(engine, name):
    result = tm.replace(engine.frame({"ab": ["AS"], name: ["AS"]}), WORDS, column=name)
    assert engine.rows(result) == [{"ab": "AS", name: "Alan Sir"}]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda frame: tm.replace(frame, WORDS, column="idd"),
            "no column 'idd'. Did you mean 'id'.*'n', 'b'",
        ),
        (lambda frame: tm.mask(frame, tm.urls(), column="n"), "the column 'n' holds int64"),
        (lambda frame: tm.replace(frame, WORDS, column=["a", "b"], into="c"), "one name for each column"),
        (lambda frame: tm.replace(frame, WORDS, column=["a", "b"], into=["c", "c"]), "both be written"),
        (lambda frame: tm.replace(frame, ["AS"], column="a"), "needs a value for each key"),
        (lambda frame: tm.replace(frame, tm.urls(), column="a"), "use mask"),
        (lambda frame: tm.extract(frame, tm.urls(), column="a"), "needs into="),
        (lambda frame: tm.extract(frame, tm.urls, column="a", into="c"), r"Call it: urls\(\)"),
        (lambda frame: tm.mask(frame, ["AS"], column="a"), r"textmill.keywords"),
        (lambda frame: tm.mask(frame, [], column="a"), "list of finders is empty"),
        (lambda frame: tm.mask(frame, tm.urls(), column="a", report="a"), "both be written"),
        (lambda frame: tm.mask(frame, tm.urls(), column="a", report="b"), "already"),
        (lambda frame: tm.mask(frame, tm.urls(), column="a", style=tm.styles.label), r"Call it: label\(\)"),
        (lambda frame: tm.mask(frame, tm.urls(), column="a", on_bad="skip"), "'error', 'null', 'hide'"),
        (lambda frame: tm.unescape_html(frame, mode="html"), "Did you mean 'html5'"),
    ],
)
def test_mistakes_raise_at_the_call(engine, call, message):
    with pytest.raises(tm.UsageError, match=message):
        call(engine.frame(TABLE))


@pytest.mark.parametrize("data", ["text", ["text"], {"text": ["a"]}, None])
def test_what_is_no_column_is_a_type_error_that_shows_the_fix(data):
    with pytest.raises(TypeError, match=r"textmill\.plain|Spark, Polars") as caught:
        tm.mask(data, tm.mentions())
    assert isinstance(caught.value, tm.TextmillError)


def test_a_column_that_is_not_text_is_refused(door):
    with pytest.raises(Exception, match="works on text"):
        door.call(tm.mask, {"text": [12345]}, tm.mentions())


def test_a_lazy_frame_stays_lazy():
    pl = pytest.importorskip("polars")
    reads = []

    def watched(table):
        return pl.LazyFrame(table).map_batches(lambda frame: reads.append(1) or frame)

    spans = tm.spans(watched({"id": [1], "start": [0], "end": [1]}), on="id", unit="byte")
    result = tm.mask(
        tm.replace(watched({"id": [1, 2], "t": ["AS", "b"]}), WORDS, column="t"), spans, column="t"
    )
    assert (type(result), reads) == (pl.LazyFrame, [])
    for engine in ("in-memory", "streaming"):
        assert result.collect(engine=engine)["t"].to_list() == ["*lan Sir", "b"]
        assert result.filter(pl.col("id") == 2).collect(engine=engine)["t"].to_list() == ["b"]
        assert result.tail(1).collect(engine=engine)["t"].to_list() == ["b"]


def test_polars_expressions_keep_names_and_work_in_groups_and_lists():
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame(
        {"g": [1, 1, 2], "a": ["AS", "x", "AS"], "c": pl.Series(["AS", None, "AS"], dtype=pl.Categorical)}
    )
    assert frame.select(tm.replace(pl.col("a", "c"), WORDS)).row(0, named=True) == {
        "a": "Alan Sir",
        "c": "Alan Sir",
    }
    grouped = frame.group_by("g", maintain_order=True).agg(tm.replace(pl.col("a"), WORDS), l=pl.col("a"))
    assert grouped["a"].to_list() == [["Alan Sir", "x"], ["Alan Sir"]]
    assert grouped["l"].list.eval(tm.replace(pl.element(), WORDS)).to_list() == grouped["a"].to_list()
    assert frame.select(tm.fill(pl.col("a") + "%g", using=["g"]))["a"].to_list() == ["AS1", "x1", "AS2"]


@pytest.mark.parametrize(
    "dtype", [object, "str", "string[python]", "string[pyarrow]", "category", pd.ArrowDtype(pa.string())]
)
def test_pandas_keeps_index_name_and_dtype(dtype):
    series = pd.Series(["AS", None, "b"], index=[7, 7, 1], name="t", dtype=dtype)
    expected = pd.Series(["Alan Sir", None, "b"], index=[7, 7, 1], name="t", dtype=dtype)
    pd.testing.assert_series_equal(tm.replace(series, WORDS), expected)
    pd.testing.assert_frame_equal(series.to_frame().pipe(tm.replace, WORDS, column="t"), expected.to_frame())


def test_pandas_objects_that_are_not_strings():
    marker = object()
    series = pd.Series(["AS &lt;", 5, b"AS", marker, None, ["AS"]], dtype=object)
    assert tm.replace(series, WORDS).tolist() == ["Alan Sir &lt;", 5, b"AS", marker, None, ["Alan Sir"]]
    assert tm.unescape_html(series.to_frame(0))[0].tolist() == ["AS <", 5, b"AS", marker, None, ["AS"]]
    for refused in (
        lambda: tm.mask(series, tm.urls()),
        lambda: tm.count(series.to_frame("t"), tm.urls(), column="t", into="n"),
    ):
        with pytest.raises(tm.UsageError, match="works on text"):
            refused()
    with pytest.raises(tm.DataError, match="lone surrogate"):
        tm.replace(pd.Series(["\ud800"], dtype=object), WORDS)


def test_an_arrow_field_keeps_its_metadata():
    schema = pa.schema([pa.field("t", pa.string(), nullable=False, metadata={"a": "b"})], {"c": "d"})
    assert tm.replace(pa.table({"t": ["AS"]}, schema), WORDS, column="t").schema.equals(
        schema, check_metadata=True
    )


def test_importing_loads_no_numba_and_no_engine():
    script = (
        "import sys, textmill as tm; tm.mentions(), tm.replace, tm.styles.label(); "
        "print({'numba', 'polars', 'pandas', 'pyspark'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("whole", [False, True], ids=["named", "whole frame"])
def test_pandas_keeps_the_order_of_categories_and_attrs(whole):
    sizes = pd.Series(pd.Categorical(["high", "AS", None, "low"], ["low", "AS", "high"], ordered=True))
    sizes.attrs["source"] = "survey"
    frame, finder = pd.DataFrame({"size": sizes, "other": "x"}), tm.keywords(["AS"])
    masked = tm.mask(frame, finder)["size"] if whole else tm.mask(sizes, finder)
    assert (list(masked.cat.categories), masked.cat.ordered) == (["low", "**", "high"], True)
    assert masked.cat.codes.tolist() == sizes.cat.codes.tolist()
    assert tm.count(sizes, finder).attrs == {"source": "survey"}


def test_pandas_lists_are_those_of_findall(tmp_path):
    frame = tm.extract(pd.DataFrame({"t": ["@a @b", None]}), tm.mentions(), column="t", into="m")
    frame.to_parquet(tmp_path / "m.parquet")
    assert list(pd.read_parquet(tmp_path / "m.parquet")["m"][0]) == ["@a", "@b"]
    assert frame["m"].str.len()[0] == 2
    assert "['@a', '@b']" in frame.to_csv()


def test_a_polars_literal_and_wide_integers_in_a_list():
    pl = pytest.importorskip("polars")
    frame = pl.DataFrame({"g": pl.Series([[2**100], [1]], dtype=pl.List(pl.Int128))})
    filled = frame.select(tm.fill(pl.lit("%g!"), using=["g"])).to_series()
    assert filled.to_list() == [f"[{2**100}]!", "[1]!"]


def test_no_category_of_a_polars_enum_stays_in_the_metadata():
    pl = pytest.importorskip("polars")
    names = pl.Series(["Zork", "Blip"], dtype=pl.Enum(["Zork", "Blip"]))
    table = pl.DataFrame({"name": names}).with_columns(both=pl.concat_list("name")).to_arrow()
    masked = tm.mask(table, tm.keywords(["Zork"]))
    assert b"Zork" not in masked.schema.serialize().to_pybytes()
    assert pl.from_arrow(masked).rows() == [("****", ["****"]), ("Blip", ["Blip"])]


def test_dask_is_told_to_map_its_partitions():
    dask = pytest.importorskip("dask.dataframe")
    frame = dask.from_pandas(pd.DataFrame({"t": ["AS", "b"]}), 2)
    with pytest.raises(tm.WrongTypeError, match=r"Dask.*map_partitions"):
        tm.replace(frame, WORDS)
    assert frame.map_partitions(tm.replace, tm.keywords(WORDS)).compute()["t"].tolist() == ["Alan Sir", "b"]
