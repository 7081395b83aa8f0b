"""The `textmill` command. Nothing here loads Arrow before the arguments have been accepted."""

import atexit
import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from textmill.cli.arguments import parse
from textmill.cli.messages import say, worded
from textmill.errors import TextmillError, UsageError

DONE, BAD_DATA, BAD_USAGE = 0, 1, 2
# Parsed JSON is many objects with no cycles, and Python's default would go through them again and again.
_OBJECTS_BETWEEN_COLLECTIONS = 1_000_000
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


class _Stopped(KeyboardInterrupt):
    """Carries a signal's number up the stack, so that a partial output is removed on the way."""


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if argv is None:
        atexit.register(gc.freeze)  # Spares a last collection of all that has been loaded.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    is_masking = True
    try:
        with _stopping_on_signals():
            command = parse(words)
            if command is not None:
                is_masking = command.is_masking
                if argv is None and "spark" not in command.options:
                    _spare_pandas()
                from textmill.cli.running import run

                run(command)
            _flush()
    except TextmillError as error:
        say(f"textmill: {worded(error, discreet=is_masking, in_recipe=words[:1] == ['run'])}")
        return BAD_USAGE if isinstance(error, UsageError) else BAD_DATA
    except BrokenPipeError:  # The reader has all that it wants, as `head` does.
        _abandon_stdout()
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        say(f"textmill: {place}{os.strerror(error.errno) if error.errno else error}.")
        _abandon_stdout()
        return BAD_DATA
    except _Stopped as stop:
        say("textmill: stopped.")
        os._exit(128 + stop.args[0])  # Other threads may be deep in a kernel or a read.
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        # Other libraries quote the data in their messages.
        detail = "" if is_masking else f": {error}"
        say(f"textmill: unexpected {type(error).__name__}{detail}. PYTHONDEVMODE=1 shows where it arose.")
        return BAD_DATA
    return DONE


def _spare_pandas() -> None:
    """Arrow imports pandas to see if a value is pandas' own. None is, and that would double a short run."""
    import pyarrow

    class Absent:
        @staticmethod
        def find_spec(name: str, path: object = None, target: object = None) -> None:
            if name == "pandas":
                raise ModuleNotFoundError(name)

    sys.meta_path.insert(0, Absent)
    pyarrow.array([0])  # It looks once.
    sys.meta_path.remove(Absent)


def _flush() -> None:
    if sys.stdout is not None:  # It is None if it was closed when the process began.
        sys.stdout.flush()


def _abandon_stdout() -> None:
    """If standard output cannot be flushed, keep Python from trying again at exit and complaining."""
    try:
        _flush()
    except OSError:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _stopping_on_signals() -> Iterator[None]:
    def stop(number: int, frame: object) -> None:
        raise _Stopped(number)

    is_main = threading.current_thread() is threading.main_thread()
    # A signal that is ignored, as under nohup, stays ignored.
    numbers = [number for number in _STOP_SIGNALS if is_main and signal.getsignal(number) != signal.SIG_IGN]
    earlier = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
