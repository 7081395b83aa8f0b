"""Send a job to Spark's Python workers."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from pickle import PicklingError
from typing import Any

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import functions as F
from pyspark.sql.utils import is_remote

from textmill._version import __version__
from textmill.engines.spark.types import WORDING, arrow_type, numbered
from textmill.errors import UsageError

#: Spark 3.5 and 4.0 have no `arrow_udf`.
HAS_ARROW_UDF = hasattr(F, "arrow_udf")
#: A Connect server's default limit on a message is 128 MiB, and the rest of the plan needs room.
CONNECT_LIMIT = 120 << 20


def _version_check() -> Callable[[], ImportError | None]:
    """A function that travels by value, and tells a worker without this textmill what to install."""
    version = __version__

    def mismatch() -> ImportError | None:
        try:
            import textmill

            if textmill.__version__ != version:
                raise ImportError(f"it has textmill {textmill.__version__}")
            import textmill.engines.worker
        except Exception as error:
            return ImportError(
                f"This Spark worker's Python cannot run textmill {version} ({error}). Install textmill "
                f"{version} on every worker, or send a packed environment with --archives."
            )
        return None

    mismatch.__annotations__ = {}
    return mismatch


class Parcel:
    """A job, or any other work for `textmill.engines.worker`, as plain bytes.

    Spark pickles the function that holds them by value. So it loads on a worker without textmill
    and can say what is wrong, and a worker that has met the job before does not build it again.
    """

    def __init__(self, work: Any, name: str) -> None:
        try:
            pickled = cloudpickle.dumps((work, WORDING.get()), protocol=5)
        except (TypeError, PicklingError) as error:
            raise UsageError(
                f"A function that {name} was given cannot be sent to Spark's workers ({error}). "
                "Make what it needs inside it."
            ) from None
        compressed = pa.compress(pickled, "zstd", asbytes=True)
        self.size = len(compressed)
        if is_remote() and self.size > CONNECT_LIMIT:
            raise UsageError(
                f"The dictionary takes {self.size / 2**20:,.0f} MiB compressed, and Spark Connect can send "
                f"{CONNECT_LIMIT / 2**20:,.0f} MiB. Use a smaller one, or a classic Spark session."
            )
        self._name = name
        self._contents = hashlib.sha256(compressed).digest(), len(pickled), compressed

    def udf(self, returns: Sequence[Any], entry: str = "on_arrays") -> Any:
        """A UDF with the job's inputs. Several results come as a struct, whose fields are named by place."""
        kind = returns[0] if len(returns) == 1 else numbered(returns, prefix="")
        if HAS_ARROW_UDF:
            return F.arrow_udf(self.function(entry, arrow_type(kind)), kind)
        return F.pandas_udf(self.function("on_series"), kind)

    def mapper(
        self, kept: int, returns: Sequence[Any]
    ) -> Callable[[Iterator[pa.RecordBatch]], Iterator[pa.RecordBatch]]:
        """For `mapInArrow`: the first `kept` columns pass through, and the others are the job's inputs."""
        call = self.function("on_batch", kept, list(map(arrow_type, returns)))
        return lambda batches: map(call, batches)

    def function(self, entry: str, *constants: Any) -> Callable[..., Any]:
        """Runs the work through one entry point of `textmill.engines.worker`."""
        contents, mismatch = self._contents, _version_check()
        held: list[Any] = []  # Each task has a copy of its own, which outlasts the worker's cache.

        def run(columns: Sequence[Any]) -> Any:
            """Gives an error instead of raising it, so that this frame is in no traceback."""
            if not held and (wrong := mismatch()):
                return wrong
            from textmill.engines import worker

            try:
                if not held:
                    held.append(worker.load(*contents))
                return getattr(worker, entry)(held[0], *constants, *columns)
            except Exception as error:
                return worker.discreet(error, *held)

        def call(*columns: Any) -> Any:
            result = run(columns)
            del columns  # Spark can print the variables of every frame in a traceback.
            if isinstance(result, Exception):
                raise result
            return result

        call.__name__ = call.__qualname__ = f"textmill_{self._name}"
        call.__annotations__ = run.__annotations__ = {}
        return call
