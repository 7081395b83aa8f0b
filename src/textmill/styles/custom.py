"""The style `custom`."""

from collections.abc import Callable
from typing import Any

from textmill.columns import arrays
from textmill.errors import WrongTypeError
from textmill.matching.callbacks import Lock, call_privately
from textmill.signatures import checked
from textmill.styles.style import Edits, Hidden, Style, distinct, from_bytes


class Custom(Style):
    """Remembers its answers, so that a function which makes names up is consistent across batches."""

    def __init__(self, function: Callable[[str, str], str]) -> None:
        self._function = function
        self._written: dict[tuple[bytes, bytes], bytes] = {}
        self._lock = Lock()

    def __repr__(self) -> str:
        return "custom(<function>)"

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the answers, which hold hidden text."""
        return Custom, (self._function,)

    def edit(self, hidden: Hidden) -> Edits:
        spans = hidden.spans
        texts, text_ids = distinct(hidden.texts())
        labels = distinct(spans.labels)[0]
        encoded = arrays.from_ints(text_ids * len(labels) + spans.ids).dictionary_encode()
        places = (each.tolist() for each in divmod(arrays.to_ints(encoded.dictionary), len(labels)))
        pairs = [(texts[text], labels[label]) for text, label in zip(*places, strict=True)]
        with self._lock:
            if new := [pair for pair in pairs if pair not in self._written]:
                self._written.update(zip(new, _encoded(call_privately(self._ask, new)), strict=True))
            written = [self._written[pair] for pair in pairs]
        return hidden.edits(from_bytes(written).slices(arrays.to_ints(encoded.indices)))

    def _ask(self, pairs: list[tuple[bytes, bytes]]) -> list[str]:
        function = self._function
        return [
            function(text.decode("utf-8", "replace"), label.decode("utf-8", "replace"))
            for text, label in pairs
        ]


def _encoded(answers: list[str]) -> list[bytes]:
    if kinds := [kind for kind in set(map(type, answers)) if not issubclass(kind, str)]:
        raise WrongTypeError(f"The function of a custom style must return a str, not {kinds[0].__name__}.")
    return [answer.encode("utf-8", "replace") for answer in answers]


@checked
def custom(function: Callable[[str, str], str]) -> Style:
    """Whatever a function of yours returns.

    Args:
        function: Takes a match's text and label, once for each distinct pair, and returns the text to write.

    >>> initial = tm.styles.custom(lambda text, label: text[0] + ".")
    >>> plain.mask("ask Zork", tm.keywords(["Zork"]), style=initial)
    'ask Z.'
    """
    if not callable(function):
        raise WrongTypeError(
            f"custom takes a function of a text and a label, not a {type(function).__name__}."
        )
    return Custom(function)
