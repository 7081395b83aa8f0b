"""Loose matching and escapes: keys in disguise stay hidden, and nothing else changes."""

import hashlib
import json
import random
import unicodedata
from html.entities import codepoint2name
from urllib.parse import quote

import pyarrow as pa
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import textmill as tm
from tests.layouts import column
from tests.oracles import keywords as oracle
from tests.samples import found, random_texts
from textmill.columns import Strings
from textmill.kernels.normalise import START_SHIFT
from textmill.matching.forms import tables
from textmill.matching.readings import Form, folded, loose_form

KEYS = [
    "Zork Blip",
    "José O'Quux",
    "Søren Łukasz-Đorđe",
    "Straße 12",
    "Yıldız",
    "Ёлкин Андрей",
    "Οδυσσέας",
    "Nguyễn Thị",
    "김한국",
    "ダイゴ",
    "张三",
    "लक्ष्मी",
]
FILLERS = [
    "and",
    "naïve",
    "слово",
    "a_b",
    "50%",
    "R&D",
    "…",
    "🙂",
    "x=1",
    'say "hi"',
    "C:\\dir",
    "the\ncat",
    "ﬁn",
]
GAPS = [" ", "  ", "\n", "\r\n\t", "\u00a0", "\u3000", "-", "_", " – ", "\u2011"]
INVISIBLES = ["\u00ad", "\u200b", "\u200d", "\u2060", "\ufeff", "\u200e"]
UNSTRUCK = str.maketrans("øŁĐđı", "oLDdi")


def each(chance, text, change, share=0.3):
    return "".join(change(character) if chance.random() < share else character for character in text)


def widened(character):
    narrow = {"ダ": "ﾀﾞ", "イ": "ｲ", "ゴ": "ｺﾞ"}
    return chr(ord(character) + 0xFEE0) if "!" <= character <= "~" else narrow.get(character, character)


def accented(chance, text):
    return regex.sub(
        r"\p{Latin}", lambda letter: letter[0] + chance.choice(["", "", "\u0301", "\u0336"]), text
    )


DISGUISES = [
    lambda chance, text: each(chance, text, str.upper, chance.choice([0.4, 1])),
    lambda chance, text: regex.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)).translate(
        UNSTRUCK
    ),
    accented,
    lambda chance, text: regex.sub("[ -]", lambda _: chance.choice(GAPS), text),
    lambda chance, text: text.replace("'", chance.choice("’‘ʼ`´")),
    lambda chance, text: each(chance, text, widened, 0.6),
    lambda chance, text: unicodedata.normalize(chance.choice(["NFC", "NFD"]), text),
    lambda chance, text: each(chance, text[:-1], lambda old: old + chance.choice(INVISIBLES)) + text[-1],
]


def as_html(chance, text):
    def reference(character):
        code = ord(character)
        return f"&{chance.choice([f'#{code}', f'#x{code:X}', codepoint2name.get(code, f'#0{code}')])};"

    has_escapes = regex.search("[&%\\\\\x1b]", text)
    return each(chance, text, lambda old: old if has_escapes and old.isascii() else reference(old), 0.2)


def in_json(chance, text):
    return json.dumps(text, ensure_ascii=chance.random() < 0.7)[1:-1]


ESCAPES = [
    as_html,
    lambda chance, text: text.replace("&", "&amp;"),
    lambda chance, text: quote(text),
    in_json,
]


def disguised(chance):
    text = chance.choice(KEYS)
    for disguise in DISGUISES:
        text = disguise(chance, text) if chance.random() < 0.4 else text
    if len(text) > 1 and chance.random() < 0.2:
        text = f"{text[0]}\x1b[1;3{chance.randrange(8)}m{text[1:]}"
    for escape in chance.choices(ESCAPES, k=chance.randrange(3)):
        text = escape(chance, text)
    return text


def surroundings(chance):
    """Text to stand before and after a key, which touches it only with what ends a word."""
    before = chance.choice([" ", "(", "/", "🙂", "\x1b[31m", "%20", "&nbsp;", "x\u200b", "”"])
    after = chance.choice([" ", ".", "™", "\x1b[0m", "%2C", "&amp;", "\u200bx", "🙂", "ℹ️", "’s"])
    words = [" ".join(chance.choices(FILLERS, k=chance.randrange(12))) for _ in range(2)]
    return f"{words[0]} {before}", f"{after} {words[1]}"


