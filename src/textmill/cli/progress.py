"""A progress bar on a terminal, for work that lasts long enough to need one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from textmill.cli.messages import counted
from textmill.files.transfer import Transfer
from textmill.recipes.pipeline import Pipeline

_SECONDS_BEFORE = 1.0
_SECONDS_BETWEEN = 0.2


@contextmanager
def showing_progress(transfer: Transfer, pipeline: Pipeline) -> Iterator[None]:
    is_over = threading.Event()

    def show() -> None:
        if is_over.wait(_SECONDS_BEFORE):
            return
        from rich import progress
        from rich.console import Console

        bar = progress.Progress(
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TextColumn("{task.description}"),
            progress.TimeRemainingColumn(),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        )
        task = bar.add_task("", total=transfer.progress()[1])
        with bar:
            while not is_over.wait(_SECONDS_BETWEEN):
                rows = counted(pipeline.rows["read"], "row") if pipeline.rows else ""
                bar.update(task, completed=transfer.progress()[0], description=rows, refresh=True)

    thread = threading.Thread(target=show, daemon=True)
    thread.start()
    try:
        yield
    finally:
        is_over.set()
        thread.join()
