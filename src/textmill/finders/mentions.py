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

    SIGNS, LABEL, HIDDEN_IN_URLS = "@＠", Strings.of(["MENTION"]), True

    def _scan(self, room: int, arguments: tuple[object, ...], aim: Aim) -> Matches:
        return Matches.record(room, kernels.tags.find_mentions, *arguments, self.unicode, aim is Aim.HIDING)


@checked
def mentions(*, sigil: bool = True, unicode: bool = False) -> Finder:
    """`@name`, labelled MENTION. `sigil=False` drops the `@`; `unicode=True` takes names in any script."""
    return Mentions(sigil, unicode)
