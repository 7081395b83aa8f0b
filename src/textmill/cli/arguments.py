"""Turns the words of a command line into a Command. Its options become the table of a recipe's step."""

import argparse
import textwrap
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from textmill._version import __version__
from textmill.cli.command import Command
from textmill.errors import UsageError
from textmill.recipes import keys, values
from textmill.recipes.declarations import Parameter
from textmill.recipes.steps import Step

_RUN = "Run the [[step]] tables of a TOML recipe in one pass."
_OVERVIEW = """usage: textmill COMMAND IN [-o OUT] [options]

Work on the text in CSV, JSON, Parquet, xlsx and plain text files, or folders of them.

{}

examples:
  textmill mask export.xlsx -o safe.xlsx --find pii
  textmill replace posts.csv -o out.csv --column text --keywords words.csv
  textmill extract posts.csv --column text --find hashtags --top 10

Add --preview to see the changes first. `textmill COMMAND --help` lists the options.
Exit status: 0 done, 1 bad data, 2 bad usage."""
_EXAMPLES = {
    "contains": "posts.csv -o out.csv --column text --find urls --into has_link",
    "count": "posts.csv -o out.csv --column text --find hashtags --into tags",
    "extract": "posts.csv -o out.csv --column text --find mentions --into mentions",
    "fill": "posts.csv -o out.csv --template 'Post %id' --into title",
    "find": "posts.csv -o out.jsonl --column text --find pii --into found",
    "mask": "posts.csv -o safe.csv --find pii --keywords staff.csv --key Name --style label",
    "replace": "posts.csv -o out.csv --column text --keywords words.csv",
    "run": "clean.toml posts.csv -o out.csv",
}
_SHARING = """Flags that take a name or a finder can be repeated. A finder's option belongs to the finder
before it; if it stands before them all, or is a switch, it goes to every finder that takes it."""


class _Asked(NamedTuple):
    flag: str
    finder: str
    table: dict[str, Any]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")

    def flags(self) -> list[str]:
        return [flag for action in self._actions for flag in action.option_strings]


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def _split_lines(self, text: str, width: int) -> list[str]:
        first, *items = text.splitlines()
        wrapped = (
            textwrap.wrap(each, width, initial_indent="  ", subsequent_indent="      ") for each in items
        )
        return [*textwrap.wrap(first, width), *(line for lines in wrapped for line in lines)]


