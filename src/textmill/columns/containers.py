"""Texts inside Python's lists, tuples and dicts, whose shapes may differ from row to row.

A job is given a stand-in for such a column: for each row, a list of its texts, each with its path
and the nearest key on that path.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from textmill.columns import arrays
from textmill.columns.paths import Each, Path
from textmill.columns.strings import Strings

_LEAF = pa.field("textmill_leaf", pa.struct([(name, pa.large_string()) for name in ("path", "text", "key")]))
_LISTS = (list, tuple, set, frozenset, np.ndarray)
_EVERYTHING: Sequence[Path] = [()]
CONTAINERS = (dict, *_LISTS)


def is_stand_in(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.LargeListType) and kind.value_field.name == _LEAF.name


def _rewritten(value: Any, paths: Sequence[Path], at: str, rewrite: Callable[[str, str], str | None]) -> Any:
    """The value with `rewrite(path, text)` in place of each text at or under `paths`."""
    if isinstance(value, str):
        return rewrite(at, value) if () in paths else value
    if not paths or not isinstance(value, CONTAINERS) or not _may_hold_text(value):
        return value
    is_dict = isinstance(value, dict)
    keyed: Iterable[tuple[Any, Any]] = value.items() if isinstance(value, dict) else enumerate(value)
    items, changed = [], False
    for index, (key, item) in enumerate(keyed):
        steps = (key, Each()) if is_dict else (Each(),)
        onward = _EVERYTHING if () in paths else [path[1:] for path in paths if path[0] in steps]
        # Only a key that looks like a field's name is shown, since a map's keys may be personal.
        step = f".{key}" if isinstance(key, str) and key.isidentifier() else f"[{index}]"
        items.append(_rewritten(item, onward, at + step, rewrite))
        changed = changed or items[-1] is not item
    if not changed:
        return value
    if isinstance(value, np.ndarray):
        return np.array(items, object) if value.ndim > 1 else np.fromiter(items, object, len(items))
    if is_dict:
        return dict(zip(value, items, strict=True))
    return getattr(value, "_make", type(value))(items)


def _may_hold_text(container: Any) -> bool:
    return not isinstance(container, np.ndarray) or (container.ndim > 0 and container.dtype.kind in "OUT")


def stand_in(values: Iterable[Any], nulls: arrays.Flags, paths: Sequence[Path]) -> pa.Array:
    found: list[tuple[str, str, str]] = []
    bounds = [0]

    def note(at: str, text: str) -> str:
        found.append((at, text, at.rpartition(".")[2].partition("[")[0]))
        return text

    for value in values:
        _rewritten(value, paths, "", note)
        bounds.append(len(found))
    fields = [Strings.of(each[place] for each in found).to_arrow(pa.large_string()) for place in range(3)]
    leaves = pa.StructArray.from_arrays(fields, fields=list(_LEAF.type))
    buffers = [arrays.pack(~nulls), pa.py_buffer(np.array(bounds, np.int64))]
    return pa.Array.from_buffers(pa.large_list(_LEAF), len(nulls), buffers, children=[leaves])


def put_back(values: Iterable[Any], paths: Sequence[Path], result: pa.Array) -> list[Any]:
    """`values`, with the texts of what a job made of their stand-in."""
    texts = iter(Strings.from_arrow(arrays.items_of(result)[0].field(1)).to_list())

    def take(at: str, old: str) -> str | None:
        new = next(texts)
        return old if new == old else new

    return [_rewritten(value, paths, "", take) for value in values]


def field_of(value: Any, names: Path) -> Any:
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def with_field(value: Any, names: Path, new: Any) -> Any:
    """A copy of a dict with one field, at any depth, replaced or added. Nothing is added for a null."""
    if not isinstance(value, dict) or (new is None and field_of(value, names[:-1]) is None):
        return value
    return {**value, names[0]: with_field(value.get(names[0]), names[1:], new) if names[1:] else new}
