"""The finder for mentions."""

from dataclasses import dataclass

from textmill import kernels
from textmill.columns import Strings
from textmill.finders.tags import Tags
from textmill.matching.matches import Aim, Finder, Matches
from textmill.signatures import checked


@dataclass(frozen=True)
class Mentions(Tags):
    unicode: bool
    dotted: bool

    SIGNS, LABEL, HIDDEN_IN_URLS = "@＠", Strings.of(["MENTION"]), True

    def _scan(self, room: int, arguments: tuple[object, ...], aim: Aim) -> Matches:
        if aim is Aim.HIDING:
            return Matches.record(room, kernels.tags.find_mentions_to_hide, *arguments, self.unicode)
        return Matches.record(room, kernels.tags.find_mentions, *arguments, self.unicode, self.dotted)


@checked
def mentions(*, sigil: bool = True, unicode: bool = False, dotted: bool = False) -> Finder:
    """Mentions such as @name, labelled MENTION.

    Args:
        sigil: Keep the sign in the match.
        unicode: Take names in any script, as on Weibo.
        dotted: Take @zork.blip and @zork@example.org whole, as on Instagram, Bluesky and Mastodon.

    >>> tm.extract(pa.array(["ask @zork.blip."]), tm.mentions(dotted=True)).to_pylist()
    [['@zork.blip']]
    """
    return Mentions(sigil, unicode, dotted)
