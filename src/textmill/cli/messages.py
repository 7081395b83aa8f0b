"""What the command prints: options spelled as its user would type them, and data made harmless."""

import json
import re
import shlex
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import TextIO

from textmill.errors import Option, Part, TextmillError
from textmill.recipes import keys

# Control codes, line separators, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, keep: str = "") -> str:
    """The text with escapes in place of whatever a terminal would obey."""
    return _UNPRINTABLE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def say(*lines: str) -> None:
    if sys.stderr is not None:
        with suppress(OSError):
            print("\n".join(map(printable, lines)), file=sys.stderr, flush=True)


def show(*items: object, soft_wrap: bool = True) -> None:
    """Prints texts and tables of `rich`, with escapes for what standard output cannot encode."""
    from rich.console import Console

    console = Console(highlight=False, soft_wrap=soft_wrap)
    with console.capture() as capture:
        console.print(*items, sep="\n")
    print(capture.get().encode(console.encoding, "backslashreplace").decode(console.encoding), flush=True)


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "es" if noun.endswith("ch") else "s")


def worded(message: TextmillError | Iterable[Part], *, discreet: bool, in_recipe: bool = False) -> str:
    """An error or a note. With `discreet`, it loses whatever quotes the data."""
    error = message if isinstance(message, TextmillError) else TextmillError(*message)
    return (error.discreet() if discreet else error).render(_as_key if in_recipe else _as_flag)


def _as_flag(option: Option) -> str:
    name, value = option
    flag = keys.flag(name)
    if isinstance(value, dict):
        return " ".join(f"{flag} {key}={each or ''}" for key, each in value.items())
    if value is False:
        return f"--no-{flag[2:]}"
    return flag if value is ... or value is True else f"{flag} {shlex.quote(str(value))}"


def _as_key(option: Option) -> str:
    name, value = option
    if name in keys.run_keys():
        return _as_flag(option)
    if isinstance(value, dict):
        pairs = ", ".join(f"{key} = {json.dumps(each or False)}" for key, each in value.items())
        return f"`{name} = {{ {pairs} }}`"
    return f"`{name}`" if value is ... else f"`{name} = {json.dumps(value, ensure_ascii=False)}`"
