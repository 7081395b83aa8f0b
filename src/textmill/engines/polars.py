"""Polars expressions, series and frames, eager and lazy."""

from collections.abc import Iterator, Sequence
from typing import Any
from uuid import uuid4

import polars as pl
import pyarrow as pa

from textmill.columns.arrays import FOR_VIEWS, STRING_VIEW, chunks_of
from textmill.columns.leaves import Leaves
from textmill.columns.paths import Path
from textmill.engines import eager
from textmill.engines.base import Column, Frame
from textmill.errors import Option, WrongTypeError
from textmill.jobs import runner
from textmill.jobs.job import TEXT, Job, Step

_LAYOUTS = pl.CompatLevel.newest() if FOR_VIEWS == STRING_VIEW else pl.CompatLevel.oldest()
_LARGEST_MORSEL = 16 << 20
_WIDE = pl.Decimal(38, 0)


def adapt(data: object) -> Frame | Column | None:
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return PolarsFrame(data)
    if isinstance(data, pl.Series):
        return PolarsSeries(data)
    return PolarsExpression(data) if isinstance(data, pl.Expr) else None


def _to_arrow(series: pl.Series) -> pa.ChunkedArray:
    if isinstance(dtype := series.dtype, pl.Object):
        raise WrongTypeError(
            f"The column {series.name!r} holds Python objects. Cast it, or leave it out with ",
            Option("using"),
            ".",
        )
    if (plain := _for_arrow(dtype)) is not dtype:
        series = series.cast(plain)
    chunks = series.get_chunks() if series.n_chunks() > 1 else [series]
    return pa.chunked_array([chunk.to_arrow(compat_level=_LAYOUTS) for chunk in chunks])


def _for_arrow(dtype: Any) -> Any:
    """Arrow has no 128-bit integers, at any depth. The same object, if it holds none."""
    if isinstance(dtype, pl.Int128 | pl.UInt128):
        return _WIDE
    if isinstance(dtype, pl.List | pl.Array) and (inner := _for_arrow(dtype.inner)) is not dtype.inner:
        return pl.List(inner) if isinstance(dtype, pl.List) else pl.Array(inner, dtype.size)
    if isinstance(dtype, pl.Struct):
        fields = {field.name: _for_arrow(field.dtype) for field in dtype.fields}
        if any(fields[field.name] is not field.dtype for field in dtype.fields):
            return pl.Struct(fields)
    return dtype


def _as_before(new: Any, old: Any) -> Any:
    """Undo `_for_arrow` in the type of a column that was rewritten."""
    if isinstance(old, pl.Int128 | pl.UInt128) and new == _WIDE:
        return old
    if isinstance(new, pl.List | pl.Array) and type(new) is type(old):
        inner = _as_before(new.inner, old.inner)
        return pl.List(inner) if isinstance(new, pl.List) else pl.Array(inner, new.size)
    if isinstance(new, pl.Struct) and isinstance(old, pl.Struct):
        olds = old.to_schema()
        return pl.Struct({field.name: _as_before(field.dtype, olds.get(field.name)) for field in new.fields})
    return new


def _to_polars(name: str, values: pa.ChunkedArray, before: Any = None) -> pl.Series:
    """Chunk by chunk, since joining would copy. `before` is the type of the column that it replaces."""
    first, *rest = (pl.Series(name, chunk) for chunk in chunks_of(values))
    series = pl.concat([first, *rest], rechunk=False) if rest else first
    return series if _for_arrow(before) is before else series.cast(_as_before(series.dtype, before))


def _dtype(kind: pa.DataType, before: Any = None) -> pl.DataType:
    return _to_polars("", pa.chunked_array([pa.nulls(0, kind)]), before).dtype


def _is_morsel(inputs: Sequence[pl.Series]) -> bool:
    """Whether this is small enough to be one of the parts that a query's threads each take."""
    return sum(each.estimated_size() for each in inputs) <= _LARGEST_MORSEL


