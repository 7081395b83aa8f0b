"""Masking, in one process. No two rows are alike, and finders are built inside the timed call."""

import base64
import hmac
import re

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from cryptography.hazmat.primitives.ciphers.aead import AESSIV
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

import textmill as tm
from benchmarks import references
from benchmarks.contests import TEXT, Entry, checked, contest, head, looped
from benchmarks.timing import Report, best_time
from tests import oracles

KEY = b"0123456789abcdef"
CIPHER = AESSIV(HKDF(SHA256(), 64, None, b"textmill.styles.encrypted").derive(KEY))
UNCHECKED = {"unit": "codepoint", "fields": {"text": None}}


def distinct(frame):
    """Each text ends with its row's number, which moves no span."""
    numbers = pa.array(np.arange(len(frame))).cast(pa.string())
    text = pc.binary_join_element_wise(frame["text"], numbers, " no. ")
    return frame.set_column(frame.column_names.index("text"), "text", text)


def masked(frame, finder, **options):
    """`finder` makes the finder."""
    return lambda: tm.mask(frame, finder(), column="text", **options)["text"]


def against_loop(report, name, work, loop, *columns, target=2, peer="Python loop"):
    expected, seconds = looped(loop, *columns)
    report.ratio(name, checked(name, work, expected), peer, seconds, target)


def given_spans(report, corpora, frame, table):
    expected, loop = looped(references.star, frame["text"], frame["spans"])
    ours = checked("mask", masked(frame, lambda: tm.spans("spans", **UNCHECKED)), expected)
    report.ratio("mask, list column", ours, "Python loop", loop, 20, f"{len(table):,} spans")
    report.ratio("mask, list column", ours, "Presidio's anonymizer", presidio(frame, "mask"), 100)
    others = [
        ("spans checked against their text", masked(frame, lambda: tm.spans("spans"))),
        ("checked, with `report=`", masked(frame, lambda: tm.spans("spans"), report="report")),
        *(
            (
                f"unit `{unit}`",
                masked(in_unit(corpora, len(frame), unit), lambda unit=unit: tm.spans("spans", unit=unit)),
            )
            for unit in ("utf16", "byte", "grapheme")
        ),
    ]
    for name, work in others:
        report.ratio(f"mask, {name}", checked(name, work, expected), "Python loop", loop, 2)

    texts, spans = pl.from_arrow(frame.drop_columns("spans")), pl.from_arrow(table)
    shuffled = spans.sample(fraction=1, shuffle=True, seed=0)

    def by_hand():
        grouped = spans.group_by("id").agg(pl.struct("start", "end").alias("spans"))
        stars = pl.struct("text", "spans").map_elements(
            lambda row: references.star(row["text"], row["spans"] or ()), pl.String
        )
        return texts.join(grouped, on="id", how="left", maintain_order="left").select(stars)

    contest(
        report,
        "`group_by`, `join`, `map_elements`",
        by_hand,
        *(
            Entry(
                f"mask, span table {name}, Polars",
                masked(texts, lambda rows=rows: tm.spans(rows, on="id", **UNCHECKED)),
                expected,
                5,
            )
            for name, rows in [("in order", spans), ("shuffled", shuffled)]
        ),
    )

    def every_occurrence(text, spans):
        for span in spans:
            text = text.replace(span["content"], "*" * len(span["content"]))
        return text

    def loosely(text, spans):
        found = (re.finditer(f"(?={re.escape(span['content'])})", text, re.IGNORECASE) for span in spans)
        return references.star(
            text,
            [
                {"start": at.start(), "end": at.start() + len(span["content"])}
                for span, each in zip(spans, found, strict=True)
                for at in each
            ],
        )

    right = list(map(loosely, head(frame["text"], 20), head(frame["spans"], 20)))
    ours = checked("no position", masked(frame, lambda: tm.spans("spans", fields={"start": None})), right)
    theirs = looped(every_occurrence, frame["text"], frame["spans"])[1]
    report.ratio(
        "mask, spans with no position", ours, "Python loop of `str.replace`", theirs, 2, "the peer is exact"
    )


