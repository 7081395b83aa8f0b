"""Polars expressions, series and frames, eager and lazy."""

from collections.abc import Sequence
from typing import Any
from uuid import uuid4

import polars as pl
import pyarrow as pa

from textmill.columns.chunks import chunks_of
from textmill.columns.paths import Path
from textmill.engines import eager
from textmill.engines.base import Column, Frame
from textmill.errors import WrongTypeError
from textmill.jobs import runner
from textmill.jobs.job import Job, Step

_TEXT = pa.string_view()


def adapt(data: object) -> Frame | Column | None:
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return PolarsFrame(data)
    if isinstance(data, pl.Series):
        return PolarsSeries(data)
    return PolarsExpression(data) if isinstance(data, pl.Expr) else None


def _to_arrow(series: pl.Series) -> pa.ChunkedArray:
    if series.dtype == pl.Object:
        raise WrongTypeError(
            f"The column {series.name!r} holds Python objects. Cast it, or leave it out with using=."
        )
    if series.dtype in (pl.Int128, pl.UInt128):  # Arrow has no such integers.
        series = series.cast(pl.Decimal(38, 0))
    return pa.chunked_array(series)


def _to_polars(name: str, values: pa.ChunkedArray) -> pl.Series:
    """Chunk by chunk, since joining them would copy."""
    return pl.concat([pl.Series(name, chunk) for chunk in chunks_of(values)], rechunk=False)


def _dtype(kind: pa.DataType) -> pl.DataType:
    return _to_polars("", pa.chunked_array([pa.nulls(0, kind)])).dtype


class PolarsSeries(Column):
    def __init__(self, series: pl.Series) -> None:
        self._series = series

    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        return _to_polars(self._series.name, runner.run(job, [self.collect()], [_TEXT])[0])

    def collect(self) -> pa.ChunkedArray:
        return _to_arrow(self._series)


class PolarsExpression(Column):
    has_neighbours = True

    def __init__(self, expression: pl.Expr) -> None:
        self._expression = expression

    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        def run(inputs: Sequence[pl.Series]) -> pl.Series:
            return _to_polars(
                inputs[0].name, runner.run(job, list(map(_to_arrow, inputs)), [_TEXT], first_row=None)[0]
            )

        dtype = _dtype(job.outputs[0])
        if not neighbours:
            return self._expression.map_batches(lambda text: run([text]), dtype, is_elementwise=True)
        exact = (
            pl.col(f"^{pl.escape_regex(name)}$") if name == "*" or name.startswith("^") else pl.col(name)
            for name in neighbours
        )
        return pl.map_batches([self._expression, *exact], run, dtype, is_elementwise=True)


class PolarsFrame(Frame):
    """Columns are picked by position, since Polars reads a name such as `*` or `^a$` as a pattern."""

    def __init__(self, frame: pl.DataFrame | pl.LazyFrame) -> None:
        self._frame = frame
        self._schema = frame.collect_schema()
        self.is_lazy = isinstance(frame, pl.LazyFrame)
        super().__init__(self._schema.names())

    def _empty(self, name: str) -> pa.ChunkedArray:
        return _to_arrow(pl.Series(name, dtype=self._schema[name]))

    def type_of(self, name: str) -> pa.DataType:
        return pa.binary() if self._schema[name] == pl.Object else self._empty(name).type

    def reads_slowly(self) -> bool:
        return not self.is_lazy and pl.Object in self._schema.dtypes()

    def _pick(self, paths: Sequence[Path]) -> dict[str, pl.Expr]:
        return {path[0]: pl.nth(self.names.index(path[0])) for path in paths}

    def collect(self, paths: Sequence[Path]) -> list[pa.ChunkedArray]:
        frame = self._frame
        rows = (
            frame.select(*self._pick(paths).values()).collect() if isinstance(frame, pl.LazyFrame) else frame
        )
        return eager.read_paths(lambda name: _to_arrow(rows.get_column(name)), paths)

    def apply(self, steps: Sequence[Step]) -> Any:
        frame = self._frame
        if isinstance(frame, pl.LazyFrame):
            return self._apply_lazily(frame, steps) if steps else frame
        written = eager.run_steps(steps, lambda name: _to_arrow(frame.get_column(name)), _TEXT)
        return frame.with_columns(_to_polars(name, values) for name, values in written.items())

    def _apply_lazily(self, frame: pl.LazyFrame, steps: Sequence[Step]) -> pl.LazyFrame:
        outputs = [
            (path, kind) for step in steps for path, kind in zip(step.outputs, step.job.outputs, strict=True)
        ]
        inputs = self._pick(
            [path for step in steps for path in step.inputs] + [path for path, _ in outputs if path[1:]]
        )
        empty = eager.place([(path, pa.chunked_array([], kind)) for path, kind in outputs], self._empty)
        dtype = pl.Struct({str(index): _dtype(values.type) for index, values in enumerate(empty.values())})
        streams = not any(step.job.needs_all_rows for step in steps)

        def run(columns: Sequence[pl.Series]) -> pl.Series:
            by_name = dict(zip(inputs, columns, strict=True))
            written = eager.run_steps(
                steps, lambda name: _to_arrow(by_name[name]), _TEXT, None, None if streams else 0
            )
            return pl.DataFrame(
                [_to_polars(str(index), values) for index, values in enumerate(written.values())]
            ).to_struct()

        results = f"textmill_{uuid4().hex}"
        frame = frame.with_columns(
            pl.map_batches(list(inputs.values()), run, dtype, is_elementwise=streams).alias(results)
        )
        return frame.with_columns(
            pl.col(results).struct[index].alias(name) for index, name in enumerate(empty)
        ).drop(results)
