"""Steps over columns that are at hand as Arrow arrays, whichever engine holds them."""

from collections.abc import Callable, Sequence

import pyarrow as pa

from textmill.columns import arrays
from textmill.columns.paths import Path, column_at, with_field
from textmill.columns.strings import writable
from textmill.jobs import runner
from textmill.jobs.job import TEXT, Job, Step
from textmill.jobs.tally import Tally

Reader = Callable[[str], pa.ChunkedArray]


def text_types(job: Job, inputs: Sequence[pa.Array | pa.ChunkedArray]) -> list[pa.DataType]:
    """Text keeps the layout that it came in."""
    return [
        writable(inputs[place].type) if kind == TEXT and place < job.texts else pa.string()
        for place, kind in enumerate(job.outputs)
    ]


def read_paths(read: Reader, paths: Sequence[Path]) -> list[pa.ChunkedArray]:
    return [column_at(read(path[0]), path[1:]) for path in paths]


def run_steps(
    steps: Sequence[Step],
    read: Reader,
    text_type: pa.DataType | None = None,
    tally: Tally | None = None,
    first_row: int | None = 0,
    alone: bool = False,
) -> dict[str, pa.ChunkedArray]:
    """The top-level columns that the steps change or add."""
    written: list[tuple[Path, pa.ChunkedArray]] = []
    for job, paths, outputs in steps:
        inputs = read_paths(read, paths)
        kinds = text_types(job, inputs) if text_type is None else [text_type] * len(outputs)
        written += zip(
            outputs,
            runner.run(job, inputs, kinds, tally=tally, first_row=first_row, alone=alone),
            strict=True,
        )
    return place(written, read)


def place(written: Sequence[tuple[Path, pa.ChunkedArray]], read: Reader) -> dict[str, pa.ChunkedArray]:
    columns: dict[str, pa.ChunkedArray] = {}
    for path, values in written:
        if path[1:]:
            struct = columns[path[0]] if path[0] in columns else read(path[0])
            values = pa.chunked_array([with_field(arrays.whole(struct), path[1:], arrays.whole(values))])
        columns[path[0]] = values
    return columns
