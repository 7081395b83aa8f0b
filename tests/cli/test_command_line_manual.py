"""The console blocks of every page: `cat` shows a file, `export` sets a variable, `textmill` gives a result.

A file that `cat` shows is made, unless a command has written it. A command's result is its standard output;
if the page shows more lines, they are the summary, less the time that it took.
"""

import re
import shlex
from pathlib import Path

import pytest

from textmill.recipes import keys

ROOT = Path(__file__).parents[2]
SESSIONS = {
    page.name: session
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if (session := "".join(re.findall(r"```console\n(.*?)```", page.read_text("utf-8"), re.DOTALL)))
}


def timeless(text):
    return re.sub(r" in \d+\.\d s\.", ".", text).rstrip()


def marks(page):
    return [pytest.mark.slow] * ("--find names" in SESSIONS[page])


@pytest.mark.parametrize("page", [pytest.param(page, marks=marks(page)) for page in SESSIONS])
def test_every_example(page, cli, write, monkeypatch):
    made = set()
    for example in re.split(r"^\$ ", SESSIONS[page].replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        line, _, shown = example.partition("\n")
        program, _, arguments = line.partition(" ")
        if program == "cat" and Path(arguments).exists() and arguments not in made:
            assert Path(arguments).read_text("utf-8").rstrip() == shown.rstrip(), line
        elif program == "cat":
            made.add(arguments)
            write(arguments, shown)
        elif program == "export":
            monkeypatch.setenv(*shlex.split(arguments)[0].split("=", 1))
        else:
            assert program == "textmill", line
            _, out, err = cli(arguments)
            assert timeless(shown) in (timeless(out), timeless(out + err)), line


def test_the_manual_shows_every_command():
    shown = set(re.findall(r"^\$ textmill (\S+)", "".join(SESSIONS.values()), re.MULTILINE))
    assert shown == {*keys.verbs(), "run"}