def _run(job: Job, inputs: Sequence[pl.Series], first_row: int | None) -> pl.Series:
    """A literal comes as one value, which stands in every row."""
    height = next((len(each) for each in inputs if len(each) != 1), 1)
    columns = [_to_arrow(each if len(each) == height else each.new_from_index(0, height)) for each in inputs]
    return _to_polars(
        inputs[0].name,
        runner.run(
            job, columns, [FOR_VIEWS], first_row=first_row, alone=first_row is None and _is_morsel(inputs)
        )[0],
        inputs[0].dtype,
    )


def _made_up(dtype: pl.DataType) -> pl.Series:
    return pl.select(
        dtype.to_dtype_expr().default_value(2, numeric_to_one=True, num_list_values=1)
    ).to_series()


class PolarsSeries(Column):
    def __init__(self, series: pl.Series) -> None:
        self._series = series

    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        return _run(job, [self._series], 0)

    def collect(self) -> pa.ChunkedArray:
        return _to_arrow(self._series)


class PolarsExpression(Column):
    has_neighbours = True

    def __init__(self, expression: pl.Expr) -> None:
        self._expression = expression

    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        # Rewritten text has the shape of its input, which Polars learns by a trial on made-up values.
        dtype = None if job.nests and job.outputs[0] == TEXT else _dtype(job.outputs[0])

        def run(inputs: Sequence[pl.Series]) -> pl.Series:
            if dtype is None and len(first := inputs[0]) == 2 and first.dtype == pl.String and not any(first):
                return first  # The usual trial. No verb finds anything in an empty text.
            try:
                return _run(job, inputs, None)
            except WrongTypeError:
                # Polars would hide an error from its trial behind one of its own. The real rows raise it.
                if dtype is None and inputs[0].equals(_made_up(inputs[0].dtype)):
                    return inputs[0]
                raise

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
        return {path[0]: pl.nth(self.place_of(path[0])) for path in paths}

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
        written = eager.run_steps(steps, lambda name: _to_arrow(frame.get_column(name)), FOR_VIEWS)
        return frame.with_columns(
            _to_polars(name, values, self._schema.get(name)) for name, values in written.items()
        )

    def _apply_lazily(self, frame: pl.LazyFrame, steps: Sequence[Step]) -> pl.LazyFrame:
        structs = [path for step in steps for path in step.outputs if path[1:]]
        inputs = self._pick([path for step in steps for path in step.inputs] + structs)
        empty = eager.place([each for step in steps for each in self._empty_results(step)], self._empty)
        dtypes = [_dtype(values.type, self._schema.get(name)) for name, values in empty.items()]
        streams = not any(step.job.needs_all_rows for step in steps)

        def run(columns: Sequence[pl.Series]) -> pl.Series:
            by_name = dict(zip(inputs, columns, strict=True))
            written = eager.run_steps(
                steps,
                lambda name: _to_arrow(by_name[name]),
                FOR_VIEWS,
                None,
                None if streams else 0,
                streams and _is_morsel(columns),
            )
            results = [
                _to_polars(str(index), values, self._schema.get(name))
                for index, (name, values) in enumerate(written.items())
            ]
            return pl.DataFrame(results).to_struct() if results[1:] else results[0]

        dtype = (
            pl.Struct({str(index): each for index, each in enumerate(dtypes)}) if dtypes[1:] else dtypes[0]
        )
        result = pl.map_batches(list(inputs.values()), run, dtype, is_elementwise=streams)
        if not dtypes[1:]:
            return frame.with_columns(result.alias(*empty))
        packed = f"textmill_{uuid4().hex}"
        unpacked = (pl.col(packed).struct[index].alias(name) for index, name in enumerate(empty))
        return frame.with_columns(result.alias(packed)).with_columns(unpacked).drop(packed)

    def _empty_results(self, step: Step) -> Iterator[tuple[Path, pa.ChunkedArray]]:
        """The step's results for no rows, without running its job."""
        job, inputs, outputs = step
        for place, (path, kind) in enumerate(zip(outputs, job.outputs, strict=True)):
            if kind == TEXT and place < job.texts:
                leaves = Leaves.of([pa.nulls(0, self.type_at(inputs[place]))], [job.selections[place]])
                kind = leaves.put_back(leaves.text)[0].to_arrow(FOR_VIEWS).type
            yield path, pa.chunked_array([], kind)
