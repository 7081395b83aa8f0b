"""pandas frames, Arrow-backed or of Python objects."""

import re
from collections.abc import Sequence
from operator import is_not
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from textmill.columns import containers
from textmill.columns.leaves import Selection
from textmill.columns.paths import Each, Path, column_at, outer_part
from textmill.engines import eager
from textmill.engines.base import Column, Frame
from textmill.engines.pandas_series import PandasSeries, of_objects
from textmill.errors import UsageError
from textmill.jobs import runner
from textmill.jobs.job import TEXT, Job, Step


def adapt(data: object) -> Frame | Column | None:
    if isinstance(data, pd.DataFrame):
        return PandasFrame(data)
    return PandasSeries(data) if isinstance(data, pd.Series) else None


class PandasFrame(Frame):
    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame.copy(deep=False)
        self._series: dict[Path, PandasSeries] = {}
        super().__init__([str(label) for label in frame.columns])

    def _at(self, path: Path) -> PandasSeries:
        """A column, or a field of its structs or its dicts."""
        if path not in self._series:
            if not path[1:]:
                series = PandasSeries(self._frame.iloc[:, self.place_of(path[0])])
            elif (top := self._at(path[:1])).holds_objects:
                series = top.field(path[1:])
            else:
                series = PandasSeries(top.beside(column_at(top.collect(), path[1:])))
            self._series[path] = series
        return self._series[path]

    def column(self, name: Any) -> Path:
        name = str(name) if isinstance(name, int) else name
        return self._inside_objects(name) or super().column(name)

    def _inside_objects(self, name: object) -> Path | None:
        """Objects need not have one type to look a path up in. It holds if it leads to some text."""
        if not isinstance(name, str) or "[]" not in name or name in self.names:
            return None
        head, *steps = (Each() if step == "[]" else step for step in re.findall(r"\[\]|[^.[]+", name))
        if head not in self.names or not (top := self._at((head,))).holds_containers:
            return None
        leaves = top.texts(Selection(head, (tuple(steps),))).chunk(0).values
        return (head, *steps) if len(leaves) else None

    def type_of(self, name: str) -> pa.DataType:
        return self._at((name,)).collect().type

    def holds_text(self, path: Path, lenient: bool) -> bool:
        if not self._at(path[:1]).holds_objects:
            return not self._at(path[:1]).holds_numbers and super().holds_text(path, lenient)
        return outer_part(path) != path or self._at(path).holds_text(lenient)

    def is_nested(self, path: Path) -> bool:
        if not self._at(path[:1]).holds_objects:
            return super().is_nested(path)
        return self._at(outer_part(path)).holds_containers

    def is_text_column(self, name: str) -> bool:
        column = self._at((name,))
        return column.holds_objects or (not column.holds_numbers and super().is_text_column(name))

    def reads_slowly(self) -> bool:
        return any(dtype == np.dtype(object) for dtype in self._frame.dtypes)

    def collect(self, paths: Sequence[Path]) -> list[pa.ChunkedArray]:
        return eager.read_paths(lambda name: self._at((name,)).collect(), paths)

    def apply(self, steps: Sequence[Step]) -> Any:
        results: list[tuple[Path, pd.Series]] = []
        for job, paths, outputs in steps:
            texts = [
                self._at(path).texts(each, job.hides)
                for path, each in zip(paths, job.selections, strict=False)
            ]
            inputs = [*texts, *self.collect(paths[job.texts :])]
            if job.hides_everywhere:
                self._hide_beside_rows(job, inputs[job.texts :])
            for place, values in enumerate(runner.run(job, inputs, eager.text_types(job, inputs))):
                if job.outputs[place] == TEXT and place < job.texts:
                    series = self._at(paths[place]).rewritten(texts[place], values, job.selections[place])
                else:  # It is stored as what it replaces was, or else as the first input is.
                    model = outputs[place] if outputs[place] in paths else paths[0]
                    series = self._at(model[:1]).beside(values)
                results.append((outputs[place], series))
        return self._with(results)

    def _hide_beside_rows(self, job: Job, others: Sequence[pa.ChunkedArray]) -> None:
        """Masks `attrs`. An index is kept as it is, so no frame is masked whole while that has a match."""
        index = self._frame.index
        for level in map(index.get_level_values, range(index.nlevels)):
            labels = list(level) if PandasSeries(pd.Series(level)).holds_text(lenient=True) else []
            if labels and any(map(is_not, labels, runner.hidden_in(job, labels, others))):
                raise UsageError(
                    "The frame's index holds text to hide, and an index is never rewritten. "
                    "Call reset_index() first."
                )
        if self._frame.attrs:
            (self._frame.attrs,) = runner.hidden_in(job, [self._frame.attrs], [each[:0] for each in others])

    def _with(self, results: Sequence[tuple[Path, pd.Series]]) -> pd.DataFrame:
        columns: dict[str, pd.Series] = {}
        for (name, *fields), series in results:
            if fields:
                top = PandasSeries(columns[name]) if name in columns else self._at((name,))
                series = _with_field(top, tuple(fields), series)
            columns[name] = series
        frame = self._frame.copy(deep=False)
        for name, series in columns.items():
            if name in self.names:
                frame.isetitem(self.place_of(name), series)
            else:
                frame[name] = series
        return frame


def _with_field(top: PandasSeries, fields: Path, values: pd.Series) -> pd.Series:
    if not top.holds_objects:
        placed = eager.place([(("", *fields), PandasSeries(values).collect())], lambda name: top.collect())
        return top.beside(placed[""])
    if not top.holds_dicts:  # An SDK's objects cannot be copied with a change, so they become dicts.
        top = PandasSeries(top.beside(top.collect()))
    news = values.astype(object).where(values.notna(), None).tolist()
    pairs = zip(top.series, news, strict=True)
    return of_objects([containers.with_field(each, fields, new) for each, new in pairs], top.series.index)
