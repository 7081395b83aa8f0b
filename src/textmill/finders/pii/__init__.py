"""The finder `pii`. The other modules here hold the rules of its kinds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, get_args

from textmill.columns import Strings
from textmill.errors import Option, UsageError, WrongTypeError, check_choice
from textmill.finders.pii import emails, numbers, phones, secrets
from textmill.finders.pii.cues import cue_for
from textmill.finders.pii.rulebook import Rulebook
from textmill.finders.pii.rules import Certainty, Rule
from textmill.matching.matches import Aim, Finder, Matches
from textmill.signatures import checked

# Where two kinds are as sure of the same stretch, the earlier gives the label.
Kind = Literal["secret", "email", "iban", "cn_id", "card", "us_ssn", "ip", "phone"]
_KINDS: tuple[Kind, ...] = get_args(Kind)
_LABELS = Strings.of(kind.upper() for kind in _KINDS)


def _rules_of(kind: Kind, regions: Sequence[str]) -> list[Rule]:
    if kind in ("email", "phone"):
        return emails.rules() if kind == "email" else phones.rules(regions)
    return secrets.SECRET if kind == "secret" else getattr(numbers, kind.upper())


@cache
def _rulebook(kinds: tuple[Kind, ...], regions: tuple[str, ...], hiding: bool) -> Rulebook:
    rules = ((_KINDS.index(kind), rule) for kind in kinds for rule in _rules_of(kind, regions))
    return Rulebook([each for each in rules if hiding or each[1].certainty is not Certainty.DOUBTFUL])


@dataclass(frozen=True)
class Pii(Finder):
    kinds: tuple[Kind, ...]
    regions: tuple[str, ...]

    def without(self, labels: frozenset[str]) -> Finder | None:
        others = tuple(kind for kind in self.kinds if kind.upper() not in labels)
        return Pii(others, self.regions) if others and others != self.kinds else None

    def cue(self, name: str) -> str | None:
        return cue_for(name, self.kinds)

    def find(self, text: Strings, aim: Aim) -> Matches:
        found = replace(_rulebook(self.kinds, self.regions, aim is Aim.HIDING).find(text), labels=_LABELS)
        return found.leftmost_longest() if aim is Aim.FINAL else found


def _listed(option: str, names: object) -> list[str]:
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not all(isinstance(name, str) for name in listed):
        raise WrongTypeError(Option(option), " must be a name or a list of names.")
    return list(map(str, listed))


@checked
def pii(kinds: Kind | Sequence[Kind] | None = None, *, regions: str | Sequence[str] = ()) -> Finder:
    """Personal data with a known shape: e-mail addresses, phone and card numbers, secrets and more.

    Each match is labelled with its kind, in capitals.

    Args:
        kinds: The kinds to find. By default, all.
        regions: Countries, by codes such as GB or DE, whose phone numbers are also found in national form
            with no word such as "phone" beside them.

    >>> text = pa.array(["zork@example.org, +1 202 555 0143"])
    >>> tm.mask(text, tm.pii(), style=tm.styles.label()).to_pylist()
    ['<EMAIL>, <PHONE>']
    """
    wanted = [kind.lower() for kind in _listed("kinds", _KINDS if kinds is None else kinds)]
    if not wanted:
        raise UsageError(Option("kinds"), " is empty, so nothing would be found. Leave it out to find all.")
    for kind in wanted:
        check_choice("kind of personal data", kind, sorted(_KINDS))
    codes = sorted({region.upper() for region in _listed("regions", regions)})
    if "UK" in codes:
        raise UsageError("There is no region 'UK'. The United Kingdom's code is 'GB'.")
    for code in codes:
        check_choice("region", code, sorted(phones.known_regions()))
    return Pii(tuple(kind for kind in _KINDS if kind in wanted), tuple(codes))
