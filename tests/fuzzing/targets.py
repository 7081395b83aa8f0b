"""Each target makes an input from the fuzzer's bytes, a piece for each byte, and checks textmill's answer."""

import json
import re
import warnings
from functools import cache
from urllib.parse import unquote

import pyarrow as pa

import textmill as tm
from tests.layouts import column
from tests.oracles import entities, keywords, markup
from tests.oracles.patterns import by_re, found_by
from tests.samples import TWEET_PARTS, found


def spelt(pieces, data):
    return pieces[0][:0].join(pieces[byte % len(pieces)] for byte in data)


SYNTAX = [
    *"aabbcAé中 .^$|||()())*+??",
    *[
        "(?:",
        "(?i:",
        "(?s:",
        "(?m:",
        "(?a:",
        "(?=",
        "(?!",
        "(?<=",
        "(?<!",
        "(?>",
        "{2}",
        "{,2}",
        "{2,}",
        "{0}",
    ],
    *["[ab]", "[^a]", "[a-é]", r"[^\W1]", "ſ", "K", "abc", "(a|ab)", "(?:a|)", "(?:|b)", "(b?)"],
    *[f"\\{letter}" for letter in "wWdsSbBAZn1"],
]


def patterns(data):
    """Texts are short, or `re` would take too long over nested loops."""
    source = spelt(SYNTAX, data[24:36])
    texts = [
        spelt([*"aaabbcAÉé中 \n1sk"], data[at : at + size])
        for at, size in [(0, 10), (10, 7), (17, 4), (21, 3)]
    ]
    try:
        with warnings.catch_warnings(action="ignore"):
            regex = re.compile(source)
        expected = by_re(regex, texts, regex.groups and data[0] % 2)
    except (re.error, SystemError):  # The second is `re`'s own fault, with groups in atomic loops.
        return
    try:
        finder = tm.pattern(regex, group=regex.groups and data[0] % 2)
    except tm.UsageError:
        return
    assert found_by(finder, texts) == expected, (regex, texts)


def tags(data):
    text = spelt(markup.PARTS, data)
    assert tm.strip_html(column([text, text])).to_pylist() == [markup.strip(text)] * 2, text


ESCAPES = [
    *'zork zork %&;#\\"+é1x',
    *["zo", "rk", "zork", "%7a", "%6F", "%72", "%6b", "%25", "%5c", "%22", "%c3", "%26", "&amp;", "&quot;"],
    *["&#122;", "&#x6f;", "&#114", r"\u007a", r"\u006B", r"\x6f", r"\ud83d", r"\n", "\n", "\x1b[1m", "\x1b["],
]


@cache
def _zork():
    return tm.keywords(["zork"], whole_words=False)


def escapes(data):
    """No one decoder brings the key back, and JSON stays JSON."""
    text = spelt(ESCAPES, data[:24])
    plain, quoted = tm.mask(column([text, json.dumps(text)]), _zork(), style="<>").to_pylist()
    for reading in plain, unquote(plain), entities.unescape(plain, "safe"), json.loads(quoted):
        assert "zork" not in reading, (text, plain, quoted)


def loose(data):
    letters = [*"aAb1 -_eéÉ\u0301ßs\u200b™яЙи\u0306２\u00ad中，,ﬁf\u3000", "a" * 30]
    keys = [spelt(letters, data[:2]), spelt(letters, data[2:5])]
    dictionary = {key: keywords.loose_form(key) for key in keys if keywords.loose_form(key)}
    text, whole_words = spelt(letters, data[5:]), len(data) % 2 == 0
    finder = tm.keywords(dictionary, loose=True, whole_words=whole_words)
    expected = keywords.loose_matches(text, set(dictionary.values()), whole_words)
    assert found([text], finder) == [expected], (keys, text, whole_words)


DAMAGED = [
    *(bytes([byte]) for byte in b"\x80\xbf\xc3\xe2\xed\xef\xf0\xff\0 0147+-.:=@"),
    *(part.encode() for part in [*TWEET_PARTS, *ESCAPES[-25:], "１", "\u00a0", "ﷺ", "Ã©", "<p>", "<!--"]),
    *[
        b"4111",
        b"1111 1111",
        b"555",
        b"tel ",
        b"DE89",
        b"::",
        b"password=",
        b"Bearer ",
        b"-----BEGIN ",
        b"eyJ",
    ],
]


@cache
def _hidden():
    return [tm.pii(), tm.urls(), tm.mentions(), tm.hashtags(), _zork()]


def rows(data):
    """Any bytes are read within bounds, and a row's neighbours change nothing."""
    texts = [spelt(DAMAGED, data[: len(data) // 2]), spelt(DAMAGED, data[len(data) // 2 :])]
    for verb in lambda each: tm.mask(each, _hidden()), tm.strip_html, tm.fix_encoding:
        together, *alone = (
            verb(column(part)).view(pa.binary()).to_pylist() for part in (texts, texts[:1], texts[1:])
        )
        assert together == alone[0] + alone[1], texts


NAMES = ["a", "b", "a.b", "a[]", "[]", ".", "b.", ""]


def _nested(choices, depth):
    """A value of a shape that the choices pick, each text in it "x"."""
    choice = next(choices, 0) % 4 if depth else 0
    if choice < 2:
        return [_nested(choices, depth - 1)] if choice else "x"
    return {NAMES[next(choices, 0) % len(NAMES)]: _nested(choices, depth - 1) for _ in range(choice - 1)}


def _rewritten(value):
    return json.loads(json.dumps(value).replace('"x"', '"y"'))


def _meanings(value, rest):
    """What the value could become, for each way to read the rest of a path."""
    if not rest:
        yield _rewritten(value)
    elif isinstance(value, list) and rest.startswith("[]"):
        yield from ([item] for item in _meanings(value[0], rest[2:]))
    elif isinstance(value, dict):
        for name in (name for name in value if rest.startswith(f".{name}")):
            yield from (value | {name: each} for each in _meanings(value[name], rest[len(name) + 1 :]))


def paths(data):
    """A path rewrites what some reading of it names, and is refused only if no one reading stands alone."""
    choices = iter(data[8:])
    row = {NAMES[next(choices, 0) % len(NAMES)]: _nested(choices, 3) for _ in range(2)}
    path = spelt([*NAMES, ".a", ".b", "[]", "[", "]", "", "", ""], data[:5])
    meanings = list(_meanings(row, f".{path}"))
    try:
        (result,) = tm.replace(pa.Table.from_pylist([row]), {"x": "y"}, column=path).to_pylist()
    except tm.UsageError:
        assert len(meanings) != 1, (row, path)
    else:
        assert result in meanings, (row, path)


TARGETS = {target.__name__: target for target in (patterns, tags, escapes, loose, rows, paths)}
