"""Which field of a span means what, and in which unit, for each producer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import pyarrow as pa

from textmill.columns import arrays, is_text
from textmill.columns.paths import Path, Scope, dotted
from textmill.errors import Option, Part, UsageError, WrongTypeError, listing
from textmill.matching.ruler import OLD_GRAPHEME

ROLES = ("start", "end", "length", "label", "text", "column")
POSITIONS = ("start", "end", "length", "byte_start", "byte_end")
#: The roles in a span that is a list or a tuple.
ITEMS = ("start", "end", "label")
ProducerName = Literal[
    "azure",
    "azure-python",
    "azure-dotnet",
    "comprehend",
    "dlp",
    "presidio",
    "spacy",
    "huggingface",
    "spark-nlp",
]


@dataclass(frozen=True)
class Producer:
    #: For each role, the names to try, first name first.
    names: Mapping[str, str]
    unit: str | None = "codepoint"
    inclusive: bool = False
    #: Protocol buffers leave out a number that is 0.
    omits_zero: bool = False
    #: What it means by a grapheme.
    grapheme: str = "grapheme"


_AZURE = {"start": "offset", "length": "length", "label": "category", "text": "text"}
_DLP = {
    "start": "location.codepointRange.start",
    "end": "location.codepointRange.end",
    "byte_start": "location.byteRange.start",
    "byte_end": "location.byteRange.end",
    "label": "infoType.name",
    "text": "quote",
    "partial": "findingsTruncated result.findingsTruncated",
}
PRODUCERS = {
    "azure": Producer(_AZURE, "grapheme", grapheme=OLD_GRAPHEME),
    "azure-python": Producer(_AZURE, grapheme=OLD_GRAPHEME),
    "azure-dotnet": Producer(_AZURE, "utf16", grapheme=OLD_GRAPHEME),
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
        "start": "start_char start offset start_offset value.start",
        "end": "end_char end end_offset value.end",
        "length": "length",
        "label": "label category entity_type labels value.labels",
        "text": "text content value.text",
    },
    unit=None,
)


def field_spelling(name: str) -> str:
    """`codepointRange`, `codepoint_range` and `CodepointRange` are one name."""
    return name.lower().replace("_", "")


@dataclass(frozen=True)
class Layout:
    """Where each role is. In a span that is a list or a bare text, each has the empty path."""

    paths: Mapping[str, Path]
    unit: str
    #: Whether the unit is only a guess, which each span's text must confirm.
    unit_guessed: bool = False


#: For spans of which there are none, and so no fields.
NO_FIELDS = Layout({"start": (), "end": ()}, "codepoint")


@dataclass(frozen=True)
class SpanRules:
    """The options of `textmill.spans` that say how to read one span."""

    producer_name: str | None = None
    fields: Mapping[str, str | None] = field(default_factory=dict)
    unit: str | None = None
    base: int = 0
    inclusive: bool = False
    relocate: bool = True
    every_row: bool = False

    @property
    def producer(self) -> Producer:
        return PRODUCERS[self.producer_name] if self.producer_name else _ANYONE

    @property
    def text_only(self) -> bool:
        """Whether spans have no position, so that each means every occurrence of its text."""
        return self.fields.get("start", "") is None

    def layout_of_lists(self, kind: pa.DataType) -> Layout:
        element = kind.value_type if arrays.is_list(kind) else kind
        if pa.types.is_null(element):
            return NO_FIELDS
        if arrays.is_list(kind) and is_text(element) and self.text_only:
            return self._with_unit({"text": ()})
        if not arrays.is_list(kind) or not (pa.types.is_struct(element) or arrays.is_list(element)):
            raise WrongTypeError(
                f"A column of spans holds lists of structs or of [start, end] pairs, not {kind}."
            )
        if arrays.is_list(element) and self.text_only:
            raise WrongTypeError("A span with no position is a text, or a struct with a field for its text.")
        if arrays.is_list(element):
            _check_position("start", element.value_type)
            return self._with_unit(dict.fromkeys(ITEMS[: 2 + is_text(element.value_type)], ()))
        names = Scope.of(element).names
        if names in (["_1", "_2"], ["_1", "_2", "_3"]) and not self.fields:  # How Spark stores a tuple.
            return self._with_unit({role: (name,) for role, name in zip(ITEMS, names, strict=False)})
        return self.layout(Scope.of(element))

    def layout(self, scope: Scope, keys: tuple[Path, ...] = ()) -> Layout:
        given = {
            role: scope.find("span field", name, field_spelling, maps=True)
            for role, name in self.fields.items()
            if name is not None
        }
        paths = dict(given)
        for role, names in {"column": "column", **self.producer.names}.items():
            if role not in self.fields:
                found = (scope.search(name, field_spelling, maps=True) for name in names.split())
                if path := next(
                    (path for path in found if path and path not in (*keys, *given.values())), None
                ):
                    paths[role] = path
        if self.text_only:
            paths = {role: path for role, path in paths.items() if role not in POSITIONS}
        elif "length" in paths and "end" in paths:
            del paths["end" if "length" in given else "length"]
        self._check_complete(paths, scope)
        for role, path in paths.items():
            _check_type(role, path, scope.type_at(path))
        return self._with_unit(paths)

    def _check_complete(self, paths: Mapping[str, Path], scope: Scope) -> None:
        if self.text_only:
            missing = None if "text" in paths else "text"
        elif "start" in paths or self.producer.omits_zero:
            missing = None if paths.keys() & {"end", "length", "byte_end"} else "end"
        else:
            missing = "start"
        if missing:
            unplaced: Part = [" For spans with no position, say ", Option("fields", {"start": None}), "."]
            raise UsageError(
                f"The spans have no field for their {missing}: their fields are {listing(scope.names)}. ",
                [
                    "Name it, as in ",
                    Option("fields", {missing: "..."}),
                    ", or name their ",
                    Option("producer"),
                    ".",
                ],
                unplaced if missing == "start" and "text" in paths else [],
            )

    def _with_unit(self, paths: Mapping[str, Path]) -> Layout:
        unit = self.unit or self.producer.unit
        if unit is None and "text" not in paths:
            raise UsageError(
                "These spans do not carry their text, so nothing would notice offsets in the wrong "
                "unit. Say ",
                [Option("unit", "codepoint"), ' (or "utf16", "byte" or "grapheme"), or name their '],
                [Option("producer"), "."],
            )
        meant = self.producer.grapheme if unit == "grapheme" else unit
        return Layout(paths, meant or "codepoint", unit_guessed=unit is None)


def _check_type(role: str, path: Path, kind: pa.DataType) -> None:
    if role in POSITIONS:
        _check_position(role, kind)
    elif pa.types.is_nested(
        arrays.value_type(kind.value_type if role == "label" and arrays.is_list(kind) else kind)
    ):
        raise WrongTypeError(f"The spans' {role} is {dotted(path)!r}, which holds {kind}, not text.")


def _check_position(role: str, kind: pa.DataType) -> None:
    kind = arrays.value_type(kind)
    if not (
        is_text(kind) or pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    ):
        raise WrongTypeError(f"The spans' {role} must hold whole numbers, not {kind}.")
