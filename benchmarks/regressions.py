"""Time this checkout, warm, in turn with an earlier commit: python -m benchmarks.regressions COMMIT

Each runs in a process of its own, on one thread and with the same libraries, and both must give the same
answers. Processor time is compared, so a busy machine matters little.
"""

import argparse
import hashlib
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa

from benchmarks.corpora import Corpora, distinct, repeated, sample
from benchmarks.timing import Report, check

ROOT = Path(__file__).parents[1]
ROUNDS = 5
SECONDS_A_ROUND = 0.05


def works(tm, corpora, rows):
    """Calls whose meaning has not changed since the first release."""
    tweets = distinct(corpora.tweets, rows)
    for count in 10, 1_000, 58_927:
        finder = tm.keywords(sample(corpora.misspellings, count))
        yield f"replace, {count:,} keys", partial(tm.replace, tweets, finder)
    yield "replace, 100 rows", partial(tm.replace, tweets[:100], finder)
    yield "replace, building 58,927 keys", partial(tm.replace, tweets[:100], corpora.misspellings)
    caseless = tm.keywords(sample(corpora.misspellings, 1_000), ignore_case=True)
    yield "replace, ignoring case", partial(tm.replace, tweets, caseless)
    chinese = tm.keywords(corpora.traditional, whole_words=False)
    yield "replace, Chinese", partial(tm.replace, repeated(corpora.chinese, rows // 20), chinese)
    yield "unescape_html", partial(tm.unescape_html, tweets)
    for finder in tm.mentions, tm.hashtags, tm.urls:
        yield f"extract, {finder.__name__}", partial(tm.extract, tweets, finder())
    frame, spans = corpora.with_spans(rows)
    yield "mask, a list of spans", partial(tm.mask, frame, tm.spans("spans"), column="text", into="out")
    yield (
        "mask, a table of spans",
        partial(tm.mask, frame, tm.spans(spans, on="id"), column="text", into="out"),
    )
    letters = pa.table(
        {"text": ["Dear %name, you owe %sum."] * rows, "name": tweets, "sum": np.arange(rows) * 7919}
    )
    yield "fill", partial(tm.fill, letters, column="text", into="out")


def serve(folder, data, rows):
    """Print each work's name and a digest of its answer, then its least time for each line of input."""
    sys.path.insert(0, folder)
    import textmill

    pa.set_cpu_count(1)
    for name, work in works(textmill, Corpora(data), rows):
        result = work()
        values = (result["out"] if isinstance(result, pa.Table) else result).to_pylist()
        print(name, hashlib.sha256(repr(values).encode()).hexdigest(), sep="\t", flush=True)
        for _ in range(ROUNDS):
            input()
            times = []
            while sum(times) < SECONDS_A_ROUND:
                start = time.process_time()
                work()
                times.append(time.process_time() - start)
            print(min(times), flush=True)


@contextmanager
def server(*arguments):
    command = [sys.executable, "-c", f"from benchmarks.regressions import serve; serve{arguments!r}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, text=True, **pipes) as process:
        yield process
    check(process.returncode == 0, "a process failed")


def seconds(process):
    print(file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.regressions", description=__doc__)
    parser.add_argument("commit", help="what it needs must be installed here")
    parser.add_argument("--data", help="the folder of public corpora; without it, text is generated")
    parser.add_argument("--rows", type=int, default=200_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        install = [
            "install",
            "--quiet",
            "--no-deps",
            "--target",
            folder,
            f"git+{ROOT.as_uri()}@{options.commit}",
        ]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True)
        report, inputs = Report(f"Warm, on one thread, {options.rows:,} rows"), (options.data, options.rows)
        with server(str(ROOT / "src"), *inputs) as ours, server(folder, *inputs) as theirs:
            while line := ours.stdout.readline():
                name = line.partition("\t")[0]
                check(line == theirs.stdout.readline(), name)
                rounds = [(seconds(ours), seconds(theirs)) for _ in range(ROUNDS)]
                our_time, their_time = map(min, zip(*rounds, strict=True))
                report.ratio(name, our_time, options.commit, their_time, 1)


if __name__ == "__main__":
    main()
