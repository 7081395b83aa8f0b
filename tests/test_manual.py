"""Every example in the README and the manual runs, and gives the result that it shows."""

import doctest
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def code(page):
    return "\n".join(blocks(page, "(?:pycon|python)"))


def needs_spark(page):
    return bool(re.search(r"\bspark\.", code(page)))


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=[pytest.mark.spark] * needs_spark(page))
        for page in PAGES
        if code(page)
    ],
)
def test_examples(page, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"spark": request.getfixturevalue("spark")} if needs_spark(page) else {}
    for block in blocks(page, "python"):
        exec(block, names)
    examples = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), names, page.name, None, 0
    )
    assert doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(examples).failed == 0


def anchors(page):
    headings = re.findall(r"^#+ (.*)", PAGES[page], re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        target = (page.parent / name).resolve() if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), anchor
