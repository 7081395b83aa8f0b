"""Several jobs as one, so that Spark crosses to Python once for all of them."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from textmill.jobs.job import Job, Result
from textmill.jobs.runner import to_arrow
from textmill.jobs.tally import Tally


class Slot(NamedTuple):
    """A result of an earlier link; or, with INPUT for the link, one of the chain's own inputs."""

    link: int
    place: int


INPUT = -1


class Link(NamedTuple):
    job: Job
    inputs: Sequence[Slot]


class Chain(Job):
    texts = 0

    def __init__(self, links: Sequence[Link], results: Sequence[Slot]) -> None:
        self._links, self._results = links, results
        self.name = "_".join(dict.fromkeys(link.job.name for link in links))
        self.outputs = [links[slot.link].job.outputs[slot.place] for slot in results]

    def run(self, columns: Sequence[pa.Array], tally: Tally) -> list[Result]:
        values: dict[int, Sequence[Result]] = {INPUT: columns}
        for index, link in enumerate(self._links):
            inputs = [to_arrow(values[slot.link][slot.place], pa.large_string()) for slot in link.inputs]
            link.job.check_inputs(inputs)
            values[index] = link.job.run(inputs, tally)
        return [values[slot.link][slot.place] for slot in self._results]
