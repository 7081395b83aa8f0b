"""A verb runs once for each row, on the rows that it was given, and other filters still reach the scan."""

import pytest

import textmill as tm
from tests.spark.support import IS_SAIL, SPARES_COSTLY, F, Witness, crosses, plan_of, rows

pytestmark = pytest.mark.spark

KEPT = ["b1", "d3"]


@pytest.fixture(scope="module")
def stored(spark, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("once") / "posts")
    values = "values (0, 'a0', 0), (1, 'b1', 1), (2, 'c2', 0), (3, 'd3', 1) as t(id, text, odd)"
    spark.sql(f"select * from {values}").coalesce(1).write.parquet(path)
    return spark.read.parquet(path)


def cleaned(frame):
    return tm.unescape_html(frame, column="text")


QUERIES = {
    "explode": lambda frame, finder: tm.extract(frame, finder, column="text", into="m").withColumn(
        "m", F.explode("m")
    ),
    "filter": lambda frame, finder: tm.mask(frame, finder, column="text").filter("text like '*%'"),
    "join": lambda frame, finder: tm.count(frame, finder, column="text", into="n").join(
        frame.sparkSession.range(2).toDF("n"), "n"
    ),
    "report": lambda frame, finder: tm.mask(frame, finder, report="r").filter("size(r) > 0 and text != ''"),
    "second verb": lambda frame, finder: tm.mask(cleaned(frame), finder).filter("text like '*%'"),
    "second verb, into": lambda frame, finder: tm.mask(
        cleaned(frame), finder, column="text", into="out"
    ).filter("out like '*%'"),
    "kept and read": lambda frame, finder: tm.extract(
        tm.mask(frame, finder, style="@"), tm.mentions(), column="text", into="m"
    ).withColumn("m", F.explode("m")),
}
if SPARES_COSTLY:
    QUERIES["column"] = lambda frame, finder: frame.withColumn(
        "m", tm.extract(F.col("text"), finder)
    ).withColumn("m", F.explode("m"))


@pytest.mark.parametrize("query", QUERIES.values(), ids=QUERIES)
def test_each_row_reaches_python_once(stored, query, tmp_path, capsys):
    witness = Witness(tmp_path / "seen")
    frame = query(stored, witness.finder).filter("odd = 1")
    assert len(rows(frame)) == 2
    assert witness.seen() == KEPT
    assert ("predicate=odd" if IS_SAIL else "EqualTo(odd,1)") in plan_of(frame, capsys, "formatted")
    if SPARES_COSTLY:
        assert crosses(query(stored, witness.finder).filter("odd = 1"), capsys, 1)


def test_a_mask_stays_above_a_join(spark):
    notes = spark.range(0, 2, 1, 1).selectExpr(
        "id", "concat('Zelda', id) text", "array(array(0, 5 + id * 99)) s"
    )
    joined, finder = notes.join(spark.range(1), "id"), tm.spans("s", unit="byte")
    results = [tm.mask(joined, finder, column="text")]
    results += [joined.withColumn("text", tm.mask(F.col("text"), finder))] * SPARES_COSTLY
    for result in results:
        assert rows(result.filter(F.col("text").isNotNull()).select("text")) == [("*****0",)]
