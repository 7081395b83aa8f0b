"""Verbs in a row cross to Python once, and the code round them behaves as it would round any column."""

import os
import random
import threading
from uuid import uuid4

import pytest

import textmill as tm
from tests.spark.support import IS_CONNECT, IS_RECENT, SPARES_COSTLY, F, crosses, not_on_sail, plan_of, rows

pytestmark = pytest.mark.spark


@pytest.fixture
def posts(spark):
    return spark.createDataFrame(
        [(1, "cat &amp; @ann %n", "&lt;cat", 2**62 + 1), (2, None, "x", None)],
        "id int, text string, title string, n long",
    ).coalesce(1)


def test_verbs_in_a_row_cross_once(posts, capsys):
    frame = tm.replace(tm.unescape_html(posts), {"cat": "@dog"}, column=["text", "title"])
    frame = tm.mask(frame, tm.keywords(["ann"]), column="text")
    frame = tm.extract(frame, tm.mentions(), column="text", into="found")
    assert rows(frame) == [(1, "@dog & @*** %n", "<@dog", 2**62 + 1, ["@dog"]), (2, None, "x", None, None)]
    assert crosses(frame, capsys, (1 if SPARES_COSTLY else 4 if IS_CONNECT else 3))


def test_verbs_on_one_column_cross_once_with_fill_among_them(posts, capsys):
    frame = tm.replace(tm.unescape_html(posts, column="text"), {"cat": "%id"}, column="text")
    frame = tm.mask(tm.fill(frame, column="text"), tm.mentions(), column="text", report="report")
    assert frame.columns == [*posts.columns, "report"]
    assert rows(frame.select("text")) == [(f"1 & **** {2**62 + 1}",), (None,)]
    assert crosses(frame, capsys, (1 if not IS_CONNECT else 2 if SPARES_COSTLY else 4))


def test_nested_verbs_on_a_column_cross_once(posts, capsys):
    clean = tm.replace(tm.unescape_html(F.col("text")), {"cat": "@dog"})
    frame = posts.select(clean, tm.count(clean, tm.mentions()), tm.unescape_html(posts.title))
    assert rows(frame) == [("@dog & @ann %n", 2, "<cat"), (None, None, "x")]
    assert crosses(frame, capsys, 1)


def test_columns_that_share_a_large_dictionary_send_it_once(spark, capsys):
    value = random.Random(0).randbytes(2 << 20).hex()
    frame = spark.range(1).select(*(F.lit(f"a {place}").alias(f"c{place}") for place in range(20)))
    frame = tm.replace(frame, {"a": "b", "unused": value}, column=frame.columns)
    assert rows(frame) == [tuple(f"b {place}" for place in range(20))]
    assert "pythonUDF1" not in plan_of(frame, capsys)


def test_columns_of_the_frames_between_can_still_be_named(posts):
    clean = tm.unescape_html(posts)
    replaced = tm.replace(clean, {"cat": "dog"}, column="text")
    counted = tm.count(replaced, tm.mentions(), column="text", into="count")
    chosen = counted.filter(clean.id == 1).select(posts.id, clean.title, replaced.text, counted["count"])
    assert rows(chosen) == [(1, "<cat", "dog & @ann %n", 1)]
    if IS_RECENT:
        filled = tm.fill(clean, column="text")
        assert rows(filled.filter(clean.id == 1).select(clean.title)) == [("<cat",)]


def test_a_result_joins_the_frame_that_it_came_from(posts):
    before = tm.unescape_html(posts, column="title")
    after = tm.fill(before, "%title!", into="title")
    joined = before.alias("a").join(after.alias("b"), "id").select("a.title", "b.title")
    assert rows(joined) == [("<cat", "<cat!"), ("x", "x!")]


@not_on_sail("a cache")
def test_a_cached_frame_is_read_from_the_cache(spark, posts, capsys):
    clean = tm.unescape_html(posts, column="text")
    clean.createOrReplaceTempView("clean")
    spark.catalog.cacheTable("clean")
    try:
        assert "InMemoryRelation" in plan_of(tm.fill(clean, column="text"), capsys)
    finally:
        spark.catalog.dropTempView("clean")


def test_a_random_input_is_drawn_once_for_all_verbs(spark):
    frame = spark.range(50).select("id", F.expr("uuid()").alias("text"))
    frame = tm.replace(frame, {"-": "-"}, column="text", into="copy")
    frame = tm.fill(frame, "%text/%copy", into="copy")
    assert all(copy == f"{text}/{text}" for _, text, copy in rows(frame))


def test_later_verbs_read_what_earlier_ones_wrote(spark):
    frame = spark.createDataFrame([("%b", "%a", ("&lt;", 1))], "a string, b string, s struct<t:string,n:int>")
    swapped = tm.fill(frame, column=["a", "b"])
    assert rows(tm.fill(swapped, "%a %b", into="a").select("a", "b")) == [("%a %b", "%b")]
    overwritten = tm.count(
        tm.unescape_html(frame, column="s.t", into="out"), tm.urls(), column="a", into="out"
    )
    assert rows(overwritten.select("out")) == [(0,)]
    whole = tm.fill(tm.unescape_html(frame, column="s.t"), "%s", into="s.t")
    assert rows(whole.select("s.t", "s.n")) == [('{"t":"<","n":1}', 1)]


def test_an_unread_result_is_not_computed(posts, capsys):
    assert crosses(tm.unescape_html(posts).select("id"), capsys, (0 if SPARES_COSTLY else 1))


def test_a_worker_builds_a_job_once(spark):
    class Stamp:
        """Says which process it is in, and which copy of itself it is."""

        def __call__(self, text, label):
            return f"{os.getpid()} {vars(self).setdefault('mark', uuid4().hex)}"

    texts = spark.range(0, 12, 1, 12).select(F.concat(F.lit("@a"), "id").alias("text"))
    seen = rows(tm.mask(texts, tm.mentions(), style=tm.styles.custom(Stamp())))
    assert len(set(seen)) == len({each.split()[0] for (each,) in seen}) < len(seen)


def test_a_function_that_cannot_travel_is_refused_at_the_call(posts):
    lock = threading.Lock()
    with pytest.raises(tm.UsageError, match="cannot be sent to Spark's workers"):
        tm.mask(posts, tm.finder(lambda texts: [[] for _ in texts if lock]))
