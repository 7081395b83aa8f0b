"""Reads a recipe: a list of `[[step]]` tables, each a verb and its options."""

import tomllib
from pathlib import Path
from typing import Any

from textmill.errors import UsageError, listing, unknown
from textmill.recipes import keys
from textmill.recipes.steps import Step


def read_recipe(path: Path) -> list[Step]:
    content = _load(path)
    if others := [key for key in content if key != "step"]:
        raise unknown("key at the top named", others[0], ["step"]).at(str(path))
    tables = content.get("step")
    if not tables or not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise UsageError(f"{path}: a recipe is one or more tables that each start with [[step]].")
    steps: list[Step] = []
    for number, table in enumerate(tables, 1):
        try:
            step = Step(_verb(table.pop("verb", None)), table, path.parent)
            _check_offsets_hold(step, steps)
        except UsageError as error:
            raise error.at(f"{path}, step {number}") from None
        steps.append(step)
    return steps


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


def _verb(name: object) -> str:
    if name is None:
        raise UsageError(
            f'It has no verb. Add one such as verb = "replace". They are {listing(keys.verbs())}.'
        )
    return keys.verb_named(str(name).strip().lower(), "verb")


def _check_offsets_hold(step: Step, earlier: list[Step]) -> None:
    """Offsets were measured on the text as it came, and point elsewhere once it has been rewritten."""

    def trails(names: list[str]) -> list[str]:
        return [name.strip().casefold() + "." for name in names]

    for number, other in enumerate(earlier if step.spans else (), 1):
        written = tuple(trails(other.names("into") or other.names("column")))
        if not written or any(name.startswith(written) for name in trails(step.names("column"))):
            raise UsageError(
                f"Step {number} rewrites the text that these spans point into, which moves their offsets. "
                "Put this step first."
            )
