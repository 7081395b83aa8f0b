"""Turn steps into a Spark query. Spark itself gives all the UDFs of one projection a single crossing."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, cast

from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.utils import is_remote

from textmill.columns.paths import Path
from textmill.engines.spark import nesting, once, types
from textmill.engines.spark.crossing import HAS_ARROW_UDF, Parcel
from textmill.errors import WrongTypeError
from textmill.jobs.chain import Link, Output, chained
from textmill.jobs.job import TEXT, Step

#: A UDF for each column repeats the dictionary. Beyond this many bytes, one UDF serves them all.
_MOST_REPEATED = 32 << 20


class Source(NamedTuple):
    """A column or a field of the frame, as a job's input."""

    path: Path
    #: Whether it holds text beside values that stay in the JVM.
    is_hollow: bool = False


@dataclass(frozen=True)
class Plan:
    """How a frame is made from `base`."""

    base: Any
    #: Whether to mark UDFs as costly, or else to put them in a generator (see `once`).
    marks: bool
    #: Columns of `base` that a join added, and that the user never sees.
    hidden: Sequence[str] = ()
    #: Columns of `base` that are a verb's UDF and nothing more, so that Spark can chain another onto it.
    bare: frozenset[Path] = frozenset()
    written: Mapping[Path, Output] = field(default_factory=dict)
    #: The Spark type of each written path, while it is still hollow if it is.
    kinds: Mapping[Path, Any] = field(default_factory=dict)
    #: For each written path that comes back hollow, the path that has the rest of its values.
    fillings: Mapping[Path, Path] = field(default_factory=dict)

    def then(self, steps: Sequence[Step], schema: Any) -> Plan:
        """`schema` is that of the frame that the steps are given."""
        written, kinds, fillings = dict(self.written), dict(self.kinds), {}
        for job, inputs, outputs in steps:
            given = {path: types.type_at(schema, path) for path in inputs}
            # The input that each result is a rewriting of: its text, or a list of spans that loses its own.
            texts = inputs[: job.texts]
            originals = {path: path for path in outputs[job.texts :] if texts and path in given}
            originals |= {
                new: old for new, old, kind in zip(outputs, texts, job.outputs, strict=False) if kind == TEXT
            }
            sources = {
                path: Source(
                    path, not types.crosses_intact(kind) and (path in texts or path in originals.values())
                )
                for path, kind in given.items()
            }
            link = Link(job, [self.written.get(path, sources[path]) for path in inputs])
            for place, (path, kind) in enumerate(zip(outputs, job.outputs, strict=True)):
                written[path] = Output(link, place)
                if (original := originals.get(path)) is None or given[original] == T.NullType():
                    kinds[path] = types.spark_type(kind)
                    continue
                sent = given[original]
                if sources[original].is_hollow:
                    fillings[path] = original
                    sent = self.base.select(self._input(sources[original])).schema[0].dataType
                kinds[path] = types.rewritten(sent, nulls=job.writes_nulls or place >= job.texts)
        return replace(self, written=written, kinds=kinds, fillings=fillings)

    def is_superseded_by(self, steps: Sequence[Step]) -> bool:
        """Whether the steps replace every column that this plan writes, and touch nothing round or in one."""
        outputs = {path for step in steps for path in step.outputs}
        touched = outputs.union(*(step.inputs for step in steps))
        around = {path[:depth] for path in self.written for depth in range(1, len(path))}
        return (
            not self.fillings
            and outputs.issuperset(self.written)
            and touched.isdisjoint(around)
            and not any(path[:depth] in self.written for path in touched for depth in range(1, len(path)))
        )

    def build(self) -> tuple[Any, frozenset[Path]]:
        """The frame, and those of its columns that are bare."""
        schema = self.base.schema
        _, sources = chained(list(self.written.values()))
        only_text = all(types.is_string(types.type_at(schema, cast(Source, each).path)) for each in sources)
        groups = self._groups()
        frame, results, scratch = self._by_udfs(groups) if HAS_ARROW_UDF or only_text else self._by_rows()
        columns: dict[str, Any] = {}
        structs: dict[str, Any] = {}
        for path in self.written:
            name, result = path[0], results[path]
            if self._is_described(path):
                result = result.cast(self.kinds[path])
            if source := self.fillings.get(path):
                result = nesting.refilled(types.column_at(source), result, types.type_at(schema, source))
            if path[1:]:
                struct = columns.get(name, types.column_at((name,)))
                result = struct.withField(".".join(map(types.quoted, path[1:])), result)
                structs[name] = schema[name].dataType
            columns[name] = result
        for name, before in structs.items():  # `withField` drops a field's metadata.
            after = frame.select(columns[name]).schema[0].dataType
            if (described := types.described_like(after, before)) != after:
                columns[name] = columns[name].cast(described)
        frame = _with_columns(frame, columns, schema)
        bare = self.bare.difference(self.written).union(
            paths[0] for paths in groups if self._stays_bare(paths)
        )
        return frame.drop(*scratch) if scratch else frame, bare

    def _input(self, source: Hashable) -> Any:
        path, is_hollow = cast(Source, source)
        prepare = nesting.hollowed if is_hollow else types.ready_to_cross
        column = prepare(types.column_at(path), types.type_at(self.base.schema, path))
        for depth in () if self.marks else range(1, len(path)):  # Sail shows what lies under a null struct.
            column = F.when(types.column_at(path[:depth]).isNotNull(), column)
        return column

    def _groups(self) -> list[list[Path]]:
        """The paths that each UDF writes. Spark drops an unread UDF, and chains the next verb's onto one."""
        groups: dict[Link, list[Path]] = {}
        for path, output in self.written.items():
            groups.setdefault(output.link, []).append(path)
        if len(groups) > 1:
            together, _ = chained(list(self.written.values()))
            # A projection takes only one generator.
            if not self.marks or Parcel(together, together.name).size * len(groups) > _MOST_REPEATED:
                return [list(self.written)]
        return list(groups.values())

    def _is_described(self, path: Path) -> bool:
        return bool(types.undescribed(self.kinds[path]) != self.kinds[path])

    def _stays_bare(self, paths: Sequence[Path]) -> bool:
        """Whether a UDF writes just one whole column of text, which a later verb is likely to read."""
        path, output = paths[0], self.written[paths[0]]
        is_text = output.link.job.outputs[output.place] == TEXT
        is_as_sent = path not in self.fillings and not self._is_described(path)
        return self.marks and len(paths) == len(path) == 1 and is_text and is_as_sent

    def _by_udfs(self, groups: Sequence[Sequence[Path]]) -> tuple[Any, dict[Path, Any], list[str]]:
        """A frame, the results as columns over it, and the names to drop from it afterwards."""
        udfs: dict[Hashable, Any] = {}
        results, scratch = {}, {}
        for paths in groups:
            job, sources = chained([self.written[path] for path in paths])
            returns = [types.undescribed(self.kinds[path]) for path in paths]
            if (key := (job.shape, *(each.json() for each in returns))) not in udfs:
                udfs[key] = Parcel(job, job.name).udf(returns)
            result = self._call(udfs[key], sources, self._stays_bare(paths))
            if self._stays_bare(paths):
                results[paths[0]] = result
                continue
            scratch[name := types.scratch_name()] = result
            for place, path in enumerate(paths):
                results[path] = F.col(name)[str(place)] if len(paths) > 1 else F.col(name)
        return self.base.withColumns(scratch) if scratch else self.base, results, [*scratch, *self.hidden]

    def _call(self, udf: Any, sources: Sequence[Hashable], stays_bare: bool) -> Any:
        inputs = list(map(self._input, sources))
        if not self.marks:
            # On its way through pandas, text with invalid UTF-8 would fail and be printed.
            return once.generated(udf(*(each if HAS_ARROW_UDF else each.cast("binary") for each in inputs)))
        if not stays_bare:
            return once.costly(udf(*inputs))
        if len(sources) == 1 and cast(Source, sources[0]).path in self.bare:
            return once.costly_until_merged(udf(*inputs))
        return udf(once.costly(inputs[0]), *inputs[1:])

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
        sent = self.base.withColumns({types.scratch_name(): self._input(each) for each in sources})
        sent = sent.drop(*self.hidden).toDF(*(f"c{place}" for place in range(len(kept) + len(sources))))
        returns = list(map(types.undescribed, self.kinds.values()))
        schema = types.numbered([*(each.dataType for each in kept), *returns])
        for ours, theirs in zip(schema, kept, strict=False):
            ours.nullable, ours.metadata = theirs.nullable, theirs.metadata
        scratch = [types.scratch_name() for _ in self.written]
        frame = sent.mapInArrow(Parcel(job, job.name).mapper(len(kept), returns), schema)
        results = dict(zip(self.written, map(F.col, scratch), strict=True))
        return frame.toDF(*(each.name for each in kept), *scratch), results, scratch


def _with_columns(frame: Any, columns: Mapping[str, Any], schema: Any) -> Any:
    """A column that takes the place of one in `schema` keeps its metadata."""
    described = {}
    for each in schema:
        if each.name in columns and (metadata := types.notes_of(each)):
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
