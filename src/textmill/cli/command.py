"""What has been asked for, checked as far as it can be without opening a file."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from textmill.cli.options import READING, VERBS, Kind, reading_name
from textmill.errors import UsageError, check_choice


@dataclass(frozen=True)
class Request:
    """One verb and the options that were given. Its paths are relative to `folder`."""

    verb: str
    options: Mapping[str, Any]
    folder: Path = Path()

    def __post_init__(self) -> None:
        given, known = self.options, VERBS[self.verb].options()
        for name, value in given.items():
            if known[name].choices:
                for each in value if known[name].kind is Kind.LIST else [value]:
                    check_choice(f"{name}= value", each, known[name].choices)
        if not self.columns and self.verb != "unescape" and "template" not in given:
            raise UsageError(
                f"{self.verb} needs column=" + (", or template=." if self.verb == "fill" else ".")
            )
        if self.verb == "replace" and "keywords" not in given:
            raise UsageError("replace needs keywords=, the dictionary's file.")
        if self.verb in ("mask", "extract") and not any(map(given.get, ("find", "keywords", "spans"))):
            raise UsageError(f"{self.verb} needs something to look for: find=, keywords= or spans=.")
        for group in VERBS[self.verb].groups:
            for option in group.options:
                if group.needs and option.name in given and group.needs not in given:
                    raise UsageError(f"{option.name}= has no use without {group.needs}=.")
        if "spans" in given and not self.keys and self.path("spans").suffix and self.path("spans").exists():
            raise UsageError("A file of spans needs on=, the column that joins it to the input.")
        if "template" in given and self.columns:
            raise UsageError("Give column= or template=, not both.")
        if not self.into and (self.verb == "extract" or "template" in given):
            raise UsageError(f"{self.verb} needs into=, the name of the new column.")
        if self.into and len(self.into) != len(self.columns) + ("template" in given):
            raise UsageError("Give one into= for each column=.")
        if given.get("explode") and len(self.into) > 1:
            raise UsageError("explode= takes one column at a time.")

    @property
    def columns(self) -> list[str]:
        return list(self.options.get("column", ()))

    @property
    def into(self) -> list[str]:
        return list(self.options.get("into", ()))

    @property
    def keys(self) -> dict[str, str]:
        """The join's columns in the input, each with its name in the span table."""
        return {
            own: other or own
            for own, _, other in (each.partition("=") for each in self.options.get("on", ()))
        }

    def some(self, *names: str) -> dict[str, Any]:
        return {name: self.options[name] for name in names if name in self.options}

    def pairs(self, name: str) -> dict[str, str]:
        parts = [each.partition("=") for each in self.options.get(name, ())]
        if not all(key and equals for key, equals, _ in parts):
            raise UsageError(f"{name}= takes a name, an equals sign and a value.")
        return {key: value for key, _, value in parts}

    def path(self, name: str) -> Path:
        return self.folder / os.path.expanduser(str(self.options[name]))

    def paths(self) -> list[Path]:
        names = ["keywords", "hash_key_file"] + ["spans"] * bool(self.keys)
        return [self.path(name) for name in self.some(*names)]


@dataclass(frozen=True)
class Command:
    requests: list[Request]
    input: str
    options: Mapping[str, Any]
    recipe: Path | None = None

    @property
    def is_masking(self) -> bool:
        """If so, nothing that is printed may quote the data."""
        return any(request.verb == "mask" for request in self.requests)

    def paths(self) -> list[Path]:
        """Everything that is read."""
        steps = [path for request in self.requests for path in request.paths()]
        return [Path(self.input), *steps, *([self.recipe] if self.recipe else [])]


def reading_options(options: Mapping[str, Any], file: str) -> dict[str, Any]:
    """The options that say how to read the input, the keywords or the spans, under the readers' names."""
    names = {reading_name(file, option.name): option.name for option in READING}
    reading = {names[name]: value for name, value in options.items() if name in names}
    if reading.get("delimiter") in ("tab", r"\t"):
        reading["delimiter"] = "\t"
    return reading
