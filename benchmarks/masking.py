"""Masking, in one process."""

import hmac

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from presidio_anonymizer import AnonymizerEngine
from presidio_anonymizer.entities import OperatorConfig, RecognizerResult

import textmill as tm
from benchmarks import references
from benchmarks.contests import checked, looped
from benchmarks.references import CHECKED
from benchmarks.timing import Report, best_time
from tests import oracles


def masking(report, corpora, rows):
    frame, table = corpora.with_spans(rows)
    unchecked = {"unit": "codepoint", "fields": {"text": None}}
    expected, loop = looped(references.star, frame["text"], frame["spans"])
    ours = checked(
        "mask", lambda: tm.mask(frame, tm.spans("spans", **unchecked), column="text")["text"], expected
    )
    report.ratio("mask, list column", ours, "Python loop that slices", loop, 20, f"{len(table):,} spans")

    engine, operators = (
        AnonymizerEngine(),
        {"DEFAULT": OperatorConfig("mask", {"masking_char": "*", "chars_to_mask": 999, "from_end": False})},
    )

    def anonymise(text, spans):
        return engine.anonymize(
            text,
            [RecognizerResult(span["label"], span["start"], span["end"], 1) for span in spans],
            operators,
        ).text

    report.ratio(
        "mask, list column",
        ours,
        "Presidio's anonymizer",
        looped(anonymise, frame["text"], frame["spans"], share=100)[1],
        100,
    )

    texts, spans = pl.from_arrow(frame.drop_columns("spans")), pl.from_arrow(table)

    def by_hand():
        grouped = spans.group_by("id").agg(pl.struct("start", "end").alias("spans"))
        stars = pl.struct("text", "spans").map_elements(
            lambda row: references.star(row["text"], row["spans"] or ()), pl.String
        )
        return texts.join(grouped, on="id", how="left", maintain_order="left").select(stars)

    theirs = best_time(by_hand)[1]
    for name, order in [("in order", spans), ("shuffled", spans.sample(fraction=1, shuffle=True, seed=0))]:
        joined = checked(
            "mask",
            lambda: tm.mask(texts, tm.spans(order, on="id", **unchecked), column="text")["text"],
            expected,
        )
        report.ratio(
            f"mask, span table {name}, Polars", joined, "`group_by`, `join`, `map_elements`", theirs, 5
        )

    first = frame[:CHECKED].to_pylist()
    for name, arguments in [
        ("stars", {"keep_last": 2}),
        ("label", {}),
        ("numbered", {}),
        ("hashed", {"key": b"0123456789abcdef"}),
    ]:
        styles = dict.fromkeys(pc.unique(table["label"]).to_pylist(), (name, arguments))
        styled = [
            oracles.mask(
                row["text"], [(span["start"], span["end"], span["label"]) for span in row["spans"]], styles
            )
            for row in first
        ]
        style = getattr(tm.styles, name)(**arguments)
        seconds = checked(
            name,
            lambda: tm.mask(frame, tm.spans("spans", **unchecked), column="text", style=style)["text"],
            styled,
        )
        report.ratio(
            f"mask, `{name}({'keep_last=2' * (name == 'stars')})`", seconds, "Python loop that stars", loop
        )
    _hashing(report, len(table))
    for unit in ("utf16", "byte", "grapheme"):
        measured = _in_unit(corpora, rows, unit)
        report.ratio(
            f"mask, unit `{unit}`",
            checked(
                unit, lambda: tm.mask(measured, tm.spans("spans", unit=unit), column="text")["text"], expected
            ),
            "Python loop that stars",
            loop,
        )
    for name, options in [
        ("spans checked against their text", {}),
        ("checked, with `report=`", {"report": "report"}),
    ]:
        report.ratio(
            f"mask, {name}",
            checked(
                name, lambda: tm.mask(frame, tm.spans("spans"), column="text", **options)["text"], expected
            ),
            "Python loop that stars",
            loop,
        )


def _hashing(report, rows):
    """The corpus repeats its names, and each is hashed once. Here none repeats."""
    key, texts = b"0123456789abcdef", pa.array(np.arange(10**9, 10**9 + rows)).cast(pa.string())
    frame = pa.table({"text": texts, "spans": pa.repeat(pa.scalar([{"start": 0, "end": 10}]), rows)})
    expected, loop = looped(
        lambda text: f"<REDACTED_{hmac.digest(key, text.encode(), 'sha256').hex()[:16]}>", texts
    )
    spans, style = tm.spans("spans", unit="byte"), tm.styles.hashed(key)
    ours = checked("hashed", lambda: tm.mask(frame, spans, column="text", style=style)["text"], expected)
    report.ratio("mask, `hashed()`, every span distinct", ours, "`hmac.digest` loop", loop)


def _in_unit(corpora, rows, unit):
    lists = [
        [
            {"start": oracles.offset(text, start, unit), "end": oracles.offset(text, end, unit)}
            for start, end, _ in spans
        ]
        for text, spans in corpora.personal
    ]
    table = pa.table({"text": [text for text, _ in corpora.personal], "spans": lists})
    return table.take(np.random.default_rng(0).integers(len(table), size=rows))


def run(corpora, quick):
    report = Report("Masking")
    masking(report, corpora, 20_000 if quick else 1_000_000)
    return report
