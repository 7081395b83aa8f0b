"""strip_html and fix_encoding, against html5lib's cases, selectolax, ftfy and a slow twin."""

import json
import random
import re

import ftfy
import pyarrow as pa
import pytest
from ftfy.chardata import CHARMAP_ENCODINGS

import textmill as tm
from tests.layouts import column
from tests.oracles import markup
from textmill.columns import Strings
from textmill.matching.mojibake import possibly_damaged


def stripped(texts):
    return tm.strip_html(column(texts)).to_pylist()


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<div> \n<p> a <b> b </b> </p>\n<!-- c --> <P>d</P></div> ", "a  b\nd"),
        (" a <br> b<br><BR/>c</br>d ", " a \n b\n\nc\nd "),
        ("<br>a<br><br>", "a"),
        ("<p>a<br></p><p>b</p><p><br></p><p>c", "a\nb\n\nc"),
        ("<tr> <th>a</th>\n<td></td><td> b</td><td><p>c</p></td></tr>", "a b\nc"),
        ("<head><title>a<b></title><style>p>a{}</style></head>b", "b"),
        ("a<template>b<template>&lt;</template><p title='</template>'>c</template>d", "ad"),
        ("a<script><!--<script></script>b--></script>c<script>d", "ac"),
        ("<svg><title/><path d='M0'/></svg>a<title>b</title><script/>c</script>", "a"),
        ("<textarea><b>&lt;</textarea><xmp><b>&lt;</xmp>", "<b><\n<b>&lt;"),
        ("<o:p>a</o:p><my-card x>b</my-card><feGaussianBlur/><mi>c</mi><blink>", "abc"),
        ("<?xml version='1'?><!DOCTYPE html><![endif]>a<!-- cut short", "a"),
        ("&am<b>p; /p?a=1&copy=2 <i>&nbsp;</i>", "&amp; /p?a=1&copy=2 \xa0"),
        ('<a href="x>a</a><p>b &amp; c', '<a href="x>a\nb & c'),
    ],
)
def test_what_a_reader_sees(html, expected):
    assert stripped([html]) == [expected]


def test_what_only_looks_like_a_tag_stays():
    texts = [
        "a<b and c",
        "1 < 2 > 0 <> <= <- <3 </3 :> what<? no<!",
        "<https://example.org> <mailto:zork@example.org> <a@example.org> <www.my-site.org/a>",
        "vector<std::string> Map<K, V> <PERSON> <PERSON_1> <EMAIL:Zm9vYmFyZm9vYmFyZm9vYmFyZm9v>",
    ]
    assert stripped(texts) == texts


def test_random_markup_against_the_slow_twin():
    chance = random.Random(0)
    texts = ["".join(chance.choices(markup.PARTS, k=chance.randint(0, 24))) for _ in range(12_000)]
    for text, ours in zip(texts, stripped(texts), strict=True):
        assert ours == markup.strip(text), text


def test_html5libs_tokens(data):
    """Made-up names such as `<h>` stay by design, so they are given the name of an element."""
    cases = [
        case
        for path in sorted((data / "html5lib_tokens").glob("*.test"))
        for case in json.loads(path.read_bytes())["tests"]
        if "Data state" in case.get("initialStates", ["Data state"])
    ]
    compared = 0
    for case in cases:
        html, tags = case["input"], {token[1] for token in case["output"] if token[0].endswith("Tag")}
        errors = {error["code"] for error in case.get("errors", [])}
        is_unclosed = "eof-in-tag" in errors or re.search(r"(?i)<(/|\?|!(?!--|doctype))[^>]*\Z", html)
        if (
            is_unclosed
            or re.search("[\ud800-\udfff]|&(not[a-z]|#xD8)", html)
            or not all(map(str.isalpha, tags))
        ):
            continue
        for name in tags:
            html = re.sub(rf"(?i)(</?){name}(?=[\s/>])", r"\1span", html)
        expected = "".join(token[1] for token in case["output"] if token[0] == "Character")
        assert re.sub("\r\n?", "\n", stripped([html])[0]) == expected, case
        compared += 1
    assert compared > 1300


def test_the_same_words_as_selectolax():
    pytest.importorskip("selectolax")
    words = ["fish", "chips", "café", "中文", "R&D", "1<2", "a>b", '"x"', "it's"]
    pages = [markup.page(random.Random(seed), words, 30) for seed in range(150)]
    for page, ours in zip(pages, stripped(pages), strict=True):
        assert ours.split() == markup.words_by_selectolax(page), page


@pytest.mark.parametrize("unit", markup.HARD_UNITS)
def test_a_megabyte_of_one_piece(unit):
    """In quadratic time this would not end."""
    few, many = stripped([unit * 10, unit * (10 * (100_000 // len(unit)))])
    assert few == markup.strip(unit * 10)
    assert many == few * (100_000 // len(unit))


def fixed(texts):
    return tm.fix_encoding(column(texts)).to_pylist()


def test_ftfys_own_cases(data):
    texts = [
        case["original"] for path in (data / "ftfy").glob("*.json") for case in json.loads(path.read_bytes())
    ]
    assert len(texts) > 100
    assert fixed(texts) == list(map(ftfy.fix_encoding, texts))


@pytest.fixture(scope="module")
def prose(data):
    tweets = [
        line for path in (data / "tweets").glob("*.10000") for line in path.read_text("utf-8").split("\n")
    ]
    lines = (data / "chinese/paragraphs.jsonl").read_bytes().splitlines()
    return sorted(text for text in tweets if not text.isascii()), [json.loads(line)["text"] for line in lines]


@pytest.mark.parametrize("encoding", CHARMAP_ENCODINGS)
def test_the_corpora_damaged(prose, encoding):
    chance = random.Random(encoding)
    texts = [text[:140].encode().decode(encoding) for each in prose for text in chance.sample(each, 150)]
    assert fixed(texts) == list(map(ftfy.fix_encoding, texts))


def test_the_screen_passes_few_clean_rows(prose):
    accented = [
        "« Où êtes-vous né ? » à l’été…",
        "Größe: 5 €",
        "NÃO há ação",
        "Příliš žluťoučký",
        "«Это всё»",
    ]
    for texts in (*prose, accented):
        clean = [text for text in texts if not ftfy.is_bad(text)]
        assert len(possibly_damaged(Strings.of(clean))) <= len(clean) // 200


def test_the_screen_misses_nothing_that_ftfy_suspects():
    chance = random.Random(0)
    alphabet = sorted(
        {each for encoding in CHARMAP_ENCODINGS for each in bytes(range(128, 256)).decode(encoding)}
    )
    alphabet += [*"aZ .\n中🙂\ufffdÃÂŒ"] * 8
    texts = ["".join(chance.choices(alphabet, k=chance.randint(0, 5))) for _ in range(100_000)]
    suspected = {row for row, text in enumerate(texts) if ftfy.is_bad(text)}
    assert len(suspected) > 10_000
    assert suspected <= set(possibly_damaged(Strings.of(texts)).tolist())


def test_nulls_and_bytes_that_are_no_text_stay():
    cells = ["Ã©".encode() + b"\xff", None, "Ã©".encode(), b""]
    result = tm.fix_encoding(pa.array(cells).view(pa.string()))
    assert result.view(pa.binary()).to_pylist() == [cells[0], None, "é".encode(), b""]
