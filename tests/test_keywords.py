"""Sources of dictionaries, their faults, and their limits."""

import pickle

import pyarrow as pa
import pytest

import textmill as tm
from textmill.finders.keywords import entries
from textmill.matching.matches import Aim

TEXT = pa.array(["nyc and sf"])


def test_a_frame_of_any_engine(engine):
    frame = engine.frame({"short": ["nyc", "sf"], "long": ["New York", ""], "code": [1, 2]})
    assert tm.replace(TEXT, frame).to_pylist() == ["New York and "]
    assert tm.replace(TEXT, tm.keywords(frame, value="code")).to_pylist() == ["1 and 2"]
    assert tm.replace(pa.array(["2"]), tm.keywords(frame, key="code", value="short")).to_pylist() == ["sf"]
    with pytest.raises(tm.UsageError, match="Did you mean 'short'"):
        tm.keywords(frame, key="shirt")


@pytest.mark.parametrize(
    "source", [["nyc"], {"nyc"}, ("nyc", "nyc"), pa.array(["nyc"]), pa.table({"word": ["nyc"]})]
)
def test_bare_keys_are_labelled_keyword(source):
    assert tm.find(TEXT, tm.keywords(source)).to_pylist() == [
        [{"start": 0, "end": 3, "text": "nyc", "label": "KEYWORD"}]
    ]


def test_a_file(tmp_path):
    (tmp_path / "words.txt").write_text("nyc=>New York\n")
    assert tm.replace(TEXT, tmp_path / "words.txt").to_pylist() == ["New York and sf"]


@pytest.mark.parametrize("options", [{}, {"ignore_case": True, "whole_words": False}])
def test_an_empty_dictionary_finds_nothing(options):
    assert tm.replace(TEXT, tm.keywords({}, **options)) == TEXT
    for source in ([], ["  "]):
        with pytest.raises(tm.DataError, match="no keys"):
            tm.mask(TEXT, tm.keywords(source, **options))


def test_one_error_lists_every_kind_of_fault():
    table = pa.table(
        {
            "k": ["", None, "a", "b", "B", "c", "c", *"defghij"],
            "v": ["1", "1", None, "1", "2", "3", "3", *[None] * 7],
        }
    )
    with pytest.raises(tm.DataError) as caught:
        tm.keywords(table, ignore_case=True)
    assert str(caught.value) == (
        "The dictionary cannot be used. Empty or null keys, by row index (2): 0, 1. "
        "Keys with a null value, by row index (8): 2, 7, 8, 9, 10 and 3 more."
    )


def test_keys_with_two_values_are_refused_except_under_mask():
    finder = tm.keywords({"US": "A", "us": "B", "uS": "A", "c": "C", "C": "C"}, ignore_case=True)
    with pytest.raises(tm.DataError, match=r"two different values, ignoring case \(1\): 'US'") as caught:
        tm.replace(TEXT, finder)
    assert "US" not in str(caught.value.discreet())
    report = tm.mask(pa.table({"t": ["Us"]}), finder, column="t", report="r")["r"][0].as_py()
    assert [entry["label"] for entry in report] == ["A", "B"]


@pytest.mark.parametrize(
    "source", [{"a": 1.5}, {"a": "b", "c": ["d"]}, [("a", "b")], {b"a": "b"}, {"a": "b", 1: "c"}, 5, None]
)
def test_what_is_not_text_is_refused(source):
    with pytest.raises(TypeError, match="dictionary"):
        tm.keywords(source)


def test_a_key_may_be_as_long_as_the_limit():
    key = "a" * entries.LONGEST_KEY
    assert tm.replace(pa.array([f"{key} {key}a"]), {key: "b"}).to_pylist() == [f"b {key}a"]
    with pytest.raises(tm.DataError, match="65,537 bytes, and the limit is 65,536"):
        tm.keywords([key + "a"])


def test_too_many_keys_are_refused():
    with pytest.raises(tm.DataError, match="the limit is 50,000,000"):
        tm.keywords(pa.nulls(entries.MOST_KEYS + 1))


def test_a_finder_does_not_follow_its_source_and_survives_pickling():
    source = {"nyc": "New York"}
    finder = tm.keywords(source, ignore_case=True)
    source["sf"] = "changed"
    assert tm.replace(pa.array(["NYC sf"]), pickle.loads(pickle.dumps(finder))).to_pylist() == ["New York sf"]


def test_a_key_that_another_finder_does_not_overlap_still_wins():
    finders = [tm.keywords(["a b", "b c"]), tm.mentions()]
    assert tm.extract(pa.array(["@a b c"]), finders).to_pylist() == [["@a", "b c"]]


def masked(text, finder, style=None):
    return tm.mask(pa.array([text]), finder, style=style or tm.styles.label())[0].as_py()


def replaced(text, source, **options):
    return tm.replace(pa.array([text]), source, **options)[0].as_py()


