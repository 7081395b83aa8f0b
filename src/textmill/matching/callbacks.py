"""Call the caller's own functions on text that is to be hidden."""

import os
import threading
import traceback
from collections.abc import Callable
from typing import Any, TypeVar

from textmill.errors import DataError

R = TypeVar("R")


def call_privately(function: Callable[..., R], *arguments: object) -> R:
    """An exception may quote its arguments, so only its kind and its place are passed on."""
    try:
        return function(*arguments)
    except Exception as error:
        last = traceback.extract_tb(error.__traceback__)[-1]
        what = f"{type(error).__name__}, at line {last.lineno} of {last.filename}"
    raise DataError(f"Your function raised {what}. Its message is withheld, since it may quote the text.")


class Lock:
    """A re-entrant lock that a pickled copy and a forked child both find free."""

    def __init__(self) -> None:
        self._by_process: dict[int, threading.RLock] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Lock, ()

    def __enter__(self) -> None:
        self._by_process.setdefault(os.getpid(), threading.RLock()).acquire()

    def __exit__(self, *raised: object) -> None:
        self._by_process[os.getpid()].release()
