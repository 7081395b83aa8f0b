"""The kernels for tweets against their oracles. Every input ends at a guard page."""

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import textmill as tm
from tests import oracles
from tests.layouts import column
from tests.samples import TWEET_PARTS, found, pieces, random_texts


@pytest.mark.parametrize("kind", ["urls", "mentions", "hashtags", "cashtags"])
def test_tweet_finders(kind):
    texts = random_texts(TWEET_PARTS, 15_000, 12, seed=len(kind))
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
