"""The kernels for keywords against their oracles. Every input ends at a guard page."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import textmill as tm
from tests import oracles
from tests.layouts import column
from tests.samples import ALPHABETS, found, random_texts
from textmill.columns import Strings
from textmill.matching.dictionary import Dictionary
from textmill.matching.forms import EXACT, LOOSE
from textmill.matching.matches import Aim
from textmill.matching.readings import folded


def check_keywords(texts, keys, options):
    dictionary = {key: f"<{oracles.normal_form(key, **options)}>" for key in keys}
    finder = tm.keywords(dictionary, **options)
    every = [list(oracles.longest_keys(text, dictionary, **options)) for text in texts]
    winners = list(map(oracles.leftmost_longest, every))
    assert found(texts, finder) == winners
    assert found(texts, [finder, finder]) == winners
    assert tm.replace(column(texts), finder).to_pylist() == list(map(oracles.splice, texts, winners))
    rivals = finder.find(text := Strings.of(texts), Aim.RIVALS).slices(text).gather()
    assert rivals.to_list() == [
        text[start:end] for text, spans in zip(texts, every, strict=True) for start, end, _ in spans
    ]


OPTIONS = st.fixed_dictionaries(
    dict.fromkeys(["whole_words", "ignore_case", "any_whitespace"], st.booleans())
)


@pytest.mark.parametrize("alphabet", ALPHABETS.values(), ids=ALPHABETS)
@given(st.integers(0, 2**32), OPTIONS, st.sampled_from([1, 4, 40]), st.sampled_from([2, 5, 12]))
def test_keywords_on_small_alphabets(alphabet, seed, options, count, longest):
    texts = random_texts(alphabet, 8, 30, seed)
    keys = random_texts(alphabet, count, longest, seed + 1) + [text[3 : 3 + longest] for text in texts[:2]]
    check_keywords(texts, set(keys) - {""}, options)


@given(
    st.lists(
        st.text(
            st.characters(
                codec="utf-8", exclude_characters="\u0345\u1fd3\u1fe3\ufb05", exclude_categories=["Cn"]
            ),
            max_size=15,
        ),
        min_size=1,
        max_size=6,
    ),
    OPTIONS,
    st.randoms(use_true_random=True),
)
def test_keywords_on_all_of_unicode(texts, options, chance):
    keys = {text[start : start + chance.randint(1, 4)] for text in texts for start in range(0, len(text), 3)}
    check_keywords(texts + [text.swapcase() for text in texts], keys, options)


def test_every_character_that_folds_or_is_a_space():
    every = [chr(code) for code in range(0x20000) if not 0xD800 <= code <= 0xDFFF]
    normal = {each: oracles.normal_form(each, ignore_case=True, any_whitespace=True) for each in every}
    changed = {each: form for each, form in normal.items() if form != each}
    finder = tm.keywords({form: form for form in changed.values()}, ignore_case=True, any_whitespace=True)
    assert len(changed) > 1400
    assert tm.replace(column(list(changed)), finder).to_pylist() == list(changed.values())


@pytest.mark.parametrize("alphabet", ["ab ", "aé я", "a中文\u0301"])
@pytest.mark.parametrize("whole_words", [True, False])
def test_keys_that_come_again_with_other_neighbours(alphabet, whole_words):
    for seed in range(4):
        keys = set(random_texts(alphabet, 60, 7, seed)) - {""}
        check_keywords(random_texts(alphabet, 250, 14, seed), keys, {"whole_words": whole_words})


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.booleans())
def test_long_keys_on_text_that_repeats(seed, whole_words):
    chance, unit = random.Random(seed), "a " if whole_words else "a"
    keys = {unit * chance.randint(15, 50) + chance.choice(["", "b", "é"]) for _ in range(6)}
    texts = [unit * chance.randint(0, 70) + chance.choice(["", "b", "é", "b" + unit * 40]) for _ in range(4)]
    check_keywords(texts, keys, {"whole_words": whole_words})


def test_a_large_dictionary_loses_no_word():
    words = [word for word in random_texts("abcdeéж", 30_000, 45) if word]
    dictionary = {word: word.upper() for word in words[::2]}
    texts = [" ".join(words[at : at + 9]) for at in range(0, len(words), 9)]
    expected = [" ".join(dictionary.get(word, word) for word in text.split()) for text in texts]
    assert tm.replace(column(texts), dictionary).to_pylist() == expected


@pytest.mark.parametrize("form", [EXACT, LOOSE], ids=["exact", "loose"])
@given(st.integers(0, 2**32), st.booleans(), st.booleans())
def test_the_automaton_finds_what_the_trie_does(form, seed, whole_words, overlapping):
    keys = Strings.of(key for key in random_texts("aab1 é", 30, 6, seed) if key.strip())
    reading = folded(Strings.of(random_texts("aaab1 é\u200b", 6, 40, seed)), form)
    dictionary, arguments = Dictionary(keys, whole_words, form), (reading.text, reading.breaks, overlapping)
    walked, backward = dictionary._match(*arguments), dictionary._match_backward(*arguments, 1)
    for name in ("rows", "starts", "ends", "ids"):
        assert getattr(backward, name).tolist() == getattr(walked, name).tolist()


@pytest.mark.parametrize("whole_words", [True, False])
def test_text_that_repeats_itself_goes_to_the_automaton(whole_words):
    unit = "a " if whole_words else "a"
    finder = tm.keywords({unit * size + "b": str(size) for size in range(1, 900)}, whole_words=whole_words)
    assert tm.replace(column([unit * 5000 + "b", "b"]), finder).to_pylist() == [unit * 4101 + "899", "b"]
    assert finder.dictionary._backward is not None


@given(st.integers(0, 2**32), st.booleans())
def test_keys_that_each_hold_a_sign(seed, whole_words):
    chance = random.Random(seed)
    keys = {key + chance.choice("1@") for key in random_texts("ab ", 20, chance.choice([3, 9, 70]), seed)}
    texts = [
        text + chance.choice(sorted(keys)) + text for text in random_texts("ab " * 20 + "1", 4, 90, seed)
    ]
    check_keywords(texts, keys, {"whole_words": whole_words})
