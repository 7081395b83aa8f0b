"""Each command and its options, from words to bytes."""

import hashlib
import hmac
import inspect
import json
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import textmill as tm
from textmill import signatures
from textmill.cli import main
from textmill.recipes import keys

POSTS = 'id,text,price\n007,"AS met @zork, see #tag",19.90\n2,nothing &amp; more,\n'
PEOPLE = "id,text\n1,Zork met Blip\n2,nobody\n"
SPANS = "id,start,end,label,text\n1,0,4,PERSON,Zork\n1,9,13,PET,Blip\n"
MASK = "mask people.csv --column text --spans spans.csv --on id"
KEY = "sixteen bytes or more"


@pytest.fixture(autouse=True)
def files(write):
    write("posts.csv", POSTS)
    write("words.csv", "key,value\nAS,Alan Sir\nthing,THING\nsee #tag,look\n")
    write("people.csv", PEOPLE)
    write("spans.csv", SPANS)


def second_line(outcome):
    return outcome.out.splitlines()[1]


def test_replace_and_its_summary(cli):
    _, out, err = cli("replace posts.csv --column text --keywords words.csv")
    assert out == 'id,text,price\n007,"Alan Sir met @zork, look",19.90\n2,nothing &amp; more,\n'
    assert "replace text: 2 matches" in err
    assert "AS (1)" in err
    assert "2 rows read, 1 changed" in err


def test_keyword_options(cli, write):
    write("a.csv", "text\nas nothing see   #tag\n")
    line = "replace a.csv --column text --keywords words.csv"
    assert second_line(cli(line + " --ignore-case")) == "Alan Sir nothing see   #tag"
    assert second_line(cli(line + " --no-whole-words --any-whitespace")) == "as noTHING look"
    assert (
        second_line(cli(line + " --into new --ignore-case"))
        == "as nothing see   #tag,Alan Sir nothing see   #tag"
    )


def test_each_file_has_its_own_reading_options(cli, write):
    write("a.csv", "text\n王小明\n".encode("utf-16"))
    write("k.csv", "王,李\n".encode("gb18030"))
    line = "replace a.csv --column text --keywords k.csv"
    assert "with --keywords-encoding " in cli(line, 1).err
    assert "--header or --no-header" in cli(line := line + " --keywords-encoding gb18030", 2).err
    assert "with --encoding " in cli(line := line + " --no-header", 1).err
    assert cli(line + " --encoding utf-16").out == "text\n李小明\n"


def test_unescape_takes_every_text_column(cli, write):
    write("a.csv", "a,b\n&lt;,&amp;amp;\n")
    assert second_line(cli("unescape a.csv")) == "<,&amp;"
    assert second_line(cli("unescape a.csv --column b --repeat")) == "&lt;,&"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "**** met ****"),
        ("--style label", "<PERSON> met <PET>"),
        ("--style numbered", "<PERSON_1> met <PET_1>"),
        ("--style constant:a=b", "a=b met a=b"),
        ("--style stars:char=#,keep_first=1", "Z### met B###"),
        ("--style PET=keep --style PERSON=stars:keep_last=1", "***k met Blip"),
    ],
)
def test_mask_styles(cli, options, expected):
    assert cli(f"{MASK} {options}").out == f"id,text\n1,{expected}\n2,nobody\n"


def test_the_hashing_key_comes_from_the_environment_or_a_file(cli, write, monkeypatch):
    expected = f"<PERSON_{hmac.new(KEY.encode(), b'Zork', hashlib.sha256).hexdigest()[:16]}>"
    assert "TEXTMILL_HASH_KEY" in cli(f"{MASK} --style hashed", 2).err
    write("key.txt", KEY + "\r\n")
    assert expected in cli(f"{MASK} --style hashed --hash-key-file key.txt").out
    monkeypatch.setenv("TEXTMILL_HASH_KEY", KEY)
    assert expected in cli(f"{MASK} --style hashed").out


@pytest.mark.parametrize(
    "option", ["--style hashed:", "--style hashed --hash-key=", "--style hashed --hash-key-file "]
)
def test_a_key_on_the_command_line_is_refused_and_not_repeated(cli, option):
    assert "opensesame" not in cli(f"{MASK} {option}opensesame1234567890", 2).err


