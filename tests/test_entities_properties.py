"""The kernels for entities against their oracles. Every input ends at a guard page."""

import html

from hypothesis import given, settings
from hypothesis import strategies as st

import textmill as tm
from tests import oracles
from tests.layouts import column
from tests.samples import pieces

REFERENCES = pieces(
    *"&&&&##;;xX=019aAfF ",
    "&#",
    "&#x",
    "amp",
    "&not",
    "in",
    "&nGt;",
    "&#55357;",
    "&#56898",
    "&#xFFFF",
    "&#150",
    "&#x9d;",
    "&#11;",
    "&#13",
    "&#xFDD0;",
    "&#1114111",
    "&#1114112",
    "&Aacute",
)


@settings(max_examples=300)
@given(st.lists(REFERENCES, max_size=8))
def test_entities(texts):
    assert tm.unescape_html(column(texts), mode="python").to_pylist() == list(map(html.unescape, texts))
    for mode in ("safe", "html5"):
        assert tm.unescape_html(column(texts), mode=mode).to_pylist() == [
            oracles.unescape(text, mode) for text in texts
        ]


def test_python_mode_on_every_number():
    texts = [
        f"&#{number};"
        for number in [*range(0x11000), *range(0x1FFF0, 0x120000, 0x7FFF), *range(0x1FFFE, 0x120000, 0x10000)]
    ]
    assert tm.unescape_html(column(texts), mode="python").to_pylist() == list(map(html.unescape, texts))
