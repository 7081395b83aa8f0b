"""What goes for every finder (skip=, escapes, counts), and the finders values, whole and finder."""

import datetime
import json
import traceback

import pandas as pd
import pyarrow as pa
import pytest

import textmill as tm
from textmill import plain
from textmill.engines.arrow import ArrowFrame, written
from textmill.jobs.tally import Tally

LABEL = tm.styles.label()


def occurrences(word, *label):
    def find(texts):
        return [
            [(at, at + len(word), *label) for at in range(len(text)) if text.startswith(word, at)]
            for text in texts
        ]

    return find


def test_skip_drops_only_what_lies_wholly_inside(door):
    table = {"id": [1], "text": ["Zork Ltd and Zork; Ltd and"]}
    finder, skip = tm.keywords(["Zork", "Ltd and"]), tm.keywords(["Zork Ltd", "and"])
    assert door.call(tm.mask, table, finder, skip=skip) == ["Zork ******* ****; *******"]
    assert door.call(tm.extract, table, finder, skip=[skip, tm.urls()]) == [["Ltd and", "Zork", "Ltd and"]]


def test_a_skipped_match_takes_no_rival_with_it():
    finder, skip = tm.keywords(["a b", "b c"]), tm.keywords(["x a b"])
    assert plain.extract("x a b c", finder, skip=skip) == ["b c"]
    assert plain.count("x a b", finder, skip=skip) == 0
    assert not plain.contains("x a b", finder, skip=skip)


def test_skip_may_read_the_row(engine):
    table = {"id": [1, 2], "text": ["@zork @blip"] * 2, "own": ["@zork", "@blip"]}
    assert engine.call(tm.mask, table, tm.mentions(), skip=tm.values("own")) == ["@zork *****", "***** @blip"]


@pytest.mark.parametrize(
    "finder",
    [
        tm.pattern("Zörk"),
        tm.finder(occurrences("Zörk")),
        tm.values("name"),
        tm.spans("s", fields={"start": None}),
    ],
    ids=["pattern", "finder", "values", "spans"],
)
def test_every_finder_reads_escapes_under_mask_only(finder):
    texts = ["no one", json.dumps("Zörk\nZörk"), "Z&ouml;rk, Z%C3%B6rk, Zörk"]
    frame = pa.table({"t": texts, "name": ["Zörk"] * 3, "s": [[], ["Zörk"], ["Zörk"]]})
    assert tm.mask(frame, finder, column="t", style="X")["t"].to_pylist() == ["no one", '"X\\nX"', "X, X, X"]
    assert tm.count(frame[2:], finder, column="t", into="n")["n"].to_pylist() == [1]


def test_the_report_has_each_range_and_label_once():
    finders = [tm.urls(), tm.urls(), tm.pattern(r"https:\S+")]
    report = tm.mask(pa.table({"t": ["&amp; https://example.com/a"]}), finders, report="r")["r"][0].as_py()
    assert [(each["start"], each["end"], each["label"]) for each in report] == [
        (6, 27, "PATTERN"),
        (6, 27, "URL"),
    ]


def test_counts_by_label_show_no_cell_of_a_dictionary():
    frame = pa.table({"t": ["Zork &amp; @blip, @zork", "#a"]})
    finders = [tm.keywords({"Zork": "111-22-3333"}), tm.mentions(), tm.hashtags()]

    class Tallied(ArrowFrame):
        def apply(self, steps):
            written(frame, steps, tally := Tally())
            return tally

    masking = tm.mask(Tallied(frame), finders, style={"HASHTAG": tm.styles.keep()})
    counting = tm.count(Tallied(frame), finders, column="t", into="n")
    assert (masking.matches, masking.labels) == (3, {"KEYWORD": 1, "MENTION": 2})
    assert (counting.matches, counting.labels) == (4, {"KEYWORD": 1, "MENTION": 2, "HASHTAG": 1})


def test_values_are_the_rows_own(engine):
    table = {
        "id": [1, 2, 3, 4],
        "text": ["JOSE-ZORK, Josef, Blip", "Blip7 in Blipton, José Zork", "Blip -", None],
        "name": [" José Zork", "Blip", None, "Blip"],
        "more": [["blip", None, ""], [], ["-"], None],
    }
    assert engine.call(tm.mask, table, tm.values(["name", "more"], label="P"), style=LABEL) == [
        "<P>, Josef, <P>",
        "<P>7 in Blipton, José Zork",
        "Blip -",
        None,
    ]


@pytest.mark.parametrize(
    "value",
    [
        pa.array([5550100]),
        pa.array([5550100.0]),
        pa.array([b"5550100"]),
        pa.array(["5550100"]).dictionary_encode(),
        pa.array([{"home": [5550100], "born": datetime.date(1990, 1, 2)}]),
        pa.array([[("home", "5550100")]], pa.map_(pa.string(), pa.string())),
    ],
    ids=lambda value: str(value.type),
)
def test_values_of_any_type(value):
    frame = pa.table({"t": ["home 5550100, not 55501001"], "v": value})
    assert tm.mask(frame, tm.values("v"), column="t")["t"].to_pylist() == ["home *******, not 55501001"]


