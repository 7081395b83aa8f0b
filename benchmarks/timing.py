"""Time a piece of work, and print how it compares."""

import gc
import threading
import time
from dataclasses import dataclass, field

import psutil


def race(*works, budget=1.0, most=200):
    """Each work's result and least seconds. They take turns, so that a busy moment costs all alike.

    There are three rounds at least, or two if one exceeds the budget. The first may compile, so it
    does not count towards that.
    """
    results, rounds = [None] * len(works), []
    while len(rounds) < most:
        rounds.append([])
        for index, work in enumerate(works):
            results[index] = None
            gc.disable()
            start = time.perf_counter()
            results[index] = work()
            rounds[-1].append(time.perf_counter() - start)
            gc.enable()
        spent = sum(map(sum, rounds[1:])) / len(works)
        if spent > (budget if len(rounds) < 3 else budget / 2):
            break
    return list(zip(results, map(min, zip(*rounds, strict=True)), strict=True))


def best_time(work, budget=1.0, most=200):
    return race(work, budget=budget, most=most)[0]


def peak_memory(work):
    """How many bytes more than now the process holds at the height of the work."""
    import pyarrow as pa

    gc.collect()
    pa.default_memory_pool().release_unused()
    process, done = psutil.Process(), threading.Event()
    readings = [process.memory_info().rss]

    def watch():
        while not done.wait(0.001):
            readings.append(process.memory_info().rss)

    watcher = threading.Thread(target=watch)
    watcher.start()
    result = work()
    readings.append(process.memory_info().rss)
    done.set()
    watcher.join()
    del result
    return max(readings) - readings[0]


def check(same, what):
    if not same:
        raise SystemExit(f"Wrong answer: {what}")


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


@dataclass
class Report:
    """Prints the rows of a Markdown table as they are measured."""

    title: str
    rows: list = field(default_factory=list)

    def __post_init__(self):
        print(
            f"\n## {self.title}\n\n| Work | textmill | Against | Its time | Ratio | Target | Note |\n"
            "|---|--:|---|--:|--:|--:|---|"
        )

    def ratio(self, work, ours, peer, theirs, target=None, note=""):
        """`target` is the least that their time over ours should be."""
        ratio = theirs / ours
        wanted = "" if target is None else f"{target:.3g}x" + " MISSED" * (ratio < target)
        self.rows.append({"work": work, "seconds": ours, "peer": peer, "ratio": ratio, "target": target})
        shown = f"{ratio:,.{2 if ratio < 10 else 0}f}x"
        print(
            "|",
            " | ".join([work, duration(ours), peer, duration(theirs), shown, wanted, note]),
            "|",
            flush=True,
        )

    def limit(self, work, measured, limit=None, unit="s"):
        wanted = "" if limit is None else f"under {limit:g} {unit}" + " MISSED" * (measured >= limit)
        print(f"| {work} | {measured:.3g} {unit} | | | | {wanted} | |", flush=True)

    def share(self, work, measured, least=None):
        wanted = "" if least is None else f"{least:.0%}" + " MISSED" * (measured < least)
        print(f"| {work} | {measured:.1%} | | | | {wanted} | |", flush=True)
