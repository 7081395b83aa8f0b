"""The style of every label."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from textmill import styles
from textmill.columns import Slices, Strings, arrays
from textmill.errors import UsageError, WrongTypeError
from textmill.matching.matches import Kept
from textmill.styles.constant import Constant
from textmill.styles.keep import Keep
from textmill.styles.stars import Stars
from textmill.styles.style import Edits, Hidden, Style

StyleLike = Style | str | Mapping[str, Style | str]


def _one_style(style: object) -> Style:
    if isinstance(style, Style):
        return style
    if isinstance(style, str):
        if (name := re.sub(r"\(.*\)$", "", style)).islower() and name in styles.__all__:
            raise UsageError(
                f"The style {name!r} is a plain text, which would be written in place of each match. "
                f"For the style of that name, pass textmill.styles.{name}(...)."
            )
        return Constant(style)
    hint = " For a function of your own, pass textmill.styles.custom(function)." if callable(style) else ""
    if (name := getattr(style, "__name__", "")) in styles.__all__:
        hint = f" Call it: {name}()."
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
        self._choices = {label: self._styles.index(each) for label, each in by_label.items()}
        self.needs_labels = bool(by_label) or default.needs_labels
        self.earlier = [style.earlier for style in self._styles if style.earlier is not None]
        self.kept = Kept(
            frozenset(label for label, each in by_label.items() if isinstance(each, Keep)),
            isinstance(default, Keep),
        )

    def edit(self, hidden: Hidden) -> Edits:
        spans = hidden.spans
        if not len(spans):
            return hidden.edits(spans.slices(hidden.leaves.text))
        if len(self._styles) == 1:
            return self._styles[0].edit(hidden)
        import pyarrow.compute as pc

        named = Strings.of(self._choices).to_arrow(pa.large_binary())
        places = arrays.to_ints(pc.index_in(spans.labels.to_arrow(pa.large_binary()), named).fill_null(-1))
        choices = np.array([*self._choices.values(), 0])[places]
        order, bounds = arrays.sort_by_group(choices[spans.ids], len(self._styles))
        starts, ends, piece_starts, piece_ends = (arrays.empty(len(order)) for _ in range(4))
        sources, size = [], 0
        for style, chosen in zip(self._styles, np.split(order, bounds[1:-1]), strict=True):
            if len(chosen):
                starts[chosen], ends[chosen], pieces = style.edit(hidden.take(chosen))
                piece_starts[chosen], piece_ends[chosen] = pieces.starts + size, pieces.ends + size
                sources.append(pieces.source)
                size += len(pieces.source)
        return Edits(starts, ends, Slices(np.concatenate(sources), piece_starts, piece_ends))
