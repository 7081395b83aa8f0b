"""`register`: a verb as a function of SQL."""

from collections.abc import Callable
from typing import Any

from textmill.errors import WrongTypeError, unknown
from textmill.signatures import all_verbs, is_verb


def register(session: Any, /, name: str, verb: Callable[..., Any] | str, *args: Any, **options: Any) -> None:
    """Make `name(text)` in SQL mean `verb(text, *args, **options)`.

    The other columns that the verb reads, such as those in fill's `using=`, become further arguments.

    Args:
        session: A SparkSession, or a DuckDB connection.
        name: The function's name in SQL.
        verb: One of textmill's verbs, or its name.

    >>> import duckdb
    >>> connection = duckdb.connect()
    >>> tm.register(connection, "hide", tm.mask, tm.mentions())
    >>> connection.sql("select hide('ask @zork')").fetchall()
    [('ask *****',)]
    """
    is_spark = hasattr(session, "udf")
    if not ((is_spark or hasattr(session, "create_function")) and isinstance(name, str) and name):
        raise WrongTypeError(
            "register takes a SparkSession or a DuckDB connection, then a name, "
            'as in register(spark, "clean", replace, words).'
        )
    function: Any = all_verbs().get(verb) if isinstance(verb, str) else verb
    if not is_verb(function):
        raise unknown("verb", getattr(verb, "__name__", verb), all_verbs())
    if is_spark:
        from textmill.engines.spark.columns import SqlArgument

        session.udf.register(name, function(SqlArgument(), *args, **options))
    else:
        from textmill.engines import duckdb

        duckdb.register(session, name, lambda argument: function(argument, *args, **options))
