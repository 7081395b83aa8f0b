"""Plant a marker name, mask it, and look for it in every byte that comes out."""

import io
import json
import pickle
import shlex
import traceback
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import textmill as tm
from tests.layouts import with_bytes_under_nulls
from textmill.cli import main

pl = pytest.importorskip("polars")

MARKER, SECRET_ID, KEY = "Zorkmarker", "111-22-3333", "a key of sixteen bytes"
TEXTS = [f"a row that is long, about {MARKER}", MARKER.upper(), None, "nobody"]
FINDER = tm.keywords(pa.table({"name": [MARKER], "ssn": [SECRET_ID]}), key="name")
STYLES = {
    "stars": tm.styles.stars(keep_last=2),
    "label": tm.styles.label(),
    "numbered": tm.styles.numbered(),
    "hashed": tm.styles.hashed(KEY, fold=True),
    "encrypted": tm.styles.encrypted(KEY),
    "custom": tm.styles.custom(lambda text, label: label),
    "constant": "",
}


def check(*contents):
    for content in contents:
        lowered = (content if isinstance(content, bytes) else str(content).encode()).lower()
        for secret in (MARKER, SECRET_ID, KEY):
            assert secret.lower().encode() not in lowered


def buffers(array):
    """All the memory behind an array, whether or not a row shows it."""
    yield from (buffer.to_pybytes() for buffer in array.buffers() if buffer)
    if isinstance(array, pa.DictionaryArray):
        yield from buffers(array.dictionary)
    elif isinstance(array, pa.StructArray):
        yield from (each for place in range(array.type.num_fields) for each in buffers(array.field(place)))
    elif hasattr(array, "values"):
        yield from buffers(array.values)


def contents(result):
    if isinstance(result, pl.LazyFrame):
        result = result.collect(engine="streaming")
    if isinstance(result, pl.DataFrame):
        yield from (result.schema, result.serialize())
        result = result.to_arrow(compat_level=pl.CompatLevel.newest())
    elif isinstance(result, pd.DataFrame):
        yield from (pickle.dumps(result), result.dtypes.to_dict())
        return
    elif isinstance(result, pa.RecordBatchReader):
        result = result.read_all()
    elif not isinstance(result, pa.Table):  # Spark
        yield from (result.collect(), result.schema.json())
        return
    yield result.schema.serialize().to_pybytes()
    yield from (each for column in result.columns for chunk in column.chunks for each in buffers(chunk))


def nest(texts):
    return pa.ListArray.from_arrays(list(range(len(texts) + 1)), texts)


COLUMNS = {
    "string": pa.array(TEXTS),
    "large": pa.array(TEXTS, pa.large_string()),
    "view": pl.Series(TEXTS).to_arrow(compat_level=pl.CompatLevel.newest()),
    "under nulls": with_bytes_under_nulls(TEXTS, MARKER),
    "a slice": pa.array([MARKER, *["nobody"] * 4, MARKER])[1:5],
    "dictionary": pa.array(TEXTS).dictionary_encode(),
    "unused in a dictionary": pa.array([MARKER, *["nobody"] * 4]).dictionary_encode()[1:],
    "list": nest(pa.array(TEXTS)),
    "list of dictionary": nest(pa.array(TEXTS).dictionary_encode()),
    "a slice of a list": pa.array([[MARKER], ["a"], [], None, ["b"], [MARKER]])[1:5],
    "under a null struct": pa.StructArray.from_arrays(
        [pa.array([MARKER] * 4)], ["x"], mask=pa.array([True] * 4)
    ),
    "list of struct": pa.array([[{"n": 1, "x": text}] for text in TEXTS]),
    "map": pa.array([[("x", text)] for text in TEXTS], pa.map_(pa.string(), pa.string())),
}


def through_parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return pq.read_table(file)


ENUM = pl.Enum([text for text in TEXTS if text])
ENUMS = pl.DataFrame(
    {"t": pl.Series(TEXTS, dtype=ENUM), "l": pl.Series([[each] for each in TEXTS], dtype=pl.List(ENUM))}
)
FRAMES = {
    "arrow": lambda table: table,
    "stream": lambda table: table.to_reader(),
    "polars": pl.from_arrow,
    "polars-lazy": lambda table: pl.from_arrow(table).lazy(),
    "pandas": lambda table: table.to_pandas(),
    "pandas-arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
}


