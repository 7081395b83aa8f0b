"""`textmill run` and `textmill.recipe`."""

import json

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import textmill as tm
from textmill import UsageError
from textmill.recipes import keys
from textmill.recipes.toml import read_recipe

VERBS = list(keys.verbs())
STEP_OPTIONS = sorted({name for verb in VERBS for name in keys.step_keys(verb)})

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


def test_a_recipe_is_a_function_on_every_engine(engine, write):
    frame = engine.frame(pa.table({"id": [1, 2], "text": ["Zork &amp; TEH @a @b", "nobody"]}))
    rows = engine.rows(tm.recipe(write("job/r.toml", RECIPE))(frame))
    assert sorted(({"text": row["text"], "pair": row["pair"]} for row in rows), key=repr) == [
        {"text": "<PERSON> & the @a @b", "pair": "1:@a"},
        {"text": "<PERSON> & the @a @b", "pair": "1:@b"},
    ]


def test_a_recipe_on_a_stream(write):
    stream = pa.table({"id": [1, 2], "text": ["Zork @a @b", "nobody"]}).to_reader(1)
    recipe = tm.recipe(write("job/r.toml", RECIPE.replace('unit = "', 'unmatched = "ignore"\nunit = "')))
    assert recipe(stream).read_all()["pair"].to_pylist() == ["1:@a", "1:@b"]


# What the first release accepted must work, whole, in every later one. Never change this to make it pass.
RELEASED = """
[[step]]
verb = " Mask"
column = ["text", "note"]
into = ["safe", "safe note"]
spans = "spans.dat"
on = ["id=doc"]
fields = { start = "from", end = "to", label = "kind", text = false, column = "where" }
producer = "presidio"
unit = "utf16"
base = 1
inclusive = true
relocate = false
unmatched = "ignore"
spans_format = "csv"
spans_encoding = "utf-16"
spans_delimiter = ";"
spans_quotes = true
spans_skip_lines = 1
find = ["mentions", "hashtags", "cashtags", "urls"]
sigil = false
unicode = true
on_bad = "hide"
report = "audit"
hash-key-file = "key"
style = [
    "PERSON=hashed", "PET=numbered", "MENTION=stars:char=#,keep-first=1,keep_last=1",
    "HASHTAG=keep", "CASHTAG=constant:label", "URL=label",
]

[[step]]
verb = "mask"
column = "note"
spans = "spans.xlsx"
spans_sheet = "Second"
on = "id"
fields = "text=words"
style = "constant:a=b"

[[step]]
verb = "unescape_html"
column = "text"
mode = "html5"
repeat = true

[[step]]
verb = "replace"
column = "text"
keywords = "words.dat"
key = "b"
value = "a"
header = true
whole_words = false
ignore_case = true
any_whitespace = true
keywords_format = "tsv"
keywords_encoding = "cp1252"
keywords_delimiter = "tab"
keywords_quotes = false
keywords_skip_lines = 1

[[step]]
verb = "fill"
template = "{price} {gap}"
into = "line"
using = ["price", "gap"]
syntax = "{name}"
formats = { price = ".1f" }
on_missing = "null"
null = "a=b"

[[step]]
verb = "extract"
column = "note"
keywords = "spans.xlsx"
keywords_sheet = "Second"
key = "next"
into = "found"
explode = true

[[step]]
verb = "mask"
column = "line"
find = "urls"
sigil = false
unicode = false
keywords = "key"
keywords_format = "txt"
"""


def test_every_released_key_works(cli, write):
    import openpyxl

    write("a.csv", "id,text,note,price,gap\n1,Zork @王小明 #t $AB x.com &amp;lt a  bc,Blip and Gleep,2.50,\n")
    write(
        "spans.dat",
        "x\ndoc;from;to;kind;where\n1;1;4;PERSON;text\n1;1;4;PET;note\n9;1;1;P;text\n".encode("utf-16"),
    )
    write("words.dat", 'x\na\tb\n"é\tA B\n'.encode("cp1252"))
    write("key", "sixteen bytes or more\n")
    book = openpyxl.Workbook()
    book.active.append(["id", "next"])
    for row in (["id", "start", "end", "words", "next"], [1, 0, 4, "Blip", "Gleep"]):
        (book["Second"] if "Second" in book else book.create_sheet("Second")).append(row)
    book.save("spans.xlsx")
    row = json.loads(cli(f"run {write('r.toml', RELEASED)} a.csv --output-format jsonl").out)
    assert len(row.pop("audit")) == 6
    assert row == {
        "id": "1",
        "text": 'Zork @王小明 #t $AB x.com < "éc',
        "note": "a=b and Gleep",
        "price": "2.50",
        "gap": None,
        "safe": "<PERSON_8e103752a41a75ca> @王#明 #t $label <URL> &amp;lt a  bc",
        "safe note": "<PET_1> and Gleep",
        "line": "2.5 a=b",
        "found": "Gleep",
    }


def test_a_finder_may_be_a_table_with_its_own_options(cli, write):
    write("b.csv", "text\nA-1 b-2 B-3 @c @d\n")
    write(
        "r.toml",
        """[[step]]
        verb = "mask"
        style = "label"
        label = "OTHER"
        pattern = [{ pattern = "A-.", label = "FIRST" }, { pattern = "b-.", ignore-case = true }]
        find = [{ find = "mentions", sigil = false }]
        skip = [{ pattern = "@D", ignore_case = true }]""",
    )
    assert cli("run r.toml b.csv").out == "text\n<FIRST> <OTHER> <OTHER> @<MENTION> @d\n"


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
    '[{find = "urls", a = 1}]',
    "[{}]",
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
