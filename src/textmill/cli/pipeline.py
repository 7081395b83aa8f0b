"""Runs the steps over each chunk in turn, and keeps count."""

import queue
import threading
from collections.abc import Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
import pyarrow.compute as pc

from textmill.cli.steps import Change, Step
from textmill.files.chunks import Chunk
from textmill.jobs.tally import Tally

_T = TypeVar("_T")
_CHUNKS_AHEAD = 4  # Enough to keep working while a Parquet row group is being compressed.
_SECONDS_TO_STOP = 0.5


@dataclass
class Stage:
    step: Step
    tally: Tally = field(default_factory=Tally)
    rows: int = 0


class Pipeline:
    def __init__(self, steps: Iterable[Step]) -> None:
        self.stages = [Stage(step) for step in steps]
        self.rows_read = self.rows_changed = self.rows_written = 0

    def process(self, chunk: Chunk) -> tuple[Chunk, list[Change]]:
        """The chunk after every step, and what each step did to its rows."""
        self.rows_read += len(chunk)
        origins = np.arange(len(chunk))
        is_changed = np.zeros(len(chunk), np.bool_)
        changes: list[Change] = []
        for stage in self.stages:
            made = stage.step.apply(chunk, stage.tally, stage.rows)
            stage.rows += len(chunk)
            for change in made:
                is_changed[origins[pc.indices_nonzero(change.rows).to_numpy()]] = True
            changes += made
            if made and stage.step.explodes:
                chunk, rows = stage.step.explode(chunk, made)
                origins = origins[rows.to_numpy()]
                changes = [change.take(rows) for change in changes]
                changes[-1] = replace(changes[-1], after=chunk.values((made[0].name,)))
        self.rows_changed += int(is_changed.sum())
        self.rows_written += len(chunk)
        return chunk, changes

    def finish(self) -> None:
        """Raises if spans are left that matched no row."""
        for stage in self.stages:
            stage.tally.finish()


def ahead(items: Iterable[_T]) -> Generator[_T, None, None]:
    """The same items, made in another thread while the caller is busy with earlier ones."""
    ready: queue.Queue[tuple[_T] | BaseException | None] = queue.Queue(_CHUNKS_AHEAD)
    is_abandoned = False

    def make() -> None:
        try:
            for item in items:
                ready.put((item,))
                if is_abandoned:
                    return
            ready.put(None)
        except BaseException as error:
            ready.put(error)
        finally:
            if isinstance(items, Generator):
                items.close()

    thread = threading.Thread(target=make, daemon=True)
    thread.start()
    try:
        while (entry := ready.get()) is not None:
            if isinstance(entry, BaseException):
                raise entry
            yield entry[0]
    finally:
        is_abandoned = True
        with suppress(queue.Empty):
            while True:
                ready.get_nowait()
        thread.join(_SECONDS_TO_STOP)
