"""`textmill run`."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from textmill import UsageError
from textmill.cli.options import STEP_OPTIONS, VERBS
from textmill.cli.recipe import read_recipe

RECIPE = """
[[step]]
verb = "mask"
column = "text"
spans = "found.csv"
on = { id = "doc" }
fields = { start = "from", text = false }
unit = "codepoint"
style = { PERSON = "label" }

[[step]]
verb = "unescape"

[[step]]
verb = "replace"
column = ["text"]
keywords = "words.json"
ignore-case = true

[[step]]
verb = "extract"
column = "text"
find = "mentions"
into = "who"
explode = true

[[step]]
verb = "fill"
template = "%id:%who"
into = "pair"
"""


@pytest.fixture(autouse=True)
def files(write):
    write("a.csv", "id,text\n1,Zork &amp; TEH @a @b\n2,nobody\n")
    write("job/found.csv", "doc,from,end,label,text\n1,0,4,PERSON,wrong\n")
    write("job/words.json", '{"teh": "the"}')


@pytest.mark.parametrize(
    "recipe", [RECIPE, "\ufeff" + RECIPE.replace("\n", "\r\n")], ids=["plain", "Windows"]
)
def test_steps_run_in_order_with_paths_relative_to_the_recipe(cli, write, recipe):
    write("job/r.toml", recipe)
    _, out, err = cli("run job/r.toml a.csv")
    assert out == "id,text,who,pair\n1,<PERSON> & the @a @b,@a,1:@a\n1,<PERSON> & the @a @b,@b,1:@b\n"
    assert "3. replace text: 1 match\n" in err
    assert "teh" not in err.lower()
    assert "Zork" not in cli("run job/r.toml a.csv --preview").out


SPANS = '[[step]]\nverb = "mask"\ncolumn = "Text"\nspans = "found.csv"\non = "id"\n'


@pytest.mark.parametrize(
    ("recipe", "advice"),
    [
        ("", "[[step]]"),
        ('[step]\nverb = "unescape"', "[[step]]"),
        ('[[steps]]\nverb = "unescape"', "Did you mean 'step'"),
        ('[[step]]\nverb = "unescpe"', "Did you mean 'unescape'"),
        ("[[step]]\nrepeat = true", "no verb"),
        (
            '[[step]]\nverb = "unescape"\nrepaet = true',
            "step 1: There is no unescape option 'repaet'. Did you",
        ),
        ('[[step]]\nverb = "unescape"\nrepeat = "false"', "`repeat` takes true or false"),
        ('[[step]]\nverb = "unescape"\nencoding = "gbk"', "pass --encoding"),
        ('[[step]]\nverb = "replace"\ncolumn = "text"', "needs `keywords`"),
        ("[[step]]\nverb = “unescape”", "curly quotes"),
        ('[[step]]\nverb = "unescape"\n' + SPANS, "step 2: Step 1 rewrites"),
        ('[[step]]\nverb = "fill"\ncolumn = "text"\n' + SPANS, "step 2: Step 1 rewrites"),
    ],
)
def test_faults(cli, write, recipe, advice):
    write("job/r.toml", recipe)
    assert advice in cli("run job/r.toml a.csv", 2).err


def test_the_librarys_advice_is_given_as_recipe_keys(cli, write):
    write("job/found.csv", "id,start,end,text\n9,0,4,Zork\n")
    write("job/r.toml", SPANS)
    assert '`unmatched = "ignore"`' in cli("run job/r.toml a.csv", 1).err


VALUES = [
    '"text"',
    '""',
    "true",
    "1",
    "1.5",
    "[]",
    '["a", "b"]',
    "[[1]]",
    "{}",
    '{a = "b"}',
    "{a = 1}",
    "2024-01-02",
]
LINES = st.one_of(
    st.builds("[[step]]\nverb = {!r}".format, st.sampled_from(list(VERBS))),
    st.builds("{} = {}".format, st.sampled_from(["verb", "step", *STEP_OPTIONS]), st.sampled_from(VALUES)),
)


@settings(max_examples=500, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(content=st.lists(LINES, max_size=5).map("\n".join).map(str.encode) | st.binary())
def test_any_file_gives_steps_or_a_clear_error(write, content):
    try:
        requests = read_recipe(write("r.toml", content))
    except UsageError as error:
        assert str(error).startswith("r.toml")
    else:
        assert requests
        assert all(request.verb in VERBS for request in requests)
