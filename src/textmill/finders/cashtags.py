"""The finder for cashtags."""

from textmill import kernels
from textmill.columns import Strings
from textmill.finders.tags import Tags
from textmill.matching.matches import Aim, Finder, Matches
from textmill.signatures import checked


class Cashtags(Tags):
    SIGNS, LABEL = "$", Strings.of(["CASHTAG"])

    def _scan(self, room: int, arguments: tuple[object, ...], aim: Aim) -> Matches:
        return Matches.record(room, kernels.tags.find_cashtags, *arguments)


@checked
def cashtags(*, sigil: bool = True) -> Finder:
    """`$AAPL` or `$BRK.B`, labelled CASHTAG."""
    return Cashtags(sigil)
