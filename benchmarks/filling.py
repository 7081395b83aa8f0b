"""Templates, in one process, on rows that never repeat."""

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa

import textmill as tm
from benchmarks.contests import TEXT, Entry, contest, head, streamed
from benchmarks.corpora import distinct, repeated
from benchmarks.timing import Report


def filling(report, corpora, rows):
    chance = np.random.default_rng(0)
    tweets = pl.Series(distinct([text for text in corpora.tweets if "%" not in text], rows)).str
    templates = (tweets.head(30) + " %name, " + tweets.slice(30) + " %city.").to_arrow().cast(pa.string())
    names = [word for text in corpora.tweets for word in text.split()[:2] if word.isalpha()]
    table = pa.table(
        {
            "text": templates,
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
        name = f"fill, {name}, {rows:,} rows"
        arrow = Entry(f"{name}, Arrow", lambda: tm.fill(table, **options)["text"], expected, 2)
        eager = Entry(f"{name}, Polars", lambda: tm.fill(frame, **options)["text"], expected, 2)
        lazy = Entry(
            f"{name}, Polars streaming", lambda: streamed(tm.fill(frame.lazy(), **options), TEXT), expected, 2
        )
        contest(report, "Polars' expression", lambda: streamed(frame, expression), arrow, eager, lazy)
        contest(
            report,
            "DuckDB's expression",
            lambda: duckdb.from_arrow(table).project(sql).to_arrow_table(),
            arrow,
        )


def run(corpora, quick):
    report = Report("Templates")
    for rows in [20_000] if quick else [100_000, 5_000_000]:
        filling(report, corpora, rows)
    return report
