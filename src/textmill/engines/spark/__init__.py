"""PySpark, classic or Connect, batch or streaming. Nothing here touches a SparkContext or a setting."""

from textmill.engines.base import Column, Frame
from textmill.engines.spark.columns import SparkColumn
from textmill.engines.spark.frames import SparkFrame


def adapt(data: object) -> Frame | Column | None:
    # On Spark 3.5, Connect's classes do not derive from the classic ones.
    names = {kind.__name__ for kind in type(data).__mro__ if kind.__module__.startswith("pyspark.sql")}
    if "DataFrame" in names:
        return SparkFrame(data)
    return SparkColumn(data) if "Column" in names else None
