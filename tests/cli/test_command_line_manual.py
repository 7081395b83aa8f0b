"""The examples in docs/command-line.md: `cat` shows a file to make, and `textmill` a result to match."""

import re
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "command-line.md"


def test_every_example(cli, write):
    sessions = "".join(re.findall(r"```console\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL))
    commands = set()
    for example in re.split(r"^\$ ", sessions, flags=re.MULTILINE)[1:]:
        line, _, shown = example.partition("\n")
        program, _, arguments = line.partition(" ")
        if program == "cat":
            write(arguments, shown)
        else:
            assert cli(arguments).out.rstrip() == shown.rstrip(), line
            commands.add(arguments.split()[0])
    assert commands == {"replace", "mask", "unescape", "fill", "extract", "run"}
