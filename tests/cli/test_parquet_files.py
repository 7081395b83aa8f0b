"""Parquet is stitched from copied and new pages: every reader must take it, and no old text may stay."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textmill.files.parquet import footer as parquet_footer
from textmill.files.parquet import reader, thrift, writer
from textmill.files.parquet.footer import Element, Footer

SPARK = b"org.apache.spark.sql.parquet.row.metadata"


def edit_footer(name, edit):
    data = Path(name).read_bytes()
    footer = parquet_footer.read_footer(pa.BufferReader(data))
    edit(footer)
    new = thrift.encode(footer)
    body = data[: -8 - int.from_bytes(data[-8:-4], "little")]
    Path(name).write_bytes(body + new + len(new).to_bytes(4, "little") + b"PAR1")


def test_a_footer_is_written_as_it_was_read():
    pq.write_table(
        pa.table({f"c{at}": [[-at * 10**15]] for at in range(20)}), "a.parquet", write_page_index=True
    )
    before = Path("a.parquet").read_bytes()
    edit_footer("a.parquet", lambda footer: None)
    assert Path("a.parquet").read_bytes() == before


@pytest.mark.parametrize("held", [0, 1 << 20])
def test_a_row_group_of_many_batches(cli, monkeypatch, held):
    polars, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    monkeypatch.setattr(reader, "_MOST_ROWS", 70)
    monkeypatch.setattr(writer, "_HELD_BYTES", held)

    def table(word):
        texts = [None if row % 7 == 0 else f"{word} {row % 50}" for row in range(500)]
        chats = [[{"n": row, "say": text}] * (row % 3) for row, text in enumerate(texts)]
        return pa.table({"id": range(500), "text": texts, "chat": chats, "x": [0.5] * 500})

    pq.write_table(table("&lt;"), "a.parquet", row_group_size=300)
    cli("unescape a.parquet -o b.parquet")
    expected = table("<").to_pylist()
    assert pq.read_metadata("b.parquet").num_row_groups == 2
    assert pq.read_table("b.parquet").to_pylist() == expected
    assert polars.read_parquet("b.parquet").to_dicts() == expected
    assert pa.table(duckdb.sql("from 'b.parquet'")).to_pylist() == expected
    assert duckdb.sql("select count(*) from 'b.parquet' where text = '< 49' and id > 300").fetchall() == [
        (3,)
    ]


def test_nothing_of_a_masked_column_keeps_its_text(cli, write):
    pandas, polars, duckdb = map(pytest.importorskip, ("pandas", "polars", "duckdb"))
    names = ["Zork", "ok", "ok"]
    frame = pandas.DataFrame({"text": names, "kind": pandas.Categorical(["a"] * 3, ["a", "Zork"])})
    Path("in").mkdir()
    frame.to_parquet("in/a.parquet", compression=None, write_page_index=True, row_group_size=1)
    enum = polars.Series("text", names, polars.Enum(["Zork", "ok"]))
    enum.to_frame().write_parquet("in/b.parquet", compression="uncompressed")
    duckdb.sql(f"copy (select unnest({names * 50}) as text) to 'in/c.parquet' (compression uncompressed)")
    write("keys.txt", "Zork\n")
    cli("mask in -o out/ --keywords keys.txt")
    for path in sorted(Path("out").iterdir()):
        assert b"Zork" not in path.read_bytes()
        assert b"Zork" not in pq.read_schema(path).serialize().to_pybytes()
        assert polars.read_parquet(path)["text"][:3].to_list() == ["****", "ok", "ok"]
    probe = "select bool_and(bloom_filter_excludes) from parquet_bloom_probe('{}/c.parquet', 'text', '****')"
    assert [duckdb.sql(probe.format(each)).fetchall()[0] for each in ("in", "out")] == [(True,), (False,)]


@pytest.mark.parametrize("step", ["unescape", "mask --find mentions"])
def test_categories_that_no_step_changes_are_kept(cli, step):
    polars = pytest.importorskip("polars")
    kinds = {"safe": polars.Enum(["b", "a"]), "unused": polars.Enum(["@zork", "a"])}
    polars.DataFrame({"safe": ["a"], "unused": ["a"]}, kinds).write_parquet("a.parquet")
    cli(f"{step} a.parquet -o b.parquet")
    expected = kinds if step == "unescape" else kinds | {"unused": polars.Categorical}
    assert dict(polars.read_parquet("b.parquet").schema) == expected


@pytest.mark.parametrize("step", ["unescape", "extract --column text --find mentions --into who --explode"])
def test_types_that_arrow_lacks_are_kept_or_named(cli, step):
    duckdb = pytest.importorskip("duckdb")
    duckdb.sql(
        """copy (select '@a' as text, interval 3 month as span, timetz '01:02:03+00' as at_time,
        '{"a":"&quot;"}'::json as doc,
        {'note': 'b', 'span': interval 1 day, 'n': 1.5::decimal(30, 1)} as inner_one
        ) to 'a.parquet'"""
    )
    cli(f"{step} a.parquet -o b.parquet")
    before, after = (
        duckdb.sql("from 'a.parquet'"),
        duckdb.sql("select columns(lambda c: c != 'who') from 'b.parquet'"),
    )
    assert (after.types, after.fetchall()) == (before.types, before.fetchall())
    assert "'span' holds intervals" in cli(f"{step} a.parquet -o b.csv", 1).err


def test_a_variant_is_never_masked_in_part(cli):
    duckdb = pytest.importorskip("duckdb", "1.5")
    variants = "(values ('@a'::variant), ({'a': '@a'}::variant)) as rows(anything)"
    duckdb.sql(f"copy (select '@a' as text, anything from {variants}) to 'a.parquet'")
    assert "'anything' holds variants" in cli("mask a.parquet -o b.parquet --find mentions", 2).err
    assert "holds variants" in cli("mask a.parquet -o b.parquet --find urls", 2).err
    cli("mask a.parquet -o b.parquet --find mentions --column text")
    assert duckdb.sql("from 'b.parquet'").fetchall() == [("**", "@a"), ("**", {"a": "@a"})]
    assert "variants" in cli("mask a.parquet -o b.parquet --find mentions --column anything", 1).err
    for step in ("unescape", "extract --column text --find mentions --into who --explode"):
        cli(f"{step} a.parquet -o b.parquet")
        kept = duckdb.sql("select anything from 'b.parquet'")
        assert (str(kept.types[0]), kept.fetchall()) == ("VARIANT", [("@a",), ({"a": "@a"},)])


def test_text_that_is_stored_as_binary(cli):
    table = pa.table({"text": [b"&lt;", None], "blob": [b"&lt;", b"\xff"]})
    pq.write_table(table, "a.parquet")
    assert cli("unescape a.parquet --output-format csv").out.splitlines()[1].startswith("<,")
    cli("unescape a.parquet -o b.parquet --column text")
    assert pq.read_table("b.parquet") == table.set_column(0, "text", pa.array([b"<", None]))


def test_a_footer_that_says_there_are_no_rows(cli):
    pq.write_table(pa.table({"text": ["&lt;"]}), "a.parquet")
    edit_footer("a.parquet", lambda footer: footer.update({Footer.ROWS: parquet_footer.long(0)}))
    assert cli("unescape a.parquet --output-format csv").out == "text\n<\n"


def test_optional_map_keys_are_named_as_the_cause(cli):
    def make_optional(footer):
        (key,) = (each for each in footer[Footer.SCHEMA].values if each[Element.NAME] == b"key")
        key[Element.REPETITION] = thrift.Number(thrift.I32, 1)

    pq.write_table(pa.table({"m": pa.array([], pa.map_(pa.string(), pa.string()))}), "a.parquet")
    edit_footer("a.parquet", make_optional)
    assert "Map keys must be" in cli("mask a.parquet --find urls -o b.parquet", 1).err


@pytest.mark.parametrize("step", ["unescape", "extract --column kind --find urls --into links"])
def test_files_with_different_enums_make_one(cli, step):
    polars = pytest.importorskip("polars")
    Path("in").mkdir()
    for name in "ab":
        polars.Series("kind", [name], polars.Enum([name])).to_frame().write_parquet(f"in/{name}.parquet")
    cli(f"{step} in -o out.parquet")
    assert polars.read_parquet("out.parquet")["kind"].to_list() == ["a", "b"]


def test_files_that_are_stored_differently_make_one(cli):
    duckdb = pytest.importorskip("duckdb")
    Path("in").mkdir()
    duckdb.sql("copy (select '&lt;' as text, 1.5::decimal(4, 1) as n) to 'in/a.parquet'")
    pq.write_table(pq.read_table("in/a.parquet"), "in/b.parquet")
    cli("unescape in -o out.parquet")
    assert duckdb.sql("select text, n::double from 'out.parquet'").fetchall() == [("<", 1.5)] * 2


def test_no_note_travels_with_a_masked_file(cli, write):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"text": ["Zork"], "at": pandas.period_range("2024", periods=1, freq="M")})
    frame.attrs["about"] = frame.index.name = "Zork"
    frame.columns.name = "harmless"
    table = pa.Table.from_pandas(frame)
    inner = pa.list_(pa.field("element", pa.int8(), metadata={"comment": "Zork"}))
    table = table.append_column("list", pa.array([[1]], inner))
    field = '{"name": "text", "type": "string", "metadata": {"comment": "Zork", "__COLLATIONS": {}}}'
    notes = {b"mine": b"Zork", SPARK: f'{{"type": "struct", "fields": [{field}]}}'}
    pq.write_table(table.replace_schema_metadata(table.schema.metadata | notes), "a.parquet")
    pq.write_table(pa.table({"text": ["Zork"]}, metadata=notes), "spark.parquet")
    write("keys.txt", "Zork")
    for name in ("spark", "a"):
        assert "notes" in cli(f"mask {name}.parquet -o b.parquet --keywords keys.txt --column text").err
        schema = pq.read_schema("b.parquet")
        assert b"Zork" not in Path("b.parquet").read_bytes() + schema.serialize().to_pybytes()
        assert name == "a" or b"__COLLATIONS" in schema.metadata[SPARK]
    got = pandas.read_parquet("b.parquet")
    assert (got["at"].dtype, got.columns.name, got.index.name) == (frame["at"].dtype, "harmless", None)
    cli("unescape a.parquet -o c.parquet")
    assert pq.read_schema("c.parquet").metadata[b"mine"] == b"Zork"


def test_binary_text_is_masked_at_any_depth(cli):
    def table(text):
        return pa.table(
            {"list": [[text]], "struct": [{"a": text}], "kind": pa.array([text]).dictionary_encode()}
        )

    pq.write_table(table(b"@zork"), "a.parquet")
    cli("mask a.parquet -o b.parquet --find mentions")
    assert pq.read_table("b.parquet").to_pylist() == table(b"*****").to_pylist()


def test_nested_categories_are_kept_unless_one_is_hidden(cli):
    polars = pytest.importorskip("polars")
    kind = polars.List(polars.Enum(["@zork", "a"]))
    polars.Series("kinds", [["a"]], kind).to_frame().write_parquet("a.parquet", compression="uncompressed")
    cli("unescape a.parquet -o b.parquet")
    assert polars.read_parquet("b.parquet")["kinds"].dtype == kind
    cli("mask a.parquet -o c.parquet --find mentions")
    assert (
        b"zork" not in Path("c.parquet").read_bytes() + pq.read_schema("c.parquet").serialize().to_pybytes()
    )
