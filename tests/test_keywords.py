"""Sources of dictionaries, their faults, and their limits."""

import pickle

import pyarrow as pa
import pytest

import textmill as tm
from textmill.finders import keywords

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
    assert tm.mask(TEXT, tm.keywords([], **options), style=tm.styles.numbered()) == TEXT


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
        "Keys with a null value (8): 'a', 'd', 'e', 'f', 'g' and 3 more. "
        "Keys with two different values, ignoring case (1): 'b'."
    )


@pytest.mark.parametrize(
    "source", [{"a": 1.5}, {"a": "b", "c": ["d"]}, [("a", "b")], {b"a": "b"}, {"a": "b", 1: "c"}, 5, None]
)
def test_what_is_not_text_is_refused(source):
    with pytest.raises(TypeError, match="dictionary"):
        tm.keywords(source)


def test_a_key_may_be_as_long_as_the_limit():
    key = "a" * keywords.LONGEST_KEY
    assert tm.replace(pa.array([f"{key} {key}a"]), {key: "b"}).to_pylist() == [f"b {key}a"]
    with pytest.raises(tm.DataError, match="65,537 bytes, and the limit is 65,536"):
        tm.keywords([key + "a"])


def test_too_many_keys_are_refused():
    with pytest.raises(tm.DataError, match="the limit is 50,000,000"):
        tm.keywords(pa.nulls(keywords.MOST_KEYS + 1))


def test_a_finder_does_not_follow_its_source_and_survives_pickling():
    source = {"nyc": "New York"}
    finder = tm.keywords(source, ignore_case=True)
    source["sf"] = "changed"
    assert tm.replace(pa.array(["NYC sf"]), pickle.loads(pickle.dumps(finder))).to_pylist() == ["New York sf"]


def test_a_key_that_another_finder_does_not_overlap_still_wins():
    finders = [tm.keywords(["a b", "b c"]), tm.mentions()]
    assert tm.extract(pa.array(["@a b c"]), finders).to_pylist() == [["@a", "b c"]]
