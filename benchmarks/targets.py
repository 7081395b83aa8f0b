"""The headline ratios in one process: each job on about a million rows, against its named peer."""

import hmac
import html
import subprocess
import sys
import tempfile
import time
from os import environ
from typing import NamedTuple

import duckdb
import flashtext2
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
from presidio_anonymizer import AnonymizerEngine
from presidio_anonymizer.entities import OperatorConfig, RecognizerResult

import textmill as tm
from benchmarks import references
from benchmarks.corpora import repeated
from benchmarks.references import CHECKED, NAIVE_PATTERNS
from benchmarks.timing import Report, best_time, check, peak_memory, race
from tests import oracles

FIVE_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'"}
TEXT = pl.col("text")


def streamed(frame, expression):
    return frame.lazy().select(expression).collect(engine="streaming").to_series()


def replace_many(frame, dictionary):
    """Of the keys at one place Polars takes the first listed, so the dictionary must be `longest_first`."""
    return streamed(frame, TEXT.str.replace_many(list(dictionary), list(dictionary.values()), leftmost=True))


def longest_first(dictionary):
    return dict(sorted(dictionary.items(), key=lambda item: -len(item[0])))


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


def replacer(name, column, dictionary, target=None, **options):
    finder, reference = tm.keywords(dictionary, **options), references.Keywords(dictionary, **options)
    rows = head(column, CHECKED if len(head(column, 1)[0]) < 200 else 20)
    return Entry(name, lambda: tm.replace(column, finder), list(map(reference.replace, rows)), target)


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


def replacing(report, corpora, rows):
    tweets = repeated(corpora.tweets, rows)
    chinese = repeated(
        corpora.chinese, rows * 64 * len(corpora.chinese) // len("".join(corpora.chinese).encode())
    )
    for name, column, dictionary, target, polars_target in [
        ("tweets, 10 keys", tweets, corpora.dictionary(10), None, 1),
        ("tweets, 1,000 keys", tweets, corpora.dictionary(1000), 5, 5),
        ("tweets, 58,927 keys", tweets, corpora.misspellings, 10, None),
        ("Chinese, 53,186 keys", chinese, corpora.traditional, 3, None),
    ]:
        frame, dictionary = pl.DataFrame({"text": column}), longest_first(dictionary)
        arrow = replacer(f"replace, {name}, Arrow", column, dictionary, target)
        arrow.work()
        memory = f"peak {peak_memory(arrow.work) / 1e6:.0f} MB for {column.nbytes / 1e6:.0f} MB"
        entries = [
            arrow._replace(note=memory),
            replacer(f"replace, {name}, Polars", frame["text"], dictionary, polars_target),
        ]
        if len(dictionary) >= 1000:
            entries.append(replacer(f"replace substrings, {name}", column, dictionary, 2, whole_words=False))
            check(pl.Series(entries[-1].work()).equals(replace_many(frame, dictionary)), entries[-1].name)
        ours, *_ = contest(report, "Polars `replace_many`", lambda: replace_many(frame, dictionary), *entries)
        if column is tweets and len(dictionary) >= 1000:
            processor = flashtext2.KeywordProcessor(case_sensitive=True)
            processor.add_keywords_with_clean_word_from_iter(dictionary.items())
            report.ratio(arrow.name, ours, "flashtext2", looped(processor.replace_keywords, column)[1], 20)
            _keyword_options(report, f"replace, {name}", column, dictionary)


def _keyword_options(report, name, column, dictionary):
    dictionary = {key: value for key, value in dictionary.items() if key == key.lower()}
    default = replacer(f"{name}, {pa.cpu_count()} threads", column, dictionary, 1.7)
    options = (
        replacer(f"{name}, `{option}`", column, dictionary, 1 / 1.5, **{option: True})
        for option in ("ignore_case", "any_whitespace")
    )
    contest(report, "the default", default.work, *options)
    contest(report, "one thread", lambda: on_one_thread(default.work), default)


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


def unescaping(report, corpora, rows):
    dense = [
        html.escape(f'<p class="é">{text}</p>').replace("é", "&eacute;").replace(" ", "&nbsp;")
        for text in corpora.tweets
    ]
    for name, column in [
        ("tweets", repeated(corpora.tweets, rows)),
        ("dense references", repeated(dense, rows // 2)),
    ]:
        frame = pl.DataFrame({"text": column})
        expected = [oracles.unescape(text, "safe") for text in head(column)]
        arrow = Entry(f"unescape_html, {name}, Arrow", lambda: tm.unescape_html(column), expected)
        polars = Entry(f"unescape_html, {name}, Polars", lambda: tm.unescape_html(frame["text"]), expected, 1)
        loop = looped(html.unescape, column)[1]
        for entry in arrow, polars:
            report.ratio(entry.name, checked(name, entry.work, expected), "`html.unescape` loop", loop, 5)
        if name == "tweets":  # The five are few of the dense text's references.
            contest(report, "Polars, five entities", lambda: replace_many(frame, FIVE_ENTITIES), polars)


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
    column, finder = repeated(corpora.tweets, 100), tm.keywords(corpora.misspellings)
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


COLD_JOBS = {
    "replace": "tm.replace(frame, tm.keywords({'a': 'b'}, ignore_case=True), column='t')",
    "mask": "tm.mask(frame, tm.spans(frame, on='n', unit='utf16'), column='t')",
    "unescape_html": "tm.unescape_html(frame)",
    "fill": "tm.fill(frame, column='t')",
    "extract": "tm.extract(frame, tm.mentions(), column='t', into='m')",
}


def compiling(report, corpora, rows):
    for name, job in COLD_JOBS.items():
        script = (
            "import pyarrow as pa, textmill as tm; "
            f"frame = pa.table({{'t': ['a &amp; %n x.com/@b'], 'n': [1], 'start': [0], 'end': [1]}}); {job}"
        )
        with tempfile.TemporaryDirectory() as cache:
            start = time.perf_counter()
            subprocess.run(
                [sys.executable, "-c", script], env=environ | {"TEXTMILL_CACHE_DIR": cache}, check=True
            )
            report.limit(f"first {name} on a new machine, whole process", time.perf_counter() - start, 8)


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


PARTS = [replacing, extracting, unescaping, filling, masking, building, compiling, growth]


def run(corpora, quick, only=""):
    report = Report("In one process")
    for part in PARTS:
        if only in part.__name__:
            part(report, corpora, 100_000 if quick else 1_000_000)
    return report
