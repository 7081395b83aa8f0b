"""`keywords`: every kind of source becomes a column of keys, and perhaps one of values."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from textmill import engines
from textmill.api.arguments import check_flags
from textmill.columns import Strings, arrays, is_text
from textmill.columns.formatting import to_strings
from textmill.engines.base import Column, Frame
from textmill.errors import DataError, UsageError, WrongTypeError
from textmill.finders.keywords import Keywords, check_key_count

_SEVERAL = (list, tuple, set, frozenset)
_Columns = tuple[pa.Array | pa.ChunkedArray, pa.Array | pa.ChunkedArray | None]


def keywords(
    source: Any,
    *,
    whole_words: bool = True,
    ignore_case: bool = False,
    any_whitespace: bool = False,
    key: str | None = None,
    value: str | None = None,
    header: bool | None = None,
) -> Keywords:
    """A finder for the keys of a dictionary: one pass, leftmost then longest.

    `source` is `{key: value}`, `{value: [keys]}`, a list of keys, a frame of any engine, or a
    file's path. A table's first two columns are key and value unless `key=` and `value=` name
    them; `header=` says whether a file's first row holds names.
    """
    check_flags(whole_words=whole_words, ignore_case=ignore_case, any_whitespace=any_whitespace)
    if isinstance(source, str | os.PathLike):
        from textmill.files import read_keywords

        source, key, value, header = (
            read_keywords(source, key=key, value=value, header=header),
            None,
            None,
            None,
        )
    adapted = engines.adapt(source)
    if header is not None or (not isinstance(adapted, Frame) and (key, value) != (None, None)):
        raise UsageError("key= and value= are for a frame or a file, and header= is for a file.")
    if isinstance(adapted, Frame):
        keys, values = _from_frame(adapted, key, value)
    elif isinstance(adapted, Column):
        keys, values = adapted.collect(), None
    else:
        keys, values = _from_python(source)
    return Keywords(
        _as_text("keys", keys),
        None if values is None else _as_text("values", values),
        whole_words,
        ignore_case,
        any_whitespace,
    )


def _from_frame(frame: Frame, key: str | None, value: str | None) -> _Columns:
    if frame.is_streaming:
        raise UsageError("A dictionary is read once, so it cannot be a stream.")
    named = [None if name is None else frame.column(name) for name in (key, value)]
    others = ((name,) for name in frame.names if (name,) not in named)
    paths = [path or next(others, None) for path in named]
    if paths[0] is None:
        raise UsageError("The dictionary's frame has no column for the keys.")
    keys, *values = frame.collect([path for path in paths if path])
    return keys, values[0] if values else None


def _from_python(source: object) -> _Columns:
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise WrongTypeError(
            "A dictionary is a mapping, a list of keys, a frame or a file's path, "
            f"not {type(source).__name__}."
        )
    keys = list(source)
    check_key_count(len(keys))
    if not isinstance(source, Mapping):
        return _array("keys", keys), None
    values = list(source.values())
    if values and all(isinstance(each, _SEVERAL) for each in values):
        keys, values = (
            [key for group in values for key in group],
            [value for value, group in source.items() for _ in group],
        )
    return _array("keys", keys), _array("values", values)


def _array(what: str, items: list[Any]) -> pa.Array:
    try:
        return pa.array(items, from_pandas=True)
    except UnicodeError:
        raise DataError(
            f"One of the dictionary's {what} holds a lone surrogate, which is not valid Unicode."
        ) from None
    except (pa.ArrowException, OverflowError, TypeError):
        kinds = ", ".join(sorted({type(item).__name__ for item in items}))
        raise WrongTypeError(f"The dictionary's {what} must all be text, but there are: {kinds}.") from None


def _as_text(what: str, column: pa.Array | pa.ChunkedArray) -> Strings:
    if not (is_text(column.type) or pa.types.is_integer(column.type)):
        raise WrongTypeError(f"The dictionary's {what} must be text or integers, not {column.type}.")
    check_key_count(len(column))
    text = to_strings(arrays.whole(column))
    # A copy, since the finder must not change if the source does.
    return Strings(text.data.copy(), text.offsets, text.valid)
