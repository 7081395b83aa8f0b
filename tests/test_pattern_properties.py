"""Random patterns on random text, against `re`; and damaged text, which must do no harm."""

import random
import re

import pyarrow as pa
import pytest

import textmill as tm
from tests.oracles.patterns import by_re, found_by

ATOMS = [
    *"abcAkß1é中😀 .@",
    "ab",
    "abca",
    r"\n",
    r"\w",
    r"\W",
    r"\d",
    r"\s",
    "[ab]",
    "[^a]",
    "[a-cé]",
    "[#@]",
]
ASSERTIONS = ["^", "$", r"\b", r"\B", r"\A", r"\Z", "(?<=a)", r"(?<!\w)", "(?=b)", r"(?!\d)", "(?=ab)"]
FLAGS = [0, 0, re.IGNORECASE, re.MULTILINE, re.DOTALL, re.ASCII, re.IGNORECASE | re.ASCII]
ALPHABETS = ["ab", "aabbc 1\n", "abcAÉé中 \n1٣😀K\u212aßẞ@#"]


def random_pattern(chance, depth, loops=1):
    """Loops do not nest, since `re` would take too long."""
    draw = chance.random()
    if depth == 0 or draw < 0.2:
        return chance.choice(ATOMS if chance.random() < 0.85 else ASSERTIONS)
    if draw < 0.55:
        return "".join(random_pattern(chance, depth - 1, loops) for _ in range(chance.randint(2, 3)))
    if draw < 0.7:
        options = [random_pattern(chance, depth - 1, loops) for _ in range(2)] + [""] * (draw < 0.57)
        return f"(?:{'|'.join(chance.sample(options, len(options)))})"
    if draw < 0.75:
        return f"(?{chance.choice(['i', 's', 'm', '-i'])}:{random_pattern(chance, depth - 1, loops)})"
    repeat = chance.choice(["?", "{2}", *["*", "+", "{2,}", "{1,3}"] * loops]) + chance.choice(["", "", "?"])
    return f"(?:{random_pattern(chance, depth - 1, 0)}){repeat}"


@pytest.mark.parametrize("seed", range(4))
def test_random_patterns(seed):
    chance = random.Random(seed)
    for _ in range(100):
        regex = re.compile(random_pattern(chance, 3), chance.choice(FLAGS))
        sizes = [0, 1, 2, 3, 5, 8, 8, 16, 16] * 3
        texts = ["".join(chance.choices(chance.choice(ALPHABETS), k=size)) for size in sizes]
        assert found_by(tm.pattern(regex), texts) == by_re(regex, texts), regex


@pytest.mark.parametrize("regex", [r"a[^c]*c|a", r"(?:ab|b)+?c", r"\w+ c\b", r"b(?:..)*c$", r"[aé]{40,}b?"])
def test_runs_that_pass_checkpoints(regex):
    chance = random.Random(0)
    texts = ["".join(chance.choices("abé c", [90, 20, 9, 2, 1], k=chance.randrange(600))) for _ in range(60)]
    assert found_by(tm.pattern(regex), texts) == by_re(regex, texts)


def test_damaged_text_is_never_read_past_its_row():
    chance = random.Random(0)
    pieces = [
        b"\xff",
        b"\x80",
        b"\xe4\xb8",
        b"\xf0\x9f",
        b"a",
        b" ",
        b"7",
        "é１".encode(),
        b"tel 4673395",
        b"@b.co",
    ]
    rows = [b"".join(chance.choices(pieces, k=chance.randrange(12))) for _ in range(500)]
    text = pa.array(rows).view(pa.string())
    for regex in [r"\w+", r"\W\b", r".7", r"(?<!a)[^a]{2}$"]:
        expected = by_re(regex, [row.decode(errors="surrogateescape") for row in rows])
        assert tm.count(text, tm.pattern(regex)).to_pylist() == list(map(len, expected))
    alone = [tm.count(text[row : row + 1], tm.pii())[0].as_py() for row in range(100)]
    assert tm.count(text, tm.pii()).to_pylist()[:100] == alone
