"""Structured Streaming."""

import json

import pytest

import textmill as tm
from tests.spark.support import F, not_on_sail, rows

pytestmark = pytest.mark.spark

SCHEMA = "id long, at timestamp, text string"


def every_verb(spark, frame):
    spans = spark.sql("select * from values (1, 0, 5), (3, 0, 5), (99, 0, 1) as t(id, start, end)")
    frame = tm.mask(frame, tm.spans(spans, on="id", unit="codepoint", unmatched="ignore"), column="text")
    frame = tm.replace(tm.unescape_html(frame), spark.sql("select 'cat', '%id'"), column="text")
    frame = tm.fill(frame, column="text")
    for verb in tm.extract, tm.find, tm.count, tm.contains:
        frame = verb(frame, tm.mentions(), column="text", into=verb.__name__)
    return frame.withColumn("token", tm.mask(F.col("text"), tm.mentions(), style=tm.styles.hashed(b"k" * 16)))


@not_on_sail("watermarks")
def test_a_restarted_stream_gives_the_rows_of_a_batch(spark, tmp_path):
    source, sink = tmp_path / "in", str(tmp_path / "out")
    source.mkdir()
    for run, keys in enumerate([(1, 2), (2, 3)]):
        records = ({"id": key, "at": f"2024-01-0{key}", "text": "Zelda &amp; cat @ann"} for key in keys)
        (source / f"{run}.json").write_text("\n".join(map(json.dumps, records)))
        stream = spark.readStream.schema(SCHEMA).json(str(source)).withWatermark("at", "10 days")
        # This needs the watermark to have survived the verbs, and its state to survive the restart.
        stream = every_verb(spark, stream).dropDuplicatesWithinWatermark(["id"])
        writer = stream.writeStream.option("checkpointLocation", str(tmp_path / "checkpoint"))
        writer.trigger(availableNow=True).start(sink, "parquet").awaitTermination()
    written = spark.read.parquet(sink)
    assert rows(written.select("text")) == [("***** & 1 @ann",), ("***** & 3 @ann",), ("Zelda & 2 @ann",)]
    assert rows(written) == rows(every_verb(spark, spark.read.schema(SCHEMA).json(str(source)).distinct()))


def test_what_a_stream_cannot_do_is_refused_at_the_call(spark):
    stream = spark.readStream.format("rate").load().selectExpr("value id", "'a' text", "0 start", "1 `end`")
    with pytest.raises(tm.UsageError, match="cannot be a stream"):
        tm.spans(stream, on="id")
    with pytest.raises(tm.UsageError, match="cannot be a stream"):
        tm.keywords(stream)
    with pytest.raises(tm.UsageError, match='unmatched="ignore"'):
        tm.mask(
            stream, tm.spans(spark.sql("select 1 id, 0 start, 1 `end`"), on="id", unit="byte"), column="text"
        )
