"""Text in `list<struct<...>>` against the same bytes in a flat column."""

import numpy as np
import polars as pl
import pyarrow as pa

import textmill as tm
from benchmarks.corpora import distinct
from benchmarks.timing import Report, check, race

MESSAGES_IN_ROW = 5


def run(corpora, quick):
    report = Report("Nested text")
    texts = distinct(corpora.tweets, 10_000 if quick else 1_000_000)
    messages = pa.StructArray.from_arrays([np.arange(len(texts)), texts], ["sent", "content"])
    bounds = np.arange(0, len(texts) + 1, MESSAGES_IN_ROW, dtype=np.int32)
    flat, nested = (
        pa.table({"text": texts}),
        pa.table({"messages": pa.ListArray.from_arrays(bounds, messages)}),
    )
    words = tm.keywords(corpora.dictionary(1000))
    for door, make in [("Arrow", pa.table), ("Polars", pl.DataFrame)]:
        own_flat, own_nested = make(flat), make(nested)
        for name, verb in [
            ("replace", lambda frame, column: tm.replace(frame, words, column=column)),
            ("mask", lambda frame, column: tm.mask(frame, tm.mentions(), column=column)),
            ("unescape_html", lambda frame, column: tm.unescape_html(frame, column=column)),
        ]:
            (expected, theirs), (result, ours) = race(
                lambda: verb(own_flat, "text"), lambda: verb(own_nested, "messages[].content")
            )
            contents = pl.DataFrame(result)["messages"].explode().struct["content"]
            check(contents.equals(pl.DataFrame(expected)["text"]), f"nested {name}")
            report.ratio(f"{name}, lists of structs, {door}", ours, "a flat column", theirs, 1 / 1.3)
    return report
