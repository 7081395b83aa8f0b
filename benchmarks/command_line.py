"""Times the `textmill` command as whole processes, checks every answer, and prints each target.

The full run needs about 12 GB of free space in the temporary folder, and removes what it writes.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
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

    def __init__(self, folder: Path, corpora: Corpora) -> None:
        self.folder = folder
        texts, words = [text for text in corpora.tweets if text], corpora.misspellings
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

    def start_up(self) -> None:
        self.report.limit(
            "`--help`", statistics.median(timed(*TEXTMILL, "--help").seconds for _ in range(7)), 0.2
        )
        source, words, output = (self.folder / name for name in ("ten.csv", "two.csv", "out.csv"))
        source.write_text("id,text\n" + "1,AS wrote\n" * 10)
        words.write_text("key,value\nAS,Alan Sir\n")
        job = (*TEXTMILL, "replace", source, "-o", output, "--column", "text", "--keywords", words)
        cold, *runs = (timed(*job, TEXTMILL_CACHE_DIR=str(self.folder / "cache")) for _ in range(8))
        check(
            "Compiling" in cold.said and "Compiling" not in runs[0].said,
            "only a first run says that it compiles",
        )
        check(output.read_text() == "id,text\n" + "1,Alan Sir wrote\n" * 10, "the ten rows")
        self.report.limit("ten rows, the first run", cold.seconds)
        self.report.limit("ten rows, kernels cached", statistics.median(run.seconds for run in runs), 1)

    def warm_up(self) -> None:
        source, _ = self.make("csv", 1)
        job = (*TEXTMILL, "replace", source, "--column", "text", "--keywords", self.words, "-o", os.devnull)
        timed(*job)
        timed(*job, "--no-whole-words")
        self.mask(1)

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
        for each in (size, 10 * size):
            source, copies = self.make(format, each)
            run = self.replace(source, copies, self.expected)
            source.unlink()
            peaks.append(run.peak_mb)
            work = f"replace, {format}, {each // MB:,} MB in {run.seconds:.1f} s: peak memory"
            self.report.limit(work, run.peak_mb, 1000, "MB")
        self.report.limit(
            f"{format}: growth of the peak at ten times the size", peaks[1] / peaks[0], 1.25, "times"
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


def run(corpora: Corpora, quick: bool) -> Report:
    scale = 20 if quick else 1
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), corpora)
        bench.start_up()
        bench.warm_up()
        bench.against_polars("parquet", 1000 * MB // scale, 3)
        bench.against_polars("csv", 1000 * MB // scale, 2)
        for format in ("parquet", "csv", "jsonl"):
            bench.memory(format, 500 * MB // scale)
        spans = 50_000_000 // scale
        masked = bench.mask(spans)
        bench.report.limit(f"mask, a table of {spans:,} spans", masked.seconds)
        bench.report.limit("the same: peak memory", masked.peak_mb / 1000, unit="GB")
    return bench.report