def test_mask_relocates_and_reports(cli, write):
    write("spans.csv", "Doc ,offsett,length,content\n1,34,4,Blip\n,,,\n")
    _, out, err = cli(
        "mask people.csv --column TEXT --spans spans.csv --on id=doc --field start=offsett --report audit "
        "--output-format jsonl"
    )
    row = json.loads(out.splitlines()[0])
    assert row["text"] == "Zork met ****"
    assert [(each["start"], each["status"]) for each in row["audit"]] == [(9, "relocated")]
    assert "1 span relocated" in err


def test_mask_with_several_finders_says_nothing_of_the_text(cli, write):
    write("names.txt", "met\n")
    _, out, err = cli("mask posts.csv --column text --find mentions --find hashtags --keywords names.txt")
    assert out.splitlines()[1] == '007,"AS *** *****, see ****",19.90'
    assert "met" not in err


def test_spans_in_a_column(cli, write):
    write("a.jsonl", '{"text":"Zork!","found":[{"start":0,"end":4,"score":0.90}]}\n{"text":"b","found":[]}\n')
    write("a.csv", 'text,found\nZork!,"[[0,4]]"\n')
    options = "--column text --spans found --unit codepoint"
    assert cli(f"mask a.jsonl {options}").out.startswith(
        '{"text":"****!","found":[{"start":0,"end":4,"score":0.90}]}'
    )
    assert second_line(cli(f"mask a.csv {options}")) == '****!,"[[0,4]]"'


def test_a_nested_span_table(cli, write):
    finding = {"id": 1, "location": {"codepointRange": {"end": "4"}}, "infoType": {"name": "NAME"}}
    write("found.json", json.dumps([finding]))
    line = "mask people.csv --column text --spans found.json --on id --producer dlp --style label"
    assert second_line(cli(line)) == "1,<NAME> met Blip"
    write("found.json", "[]")
    assert cli(line).out == PEOPLE
    write("found.json", "")
    assert "empty" in cli(line, 1).err


def test_a_bad_span_has_its_line(cli, write, small_blocks):
    write("people.csv", "id,text\n" + '0,"two\nlines"\n' * 20 + "1,Zork\n")
    write("spans.csv", "id,start,end\n1,0,99\n")
    err = cli(f"{MASK} --unit byte", 1).err
    assert "people.csv, line 42: " in err
    assert "Zork" not in err
    outcome = cli(f"{MASK} --unit byte --on-bad null")
    assert outcome.out.endswith("\n1,\n")
    assert "1 row with a bad span" in outcome.err


def test_a_span_that_matches_no_row_lets_nothing_out(cli, write, small_blocks):
    write("people.csv", PEOPLE + "3,more\n" * 50)
    write("spans.csv", SPANS.replace("\n1,0", "\n01,0"))
    _, out, err = cli(MASK, 1)
    assert out == ""
    assert "--unmatched ignore" in err
    assert second_line(cli(f"{MASK} --unmatched ignore")) == "1,Zork met ****"


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", "1,Zork met Blip\n2,x\n", "--find urls"),
        ("a.csv", "id,text\n1,Zork,x\n", "--find urls"),
        ("a.jsonl", '{"text":["Zork"],"s":[]}\n', "--spans s"),
        ("k.csv", "Zork,PERSON\n", "--keywords k.csv"),
        ("k.csv", "Zork,PERSON\n", "--keywords k.csv --key Name"),
        ("k.txt", "Zork=>A\nZork\n", "--keywords k.txt"),
        ("s.csv", "1,0,4,Zork\n", "--spans s.csv --on id"),
        ("s.csv", "id,start,end\n1,Zork,4\n", "--spans s.csv --on id --unit byte"),
        ("s.csv", "id,start,end,text\n1,0,4,Zorks\n", "--spans s.csv --on id"),
    ],
)
def test_no_error_under_mask_quotes_the_data(capsys, write, name, content, options):
    write(name, content)
    source = name if name.startswith("a.") else "people.csv"
    assert main(f"mask {source} --column text {options}".split()) in (1, 2)
    out, err = capsys.readouterr()
    assert "Zork" not in out + err
    assert "unexpected" not in err


