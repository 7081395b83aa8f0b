"""Recipes: steps that are written down, and run by the command or on a frame of any engine."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from textmill.recipes.steps import Step

Data = TypeVar("Data")


def recipe(path: str | os.PathLike[str]) -> Callable[[Data], Data]:
    """Read a TOML recipe as a function from frame to frame, for any engine.

    Its dictionaries, span tables and secret keys are read now, once.

    Args:
        path: The recipe. The paths inside it are relative to its folder.

    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "safe.toml")
    ...     _ = path.write_text('step = [{verb="mask", find="mentions"}]')
    ...     make_safe = tm.recipe(path)
    >>> make_safe(pa.table({"text": ["ask @zork"]})).to_pydict()
    {'text': ['ask *****']}
    """
    from textmill.recipes.toml import read_recipe

    steps = read_recipe(Path(path))
    return partial(_run, [step.load() for step in steps])


def _run(steps: list[Step], frame: Data) -> Data:
    for step in steps:
        frame = step(frame)
    return frame
