"""The kind `email`."""

import re
from functools import cache

import numpy as np

from textmill.finders.pii.rules import Rule
from textmill.kernels import characters

# A soft hyphen and the characters of no width, which a reader does not see.
_INVISIBLE = r"\xad\u200b-\u200d\u2060\ufeff"
_FILE = r".*@\d(?:\.\d)?x\.(?:png|jpe?g|gif|svg|webp|avif)"


def _spaced_letters() -> str:
    """The ranges of word characters beyond ASCII, less those of scripts that set no spaces."""
    held = characters.classes()[0x80:0x20000] & (characters.WORD | characters.UNSPACED) == characters.WORD
    edges = np.flatnonzero(np.diff(held, prepend=False, append=False)).reshape(-1, 2) + 0x80
    return "".join(f"{re.escape(chr(start))}-{re.escape(chr(end - 1))}" for start, end in edges.tolist())


@cache
def rules() -> list[Rule]:
    wide = f"[{_spaced_letters()}]"
    letter = f"(?:[A-Za-z0-9]|{wide})"
    name = rf"(?:{letter}|_)(?:(?:[.．]|\.\.|['’])?(?:{letter}|[-_+%‐‑{_INVISIBLE}]))*"
    host = rf"(?:{letter}(?:[-_‐‑{_INVISIBLE}]*{letter})*[.．])+"
    # In one script, since a Korean particle may touch it.
    ending = rf"(?:[Xx][Nn]--[-A-Za-z0-9]+|[A-Za-z]{{2,}}|{wide}{{2,}})"
    shape = rf'(?:{name}|"[^"@\n,:]{{1,64}}")[@＠](?:{host}{ending}|\[[0-9.]{{7,15}}\])'
    return [Rule(shape, lambda found: found.spelt(_FILE, False), plain=False, overlapping=False)]