@pytest.mark.parametrize(
    "own",
    [
        [["O&#39;Zork", "Bl%C3%A9p", "12"], []],
        [["O'Zork", "Blép", 12], [7]],
        [["O'Zork", "Blép", "12"], "Grue"],
        [json.dumps(["O'Zork", "Blép", 12]), "[]"],
        [str(["O'Zork", "Blép", 12]), '["'],
    ],
    ids=["escaped", "mixed", "beside a text", "JSON", "Python"],
)
def test_a_list_of_values_however_it_is_held(own):
    frame = pd.DataFrame({"t": ["O'Zork and Blép, 12", "Blép"], "own": own})
    assert tm.mask(frame, tm.values("own"), column="t")["t"].tolist() == ["****** and ****, **", "Blép"]


@pytest.mark.parametrize(
    ("own", "text", "expected"),
    [
        ("Müller, Jürgen", "Jürgen Müller; Mueller, Juergen", "X; X"),
        ("Sean O'Neil", "sean.oneil@x #SeanONeil", "X@x #X"),
        ("Zork Blip", "Zork Blip, Zork Blip; Blip, Zork", "X, X; X"),
        ("+34 612 345 678", "tel 34612345678.", "tel X."),
        (612345678, "612 345 678, 612.34.56.78 or 9612 345 678", "X, X or 9612 345 678"),
        ("GB82WEST12345698765432", "gb82 west 1234 5698 7654 32", "X"),
        ("12", "1 2", "1 2"),
        (datetime.datetime(1980, 2, 3), "born 1980-02-03 or 1980/02/03", "born X or X"),
    ],
)
def test_mask_finds_a_value_in_the_spellings_of_a_keyword(own, text, expected):
    frame = pa.table({"t": [text, text], "own": [None, own]})
    assert tm.mask(frame, tm.values("own"), column="t", style="X")["t"].to_pylist() == [text, expected]


def test_values_reach_nested_text_and_their_own_column(engine):
    frame = {"id": [1, 2], "to": [[{"name": "Zork"}], [{"name": "Blip"}]], "m": [["Blip", "Zork"], ["Blip"]]}
    assert engine.rows(tm.mask(engine.frame(frame), tm.values("to[].name"))) == [
        {"id": 1, "to": [{"name": "****"}], "m": ["Blip", "****"]},
        {"id": 2, "to": [{"name": "****"}], "m": ["****"]},
    ]


def test_whole(door):
    table = {"id": [1, 2, 3], "text": ["C-é 1", "", None]}
    assert door.call(tm.mask, table, tm.whole("ID"), style=LABEL) == ["<ID>", "", None]


@pytest.mark.parametrize("finder", [tm.whole(), tm.spans("s", unit="byte")], ids=repr)
def test_some_finders_need_to_be_told_their_column(finder):
    with pytest.raises(tm.UsageError, match="needs column="):
        tm.mask(pa.table({"t": ["Zork"], "s": [[[0, 1]]]}), finder)


def test_a_local_function_as_a_finder(door):
    table = {"id": [1, 2, 3], "text": ["🙂 Zork, Blip", None, ""]}
    finders = [tm.finder(occurrences("Zork", "P")), tm.finder(occurrences("Blip"), label="Q")]
    assert door.call(tm.mask, table, finders, style=LABEL) == ["🙂 <P>, <Q>", None, ""]


@pytest.mark.parametrize(
    "spans", [[(2, 9)], [(3, 1)], [(-1, 2)], [(None, 2)], [(0.5, 2)], [(0, 10**30)], None]
)
def test_a_functions_spans_are_checked(spans):
    finder = tm.finder(lambda texts: (spans if text == "Zork" else [] for text in texts))
    texts = pa.array([["a"], ["b", "Zork", "Z%6Frk"]])
    assert tm.mask(texts, finder, on_bad="null").to_pylist() == [["a"], ["b", None, None]]
    with pytest.raises(tm.DataError, match=r"your function gave.*row index 1"):
        tm.mask(texts, finder)


@pytest.mark.parametrize(
    "answer", [None, [], [[], []], [(0, 4)], [["Zork"]], ["Zork"], [[(0,)]], [3]], ids=repr
)
def test_an_answer_of_another_shape_is_refused(answer):
    with pytest.raises(tm.UsageError, match=r"a list of \(start, end\)") as caught:
        plain.mask("Zork", tm.finder(lambda texts: answer))
    assert "Zork" not in str(caught.value)


def test_a_functions_error_is_withheld_under_mask_only():
    finder = tm.finder(lambda texts: map(int, texts))
    with pytest.raises(tm.DataError, match="raised ValueError") as caught:
        plain.mask("Zork".upper(), finder)
    assert "ZORK" not in "".join(traceback.format_exception(caught.value))
    with pytest.raises(ValueError, match="Zork"):
        plain.extract("Zork", finder)


def test_a_function_gets_half_an_emoji_as_it_is():
    assert plain.mask("\ud83d Zork", tm.finder(occurrences("Zork"))) == "\ud83d ****"


def test_a_bare_function_is_refused_with_the_fix():
    with pytest.raises(tm.UsageError, match=r"textmill\.finder\(function\)"):
        plain.mask("Zork", lambda texts: [])
    with pytest.raises(tm.UsageError, match=r"Call it: urls\(\)"):
        plain.mask("Zork", tm.urls)