def test_a_repeated_heading_is_kept_but_cannot_be_masked(cli, write):
    write("a.csv", ",text,text,b\n1,@a,@b,&lt;\n")
    assert "More than one column" in cli("mask a.csv --column text --find mentions", 2).err
    assert cli("unescape a.csv").out == ",text,text,b\n1,@a,@b,<\n"


def test_fill_from_each_rows_template(cli, write):
    write("a.csv", "NAME ,middle,t\nZork,,%name %middle| %Name %nope\n")
    assert second_line(cli("fill a.csv --column t")) == "Zork,,Zork | Zork %nope"
    assert second_line(cli("fill a.csv --column t --null ? --using middle")) == "Zork,,%name ?| %Name %nope"
    assert "a.csv, line 2: " in cli("fill a.csv --column t --on-missing error", 1).err


def test_fill_formats_numbers_and_dates_that_came_as_text(cli, write):
    write("a.csv", "Price,due\n1234.50,2024-01-02\n")
    line = "fill a.csv --template '{price} by {due}' --syntax {name} --into t"
    line += " --format price=,.1f --format due=%d/%m"
    assert second_line(cli(line)) == '1234.50,2024-01-02,"1,234.5 by 02/01"'
    write("a.csv", "Price,due\n1,2024-01-02\n2,2024-01-02\nn/a,2024-01-02\n4,2024-01-02\n")
    assert "a.csv, line 4: The format" in cli(line, 1).err


def test_fill_sees_a_json_key_that_comes_late(cli, write, small_blocks):
    write("a.jsonl", '{"t":"%late"}\n' * 20 + '{"t":"%late","late":19.90}\n')
    lines = cli("fill a.jsonl --column t --null -").out.splitlines()
    assert (lines[0], lines[-1]) == ('{"t":"-"}', '{"t":"19.90","late":19.90}')


def test_extract(cli):
    line = "extract posts.csv --column text --find mentions --find hashtags --into found"
    assert cli(line).out.splitlines()[1:] == [
        '007,"AS met @zork, see #tag",19.90,"[""@zork"",""#tag""]"',
        "2,nothing &amp; more,,[]",
    ]
    _, out, err = cli(f"{line} --explode --no-sigil")
    assert [row.rpartition(",")[2] for row in out.splitlines()] == ["found", "zork", "tag"]
    assert "2 rows read, 1 changed" in err


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--pattern a --label X --pattern b --label Y", "<X> <Y> B c"),
        ("--pattern a --pattern b --label X", "<X> <X> B c"),
        ("--label X --pattern a --keywords c.txt", "<X> b B <X>"),
        ("--pattern a --keywords c.txt --label X", "<PATTERN> b B <X>"),
        ("--pattern b --keywords c.txt --ignore-case", "a <PATTERN> <PATTERN> <KEYWORD>"),
        ("--pattern [abB] --skip pattern:b --ignore-case", "<PATTERN> b B c"),
        ("--pattern [ac] --skip keywords:c.txt", "<PATTERN> b B c"),
        ("--keywords k.csv --key x --key y --keywords c.txt --no-loose", "<KEYWORD> <KEYWORD> B <KEYWORD>"),
        ("--find whole --label ALL", "<ALL>"),
    ],
)
def test_whose_an_option_is(cli, write, options, expected):
    write("a.csv", "text\na b B c\n")
    write("c.txt", "c\n")
    write("k.csv", "x,y,z\na,b,B\n")
    assert second_line(cli(f"mask a.csv --column text --style label {options}")) == expected


def test_several_dictionaries_are_one(cli, write):
    write("more.txt", "met=>saw\n")
    assert "Alan Sir saw" in cli("replace posts.csv --keywords words.csv --keywords more.txt").out


def test_encrypted_text_is_restored_by_its_key(cli, write):
    write("key", KEY * 2)
    write("other", KEY * 3)
    cli("mask posts.csv -o safe.csv --find mentions --style encrypted --encryption-key-file key")
    assert "zork" not in cli("unescape safe.csv").out
    assert cli("unmask safe.csv --encryption-key-file key").out == POSTS
    assert "safe.csv, line 2: " in cli("unmask safe.csv --encryption-key-file other", 1).err


