"""The ratios on local Spark: Parquet files in, the `noop` sink out, warm but for the first row."""

import math
import os
import re
import sys
import tempfile
import time
from dataclasses import dataclass, field
from functools import partial, reduce
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import textmill as tm
from benchmarks import references
from benchmarks.corpora import Corpora, repeated
from benchmarks.references import CHECKED, NAIVE_PATTERNS
from benchmarks.timing import Report, best_time, check, race
from tests import oracles

CORES = os.cpu_count()
FLOOR = "an `arrow_udf` that returns its input"


def seconds_of(frame):
    start = time.perf_counter()
    frame.write.format("noop").mode("overwrite").save()
    return time.perf_counter() - start


def head(table, name="text"):
    return table[name][:CHECKED].to_pylist()


def checked(what, frame, expected):
    """The frame, if the texts of its first rows are `expected`."""
    found = sorted(frame.filter(F.col("id") < CHECKED).select("id", "text").collect())
    check([text for _, text in found] == expected, what)
    return frame


@dataclass
class Bench:
    """One size of input: `copies` times a table of `rows` rows."""

    spark: SparkSession
    report: Report
    corpora: Corpora
    folder: Path
    rows: int
    copies: int
    rounds: int
    #: The times of slow peers on one copy.
    slow: dict = field(default_factory=dict)

    def named(self, work):
        return f"{work}, {self.rows * self.copies:,} rows"

    def stored(self, table):
        """A frame that reads the table's copies, each with ids of its own, from plain Parquet files."""
        folder, share = tempfile.mkdtemp(dir=self.folder), -(-len(table) // CORES)
        for copy in range(self.copies):
            shifted = table.set_column(0, "id", pa.array(table["id"].to_numpy() + copy * self.rows))
            for part in range(CORES):
                path = f"{folder}/{copy}-{part}.parquet"
                pq.write_table(
                    shifted.slice(part * share, share), path, compression="none", use_dictionary=False
                )
        return self.spark.read.parquet(folder)

    def race(self, *frames):
        works = (partial(seconds_of, frame) for frame in frames)
        return [seconds for _, seconds in race(*works, budget=math.inf, most=self.rounds)]

    def slowly(self, what, frame, expected):
        """A slow peer's time, and a note. It runs on one copy only."""
        if self.copies > 1:
            return self.slow[what] * self.copies, f"its time is scaled from {self.rows:,} rows"
        checked(what, frame, expected)
        self.slow[what] = best_time(lambda: seconds_of(frame), budget=10, most=min(self.rounds, 2))[1]
        return self.slow[what], ""

    def tweets(self):
        table = pa.table({"id": np.arange(self.rows), "text": repeated(self.corpora.tweets, self.rows)})
        return self.stored(table), head(table)


def unchanged(frame, *others):
    return frame.withColumn("text", F.arrow_udf(lambda texts, *_: texts, "string")("text", *others))


def replaced(frame, texts, dictionary, **options):
    expected = list(map(references.Keywords(dictionary, **options).replace, texts))
    return checked("replace", tm.replace(frame, tm.keywords(dictionary, **options), column="text"), expected)


def extracted(frame, texts):
    expected = [[text[start:end] for start, end in oracles.tags(text, "mentions")] for text in texts]
    return checked("extract", tm.extract(frame, tm.mentions(), column="text", into="text"), expected)


def starting(bench):
    """The session is new, and its workers have no cached kernel."""
    (frame, texts), dictionary = bench.tweets(), bench.corpora.dictionary(1000)
    bench.report.limit(bench.named(f"cold: the session's first query, {FLOOR}"), seconds_of(unchanged(frame)))
    first = seconds_of(tm.replace(frame, dictionary, column="text"))
    bench.report.limit(bench.named("cold: then the first replace, which the workers compile"), first)
    replaced(frame, texts, dictionary)


def rewriting(bench):
    frame, texts = bench.tweets()
    counts = [2, 1000, 58_927, bench.rows] if bench.copies == 1 else [2, 1000, bench.rows]
    frames = {
        f"replace, {count:,} keys": replaced(frame, texts, bench.corpora.dictionary(count))
        for count in counts
    }
    expected = [oracles.unescape(text, "safe") for text in texts]
    frames["unescape_html"] = checked("unescape_html", tm.unescape_html(frame), expected)
    frames["extract mentions"] = extracted(frame, texts)
    floor, *times = bench.race(checked(FLOOR, unchanged(frame), texts), *frames.values())
    for work, seconds in zip(frames, times, strict=True):
        bench.report.ratio(bench.named(work), seconds, FLOOR, floor, 1 / 1.25)
    if bench.copies == 1:
        _against_a_regex(bench, frame, texts, times[counts.index(1000)])


def _against_a_regex(bench, frame, texts, ours):
    dictionary = bench.corpora.dictionary(1000)
    keys = "|".join(map(re.escape, sorted(dictionary, key=len, reverse=True)))
    pattern = re.compile(rf"\b(?:{keys})\b")
    substitute = F.udf(lambda text: pattern.sub(lambda found: dictionary[found[0]], text))
    expected = list(map(references.Keywords(dictionary).replace, texts))
    checked("the regex", frame.withColumn("text", substitute("text")), expected)
    # What a query costs on no rows is counted once, and only the rest is scaled.
    share = 25
    fixed, some = (
        seconds_of(frame.filter(condition).withColumn("text", substitute("text")))
        for condition in (F.col("id") % share < 0, F.col("id") % share == 0)
    )
    bench.report.ratio(
        bench.named("replace, 1,000 keys"),
        ours,
        "a `udf` with a regex alternation",
        fixed + (some - fixed) * share,
        100,
        f"its time is scaled from {bench.rows // share:,} rows",
    )


def _orders(bench):
    """Twelve columns, with one placeholder in each row's template: as many as the recipe can fill."""
    chance, tweets = np.random.default_rng(0), bench.corpora.tweets
    templates = [
        f"{text[:20]} %{('name0', 'n0')[index % 2]} {text[20:30]}"
        for index, text in enumerate(tweets)
        if "%" not in text
    ]
    words = [word for text in tweets for word in text.split()[:2] if word.isalpha()]
    table = pa.table(
        {"id": np.arange(bench.rows), "text": repeated(templates, bench.rows)}
        | {f"name{place}": repeated(words[place:], bench.rows) for place in range(5)}
        | {f"n{place}": chance.integers(10**6, size=bench.rows) for place in range(5)}
    )
    return bench.stored(table), table[:CHECKED].to_pylist()


def filling(bench):
    frame, first = _orders(bench)
    expected = [re.sub(r"%(\w+)", lambda found: str(row[found[1]]), row["text"]) for row in first]
    values = F.from_json(F.to_json(F.struct("*")), "map<string,string>")
    name = F.regexp_extract("text", r"%(\w+)", 1)
    recipe = frame.withColumn("text", F.replace("text", F.concat(F.lit("%"), name), values[name]))
    theirs, note = bench.slowly("the `to_json` recipe", recipe, expected)
    named = ["name0", "n0"]
    every, two = (
        checked("fill", tm.fill(frame, column="text", using=each), expected) for each in (None, named)
    )
    all_sent, two_sent, floor = bench.race(every, two, unchanged(frame, *named))
    peer, work = "the `to_json` recipe", bench.named("fill, 12 columns, two in `using=`")
    bench.report.ratio(bench.named("fill, 12 columns"), all_sent, peer, theirs, 3.5, note)
    bench.report.ratio(work, two_sent, peer, theirs, 5, note)
    bench.report.ratio(work, two_sent, f"{FLOOR}, sent the same", floor)


def masking(bench):
    table, spans = bench.corpora.with_spans(bench.rows)
    expected = list(map(references.star, head(table), head(table, "spans")))
    frame, found = (
        bench.stored(table.drop_columns("spans")),
        bench.stored(spans.select(["id", "start", "end"])),
    )
    grouped = found.groupBy("id").agg(F.collect_list(F.struct("start", "end")).alias("spans"))
    joined = frame.join(grouped, "id", "left")
    star = references.star
    stars = F.udf(lambda text, spans: star(text, spans or ()))
    recipe, peer = (
        joined.withColumn("text", stars("text", "spans")).drop("spans"),
        "`collect_list`, a join and a `udf`",
    )
    theirs, note = bench.slowly(peer, recipe, expected)
    masked = checked(
        "mask", tm.mask(frame, tm.spans(found, on="id", unit="codepoint"), column="text"), expected
    )
    ours, bare = bench.race(masked, joined)
    work = bench.named(f"mask, {len(spans) * bench.copies:,} spans")
    bench.report.ratio(work, ours, peer, theirs, 4, note)
    bench.report.ratio(work, ours, "the bare aggregate and join", bare, 1 / 1.3)


def native(bench):
    """Where Spark's own expressions can win, since they need no Python."""
    frame, texts = bench.tweets()
    common = {"the": "THE", "you": "YOU", "and": "AND", "for": "FOR"}
    contests = []
    for count in 1, 4:
        dictionary = dict(list(common.items())[:count])
        chain = reduce(
            lambda text, pair: F.replace(text, *map(F.lit, pair)), dictionary.items(), F.col("text")
        )
        expected = [
            reduce(lambda text, pair: text.replace(*pair), dictionary.items(), text) for text in texts
        ]
        theirs = checked("Spark's replace", frame.withColumn("text", chain), expected)
        ours = replaced(frame, texts, dictionary, whole_words=False)
        contests.append(
            (f"replace substrings, {count} key{'s' * (count > 1)}", ours, "Spark's `replace`", theirs)
        )

    word = frame.withColumn("text", F.regexp_replace("text", r"(?<!\w)the(?!\w)", "THE"))
    checked("regexp_replace", word, [re.sub(r"(?a)\bthe\b", "THE", text) for text in texts])
    ours = replaced(frame, texts, {"the": "THE"})
    contests.append(("replace, 1 key", ours, "`regexp_replace`, ASCII words", word))

    pattern = NAIVE_PATTERNS["mentions"]
    naive = frame.withColumn("text", F.regexp_extract_all("text", F.lit(pattern), 0))
    checked("regexp_extract_all", naive, [re.findall(pattern, text) for text in texts])
    contests.append(("extract mentions", extracted(frame, texts), "`regexp_extract_all`, naive", naive))

    orders, first = _orders(bench)
    expected = [f"Dear {row['name0']}, order {row['n0']} has left." for row in first]
    ours = checked("fill", tm.fill(orders, "Dear %name0, order %n0 has left.", into="text"), expected)
    joined = orders.withColumn("text", F.expr("concat('Dear ', name0, ', order ', n0, ' has left.')"))
    contests.append(("fill, one template", ours, "`concat`", checked("concat", joined, expected)))
    for work, ours, peer, theirs in contests:
        our_time, their_time = bench.race(ours, theirs)
        bench.report.ratio(bench.named(work), our_time, peer, their_time)


#: Each part, how many copies of the table it runs on, and how many times each query is timed.
PARTS = [(starting, 1, 1), (rewriting, 1, 5), (filling, 1, 5), (masking, 1, 5), (native, 1, 3)]
PARTS += [(rewriting, 10, 2), (filling, 10, 1), (masking, 10, 1)]


def session(folder):
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.driver.memory": "6g",
        "spark.executorEnv.TEXTMILL_CACHE_DIR": f"{folder}/kernels",
        "spark.sql.shuffle.partitions": 2 * CORES,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = SparkSession.builder.master(f"local[{CORES}]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("ERROR")
    return spark


def run(corpora, quick, only=""):
    if not hasattr(F, "arrow_udf"):
        raise SystemExit("The Spark benchmarks need PySpark 4.1 or later.")
    report, slow = Report("On Spark"), {}
    with tempfile.TemporaryDirectory() as folder, session(folder) as spark:
        for part, copies, rounds in PARTS:
            if only in f"{part.__name__} {copies}x" and not (quick and copies > 1):
                with tempfile.TemporaryDirectory(dir=folder) as inputs:
                    rows, rounds = (100_000, 1) if quick else (1_000_000, rounds)
                    part(Bench(spark, report, corpora, Path(inputs), rows, copies, rounds, slow))
    return report
