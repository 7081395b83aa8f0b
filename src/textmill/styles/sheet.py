"""The style of every label."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textmill.columns import Flags, Ints, Slices, Strings, arrays
from textmill.errors import WrongTypeError
from textmill.styles.constant import Constant
from textmill.styles.keep import Keep
from textmill.styles.stars import Stars
from textmill.styles.style import Edits, Hidden, Style

StyleLike = Style | str | Mapping[str, Style | str]


def _one_style(style: object) -> Style:
    if isinstance(style, str):
        return Constant(style)
    if isinstance(style, Style):
        return style
    hint = f" Call it: {style.__name__}()." if callable(style) and hasattr(style, "__name__") else ""
    raise WrongTypeError(
        "A style is one of textmill.styles, a str, or a mapping from label to either; "
        f"not {type(style).__name__}.{hint}"
    )


class StyleSheet:
    def __init__(self, style: StyleLike) -> None:
        by_label = (
            {str(label): _one_style(each) for label, each in style.items()}
            if isinstance(style, Mapping)
            else {}
        )
        default = Stars() if isinstance(style, Mapping) else _one_style(style)
        self._styles = list(dict.fromkeys([default, *by_label.values()]))
        self._labels = Strings.of(by_label)
        self._choices = np.array([*(self._styles.index(each) for each in by_label.values()), 0])
        self.needs_labels = bool(by_label) or default.needs_labels

    def _choose(self, labels: Strings) -> Ints:
        if len(self._styles) == 1:
            return arrays.zeros(len(labels))
        places = pc.index_in(labels.to_arrow(pa.large_binary()), self._labels.to_arrow(pa.large_binary()))
        return self._choices[arrays.to_ints(places.fill_null(-1))]

    def keeps(self, labels: Strings) -> Flags:
        return np.array([isinstance(style, Keep) for style in self._styles])[self._choose(labels)]

    def edit(self, hidden: Hidden) -> Edits:
        if len(self._styles) == 1 or not len(hidden.ids):
            return self._styles[0].edit(hidden)
        order, bounds = arrays.sort_by_group(self._choose(hidden.labels)[hidden.ids], len(self._styles))
        starts, ends, piece_starts, piece_ends = (arrays.empty(len(order)) for _ in range(4))
        sources, size = [], 0
        for style, chosen in zip(self._styles, np.split(order, bounds[1:-1]), strict=True):
            if len(chosen):
                starts[chosen], ends[chosen], pieces = style.edit(hidden.take(chosen))
                piece_starts[chosen], piece_ends[chosen] = pieces.starts + size, pieces.ends + size
                sources.append(pieces.source)
                size += len(pieces.source)
        return Edits(starts, ends, Slices(np.concatenate(sources), piece_starts, piece_ends))
