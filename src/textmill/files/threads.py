"""Keeps reading, working and writing going at once, in flat memory."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

import pyarrow as pa

_T = TypeVar("_T")
_R = TypeVar("_R")
_ITEMS_AHEAD = 3
_SECONDS_TO_STOP = 0.5
_MOST_WORKERS = 8


def ahead(items: Iterable[_T]) -> Generator[_T, None, None]:
    """The same items, made in another thread while the caller is busy with earlier ones."""
    ready: queue.Queue[tuple[_T] | BaseException | None] = queue.Queue(_ITEMS_AHEAD)
    is_abandoned = False

    def make() -> None:
        try:
            for item in items:
                ready.put((item,))
                if is_abandoned:
                    return
            ready.put(None)
        except BaseException as error:
            ready.put(error)
        finally:
            if isinstance(items, Generator):
                items.close()

    thread = threading.Thread(target=make, daemon=True)
    thread.start()
    try:
        while (entry := ready.get()) is not None:
            if isinstance(entry, BaseException):
                raise entry
            yield entry[0]
    finally:
        is_abandoned = True
        with suppress(queue.Empty):
            while True:
                ready.get_nowait()
        thread.join(_SECONDS_TO_STOP)


def worker_count() -> int:
    """Each worker holds a few blocks, so a large machine does not use all its processors."""
    return int(min(pa.cpu_count(), _MOST_WORKERS))


def in_order(
    function: Callable[[_T], _R], items: Iterable[_T], on_exit: Callable[[], None] = lambda: None
) -> Generator[_R, None, None]:
    """`map` on several threads, which takes items only as fast as the caller takes results.

    It waits for the calls that have started, after telling them through `on_exit` that they may stop.
    """
    workers = worker_count()
    pool = ThreadPoolExecutor(workers, "textmill-files")
    running: deque[Future[_R]] = deque()
    try:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > workers + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        on_exit()
        pool.shutdown(cancel_futures=True)