def test_mask_writes_no_cell_that_was_not_named_as_the_label(engine):
    staff = engine.frame({"name": ["Zork", "Zork"], "ssn": ["111-22-3333", "444-55-6666"], "pay": [1.5, 2.5]})
    assert masked("Zork", tm.keywords(staff, key="name")) == "<KEYWORD>"
    assert masked("Zork", tm.keywords(staff, key="name", label="STAFF")) == "<STAFF>"
    assert masked("Zork", tm.keywords(staff, key="name", value="ssn")) == "<111-22-3333>"
    with pytest.raises(tm.UsageError, match=r"key=.*'name', 'ssn', 'pay'"):
        masked("Zork", tm.keywords(staff))


def test_the_job_that_workers_get_holds_no_other_column():
    finder = tm.keywords(pa.table({"name": ["Zork"], "ssn": ["111-22-3333"]}), key="name")
    assert b"111-22" not in pickle.dumps(finder.prepared(Aim.HIDING))


@pytest.mark.parametrize("other", [[1.5], [None], [[1]]])
def test_a_column_that_mask_does_not_use_cannot_stop_it(other):
    finder = tm.keywords(pa.table({"name": ["Zork"], "other": other}), key="name")
    assert masked("Zork", finder) == "<KEYWORD>"
    with pytest.raises(tm.TextmillError, match="value"):
        replaced("Zork", finder)


def test_usual_headings_name_the_label():
    table = pa.table({"id": [7], "Label": ["P"], "Name": ["Zork"]})
    assert masked("Zork 7", tm.keywords(table)) == "<P> 7"
    assert masked("Zork 7", tm.keywords(table, key="id")) == "Zork <KEYWORD>"


def test_several_columns_of_keys_pass_over_empty_cells():
    table = pa.table({"id": ["a", "b"], "name": ["Zork", "Blip"], "alias": [None, "Quux"], "mail": [" ", ""]})
    columns = ["name", "alias", "mail"]
    assert masked("Zork, Quux b", tm.keywords(table, key=columns)) == "<KEYWORD>, <KEYWORD> b"
    assert replaced("Zork, Quux", table, key=columns, value="id") == "a, b"
    with pytest.raises(tm.UsageError, match="needs a value"):
        replaced("Zork", table, key=columns)


def test_cells_lose_the_whitespace_round_them():
    table = pa.table({"key": ["Zork Blip \u00a0", "\u00a0"], "value": ["X", "_"]})
    assert replaced("Zork Blip.\u00a0", table) == "X._"
    assert replaced("Zork Blip.", table, whole_words=False) == "Zork Blip."
    assert replaced("a b", {"a ": "X"}) == "Xb"
    assert masked("Zork Blip, a\u00a0b", tm.keywords(table)) == "<X>, a\u00a0b"


def test_a_kept_key_shields_no_other():
    style = {"ORG": tm.styles.keep(), "P": tm.styles.stars()}
    assert masked("Zork Ltd", tm.keywords({"Zork Ltd": "ORG", "Zork": "P"}), style) == "**** Ltd"


def test_the_limit_on_a_key_is_on_the_key_as_given():
    assert masked("e\u0301" * 25_000, tm.keywords(["é" * 25_000])) == "<KEYWORD>"


@pytest.mark.parametrize(
    ("key", "value", "text", "expected"),
    [
        ("teh", "the", "teh Teh TEH tEH", "the The THE the"),
        ("NYC", "New York", "nyc Nyc NYC", "New York New York New York"),
        ("Teh", "the", "Teh TEH", "the THE"),
        ("u", "you", "U", "You"),
        ("2rd", "2nd", "2Rd 2RD", "2nd 2ND"),
        ("'tis", "'twas", "'Tis", "'Twas"),
        ("грос", "großes", "Грос ГРОС", "Großes GROSSES"),
    ],
)
def test_keep_case(key, value, text, expected):
    assert replaced(text, {key: value}, keep_case=True) == expected


def test_word_chars_hold_under_loose_matching():
    assert (
        replaced("art-deco l’art 1-art ART", {"art": "X"}, word_chars="-'", loose=True)
        == "art-deco l’art 1-art X"
    )


def test_a_key_of_nothing_but_a_dash_is_found_as_written():
    assert replaced("É — b - c", {"—": "--", "e": "E"}, loose=True) == "E -- b - c"


def test_skip_on_a_frame(engine):
    table = {"text": ["nike https://nike.com/nike"]}
    result = engine.call(tm.replace, table, {"nike": "x"}, skip=tm.urls())
    assert result == ["x https://nike.com/nike"]


@pytest.mark.parametrize(
    "call",
    [
        lambda: replaced("a", tm.keywords({"a": "b"}), keep_case=True),
        lambda: tm.keywords(["a"], keep_case=True, ignore_case=False),
        lambda: tm.keywords(pa.table({"a": ["a"], "b": ["b"]}), value="b", label="L"),
        lambda: tm.keywords(["a"], word_chars=["-"]),
    ],
)
def test_options_that_cannot_hold_are_refused(call):
    with pytest.raises(tm.UsageError):
        call()


def test_a_spelling_of_one_key_lends_no_label_to_another():
    finder = tm.keywords({"Anna Maria": "A", "Maria Anna": "B", "Annamaria": "C", "annamaria": "D"})
    assert masked("Maria Anna; Annamaria", finder) == "<B>; <C>"
