"""`register`: a verb as a function of Spark SQL."""

from collections.abc import Callable
from typing import Any

from textmill.api import verbs
from textmill.api.templates import fill
from textmill.errors import WrongTypeError, unknown

_VERBS: dict[str, Callable[..., Any]] = {
    verb.__name__: verb
    for verb in (
        verbs.replace,
        verbs.mask,
        verbs.unescape_html,
        fill,
        verbs.extract,
        verbs.find,
        verbs.count,
        verbs.contains,
    )
}


def register(spark: Any, name: str, verb: Callable[..., Any] | str, *args: Any, **options: Any) -> None:
    """Make `name(text)` in this session's SQL mean `verb(text, *args, **options)`.

    The columns in fill's `using=`, and a list column of spans, become further arguments, in that order.
    """
    if not (hasattr(spark, "udf") and isinstance(name, str) and name):
        raise WrongTypeError(
            'register takes a SparkSession, then a name, as in register(spark, "clean", replace, words).'
        )
    from textmill.engines.spark.columns import SqlArgument

    function = _VERBS.get(verb) if isinstance(verb, str) else verb
    if function is None or function not in _VERBS.values():
        raise unknown("verb", getattr(verb, "__name__", verb), _VERBS)
    spark.udf.register(name, function(SqlArgument(), *args, **options))
