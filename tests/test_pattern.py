"""`pattern` gives what `re` gives."""

import pickle
import re
import tomllib
import warnings
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import textmill as tm
from tests.oracles.patterns import by_re, found_by
from textmill.matching.automaton import Automaton, compiled, graph

TEXTS = ["", "ab ab\n", "Straße 12 ſK\nİı", "pin=1234; é=٣٤ 中文 $5", "aa bb abab 😀x", "xay\nxby\n\n"]
IN_THE_KERNEL = [
    r"\w+",
    r"(?a)\w+",
    r"\b\w",
    r"\B.",
    r"(?i)[s-t]+|k|i",
    r"(?i:S)tra",
    r"a|ab",
    r"|a",
    r"\w{2,3}?",
    r"(?s).+",
    r"\w$",
    r"\w$\n",
    r"(?m)^x.y$",
    r"\A.|.\Z",
    r"(?<=\$)\d+",
    r"(?<!\d)\d\d(?!\d)",
    r"(?x) p i n  # a comment",
    r"(?P<name>\w)=(\d+)",
    r"a.{20}b|[^\s\w]",
]
FINISHED_BY_RE = [
    r"(\w)\1",
    r"(?<=pin=)\d+",
    r"\w(?=ab|=)",
    r"(?!)|a",
    r"(?>a|ab)b",
    r"\w++ ",
    r"(a)?(?(1)b|x)",
    r"(?:|a)+b?",
    r"(?:\w{1,300}){1,300}",
]


@pytest.mark.parametrize("regex", IN_THE_KERNEL + FINISHED_BY_RE)
def test_matches_are_those_of_re(regex):
    assert found_by(tm.pattern(regex), TEXTS) == by_re(regex, TEXTS)
    assert compiled(regex).exact == (regex in IN_THE_KERNEL)


@pytest.mark.parametrize(
    ("regex", "group"), [(r"(\w)=(\d+)", 2), (r"(?P<n>\d+);", "n"), (r"(a)|b", 1), (r"(?=(\d))", 1)]
)
def test_a_group(regex, group):
    assert found_by(tm.pattern(regex, group=group), TEXTS) == by_re(regex, TEXTS, group)


def test_groups_that_overlap_are_all_hidden():
    finder = tm.pattern(r"(?=(\d\d))", group=1)
    assert tm.extract(pa.array(["123"]), finder).to_pylist() == [["12"]]
    assert tm.mask(pa.array(["123"]), finder).to_pylist() == ["***"]


def test_flags_come_with_a_compiled_pattern_or_the_option():
    finder = tm.pattern(re.compile(r"^b.c", re.MULTILINE | re.DOTALL), ignore_case=True)
    assert tm.extract(pa.array(["a\nB\nc", None]), finder).to_pylist() == [["B\nc"], None]


def test_a_check_vetoes_and_its_errors_quote_nothing_under_mask():
    even = tm.pattern(r"\d+", check=lambda text: int(text) % 2 == 0)
    assert tm.extract(pa.array(["1 22 3 4"]), even).to_pylist() == [["22", "4"]]
    with pytest.raises(tm.DataError, match="ValueError") as caught:
        tm.mask(pa.array(["Zork"]), tm.pattern(r"\w+", check=int))
    assert "Zork" not in str(caught.value)


def test_patterns_together_keep_their_own_matches():
    finders = [tm.pattern(rf"k{number}-\d+", label=f"K{number}") for number in range(40)]
    finders += [tm.pattern("ab", label="FIRST"), tm.pattern("bcd", label="LONG"), tm.pattern("ab")]
    text = pa.array(["k7-1 k39-22 abcd"])
    assert [each["label"] for each in tm.find(text, finders).to_pylist()[0]] == ["K7", "K39", "FIRST"]
    assert tm.mask(text, finders).to_pylist() == ["**** ****** ****"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"regex": "("}, "unterminated"),
        ({"regex": "a{99999999999}"}, "too large"),
        ({"regex": b"a"}, "not bytes"),
        ({"regex": ["a", "b"]}, "list of pattern finders"),
        ({"regex": "(?P<year>a)", "group": "yaer"}, "Did you mean 'year'"),
        ({"regex": "a", "group": 1}, "group"),
        ({"regex": "a", "check": "luhn"}, "must be a function"),
    ],
)
def test_bad_arguments(arguments, words):
    with pytest.raises(tm.UsageError, match=words):
        tm.pattern(**arguments)


@pytest.mark.parametrize("regex", [r"k=\S+", r"(?<=k=)\S+|k="])
def test_a_stray_byte_is_one_character(regex):
    text = pa.array([b"k=a\xffb\x80\xe4\xb8 c\xe4", b"\xb8\xadk=1"]).view(pa.string())
    masked = tm.mask(text, tm.pattern(regex), style="").view(pa.binary())
    assert masked.to_pylist() == [b" c\xe4", b"\xb8\xad"]


@pytest.mark.parametrize(
    ("regex", "unit", "count"),
    [(r".*[^A-Z]|[A-Z]", "A", 1), (r"(?:a+)+b|c", "a", 0), (r"(?:\w{7})*\d|x", "x", 1), (r"<.*?>|<", "<", 1)],
)
def test_text_that_takes_other_engines_hours(regex, unit, count):
    assert tm.count(pa.array([unit * 300_000]), tm.pattern(regex)).to_pylist() == [300_000 * count]


def test_threads_share_a_pattern_with_more_states_than_are_kept():
    texts = [f"{7**number:b}"[-400:] for number in range(400)]
    regex = r"[01]*1[01]{20}0"
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(found_by, [tm.pattern(regex)] * 3, [texts] * 3))
    assert results == [by_re(regex, texts)] * 3


def test_a_used_finder_pickles_small():
    finder = tm.pattern(r"\w+@\w+")
    assert found_by(finder, ["a@b"]) == found_by(pickle.loads(stored := pickle.dumps(finder)), ["a@b"])
    assert len(stored) < 1000


def test_the_patterns_of_rusts_suite(data):
    tried = 0
    for path in sorted((data / "regex").glob("*.toml")):
        for case in tomllib.loads(path.read_text("utf-8"))["test"]:
            text, flags = case["haystack"], re.IGNORECASE * case.get("case-insensitive", False)
            try:
                with warnings.catch_warnings(action="error"):
                    regex = re.compile(case["regex"], flags)
            except (re.error, FutureWarning):
                continue
            texts = [text, text.replace("\\n", "\n"), f"é{text} {text}"]
            assert found_by(tm.pattern(regex), texts) == by_re(regex, texts), case["name"]
            tried += 1
    assert tried > 250


@pytest.mark.parametrize("regex", [r"a\w", r"a[\d=b]+", r"\bab", r"a(?=\w)", r"\w+=", r"a+?b|x"])
def test_what_a_later_python_adds_goes_to_re(regex, monkeypatch):
    """The automaton is shown a parse in which some codes are new to it."""

    def renamed(part):
        if isinstance(part, graph.syntax.SubPattern):
            part.getwidth()
            part.data = renamed(part.data)
        elif isinstance(part, list | tuple):
            return type(part)(map(renamed, part))
        elif str(part).startswith(("CATEGORY_", "AT_", "MIN_REPEAT")):
            return "NEW"
        return part

    finder, parse = tm.pattern(regex), graph.syntax.parse
    with monkeypatch.context() as patch:
        patch.setattr(graph.syntax, "parse", lambda *arguments: renamed(parse(*arguments)))
        finder.patterns[0]._automaton = automaton = Automaton(regex)
    assert not automaton.exact
    assert found_by(finder, TEXTS) == by_re(regex, TEXTS)
