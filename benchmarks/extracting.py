"""Extracting, in one process, on rows that never repeat."""

import polars as pl

import textmill as tm
from benchmarks.contests import TEXT, Entry, contest, head, streamed
from benchmarks.corpora import distinct
from benchmarks.references import NAIVE_PATTERNS
from benchmarks.timing import Report
from tests import oracles


def extracting(report, corpora, rows):
    column = distinct(corpora.tweets, rows)
    frame = pl.DataFrame({"text": column})
    for kind, target in [("mentions", 2), ("hashtags", 2), ("urls", 1)]:
        spans = oracles.urls if kind == "urls" else lambda text: oracles.tags(text, kind)
        expected = [[text[start:end] for start, end in spans(text)] for text in head(column)]
        make, name = getattr(tm, kind), f"extract {kind}, {rows:,} tweets"
        contest(
            report,
            "Polars `extract_all`, naive",
            lambda: streamed(frame, TEXT.str.extract_all(NAIVE_PATTERNS[kind])),
            Entry(f"{name}, Arrow", lambda: tm.extract(column, make()), expected, target),
            Entry(f"{name}, Polars", lambda: tm.extract(frame["text"], make()), expected, target),
            Entry(
                f"{name}, Polars streaming",
                lambda: streamed(frame, tm.extract(TEXT, make())),
                expected,
                target,
            ),
        )


def run(corpora, quick):
    report = Report("Extracting")
    for rows in [20_000] if quick else [100_000, 5_000_000]:
        extracting(report, corpora, rows)
    return report
