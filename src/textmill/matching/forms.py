"""Which differences between texts do not count, and the tables that fold them away.

`scripts/form_tables.py` writes kernels/forms.json. Like the other Unicode tables it ships with textmill,
so that every Python gives the same answers.
"""

from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from textmill import kernels
from textmill.columns.arrays import Bytes, Ints

_HANGUL_VOWELS_AND_FINALS = np.r_[0x1161:0x1176, 0x11A8:0x11C3]
_SPACES = np.r_[0x09:0x0E, 0x20, 0x85, 0xA0, 0x1680, 0x2000:0x200B, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000]


class Form(NamedTuple):
    """`letters` is "written" (as they stand), "composed" (NFC), or "bare".

    Bare letters are those of NFKC with no accents or invisible characters, ASCII digits, and one
    kind of apostrophe and of dash. Among them, a dash or `_` counts as whitespace unless it is one
    of `word_chars`, and a word also ends between a letter and a digit.
    """

    letters: Literal["written", "composed", "bare"] = "written"
    ignore_case: bool = False
    any_whitespace: bool = False
    word_chars: str = ""

    @property
    def is_exact(self) -> bool:
        return self.letters == "written" and not self.ignore_case and not self.any_whitespace


EXACT, PLAIN, LOOSE = Form(), Form("bare"), Form("bare", True, True)


class Tables(NamedTuple):
    """The first arguments of `kernels.normalise.normalise`, which describes them."""

    entries: Ints
    pool: Bytes
    pairs: Ints
    gaps: Bytes
    options: int


def _stored() -> Any:
    return kernels.characters.stored("forms.json")


def _codes(text: str) -> Ints:
    return np.frombuffer(text.encode("utf-32-le"), "<u4").astype(np.int64)


def _listed(steps: list[int]) -> Ints:
    return np.array(steps, np.int64).cumsum()


@lru_cache(16)
def tables(form: Form) -> Tables:
    kernel = kernels.normalise
    entries = np.zeros(kernels.characters.CODE_POINTS, np.int64)
    # These get an entry although their letters may stay, and `rewritten` overrides it where they do not.
    others, pairs = [_SPACES[:0]], _SPACES[:0]
    rewritten: Any = {"codes": [], "forms": ""} if form.letters == "written" else _stored()[form.letters]
    if form.letters != "written":
        firsts, seconds, composed = _codes(_stored()["pairs"]).reshape(-1, 3).T
        pairs = (firsts << kernel.CODE_BITS | seconds) << kernel.CODE_BITS | composed
        marks = _listed(_stored()["marks"])
        others += [marks, seconds, _HANGUL_VOWELS_AND_FINALS]
        entries[marks] = _stored()["mark_classes"]
        entries[np.concatenate(others)] |= kernel.JOINS
    gaps = _gaps(form)
    if form.ignore_case:
        others.append(kernels.characters.cased())
    alone = np.concatenate([*others, gaps])
    codes = np.concatenate([alone, _listed(rewritten["codes"])])
    forms = np.concatenate([np.column_stack([alone, 0 * alone]).ravel(), _codes(rewritten["forms"])])
    if form.ignore_case:
        forms += kernels.characters.folds()[forms]
    forms[(forms == gaps[:, None]).any(axis=0)] = ord(" ")
    pool = _enter(entries, codes, forms, len(alone), form.any_whitespace)
    if form.letters == "bare":
        entries[_listed(_stored()["breaks"])] |= kernel.BREAKS
        entries[_listed(_stored()["clings"])] |= kernel.CLINGS | kernel.JOINS
    options = kernel.FOLDS * form.ignore_case | kernel.SQUEEZES * form.any_whitespace
    options |= kernel.COMPOSES * (form.letters != "written") | kernel.STRIPS * (form.letters == "bare")
    ascii_gaps = kernels.characters.ascii_set("".join(map(chr, gaps[gaps < 0x80])))
    return Tables(entries, pool, pairs, ascii_gaps, options)


def _gaps(form: Form) -> Ints:
    if not form.any_whitespace:
        return np.zeros(0, np.int64)
    signs = [sign for sign in "-_" if form.letters == "bare" and sign not in form.word_chars]
    return np.array([*_SPACES, *map(ord, signs)], np.int64)


def _enter(entries: Ints, codes: Ints, forms: Ints, overridden: int, squeezes: bool) -> Bytes:
    """Give each code its form, which ends at a zero in `forms`, and return the pool that holds them.

    The first `overridden` codes may stand again among the rest, which then hold.
    """
    kernel = kernels.normalise
    pool = np.frombuffer(forms.astype("<u4").tobytes().decode("utf-32-le").encode(), np.uint8)
    ends, last = np.flatnonzero(pool == 0), np.flatnonzero(forms == 0)
    sizes, lengths = np.diff(ends, prepend=-1) - 1, np.diff(last, prepend=-1) - 1
    joining = ((entries[forms] & kernel.JOINS != 0) | (forms == ord(" ")) & squeezes).cumsum()[last]
    made = (ends - sizes) << kernel.START_SHIFT | sizes << kernel.SIZE_SHIFT | kernel.REWRITTEN
    made |= kernel.JOINS * (np.diff(joining, prepend=0) > 0) | kernel.SEVERAL * (lengths > 1)
    made |= entries[codes] & kernel.MARK_CLASS
    entries[codes[:overridden]] = made[:overridden]
    entries[codes[overridden:]] = made[overridden:]
    return pool
