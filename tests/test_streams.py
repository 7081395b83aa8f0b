"""Arrow streams, DuckDB and plain strings."""

import pyarrow as pa
import pytest

import textmill as tm
from textmill import plain
from textmill.signatures import all_verbs

TABLE = pa.table({"id": [1, 2, 3], "text": ["ask @zork", None, "AS"]})


def test_a_stream_is_read_only_as_its_result_is():
    read = []
    batches = (read.append(batch) or batch for batch in TABLE.to_batches(1))
    result = tm.mask(pa.RecordBatchReader.from_batches(TABLE.schema, batches), tm.mentions())
    result = tm.count(result, tm.keywords(["ask"]), column="text", into="n")
    assert (type(result), result.schema.names, read) == (pa.RecordBatchReader, ["id", "text", "n"], [])
    assert result.read_next_batch().to_pylist() == [{"id": 1, "text": "ask *****", "n": 1}]
    assert len(read) == 1
    assert result.read_all()["text"].to_pylist() == [None, "AS"]


def test_a_stream_fails_before_its_last_batch_for_a_span_with_no_row():
    spans = tm.spans(pa.table({"id": [1, 9], "start": [0, 0], "end": [3, 1]}), on="id", unit="byte")
    with pytest.raises(tm.DataError, match="id=9 matches no row"):
        tm.mask(TABLE.to_reader(), spans, column="text").read_next_batch()
    subset = tm.spans(pa.table({"id": [3], "start": [0], "end": [1]}).to_reader(), on="id", unit="byte")
    assert tm.mask(TABLE.to_reader(1), subset, column="text").read_all()["text"][2].as_py() == "*S"


@pytest.fixture
def connection():
    return pytest.importorskip("duckdb").connect()


def test_a_duckdb_relation_is_a_stream_and_a_dictionary(connection):
    words = tm.keywords(connection.sql("select 'AS' as key, 'Alan Sir' as value"))
    result = tm.replace(connection.sql("select ['AS', null] as tags, 1 as n"), words)
    assert result.read_all().to_pylist() == [{"tags": ["Alan Sir", None], "n": 1}]


def test_duckdb_functions(connection):
    tm.register(connection, "hide", tm.mask, tm.mentions(), style=tm.styles.label())
    tm.register(connection, "who", "extract", tm.mentions())
    tm.register(connection, "line", tm.fill, using=["id"], null="?")
    query = "select hide(text), who(text), line('No. %id', nullif(id, 2)) from t order by id"
    connection.register("t", TABLE)
    assert connection.sql(query).fetchall() == [
        ("ask <MENTION>", ["@zork"], "No. 1"),
        (None, None, "No. ?"),
        ("AS", [], "No. 3"),
    ]


def test_plain_takes_a_text_or_a_list():
    assert plain.replace("AS is \ud83d", {"AS": "Alan Sir"}) == "Alan Sir is \ud83d"
    assert plain.mask(["ask @zork", None, ""], tm.mentions()) == ["ask *****", None, ""]
    assert (plain.count("@a @b", tm.mentions()), plain.contains(None, tm.mentions())) == (2, None)
    assert plain.find("é @a", tm.mentions()) == [{"start": 2, "end": 4, "text": "@a", "label": "MENTION"}]
    assert plain.unescape_html([]) == []
    assert plain.fill(["%a", "%b!"], [{"a": 1}, {"b": "x"}]) == ["1", "x!"]
    assert all(callable(getattr(plain, name)) for name in all_verbs())


@pytest.mark.parametrize("texts", [b"a", [1], pa.array(["a"])], ids=repr)
def test_plain_refuses_anything_else(texts):
    with pytest.raises(tm.WrongTypeError, match="takes a str"):
        plain.unescape_html(texts)
