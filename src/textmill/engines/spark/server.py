"""What the server behind a session can do. It may be any version of Spark, or another that speaks Connect."""

from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import functions as F

_IS_CATALYST = "_textmill_is_catalyst"
_SPARES_COSTLY = "spark.sql.optimizer.avoidDoubleFilterEval"


def is_case_sensitive(session: Any) -> bool:
    """This asks the analyser, since a managed server need not let its settings be read."""
    return bool(session.range(0).drop("ID").columns)


def _setting(session: Any, name: str) -> str | None:
    """None if the server has no such setting, or will not show it."""
    try:
        return str(session.conf.get(name))
    except PySparkException:
        return None


def timezone(session: Any) -> str | None:
    return _setting(session, "spark.sql.session.timeZone")


def is_catalyst(session: Any) -> bool:
    """Whether Spark's own planner is there, which works out constants while it analyses. Sail's does not."""
    if _IS_CATALYST not in vars(session):
        named_by_type = F.named_struct(F.when(F.typeof(F.col("id")).rlike("int"), "a"), F.col("id"))["a"]
        try:
            vars(session)[_IS_CATALYST] = bool(session.range(0).select(named_by_type).columns)
        except PySparkException:
            vars(session)[_IS_CATALYST] = False
    return bool(vars(session)[_IS_CATALYST])


def spares_costly(session: Any) -> bool:
    """Whether the planner never copies an expression that it takes for costly, as from Spark 4.2."""
    return is_catalyst(session) and _setting(session, _SPARES_COSTLY) == "true"
