"""The finder for hashtags."""

from textmill import kernels
from textmill.columns import Strings
from textmill.finders.tags import Tags
from textmill.matching.matches import Aim, Finder, Matches
from textmill.signatures import checked


class Hashtags(Tags):
    SIGNS, LABEL = "#＃", Strings.of(["HASHTAG"])

    def _scan(self, room: int, arguments: tuple[object, ...], aim: Aim) -> Matches:
        return Matches.record(room, kernels.tags.find_hashtags, *arguments, aim is Aim.HIDING)


@checked
def hashtags(*, sigil: bool = True) -> Finder:
    """Hashtags such as #topic, in any script, labelled HASHTAG.

    Args:
        sigil: Keep the sign in the match.

    >>> tm.extract(pa.array(["#café #1"]), tm.hashtags()).to_pylist()
    [['#café']]
    """
    return Hashtags(sigil)
