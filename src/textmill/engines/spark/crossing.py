"""Send a job to Spark's Python workers."""

import hashlib
import pickle
from collections.abc import Callable, Iterator, Sequence
from itertools import repeat
from typing import Any

import pyarrow as pa
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.functions import PandasUDFType
from pyspark.sql.utils import is_remote

from textmill._version import __version__
from textmill.errors import UsageError
from textmill.jobs.job import Job

#: Spark 3.5 and 4.0 have no `arrow_udf`.
HAS_ARROW_UDF = hasattr(F, "arrow_udf")
#: A Connect server's default limit on a message is 128 MiB, and the rest of the plan needs room.
CONNECT_LIMIT = 120 << 20


def _shipped(job: Job, entry: str) -> Callable[..., Any]:
    """A function that runs `job` through one entry point of `textmill.engines.worker`.

    Spark pickles it by value, and the job inside it as plain bytes. So it loads on a worker
    without textmill and can say what is wrong, and a task that has met the job before skips it.
    """
    pickled = pickle.dumps(job, protocol=5)
    compressed = pa.compress(pickled, "zstd", asbytes=True)
    if is_remote() and len(compressed) > CONNECT_LIMIT:
        raise UsageError(
            f"The dictionary takes {len(compressed) / 2**20:,.0f} MiB compressed, and Spark Connect can send "
            f"{CONNECT_LIMIT / 2**20:,.0f} MiB. Use a smaller one, or a classic Spark session."
        )
    digest, size, version = hashlib.sha256(compressed).digest(), len(pickled), __version__

    def parcel() -> tuple[bytes, int, bytes]:  # A function, so that no repr shows the bytes.
        return digest, size, compressed

    def call(*columns: Any) -> Any:
        try:
            import textmill

            if textmill.__version__ != version:
                raise ImportError(f"it has textmill {textmill.__version__}")
            from textmill.engines import worker

            return getattr(worker, entry)(parcel(), columns)
        except ImportError as error:
            failure: Exception = ImportError(
                f"This Spark worker's Python cannot run textmill {version} ({error}). Install textmill=={version} "
                "on every worker, or send a packed environment with --archives."
            )
        except Exception as error:
            failure = error.with_traceback(None)
        # Spark can print the variables of every frame in a traceback, so none may hold text or a key.
        del columns
        failure.__context__ = None
        raise failure from None

    call.__name__ = call.__qualname__ = f"textmill_{job.name}"
    call.__annotations__ = {}
    return call


def udf(job: Job, returns: Sequence[Any]) -> Any:
    """A UDF with the job's inputs. Several results come as a struct, whose fields are named by place."""
    kind = (
        returns[0]
        if len(returns) == 1
        else T.StructType([T.StructField(str(place), each) for place, each in enumerate(returns)])
    )
    if HAS_ARROW_UDF:
        return F.arrow_udf(_shipped(job, "on_arrays"), kind)
    return F.pandas_udf(_shipped(job, "on_series"), kind, PandasUDFType.SCALAR)


def as_bytes(column: Any) -> Any:
    """A string column for a pandas UDF, which would otherwise fail on invalid UTF-8 and print it."""
    wrong_type = F.raise_error(
        F.concat(F.lit("textmill works on text, and this column holds "), F.typeof(column))
    )
    return F.when(
        F.typeof(column).rlike("^(string|void|(var)?char)"), column.cast("string").cast("binary")
    ).otherwise(wrong_type)


def batch_mapper(job: Job, kept: int) -> Callable[[Iterator[pa.RecordBatch]], Iterator[pa.RecordBatch]]:
    """For `mapInArrow`: the first `kept` columns pass through, and the job's results replace the others."""
    call = _shipped(job, "on_batch")
    return lambda batches: map(call, batches, repeat(kept))
