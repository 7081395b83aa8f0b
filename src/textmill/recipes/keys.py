"""The keys that a step takes. Each is also a flag, and all but a few are a public function's parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from textmill.errors import Option, UsageError, check_choice
from textmill.recipes.declarations import Declaration, Parameter, declared, exported

Keys = dict[str, Parameter]

_KINDS = {"bool": "true or false", "int": "a whole number", "float": "a number", "str": "a text in quotes"}
_READ_FROM_FILES = {
    "keywords": "A dictionary: a table in any format, a JSON mapping, or a .txt file.",
    "spans": "A table of spans, joined by --on; or else a column of the input that holds lists of them.",
}


def key(name: str, types: str, help: str, choices: tuple[str, ...] = ()) -> Parameter:
    return Parameter(name, help, frozenset(types.split()), choices, False if types == "bool" else None)


@cache
def verbs() -> dict[str, Declaration]:
    """By the names of their commands."""
    return {
        "unescape" if name == "unescape_html" else name.replace("_", "-"): verb
        for name, verb in exported("textmill.verbs").items()
    }


def verb_named(name: str, what: str, also: Sequence[str] = ()) -> str:
    """A verb also answers to its name in Python."""
    spellings = {each.name: command for command, each in verbs().items()}
    check_choice(what, name := spellings.get(name.replace("-", "_"), name), [*verbs(), *also])
    return name


@cache
def finders() -> dict[str, Declaration]:
    return _without_functions(exported("textmill.finders"))


@cache
def styles() -> dict[str, Declaration]:
    return _without_functions(exported("textmill.styles", by="textmill.styles"))


def _without_functions(functions: dict[str, Declaration]) -> dict[str, Declaration]:
    """Only a Python program can supply a function."""
    return {
        name: each
        for name, each in functions.items()
        if not any(parameter.is_required and "Callable" in parameter.types for parameter in each.parameters)
    }


def argument_of(finder: str) -> Parameter | None:
    """A finder that needs an argument has a key of its own, such as `pattern`. `find` names the others."""
    return next((each for each in finders()[finder].parameters if each.is_required), None)


def options_of(function: Declaration) -> Keys:
    plain = (each for each in function.parameters if not each.is_required and "Callable" not in each.types)
    return {each.name: each for each in plain}


def secret_of(function: Declaration) -> str | None:
    """What the function's secret key is for, if it has one. A parameter that takes bytes is a secret."""
    if not any("bytes" in each.types for each in function.parameters):
        return None
    return "hash" if function.name == "hashed" else "encryption"


def file_key(file: str, name: str) -> str:
    """The key for one file's option: `encoding`, `input_format`, `spans_encoding`."""
    is_bare = name not in {"input": ("format", "header"), "output": ("format", "encoding")}.get(file, (name,))
    return name if is_bare or (file, name) == ("keywords", "header") else f"{file}_{name}"


@cache
def file_keys(file: str) -> Keys:
    """The keys that say how to read or write a file, by the fields of `Reading` or `Writing`."""
    fields = options_of(declared("textmill.files.options", "Writing" if file == "output" else "Reading"))
    if file not in ("input", "output"):
        twins = {name: f"As {flag(each)}, for this file." for name, each in file_keys("input").items()}
        fields = {name: replace(each, help=twins[name]) for name, each in fields.items()}
    return {name: replace(each, name=file_key(file, name)) for name, each in fields.items()}


@cache
def finder_keys(finder: str) -> Keys:
    reading = file_keys(finder).values() if finder in _READ_FROM_FILES else ()
    own = options_of(finders()[finder])
    return own | {each.name: each for each in reading if each.name not in own}


@cache
def finders_of(verb: str) -> list[str]:
    """A verb takes any `finder`, or the one that a parameter is named for, or none."""
    names = {each.name for each in verbs()[verb].parameters}
    return [name for name in finders() if names & {"finder", name}]


@cache
def sections(verb: str) -> dict[str, list[Parameter]]:
    """A verb's keys, under the headings of its help. Each key comes once."""
    taken = finders_of(verb)
    own = options_of(verbs()[verb])
    keys = [each for name, each in own.items() if not any(name in finder_keys(finder) for finder in taken)]
    keys.sort(key=lambda each: each.name not in ("column", "into"))
    found = {"options": [*map(_as_typed, keys), *_extras(verb, own)]}
    if named := [name for name in taken if not argument_of(name)]:
        lines = "".join(f"\n{name}: {finders()[name].summary}" for name in named)
        found["finders"] = [key("find", "str Sequence", f"What to find.{lines}")]
    for finder in sorted(taken, key=lambda name: bool(argument_of(name))):
        title = f"with --{finder}" if argument_of(finder) else f"with --find {finder}"
        if argument_of(finder):
            found[title] = [
                key(finder, "str Sequence", _READ_FROM_FILES.get(finder, finders()[finder].summary))
            ]
        for name, option in finder_keys(finder).items():
            takers = [each for each in taken if name in finder_keys(each)]
            if len(takers) == 1:
                found.setdefault(title, []).append(option)
            elif finder == takers[-1]:  # Each has a default of its own.
                found["finders"].append(
                    replace(option, help=f"{option.help} For {', '.join(takers)}.", default=None)
                )
    return found


