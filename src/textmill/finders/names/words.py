"""Turn a model's tagged tokens into names of whole words."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

_UNSPACED = "Han Hiragana Katakana Hangul Thai Lao Khmer Myanmar Tibetan".split()  # noqa: SIM905


class Token(NamedTuple):
    """One that is more likely than not a part of a name. Positions are in code points."""

    start: int
    end: int
    label: str
    #: Whether the model says that a new name starts here.
    begins: bool
    score: float


class Name(NamedTuple):
    start: int
    end: int
    label: str


@cache
def _word() -> Any:
    """Where a script sets no spaces, each character is a word. Invisible characters do not end one."""
    import regex

    unspaced = "".join(rf"\p{{{script}}}" for script in _UNSPACED)
    letter = rf"[[\w\p{{N}}]--[{unspaced}\ufe00-\ufe0f\u20e3]]"
    return regex.compile(rf"(?V1){letter}+(?:\p{{Cf}}+{letter}+)*|\w\p{{M}}*")


def names_in(text: str, tokens: Iterable[Token]) -> Iterator[Name]:
    """A word belongs to a name if any of its tokens does, and takes the label of the surest."""
    tokens = sorted(tokens)
    words = [found.span() for found in _word().finditer(text)] if tokens else []
    ends = [end for _, end in words]
    tagged: dict[int, list[Token]] = {}
    for token in tokens:
        place = bisect_right(ends, token.start)
        while place < len(words) and words[place][0] < token.end:
            tagged.setdefault(place, []).append(token)
            place += 1

    name = None
    for place, own in sorted(tagged.items()):
        (start, end), label = words[place], max(own, key=lambda token: token.score).label
        if name and name.label == label and place - 1 in tagged and _joins(text[name.end : start], own[0]):
            name = name._replace(end=end)
            continue
        yield from [name] if name else []
        name = Name(start, end, label)
    yield from [name] if name else []


def _joins(gap: str, token: Token) -> bool:
    """Whether a word goes on with the name before it, as in `O'Neill`, `Jean-Luc` and `J. Smith`."""
    return gap in ("'", "’", "-") or (not token.begins and gap.strip() in ("", ".", "&"))
