"""Cleaning, in one process."""

import html

import polars as pl

import textmill as tm
from benchmarks.contests import Entry, checked, contest, head, looped
from benchmarks.corpora import repeated
from benchmarks.dictionary import replace_many
from benchmarks.timing import Report
from tests import oracles

FIVE_ENTITIES = {"&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'"}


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


def run(corpora, quick):
    report = Report("Cleaning")
    unescaping(report, corpora, 20_000 if quick else 1_000_000)
    return report
