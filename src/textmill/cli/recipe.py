"""Reads a TOML recipe: a list of `[[step]]` tables, each a verb and its options."""

import tomllib
from pathlib import Path
from typing import Any

from textmill.cli.command import Request
from textmill.cli.options import COMMON, VERBS, Kind, Option
from textmill.errors import UsageError, unknown

_SWITCH = (bool, "true or false")
_EXPECTED: dict[Kind, tuple[type, str]] = {
    Kind.TEXT: (str, "a text in quotes"),
    Kind.PATH: (str, "a path in quotes"),
    Kind.NUMBER: (int, "a whole number"),
    Kind.ON: _SWITCH,
    Kind.OFF: _SWITCH,
    Kind.EITHER: _SWITCH,
    Kind.LIST: (str, "a text in quotes, or a list of them"),
    Kind.PAIRS: (str, "a text in quotes, or a list or a table of them"),
}


def read_recipe(path: Path) -> list[Request]:
    content = _load(path)
    for key in content:
        if key != "step":
            raise UsageError(f"{path}: {unknown('key at the top named', key, ['step'])}")
    steps = content.get("step")
    if not steps or not isinstance(steps, list) or not all(isinstance(step, dict) for step in steps):
        raise UsageError(f"{path}: a recipe is one or more tables that each start with [[step]].")
    requests: list[Request] = []
    for number, step in enumerate(steps, 1):
        try:
            request = _request(step, path.parent)
            _check_offsets_hold(request, requests)
        except UsageError as error:
            raise UsageError(f"{path}, step {number}: {error}") from None
        requests.append(request)
    return requests


def _load(path: Path) -> dict[str, Any]:
    try:
        text = path.read_text("utf-8-sig")
        return tomllib.loads(text)
    except FileNotFoundError:
        raise UsageError(f"There is no recipe {str(path)!r}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: a recipe is TOML, and must be saved as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        looks_pasted = any(mark in text for mark in ("\xa0", "“", "”", "```"))
        hint = " Look for curly quotes, no-break spaces or a code fence." * looks_pasted
        raise UsageError(f"{path}: this is not valid TOML: {error}.{hint}") from None


def _request(step: dict[str, Any], folder: Path) -> Request:
    if "verb" not in step:
        raise UsageError(
            f'It has no verb. Add one such as verb = "replace". The verbs are {", ".join(VERBS)}.'
        )
    verb = str(step["verb"]).strip().lower().removesuffix("_html")
    if verb not in VERBS:
        raise unknown("verb", step["verb"], VERBS)
    known = VERBS[verb].options()
    options = {}
    for key, value in step.items():
        name = key.replace("-", "_")
        if name in COMMON:
            raise UsageError(f"{key!r} is for the whole run: pass {COMMON[name].flag} to the command.")
        if name in options:
            raise UsageError(f"{name!r} is given twice.")
        if name in known:
            options[name] = _checked(known[name], value)
        elif name != "verb":
            raise unknown(f"{verb} option", key, known)
    return Request(verb, options, folder)


def _checked(option: Option, value: object) -> object:
    """The value as the option's flag would have given it."""
    expected, description = _EXPECTED[option.kind]
    is_list = option.kind in (Kind.LIST, Kind.PAIRS)
    if option.kind is Kind.PAIRS and isinstance(value, dict):
        value = [
            f"{key}={each or ''}" if isinstance(each, str) or each is False else None
            for key, each in value.items()
        ]
    values = value if is_list and isinstance(value, list) else [value]
    if not values or any(type(each) is not expected for each in values):
        raise UsageError(f"{option.name}= takes {description}.")
    return values if is_list else value


def _check_offsets_hold(request: Request, earlier: list[Request]) -> None:
    """Offsets were measured on the text as it came, and point elsewhere once it has been rewritten."""
    if "spans" not in request.options:
        return
    columns = {name.strip().casefold() for name in request.columns}
    for number, step in enumerate(earlier, 1):
        written = {name.strip().casefold() for name in step.into or step.columns}
        if not written or columns & written:
            raise UsageError(
                f"Step {number} rewrites the text that these spans point into, which moves their offsets. "
                "Put this step first."
            )