@pytest.mark.parametrize("seed", range(4))
def test_no_disguise_stays_visible_and_nothing_else_changes(seed):
    chance = random.Random(seed)
    rows = [(*surroundings(chance), disguised(chance)) for _ in range(1000)]
    masked = tm.mask(column([before + key + after for before, after, key in rows]), tm.keywords(KEYS))
    assert masked.to_pylist() == [before + "*" * len(key) + after for before, after, key in rows]


@pytest.mark.parametrize("depth", [1, 2])
def test_json_stays_json(depth):
    chance = random.Random(depth)
    rows = [(*surroundings(chance), disguised(chance)) for _ in range(1000)]
    texts = [f"{before}{key}{after} ’\nork" for before, after, key in rows]
    for _ in range(depth):
        texts = [json.dumps({"m": text}) for text in texts]
    # The last two keys stand inside escapes, as the text is written.
    texts = tm.mask(column(texts), tm.keywords([*KEYS, "2019", "nork"]), style="<>").to_pylist()
    for _ in range(depth):
        texts = [json.loads(text)["m"] for text in texts]
    assert texts == [f"{before}<>{after} ".replace("’", "<>") + "<><>" for before, after, _ in rows]


@pytest.mark.parametrize(
    ("key", "text", "expected"),
    [
        ("Zork Blip", "/p?q=Zork+Blip&n=1+2", "/p?q=<>&n=1+2"),
        ("Zork Blip", "#ZorkBlip zork.blip@example.org Zork\u200bBlip", "#<> <>@example.org <>"),
        ("Sean O'Zork", "Sean OZork, sean-o-zork, sean.ozork", "<>, <>, <>"),
        ("J. Zork Ltd.", "J Zork Ltd, j.zork.ltd", "<>, <>"),
        ("10.0.0.1", "10001 10 0 0 1", "10001 10 0 0 1"),
        ("Jürgen Müller", "juergen.mueller@ MUELLER, JUERGEN; Müller Jürgen", "<>@ <>; <>"),
        ("van Berg, Anna", "Anna van Berg (van Berg, Anna) #AnnaVanBerg", "<> (<>) #<>"),
        ("Zork Blip", "Zork Blip, Zork Blip Zork Blip", "<>, <> <>"),
        ("Li Na", "<td>Li</td>\n<td>Na</td> Li<BR/>Na", "<td><></td>\n<td><></td> <><BR/><>"),
        ("Zork Blip", "<b>Z</b>ork <i>Blip</i>, **Zork** *Blip*", "<b><></b><> <i><></i>, **<>** *<>*"),
        ("Zork Blip", "&lt;b&gt;Zork&lt;/b&gt; Blip", "&lt;b&gt;<>&lt;/b&gt; <>"),
        ("Zork Blip", "Zork ***** Blip; Zork < 1 > Blip", "Zork ***** Blip; Zork < 1 > Blip"),
        ("Jürgen Müller", "JÃ¼rgen MÃ¼ller", "<>"),
        ("王小明", "王 小明，王　小　明，小明", "<>，<>，小明"),
        ("Li Na", "Lina", "Lina"),
        ("O'Zorkin", "OZorkin O&amp;#39;Zorkin O\\'Zorkin", "<> <> <>"),
        ("O&#39;Zork", "O’Zork O&#39;Zork", "<> <>"),
        ("&amp;", "a & b", "a & b"),
        ("José", "Jos%E9 Jos\\xc3\\xa9", "<> <>"),
        ("Tom Lee", "CORP\\tom%20lee", "CORP\\<>"),
        ("Nork", '{"p": "C:\\\\nork"}', '{"p": "C:\\\\<>"}'),
        ("dir\\", '["dir\\\\", "dir\\\\\\\\\\\\"]', '["<>", "<>\\\\"]'),
        ("Dave", "LIKE '%Dave%'", "LIKE '%<>%'"),
        ("Zork", "Name\x1b[9GZork", "Name\x1b[9G<>"),
        ("0612", "٠٦١٢", "<>"),
        ("하", "한 \u1112\u1161\u11ab", "한 \u1112\u1161\u11ab"),
        ("مُحَمَّد", "مُحَم\u0651\u064eد مُحَم\u064e\u0651د", "<> <>"),
    ],
)
def test_further_spellings(key, text, expected):
    assert tm.mask(column([text]), tm.keywords([key]), style="<>").to_pylist() == [expected]


