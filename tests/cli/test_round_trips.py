"""A random table, as each tool writes it, reads back the same after a step that matches nothing."""

import random
from datetime import date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

SEEDS = range(4)
STEPS = ["unescape", "mask --keywords keys.txt"]
_PIECES = ["a", "007", "é", "中", "😀", " ", ",", ";", "|", '"', "\\", "\n", "\t", "=", "'", "NA", "1e3"]


def text(chooser):
    return "".join(chooser.choices(_PIECES, k=chooser.randrange(5)))


FLAT = {
    pa.string(): text,
    pa.int64(): lambda chooser: chooser.randint(-(2**62), 2**62) >> chooser.randrange(62),
    pa.int8(): lambda chooser: chooser.randint(-128, 127),
    pa.float64(): lambda chooser: chooser.random() * 10 ** chooser.randint(-9, 20),
    pa.bool_(): lambda chooser: chooser.random() < 0.5,
    pa.date32(): lambda chooser: date(1990, 1, 1) + timedelta(chooser.randrange(20_000)),
    pa.timestamp("us"): lambda chooser: datetime(2020, 1, 1) + timedelta(hours=chooser.randrange(99) * 8),
}
NESTED = {
    pa.list_(pa.string()): lambda chooser: [text(chooser), None][: chooser.randrange(3)],
    pa.struct([("t", pa.string()), ("n", pa.int32())]): lambda chooser: {"t": text(chooser), "n": 1},
}
STORED = {
    pa.decimal128(7, 2): lambda chooser: Decimal(chooser.randrange(10**6)) / 100,
    pa.binary(): lambda chooser: chooser.randbytes(chooser.randrange(3)),
    pa.float32(): lambda chooser: chooser.choice([0.1, float("inf")]),
    pa.timestamp("ms", "UTC"): lambda chooser: chooser.randrange(10**12),
    pa.dictionary(pa.int32(), pa.string()): lambda chooser: chooser.choice("abc"),
}


def random_table(seed, format):
    """The first seed has a text column alone, and the second every kind of column."""
    chooser = random.Random(seed)
    kinds = (
        FLAT
        | (NESTED if format in ("json", "jsonl", "parquet") else {})
        | (STORED if format == "parquet" else {})
    )
    chosen = chooser.sample(
        list(kinds), [0, len(kinds)][seed] if seed < 2 else chooser.randrange(1, len(kinds))
    )
    rows = chooser.randrange(5, 40)
    return pa.table(
        {
            f"c{at}": pa.array(
                [kinds[kind](chooser) if chooser.random() < 0.8 else None for _ in range(rows)], kind
            )
            for at, kind in enumerate([pa.string(), *chosen])
        }
    )


def with_pandas(format, table, path):
    pandas = pytest.importorskip("pandas")
    write, read, options = {
        "csv": ("to_csv", "read_csv", {}),
        "tsv": ("to_csv", "read_csv", {"sep": "\t"}),
        "json": ("to_json", "read_json", {"orient": "records"}),
        "jsonl": ("to_json", "read_json", {"orient": "records", "lines": True}),
        "parquet": ("to_parquet", "read_parquet", {}),
        "xlsx": ("to_excel", "read_excel", {}),
    }[format]
    frame = table.to_pandas()
    if format == "xlsx":  # pandas would write such a text as a formula.
        frame = frame.replace("^=+", "", regex=True)
    getattr(frame, write)(path, **options, **({"date_format": "iso"} if "json" in format else {}))

    def content(path):
        frame = getattr(pandas, read)(path, **options)
        return list(map(repr, frame.dtypes)), repr(frame.to_dict("split"))

    return content


def with_polars(format, table, path):
    polars = pytest.importorskip("polars")
    name = {"tsv": "csv", "jsonl": "ndjson"}.get(format, format)
    options = {"separator": "\t"} if format == "tsv" else {}
    getattr(polars.DataFrame(table), f"write_{name}")(path, **options)

    def content(path):
        frame = getattr(polars, f"read_{name}")(path, **options)
        return frame.schema, frame.rows()

    return content


def with_duckdb(format, table, path):
    duckdb = pytest.importorskip("duckdb")
    options = {"json": "(format json, array)", "tsv": "(delimiter '\t')"}.get(format, "")
    others = ""
    if format == "parquet":
        others = """, to_days(length(c0)::int) as span, timetz '01:02:03+00' as clock,
            'POINT(1 2)'::geometry as place, to_json(c0) as doc,
            uuid() as key, map {'k': c0} as pairs"""
    duckdb.from_arrow(table).query("rows", f"copy (select *{others} from rows) to '{path}' {options}")

    def content(path):
        rows = duckdb.sql(f"from '{path}'")
        return rows.types, rows.select("columns(*)::text").fetchall()

    return content


CASES = [
    (tool, format)
    for tool in (with_pandas, with_polars, with_duckdb)
    for format in ("csv", "tsv", "json", "jsonl", "parquet", *["xlsx"] * (tool is with_pandas))
]


@pytest.mark.parametrize(("tool", "format"), CASES)
def test_a_table_comes_out_as_it_went_in(cli, write, tool, format):
    write("keys.txt", "Zork")
    for seed in SEEDS:
        content = tool(format, random_table(seed, format), f"a.{format}")
        for step in STEPS:
            cli(f"{step} a.{format} -o b.{format}")
            assert content(f"b.{format}") == content(f"a.{format}"), (seed, step)


@pytest.mark.spark
@pytest.mark.parametrize(("format", "options"), [("parquet", ""), ("json", ""), ("csv", "--escape '\\'")])
def test_a_table_from_spark_comes_out_as_it_went_in(cli, spark, folder, format, options):
    from pyspark.ml.functions import array_to_vector
    from pyspark.sql.functions import array, lit

    pq.write_table(random_table(1, format), "table.parquet")
    frame = spark.read.parquet(str(folder / "table.parquet")).repartition(2)
    if format == "parquet":
        special = ["interval 3 months as months", "interval 2 hours as span"]
        if spark.version >= "4":
            special += ["parse_json('{\"a\": 1}') as anything", "collate(c0, 'UTF8_LCASE') as caseless"]
        frame = frame.selectExpr("*", *special).withMetadata("c0", {"comment": "what was said"})
        frame = frame.withColumn("vector", array_to_vector(array(lit(1.0))))
    frame.write.options(header=True).format(format).save(str(folder / "a"))

    def content(name, *added):
        got = (
            spark.read.options(header=True, multiLine=format == "csv").format(format).load(str(folder / name))
        )
        assert set(added) <= set(got.columns)
        got = got.drop(*added)
        return got.schema.json(), sorted(
            map(repr, got.selectExpr(*(f"cast({each} as string)" for each in got.columns)).collect())
        )

    expected = content("a")
    cli(f"unescape a -o b/ {options}")
    assert content("b") == expected
    if format == "parquet":
        cli("extract a -o c.parquet --column c0 --find urls --into links")
        assert content("c.parquet", "links") == expected