def test_the_summary_as_json(cli, write, folder):
    write("names.txt", "met\n")
    cli("mask posts.csv -o safe.csv --find mentions --find hashtags --keywords names.txt --summary s.json")
    totals = json.loads((folder / "s.json").read_text())
    assert totals["rows"] == {"read": 2, "changed": 1, "written": 2}
    (step,) = totals["steps"]
    assert (step["matches"], step["labels"]) == (3, {"MENTION": 1, "HASHTAG": 1, "KEYWORD": 1})
    assert "met" not in json.dumps(totals)


def test_a_template_from_a_file(cli, write):
    write("letter.txt", "\ufeffDear %id,\r\n%price\r\n")
    out = cli(
        "fill posts.csv --template-file letter.txt --into letter --null price=free --output-format jsonl"
    ).out
    assert [json.loads(row)["letter"] for row in out.splitlines()] == ["Dear 007,\n19.90", "Dear 2,\nfree"]


def test_top(cli, write, small_blocks, monkeypatch):
    write("a.csv", "text\n" + "#b #a\n" * 20 + "#c #c\n" * 20 + "#d\n")
    line = "extract a.csv --column text --find hashtags --top 3"
    assert cli(line).out == "match,count\n#c,40\n#a,20\n#b,20\n"
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert [row.count("█") for row in cli(line).out.splitlines()[:3]] == [40, 20, 20]


def test_nested_fields(cli, write):
    write("a.jsonl", '{"user":{"bio":"&lt;","n":1.0}}\n{"user":null}\n{}\n')
    assert (
        cli("unescape a.jsonl --column user.bio").out == '{"user":{"bio":"<","n":1.0}}\n{"user":null}\n{}\n'
    )
    pq.write_table(pa.table({"user": [{"bio": "&lt;", "n": 1}, None]}), "a.parquet")
    cli("unescape a.parquet -o b.parquet --column user.bio")
    assert pq.read_table("b.parquet")["user"].to_pylist() == [{"bio": "<", "n": 1}, None]
    assert "Did you mean 'user.bio'" in cli("unescape a.jsonl --column user.boi", 2).err


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("replce posts.csv", "Did you mean 'replace'"),
        ("replace posts.csv --colum text", "Did you mean --column"),
        ("replace posts.csv --column txet --keywords words.csv", "Did you mean 'text'"),
        ("replace posts.csv --column text", "needs --keywords"),
        ("replace posts.csv out.csv --column text", "-o"),
        ("replace nope.csv --column text --keywords words.csv", "no file or folder 'nope.csv'"),
        ("mask posts.csv --column txet --find urls", "Did you mean 'text'"),
        ("mask posts.csv --column text", "needs --find, --keywords"),
        ("mask posts.csv --column text --find mention", "Did you mean 'mentions'"),
        ("mask posts.csv --column text --find urls --style lable", "Did you mean 'label'"),
        ("mask posts.csv --column text --find urls --ignore-case", "without --keywords"),
        ("mask posts.csv --keywords a.txt --label A --label B", "given twice"),
        ("mask posts.csv --find pattern", "--pattern"),
        ("mask posts.csv --find urls --kinds email", "without --find pii"),
        ("mask posts.csv --find urls --style stars:keep_last=x", "a whole number"),
        ("mask posts.csv --find urls --summary posts.csv", "a file of its own"),
        ("unmask posts.csv", "TEXTMILL_ENCRYPTION_KEY"),
        ("extract posts.csv --column text --find urls --top 0", "above 0"),
        ("fill posts.csv --template-file none.txt --into t", "no file"),
        ("mask people.csv --column text --spans spans.csv", "needs --on"),
        ("extract posts.csv --column text --find urls", "needs --into"),
        ("extract posts.csv --column text --find urls --into price", "already a column"),
        ("unescape posts.csv --encoding klingon", "no encoding"),
        ("unescape posts.csv -o out.dat", "--output-format"),
    ],
)
def test_bad_usage_says_what_to_type(cli, line, advice):
    assert advice in cli(line, 2).err


