"""What has been asked for, checked as far as it can be without opening a file."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from textmill.errors import Option, UsageError
from textmill.recipes.steps import Step


@dataclass(frozen=True)
class Command:
    steps: list[Step]
    input: str
    options: Mapping[str, Any]
    recipe: Path | None = None

    def __post_init__(self) -> None:
        if "top" in self.options and (self.steps[-1].verb != "extract" or self.options["top"] < 1):
            raise UsageError(Option("top"), " takes a number above 0, and counts what extract finds.")
        for one, other in product(("top", "summary"), ("preview", "spark")):
            if one in self.options and other in self.options:
                raise UsageError(Option(one), " cannot go with ", Option(other), ".")

    @property
    def is_masking(self) -> bool:
        """If so, nothing that is printed may quote the data."""
        return any(step.hides for step in self.steps)

    def paths(self) -> list[Path]:
        """Everything that is read, the input first."""
        steps = [path for step in self.steps for path in step.paths()]
        return [Path(self.input), *steps, *([self.recipe] if self.recipe else [])]