@pytest.mark.parametrize("column", COLUMNS)
@pytest.mark.parametrize("frame", FRAMES)
def test_each_type_of_column(frame, column):
    for named in (None, "t"):
        check(*contents(tm.mask(FRAMES[frame](pa.table({"t": COLUMNS[column]})), FINDER, column=named)))


@pytest.mark.parametrize(
    "make",
    [
        lambda: ENUMS,
        lambda: ENUMS.lazy(),
        lambda: ENUMS.to_arrow(),
        lambda: ENUMS.to_arrow().to_reader(),
        lambda: through_parquet(ENUMS),
        lambda: pl.DataFrame({"t": TEXTS}, {"t": pl.Categorical}),
        lambda: pd.DataFrame({"t": pd.Categorical(TEXTS, ordered=True)}),
        lambda: pd.DataFrame({"t": [{"x": [MARKER]}, (MARKER, 1), MARKER, 7]}),
    ],
    ids=["enum", "lazy", "arrow", "stream", "parquet", "categorical", "category", "objects"],
)
def test_types_that_list_their_values(make):
    with pytest.raises(AssertionError):
        check(*contents(make()))
    check(*contents(tm.mask(make(), FINDER)))


@pytest.mark.parametrize("style", STYLES)
def test_each_style_and_the_report(engine, style):
    frame = engine.frame({"t": TEXTS, "l": COLUMNS["list of struct"]})
    result = tm.mask(frame, FINDER, style=STYLES[style], report="r")
    check(engine.rows(result), STYLES[style], FINDER)
    check(*contents(pa.table(result) if isinstance(result, pa.RecordBatch) else result))


@pytest.mark.parametrize("on_bad", ["null", "hide"])
@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("layout", ["string", "view", "dictionary"])
def test_a_list_of_spans(frame, layout, on_bad):
    texts = COLUMNS[layout]
    spans = pa.StructArray.from_arrays(
        [pa.array([0, 99, 0, 1]), pa.array([36, 99, 0, 2]), texts], ["start", "end", "text"]
    )
    table = FRAMES[frame](pa.table({"t": texts, "s": nest(spans)}))
    check(*contents(tm.mask(table, tm.spans("s"), column="t", on_bad=on_bad, report="r")))


def test_a_list_of_spans_whose_text_is_an_enum():
    frame = pl.DataFrame(
        {"t": TEXTS[:1], "s": [[{"text": TEXTS[0], "label": "P"}]]},
        {"t": ENUM, "s": pl.List(pl.Struct({"text": ENUM, "label": pl.Enum(["P"])}))},
    )
    for each in (frame, frame.lazy(), frame.to_arrow()):
        check(*contents(tm.mask(each, tm.spans("s", fields={"start": None}), column="t")))


def said_by(error):
    yield from ("".join(traceback.format_exception(error, limit=0)), repr(error), repr(vars(error)))
    for earlier in (error.__cause__, error.__context__):
        yield from said_by(earlier) if earlier else ()


def span_table(key, **fields):
    return tm.spans(pa.table({"k": [key], "start": [0], "end": [99]} | fields), on="k", unit="byte")