def test_preview_shows_changes_as_text_and_writes_nothing(cli, write, folder):
    write("a.csv", "text\nsame\n[red]\x1b[2J &lt;b\n")
    _, out, err = cli("unescape a.csv -o out.csv --preview")
    assert out == "a.csv, line 3\n  text - [red]\\x1b[2J &lt;b\n       + [red]\\x1b[2J <b\n\n"
    assert "1 would change" in err
    assert not (folder / "out.csv").exists()


def test_preview_highlights_only_the_change(cli, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    out = cli("unescape posts.csv --preview").out
    assert "nothing \x1b[1;4;31m&amp;\x1b[0m more" in out
    assert "nothing \x1b[1;4;32m&\x1b[0m more" in out


def test_preview_of_mask_shows_only_the_result(cli):
    assert cli(f"{MASK} --preview").out == "people.csv, line 2\n  text + **** met ****\n\n"


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("extract", "@zork"),
        ("count", "1"),
        ("contains", "true"),
        ("find", '{"start":7,"end":12,"text":"@zork"'),
    ],
)
def test_preview_of_matches(cli, command, shown):
    out = cli(f"{command} posts.csv --column text --find mentions --into new --preview").out
    assert out.startswith(f"posts.csv, line 2\n  text   AS met @zork, see #tag\n  new  + {shown}")


def test_preview_shows_no_text_that_mask_did_not_write(cli, write):
    write("a.jsonl", '{"m":{"a":"@x &lt;","b":"Zork &lt;"},"c":"Zork &lt;"}\n')
    steps = [
        '{verb = "unescape"}',
        '{verb = "extract", column = "c", pattern = "Z...", into = "d"}',
        '{verb = "mask", column = "m.a", find = "mentions"}',
        '{verb = "fill", template = "%c", into = "e"}',
    ]
    write("r.toml", f"step = [{', '.join(steps)}]")
    _, out, err = cli("run r.toml a.jsonl --preview")
    assert "m.a + ** <\n" in out
    assert "Zork" not in out + err
    assert "Zork" not in cli("run r.toml a.jsonl").err


def test_preview_of_a_mixed_folder_hides_a_match_across_lines(cli, write):
    write("in/a.jsonl", '{"t":"Zork Blip"}\n')
    write("in/b.txt", "nobody\nZork\nBlip called @a\n")
    write("names.txt", "Zork Blip\n")
    out = cli("mask in --keywords names.txt --find mentions --style label --preview").out
    assert (
        out.replace("\\", "/")
        == "in/a.jsonl, line 1\n  t + <KEYWORD>\n\nin/b.txt, line 2\n  text + <KEYWORD> called <MENTION>\n\n"
    )


def test_plain_text_is_counted_once(cli, write, small_blocks):
    write("a.txt", "ask @zork about it\n" * 500)
    assert "MENTION (500)" in cli("mask a.txt --find mentions").err
    assert cli("extract a.txt --find mentions --top 1").out == "match,count\n@zork,500\n"


@pytest.mark.parametrize("command", [*keys.verbs(), "run"])
def test_help_explains_every_option(cli, command):
    assert f"\n  {command} " in cli("--help").out
    out = cli(f"{command} --help").out
    for key in (keys.run_keys() if command == "run" else keys.step_keys(command)).values():
        assert key.help, key.name
        assert keys.flag(key.name) in out


@pytest.mark.parametrize("package", ["verbs", "finders", "styles"])
def test_the_source_declares_what_python_sees(package):
    for declared in getattr(keys, package)().values():
        function = getattr(tm.styles if package == "styles" else tm, declared.name)
        seen = inspect.signature(function, eval_str=True).parameters
        assert [each.name for each in declared.parameters] == [
            name for name, each in seen.items() if each.kind is not each.VAR_KEYWORD
        ]
        for each in declared.parameters:
            assert set(signatures.choices(seen[each.name].annotation)) - {None, True, False} <= set(
                each.choices
            )


def test_help_does_not_load_arrow():
    code = "import sys, textmill.cli as c; c.main(['mask', '-h']); print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stderr.split()
    assert "textmill.cli" in loaded
    assert not {"pyarrow", "numba", "numpy", "rich"} & set(loaded)
