"""Work on as many threads as Arrow is set to use."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import pyarrow as pa

T = TypeVar("T")
R = TypeVar("R")


@cache
def _pool(threads: int) -> Any:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(threads, "textmill")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # A child has none of its parent's threads.


def in_parallel(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """The results in order, or the error of the first item that fails.

    The calling thread works too, so a call ends even while every thread of the pool is waiting for it.
    """
    helpers = min(pa.cpu_count(), len(items)) - 1
    if helpers < 1:
        return list(map(function, items))
    waiting = deque(enumerate(items))
    results: dict[int, R] = {}
    errors: dict[int, BaseException] = {}

    def work() -> None:
        while not errors:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[index] = function(item)
            except BaseException as error:
                errors[index] = error

    futures = [_pool(pa.cpu_count() - 1).submit(work) for _ in range(helpers)]
    work()
    for future in futures:
        if not future.cancel():
            future.result()
    if errors:
        raise errors[min(errors)]
    return [results.pop(index) for index in range(len(items))]
