"""Times the `textmill` command as whole processes, checks every answer, and prints each target.

The full run needs about 5 GB of free space in the temporary folder, and removes what it writes.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks import references
from benchmarks.corpora import Corpora
from benchmarks.timing import Report, check

MB = 1_000_000
TEXTMILL = [sys.executable, "-m", "textmill"]
# A child's peak memory starts from its parent's, so a small process starts and measures each one.
LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - started, peak, os.waitstatus_to_exitcode(status))
"""
POLARS = """
import sys, polars as pl
source, output, words = sys.argv[1:]
words = pl.read_csv(words, infer_schema=False)
text = pl.col("text").str.replace_many(words["key"].to_list(), words["value"].to_list(), leftmost=True)
if source.endswith(".csv"):
    pl.scan_csv(source, infer_schema=False).with_columns(text).sink_csv(output)
else:
    pl.scan_parquet(source).with_columns(text).sink_parquet(output)
"""
FLASHTEXT = """
import csv, sys, flashtext2
processor = flashtext2.KeywordProcessor(case_sensitive=True)
for key, value in list(csv.reader(open(sys.argv[1], encoding="utf-8")))[1:]:
    processor.add_keyword(key, value)
while lines := sys.stdin.buffer.readlines(1 << 20):
    sys.stdout.buffer.write(processor.replace_keywords(b"".join(lines).decode()).encode())
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    said: str


def timed(*command: object, **variables: str) -> Run:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    done = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)],
        env=environment | variables,
        capture_output=True,
        text=True,
        check=True,
    )
    seconds, peak, status = done.stdout.splitlines()[-1].split()
    check(status == "0", f"a command failed: {done.stderr}")
    return Run(float(seconds), int(peak) / MB, done.stderr)


class Bench:
    """Every input is the same texts over and over, so one slow pass gives the answer for any size."""

    def __init__(self, folder: Path, corpora: Corpora, quick: bool) -> None:
        self.folder = folder
        texts, words = (
            [text for text in corpora.tweets if text][: 5000 if quick else None],
            corpora.misspellings,
        )
        self.report = Report("The command line, as whole processes")
        self.texts = pa.array(texts)
        self.words = folder / "words.csv"
        keys = sorted(words, key=len, reverse=True)  # Of the keys at one place, Polars takes the first.
        pl.DataFrame({"key": keys, "value": [words[key] for key in keys]}).write_csv(self.words)
        self.expected = pl.Series(map(references.Keywords(words).replace, texts))

    def copy(self, number: int) -> pa.Table:
        size = len(self.texts)
        return pa.table({"id": np.arange(number * size, (number + 1) * size), "text": self.texts})

    def make(self, format: str, size: int) -> tuple[Path, int]:
        """A file of at least that size, and how many copies of the texts it holds."""
        path, copies = self.folder / f"in.{format}", 0
        with path.open("wb") as file:
            parquet = (
                pq.ParquetWriter(file, self.copy(0).schema, use_dictionary=False)
                if format == "parquet"
                else None
            )
            while file.tell() < size:
                table = pa.concat_tables(self.copy(copies + each) for each in range(3))
                if parquet is not None:
                    parquet.write_table(table)
                elif format == "csv":
                    pl.DataFrame(table).write_csv(file, include_header=not copies)
                else:
                    pl.DataFrame(table).write_ndjson(file)
                copies += 3
                file.seek(0, os.SEEK_END)
            if parquet is not None:
                parquet.close()
        return path, copies

    def replace(self, source: Path, copies: int, expected: pl.Series, *options: str) -> Run:
        output = source.with_stem("out")
        run = timed(
            *TEXTMILL, "replace", source, "-o", output, "--column", "text", "--keywords", self.words, *options
        )
        verify(output, expected, copies)
        return run

    def start_up(self, runs: int) -> None:
        source, words, output = (self.folder / name for name in ("ten.csv", "two.csv", "out.csv"))
        source.write_text("id,text\n" + "1,AS wrote\n" * 10)
        words.write_text("key,value\nAS,Alan Sir\n")
        job = ("replace", source, "-o", output, "--column", "text", "--keywords", words)
        for work, line, limit in (("`--help`", ["--help"], 0.2), ("ten rows", job, 1)):
            seconds = statistics.median(timed(*TEXTMILL, *line).seconds for _ in range(runs))
            self.report.limit(work, seconds, limit)
        check(output.read_text() == "id,text\n" + "1,Alan Sir wrote\n" * 10, "the ten rows")

    def against_polars(self, format: str, size: int, target: float) -> None:
        source, copies = self.make(format, size)
        work = f"replace, {format}, {source.stat().st_size / MB:,.0f} MB"
        output = source.with_stem("out")
        peer = timed(sys.executable, "-c", POLARS, source, output, self.words)
        # Polars knows no word boundaries: its answer is the one that --no-whole-words must give.
        anywhere = scan(output).head(len(self.texts)).collect()["text"]
        verify(output, anywhere, copies)
        for options, expected, goal in (((), self.expected, target), (("--no-whole-words",), anywhere, None)):
            run = self.replace(source, copies, expected, *options)
            note = f"peak {run.peak_mb:,.0f} MB against {peer.peak_mb:,.0f} MB"
            self.report.ratio(" ".join((work, *options)), run.seconds, "Polars", peer.seconds, goal, note)
        source.unlink()

    def memory(self, format: str, size: int) -> None:
        peaks = []
        for each in (size, 5 * size):
            source, copies = self.make(format, each)
            run = self.replace(source, copies, self.expected)
            source.unlink()
            peaks.append(run.peak_mb)
            work = f"replace, {format}, {each // MB:,} MB in {run.seconds:.1f} s: peak memory"
            self.report.limit(work, run.peak_mb, 1000, "MB")
        self.report.limit(
            f"{format}: growth of the peak at five times the size", peaks[1] / peaks[0], 1.25, "times"
        )

    def mask(self, count: int) -> Run:
        """Two spans in each row, in a table whose order is the reverse of the rows'."""
        source, table, output = (self.folder / f"{name}.parquet" for name in ("in", "spans", "out"))
        texts = pc.utf8_rpad(self.texts, 12)
        copies = -(-count // (2 * len(texts)))
        with pq.ParquetWriter(source, self.copy(0).schema, use_dictionary=False) as writer:
            for number in range(copies):
                writer.write_table(self.copy(number).set_column(1, "text", texts))
        rows = copies * len(texts)
        starts = np.tile(np.array([0, 8], np.int32), rows)
        pq.write_table(
            pa.table({"id": np.arange(rows)[::-1].repeat(2), "start": starts, "end": starts + 4}), table
        )
        options = ("--column", "text", "--spans", table, "--on", "id", "--unit", "codepoint")
        run = timed(*TEXTMILL, "mask", source, "-o", output, *options)
        verify(output, pl.Series([f"****{text[4:8]}****{text[12:]}" for text in texts.to_pylist()]), copies)
        return run


def scan(path: Path) -> pl.LazyFrame:
    schema = {"id": pl.Int64, "text": pl.String}
    if path.suffix == ".parquet":
        return pl.scan_parquet(path)
    return pl.scan_csv(path, schema=schema) if path.suffix == ".csv" else pl.scan_ndjson(path, schema=schema)


def verify(output: Path, expected: pl.Series, copies: int) -> None:
    """Checks every row, by its position and a hash of its text, and removes the file."""
    answer = pl.lit(expected.hash()).gather(pl.col("id") % len(expected))
    done = 0
    for batch in scan(output).collect_batches():
        check(
            batch["id"].equals(pl.int_range(done, done + len(batch), eager=True)),
            f"the order of {output.name}",
        )
        check(batch.select((pl.col("text").hash() == answer).all()).item(), f"a text in {output.name}")
        done += len(batch)
    check(done == copies * len(expected), f"{output.name} has {done:,} rows")
    output.unlink()


def plain_text(report: Report, folder: Path, corpora: Corpora, size: int) -> None:
    """A peer is timed on a share of the text if it is slow, and scaled up after its start-up is taken off."""
    words = corpora.dictionary(1000)
    keys = sorted(words, key=len, reverse=True)
    lines = [text for text in corpora.tweets if text and "\n" not in text]
    expected = list(map(references.Keywords(words).replace, lines))
    copy, answer = ("\n".join([*each, ""]).encode() for each in (lines, expected))
    source, share, output, table, script = (
        folder / name for name in ("in.txt", "share.txt", "out.txt", "thousand.csv", "thousand.sed")
    )
    pl.DataFrame({"key": keys, "value": [words[key] for key in keys]}).write_csv(table)
    patterns = {key.replace(".", "[.]"): words[key] for key in keys}
    script.write_text("".join(f"s#\\b{pattern}\\b#{value}#g\n" for pattern, value in patterns.items()))
    copies = -(-size // len(copy))
    with source.open("wb") as file:
        file.writelines([copy] * copies)
    ours = timed(*TEXTMILL, "replace", source, "-o", output, "--keywords", table)
    with output.open("rb") as file:
        check(all(file.read(len(answer)) == answer for _ in range(copies)) and not file.read(1), "plain text")
    source.unlink()
    work = f"replace, plain text, 1,000 keys, {copies * len(copy) / MB:,.0f} MB"

    redirected = (shutil.which("sh"), "-c", 'exec "$@" < "$IN" > "$OUT"', "sh")
    peers = {
        "sed": (("env", "LC_ALL=C", "sed", "-f", script), 0.001),
        # sd has one replacement for all its matches, so less to do. ASCII's word ends are the fast ones.
        "sd": (("sd", rf"(?-u:\b)(?:{'|'.join(patterns)})(?-u:\b)", "X"), 0.1),
        "flashtext2": ((sys.executable, "-c", FLASHTEXT, table), 0.2),
    }
    for name, (command, part) in peers.items():
        if shutil.which(command[0]) is None:
            print(f"| {work} | | {name} | not installed | | | |")
            continue
        count = max(int(part * copies * len(lines)), 200)
        seconds = []
        for rows in (1, count):
            share.write_bytes("\n".join([*islice(cycle(lines), rows), ""]).encode())
            seconds.append(timed(*redirected, *command, IN=str(share), OUT=str(output)).seconds)
        # The peers' words end in slightly other places, so only nearly all their lines must agree.
        got = output.read_bytes().decode().split("\n")[:-1]
        rows = list(zip(got, cycle(lines), cycle(expected)))
        wrong = sum(
            (each != line) != (right != line) if name == "sd" else each != right for each, line, right in rows
        )
        check(
            len(got) == count and wrong <= sum(right != line for _, line, right in rows) / 2,
            f"{name}'s lines",
        )
        scale = copies * len(copy) / share.stat().st_size
        theirs = seconds[0] + max(seconds[1] - seconds[0], 0) * scale
        report.ratio(
            work, ours.seconds, name, theirs, 3, f"its time is scaled from {1 / scale:.1%} of the text"
        )
    report.limit("the same: peak memory", ours.peak_mb, 500, "MB")


def run(corpora: Corpora, quick: bool) -> Report:
    size = 4 * MB if quick else 1000 * MB
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), corpora, quick)
        bench.start_up(1 if quick else 7)
        plain_text(bench.report, Path(folder), corpora, size)
        bench.against_polars("parquet", size, 3)
        if not quick:
            bench.against_polars("csv", size, 2)
            for format in ("parquet", "csv", "jsonl"):
                bench.memory(format, size // 5)
        spans = size // 100
        masked = bench.mask(spans)
        bench.report.limit(f"mask, a table of {spans:,} spans", masked.seconds)
        bench.report.limit("the same: peak memory", masked.peak_mb / 1000, unit="GB")
    return bench.report
