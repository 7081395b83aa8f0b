"""Turn steps into a Spark query. Spark itself gives all the UDFs of one projection a single crossing."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast

from pyspark.sql import functions as F
from pyspark.sql.utils import is_remote

from textmill.columns.paths import Path
from textmill.engines.spark import types
from textmill.engines.spark.crossing import HAS_ARROW_UDF, Parcel
from textmill.errors import WrongTypeError
from textmill.jobs.chain import Link, Output, chained
from textmill.jobs.job import TEXT, Step

_CHAR_LENGTH = "__CHAR_VARCHAR_TYPE_STRING"
#: A UDF for each column repeats the dictionary. Beyond this many bytes, one UDF serves them all.
_MOST_REPEATED = 32 << 20


@dataclass(frozen=True)
class Plan:
    """How a frame is made from `base`."""

    base: Any
    #: Columns of `base` that a join added, and that the user never sees.
    hidden: Sequence[str] = ()
    written: Mapping[Path, Output] = field(default_factory=dict)
    #: The Spark type of each path that is written.
    kinds: Mapping[Path, Any] = field(default_factory=dict)

    def then(self, steps: Sequence[Step], schema: Any) -> Plan:
        """`schema` is that of the frame that the steps are given."""
        written, kinds = dict(self.written), dict(self.kinds)
        for job, inputs, outputs in steps:
            link = Link(job, [self.written.get(path, path) for path in inputs])
            for place, (path, kind) in enumerate(zip(outputs, job.outputs, strict=True)):
                written[path] = Output(link, place)
                kinds[path] = (
                    types.text_type_like(types.type_at(schema, inputs[place]))
                    if kind == TEXT and place < job.texts
                    else types.spark_type(kind)
                )
        return replace(self, written=written, kinds=kinds)

    def is_superseded_by(self, steps: Sequence[Step]) -> bool:
        """Whether the steps replace every column that this plan writes, and touch no struct round one."""
        outputs = {path for step in steps for path in step.outputs}
        touched = outputs.union(*(step.inputs for step in steps))
        return all(
            path in outputs and touched.isdisjoint(path[:depth] for depth in range(1, len(path)))
            for path in self.written
        )

    def build(self) -> Any:
        schema = self.base.schema
        _, sources = chained(list(self.written.values()))
        only_text = all(types.is_string(types.type_at(schema, cast(Path, path))) for path in sources)
        frame, results, scratch = self._by_udfs() if HAS_ARROW_UDF or only_text else self._by_rows()
        columns: dict[str, Any] = {}
        for path in self.written:
            name, result = path[0], results[path]
            if inner := ".".join(map(types.quoted, path[1:])):
                result = columns.get(name, types.column_at((name,))).withField(inner, result)
            columns[name] = result
        frame = _with_columns(frame, columns, schema)
        return frame.drop(*scratch) if scratch else frame

    def _inputs(self, sources: Sequence[Hashable]) -> list[Any]:
        schema = self.base.schema
        return [
            types.ready_to_cross(types.column_at(path), types.type_at(schema, path))
            for path in cast(Sequence[Path], sources)
        ]

    def _groups(self) -> list[list[Path]]:
        """The paths that each UDF writes. Spark drops an unread UDF, and chains the next verb's onto one."""
        groups: dict[Link, list[Path]] = {}
        for path, output in self.written.items():
            groups.setdefault(output.link, []).append(path)
        if len(groups) > 1:
            together, _ = chained(list(self.written.values()))
            if Parcel(together).size * len(groups) > _MOST_REPEATED:
                return [list(self.written)]
        return list(groups.values())

    def _by_udfs(self) -> tuple[Any, dict[Path, Any], list[str]]:
        """A frame, the results as columns over it, and the names to drop from it afterwards."""
        udfs: dict[Hashable, Any] = {}
        results, structs = {}, {}
        for paths in self._groups():
            job, sources = chained([self.written[path] for path in paths])
            returns = [self.kinds[path] for path in paths]
            if (key := (job.shape, *map(repr, returns))) not in udfs:
                udfs[key] = Parcel(job).udf(returns)
            # On its way through pandas, text with invalid UTF-8 would fail and be printed.
            result = udfs[key](
                *(each if HAS_ARROW_UDF else each.cast("binary") for each in self._inputs(sources))
            )
            if len(paths) == 1:
                results[paths[0]] = result
            else:
                structs[name := types.scratch_name()] = result
                results |= {path: F.col(name)[str(place)] for place, path in enumerate(paths)}
        return self.base.withColumns(structs) if structs else self.base, results, [*structs, *self.hidden]

    def _by_rows(self) -> tuple[Any, dict[Path, Any], list[str]]:
        """Before Spark 4.1, the only crossing that keeps other types exact takes whole rows."""
        kept = [each for each in self.base.schema if each.name not in self.hidden]
        for each in kept:
            if not types.passes_through(each.dataType):
                raise WrongTypeError(
                    f"Before Spark 4.1, the column {each.name!r} ({each.dataType.simpleString()}) "
                    "cannot pass through this verb. Cast or drop it."
                )
        job, sources = chained(list(self.written.values()))
        sent = self.base.withColumns({types.scratch_name(): each for each in self._inputs(sources)})
        sent = sent.drop(*self.hidden).toDF(*(f"c{place}" for place in range(len(kept) + len(sources))))
        schema = types.numbered([*(each.dataType for each in kept), *self.kinds.values()])
        for ours, theirs in zip(schema, kept, strict=False):
            ours.nullable, ours.metadata = theirs.nullable, theirs.metadata
        scratch = [types.scratch_name() for _ in self.written]
        frame = sent.mapInArrow(Parcel(job).mapper(len(kept)), schema)
        results = dict(zip(self.written, map(F.col, scratch), strict=True))
        return frame.toDF(*(each.name for each in kept), *scratch), results, scratch


def _with_columns(frame: Any, columns: Mapping[str, Any], schema: Any) -> Any:
    """A column that takes the place of one in `schema` keeps its metadata."""
    described = {}
    for each in schema:
        metadata = {key: value for key, value in each.metadata.items() if key != _CHAR_LENGTH}
        if each.name in columns and metadata:
            described[each.name] = columns[each.name].alias(each.name, metadata=metadata)
    columns = {**columns, **described}
    if described and is_remote():
        # Connect's `withColumns` drops metadata. `select` keeps it, but cannot take repeated names.
        names = frame.columns
        if len({name.lower() for name in names}) == len(names):
            chosen = {name: types.column_at((name,)) for name in names}
            chosen |= {name: column.alias(name) for name, column in columns.items()} | described
            return frame.select(*chosen.values())
    return frame.withColumns(columns)