class _InOrder(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        is_off = option_string == self.option_strings[-1] and str(option_string).startswith("--no-")
        namespace.given.append((self.dest, not is_off if self.nargs == 0 else values))


def parse(words: list[str]) -> Command | None:
    """The command to run, or None if help or the version was asked for and has been printed."""
    name, *rest = words or ["--help"]
    if name == "help" and rest:
        name, rest = rest[0], ["--help"]
    if name in ("-h", "--help", "help", "--version"):
        summaries = {name: verb.summary for name, verb in keys.verbs().items()} | {"run": _RUN}
        commands = "\n".join(f"  {name:<13} {summary}" for name, summary in summaries.items())
        print(f"textmill {__version__}" if name == "--version" else _OVERVIEW.format(commands))
        return None
    verb = None if name == "run" else keys.verb_named(name, "command", also=["run"])
    parser = _parser(verb)
    try:
        namespace, extra = parser.parse_known_args(rest, argparse.Namespace(given=[]))
    except SystemExit:
        return None
    if extra:
        _refuse(parser, extra)
    common = keys.run_keys()
    options = _table([pair for pair in namespace.given if pair[0] in common], common, [])
    options = values.all_checked(options, common, name)
    if verb is None:
        from textmill.recipes.toml import read_recipe

        return Command(read_recipe(namespace.recipe), namespace.input, options, namespace.recipe)
    own = [pair for pair in namespace.given if pair[0] not in common]
    table = _table(own, keys.step_keys(verb), keys.finders_of(verb))
    if "top" in options:
        table.setdefault("into", [f"matches in {each}" for each in table.get("column", ["the text"])])
    return Command([Step(verb, table)], namespace.input, options)


def _table(given: list[tuple[str, Any]], known: keys.Keys, finders: list[str]) -> dict[str, Any]:
    """Each finder becomes a table of its own, which takes the options that follow it."""
    table: dict[str, Any] = {}
    asked: list[_Asked] = []
    for name, word in given:
        if name not in ("find", "skip", *finders):
            _set(_owner(name, word, asked) or table, known[name], word)
            continue
        finder, colon, argument = word.partition(":") if name in ("find", "skip") else (name, ":", word)
        # A flag that is repeated with nothing between is one finder, with several arguments.
        if colon and asked and asked[-1].flag == name and list(asked[-1].table) == [finder]:
            asked[-1].table[finder].append(argument)
        else:
            asked.append(_Asked(name, finder, {finder: [argument]} if colon else {"find": finder}))
            table.setdefault(name, []).append(asked[-1].table)
    return table


def _owner(option: str, word: str | bool, asked: list[_Asked]) -> dict[str, Any] | None:
    """The table of the nearest finder that takes the option. A switch is for all, unless that is skipped."""
    for flag, finder, table in reversed(asked):
        if finder in keys.finders() and option in keys.finder_keys(finder):
            return None if isinstance(word, bool) and flag != "skip" else table
    return None


def _set(table: dict[str, Any], key: Parameter, word: str | bool) -> None:
    if isinstance(word, bool):
        table[key.name] = word
        return
    # `--null` takes one text, or NAME=TEXT for each column.
    adds = key.takes_several and not (key.takes_lone_text and "=" not in word.lstrip("="))
    if key.name in table and not (adds and isinstance(table[key.name], list)):
        raise UsageError(f"{keys.flag(key.name)} is given twice, and takes one value.")
    if adds:
        items = [word] if key.types & {"Names", "Mapping"} else word.split(",")
        table.setdefault(key.name, []).extend(values.from_word(key, item) for item in items)
    else:
        table[key.name] = values.from_word(key, word)


def _refuse(parser: _Parser, extra: list[str]) -> NoReturn:
    """Values are not repeated: one could be a key that was meant for a flag that does not exist."""
    from difflib import get_close_matches

    flag = next((word.partition("=")[0] for word in extra if word.startswith("-") and word != "-"), None)
    if flag is None:
        parser.error("there is more than one IN. Name the output with -o, and repeat a flag for each value")
    if owners := [verb for verb in keys.verbs() if flag in _parser(verb).flags()]:
        parser.error(f"{flag} is not an option here, but of: {', '.join(owners)}")
    longer = [each for each in parser.flags() if each.startswith(flag)]
    nearest = get_close_matches(flag.lower(), longer or parser.flags(), n=1, cutoff=0 if longer else 0.65)
    guess = f" Did you mean {nearest[0]}?" if nearest else ""
    raise UsageError(f"There is no option {flag}.{guess} See `{parser.prog} --help`.")


def _parser(verb: str | None) -> _Parser:
    name = verb or "run"
    about = [
        keys.verbs()[verb].summary if verb else _RUN,
        f"example:\n  textmill {name} {_EXAMPLES.get(name, 'posts.csv -o out.csv')}",
    ]
    if verb and keys.finders_of(verb):
        about.append(_SHARING)
    parser = _Parser(
        prog=f"textmill {name}",
        usage=f"%(prog)s {'RECIPE ' * (verb is None)}IN [-o OUT] [options]",
        description="\n\n".join(about),
        formatter_class=lambda prog: _Formatter(prog, max_help_position=26),
        allow_abbrev=False,
    )
    if verb is None:
        text = "Each [[step]] has a verb and that command's options, such as ignore_case = true."
        parser.add_argument("recipe", type=Path, metavar="RECIPE", help=text)
    parser.add_argument("input", metavar="IN", help="A file, a folder, or - for standard input.")
    for title, section in ((keys.sections(verb) if verb else {}) | keys.run_sections()).items():
        group = parser if title == "options" else parser.add_argument_group(title)
        for key in section:
            if key.name != "top" or verb in (None, "extract"):
                group.add_argument(*_flags(key), action=_InOrder, dest=key.name, **_settings(key))
    return parser


def _flags(key: Parameter) -> list[str]:
    flag = keys.flag(key.name)
    if "bool" in key.types and key.default is not False:
        return [flag, f"--no-{flag[2:]}"]
    return ["-o", flag] if key.name == "output" else [flag]


def _settings(key: Parameter) -> dict[str, Any]:
    first, *items = key.help.replace("`", "").split("\n")
    if key.choices:
        first += f" One of: {', '.join(map(str, key.choices))}."
    if key.default not in (None, False, "") and "default" not in first:
        first += f" Default: {'on' if key.default is True else key.default}."
    settings = {"help": "\n".join([first, *items]).replace("%", "%%") or " ", "default": argparse.SUPPRESS}
    return settings | ({"nargs": 0} if "bool" in key.types else {"metavar": _metavar(key)})


def _metavar(key: Parameter) -> str:
    if key.name.endswith("_file") or key.name in ("keywords", "spans", "summary"):
        return "FILE"
    if key.name in keys.finders() and (argument := keys.argument_of(key.name)):
        return argument.name.upper()
    if key.name in ("find", "skip"):
        return "FINDER"
    if "Names" in key.types or key.name in ("key", "value", "report", "sheet"):
        return "NAME"
    if "Mapping" in key.types and "Sequence" not in key.types:
        return "[NAME=]TEXT" if "str" in key.types else "NAME=TEXT"
    if key.choices and "int" not in key.types:
        return "CHOICE"
    return "N" if "int" in key.types else key.name.rpartition("_")[2].upper()
