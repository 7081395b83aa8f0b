"""Every public function explains itself, and its annotations hold callers to its choices."""

import doctest
import inspect
import re
import subprocess
import sys

import pyarrow as pa
import pytest

import textmill as tm
from textmill import plain

FUNCTIONS = {
    name: each
    for holder in (tm, tm.styles)
    for name in holder.__all__
    if inspect.isfunction(each := getattr(holder, name))
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_every_option_is_explained(name):
    explained = re.findall(r"^    (\w+): ", inspect.getdoc(FUNCTIONS[name]), re.MULTILINE)
    parameters = inspect.signature(FUNCTIONS[name]).parameters.values()
    named = {each.name for each in parameters if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)}
    assert named - {"data", "frame"} <= set(explained)


@pytest.mark.parametrize(
    "subject",
    [
        pytest.param(each, id=name, marks=[pytest.mark.slow] * (name == "names"))
        for name, each in (FUNCTIONS | {"plain": plain, "plain.fill": plain.fill}).items()
    ],
)
def test_the_example_runs(subject, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"tm": tm, "pa": pa, "plain": plain}
    examples = doctest.DocTestParser().get_doctest(inspect.getdoc(subject), names, subject.__name__, None, 0)
    outcome = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples)
    assert (outcome.attempted > 0, outcome.failed) == (True, 0)


@pytest.mark.slow
def test_mypy_rejects_a_wrong_choice_and_knows_the_exported_types(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(
        "import textmill as tm\n"
        "def hide(data: object, finder: tm.Finders, style: tm.StyleLike, on_bad: tm.OnBad) -> object:\n"
        "    return tm.mask(data, finder, style=style, on_bad=on_bad)\n"
        "words: tm.Keywords = tm.keywords(['a'])\n"
        "tags: tm.Finder = tm.mentions()\n"
        "hide(None, [words, tags, tm.whole()], tm.styles.label(), 'null')\n"
        "tm.mask(None, words, on_bad='nul')\n"
    )
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", program]
    lines = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()
    (error,) = [line for line in lines if "error:" in line]
    assert re.search(r'program.py:7: .*"on_bad"', error)
