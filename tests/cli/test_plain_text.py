"""Plain text: every byte outside a match is kept, wherever the stream is cut."""

import gzip
import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

import textmill as tm
from textmill import plain
from textmill.files import streams
from textmill.files.text import pieces

KEY = "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n" * 3 + "-----END PRIVATE KEY-----"


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 701)
    monkeypatch.setattr(pieces, "OVERLAP_BYTES", 200)


def random_text(seed, words, count=1500):
    chooser = random.Random(seed)
    return "".join(chooser.choice(words) + chooser.choice(["", " ", "\n", "\r\n"]) for _ in range(count))


@pytest.mark.parametrize("name", ["a.txt", "a.log", "a.md", "a.html", "a.log.1"])
def test_every_byte_outside_a_match_is_kept(cli, write, name):
    content = (
        b"\xef\xbb\xbfa,b\r\n\xff&lt;\xed\xb2\x80 \0\x1b[0m\r\n\n" + "\U0010fd80é".encode() + b"&lt;\xc3"
    )
    write(name, content)
    assert "not UTF-8" in cli(f"unescape {name} -o out.txt").err
    assert Path("out.txt").read_bytes() == content.replace(b"&lt;", b"<")


@pytest.mark.parametrize("seed", range(3))
def test_any_bytes_survive_the_cuts(cli, write, small_pieces, seed):
    chooser = random.Random(seed)
    words = [b"&lt;", b"\xff", b"\xe4\xb8", "中😀".encode(), b"\xf4\x8f\xb6\x80", b"\n" * seed, b"a"]
    content = b"a" + b"".join(chooser.choices(words, k=4000))
    write("a.txt", content)
    cli("unescape a.txt -o b.txt")
    assert Path("b.txt").read_bytes() == content.replace(b"&lt;", b"<")


@pytest.mark.parametrize("style", ["stars", "label", "numbered"])
def test_masking_in_pieces_is_masking_the_whole(cli, write, small_pieces, style):
    text = random_text(1, ["Zork\nBlip", "Zork", "Blip", "Gleep", "Zork%20Blip", "so", KEY, "a@example.org"])
    write("a.log", text)
    write("keys.txt", "Zork Blip\nGleep\n")
    done = cli(f"mask a.log --keywords keys.txt --find pii --style {style}")
    finders = [tm.keywords(["Zork Blip", "Gleep"]), tm.pii()]
    assert done.out == plain.mask(text, finders, style=getattr(tm.styles, style)())
    assert "MIIE" not in done.out


def test_a_match_is_counted_once(cli, write, small_pieces):
    text = random_text(2, ["Zork\nBlip ", "so "])
    write("a.txt", text)
    write("keys.txt", "Zork Blip=>X\n")
    done = cli("replace a.txt --keywords keys.txt --any-whitespace")
    assert done.out == text.replace("Zork\nBlip", "X")
    assert f" {text.count('Zork')} matches" in done.err


def test_what_opens_long_before_a_cut_is_still_open(cli, write, small_pieces):
    text = random_text(3, ["<p>one</p>", "two<br>", "<script>" + "a < b;\n" * 300 + "</script>"], 60)
    write("a.html", text)
    assert cli("strip-html a.html").out == plain.strip_html(text)


@pytest.mark.parametrize(
    ("codec", "start"), [("utf-16-le", "\ufeff"), ("utf-16-be", "\ufeff"), ("utf-16-le", "")]
)
def test_utf16_is_never_passed_unsearched(cli, write, codec, start):
    write("a.txt", f"{start}call @zork\r\n".encode(codec))
    assert "--encoding" in cli("mask a.txt --find mentions", 1).err
    cli(f"mask a.txt --find mentions -o b.txt --encoding {'utf-16' if start else codec}")
    assert Path("b.txt").read_bytes() == f"{start}call *****\r\n".encode(codec)


def test_lines_are_the_rows_of_a_table(cli, write):
    write("a.log.gz", gzip.compress(b"hi @zork\r\n\nbye"))
    line = "extract a.log.gz --find mentions --into who"
    assert "--output-format" in cli(line, 2).err
    assert json.loads(cli(f"{line} --output-format json").out) == [
        {"text": "hi @zork", "who": ["@zork"]},
        {"text": "", "who": []},
        {"text": "bye", "who": []},
    ]
    assert "span lines" in cli("mask a.log.gz --find pii -o a.csv", 2).err


@pytest.mark.parametrize(
    ("verb", "content", "result"),
    [
        ("unescape", b"a &amp; b\nc &amp; d\n", b"a & b\nc & d\n"),
        ("mask --find urls", b"Zork\nb\n", b"Zork\nb\n"),
    ],
)
def test_a_pipe_is_not_guessed_to_be_a_table(verb, content, result):
    command = [sys.executable, "-m", "textmill", *verb.split(), "-"]
    refused = subprocess.run(command, input=content, capture_output=True)
    assert (refused.returncode, refused.stdout) == (2, b"")
    assert b"--input-format text" in refused.stderr
    assert subprocess.check_output([*command, "--input-format", "text"], input=content) == result
