"""The finder `finder`, which asks a function of the caller's."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from numbers import Real
from operator import itemgetter
from typing import Any, cast

import numpy as np
import pyarrow as pa

from textmill.columns import Ints, Strings, arrays
from textmill.errors import DataError, WrongTypeError
from textmill.finders.source import Batch, Call, Finding, RowFinder, Source, Status
from textmill.finders.spans.layout import Layout, SpanRules
from textmill.finders.spans.locating import Columns, locate
from textmill.finders.spans.problems import Problem
from textmill.finders.spans.stated import Stated
from textmill.matching.callbacks import Lock, call_privately
from textmill.matching.matches import Aim, Matches, one_label
from textmill.matching.ruler import Ruler
from textmill.signatures import checked

#: What an object or a mapping may call each role. spaCy's `start` counts tokens, so it comes second.
_NAMES = {
    "start": ("start_char", "start"),
    "end": ("end_char", "end"),
    "label": ("label_", "entity_type", "entity_group", "label", "entity"),
    "text": ("text",),
}
_LAYOUT = Layout({role: (role,) for role in _NAMES}, "codepoint")
_SHAPE = "for each text a list of (start, end) or (start, end, label)"
_FAR = 1 << 53
# Few enough that a model's objects for them take little room, and die young, which Python's collector likes.
_TEXTS_IN_A_CALL = 1000

Detector = Callable[[list[str]], Iterable[Any]]


class Function(RowFinder, Source):
    def __init__(self, function: Detector, label: str) -> None:
        one_label(label)
        self._function, self._label = function, label
        self._lock = Lock()

    def __repr__(self) -> str:
        return "finder(<function>)"

    def attach(self, call: Call) -> Source:
        return self

    def search(self, batch: Batch, inputs: Sequence[pa.Array]) -> list[Finding]:
        bad: list[Finding] = []

        def find(text: Strings, rows: Ints | None) -> Matches:
            stated = self._stated(text, batch.aim is Aim.HIDING)
            located = locate(batch, batch.ruler if rows is None else Ruler(text), Columns(), stated)
            if rows is not None:
                located.bad.rows = rows[located.bad.rows]
            if batch.strict and len(located.bad):
                raise located.error(batch, " that your function gave", with_options=False)
            bad.append(Finding(located.bad, Status.BAD))
            return Matches.concatenate([located.placed, located.relocated])

        return [*map(Finding, batch.haystack.search(find)), *bad]

    def _stated(self, text: Strings, hiding: bool) -> Stated:
        rows = np.flatnonzero(text.sizes())
        answers = _Answers()
        for first in range(0, len(rows), _TEXTS_IN_A_CALL):
            asked = _in_python(text.take(rows[first : first + _TEXTS_IN_A_CALL]))
            count = len(asked)
            with self._lock:  # Few models are safe to call from several threads.
                lists = call_privately(_ask, self._function, asked) if hiding else _ask(self._function, asked)
            answers.add(lists, count)

        def read(role: str) -> pa.Array:
            if role in ("start", "end"):
                return _positions(answers.fields[role])
            return _texts(answers.fields[role], self._label if role == "label" else "")

        sizes = np.array(answers.sizes, np.int64)
        stated = Stated(SpanRules(), _LAYOUT, rows[arrays.owners_of(sizes.clip(0))], read)
        return stated.spoiling(Problem.UNDETECTED, rows[sizes < 0])


class _Answers:
    def __init__(self) -> None:
        #: How many spans each text has; -1 where the function gave None.
        self.sizes: list[int] = []
        self.fields: dict[str, list[Any]] = {role: [] for role in _NAMES}

    def add(self, lists: list[list[Any] | None] | None, count: int) -> None:
        if lists is None or len(lists) != count:
            given = "something else" if lists is None else f"{len(lists):,} lists for {count:,} texts"
            raise WrongTypeError(
                f"Your function gets a list of texts, and must return {_SHAPE}. It gave {given}."
            )
        self.sizes += [-1 if spans is None else len(spans) for spans in lists]
        spans = list(chain.from_iterable(filter(None, lists)))
        if not (set(map(type, spans)) <= {tuple, list} and set(map(len, spans)) in ({2}, {3})):
            spans = list(map(_fields, spans))
        for place, values in enumerate(self.fields.values()):
            values += (
                map(itemgetter(place), spans) if spans and place < len(spans[0]) else [None] * len(spans)
            )


def _in_python(text: Strings) -> list[str]:
    """Half a surrogate pair, which JSON can hold, is one code point on both sides."""
    if text.is_valid_utf8():
        return cast(list[str], text.to_arrow(pa.large_string()).to_numpy(zero_copy_only=False).tolist())
    with suppress(UnicodeError):
        return cast(list[str], text.to_list())
    raise DataError("A text is not valid UTF-8, so it cannot be given to your function.")


def _ask(function: Detector, texts: list[str]) -> list[list[Any] | None] | None:
    """All that may run the caller's code, generators included. None if the answer has another shape."""
    answer: object = function(texts)
    if not isinstance(answer, Iterable):
        return None
    if set(map(type, lists := list(answer))) <= {list}:
        return lists
    lists = [getattr(each, "ents", each) for each in lists]
    if not all(isinstance(each, Iterable | None) for each in lists):
        return None
    return [None if each is None else list(each) for each in lists]


def _fields(span: Any) -> tuple[Any, ...]:
    """Its start, end, label and text."""
    if isinstance(span, tuple | list | np.ndarray) and len(span) in (2, 3):
        return (*span, None, None)[: len(_NAMES)]
    fields = tuple(_field(span, names) for names in _NAMES.values())
    if callable(fields[0]) or (fields[0] is None and not isinstance(span, Mapping)):
        raise WrongTypeError(f"Your function must return {_SHAPE}. One span is a {type(span).__name__}.")
    return fields


def _field(span: Any, names: Sequence[str]) -> Any:
    for name in names:
        if (value := span.get(name) if isinstance(span, Mapping) else getattr(span, name, None)) is not None:
            return value
    return None


def _positions(values: list[Any]) -> pa.Array:
    """Null where one is no number that a text could reach."""
    if set(map(type, values)) <= {int} and -_FAR < min(values, default=0) <= max(values, default=0) < _FAR:
        return arrays.from_ints(np.array(values, np.int64))
    near = [float(at) if isinstance(at, Real) and at < _FAR and not at < -_FAR else None for at in values]
    return pa.array(near, pa.float64())


def _texts(values: list[Any], absent: str) -> pa.Array:
    if values.count(None) == len(values):
        return Strings.of([absent]).take(arrays.zeros(len(values))).to_arrow(pa.large_string())
    values = [absent if each is None else str(each) for each in values]
    places = {each: place for place, each in enumerate(dict.fromkeys(values))}
    ids = np.fromiter(map(places.__getitem__, values), np.int64, len(values))
    return Strings.of(places).take(ids).to_arrow(pa.large_string())


@checked
def finder(function: Detector, *, label: str = "REDACTED") -> RowFinder:
    """What a function of yours finds. Its spans are checked as those of any other tool are.

    Args:
        function: Takes a list of texts, and returns for each a list of `(start, end)`, `(start, end, label)`,
            or Presidio's or spaCy's objects, in code points.
        label: The label of a span that has none.

    >>> first_word = tm.finder(lambda texts: [[(0, text.index(" "))] for text in texts])
    >>> plain.mask("Zork called", first_word)
    '**** called'
    """
    if not callable(function):
        raise WrongTypeError(f"finder takes a function of a list of texts, not a {type(function).__name__}.")
    return Function(function, label)
