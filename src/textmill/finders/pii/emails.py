"""The kind `email`."""

from functools import cache

import numpy as np

from textmill import kernels
from textmill.finders.pii.rules import Rule, Scan

# A soft hyphen and the characters of no width, which a reader does not see.
_INVISIBLE = r"\xad\u200b-\u200d\u2060\ufeff"
_IMAGE = r"@\d(?:\.\d)?x\.(?:png|jpe?g|gif|svg|webp|avif)"
# Where words run on, a mention such as "@zork.blip" follows a letter too.
_MENTION = r"(?-i:[\u0e00-\U0003ffff])@.*\.[a-z]{4,}"
_REMOTE = r"\Agit@git(?:hub|lab)\.com"
_QUOTED = r'"[-+.\w][-+. \w]{0,63}"@(?:[-\w]+\.)+[A-Za-z]{2,}'
# As people write an address to keep it from harvesters.
_SPELT_OUT = r"[-+.\w]+ ?[(\[]at[)\]] ?(?:[-\w]+(?:\.| ?[(\[]dot[)\]] ?))+[a-z]{2,}"


def _letters(unspaced: bool) -> str:
    """The ranges of word characters beyond ASCII, in the scripts that set no spaces or in the others."""
    characters = kernels.characters
    flags = characters.classes()[0x80:0x20000] & (characters.WORD | characters.UNSPACED)
    held = flags == characters.WORD | characters.UNSPACED * unspaced
    edges = np.flatnonzero(np.diff(held, prepend=False, append=False)).reshape(-1, 2) + 0x80
    return "".join(f"{chr(start)}-{chr(end - 1)}" for start, end in edges.tolist())


@cache
def rules() -> list[Rule]:
    wide, unspaced = _letters(unspaced=False), f"[{_letters(unspaced=True)}]"
    # Nothing shows where a name in Chinese starts. It counts if a point or the sign makes it part of one.
    run_on = rf"{unspaced}{{1,6}}(?:(?:\.{unspaced}+)+|(?=@))"
    start = rf"(?<![A-Za-z0-9])[A-Za-z0-9_{wide}]|{run_on}"
    name = rf"(?:{start})(?:(?:[.．'’]|\.\.)?[-+%‐‑A-Za-z0-9_{wide}{_INVISIBLE}])*"
    host = rf"(?:[-‐‑A-Za-z0-9_{wide}{_INVISIBLE}]+[.．])+"
    # In one script, since a word of another may touch it.
    ending = rf"(?:[Xx][Nn]--[-A-Za-z0-9]+|[A-Za-z]{{2,}}|[{wide}]{{2,}})"
    shape = rf"{name}(?:#EXT#)?[@＠](?:{host}{ending}|\[[0-9.]{{7,15}}\])"
    return [
        Rule(shape, lambda found: found.ending(f"{_IMAGE}|{_MENTION}|{_REMOTE}", False), scan=Scan.TEXT),
        Rule(f"(?ai){_QUOTED}|{_SPELT_OUT}", scan=Scan.TEXT),
    ]
