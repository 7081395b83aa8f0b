"""Span tables and dictionaries beside Spark frames."""

import datetime as dt
import re

import pyarrow as pa
import pytest

import textmill as tm
from tests.spark.support import (
    IS_RECENT,
    IS_SAIL,
    VERSION,
    F,
    Witness,
    failure_of,
    not_on_sail,
    plan_of,
    rows,
    setting,
)

pytestmark = pytest.mark.spark

KEY = b"an unguessable hashing key"


@pytest.fixture
def notes(spark):
    return spark.createDataFrame([(1, "Zelda ran"), (2, "nobody")], "id int, text string").coalesce(1)


def masked(frame, table, on="id", **options):
    return tm.mask(frame, tm.spans(table, on=on, unit="codepoint", **options), column="text")


def spans_for(spark, *keys, kind="int"):
    return spark.createDataFrame([(key, 0, 5) for key in keys], f"id {kind}, start int, end int").coalesce(1)


QUERIES = {
    "count": lambda frame: frame.count(),
    "other column": lambda frame: frame.select("id").collect(),
    "filter on the key": lambda frame: frame.filter("id = 1").collect(),
    "filter on the text": lambda frame: frame.filter("text is null").collect(),
    "first row": lambda frame: frame.first(),
    "join": lambda frame: frame.join(frame.sparkSession.range(3), "id").collect(),
}


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_a_span_with_no_row_fails_any_query(spark, notes, query):
    failure = failure_of(lambda: query(masked(notes, spans_for(spark, 1, 9))))
    assert "textmill.errors.DataError: A span with the key id=9 matches no row" in failure


def test_a_span_with_a_null_key_or_an_empty_frame_fails(spark, notes):
    with_null = notes.union(spark.createDataFrame([(None, "Zelda")], notes.schema))
    assert "id=null matches no row" in failure_of(masked(with_null, spans_for(spark, None)).collect)
    assert "id=1 matches no row" in failure_of(masked(notes.limit(0), spans_for(spark, 1)).collect)


@pytest.mark.parametrize("unmatched", ["error", "ignore"])
def test_later_filters_see_masked_rows(spark, notes, unmatched):
    frame = masked(notes, spans_for(spark, 1, *[9] * (unmatched == "ignore")), unmatched=unmatched)
    assert rows(frame.filter("id = 2")) == [(2, "nobody")]
    assert rows(frame.filter("text like '*%' or text is null or text like 'Zelda%'")) == [(1, "***** ran")]


@pytest.mark.parametrize("size", ["known", "unknown"])
@not_on_sail("Spark's plans")
def test_a_small_span_table_shuffles_no_text(spark, tmp_path, capsys, size):
    notes = spark.range(0, 1000, 1, 1).selectExpr("id", "id % 2 odd", "concat('Zelda ', id) body")
    notes.write.parquet(str(tmp_path / "notes"))
    table = (
        spark.range(1, 2).selectExpr("id", "0 start", "5 `end`") if size == "known" else spans_for(spark, 1)
    )
    with setting(spark, autoBroadcastJoinThreshold="2kb"):
        finder = tm.spans(table, on="id", unit="byte")
        frame = tm.mask(spark.read.parquet(str(tmp_path / "notes")), finder, column="body").filter("odd = 1")
        assert rows(frame)[0] == (1, 1, "***** 1")
        plan = plan_of(frame, capsys).partition("== Initial Plan ==")[0]
    assert not IS_RECENT or "EqualTo(odd,1)" in plan_of(frame, capsys, "formatted")
    assert re.search("BroadcastHashJoin .*LeftOuter", plan)
    assert not re.search(r"Exchange hash.*\n[^\n]*BroadcastNestedLoopJoin", plan)


@not_on_sail("shared shuffles")
def test_the_detector_behind_a_span_table_runs_once(spark, notes, tmp_path):
    witness = Witness(tmp_path / "seen")
    found = tm.find(notes, witness.finder, column="text", into="found").select("id", F.inline("found"))
    assert rows(masked(notes, found).filter("id = 1")) == [(1, "*elda ran")]
    assert witness.seen() == ["Zelda ran", "nobody"]


def test_equal_spans_on_a_shared_key_count_once(spark):
    frame = spark.range(0, 20_000, 1, 1).selectExpr("1 id", "'Zelda ran' text")
    table = spark.range(0, 20_000, 1, 1).selectExpr("1 id", "0 start", "5 `end`")
    assert rows(masked(frame, table).groupBy("text").count()) == [("***** ran", 20_000)]


@pytest.mark.parametrize("ansi", ["true", "false"])
def test_an_integer_key_meets_only_its_plain_text(spark, ansi):
    with setting(spark, ansi_enabled=ansi):
        frame = spark.createDataFrame([(key, "Zelda") for key in ["7", "007", "x"]], "id string, text string")
        assert rows(masked(frame, spans_for(spark, 7))) == [("007", "Zelda"), ("7", "*****"), ("x", "Zelda")]


def test_skewed_keys_and_spans_made_from_the_frame_itself(spark):
    frame = spark.range(20_000).select(
        F.when(F.col("id") % 100 == 0, F.col("id")).otherwise(-1).alias("id"), F.lit("abcd").alias("text")
    )
    table = frame.filter("id >= 0").select("id", F.lit(1).alias("start"), F.lit(2).alias("end"))
    table = table.union(spark.sql("select -1, 2, 4"))
    assert rows(masked(frame, table).groupBy("text").count()) == [("a*cd", 200), ("ab**", 19_800)]