MISTAKES = {
    "a bad span": lambda: {"finder": span_table(MARKER, text=[MARKER], label=[SECRET_ID])},
    "a span with no row": lambda: {"finder": span_table(MARKER + "!")},
    "a span of no column": lambda: {"finder": span_table(MARKER, column=[MARKER])},
    "a position of text": lambda: {"finder": span_table(MARKER, start=[MARKER])},
    "a finder that raises": lambda: {"finder": tm.finder(lambda texts: map(int, texts))},
    "a finder's wrong answer": lambda: {"finder": tm.finder(lambda texts: [[text] for text in texts])},
    "a check that raises": lambda: {"finder": tm.pattern(r"Z\w+", check=int)},
    "a style that raises": lambda: {"finder": FINDER, "style": tm.styles.custom(lambda text, _: int(text))},
    "a key with no value": lambda: {"finder": tm.keywords({MARKER: None, "a": "b"})},
    "a key for a style": lambda: {"finder": FINDER, "style": tm.styles.hashed([KEY])},
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_errors(engine, mistake):
    with pytest.raises(Exception) as caught:
        engine.rows(tm.mask(engine.frame({"k": [MARKER], "t": [MARKER]}), column="t", **MISTAKES[mistake]()))
    assert isinstance(caught.value, tm.TextmillError) or engine.is_spark
    check(*said_by(caught.value))


@pytest.fixture
def command(tmp_path, monkeypatch, capsysbinary):
    """Runs the command beside some inputs, and checks all that it says."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TEXTMILL_HASH_KEY", KEY)
    monkeypatch.setenv("TEXTMILL_ENCRYPTION_KEY", KEY)
    (tmp_path / "staff.csv").write_text(f"name,ssn\n{MARKER},{SECRET_ID}\n")
    frame = ENUMS.select("t", u=pl.lit(f"&amp; {MARKER}"))
    frame.write_csv("in.csv")
    frame.write_ndjson("in.jsonl")
    frame.write_parquet("in.parquet")
    assert (
        main(
            [
                "replace",
                "in.csv",
                "-o",
                "in.xlsx",
                "--keywords",
                "staff.csv",
                "--key",
                "ssn",
                "--value",
                "name",
            ]
        )
        == 0
    )
    capsysbinary.readouterr()

    def run(line, status=0):
        got = main(shlex.split(line))
        said = capsysbinary.readouterr()
        assert got == status, said.err
        check(*said)
        return said

    return run


def file_contents(path):
    yield path.read_bytes()
    if path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as archive:
            yield from map(archive.read, archive.namelist())
    elif path.suffix == ".parquet":
        yield from (
            pq.read_metadata(path).to_dict(),
            *contents(pq.read_table(path)),
            *contents(pl.read_parquet(path)),
        )


STAFF = "--keywords staff.csv --key name"
RECIPE = """
[[step]]
verb = "unescape"

[[step]]
verb = "mask"
column = "t"
keywords = "staff.csv"
key = "name"
"""


@pytest.mark.parametrize("source", ["csv", "jsonl", "parquet", "xlsx"])
def test_each_format_of_file(command, tmp_path, source):
    styles = ["stars", "label", "numbered", "hashed", "encrypted", "constant:x"]
    for style, output in zip(styles, ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"], strict=True):
        command(f"mask in.{source} -o out.{output} {STAFF} --style {style} --report r --summary totals.json")
        check(*file_contents(tmp_path / f"out.{output}"), *file_contents(tmp_path / "totals.json"))
        assert json.loads((tmp_path / "totals.json").read_text())


def test_a_summary_shows_no_label_from_a_dictionary(command, tmp_path):
    assert b"KEYWORD" in command(f"mask in.csv -o out.csv {STAFF} --value ssn --summary totals.json").err
    check(*file_contents(tmp_path / "totals.json"))


def test_previews(command, tmp_path):
    assert b"****" in command(f"mask in.csv {STAFF} --preview").out
    command(f"mask in.csv {STAFF} --column t --preview")
    (tmp_path / "steps.toml").write_text(RECIPE)
    command("run steps.toml in.csv --preview")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("ragged.csv", f"t,u\n{MARKER},b,{MARKER}\n"),
        ("open.csv", f't,u\na,"{MARKER}\n'),
        ("headless.csv", f"{MARKER},b\nc,d\n"),
        ("latin.csv", f"t,u\n{MARKER}\xe9,b\n"),
        ("cut.jsonl", f'{{"t": "{MARKER}'),
        ("bare.jsonl", f'{{"t": {MARKER}}}\n'),
        ("fake.parquet", MARKER * 9),
        ("fake.xlsx", MARKER * 9),
    ],
    ids=lambda each: each if "\n" not in each and MARKER not in each else "",
)
def test_messages_about_a_bad_file(command, tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode("latin-1"))
    command(f"mask {name} -o out.csv {STAFF} --column t", status=2 if name == "headless.csv" else 1)
