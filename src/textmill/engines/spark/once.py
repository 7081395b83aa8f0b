"""Make a verb run once for each row, and only on the rows that it was given.

A planner copies a UDF into any filter on its result (`explode` adds one), and then pushes that filter
down, even under a join. Filters on other columns must still go down, so the UDF cannot be marked as
non-deterministic.

From Spark 4.2 the planner leaves a filter above whatever it takes for costly, which a Python UDF is not
and a regex is. So the UDF is given a regex that is never run. Elsewhere it goes inside a generator.
"""

from typing import Any

from pyspark.sql import functions as F


def _costly_truth() -> Any:
    """`elt` is never folded into a constant, and evaluates only the argument that it picks."""
    return F.expr("elt(1, '', cast(elt(1, '') rlike '' as string)) = ''")


def costly(column: Any) -> Any:
    """The same value. Round a UDF's result, it keeps the next UDF out of the same crossing."""
    return F.when(_costly_truth(), column)


def costly_until_merged(column: Any) -> Any:
    """For a UDF whose argument is another's result, and must stay bare if they are to share a crossing.

    The planner pushes filters, then merges projections, and only then folds this mark away. By that time
    the UDF holds the one before it, whose own argument is `costly`.
    """
    return F.when(F.lit(True) | _costly_truth(), column)


def generated(column: Any) -> Any:
    """The same value, from a generator. Its price is that it is computed even if nothing reads it."""
    return F.explode(F.array(column))
