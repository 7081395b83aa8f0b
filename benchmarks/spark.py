"""The ratios on local Spark: Parquet files in, and the `noop` sink out, on rows that never repeat."""

import math
import os
import re
import shutil
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cache, partial, reduce
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import textmill as tm
from benchmarks import references
from benchmarks.corpora import Corpora, distinct, repeated
from benchmarks.personal_data import presidio
from benchmarks.references import CHECKED, NAIVE_PATTERNS
from benchmarks.timing import Report, check, race
from tests import oracles
from textmill.cli import main

CORES = os.cpu_count()
FLOOR = "an `arrow_udf` that returns its input"


def seconds_of(frame):
    start = time.perf_counter()
    frame.write.format("noop").mode("overwrite").save()
    return time.perf_counter() - start


def head(table, name="text"):
    return table[name][:CHECKED].to_pylist()


def checked(what, frame, expected):
    """The frame, if the column `text` of its first rows is `expected`."""
    found = sorted(frame.filter(F.col("id") < CHECKED).select("id", "text").collect())
    check([text for _, text in found] == expected, what)
    return frame


@dataclass
class Bench:
    spark: SparkSession
    report: Report
    corpora: Corpora
    folder: Path
    rows: int
    rounds: int

    def named(self, work):
        return f"{work}, {self.rows:,} rows"

    def store(self, table):
        """A folder of Parquet files, one for each core."""
        folder, share = tempfile.mkdtemp(dir=self.folder), -(-len(table) // CORES)
        for part in range(CORES):
            pq.write_table(
                table.slice(part * share, share), f"{folder}/{part}.parquet", row_group_size=250_000
            )
        return folder

    def stored(self, table):
        return self.spark.read.parquet(self.store(table))

    def race(self, *works):
        """The least time of each frame or function."""
        works = (work if callable(work) else partial(seconds_of, work) for work in works)
        return [seconds for _, seconds in race(*works, budget=math.inf, most=self.rounds)]

    def texts(self):
        return distinct(self.corpora.tweets, self.rows)

    def tweets(self):
        """Their frame, the first of them, and their folder."""
        if "_tweets" not in vars(self):
            table = pa.table({"id": np.arange(self.rows), "text": self.texts()})
            self._tweets = self.spark.read.parquet(folder := self.store(table)), head(table), folder
        return self._tweets

    def scaled(self, frame, work, rows):
        """A slow peer's time, and a note. What a query costs on no rows is not scaled."""
        share = self.rows // rows
        fixed, some = (
            seconds_of(work(frame.filter(condition)))
            for condition in (F.col("id") % share < 0, F.col("id") % share == 0)
        )
        return fixed + (some - fixed) * share, f"Its time is scaled from {self.rows // share:,} rows"


def unchanged(frame, *others):
    return frame.withColumn("text", F.arrow_udf(lambda texts, *_: texts, "string")("text", *others))


def replaced(frame, texts, dictionary, **options):
    expected = list(map(references.Keywords(dictionary, **options).replace, texts))
    return checked("replace", tm.replace(frame, tm.keywords(dictionary, **options), column="text"), expected)


def extracted(frame, texts):
    expected = [[text[start:end] for start, end in oracles.tags(text, "mentions")] for text in texts]
    return checked("extract", tm.extract(frame, tm.mentions(), column="text", into="text"), expected)


def rewriting(bench):
    frame, texts, _ = bench.tweets()
    frames = {
        f"replace, {count:,} keys": replaced(frame, texts, bench.corpora.dictionary(count))
        for count in (1000, 58_927)
    }
    expected = [oracles.unescape(text, "safe") for text in texts]
    frames["unescape_html"] = checked("unescape_html", tm.unescape_html(frame), expected)
    frames["extract mentions"] = extracted(frame, texts)
    expected = tm.mask(pa.array(texts), tm.pii()).to_pylist()
    frames["mask(pii())"] = checked("mask", tm.mask(frame, tm.pii(), column="text"), expected)
    floor, *times = bench.race(checked(FLOOR, unchanged(frame), texts), *frames.values())
    for work, seconds in zip(frames, times, strict=True):
        bench.report.ratio(bench.named(work), seconds, FLOOR, floor, 1 / 1.25)
    _against_a_regex(bench, frame, texts, times[0])
    if find_spec("presidio_analyzer"):
        _against_presidio(bench, frame, times[-1])


def _against_a_regex(bench, frame, texts, ours):
    dictionary = bench.corpora.dictionary(1000)
    keys = "|".join(map(re.escape, sorted(dictionary, key=len, reverse=True)))
    pattern = re.compile(rf"\b(?:{keys})\b")
    substitute = F.udf(lambda text: pattern.sub(lambda found: dictionary[found[0]], text))
    expected = list(map(references.Keywords(dictionary).replace, texts))
    checked("the regex", frame.withColumn("text", substitute("text")), expected)
    theirs, note = bench.scaled(
        frame, lambda some: some.withColumn("text", substitute("text")), bench.rows // 100
    )
    peer = "a `udf` with a regex alternation"
    bench.report.ratio(bench.named("replace, 1,000 keys"), ours, peer, theirs, 100, note)


@cache
def _presidio():
    return presidio()


def _hidden_by_presidio(texts):
    spans = ([{"start": start, "end": end} for start, end, _ in each] for each in _presidio()(texts))
    return type(texts)(list(map(references.star, texts, spans)))


def _against_presidio(bench, frame, ours):
    hide = F.pandas_udf(_hidden_by_presidio, "string")
    # This also builds its recognisers in each worker, which is not timed.
    sample = bench.spark.range(0, CORES, 1, CORES).select(hide(F.concat("id", F.lit("a@example.org to"))))
    check({row[0] for row in sample.collect()} == {"*" * 14 + " to"}, "Presidio")
    theirs, note = bench.scaled(frame, lambda some: some.withColumn("text", hide("text")), bench.rows // 100)
    peer = "Presidio's patterns in a `pandas_udf`"
    bench.report.ratio(bench.named("mask(pii())"), ours, peer, theirs, 200, note)


def exploding(bench):
    frame, texts, _ = bench.tweets()
    pattern = NAIVE_PATTERNS["mentions"]
    ours, theirs = (
        each.select("id", F.explode("text").alias("text"))
        for each in (
            extracted(frame, texts),
            frame.withColumn("text", F.regexp_extract_all("text", F.lit(pattern), 0)),
        )
    )
    expected = [sorted(re.findall(pattern, text)) for text in texts]
    checked("regexp_extract_all", theirs, [each for found in expected for each in found])
    our_time, their_time = bench.race(ours, theirs)
    work = bench.named("extract mentions, then `explode`")
    bench.report.ratio(work, our_time, "`regexp_extract_all`, naive", their_time, 1.2)


def few_spans(bench):
    frame, texts, _ = bench.tweets()
    ids = np.arange(0, bench.rows, 1000)
    found = bench.stored(pa.table({"id": ids, "start": np.zeros_like(ids), "end": np.ones_like(ids)}))
    expected = ["*" + texts[0][1:], *texts[1:]]
    ours = tm.mask(frame, tm.spans(found, on="id", unit="codepoint"), column="text")

    grouped = found.groupBy(F.col("id").alias("key")).agg(
        F.collect_list(F.struct("start", "end")).alias("spans")
    )
    stray = F.when(F.spark_partition_id() >= 0, F.raise_error("A span matches no row.").cast("boolean"))
    joined = frame.withColumn("is_row", F.lit(True)).join(grouped, F.col("id") == F.col("key"), "full")
    theirs = unchanged(joined.filter(F.coalesce("is_row", stray)), "id", "spans").select("id", "text")
    our_time, their_time = bench.race(
        checked("mask", ours, expected), checked("the full join", theirs, texts)
    )
    work = bench.named(f"mask, {len(ids):,} spans")
    bench.report.ratio(
        work, our_time, "the same check by a full join, and a crossing with no verb", their_time, 2
    )


def nested(bench):
    """Each row is a chat of four messages."""
    count, texts = bench.rows // 4, bench.texts()
    messages = pa.StructArray.from_arrays(
        [pa.array(["user", "bot"] * (2 * count)), texts], ["role", "content"]
    )
    chats = pa.ListArray.from_arrays(np.arange(0, len(texts) + 1, 4), messages)
    frame = bench.stored(pa.table({"id": np.arange(count), "text": chats}))
    ours = tm.mask(frame, tm.mentions(), column="text[].content")

    flat = frame.select("id", F.posexplode("text").alias("place", "message")).select(
        "id", "place", "message.*"
    )
    flat = tm.mask(flat, tm.mentions(), column="content")
    listed = F.sort_array(F.collect_list(F.struct("place", F.struct("role", "content").alias("message"))))
    theirs = flat.groupBy("id").agg(listed["message"].alias("text"))
    hidden = tm.mask(texts[: 4 * CHECKED], tm.mentions()).to_pylist()
    expected = [
        list(zip(["user", "bot"] * 2, hidden[at : at + 4], strict=True)) for at in range(0, len(hidden), 4)
    ]
    floor = frame.withColumn("text", F.arrow_udf(lambda chats: chats, frame.schema["text"].dataType)("text"))
    frames = {"mask": ours, "posexplode": theirs}
    our_time, their_time, floor_time = bench.race(
        *(checked(*each, expected) for each in frames.items()), floor
    )
    work = f"mask mentions in `list<struct>`, {len(texts):,} texts"
    bench.report.ratio(work, our_time, "`posexplode`, mask and regroup", their_time, 3)
    bench.report.ratio(work, our_time, FLOOR, floor_time)


def command(bench):
    """The command finds this session running. Reading its dictionary is timed."""
    (_, texts, source), dictionary = bench.tweets(), bench.corpora.dictionary(58_927)
    words, output = bench.folder / "words.parquet", bench.folder / "out.parquet"
    pq.write_table(pa.table({"key": list(dictionary), "value": list(dictionary.values())}), words)

    def copy():
        bench.spark.read.parquet(source).write.mode("overwrite").parquet(str(bench.folder / "copy"))

    def replace():
        shutil.rmtree(output, ignore_errors=True)
        line = f"replace {source} -o {output} --column text --keywords {words} --quiet --spark local[{CORES}]"
        check(main(line.split()) == 0, "--spark")

    their_time, our_time = bench.race(copy, replace)
    written = bench.spark.read.parquet(str(output))
    checked("--spark", written, list(map(references.Keywords(dictionary).replace, texts)))
    check(written.count() == bench.rows, "--spark")
    work = bench.named("`--spark`, replace, 58,927 keys, Parquet to Parquet")
    bench.report.ratio(work, our_time, "Spark's own copy, with no verb", their_time, 1)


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
    theirs = seconds_of(checked("the `to_json` recipe", recipe, expected))
    named = ["name0", "n0"]
    every, two = (
        checked("fill", tm.fill(frame, column="text", using=each), expected) for each in (None, named)
    )
    all_sent, two_sent, floor = bench.race(every, two, unchanged(frame, *named))
    peer, work = "the `to_json` recipe", bench.named("fill, 12 columns, two in `using=`")
    bench.report.ratio(bench.named("fill, 12 columns"), all_sent, peer, theirs, 3.5)
    bench.report.ratio(work, two_sent, peer, theirs, 5)
    bench.report.ratio(work, two_sent, f"{FLOOR}, sent the same", floor)


def many_spans(bench):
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
    theirs = seconds_of(checked(peer, recipe, expected))
    masked = checked(
        "mask", tm.mask(frame, tm.spans(found, on="id", unit="codepoint"), column="text"), expected
    )
    ours, bare = bench.race(masked, joined)
    work = bench.named(f"mask, {len(spans):,} spans")
    bench.report.ratio(work, ours, peer, theirs, 4)
    bench.report.ratio(work, ours, "the bare aggregate and join", bare)


def native(bench):
    """Where Spark's own expressions can win, since they need no Python."""
    frame, texts, _ = bench.tweets()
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

    orders, first = _orders(bench)
    expected = [f"Dear {row['name0']}, order {row['n0']} has left." for row in first]
    ours = checked("fill", tm.fill(orders, "Dear %name0, order %n0 has left.", into="text"), expected)
    joined = orders.withColumn("text", F.expr("concat('Dear ', name0, ', order ', n0, ' has left.')"))
    contests.append(("fill, one template", ours, "`concat`", checked("concat", joined, expected)))
    for work, ours, peer, theirs in contests:
        our_time, their_time = bench.race(ours, theirs)
        bench.report.ratio(bench.named(work), our_time, peer, their_time)


#: For each number of rows, how many times each query is timed, and the parts.
PARTS = {
    4_000_000: (3, [rewriting, exploding, few_spans, nested, command]),
    1_000_000: (3, [filling, many_spans, native]),
}


def session():
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["PYTHONPATH"] = os.pathsep.join(
        [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH", "")]
    )
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    settings = {
        "spark.driver.memory": "6g",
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
    report = Report("On Spark")
    with session() as spark:
        for rows, (rounds, parts) in PARTS.items():
            with tempfile.TemporaryDirectory() as folder:
                bench = Bench(
                    spark, report, corpora, Path(folder), *((20_000, 1) if quick else (rows, rounds))
                )
                for part in parts:
                    if only in part.__name__:
                        part(bench)
    return report
