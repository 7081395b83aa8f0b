"""A dictionary as a finder. What it matches, and how, is settled when it meets a verb."""

from copy import copy
from typing import Any, NamedTuple

from textmill.columns import Slices, Strings
from textmill.errors import TextmillError
from textmill.finders.keywords.entries import KEYWORD, Entries, Listing
from textmill.matching.dictionary import Dictionary
from textmill.matching.forms import Form
from textmill.matching.matches import Aim, Finder, Matches


class Rules(NamedTuple):
    """The options of `keywords` that say what matches. None leaves one to the verb."""

    whole_words: bool
    loose: bool | None
    ignore_case: bool | None
    any_whitespace: bool | None
    keep_case: bool
    word_chars: str

    def form(self, hiding: bool) -> Form:
        loose = hiding if self.loose is None else self.loose
        return Form(
            "bare" if loose else "written",
            loose if self.ignore_case is None else self.ignore_case,
            loose if self.any_whitespace is None else self.any_whitespace,
            self.word_chars,
        )


class Keywords(Finder):
    """Made by `textmill.keywords`. A match's id is its key's row.

    It builds a matcher for `mask` and one for the other verbs, each when first asked. Threads that ask
    at once may each build one, and any will do.
    """

    def __init__(self, listing: Listing, rules: Rules) -> None:
        self._listing, self._rules = listing, rules
        self._built: tuple[Dictionary, Strings] | None = None
        self._hider: Finder | None = None
        usual = listing.usual
        self.private_labels = isinstance(usual, Entries) and usual.values is not None
        self.has_values = self.private_labels or listing.label is not None

    def __repr__(self) -> str:
        entries = next(each for each in self._listing if isinstance(each, Entries))
        return f"keywords(<{len(entries.keys):,} keys>)"

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_hider": None}

    @property
    def dictionary(self) -> Dictionary:
        return (self._built or self._build())[0]

    def prepared(self, aim: Aim) -> Finder:
        if aim is not Aim.HIDING:
            if self._built is None:
                self._build()
            return self
        if self._hider is None:
            from textmill.finders.keywords.hiding import Hider

            entries, rules = _usable(self._listing.hiding), self._rules
            self._hider = Hider(entries, self._listing.label or KEYWORD, rules.whole_words, rules.form(True))
        return self._hider

    def find(self, text: Strings, aim: Aim) -> Matches:
        if aim is Aim.HIDING:
            return self.prepared(aim).find(text, aim)
        dictionary, labels = self._built or self._build()
        found = dictionary.find(text, overlapping=aim is not Aim.FINAL)
        found.labels = labels
        return found

    def replacements(self, text: Strings, found: Matches) -> Slices:
        """What to write for each of this finder's own matches."""
        if not self._rules.keep_case:
            return found.labels.slices(found.ids)
        from textmill.finders.keywords.capitals import recased

        return recased(text, found, self.dictionary.keys)

    def _build(self) -> tuple[Dictionary, Strings]:
        entries, form = _usable(self._listing.usual), self._rules.form(False)
        dictionary = Dictionary(entries.keys, self._rules.whole_words, form)
        if dictionary.repeats:
            how = ", matching loosely" if self._rules.loose else ", ignoring case" * form.ignore_case
            entries.check_one_value_each(dictionary.firsts, how)
        self._built = dictionary, entries.labels(self._listing.label or KEYWORD)
        return self._built


def _usable(entries: Entries | TextmillError) -> Entries:
    if isinstance(entries, TextmillError):
        raise copy(entries)
    return entries
