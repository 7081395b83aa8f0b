"""Templates, in one process."""

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa

import textmill as tm
from benchmarks.contests import TEXT, Entry, contest, head, streamed
from benchmarks.corpora import repeated
from benchmarks.timing import Report


def filling(report, corpora, rows):
    chance = np.random.default_rng(0)
    templates = [f"{text[:30]} %name, {text[30:50]} %city." for text in corpora.tweets if "%" not in text]
    names = [word for text in corpora.tweets for word in text.split()[:2] if word.isalpha()]
    table = pa.table(
        {
            "text": repeated(templates, rows),
            "name": repeated(names, rows),
            "city": repeated(names[::-1], rows),
            "n": chance.integers(10**6, size=rows),
        }
    )
    frame = pl.from_arrow(table)
    chained = TEXT.str.replace("%name", pl.col("name"), literal=True).str.replace(
        "%city", pl.col("city"), literal=True
    )
    constant = "Dear %name, order %n has left %city."
    for name, options, expression, sql in [
        (
            "two placeholders a row",
            {"column": "text"},
            chained,
            "replace(replace(text, '%name', name), '%city', city)",
        ),
        (
            "one template",
            {"template": constant, "into": "text"},
            pl.format("Dear {}, order {} has left {}.", "name", "n", "city"),
            "'Dear ' || name || ', order ' || n || ' has left ' || city || '.'",
        ),
    ]:
        expected = head(streamed(frame, expression))
        arrow = Entry(f"fill, {name}, Arrow", lambda: tm.fill(table, **options)["text"], expected, 2)
        polars = Entry(f"fill, {name}, Polars", lambda: tm.fill(frame, **options)["text"], expected, 2)
        contest(report, "Polars' expression", lambda: streamed(frame, expression), arrow, polars)
        contest(
            report,
            "DuckDB's expression",
            lambda: duckdb.from_arrow(table).project(sql).to_arrow_table(),
            arrow,
        )


def run(corpora, quick):
    report = Report("Templates")
    filling(report, corpora, 20_000 if quick else 1_000_000)
    return report
