"""Fixed costs and growth, in one process."""

import numpy as np
import pyarrow as pa

import textmill as tm
from benchmarks.contests import checked
from benchmarks.corpora import distinct
from benchmarks.timing import Report, best_time, check, peak_memory


def building(report, corpora, rows):
    for dictionary, seconds, megabytes in [
        (corpora.misspellings, 0.2, 30),
        (corpora.dictionary(rows), 3, 300),
    ]:
        report.limit(
            f"build {len(dictionary):,} keys, memory",
            peak_memory(lambda: tm.keywords(dictionary)) / 1e6,
            megabytes,
            "MB",
        )
        report.limit(
            f"build {len(dictionary):,} keys", best_time(lambda: tm.keywords(dictionary))[1], seconds
        )
    column, finder = distinct(corpora.tweets, 100), tm.keywords(corpora.misspellings)
    frame, spans = corpora.with_spans(100)[0], tm.spans("spans")
    templates = pa.table({"text": ["Dear %name, order %n"] * 100, "name": column, "n": np.arange(100)})
    for name, work in [
        ("replace", lambda: tm.replace(column, finder)),
        ("extract mentions", lambda: tm.extract(column, tm.mentions())),
        ("mask by keywords", lambda: tm.mask(column, finder)),
        ("mask by checked spans", lambda: tm.mask(frame, spans, column="text")),
        ("fill", lambda: tm.fill(templates, column="text")),
        ("unescape_html", lambda: tm.unescape_html(column)),
    ]:
        report.limit(f"{name}, 100 rows", best_time(work)[1] * 1000, 0.2, "ms")
    words = tm.keywords({"AS": "Alan Sir"})
    seconds = best_time(lambda: [tm.plain.replace("AS is a short text", words) for _ in range(1000)])[1]
    check(tm.plain.replace("AS is", words) == "Alan Sir is", "plain.replace")
    report.limit("plain.replace, one short text", seconds * 1000, 25, "µs")


def growth(report, corpora, rows):
    """Ten times the input should take about ten times as long."""
    keys = tm.keywords(["a" * size + "b" for size in range(1, 2000)], whole_words=False)
    tags = [tm.mentions(), tm.urls()]
    for name, unit, work in [
        ("`&`", "&", tm.unescape_html),
        ("`@`", "@", lambda frame: tm.mask(frame, tags, column="t")),
        ("`a.`", "a.", lambda frame: tm.mask(frame, tags, column="t")),
        ("`%`", "%", lambda frame: tm.fill(frame, column="t")),
        ("`a`, with 2,000 long keys of `a`", "a", lambda frame: tm.mask(frame, keys, column="t")),
    ]:
        seconds = []
        for size in (rows, 10 * rows):
            frame = pa.table({"t": [unit * (size // len(unit))]})
            seconds.append(checked(name, lambda: work(frame)["t"], frame["t"].to_pylist()))
        report.ratio(f"{rows / 1e6:g} MB of {name}", seconds[0], "ten times as much", seconds[1])


def run(corpora, quick):
    report = Report("Fixed costs and growth")
    building(report, corpora, 20_000 if quick else 1_000_000)
    growth(report, corpora, 20_000 if quick else 1_000_000)
    return report
