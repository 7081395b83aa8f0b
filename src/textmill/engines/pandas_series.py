"""One pandas column as Arrow sees it, and results stored the way that it is."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from textmill.columns import arrays, containers, is_text
from textmill.columns.formatting import as_text
from textmill.columns.leaves import Selection
from textmill.columns.nesting import may_hold_text
from textmill.columns.objects import records
from textmill.engines import eager
from textmill.engines.base import Column
from textmill.errors import DataError, WrongTypeError
from textmill.jobs import runner
from textmill.jobs.job import TEXT, Job

_LARGE = pa.large_string()
_UNCONVERTIBLE = (pa.ArrowException, OverflowError, TypeError)


def _to_arrow(values: Any, kind: pa.DataType | None = None) -> pa.ChunkedArray:
    try:
        array = pa.array(values, kind, from_pandas=True)
    except UnicodeError:
        raise DataError("A string holds a lone surrogate, which is not valid Unicode.") from None
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])


def of_objects(values: Sequence[Any], index: Any = None) -> pd.Series:
    return pd.Series(np.fromiter(values, object, len(values)), index, object, copy=False)


class PandasSeries(Column):
    def __init__(self, series: pd.Series) -> None:
        self.series = series
        self.holds_objects = series.dtype == object
        self._inferred = str(pd.api.types.infer_dtype(series, skipna=True)) if self.holds_objects else ""
        self._values: pa.ChunkedArray | None = None
        is_mixed = self.holds_objects and self._inferred not in ("string", "empty")
        #: The types of its objects, if they are not all strings.
        self._kinds = set(map(type, series.dropna())) if is_mixed else set()
        self.holds_containers = any(issubclass(kind, containers.CONTAINERS) for kind in self._kinds)
        self.holds_dicts = bool(self._kinds) and all(issubclass(kind, dict) for kind in self._kinds)

    @property
    def holds_numbers(self) -> bool:
        """Even of a kind that Arrow lacks, such as complex ones, which `collect` gives as their text."""
        return self.series.dtype.kind in "biufc" and bool(self.series.notna().any())

    def holds_text(self, lenient: bool) -> bool:
        if not self.holds_objects:
            return not self.holds_numbers and may_hold_text(self.collect().type)
        return lenient or all(issubclass(kind, (str, *containers.CONTAINERS)) for kind in self._kinds)

    def texts(self, selection: Selection, hides: bool = False) -> pa.ChunkedArray:
        """As a job's text, with null for other objects. To hide, whole numbers among texts are texts too."""
        if self.holds_containers:
            nulls = self.series.isna().to_numpy()
            return pa.chunked_array([containers.stand_in(self.series, nulls, selection.paths)])
        if self._kinds or self._inferred == "empty":
            kinds = (str, int, np.integer) if hides and str in self._kinds else (str,)
            return _to_arrow([str(each) if isinstance(each, kinds) else None for each in self.series], _LARGE)
        return self.collect()

    def collect(self) -> pa.ChunkedArray:
        if self._values is None:
            self._values = self._convert()
        return self._values

    def _convert(self) -> pa.ChunkedArray:
        if self._inferred == "string":
            return _to_arrow(self.series, _LARGE)
        try:
            values = _to_arrow(self.series)
        except _UNCONVERTIBLE:
            values = None if self.holds_dicts else records(self.series.where(self.series.notna(), None))
            return self._of_several_types() if values is None else pa.chunked_array([values])
        if self._inferred.startswith("mixed") and not pa.types.is_nested(values.type):
            return self._of_several_types()
        # pandas makes floats of a column that is all missing, whatever it was meant to hold.
        untyped = self.series.dtype == np.float64 and values.null_count == len(values)
        return pa.chunked_array([pa.nulls(len(values))]) if untyped else values

    def _of_several_types(self) -> pa.ChunkedArray:
        """For objects that no one Arrow type can hold: dicts field by field, anything else as its text."""
        objects = self.series.to_numpy(object)
        if self.holds_dicts:
            keys = list(dict.fromkeys(key for each in self.series.dropna() for key in each))
            fields = [arrays.whole(self.field((key,)).collect()) for key in keys]
            nulls = arrays.from_flags(self.series.isna().to_numpy())
            return pa.chunked_array([pa.StructArray.from_arrays(fields, list(map(str, keys)), mask=nulls)])
        texts = np.empty(len(objects), object)
        codes, kinds = pd.factorize(np.array(list(map(type, objects)), object))
        for code in range(len(kinds)):
            alike = objects[codes == code]
            try:
                texts[codes == code] = as_text(arrays.whole(_to_arrow(alike))).to_numpy(zero_copy_only=False)
            except _UNCONVERTIBLE:
                texts[codes == code] = list(map(str, alike))
        return _to_arrow(texts, _LARGE)

    def field(self, names: tuple[str, ...]) -> "PandasSeries":
        """Of a column of dicts."""
        return PandasSeries(
            of_objects([containers.field_of(each, names) for each in self.series], self.series.index)
        )

    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        if (self.holds_objects or self.holds_numbers) and not self.holds_text(job.lenient):
            raise WrongTypeError(f"{job.name} works on text, and this column holds other values.")
        texts = self.texts(job.selections[0])
        (result,) = runner.run(job, [texts], eager.text_types(job, [texts]))
        series = (
            self.rewritten(texts, result, job.selections[0])
            if job.outputs[0] == TEXT
            else self.beside(result)
        )
        series.name, series.attrs = self.series.name, self.series.attrs
        return series

    def rewritten(self, before: pa.ChunkedArray, after: pa.ChunkedArray, selection: Selection) -> pd.Series:
        """This series with new texts. Of objects, only those that change are new."""
        dtype, index = self.series.dtype, self.series.index
        if self.holds_containers:
            return of_objects(containers.put_back(self.series, selection.paths, arrays.whole(after)), index)
        if self.holds_objects:
            changed = pc.coalesce(
                pc.not_equal(before, after), pc.not_equal(before.is_null(), after.is_null())
            )
            objects = self.series.to_numpy(copy=True)
            objects[arrays.to_flags(arrays.whole(changed))] = after.filter(changed).to_numpy()
            return pd.Series(objects, index, object, copy=False)
        if isinstance(dtype, pd.StringDtype) and is_text(after.type):
            return pd.Series(dtype.__from_arrow__(after), index)
        return self.beside(after)

    def beside(self, values: pa.ChunkedArray) -> pd.Series:
        """A result with this series' index. Lists are Python's, as pandas' own `findall` gives them."""
        index = self.series.index
        if isinstance(self.series.dtype, getattr(pd, "ArrowDtype", ())):
            return pd.Series(pd.arrays.ArrowExtensionArray(values), index)
        if pa.types.is_nested(values.type):
            return of_objects(_listed(arrays.whole(values)), index)
        nullable = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
        return values.to_pandas(types_mapper=nullable.get).set_axis(index)


def _listed(values: pa.Array) -> list[Any]:
    """`to_pylist`. For lists of text, slicing one long list is several times as quick."""
    if not (arrays.is_list(values.type) and is_text(values.type.value_type)):
        return list(values.to_pylist())
    items, bounds = arrays.items_of(values)
    texts, cuts = items.to_numpy(zero_copy_only=False).tolist(), bounds.tolist()
    lists: list[Any] = [texts[start:end] for start, end in pairwise(cuts)]
    if (valid := arrays.valid_rows(values)) is not None:
        for row in np.flatnonzero(~valid).tolist():
            lists[row] = None
    return lists
