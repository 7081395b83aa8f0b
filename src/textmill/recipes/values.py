"""Checks the values of keys, and gives them the form that the public functions take."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from textmill.errors import Option, UsageError, check_choice
from textmill.recipes import keys
from textmill.recipes.declarations import Parameter

_KINDS = {"bool": "true or false", "int": "a whole number", "float": "a number", "str": "a text in quotes"}


def from_word(key: Parameter, word: str) -> Any:
    """A typed word as the number or the truth value that it stands for, if the key takes one."""
    if "bool" in key.types:
        return {"true": True, "false": False}.get(word.lower(), word)
    for kind in (int, float):
        if kind.__name__ in key.types:
            with suppress(ValueError):
                return kind(word)
    return word


def normal(table: Mapping[str, Any]) -> dict[str, Any]:
    """Keys may be written with dashes, as flags are."""
    names = [name.replace("-", "_") for name in table]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UsageError(f"{twice[0]!r} is given twice.")
    return dict(zip(names, table.values(), strict=True))


def all_checked(table: Mapping[str, Any], known: keys.Keys, owner: str) -> dict[str, Any]:
    for name in table:
        if name not in known and name in keys.run_keys():
            raise UsageError(f"{name!r} is for the whole run: pass {keys.flag(name)} to the command.")
        check_choice(f"{owner} option", name, list(known))
    return {name: checked(known[name], value) for name, value in table.items()}


def checked(key: Parameter, value: Any) -> Any:
    """A table may also be written as a list of `NAME=VALUE`, which is how a command line gives it."""
    if "Mapping" in key.types and isinstance(value, dict):
        value = [f"{name}={_text(key, each)}" for name, each in value.items()]
    is_list = isinstance(value, list) and key.takes_several
    items = value if is_list else [value]
    for item in items or [None]:
        _check_item(key, item)
    if "Mapping" not in key.types or key.name == "style":
        return items if "Sequence" in key.types else value
    return value if key.takes_lone_text and not is_list else _table(key, items)


def _text(key: Parameter, value: Any) -> str:
    """TOML has no null, so `false` turns a name off."""
    if value is not False:
        _check_item(key, value)
    return str(value or "")


def _check_item(key: Parameter, item: Any) -> None:
    kinds = sorted(key.types & _KINDS.keys()) or ["str"]
    if type(item).__name__ not in kinds and not (type(item) is int and "float" in kinds):
        wanted = " or ".join(_KINDS[kind] for kind in kinds)
        raise UsageError(Option(key.name), f" takes {wanted}{', or several' if key.takes_several else ''}.")
    if key.choices and "Format" not in key.types:  # The readers know a format's other names.
        check_choice([Option(key.name), " value"], item, key.choices)


def _table(key: Parameter, items: list[str]) -> dict[str, str]:
    """If the key also takes a list, as `on` does, a name with no value stands for itself."""
    pairs = [item.partition("=") for item in items]
    if "Sequence" in key.types:
        return {name: value or name for name, _, value in pairs}
    if not all(name and equals for name, equals, _ in pairs):
        raise UsageError(Option(key.name), " takes a name, an equals sign and a value.")
    return {name: value for name, _, value in pairs}