def test_an_exact_mask_still_takes_composed_and_decomposed_as_one():
    finder = tm.keywords(["Việt", "한"], loose=False, whole_words=False)
    texts = ["Vie\u0323\u0302t Viê\u0323t Viet \u1112\u1161\u11ab", "Việt\u0301"]
    assert tm.mask(column(texts), finder, style="<>").to_pylist() == ["<> <> Viet <>", "<>"]


@pytest.mark.parametrize(
    "alphabet", ["aAb1 -_", "eéÉ\u0301ß s\u200b™", "яЙи\u0306 ２\u00ad中，,", "कि्र a\u3000"]
)
@given(st.integers(0, 2**32), st.booleans(), st.sampled_from([1, 30]))
def test_loose_matching_against_its_oracle(alphabet, seed, whole_words, count):
    texts = random_texts(alphabet, 8, 50, seed)
    keys = [key for key in random_texts(alphabet, count, 4, seed + 1) if oracle.loose_form(key)]
    dictionary = {key: oracle.loose_form(key) for key in keys}
    expected = [oracle.loose_matches(text, set(dictionary.values()), whole_words) for text in texts]
    assert found(texts, tm.keywords(dictionary, loose=True, whole_words=whole_words)) == expected


@given(st.binary(max_size=300), st.integers(0, 2**32))
def test_any_bytes_can_be_read(data, seed):
    pieces = [data[at : at + 2] for at in range(0, len(data), 2)] + [
        b"%",
        b"\\u",
        b"\xcc\x81",
        "ﷺ".encode() * 30,
    ]
    rows = [b"".join(random.Random(seed + row).choices(pieces, k=20)) + b" Zork" for row in range(3)]
    masked = tm.mask(pa.array(rows).view(pa.string()), tm.keywords(["zork"]))
    assert [row[-4:] for row in masked.view(pa.binary()).to_pylist()] == [b"****"] * 3


def every_character():
    return [chr(code) for code in range(1, 0x20000) if not 0xD800 <= code <= 0xDFFF]


def test_composing_gives_nfc():
    known = [each for each in every_character() if unicodedata.category(each) != "Cn"]
    decomposed = Strings.of(unicodedata.normalize("NFD", each) for each in known)
    expected = [unicodedata.normalize("NFC", each) for each in known]
    assert folded(decomposed, Form("composed")).text.to_list() == expected
    assert folded(Strings.of(known), Form("composed")).text.to_list() == expected


def test_the_vector_filter_passes_over_no_character_that_has_a_form():
    characters = every_character()
    for form in (Form("bare", True, True), Form("written", True, True)):
        entries, results = tables(form).entries, folded(Strings.of(characters), form).text.to_list()
        pool = tables(form).pool.tobytes()
        for character, result in zip(characters, results, strict=True):
            if entry := int(entries[ord(character)]):
                assert result == pool[entry >> START_SHIFT :].partition(b"\0")[0].decode()


def test_the_loose_form_never_changes():
    """Users store hashes of it. A newer Unicode may move this digest only through its new characters."""
    characters = [*every_character(), *map(chr, [*range(0x2F800, 0x2FA20), *range(0xE0000, 0xE1000)])]
    forms = loose_form(Strings.of([*characters, *(f" a{each}b-" for each in characters)]))
    assert hashlib.sha256("\0".join(forms.to_list()).encode()).hexdigest()[:16] == "a3576d8548c5e569"


def test_a_reading_has_room_for_what_grows_most():
    texts = ["*a" * 5000 + " Zork", "&nGt;" * 5000 + " Zork", "ﷺ" * 5000 + " Zork"]
    for text in texts:
        assert tm.mask(column([text]), tm.keywords(["zork"]), style="<>").to_pylist() == [text[:-4] + "<>"]


def test_a_rows_own_value_is_found_across_markup():
    texts = ["Zork Blip", "&lt;b&gt;Li&lt;/b&gt; Na", "<b>Zork</b> Blip, <b>Li</b> Na"]
    table = pa.table({"name": ["Li Na", "Li Na", "Zork Blip"], "text": texts})
    masked = tm.mask(table, tm.values("name"), column="text", style="X")["text"].to_pylist()
    assert masked == ["Zork Blip", "&lt;b&gt;X&lt;/b&gt; X", "<b>X</b> X, <b>Li</b> Na"]
