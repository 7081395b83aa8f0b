"""The keys that a step takes. Each is also a flag, and all but a few are a public function's parameters."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from textmill.errors import check_choice
from textmill.recipes.declarations import Declaration, Parameter, declared, exported

Keys = dict[str, Parameter]

#: The options of IN and OUT that say whose they are. Those of every other file all do.
_PREFIXED = {"input": ("format", "header"), "output": ("format", "encoding")}
_READ_FROM_FILES = {
    "keywords": "A dictionary: a table in any format, a JSON mapping, or a .txt file.",
    "spans": "A table of spans, joined by --on; or else a column of the input that holds lists of them.",
}


def key(name: str, types: str, help: str) -> Parameter:
    return Parameter(name, help, frozenset(types.split()), default=False if types == "bool" else None)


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
    if file in _PREFIXED and name not in _PREFIXED[file]:
        return name
    return name if (file, name) == ("keywords", "header") else f"{file}_{name}"


@cache
def file_keys(file: str) -> Keys:
    """The keys that say how to read or write a file, by the fields of `Reading` or `Writing`."""
    fields = options_of(declared("textmill.files.options", "Writing" if file == "output" else "Reading"))
    if file not in ("input", "output"):
        twins = {name: f"As {flag(each.name)}, for this file." for name, each in file_keys("input").items()}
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
    return {"options": [*map(_as_typed, keys), *_extras(verb, own)], **_finder_sections(taken)}


def _finder_sections(taken: list[str]) -> dict[str, list[Parameter]]:
    """An option that several finders have stands once, beside `find`."""
    found: dict[str, list[Parameter]] = {}
    if named := [name for name in taken if not argument_of(name)]:
        lines = "".join(f"\n{name}: {finders()[name].summary}" for name in named)
        found["finders"] = [key("find", "str Sequence", f"What to find.{lines}")]
    for finder in sorted(taken, key=lambda name: bool(argument_of(name))):
        title = f"with --find {finder}" if finder in named else f"with --{finder}"
        if finder not in named:
            help = _READ_FROM_FILES.get(finder, finders()[finder].summary)
            found[title] = [key(finder, "str Sequence", help)]
        for name, option in finder_keys(finder).items():
            takers = [each for each in taken if name in finder_keys(each)]
            if len(takers) == 1:
                found.setdefault(title, []).append(option)
            elif finder == takers[-1]:  # Each has a default of its own.
                help = f"{option.help} For {', '.join(takers)}."
                found["finders"].append(replace(option, help=help, default=None))
    return found


def step_keys(verb: str) -> Keys:
    return {each.name: each for section in sections(verb).values() for each in section}


@cache
def run_sections() -> dict[str, list[Parameter]]:
    """The options that are for a whole run of the command, and so are not in a recipe."""
    output = [
        key("output", "str", "The file to write, or a folder/ for each file (default: standard output)."),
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


def flag(name: str) -> str:
    """`fields` and `formats` are given one at a time."""
    return "--" + (name.removesuffix("s") if name in ("fields", "formats") else name).replace("_", "-")