def presidio(frame, operator):
    from presidio_anonymizer import AnonymizerEngine
    from presidio_anonymizer.entities import OperatorConfig, RecognizerResult

    options = {"masking_char": "*", "chars_to_mask": 999, "from_end": False, "key": KEY}
    engine, operators = AnonymizerEngine(), {"DEFAULT": OperatorConfig(operator, options)}

    def anonymise(text, spans):
        results = [RecognizerResult(span["label"], span["start"], span["end"], 1) for span in spans]
        return engine.anonymize(text, results, operators).text

    return looped(anonymise, frame["text"], frame["spans"], share=100)[1]


def in_unit(corpora, rows, unit):
    lists = [
        [
            {"start": oracles.offset(text, start, unit), "end": oracles.offset(text, end, unit)}
            for start, end, _ in spans
        ]
        for text, spans in corpora.personal
    ]
    table = pa.table({"text": [text for text, _ in corpora.personal], "spans": lists})
    return distinct(table.take(np.random.default_rng(0).integers(len(table), size=rows)))


def hashed(text, label, seen):
    return f"<{label}_{hmac.digest(KEY, text.encode(), 'sha256').hex()[:16]}>"


def encrypted(text, label, seen):
    return f"<{label}:{base64.urlsafe_b64encode(CIPHER.encrypt(text.encode(), None)).decode().rstrip('=')}>"


def numbered(text, label, seen):
    numbers = seen.setdefault(label, {})
    return f"<{label}_{numbers.setdefault(text.casefold(), len(numbers) + 1)}>"


#: Each style, and what a loop would write for a text, its label and the row's notes.
STYLES = {
    "stars(keep_last=2)": (
        lambda: tm.styles.stars(keep_last=2),
        lambda text, label, seen: text[-2:].rjust(len(text), "*") if len(text) > 2 else "*" * len(text),
    ),
    "label()": (tm.styles.label, lambda text, label, seen: f"<{label}>"),
    "numbered()": (tm.styles.numbered, numbered),
    "hashed(key)": (lambda: tm.styles.hashed(KEY), hashed),
    "encrypted(key)": (lambda: tm.styles.encrypted(KEY), encrypted),
    "custom(function)": (
        lambda: tm.styles.custom(lambda text, label: text[0] + "."),
        lambda text, label, seen: text[0] + ".",
    ),
}


def rewriting(write):
    def loop(text, spans):
        pieces, at, seen = [], 0, {}
        for span in sorted(spans, key=lambda span: span["start"]):
            pieces += text[at : span["start"]], write(text[span["start"] : span["end"]], span["label"], seen)
            at = span["end"]
        return "".join(pieces) + text[at:]

    return loop


def styled(frame, style):
    return lambda: tm.mask(frame, tm.spans("spans", **UNCHECKED), column="text", style=style())["text"]


