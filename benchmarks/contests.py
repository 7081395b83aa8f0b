"""Time textmill in turn with a peer, and check its answers."""

from typing import NamedTuple

import polars as pl
import pyarrow as pa

from benchmarks.references import CHECKED
from benchmarks.timing import best_time, check, race

TEXT = pl.col("text")


def streamed(frame, expression):
    return frame.lazy().select(expression).collect(engine="streaming").to_series()


def head(column, count=CHECKED):
    return column[:count].to_list() if hasattr(column, "to_list") else column[:count].to_pylist()


def checked(what, work, expected):
    """The best time of work whose first rows must be `expected`."""
    result, seconds = best_time(work)
    check(head(result, len(expected)) == expected, what)
    return seconds


class Entry(NamedTuple):
    name: str
    work: object
    #: The right values of the first rows.
    expected: list
    target: float | None = None
    note: str = ""


def contest(report, peer, theirs, *entries):
    """Time the entries in turn with a peer, check them, and report each. Gives their times."""
    (_, their_time), *results = race(theirs, *(entry.work for entry in entries))
    for entry, (result, seconds) in zip(entries, results, strict=True):
        check(head(result, len(entry.expected)) == entry.expected, entry.name)
        report.ratio(entry.name, seconds, peer, their_time, entry.target, entry.note)
    return [seconds for _, seconds in results]


def on_one_thread(work):
    threads = pa.cpu_count()
    pa.set_cpu_count(1)
    work()
    pa.set_cpu_count(threads)


def looped(function, *columns, share=10):
    """The results and seconds of a Python loop. It runs on a share of the rows, and its time is scaled up."""
    values = [column[: len(column) // share].to_pylist() for column in columns]
    results, seconds = best_time(lambda: list(map(function, *values)))
    return results, seconds * share
