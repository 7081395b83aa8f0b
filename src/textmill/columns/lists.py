"""A list for each row, as extract, find and mask's report give."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from textmill.columns import arrays
from textmill.columns.arrays import Flags, Ints
from textmill.columns.strings import Strings


@dataclass(frozen=True, repr=False)
class Lists:
    #: The elements of all lists: texts, or the fields of structs.
    values: Strings | Mapping[str, Strings | pa.Array]
    #: Each element's row, in order.
    rows: Ints
    count: int
    valid: Flags | None

    def to_arrow(self, text_type: pa.DataType) -> pa.Array:
        """Lists of views have wide offsets, since that is the layout which Polars takes without a copy."""
        if isinstance(self.values, Strings):
            values = self.values.to_arrow(text_type)
        else:
            fields = [
                each.to_arrow(text_type) if isinstance(each, Strings) else each
                for each in self.values.values()
            ]
            values = pa.StructArray.from_arrays(fields, list(self.values))
        bounds = arrays.group_bounds(self.rows, self.count)
        wide = text_type == arrays.STRING_VIEW
        kind = pa.large_list(values.type) if wide else pa.list_(values.type)
        buffers = [arrays.pack(self.valid), pa.py_buffer(bounds if wide else bounds.astype(np.int32))]
        return pa.Array.from_buffers(kind, self.count, buffers, children=[values])
