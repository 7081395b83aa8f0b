"""Styles as recipes and the command spell them, and the secret keys that some need."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import textmill as tm
from textmill.errors import Option, UsageError, listing, unknown
from textmill.recipes import keys, values

_LABELLED = re.compile(r"([^=:]+)=(.*)", re.DOTALL)


def style(words: Sequence[str], secret: Callable[[str], bytes]) -> Any:
    """One style, or a mapping from label to style."""
    by_label: dict[str | None, Any] = {}
    for word in words:
        label, named = found.groups() if (found := _LABELLED.fullmatch(word)) else (None, word)
        if label in by_label or (by_label and None in (label, *by_label)):
            raise UsageError(
                Option("style"),
                " takes one style for everything, or one for each label, as in PERSON=label. "
                "A label that is left out gets stars.",
            )
        by_label[label] = _one(named, secret)
    return by_label.get(None, by_label)


def _one(word: str, secret: Callable[[str], bytes]) -> Any:
    name, colon, rest = word.partition(":")
    if name == "constant" and colon:
        from textmill.styles.constant import Constant

        return Constant(rest)
    if name not in keys.styles():
        error = unknown("style", name, keys.styles())
        raise error.with_parts(error.parts, " Write a text of your own as constant:TEXT.")
    known, purpose = keys.options_of(keys.styles()[name]), keys.secret_of(keys.styles()[name])
    options = {}
    for pair in filter(None, rest.split(",")):
        option, _, value = pair.partition("=")
        if (option := option.strip().replace("-", "_")) not in known:  # Not quoted: it may be a secret key.
            raise UsageError(f"The options of {name} are: {listing(known)}.", *_where(purpose))
        options[option] = values.checked(known[option], values.from_word(known[option], value))
    secrets = [secret(purpose)] if purpose else []
    try:
        return getattr(tm.styles, name)(*secrets, **options)
    except UsageError as error:  # A style's options are no flags.
        raise error.with_parts(error.render()) from None


def read_secret(purpose: str, file: Path | None) -> bytes:
    """Never from an argument, which other users and the shell's history can see."""
    if file is not None:
        try:
            return file.read_bytes().rstrip(b"\r\n")
        except OSError as error:  # Its name is not shown: it may be the key itself, given by mistake.
            option = Option(f"{purpose}_key_file")
            raise UsageError("The file of ", option, f" cannot be read: {error.strerror}.") from None
    if not (secret := os.environ.get(keys.variable(purpose))):
        raise UsageError(f"There is no {purpose} key.", *_where(purpose))
    return os.fsencode(secret)


def _where(purpose: str | None) -> list[str | Option]:
    if purpose is None:
        return []
    start = f" The key comes from the environment variable {keys.variable(purpose)}, or from the file that "
    return [start, Option(f"{purpose}_key_file"), " names."]
