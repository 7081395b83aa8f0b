"""What the command prints: options spelled as its user would type them, and data made harmless."""

import re
import sys
from collections.abc import Iterable
from contextlib import suppress

from textmill.cli.options import COMMON, READING, STEP_OPTIONS, Kind, reading_name

# A keyword argument in a message, such as unit= or unmatched="ignore". Not a folder such as key=1/.
_ARGUMENT = re.compile(r"""(?<![^\s(`])([a-z_]+)=("[^"]*"|'[^']*'|True|False|\{[^{}]*\}|\d\b|(?![\w/]))""")
_MAPPED = re.compile(r"""["']([^"']+)["']: ["']?([^"',}]*)""")
# Control codes, line separators, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, keep: str = "") -> str:
    """The text with escapes in place of whatever a terminal would obey."""
    return _UNPRINTABLE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def say(*lines: str) -> None:
    if sys.stderr is not None:
        with suppress(OSError):
            print("\n".join(map(printable, lines)), file=sys.stderr, flush=True)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("ch") else "s")


def noted(notes: Iterable[str]) -> list[str]:
    """What the readers left out of the input."""
    return [spelled(note, in_recipe=False) for note in notes]


def about_file(message: str, file: str) -> str:
    """A reader's message, with its options named for the file that it is about."""
    names = {option.name for option in READING}
    return _ARGUMENT.sub(
        lambda found: f"{reading_name(file, found[1])}={found[2]}" if found[1] in names else found[0], message
    )


def spelled(message: str, *, in_recipe: bool) -> str:
    """A message of the library's, with flags or recipe keys in place of Python's keyword arguments."""

    def spell(found: re.Match[str]) -> str:
        name, value = found.groups()
        option = COMMON.get(name) or STEP_OPTIONS.get(name)
        if option is None:
            return found[0]
        if in_recipe and name not in COMMON:
            value = {"True": "true", "False": "false"}.get(value, value)
            if value.startswith("{"):
                value = value.replace('": ', '" = ').replace("': ", "' = ").replace("None", "false")
            return f"`{name} = {value}`" if value else f"`{name}`"
        if value == "False" or (not value and option.kind is Kind.OFF):
            return f"--no-{option.flag[2:]}"
        if value.startswith("{") and (pairs := _MAPPED.findall(value)):
            return " ".join(f"{option.flag} {key}={each.replace('None', '')}" for key, each in pairs)
        bare = value.strip("\"'")
        return option.flag if value in ("", "True") else f"{option.flag} {bare if bare.isalnum() else value}"

    return _ARGUMENT.sub(spell, message)
