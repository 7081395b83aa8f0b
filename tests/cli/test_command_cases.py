"""The table of cases, through the command's flags on JSON Lines and through `textmill.recipe`."""

import json
import shlex

import pyarrow as pa
import pytest

import textmill as tm
from tests.engines import ENGINES
from tests.test_cases import CASES, name_of, run
from textmill.cli import main
from textmill.recipes import keys

# A recipe says constant:TEXT, so a text that is a style's name is not the mistake that it is in Python.
WORDED = [case for case in CASES if case["name"] != "a style's name as a constant"]


def style_word(style, write):
    if isinstance(style, str):
        return f"constant:{style}"
    ((name, given),) = style.items()
    if "key" in given:
        write("secret", given["key"])
    return f"{name}:" + ",".join(f"{option}={value}" for option, value in given.items() if option != "key")


def finder_tables(finders, case, write):
    """Each finder as a recipe's table, whose first key says which it is."""
    for finder in finders if isinstance(finders, list) else [finders]:
        ((name, given),) = finder.items()
        options = dict(given)
        if name == "keywords":
            source = json.dumps(options.pop("source"))
            yield {name: write(f"words{abs(hash(source))}.json", source).name, **options}
        elif name == "spans":
            write("spans.json", json.dumps([{"id": 1, **span} for span in case["spans"]]))
            yield {name: "spans.json", "on": "id", **options}
        elif argument := keys.argument_of(name):
            yield {name: options.pop(argument.name), **options}
        else:
            yield {"find": name, **options}


def step_of(case, write):
    step = {"column": "text", "into": "result", **case.get("options", {})}
    if "style" in step:
        labelled = step["style"].get("by_label") if isinstance(step["style"], dict) else None
        words = [f"{label}={style_word(each, write)}" for label, each in (labelled or {}).items()]
        step["style"] = words or [style_word(step["style"], write)]
        step |= {"hash_key_file": "secret"} if "hashed:" in "".join(step["style"]) else {}
    if "skip" in step:
        step["skip"] = list(finder_tables(step["skip"], case, write))
    for table in finder_tables(case.get("finder", []), case, write):
        step.setdefault(next(iter(table)), []).append(table)
    return step


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{toml(key)} = {toml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml, value))}]"
    return json.dumps(False if value is None else value, ensure_ascii=False)


def flags(table):
    for name, value in sorted(table.items(), key=lambda pair: pair[0] == "skip"):
        flag = "--" + {"fields": "field", "formats": "format"}.get(name, name).replace("_", "-")
        if isinstance(value, dict):
            value = [f"{key}={each or ''}" for key, each in value.items()]
        for each in value if isinstance(value, list) else [value]:
            if name == "skip":
                (key, word), *options = each.items()
                yield from (f"--skip={word if key == 'find' else f'{key}:{word}'}", *flags(dict(options)))
            elif isinstance(each, dict):
                yield from flags(each)
            else:
                yield flag if each is True else f"--no-{flag[2:]}" if each is False else f"{flag}={each}"


def row_of(case):
    return {"id": 1, "text": case["text"], **case.get("row", {})}


def the_librarys_error(case):
    with pytest.raises(tm.TextmillError) as caught:
        run(ENGINES["arrow"](None), case)
    return caught.value


@pytest.mark.parametrize("case", WORDED, ids=name_of)
def test_as_flags(case, write, capsys):
    write("in.jsonl", json.dumps(row_of(case)))
    words = [case["verb"], "in.jsonl", *flags(step_of(case, write))]
    status = main(words)
    out, err = capsys.readouterr()
    if "error" in case:
        error = the_librarys_error(case)
        assert (status, out) == (2 if isinstance(error, tm.UsageError) else 1, ""), shlex.join(words)
        assert "unexpected" not in err
    else:
        assert status == 0, err
        assert json.loads(out)["result"] == case["expect"], shlex.join(words)


@pytest.mark.parametrize("case", WORDED, ids=name_of)
def test_as_a_recipe(case, write):
    recipe = write("r.toml", f"step = [{toml({'verb': case['verb'], **step_of(case, write)})}]")
    table = pa.table(
        {name: pa.array([each], pa.string() if each is None else None) for name, each in row_of(case).items()}
    )
    if "error" in case:
        with pytest.raises(
            tm.UsageError if isinstance(the_librarys_error(case), tm.UsageError) else tm.DataError
        ):
            tm.recipe(recipe)(table)
    else:
        assert tm.recipe(recipe)(table)["result"].to_pylist() == [case["expect"]]
