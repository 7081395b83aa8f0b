"""Cleaning scraped text, in one process, on rows that never repeat."""

import html
import random

import ftfy
import polars as pl
import pyarrow as pa
from selectolax.lexbor import LexborHTMLParser

import textmill as tm
from benchmarks.contests import TEXT, Entry, contest, head, streamed
from benchmarks.corpora import distinct
from benchmarks.timing import Report, check, race
from tests import oracles
from tests.oracles import markup

FIVE_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'"}


def against_loop(report, name, verb, column, peer, function, expected, target, most=100_000):
    """The loop is handed Python strings, and runs on at most `most` rows; its time is scaled up."""
    frame, texts = pl.DataFrame({"text": column}), column[:most].to_pylist()
    (_, loop), *results = race(
        lambda: list(map(function, texts)), lambda: verb(column), lambda: streamed(frame, verb(TEXT))
    )
    for door, (result, seconds) in zip(("Arrow", "Polars"), results, strict=True):
        check(head(result, len(expected)) == expected, name)
        report.ratio(f"{name}, {door}", seconds, peer, loop * len(column) / len(texts), target)


def unescaping(report, corpora, sizes):
    peer = "`html.unescape` loop"
    for rows in sizes:
        column, name = distinct(corpora.tweets, rows), f"unescape_html, {rows:,} tweets"
        expected = [oracles.unescape(text, "safe") for text in head(column)]
        against_loop(report, name, tm.unescape_html, column, peer, html.unescape, expected, 8, 500_000)
        frame = pl.DataFrame({"text": column})
        contest(
            report,
            "Polars, five entities",
            lambda: streamed(frame, TEXT.str.replace_many(FIVE_ENTITIES)),
            Entry(f"{name}, Polars", lambda: streamed(frame, tm.unescape_html(TEXT)), expected, 1),
        )
    dense = [
        html.escape(f'<p class="é">{text}</p>').replace("é", "&eacute;").replace(" ", "&nbsp;")
        for text in distinct(corpora.tweets, sizes[0]).to_pylist()
    ]
    expected = [oracles.unescape(text, "safe") for text in dense[:200]]
    name = "unescape_html, dense references"
    against_loop(report, name, tm.unescape_html, pa.array(dense), peer, html.unescape, expected, 8, 10_000)


def selectolax_text(text):
    """It keeps scripts and sets no line breaks, so it has less to do."""
    return LexborHTMLParser(text).text()


def stripping(report, corpora, rows):
    chance, tweets = random.Random(0), distinct(corpora.tweets, rows).to_pylist()
    words = [word for text in corpora.tweets for word in text.split()]
    for name, texts, most in [
        ("snippets", [markup.snippet(chance, text.split()) for text in tweets], 20_000),
        ("whole pages", [markup.page(chance, words, 100) for _ in range(rows // 200)], 200),
    ]:
        sample = texts[: most // 40]
        kept = [markup.words_by_selectolax(text) for text in sample]
        expected = tm.strip_html(pa.array(sample)).to_pylist()
        check([text.split() for text in expected] == kept, name)
        column, peer = pa.array(texts), "selectolax loop"
        against_loop(
            report, f"strip_html, {name}", tm.strip_html, column, peer, selectolax_text, expected, 20, most
        )


def repairing(report, corpora, rows):
    for name, clean in [
        ("tweets", distinct(corpora.tweets, rows)),
        ("Chinese", distinct(corpora.chinese, rows // 10)),
    ]:
        texts = clean.to_pylist()
        texts[::100] = [f"“{text}”".encode().decode("sloppy-windows-1252") for text in texts[::100]]
        expected = list(map(ftfy.fix_encoding, texts[:1000]))
        check(expected != texts[:1000], "some rows are damaged")
        name = f"fix_encoding, {name}, one row in 100 damaged"
        column, peer = pa.array(texts), "ftfy loop"
        against_loop(
            report, name, tm.fix_encoding, column, peer, ftfy.fix_encoding, expected, 15, len(texts) // 2
        )


def run(corpora, quick):
    report = Report("Cleaning")
    rows = 4_000 if quick else 100_000
    unescaping(report, corpora, [rows] if quick else [rows, 5_000_000])
    stripping(report, corpora, rows)
    repairing(report, corpora, rows)
    return report
