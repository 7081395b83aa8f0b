"""The finder `finder`, which asks a function of the caller's."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from numbers import Real
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa

from textmill.columns import Ints, Strings, arrays
from textmill.errors import DataError, WrongTypeError
from textmill.finders.source import Batch, Call, Finding, RowFinder, Source, Status
from textmill.finders.spans.layout import Layout, SpanRules
from textmill.finders.spans.locating import Columns, Located, locate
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
_FAR = 1 << 53
_SHAPE = "for each text a list of (start, end) or (start, end, label)"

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
            located = self._locate(batch, batch.ruler if rows is None else Ruler(text))
            if rows is not None:
                located.bad.rows = rows[located.bad.rows]
            if batch.strict and len(located.bad):
                raise located.error(batch, " that your function gave", with_options=False)
            bad.append(Finding(located.bad, Status.BAD))
            return Matches.concatenate([located.placed, located.relocated])

        return [*map(Finding, batch.haystack.search(find)), *bad]

    def _locate(self, batch: Batch, ruler: Ruler) -> Located:
        text = ruler.text
        rows = np.flatnonzero(text.sizes())
        if not text.is_valid_utf8():
            raise DataError("A text is not valid UTF-8, so it cannot be given to your function.")
        texts = (text if len(rows) == len(text) else text.take(rows)).to_arrow(pa.large_string())
        with self._lock:  # Few models are safe to call from several threads.
            asked = self._function, texts.to_numpy(zero_copy_only=False).tolist()
            lists = call_privately(_ask, *asked) if batch.aim is Aim.HIDING else _ask(*asked)
        if lists is None or len(lists) != len(rows):
            given = "something else" if lists is None else f"{len(lists):,} lists for {len(rows):,} texts"
            raise WrongTypeError(
                f"Your function gets a list of texts, and must return {_SHAPE}. It gave {given}."
            )
        return locate(batch, ruler, Columns(), self._stated(lists, rows))

    def _stated(self, lists: list[list[Any] | None], rows: Ints) -> Stated:
        sizes = np.array([-1 if spans is None else len(spans) for spans in lists], np.int64)
        spans = list(chain.from_iterable(filter(None, lists)))
        if not (set(map(type, spans)) <= {tuple, list} and set(map(len, spans)) in ({2}, {3})):
            spans = [_fields(span) for span in spans]
        roles = list(_NAMES)[: len(spans[0]) if spans else 2]

        def read(role: str) -> pa.Array:
            if role not in roles:
                return one_label(self._label).take(arrays.zeros(len(spans))).to_arrow(pa.large_string())
            values = list(map(itemgetter(roles.index(role)), spans))
            if role in ("start", "end"):
                return _positions(values)
            return _texts(values, self._label if role == "label" else "")

        layout = Layout({role: (role,) for role in (*roles, "label")}, "codepoint")
        stated = Stated(SpanRules(), layout, rows[arrays.owners_of(sizes.clip(0))], read)
        return stated.spoiling(Problem.UNDETECTED, rows[sizes < 0])


def _ask(function: Detector, texts: list[str]) -> list[list[Any] | None] | None:
    """All that may run the caller's code, generators included. None if the answer has another shape."""
    answer = function(texts) if texts else []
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
    read = span.get if isinstance(span, Mapping) else lambda name: getattr(span, name, None)
    fields = [
        next((value for name in names if (value := read(name)) is not None), None)
        for names in _NAMES.values()
    ]
    if callable(fields[0]) or (fields[0] is None and not isinstance(span, Mapping)):
        raise WrongTypeError(f"Your function must return {_SHAPE}. One span is a {type(span).__name__}.")
    return tuple(fields)


def _positions(values: list[Any]) -> pa.Array:
    """Null where one is no number that a text could reach."""
    if set(map(type, values)) <= {int} and max(map(abs, values), default=0) < _FAR:
        return arrays.from_ints(np.array(values, np.int64))
    return pa.array(
        [float(at) if isinstance(at, Real) and abs(at) < _FAR else None for at in values], pa.float64()
    )


def _texts(values: list[Any], absent: str) -> pa.Array:
    if set(map(type, values)) != {str}:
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
