"""The finder for cashtags."""

from textmill import kernels
from textmill.columns import Strings
from textmill.finders.tags import Tags
from textmill.matching.matches import Aim, Finder, Matches
from textmill.signatures import checked


class Cashtags(Tags):
    SIGNS, LABEL = "$", Strings.of(["CASHTAG"])

    def _scan(self, room: int, arguments: tuple[object, ...], aim: Aim) -> Matches:
        return Matches.record(room, kernels.tags.find_cashtags, *arguments, aim is Aim.HIDING)


@checked
def cashtags(*, sigil: bool = True) -> Finder:
    """Ticker symbols such as $AAPL and $BRK.B, labelled CASHTAG.

    Args:
        sigil: Keep the sign in the match.

    >>> tm.extract(pa.array(["$AAPL at $5"]), tm.cashtags()).to_pylist()
    [['$AAPL']]
    """
    return Cashtags(sigil)
