"""A text together with what else it reads as."""

from collections.abc import Callable

from textmill.columns import Ints, Strings
from textmill.matching.escapes import Escapes
from textmill.matching.matches import Aim, Matches

#: Takes some rows, and which of the text's they are; None if they are all.
Find = Callable[[Strings, Ints | None], Matches]


class Haystack:
    """What is to be hidden is looked for in the text as it stands, and again with its escapes decoded."""

    def __init__(self, text: Strings, aim: Aim) -> None:
        self.text, self._hiding = text, aim is Aim.HIDING
        self._escapes: Escapes | None = None

    def search(self, find: Find) -> list[Matches]:
        """The matches in each reading, with the rows and positions of the text."""
        found = [find(self.text, None)]
        if self._hiding and self._escapes is None:
            self._escapes = Escapes(self.text)
        if self._escapes is not None:
            found += [each.back(find(each.text, each.rows)) for each in self._escapes.readings]
        return list(map(self.whole, found))

    def whole(self, found: Matches) -> Matches:
        """Widened so that they cut none of the escapes that a search has met."""
        return found if self._escapes is None else self._escapes.whole(found)