def step_keys(verb: str) -> Keys:
    return {each.name: each for section in sections(verb).values() for each in section}


@cache
def run_sections() -> dict[str, list[Parameter]]:
    """The options that are for a whole run of the command, and so are not in a recipe."""
    output = [
        key(
            "output",
            "str",
            "The file to write, or a folder/ to mirror the input's (default: standard output).",
        ),
        key("preview", "bool", "Show the first changed rows, and write nothing."),
        key("top", "int", "After extract, write this many of the commonest matches in place of the rows."),
        key("summary", "str", "A file to write the totals to, as JSON."),
        key("quiet", "bool", "Print no progress and no summary."),
        key("spark", "str", "Run on Spark: a master such as local[4], or an sc:// URL."),
    ]
    return {"output": [*output, *file_keys("output").values()], "input": [*file_keys("input").values()]}


def run_keys() -> Keys:
    return {each.name: each for section in run_sections().values() for each in section}


def _as_typed(parameter: Parameter) -> Parameter:
    """Styles and finders are objects in Python, and words here."""
    if parameter.name == "skip":
        help = "Leave alone a match inside one of this finder's, as in urls, keywords:FILE or pattern:REGEX."
        return key("skip", "str Sequence", help)
    if parameter.name != "style":
        return parameter
    lines = "".join(
        f"\n{name}{':' * bool(options_of(each))}{','.join(f'{option}=' for option in options_of(each))}"
        f"  {each.summary}"
        for name, each in styles().items()
    )
    help = f"What to write (default: stars). LABEL=STYLE is for one label.{lines}\nconstant:TEXT  That text."
    return key("style", "str Sequence Mapping", help)


def _extras(verb: str, own: Keys) -> list[Parameter]:
    keyed = [verbs()[verb], *(styles().values() if "style" in own else ())]
    extras = [
        key(f"{secret}_key_file", "str", f"A file with the {secret} key (default: ${variable(secret)}).")
        for secret in dict.fromkeys(map(secret_of, keyed))
        if secret
    ]
    if "template" in own:
        extras.append(key("template_file", "str", "A UTF-8 file that holds the template."))
    if verb in ("extract", "find"):
        extras.append(key("explode", "bool", "Write one row for each match, and no other rows."))
    return extras


def variable(secret: str) -> str:
    return f"TEXTMILL_{secret.upper()}_KEY"


def flag(parameter: Parameter) -> str:
    """`fields` and `formats` are given one at a time."""
    name = parameter.name.removesuffix("s") if "Mapping" in parameter.types else parameter.name
    return "--" + name.replace("_", "-")


def from_word(parameter: Parameter, word: str) -> Any:
    """A typed word as the number or the truth value that it stands for, if the parameter takes one."""
    if "bool" in parameter.types:
        return {"true": True, "false": False}.get(word.lower(), word)
    for kind in (int, float):
        if kind.__name__ in parameter.types:
            try:
                return kind(word)
            except ValueError:
                continue
    return word


def normal(table: Mapping[str, Any]) -> dict[str, Any]:
    """Keys may be written with dashes, as flags are."""
    names = [name.replace("-", "_") for name in table]
    for name in {name for name in names if names.count(name) > 1}:
        raise UsageError(f"{name!r} is given twice.")
    return dict(zip(names, table.values(), strict=True))


def all_checked(table: Mapping[str, Any], known: Keys, owner: str) -> dict[str, Any]:
    for name in table:
        if name not in known and name in run_keys():
            raise UsageError(f"{name!r} is for the whole run: pass {flag(run_keys()[name])} to the command.")
        check_choice(f"{owner} option", name, list(known))
    return {name: checked(known[name], value) for name, value in table.items()}


def checked(parameter: Parameter, value: Any) -> Any:
    """A recipe's value as its function takes it. A table may also be written as a list of `NAME=VALUE`."""
    types, name = parameter.types, Option(parameter.name)
    kinds = (types & _KINDS.keys()) or {"str"}
    if "Mapping" in types and isinstance(value, dict):
        value = [
            f"{own}={each or ''}" if each is False or type(each) is str else None
            for own, each in value.items()
        ]
    is_several = isinstance(value, list) and bool(types & {"Sequence", "Mapping"})
    values = value if is_several else [value]
    for each in values or [None]:
        if type(each).__name__ not in kinds and not (type(each) is int and "float" in kinds):
            several = ", or several" * bool(types & {"Sequence", "Mapping"})
            raise UsageError(name, f" takes {' or '.join(map(_KINDS.__getitem__, sorted(kinds)))}{several}.")
        if parameter.choices and "Format" not in types:  # The readers know a format's other names.
            check_choice([name, " value"], each, parameter.choices)
    if "Mapping" not in types or parameter.name == "style":
        return values if "Sequence" in types else value
    if "str" in types and "Sequence" not in types and not is_several:
        return value
    pairs = [each.partition("=") for each in values]
    if "Sequence" in types:
        return {own: other or own for own, _, other in pairs}
    if not all(own and equals for own, equals, _ in pairs):
        raise UsageError(name, " takes a name, an equals sign and a value.")
    return {own: other for own, _, other in pairs}
