"""What mentions, hashtags and cashtags share. A URL owns its characters: no tag is found inside one."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from textmill import kernels
from textmill.columns import Strings, arrays
from textmill.finders.urls import find_urls
from textmill.matching.matches import Aim, Finder, Matches
from textmill.matching.prefixes import prefixes


@dataclass(frozen=True)
class Tags(Finder):
    """A sign and a name, outside any URL."""

    sigil: bool

    SIGNS: ClassVar[str]
    LABEL: ClassVar[Strings]
    HIDDEN_IN_URLS: ClassVar[bool] = False

    def find(self, text: Strings, aim: Aim) -> Matches:
        signs = prefixes(*(sign.encode() for sign in self.SIGNS)).positions(text.data)
        found = self._scan(len(signs), (kernels.characters.classes(), text.data, text.offsets, signs), aim)
        if not (aim is Aim.HIDING and self.HIDDEN_IN_URLS):
            found = _outside_urls(text, found)
        if not self.sigil:
            found.starts += np.maximum(found.ids, 1)
        return found.labelled(self.LABEL)

    @abstractmethod
    def _scan(self, room: int, arguments: tuple[object, ...], aim: Aim) -> Matches: ...


def _outside_urls(text: Strings, tags: Matches) -> Matches:
    suspects = arrays.empty(len(tags))
    count = kernels.tags.find_suspects(text.data, text.offsets, tags.rows, tags.starts, tags.ids, suspects)
    if not count or not len(urls := find_urls(text, suspects[:count])):
        return tags
    lines = tags.rows, tags.starts, tags.ends, tags.ids
    count = kernels.tags.drop_owned(urls.starts, urls.ends, *lines)
    return Matches(tags.rows[:count], tags.starts[:count], tags.ends[:count], tags.ids[:count])
