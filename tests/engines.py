"""Every engine behind one interface: make a frame from an Arrow table, and read one back as rows."""

import pyarrow as pa


class Arrow:
    takes_frames = True
    is_spark = False

    def __init__(self, spark=None):
        self.spark = spark

    def frame(self, table):
        return pa.table(table)

    def rows(self, frame):
        return frame.to_pylist()

    def column(self, frame, name):
        return [row[name] for row in self.rows(frame)]

    def query(self, verb, table, *arguments, **options):
        return verb(self.frame(table), *arguments, column="text", into="out", **options)

    def call(self, verb, table, *arguments, **options):
        """The results of a verb on the column "text"."""
        return self.column(self.query(verb, table, *arguments, **options), "out")


class ArrowBatch(Arrow):
    def frame(self, table):
        table = pa.table(table)
        return pa.record_batch([column.combine_chunks() for column in table.columns], table.column_names)


class ArrowStream(Arrow):
    def frame(self, table):
        return pa.table(table).to_reader()

    def rows(self, frame):
        return frame.read_all().to_pylist()


class Polars(Arrow):
    def frame(self, table):
        import polars as pl

        return pl.from_arrow(pa.table(table))

    def rows(self, frame):
        return frame.to_dicts()


class PolarsLazy(Polars):
    def frame(self, table):
        return super().frame(table).lazy()

    def rows(self, frame):
        return frame.collect(engine="streaming").to_dicts()


class Pandas(Arrow):
    def frame(self, table):
        import pandas as pd

        return pa.table(table).to_pandas(types_mapper=pd.ArrowDtype)

    def rows(self, frame):
        import pandas as pd

        return [
            {
                name: None if value is pd.NA or value != value else value
                for name, value in zip(frame.columns, row, strict=True)
            }
            for row in zip(*(column.tolist() for _, column in frame.items()), strict=True)
        ]


class PandasObjects(Pandas):
    def frame(self, table):
        import pandas as pd

        return pd.DataFrame(
            {name: pd.Series(values, dtype=object) for name, values in pa.table(table).to_pydict().items()}
        )


class Spark(Arrow):
    """Rows come back in order of their first column if that is named "id"."""

    is_spark = True

    def frame(self, table):
        from pyspark.sql.pandas.types import from_arrow_schema

        table = pa.table(table)
        rows = list(zip(*(each.to_pylist(maps_as_pydicts="strict") for each in table.columns), strict=True))
        schema = from_arrow_schema(table.schema, prefer_timestamp_ntz=True)
        return self.spark.createDataFrame(
            table if hasattr(type(self.spark.range(0)), "toArrow") else rows, schema
        ).coalesce(1)

    def rows(self, frame):
        rows = [row.asDict(recursive=True) for row in frame.collect()]
        return (
            sorted(rows, key=lambda row: (row["id"] is None, row["id"])) if frame.columns[0] == "id" else rows
        )


class ArrowArray(Arrow):
    takes_frames = False

    def call(self, verb, table, *arguments, **options):
        result = verb(pa.table(table)["text"].combine_chunks(), *arguments, **options)
        assert isinstance(result, pa.Array)
        return result.to_pylist()


class PolarsSeries(Polars):
    takes_frames = False

    def call(self, verb, table, *arguments, **options):
        return verb(self.frame(table)["text"], *arguments, **options).to_list()


class PolarsExpression(Polars):
    takes_frames = False

    def call(self, verb, table, *arguments, **options):
        import polars as pl

        return self.frame(table).select(verb(pl.col("text"), *arguments, **options))["text"].to_list()


class PandasSeries(Pandas):
    takes_frames = False

    def call(self, verb, table, *arguments, **options):
        return self.column(
            verb(pa.table(table)["text"].to_pandas(), *arguments, **options).to_frame("out"), "out"
        )


class SparkColumn(Spark):
    takes_frames = False

    def query(self, verb, table, *arguments, **options):
        from pyspark.sql import functions as F

        return self.frame(table).withColumn("out", verb(F.col("text"), *arguments, **options))


FRAMES = {
    "arrow": Arrow,
    "arrow-batch": ArrowBatch,
    "polars": Polars,
    "polars-lazy": PolarsLazy,
    "pandas": Pandas,
    "pandas-objects": PandasObjects,
    "spark": Spark,
}
ENGINES = FRAMES | {
    "arrow-array": ArrowArray,
    "arrow-stream": ArrowStream,
    "polars-series": PolarsSeries,
    "polars-expression": PolarsExpression,
    "pandas-series": PandasSeries,
    "spark-column": SparkColumn,
}
