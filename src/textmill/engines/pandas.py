"""pandas series and frames, Arrow-backed or of Python objects."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from textmill.columns import arrays, is_text
from textmill.columns.formatting import as_text
from textmill.columns.paths import Path
from textmill.engines import eager
from textmill.engines.base import Column, Frame
from textmill.errors import DataError, WrongTypeError
from textmill.jobs import runner
from textmill.jobs.job import TEXT, Job, Step

_LARGE = pa.large_string()
_UNCONVERTIBLE = (pa.ArrowException, OverflowError, TypeError)


def adapt(data: object) -> Frame | Column | None:
    if isinstance(data, pd.DataFrame):
        return PandasFrame(data)
    return PandasSeries(data) if isinstance(data, pd.Series) else None


def _to_arrow(values: Any, kind: pa.DataType | None = None) -> pa.ChunkedArray:
    try:
        array = pa.array(values, kind, from_pandas=True)
    except UnicodeError:
        raise DataError("A string holds a lone surrogate, which is not valid Unicode.") from None
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


class PandasSeries(Column):
    def __init__(self, series: pd.Series) -> None:
        self._series = series
        self.of_objects = series.dtype == object

    @cached_property
    def _inferred(self) -> str:
        return str(pd.api.types.infer_dtype(self._series, skipna=True))

    def holds_text(self, lenient: bool) -> bool:
        if not self.of_objects:
            return is_text(self.collect().type)
        return lenient or self._inferred in ("string", "empty") or not self._series.notna().any()

    @cached_property
    def strings(self) -> pa.ChunkedArray:
        """With null for every object that is not a string."""
        if not self.of_objects or self._inferred == "string":
            return self.collect()
        return _to_arrow([value if isinstance(value, str) else None for value in self._series], _LARGE)

    def collect(self) -> pa.ChunkedArray:
        return self._values

    @cached_property
    def _values(self) -> pa.ChunkedArray:
        if self.of_objects and self._inferred == "string":
            return _to_arrow(self._series, _LARGE)
        try:
            values = _to_arrow(self._series)
        except _UNCONVERTIBLE:
            return self._each_as_text()
        if self.of_objects and self._inferred.startswith("mixed") and not pa.types.is_nested(values.type):
            return self._each_as_text()
        # pandas makes floats of a column that is all missing, whatever it was meant to hold.
        untyped = self._series.dtype == np.float64 and values.null_count == len(values)
        return pa.chunked_array([pa.nulls(len(values))]) if untyped else values

    def _each_as_text(self) -> pa.ChunkedArray:
        """For objects of several types, which no Arrow column can hold."""
        objects, texts = self._series.to_numpy(object), np.empty(len(self._series), object)
        codes, kinds = pd.factorize(np.array(list(map(type, objects)), object))
        for code in range(len(kinds)):
            alike = objects[codes == code]
            try:
                texts[codes == code] = as_text(arrays.whole(_to_arrow(alike))).to_numpy(zero_copy_only=False)
            except _UNCONVERTIBLE:
                texts[codes == code] = list(map(str, alike))
        return _to_arrow(texts, _LARGE)

    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        if self.of_objects and not self.holds_text(job.lenient):
            raise WrongTypeError(f"{job.name} works on text, and this column holds other values too.")
        (result,) = runner.run(job, [self.strings], eager.text_types(job, [self.strings]))
        return self.like(result, job.outputs[0] == TEXT).rename(self._series.name)

    def like(self, values: pa.ChunkedArray, is_this_text: bool) -> pd.Series:
        """A result with this series' index, stored as it is. `is_this_text` says that it is a rewriting."""
        dtype, index = self._series.dtype, self._series.index
        if is_this_text and self.of_objects:
            return pd.Series(self._with_changes(values), index, object, copy=False)
        if isinstance(dtype, pd.ArrowDtype):
            return pd.Series(pd.arrays.ArrowExtensionArray(values), index)
        if is_this_text and isinstance(dtype, pd.StringDtype):
            return pd.Series(dtype.__from_arrow__(values), index)
        if pa.types.is_nested(values.type):
            if self.of_objects:
                return pd.Series(
                    np.fromiter(values.to_pylist(), object, len(values)), index, object, copy=False
                )
            return pd.Series(pd.arrays.ArrowExtensionArray(values), index)
        nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
        return values.to_pandas(types_mapper=nullable.get).set_axis(index)

    def _with_changes(self, values: pa.ChunkedArray) -> Any:
        """Only changed rows become new objects. The rest stay what they were, whatever that is."""
        before = self.strings
        changed = arrays.whole(
            pc.coalesce(pc.not_equal(before, values), pc.not_equal(before.is_null(), values.is_null()))
        )
        objects = self._series.to_numpy(copy=True)
        objects[arrays.to_flags(changed)] = values.filter(changed).to_numpy()
        return objects


class PandasFrame(Frame):
    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame.copy(deep=False)
        self._series: dict[str, PandasSeries] = {}
        super().__init__([str(label) for label in frame.columns])

    def _get(self, name: str) -> PandasSeries:
        if name not in self._series:
            self._series[name] = PandasSeries(self._frame.iloc[:, self.names.index(name)])
        return self._series[name]

    def column(self, name: Any) -> Path:
        return super().column(str(name) if isinstance(name, int) else name)

    def type_of(self, name: str) -> pa.DataType:
        return self._get(name).collect().type

    def holds_text(self, path: Path, lenient: bool) -> bool:
        return super().holds_text(path, lenient) if path[1:] else self._get(path[0]).holds_text(lenient)

    def is_text_column(self, name: str) -> bool:
        return self._get(name).of_objects or super().is_text_column(name)

    def reads_slowly(self) -> bool:
        return any(dtype == np.dtype(object) for dtype in self._frame.dtypes)

    def collect(self, paths: Sequence[Path]) -> list[pa.ChunkedArray]:
        return eager.read_paths(lambda name: self._get(name).collect(), paths)

    def apply(self, steps: Sequence[Step]) -> Any:
        # For each column of text that is written, the column that it is a rewriting of.
        sources = {
            output[0]: path[0]
            for job, inputs, outputs in steps
            for path, output, kind in zip(inputs[: job.texts], outputs, job.outputs, strict=False)
            if kind == TEXT and not path[1:] and not output[1:]
        }
        written = eager.run_steps(
            steps,
            lambda name: self._get(name).strings if name in sources.values() else self._get(name).collect(),
        )
        # A struct is stored as it was, and any other result as the first input is.
        structs = {output[0] for step in steps for output in step.outputs if output[1:]}
        frame = self._frame.copy(deep=False)
        for name, values in written.items():
            model = name if name in structs else sources.get(name, steps[0].inputs[0][0])
            column = self._get(model).like(values, name in sources)
            if name in self.names:
                frame.isetitem(self.names.index(name), column)
            else:
                frame[name] = column
        return frame
