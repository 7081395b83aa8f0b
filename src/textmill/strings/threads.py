"""The pool that batches run on. It has as many threads as Arrow is set to use."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import pyarrow as pa

T = TypeVar("T")
R = TypeVar("R")


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "textmill")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # A child has none of its parent's threads.


def in_parallel(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """The results in order, or the first error. `function` must not call this with several items itself."""
    threads = pa.cpu_count()
    return list(
        _pool(threads).map(function, items) if threads > 1 and len(items) > 1 else map(function, items)
    )
