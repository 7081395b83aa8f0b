"""`register`: a verb as a function of Spark SQL."""

from collections.abc import Callable
from typing import Any

from textmill.errors import WrongTypeError, unknown
from textmill.signatures import exported


def register(spark: Any, name: str, verb: Callable[..., Any] | str, *args: Any, **options: Any) -> None:
    """Make `name(text)` in this session's SQL mean `verb(text, *args, **options)`.

    The columns in fill's `using=`, and a list column of spans, become further arguments, in that order.
    """
    if not (hasattr(spark, "udf") and isinstance(name, str) and name):
        raise WrongTypeError(
            'register takes a SparkSession, then a name, as in register(spark, "clean", replace, words).'
        )
    from textmill.engines.spark.columns import SqlArgument

    verbs = exported("verbs")
    function = verbs.get(verb) if isinstance(verb, str) else verb
    if function is None or function not in verbs.values():
        raise unknown("verb", getattr(verb, "__name__", verb), verbs)
    spark.udf.register(name, function(SqlArgument(), *args, **options))
