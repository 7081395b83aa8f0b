"""What a newcomer gets for a first guess."""

import json
import shlex
import sys

import pytest

from textmill.cli.arguments import parse
from textmill.recipes import keys


@pytest.fixture(autouse=True)
def files(write):
    write("a.csv", "text\nask @zork\n")
    write("bare.csv", "@zork\n@blip\n")
    write("a.log", "ask @zork\n")
    write("clean.toml", 'step = [{verb = "unescape"}]')


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("mask a.csv --find email", "Say --find pii with --kinds email."),
        ("mask a.csv --find pii,urls", "one finder at a time"),
        ("mask a.csv --find pii --skip ok.txt", "keywords:FILE"),
        ("mask a.csv --find pii --style XXX", "constant:TEXT"),
        ("mask a.csv --find pii --style stars:char=ab", "textmill: char="),
        ("mask a.csv --keywords none.txt", "There is no file or folder 'none.txt'"),
        ("mask a.log --values name", "a.log: There is no column 'name'"),
        ("mask a.csv --find pii --summary -", "needs a file of its own"),
        ("mask bare.csv --find mentions --preview", "--no-input-header"),
        ("mask a.csv -o safe/ --find pii --summary safe/a.csv", "needs a file of its own"),
        ("replace a.csv --style label", "--style is not an option here, but of: mask."),
        ("unescape a.csv --top 3", "but of: extract."),
    ],
)
def test_a_wrong_guess_is_told_what_works(cli, line, message):
    assert message in cli(line, 2).err


@pytest.mark.parametrize("command", [*keys.verbs(), "run"])
def test_help_has_an_example_that_is_accepted(cli, command):
    example = cli(f"help {command}").out.partition("example:\n")[2].splitlines()[0]
    assert shlex.split(example)[:2] == ["textmill", command]
    assert parse(shlex.split(example)[1:]).input == "posts.csv"


def test_the_summary_goes_to_standard_output_but_not_round_a_loop(cli, folder):
    assert json.loads(cli("mask a.csv -o b.csv --find mentions --summary -").out)["steps"][0]["matches"] == 1
    (folder / "loop").symlink_to("loop")
    assert "needs the name of a file" in cli("unescape a.csv --summary loop", 2).err


def test_the_summary_names_what_was_searched(cli):
    assert cli("extract a.log --find mentions --top 3").err.startswith("extract all text: 1 match")


@pytest.mark.parametrize("options", ["--into m -o b.csv", "--top 3 -o b.csv", "--into m --preview"])
def test_standard_output_may_be_closed_if_no_rows_go_there(cli, monkeypatch, options):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", None)
        assert "1 row read" in cli(f"extract a.csv --column text --find mentions {options}").err
