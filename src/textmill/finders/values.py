"""The finder `values`."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from textmill.columns import Ints, Strings, arrays
from textmill.columns.formatting import is_binary, to_strings
from textmill.columns.paths import Each, Path, as_list, entries_of, field_at, outer_part
from textmill.errors import Option, UsageError
from textmill.finders.keywords.entries import Entries
from textmill.finders.own_values import OwnValues
from textmill.finders.source import Batch, Call, Finding, RowFinder, Source
from textmill.matching.matches import one_label
from textmill.signatures import checked

# In quotes of either kind, or a number. A quote that never closes runs to the end, so no text is read twice.
_ITEM = r"""["]((?:[^"\\]|\\.?)*+)"?|'((?:[^'\\]|\\.?)*+)'?|(\d[\d.]*+)"""


class Values(RowFinder):
    def __init__(self, names: Sequence[str], label: str) -> None:
        self._names, self._label = names, one_label(label)

    def __repr__(self) -> str:
        return f"values({self._names!r})"

    def attach(self, call: Call) -> Source:
        return _Attached(list(map(call.neighbour, self._names)), self._label)


class _Attached(Source):
    def __init__(self, paths: Sequence[Path], label: Strings) -> None:
        self.inputs = list(map(outer_part, paths))
        self._inner = [path[len(outer) :] for path, outer in zip(paths, self.inputs, strict=True)]
        self._label = label

    def search(self, batch: Batch, inputs: Sequence[pa.Array]) -> list[Finding]:
        leaves, every_row = batch.leaves, np.arange(batch.leaves.height)
        parts = [
            part
            for column, path in zip(inputs, self._inner, strict=True)
            for part in _texts(column, every_row, path)
        ]
        parts += [items for part in parts for items in _written_lists(*part)]
        if not parts:
            return []
        rows = Strings.of_fixed_size(np.concatenate([rows for _, rows in parts]))
        own = OwnValues(Entries(Strings.stack([text for text, _ in parts]), rows), leaves.height, batch.aim)
        groups = leaves.rows_of(np.arange(len(leaves.text)))
        found = batch.haystack.search(
            lambda text, chosen: own.find(text, groups if chosen is None else groups[chosen])
        )
        return [Finding(each.labelled(self._label)) for each in found]


def _texts(values: pa.Array, rows: Ints, path: Path) -> Iterator[tuple[Strings, Ints]]:
    """Every value at or under the path as text, and the rows that they are in."""
    values = (
        values
        if isinstance(values, pa.ExtensionArray) and not pa.types.is_nested(values.storage.type)
        else arrays.decoded(values)
    )
    kind = values.type
    if path and not isinstance(path[0], Each):
        yield from _texts(field_at(values, path[:1]), rows, path[1:])
    elif arrays.is_list(kind) or pa.types.is_map(kind):
        items, owners = entries_of(values)[1:] if pa.types.is_map(kind) else arrays.from_lists(values)
        yield from _texts(items, rows[owners], path[1:])
    elif pa.types.is_struct(kind):
        for field in values.flatten():
            yield from _texts(field, rows, ())
    elif pa.types.is_floating(kind):  # pandas makes floats of an id that stands beside a null.
        numbers = values.cast(pa.float64()).to_numpy(zero_copy_only=False)
        whole = (np.abs(numbers) < 2**63) & (numbers == np.floor(numbers))
        yield to_strings(arrays.from_ints(np.where(whole, numbers, 0).astype(np.int64), whole)), rows
        yield to_strings(values).only(np.isfinite(numbers)), rows
    else:
        yield to_strings(values), rows
        if pa.types.is_timestamp(kind):  # pandas and spreadsheets hold a date as its midnight.
            import pyarrow.compute as pc

            days = pc.if_else(pc.equal(pc.floor_temporal(values, unit="day"), values), values, None)
            yield to_strings(pc.strftime(days, "%Y-%m-%d")), rows
        elif is_binary(kind):  # Text that is stored as bytes.
            yield Strings.from_arrow(values.cast(pa.large_binary())), rows


def _written_lists(texts: Strings, rows: Ints) -> Iterator[tuple[Strings, Ints]]:
    """The items of the texts that are lists as JSON or Python writes them, as in a CSV file."""
    if not (texts.data == ord("[")).any():
        return
    lists = np.flatnonzero(
        (texts.sizes() > 0) & (texts.data.take(texts.offsets[:-1], mode="clip") == ord("["))
    )
    written = texts.take(lists).to_arrow(pa.large_binary()).to_pylist()
    items = [re.findall(_ITEM, each.decode(errors="replace"), re.DOTALL) for each in written]
    yield (
        Strings.of("".join(groups) for each in items for groups in each),
        rows[lists].repeat(list(map(len, items))),
    )


@checked
def values(column: str | Sequence[str], *, label: str = "VALUE") -> RowFinder:
    """The row's own value in another column, matched loosely and as whole words.

    Args:
        column: The column that holds each row's value, or its list of values.
        label: The label of every match.

    >>> tickets = pa.table({"name": ["Zork", "Blip"], "text": ["Dear ZORK, ask Blip", "Dear Blip"]})
    >>> tm.mask(tickets, tm.values("name"), column="text")["text"].to_pylist()
    ['Dear ****, ask Blip', 'Dear ****']
    """
    if not (names := as_list(column)):
        raise UsageError("values needs the name of a ", Option("column"), ".")
    return Values(names, label)
