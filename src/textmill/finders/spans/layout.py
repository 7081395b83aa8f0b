"""Which field of a span means what, and in which unit, for each producer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import pyarrow as pa

from textmill.columns import arrays, is_text
from textmill.columns.paths import Path, Scope
from textmill.errors import UsageError, WrongTypeError, listing

ROLES = ("start", "end", "length", "label", "text", "column")
_POSITIONS = ("start", "end", "length", "byte_start", "byte_end")


@dataclass(frozen=True)
class Producer:
    #: For each role, the names to try, first name first.
    names: Mapping[str, str]
    unit: str | None = "codepoint"
    inclusive: bool = False
    #: Protocol buffers leave out a number that is 0.
    omits_zero: bool = False


_AZURE = {"start": "offset", "length": "length", "label": "category", "text": "text"}
_DLP = {
    "start": "location.codepointRange.start",
    "end": "location.codepointRange.end",
    "byte_start": "location.byteRange.start",
    "byte_end": "location.byteRange.end",
    "label": "infoType.name",
    "text": "quote",
}
PRODUCERS = {
    "azure": Producer(_AZURE, "grapheme"),
    "azure-python": Producer(_AZURE),
    "azure-dotnet": Producer(_AZURE, "utf16"),
    "comprehend": Producer({"start": "BeginOffset", "end": "EndOffset", "label": "Type"}),
    "dlp": Producer(_DLP, omits_zero=True),
    "presidio": Producer({"start": "start", "end": "end", "label": "entity_type"}),
    "spacy": Producer(
        {"start": "start_char start", "end": "end_char end", "label": "label_ label", "text": "text"}
    ),
    "huggingface": Producer({"start": "start", "end": "end", "label": "entity_group entity"}),
    "spark-nlp": Producer(
        {"start": "begin", "end": "end", "label": "metadata.entity", "text": "result"},
        "utf16",
        inclusive=True,
    ),
}
_ANYONE = Producer(
    {
        "start": "start_char start offset",
        "end": "end_char end",
        "length": "length",
        "label": "label category entity_type",
        "text": "text content",
    },
    unit=None,
)


def _loosely(name: str) -> str:
    """`codepointRange`, `codepoint_range` and `CodepointRange` are one name."""
    return name.lower().replace("_", "")


@dataclass(frozen=True)
class Layout:
    """Where each role is. The two numbers of a pair have the empty path."""

    paths: Mapping[str, Path]
    unit: str
    #: Whether the unit is only a guess, which each span's text must confirm.
    unit_guessed: bool = False


@dataclass(frozen=True)
class SpanRules:
    """The options of `textmill.spans` that say how to read one span."""

    producer_name: str | None = None
    fields: Mapping[str, str | None] = field(default_factory=dict)
    unit: str | None = None
    base: int = 0
    inclusive: bool = False
    relocate: bool = True

    @property
    def producer(self) -> Producer:
        return PRODUCERS[self.producer_name] if self.producer_name else _ANYONE

    def layout_of_lists(self, kind: pa.DataType) -> Layout:
        if pa.types.is_null(kind) or (arrays.is_list(kind) and pa.types.is_null(kind.value_type)):
            return Layout({"start": (), "end": ()}, "codepoint")
        element = kind.value_type if arrays.is_list(kind) else kind
        if not arrays.is_list(kind) or not (pa.types.is_struct(element) or arrays.is_list(element)):
            raise WrongTypeError(
                f"A column of spans holds lists of structs or of [start, end] pairs, not {kind}."
            )
        if arrays.is_list(element):
            _check_position("start", element.value_type)
            return self._with_unit({"start": (), "end": ()})
        if Scope.of(element).names == ["_1", "_2"] and not self.fields:  # How Spark stores a tuple.
            return self._with_unit({"start": ("_1",), "end": ("_2",)})
        return self.layout(Scope.of(element))

    def layout(self, scope: Scope, keys: tuple[Path, ...] = ()) -> Layout:
        given = {
            role: scope.find("span field", name, _loosely, maps=True)
            for role, name in self.fields.items()
            if name is not None
        }
        paths = dict(given)
        for role, names in {"column": "column", **self.producer.names}.items():
            if role not in self.fields:
                found = (scope.search(name, _loosely, maps=True) for name in names.split())
                if path := next(
                    (path for path in found if path and path not in (*keys, *given.values())), None
                ):
                    paths[role] = path
        if "length" in paths and "end" in paths:
            del paths["end" if "length" in given else "length"]
        placed = "start" in paths or self.producer.omits_zero
        if not (placed and paths.keys() & {"end", "length", "byte_end"}):
            missing = "end" if placed else "start"
            raise UsageError(
                f"The spans have no field for their {missing}: their fields are {listing(scope.names)}. "
                f'Name it, as in fields={{"{missing}": "..."}}, or name their producer=.'
            )
        for role, path in paths.items():
            if role in _POSITIONS:
                _check_position(role, scope.type_at(path))
            elif pa.types.is_nested(arrays.value_type(scope.type_at(path))):
                raise WrongTypeError(
                    f"The spans' {role} is {'.'.join(path)!r}, which holds {scope.type_at(path)}, not text."
                )
        return self._with_unit(paths)

    def _with_unit(self, paths: Mapping[str, Path]) -> Layout:
        unit = self.unit or self.producer.unit
        if unit is None and "text" not in paths:
            raise UsageError(
                "These spans do not carry their text, so nothing would notice offsets in the wrong unit. "
                'Say unit="codepoint", "utf16", "byte" or "grapheme", or name their producer=.'
            )
        return Layout(paths, unit or "codepoint", unit_guessed=unit is None)


def _check_position(role: str, kind: pa.DataType) -> None:
    kind = arrays.value_type(kind)
    if not (
        is_text(kind) or pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    ):
        raise WrongTypeError(f"The spans' {role} must hold whole numbers, not {kind}.")
