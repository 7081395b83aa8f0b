"""`register`."""

import pytest

import textmill as tm
from tests.spark.support import IS_RECENT, failure_of, rows

pytestmark = pytest.mark.spark


def test_every_verb_is_callable_in_sql(spark):
    tm.register(spark, "swap", tm.replace, {"cat": "@dog"})
    tm.register(spark, "decode_twice", "unescape_html", repeat=True)
    tm.register(spark, "hide", tm.mask, tm.mentions(), style=tm.styles.label())
    tm.register(spark, "hide_at", tm.mask, tm.spans("spans", unit="codepoint"))
    for verb in tm.extract, tm.find, tm.count, tm.contains:
        tm.register(spark, f"{verb.__name__}_mentions", verb, tm.mentions())
    query = """
        select hide(swap(decode_twice(t))), hide_at(t, array(named_struct('start', 0, 'end', 2))),
               extract_mentions(t), find_mentions(t), count_mentions(t), contains_mentions(t)
        from values ('cat &amp;lt; @a'), (null) as t(t)
    """
    assert rows(spark.sql(query)) == [
        ("<MENTION> < <MENTION>", "**t &amp;lt; @a", ["@a"], [(13, 15, "@a", "MENTION")], 1, True),
        (None,) * 6,
    ]


def test_fill_takes_its_columns_as_further_arguments(spark):
    if IS_RECENT:
        tm.register(spark, "greet", tm.fill, using=["name", "n"])
        assert rows(spark.sql("select greet('%n for %name', 'Ann', 9007199254740993)")) == [
            ("9007199254740993 for Ann",)
        ]
    else:
        with pytest.raises(tm.UsageError, match="needs the frame"):
            tm.register(spark, "greet", tm.fill, using=["name", "n"])


def test_mistakes_are_named(spark):
    with pytest.raises(tm.UsageError, match="Did you mean 'replace'"):
        tm.register(spark, "f", "replaec", {"a": "b"})
    with pytest.raises(tm.UsageError, match="is for a frame"):
        tm.register(spark, "f", tm.unescape_html, column="text")
    with pytest.raises(tm.UsageError, match="SparkSession"):
        tm.register("f", "f", tm.unescape_html)
    with pytest.raises(tm.UsageError, match="name"):
        tm.register(spark, tm.replace, {"a": "b"})
    tm.register(spark, "decode_once", tm.unescape_html)
    assert "is 1, not 2" in failure_of(spark.sql("select decode_once('a', 'b')").collect)
    assert "works on text" in failure_of(spark.sql("select decode_once(1)").collect)
