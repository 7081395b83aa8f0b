"""Extracting, in one process."""

import polars as pl

import textmill as tm
from benchmarks.contests import TEXT, Entry, contest, head, streamed
from benchmarks.corpora import repeated
from benchmarks.references import NAIVE_PATTERNS
from benchmarks.timing import Report
from tests import oracles


def extracting(report, corpora, rows):
    column = repeated(corpora.tweets, rows)
    frame = pl.DataFrame({"text": column})
    for kind, target, polars_target in [("mentions", 2, 1.5), ("hashtags", 2, None), ("urls", 1, None)]:
        spans = oracles.urls if kind == "urls" else lambda text: oracles.tags(text, kind)
        expected = [[text[start:end] for start, end in spans(text)] for text in head(column)]
        finder = getattr(tm, kind)()
        contest(
            report,
            "Polars `extract_all`, naive",
            lambda: streamed(frame, TEXT.str.extract_all(NAIVE_PATTERNS[kind])),
            Entry(f"extract {kind}, Arrow", lambda: tm.extract(column, finder), expected, target),
            Entry(
                f"extract {kind}, Polars", lambda: tm.extract(frame["text"], finder), expected, polars_target
            ),
        )


def run(corpora, quick):
    report = Report("Extracting")
    extracting(report, corpora, 20_000 if quick else 1_000_000)
    return report
