"""Write src/textmill/kernels/forms.json from the Unicode data in `unicodedata2` and `regex`.

Tokens made by `hashed(fold=True)` depend on these tables, and users store those tokens. So a newer
Unicode may add characters, but no character that has a form may get another. A test pins them.
"""

import json
import re
from itertools import pairwise
from pathlib import Path

import regex
import unicodedata2 as unicode

from textmill import kernels

# The marks that Latin, Greek and Cyrillic letters take, and those that strike out or enclose any letter.
ACCENT = regex.compile(
    "[\u0300-\u036f\u0483-\u0489\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\u2de0-\u2dff"
    "\ua66f-\ua672\ua674-\ua67d\ua69e\ua69f\ufe20-\ufe2f]"
)
INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
PICTURE = regex.compile(r"\p{Extended_Pictographic}")
WORD = regex.compile(r"[\p{L}\p{M}\p{N}]")
DASH = regex.compile(
    r"[\p{Dash}\u00b7\u2027\u30fb]"
)  # With the dots that part names in Chinese and Japanese.
# Letters that Unicode does not decompose: with a stroke or a hook, small capitals, and white on black.
DECORATED = re.compile(
    r"(LATIN|CYRILLIC) (SMALL|CAPITAL) LETTER (\w+) WITH .*"
    r"|(LATIN) LETTER SMALL (CAPITAL) (\w)|NEGATIVE \w+ (LATIN) (CAPITAL) LETTER (\w)"
)
SPELT = {
    **dict.fromkeys(
        "`\u00b4\u02b9\u02bb\u02bc\u02bd\u02be\u02bf\u05f3\u2018\u2019\u201b\u2032\ua78b\ua78c", "'"
    ),
    **dict.fromkeys("\u201c\u201d\u201e\u201f", '"'),
    **dict(zip("ßẞıæÆœŒðÐþÞəƏŀĿ", "ss SS i ae AE oe OE d D th TH e E l L".split(), strict=True)),  # noqa: SIM905
    "\u0640": "",  # Arabic's tatweel only stretches a word.
    "\u06cc": "\u064a",  # Persian keyboards have their own yeh and kaf.
    "\u06a9": "\u0643",
}


def undecorated(character):
    if match := DECORATED.fullmatch(unicode.name(character, "")):
        try:
            return unicode.lookup("{} {} LETTER {}".format(*filter(None, match.groups())))
        except KeyError:
            pass
    return character


def simpler(character):
    if character in SPELT:
        return SPELT[character]
    if ACCENT.match(character) or INVISIBLE.match(character):
        return ""
    if DASH.match(character):
        return "-"
    if unicode.category(character) in ("Nd", "Pc"):
        return str(unicode.decimal(character, "_"))
    decomposed = unicode.normalize("NFKD", character)
    if decomposed == character:
        return undecorated(character)
    return "".join(map(simpler, decomposed))


def bare(character):
    form = unicode.normalize("NFC", simpler(character))
    # A capital whose name hides its decoration has a small letter whose name shows it, or the reverse.
    for other, recase in ((character.lower(), str.upper), (character.upper(), str.lower)):
        if form == character and len(other) == 1 and recase(other) == character:
            form = recase(unicode.normalize("NFC", simpler(other)))
    return form if form == character else "".join(map(bare, form))


def breaks_words(character, form):
    """Whether a word ends at the character as it is written, though not at its form."""
    is_part = unicode.category(character)[0] in "LM" or unicode.category(character) == "Nd"
    stands_apart = (
        INVISIBLE.match(character)
        or PICTURE.match(character)
        or "<super>" in unicode.decomposition(character)
    )
    return (stands_apart or not is_part) and (not form or WORD.search(form))


def pairs(characters):
    """Each character and mark that compose, and what they give. Hangul composes by a formula."""
    composed = {
        parts: each
        for each in characters
        if len(parts := unicode.normalize("NFD", each)) > 1
        and unicode.normalize("NFC", parts) == each
        and not "\uac00" <= each <= "\ud7a3"
    }
    for parts, each in composed.items():
        for at in range(1, len(parts)):
            for size in (1, 2):
                first, second = (
                    unicode.normalize("NFC", part)
                    for part in (parts[:at] + parts[at + size :], parts[at : at + size])
                )
                if len(first + second) == 2 and unicode.normalize("NFC", first + second) == each:
                    yield first + second + each


def steps(characters):
    """Code points in order, each as its distance from the last."""
    return [after - before for before, after in pairwise([0, *map(ord, characters)])]


def table(characters, form):
    changed = {each: form(each) for each in characters if form(each) != each}
    return {"codes": steps(changed), "forms": "".join(f"{each}\0" for each in changed.values())}


def main():
    characters = [chr(code) for code in range(0x110000) if not 0xD800 <= code <= 0xDFFF]
    marks = [each for each in characters if unicode.combining(each)]
    changed = {each: form for each in characters if (form := bare(each)) != each}
    tables = {
        "source": f"Unicode Character Database {unicode.unidata_version}, (c) Unicode, Inc., "
        "under the Unicode License v3",
        "composed": table(characters, lambda each: unicode.normalize("NFC", each)),
        "bare": table(changed, changed.get),
        "breaks": steps(each for each, form in changed.items() if breaks_words(each, form)),
        "clings": steps(
            each for each, form in changed.items() if not form and unicode.category(each)[0] == "M"
        ),
        "marks": steps(marks),
        "mark_classes": [unicode.combining(each) for each in marks],
        "pairs": "".join(sorted(set(pairs(characters)))),
    }
    lines = ",\n".join(f'"{name}":{json.dumps(each, separators=(",", ":"))}' for name, each in tables.items())
    Path(kernels.__file__).with_name("forms.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
