"""The kernels for tweets against their oracles. Every input ends at a guard page."""

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import textmill as tm
from tests import oracles
from tests.layouts import column
from tests.samples import TWEET_PARTS, found, pieces, random_texts

PARTS = [*TWEET_PARTS, "localhost", "10.0.255.1", ":80", "λ", "www."]


@pytest.mark.parametrize("kind", ["urls", "mentions", "hashtags", "cashtags"])
def test_tweet_finders(kind):
    texts = random_texts(PARTS, 15_000, 12, seed=len(kind))
    texts = [
        text for text in texts if not regex.search(r"xn--[^.]*[^\0-~]", text)
    ]  # Such a label is refused.
    for text, row in zip(texts, found(texts, getattr(tm, kind)()), strict=True):
        assert [each[:2] for each in row] == list(
            oracles.urls(text) if kind == "urls" else oracles.tags(text, kind)
        ), text


@given(st.lists(pieces(*TWEET_PARTS), max_size=8))
def test_tags_on_all_of_unicode_and_hidden_by_mask(texts):
    for kind in ("mentions", "hashtags", "cashtags", "urls"):
        finder = getattr(tm, kind)()
        for text, row, masked in zip(
            texts, found(texts, finder), tm.mask(column(texts), finder).to_pylist(), strict=True
        ):
            assert kind == "urls" or [each[:2] for each in row] == list(oracles.tags(text, kind))
            assert all(set(masked[start:end]) == {"*"} for start, end, _ in row)


def test_labels_are_measured_in_punycode():
    labels = [label for label in random_texts("aé日本語みんなЖ🙂", 2_000, 45) if not label.isascii()]
    fits = [len(label.encode("punycode")) + len("xn--") <= 63 for label in labels]
    assert 200 < sum(fits) < len(fits) - 200
    assert tm.contains(column([f"http://{label}.com" for label in labels]), tm.urls()).to_pylist() == fits


@pytest.mark.parametrize(
    "finder",
    [tm.urls(), tm.hashtags(), tm.cashtags(), tm.mentions(), tm.mentions(unicode=True, dotted=True)],
    ids=repr,
)
def test_mask_hides_all_that_is_found(finder):
    """Full-width punctuation is left out: it ends a hidden URL, though twitter-text lets a host hold it."""
    texts = random_texts([part for part in PARTS if part not in "＠＃"], 15_000, 12, seed=1)
    masked = tm.mask(column(texts), finder).to_pylist()
    for text, row, hidden in zip(texts, found(texts, finder), masked, strict=True):
        assert all(set(hidden[start:end]) == {"*"} for start, end, _ in row), text


def test_dotted_mentions():
    texts = [
        f" @{text}" for text in random_texts("aB1__..--@ ,", 5_000, 30) if "@" not in text.partition(" ")[2]
    ]
    for text, row in zip(texts, found(texts, tm.mentions(dotted=True)), strict=True):
        name = regex.match(r" (@\w++(?:[.@-]\w++)*+)(?!@)", text)
        assert [each[:2] for each in row if each[0] == 1] == ([name.span(1)] if name else []), text


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        (
            "mentions",
            "⟦@zork.blip-x@example.org⟧. ⟦@zork⟧...well ⟦@zork⟧'s ⟦＠ｚｏｒｋ⟧ ⟦@小明a⟧，⟦@zork⟧.你好",
        ),
        ("mentions", "*⟦@zork⟧* _⟦@zork_⟧ hi!⟦@zork⟧ thanks⟦@zork⟧. @⟦@zork⟧ a&⟦@zork⟧ RT⟦@zork.blip⟧"),
        (
            "mentions",
            "⟦@\u200bzork⟧ ⟦@zo\xadrk⟧\u200e ⟦@zorké⟧ ⟦@zorkЗорк⟧ box@example.org a.b@my-site.org @ noon",
        ),
        ("hashtags", "⟦#zork⟧⟦#blip⟧ yes⟦#zork⟧ ⟦#zo\u200brk⟧ &#x41; #12 example.org/a#top"),
        ("cashtags", "(⟦$AB⟧,⟦$BRK.B⟧/⟦$BITCOIN⟧⟦$X⟧🚀) 买⟦$AAPL⟧吧 $5 a$b"),
        (
            "urls",
            "(⟦http://a.org/x_(y)⟧), [a](⟦a.org/é^{1}⟧) '⟦ftp://u:p@h/x⟧'! <⟦a.org?q=张三⟧> “⟦a.org#x⟧”然后",
        ),
        ("urls", "so...⟦example.org/a⟧ //⟦my_site.example.org⟧ ⟦пример.рф/путь⟧ ⟦例子.com/a⟧ 请看⟦a.org⟧吧"),
        (
            "urls",
            "⟦www.corp.local⟧. ⟦10.0.0.1:80/admin⟧ ⟦zork:pw@example.org/a⟧ ⟦exam\u200bple.org⟧ ⟦a.org⟧?",
        ),
        ("urls", "⟦http://[::1]/a⟧ box@mail.example.org 10.0.0.1 v1.2 a.txt 用.net写 e.g. ://"),
    ],
)
def test_what_a_reader_would_recognise_is_hidden(kind, text):
    expected = regex.sub("⟦(.*?)⟧", lambda match: "*" * len(match[1]), text)
    assert tm.mask(column([regex.sub("[⟦⟧]", "", text)]), getattr(tm, kind)()).to_pylist() == [expected]


def test_addresses_and_paths():
    urls = [
        "http://localhost",
        "HTTP://[2001:db8::1]:80/a",
        "http://localhost:3000/@me#top",
        "a.org/کتاب\u200cها",
    ]
    texts = [f"({url}). http://256.1.1.1 http://1.2.3.4.5 http://localhosts 10.0.0.1/a" for url in urls]
    assert tm.extract(column(texts), tm.urls()).to_pylist() == [[url] for url in urls]
    assert not any(tm.contains(column(texts), [tm.mentions(), tm.hashtags()]).to_pylist())


@pytest.mark.parametrize(
    "unit", ["a.", ".", "a@", "@a.", "a@a.a", "://", "a://(", "#a", "$a", "日.com", "\u200b."]
)
def test_a_megabyte_of_one_piece(unit):
    """In quadratic time this would not end."""
    finders = [tm.urls(), tm.mentions(dotted=True), tm.hashtags(), tm.cashtags()]
    text = unit * (1_000_000 // len(unit))
    assert len(tm.mask(column([text]), finders)[0].as_py()) == len(text)
    assert tm.count(column([text]), finders)[0].as_py() <= text.count(unit)