def test_two_span_tables_and_a_verb_after_them(spark, notes):
    first, second = (tm.spans(spans_for(spark, key), on="id", unit="utf16") for key in (1, 2))
    frame = tm.replace(tm.mask(notes, [first, second], column="text"), {"ran": "sat"}, column="text")
    assert (frame.columns, rows(frame)) == (["id", "text"], [(1, "***** sat"), (2, "*****y")])


def converters():
    yield "arrow", lambda table: table
    yield "pandas", lambda table: table.to_pandas()
    yield "polars", lambda table: pytest.importorskip("polars").from_arrow(table)


@pytest.mark.parametrize("convert", dict(converters()).values(), ids=dict(converters()))
def test_tables_of_another_engine_work_both_ways(spark, convert):
    instant, day = dt.datetime(2024, 11, 3, 5, 30, tzinfo=dt.UTC), dt.date(2024, 1, 2)
    keys = {"id": [2**53 + 1], "at": [instant], "day": [day]}
    literals = f"{2**53 + 1} id, timestamp'2024-11-03 05:30:00Z' `at`, date'2024-01-02' day"
    pairs = [
        (
            spark.sql(f"select {literals}, 'Zelda ran' text"),
            convert(
                pa.table({**keys, "start": [0], "end": [5], "label": pa.array(["P"]).dictionary_encode()})
            ),
            convert(pa.table({"key": ["ran"], "value": ["sat"]})),
        ),
        (
            convert(pa.table({**keys, "text": ["Zelda ran"]})),
            spark.sql(f"select {literals}, 0 start, 5 `end`, 'P' label"),
            spark.sql("select 'ran' key, 'sat' value"),
        ),
    ]
    with setting(spark, session_timeZone="America/New_York"):
        on_spark, elsewhere = (
            tm.replace(
                tm.mask(
                    frame, tm.spans(table, on=list(keys), unit="byte"), column="text", style=tm.styles.label()
                ),
                words,
                column="text",
            )
            for frame, table, words in pairs
        )
        assert rows(on_spark.select("text")) == [("<P> sat",)]
    assert pa.table(elsewhere)["text"].to_pylist() == ["<P> sat"]


def test_empty_tables_of_another_engine(spark, notes):
    empty = pa.table({"id": [1], "start": [0], "end": [1]})[:0]
    assert rows(masked(notes, empty)) == rows(notes)
    table = pa.table({"id": [1], "text": ["a"]})
    assert masked(table, spans_for(spark)) == table


def test_spark_nlp_annotations(spark):
    annotation = (
        "struct<annotatorType:string, begin:int, end:int, result:string, "
        "metadata:map<string,string>, embeddings:array<float>>"
    )
    chunks = [
        ("chunk", 3, 7, "Zelda", {"sentence": "0", "entity": "PER"}, []),
        ("chunk", 12, 15, "Oslo", {"sentence": "0"}, []),
    ]
    frame = spark.createDataFrame(
        [(1, "🙂 Zelda in Oslo", chunks), (2, "nobody", [])], f"id int, text string, ner array<{annotation}>"
    ).coalesce(1)
    table = frame.select("id", F.explode("ner").alias("chunk")).select("id", "chunk.*")
    entries = table.withColumn("metadata", F.map_entries("metadata"))
    listed, label = tm.spans("ner", producer="spark-nlp"), tm.styles.label()
    results = [
        tm.mask(frame, finder, column="text", style=label).select("text")
        for finder in [listed, *(tm.spans(each, on="id", producer="spark-nlp") for each in (table, entries))]
    ]
    for result in [*results, frame.select(tm.mask(frame.text, listed, style=label))]:
        assert rows(result) == [("nobody",), ("🙂 <PER> in <REDACTED>",)]


def test_no_failure_or_plan_shows_the_text_or_the_key(spark, capsys, tmp_path):
    spark.range(1).selectExpr("id", "concat('Zelda', id) text").write.parquet(str(tmp_path / "notes"))
    frame = spark.read.parquet(str(tmp_path / "notes"))
    frame = frame.withColumn("at", F.array(F.array(F.lit(0), F.lit(99))))
    hashed, past_the_end = tm.styles.hashed(KEY), tm.spans("at", unit="byte")
    stray = frame.select(
        F.concat("text", F.lit("!")).alias("text"), F.lit(0).alias("start"), F.lit(1).alias("end")
    )
    queries = {
        tm.mask(frame, past_the_end, column="text", style=hashed): "from 0 to 99",
        frame.select(tm.mask(frame.text, past_the_end, style=hashed)): "from 0 to 99",
        tm.mask(frame, tm.spans(stray, on="text", unit="byte"), column="text", style=hashed): "(withheld)",
    }
    with setting(spark, execution_pyspark_udf_tracebackWithLocals_enabled="true"):
        for query, expected in queries.items():
            failure = failure_of(query.collect)
            query.explain("extended")
            assert expected in failure
            said = failure + capsys.readouterr().out
            assert "Zelda" not in said and "unguessable" not in said and KEY.hex() not in said
            assert VERSION < (4, 1) or IS_SAIL or "withheld" in expected or "result = " in failure


def test_an_unforeseen_error_on_a_worker_quotes_nothing():
    from textmill.engines.worker import discreet

    with pytest.raises(pa.ArrowInvalid, match="Zelda") as caught:
        pa.array(["Zelda"]).cast(pa.int64())
    error = discreet(caught.value)
    assert "ArrowInvalid" in str(error) and "Zelda" not in repr(error)
    assert error.__traceback__ is error.__context__ is None
