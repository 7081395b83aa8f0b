"""Turns the words of a command line into a Command."""

import argparse
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NoReturn

from textmill._version import __version__
from textmill.cli.command import Command, Request
from textmill.cli.options import COMMON, INPUT, OUTPUT, RUN, VERBS, Kind, Option, Verb
from textmill.errors import UsageError, unknown

_COMMANDS = {**VERBS, "run": RUN}
_ACTIONS: dict[Kind, dict[str, Any]] = {
    Kind.NUMBER: {"type": int},
    Kind.ON: {"action": "store_true"},
    Kind.OFF: {"action": "store_false"},
    Kind.EITHER: {"action": argparse.BooleanOptionalAction},
    Kind.LIST: {"action": "append"},
    Kind.PAIRS: {"action": "append"},
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message[0].upper()}{message[1:]}. See `{self.prog} --help`.")


class _Once(argparse.Action):
    """argparse would keep the last value: a second dictionary to mask would silently undo the first."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: str | None = None) -> None:
        if self.dest in namespace:
            parser.error(f"{option_string} is given twice, and takes one value")
        setattr(namespace, self.dest, values)


def parse(words: list[str]) -> Command | None:
    """The command to run, or None if help or the version was asked for and has been printed."""
    name, *rest = words or ["--help"]
    if name in ("-h", "--help", "help", "--version"):
        print(f"textmill {__version__}" if name == "--version" else _overview())
        return None
    if name not in _COMMANDS:
        raise unknown("command", name, _COMMANDS)
    parser, flags = _parser(name, _COMMANDS[name])
    try:
        namespace, extra = parser.parse_known_args(rest)
    except SystemExit:
        return None
    _refuse(parser, extra, flags)

    given = vars(namespace)
    source = given.pop("input")
    common = {key: given.pop(key) for key in COMMON if key in given}
    if name != "run":
        return Command([Request(name, given)], source, common)
    from textmill.cli.recipe import read_recipe

    return Command(read_recipe(given["recipe"]), source, common, given["recipe"])


def _refuse(parser: _Parser, extra: list[str], flags: list[str]) -> None:
    """Values are not repeated: one could be a key that was meant for a flag that does not exist."""
    for word in extra:
        if word.startswith("-") and word != "-":
            flag = word.partition("=")[0]
            longer = [each for each in flags if each.startswith(flag)]
            nearest = get_close_matches(flag.lower(), longer or flags, n=1, cutoff=0 if longer else 0.65)
            guess = f" Did you mean {nearest[0]}?" if nearest else ""
            raise UsageError(f"There is no option {flag}.{guess} See `{parser.prog} --help`.")
    if extra:
        parser.error("there is more than one IN. Name the output with -o, and repeat a flag for each value")


def _overview() -> str:
    commands = "\n".join(
        f"  {name:<9} {verb.summary}\n{'':<14}{verb.example}" for name, verb in _COMMANDS.items()
    )
    return (
        "usage: textmill COMMAND IN [-o OUT] [options]\n\n"
        "Rewrite text columns in CSV, TSV, JSON, JSON Lines, Parquet and xlsx files.\n\n"
        f"{commands}\n\n"
        "Add --preview to see the changes first. `textmill COMMAND --help` lists the options.\n"
        "Exit status: 0 done, 1 bad data, 2 bad usage."
    )


def _parser(name: str, verb: Verb) -> tuple[_Parser, list[str]]:
    parser = _Parser(
        prog=f"textmill {name}",
        usage=f"%(prog)s {'RECIPE ' * (verb is RUN)}IN [-o OUT] [options]",
        description=f"{verb.summary}\n\nexample:\n  {verb.example}",
        formatter_class=lambda prog: argparse.RawDescriptionHelpFormatter(prog, max_help_position=30),
        argument_default=argparse.SUPPRESS,
        allow_abbrev=False,
    )
    if verb is RUN:
        text = "each [[step]] has a verb and that command's options, such as ignore_case = true"
        parser.add_argument("recipe", type=Path, metavar="RECIPE", help=text)
    parser.add_argument("input", metavar="IN", help="a file, a folder, or - for standard input")
    flags = ["--help"]
    for group in (*verb.groups, OUTPUT, INPUT):
        section = parser.add_argument_group(group.title)
        for option in group.options:
            flags += section.add_argument(*_flags(option), **_settings(option)).option_strings
    return parser, flags


def _flags(option: Option) -> list[str]:
    if option.kind is Kind.OFF:
        return [f"--no-{option.flag[2:]}"]
    return ["-o", option.flag] if option.name == "output" else [option.flag]


def _settings(option: Option) -> dict[str, Any]:
    choices = list(option.choices)
    if choices and option.kind is not Kind.LIST:
        choices[0] += " (the default)" * (option.name != "unit")
    text = option.help + (f": {', '.join(choices[:-1])} or {choices[-1]}" if choices else "")
    settings = {"dest": option.name, "help": text.replace("%", "%%"), "action": _Once}
    return settings | _ACTIONS.get(option.kind, {}) | ({"metavar": option.metavar} if option.metavar else {})