def styles(report, frame):
    for name, (style, write) in STYLES.items():
        against_loop(
            report, f"mask, `{name}`", styled(frame, style), rewriting(write), frame["text"], frame["spans"]
        )
    seconds = best_time(styled(frame, STYLES["encrypted(key)"][0]))[1]
    report.ratio("mask, `encrypted(key)`", seconds, "Presidio's anonymizer", presidio(frame, "encrypt"), 2)

    token = re.compile(r"<[A-Z_]+:([\w-]{23,})>")

    def decrypt(text):
        return token.sub(
            lambda match: CIPHER.decrypt(base64.urlsafe_b64decode(match[1] + "=="), None).decode(), text
        )

    safe = styled(frame, STYLES["encrypted(key)"][0])()
    against_loop(report, "unmask", lambda: tm.unmask(safe, KEY), decrypt, safe)

    # The corpus repeats its names, and each is worked on once. Here none repeats.
    ids = pa.array(np.arange(10**9, 10**9 + len(frame) // 4)).cast(pa.string())
    for name in ("hashed(key)", "encrypted(key)"):
        style, write = STYLES[name]
        against_loop(
            report,
            f"mask, `{name}`, no match repeats",
            lambda: tm.mask(ids, tm.whole("ID"), style=style()),
            lambda text: write(text, "ID", None),
            ids,
        )


def finders(report, frame):
    rows = len(frame)
    names = pa.array([f"Zork{letter} Blip" for letter in "abcdefghijklmnopqrstuvwxyz"]).take(
        np.arange(rows) % 26
    )
    own = pa.table({"name": names, "text": pc.binary_join_element_wise(frame["text"], names, ", for ")})
    expected = [
        text.replace(name, "*" * len(name)) for text, name in zip(head(own["text"]), head(names), strict=True)
    ]
    connection = duckdb.connect()
    connection.register("own", own)
    query = "SELECT replace(text, name, repeat('*', length(name))) FROM own"
    values = masked(own, lambda: tm.values("name"))
    contest(
        report,
        "DuckDB's `replace`",
        lambda: connection.sql(query).to_arrow_table(),
        Entry("mask, `values`", values, expected, None, "the peer is exact"),
    )
    against_loop(
        report,
        "mask, `values`",
        values,
        lambda text, name: re.sub(rf"\b{name}\b", "*" * len(name), text, flags=re.IGNORECASE),
        own["text"],
        names,
        peer="Python loop of `re.sub`",
    )

    texts = pl.from_arrow(frame.select(["text"]))
    contest(
        report,
        "Polars' `pad_end`",
        lambda: texts.select(pl.repeat("", pl.len()).str.pad_end(TEXT.str.len_chars(), "*")),
        Entry(
            "mask, `whole`, Polars",
            masked(texts, tm.whole),
            ["*" * len(text) for text in head(frame["text"])],
            2,
        ),
    )

    def last_word(text):
        return [(text.rindex(" ") + 1, len(text))]

    def by_hand(text):
        for start, end in last_word(text):
            text = text[:start] + "*" * (end - start) + text[end:]
        return text

    def through_python():
        return pa.array([by_hand(text) for text in frame["text"].to_pylist()])

    work = masked(frame, lambda: tm.finder(lambda texts: map(last_word, texts)))
    entry = Entry(
        "mask, `finder(function)`",
        work,
        list(map(by_hand, head(frame["text"]))),
        None,
        "both run the function",
    )
    contest(report, "Python loop, Arrow in and out", through_python, entry)


def small_calls(report, frame):
    spans = tm.spans("spans")
    for rows in (100, 1000):
        part = frame[:rows]

        def by_hand():
            return pa.array(list(map(references.star, part["text"].to_pylist(), part["spans"].to_pylist())))

        entry = Entry(f"mask, {rows:,} rows", masked(part, lambda: spans), by_hand().to_pylist())
        contest(report, "Python loop, Arrow in and out", by_hand, entry)


def growth(report, size):
    def one_row(text, spans, expected, **options):
        return pa.table({"text": [text], "s": [spans]}), lambda: tm.spans("s", **options), expected

    def misplaced(text, texts):
        return one_row(
            text, [{"offset": 10**9, "length": len(each), "text": each} for each in texts], "*" * len(text)
        )

    def shared_key(count):
        table = pa.table({"id": [1] * count, "start": [0] * count, "end": [2] * count})
        frame = pa.table({"id": [1] * count, "text": ["Zork"] * count})
        return frame, lambda: tm.spans(table, on="id", unit="byte"), "**rk"

    inputs = {
        "misplaced runs of `0`": lambda n: misplaced(
            "0" * n, ["0" * k for k in range(1, int((2 * n) ** 0.5))]
        ),
        "half a row of `-`, misplaced": lambda n: misplaced("-" * n, ["-" * (n // 2)]),
        "equal spans on one shared key": lambda n: shared_key(n // 25),
        "graphemes over flags": lambda n: one_row(
            "🇳🇿" * (n // 8), [[0, n // 8]], "*" * (n // 8 * 2), unit="grapheme"
        ),
    }
    for name, make in inputs.items():
        small, large = (
            checked(name, masked(frame, finder), [right])
            for frame, finder, right in map(make, (size // 10, size))
        )
        report.limit(f"Time for ten times the input: {name}", large / small, 15, "x")


def run(corpora, quick):
    report = Report("Masking")
    frame, table = corpora.with_spans(4_000 if quick else 400_000)
    frame = distinct(frame)
    given_spans(report, corpora, frame, table)
    styles(report, frame)
    finders(report, frame)
    small_calls(report, frame)
    growth(report, 80_000)
    return report
