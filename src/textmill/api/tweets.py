"""The finders that follow twitter-text. A URL owns its characters: nothing else is found inside one."""

from textmill.api.arguments import check_flags
from textmill.finders.tweets import Cashtags, Hashtags, Mentions, Urls
from textmill.matching.matches import Finder


def mentions(*, sigil: bool = True, unicode: bool = False) -> Finder:
    """`@name`, labelled MENTION. `sigil=False` drops the `@`; `unicode=True` takes names in any script."""
    check_flags(sigil=sigil, unicode=unicode)
    return Mentions(sigil, unicode)


def hashtags(*, sigil: bool = True) -> Finder:
    """`#topic` in any script, labelled HASHTAG."""
    check_flags(sigil=sigil)
    return Hashtags(sigil)


def cashtags(*, sigil: bool = True) -> Finder:
    """`$AAPL` or `$BRK.B`, labelled CASHTAG."""
    check_flags(sigil=sigil)
    return Cashtags(sigil)


def urls() -> Finder:
    """Web addresses, with or without `http://`, labelled URL."""
    return Urls()
