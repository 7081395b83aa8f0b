"""Several jobs as one, so that Spark crosses to Python once for all of them."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import count
from operator import attrgetter

import pyarrow as pa

from textmill.errors import UsageError
from textmill.jobs.job import Job, Result
from textmill.jobs.runner import to_arrow
from textmill.jobs.tally import Tally


@dataclass(frozen=True, eq=False, repr=False)
class Link:
    """A job and what it reads: each an `Output`, or whatever the engine calls one of its own columns."""

    job: Job
    inputs: Sequence[Hashable]
    #: A link is made after those that it reads, so this orders them.
    serial: int = field(default_factory=count().__next__)


@dataclass(frozen=True)
class Output:
    link: Link
    place: int = 0


class Chain(Job):
    """Values are numbered: first the chain's inputs, then each job's results in turn."""

    selections = ()

    def __init__(
        self, width: int, wiring: Sequence[tuple[Job, Sequence[int]]], results: Sequence[int]
    ) -> None:
        self._width, self._wiring, self._results = width, wiring, results
        self.name = "_".join(dict.fromkeys(job.name for job, _ in wiring))
        kinds = [kind for job, _ in wiring for kind in job.outputs]
        self.outputs = [kinds[number - width] for number in results]
        #: Equal for chains that do the same.
        self.shape = (*((job, *numbers) for job, numbers in wiring), *results)

    def check_inputs(self, columns: Sequence[pa.Array | pa.ChunkedArray]) -> None:
        if len(columns) != self._width:
            raise UsageError(f"The number of arguments for {self.name} is {self._width}, not {len(columns)}.")

    def run(self, columns: Sequence[pa.Array], tally: Tally) -> list[Result]:
        values: list[Result] = list(columns)
        for job, numbers in self._wiring:
            inputs = [to_arrow(values[number], pa.large_string()) for number in numbers]
            job.check_inputs(inputs)
            values += job.run(inputs, tally)
        return [values[number] for number in self._results]


def chained(results: Sequence[Output]) -> tuple[Chain, list[Hashable]]:
    """The job that gives these results, and the engine's columns that are its inputs."""
    needed, waiting = set(), [result.link for result in results]
    while waiting:
        if (link := waiting.pop()) not in needed:
            needed.add(link)
            waiting += [each.link for each in link.inputs if isinstance(each, Output)]
    links = sorted(needed, key=attrgetter("serial"))
    sources = list(
        dict.fromkeys(each for link in links for each in link.inputs if not isinstance(each, Output))
    )
    made = [Output(link, place) for link in links for place in range(len(link.job.outputs))]
    numbers = {value: number for number, value in enumerate([*sources, *made])}
    wiring = [(link.job, [numbers[each] for each in link.inputs]) for link in links]
    return Chain(len(sources), wiring, [numbers[result] for result in results]), sources
