"""Turns `--style` values into the library's styles."""

import os
import re
from typing import Any

import textmill as tm
from textmill.cli.command import Request
from textmill.cli.options import HASH_KEY_VARIABLE
from textmill.errors import UsageError, check_choice

_STYLES = ("stars", "label", "numbered", "hashed", "keep", "constant")
_LABELLED = re.compile(r"([^=:]+)=(.*)", re.DOTALL)


def style(request: Request) -> Any:
    """One style, or a mapping from label to style. None if none was asked for."""
    by_label: dict[str | None, Any] = {}
    for text in request.options.get("style", ()):
        label, named = found.groups() if (found := _LABELLED.fullmatch(text)) else (None, text)
        if label in by_label or (by_label and None in (label, *by_label)):
            raise UsageError(
                "style= takes one style for everything, or one for each label, as in PERSON=label. "
                "A label that is left out gets stars."
            )
        by_label[label] = _one(named, request)
    return by_label.get(None, by_label or None)


def _one(text: str, request: Request) -> Any:
    name, colon, argument = text.partition(":")
    if name not in _STYLES and not name.isalpha():
        raise UsageError(
            f"A style is one of {', '.join(_STYLES)}. Write a text of your own as constant:TEXT."
        )
    check_choice("style", name, _STYLES)
    if name == "constant":
        if not colon:
            raise UsageError("The style constant needs its text, as in constant:HIDDEN.")
        return argument
    if name == "stars":
        return tm.styles.stars(**_star_options(argument))
    if name == "hashed":
        return tm.styles.hashed(_hash_key(request, is_inline=bool(colon)))
    if colon:
        raise UsageError(f"The style {name} has no options.")
    return getattr(tm.styles, name)()


def _star_options(text: str) -> dict[str, Any]:
    options: dict[str, Any] = {}
    for pair in filter(None, text.split(",")):
        name, _, value = pair.partition("=")
        name = name.strip().replace("-", "_")
        check_choice("option of stars", name, ("char", "keep_first", "keep_last"))
        if name != "char" and not value.isdecimal():
            raise UsageError(f"{name} takes a whole number, as in stars:{name}=4.")
        options[name] = value if name == "char" else int(value)
    return options


def _hash_key(request: Request, *, is_inline: bool) -> bytes:
    """Never from an argument, which other users and the shell's history can see."""
    if not is_inline and "hash_key_file" in request.options:
        try:
            return request.path("hash_key_file").read_bytes().rstrip(b"\r\n")
        except OSError as error:  # Its name is not shown: it may be the key itself, given by mistake.
            raise UsageError(f"The file of hash_key_file= cannot be read: {error.strerror}.") from None
    if is_inline or not os.environ.get(HASH_KEY_VARIABLE):
        raise UsageError(
            f"The style hashed takes its key from the environment variable {HASH_KEY_VARIABLE}, "
            "or from the file that hash_key_file= names."
        )
    return os.fsencode(os.environ[HASH_KEY_VARIABLE])
