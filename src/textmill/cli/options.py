"""Every option, once. A row here is a flag, a key in a recipe, and a line of `--help`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

HASH_KEY_VARIABLE = "TEXTMILL_HASH_KEY"
FINDERS = ("mentions", "hashtags", "cashtags", "urls")


class Kind(Enum):
    TEXT = auto()
    PATH = auto()
    NUMBER = auto()
    ON = auto()  # Off unless --name is given.
    OFF = auto()  # On unless --no-name is given.
    EITHER = auto()  # --name or --no-name, with no default.
    LIST = auto()
    PAIRS = auto()  # A list of NAME=VALUE, which a recipe may write as a table.


@dataclass(frozen=True)
class Option:
    """An option that is not given is not passed on, so the defaults are the library's."""

    name: str
    kind: Kind
    metavar: str | None
    help: str
    choices: tuple[str, ...] = ()

    @property
    def flag(self) -> str:
        """`fields` and `formats` are given one at a time."""
        name = self.name.removesuffix("s") if self.kind is Kind.PAIRS else self.name
        return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Group:
    """Options under one heading. With `needs`, they mean nothing unless that option is given."""

    title: str
    options: tuple[Option, ...]
    needs: str | None = None


@dataclass(frozen=True)
class Verb:
    summary: str
    example: str
    groups: tuple[Group, ...]

    def options(self) -> dict[str, Option]:
        return {option.name: option for group in self.groups for option in group.options}


READING = (
    Option("format", Kind.TEXT, "FORMAT", "csv, tsv, json, jsonl, parquet or xlsx (default: by extension)"),
    Option("encoding", Kind.TEXT, "CODEC", "such as gb18030, utf-16 or cp1252 (default: utf-8)"),
    Option("delimiter", Kind.TEXT, "CHAR", "what separates cells, or 'tab' (default: found from the header)"),
    Option("quotes", Kind.EITHER, None, "whether quotes enclose cells, or are ordinary text"),
    Option("skip_lines", Kind.NUMBER, "N", "how many lines stand above the header (default: found)"),
    Option("sheet", Kind.TEXT, "NAME", "the sheet to read (default: the one that has the columns)"),
)


def reading_name(file: str, name: str) -> str:
    """A reading option's name for one file: `encoding`, `input_format`, `spans_encoding`."""
    return name if file == "input" and name != "format" else f"{file}_{name}"


def _reading(file: str) -> Iterator[Option]:
    for option in READING:
        text = option.help if file == "input" else f"as --{reading_name('input', option.name)}, for this file"
        yield replace(option, name=reading_name(file, option.name), help=text.replace("_", "-"))


def _columns(help: str, into: str = "write to a new column, one for each --column") -> Group:
    return Group(
        "columns",
        (
            Option("column", Kind.LIST, "NAME", f"{help}; repeat for several; a.b is a nested field"),
            Option("into", Kind.LIST, "NAME", into),
        ),
    )


KEYWORD_OPTIONS = (
    Option("whole_words", Kind.OFF, None, "match inside words too"),
    Option("ignore_case", Kind.ON, None, "match in any letter case"),
    Option("any_whitespace", Kind.ON, None, "let a space in a key match any run of whitespace"),
)
_KEYWORDS = Group(
    "keywords",
    (
        Option("keywords", Kind.PATH, "FILE", "a table of keys and values, a JSON mapping, or a .txt file"),
        *KEYWORD_OPTIONS,
        Option("key", Kind.TEXT, "NAME", "the table's column of keys (default: the first)"),
        Option("value", Kind.TEXT, "NAME", "the table's column of values (default: the second)"),
        Option("header", Kind.EITHER, None, "whether the table's first row is a header"),
        *_reading("keywords"),
    ),
    needs="keywords",
)
SPAN_OPTIONS = (
    Option("producer", Kind.TEXT, "TOOL", "the tool that found them, such as presidio, spacy, azure or dlp"),
    Option("unit", Kind.TEXT, "UNIT", "what offsets count", ("codepoint", "utf16", "byte", "grapheme")),
    Option("base", Kind.NUMBER, "N", "the offset of the first character (default: 0)"),
    Option("inclusive", Kind.ON, None, "a span's end is its last character, not the one after"),
    Option("relocate", Kind.OFF, None, "do not look for a span's text when its offset is wrong"),
    Option("unmatched", Kind.TEXT, "RULE", "for a span whose key matches no row", ("error", "ignore")),
)
_SPANS = Group(
    "spans",
    (
        Option(
            "spans", Kind.TEXT, "FILE", "a table of spans; or, with no --on, a column of IN that holds them"
        ),
        Option("on", Kind.PAIRS, "NAME", "the key that joins them to IN, or IN_NAME=TABLE_NAME; repeatable"),
        Option("fields", Kind.PAIRS, "FIELD=NAME", "where start, end, length, label, text or column is"),
        *SPAN_OPTIONS,
        *_reading("spans"),
    ),
    needs="spans",
)
_FIND = Group(
    "finders",
    (
        Option("find", Kind.LIST, "KIND", "what to find, repeatable", FINDERS),
        Option("sigil", Kind.OFF, None, "leave the @, # or $ out of a match"),
        Option("unicode", Kind.ON, None, "take mentions in any script, as on Weibo"),
    ),
    needs="find",
)
_MASKING = Group(
    "masking",
    (
        Option(
            "style",
            Kind.PAIRS,
            "[LABEL=]STYLE",
            "stars (the default), stars:char=#,keep_first=1,keep_last=4, label, numbered, hashed, keep "
            "or constant:TEXT; repeat with labels for a style each",
        ),
        Option("hash_key_file", Kind.PATH, "FILE", f"the key for hashed (default: ${HASH_KEY_VARIABLE})"),
        Option("on_bad", Kind.TEXT, "RULE", "for a row with a bad span", ("error", "null", "hide")),
        Option("report", Kind.TEXT, "NAME", "add a column that lists what was masked, without its text"),
    ),
)
_ENTITIES = Group(
    "entities",
    (
        Option("mode", Kind.TEXT, "MODE", "whose rule to follow", ("safe", "html5", "python")),
        Option("repeat", Kind.ON, None, "decode until nothing changes, for &amp;amp;"),
    ),
)
_TEMPLATES = Group(
    "templates",
    (
        Option(
            "template", Kind.TEXT, "TEXT", "one template for all rows, in place of --column; needs --into"
        ),
        Option("using", Kind.LIST, "NAME", "a column that templates may read, repeatable (default: all)"),
        Option(
            "syntax", Kind.TEXT, "SYNTAX", "how placeholders look", ("%name", "{name}", "${name}", "{{name}}")
        ),
        Option("formats", Kind.PAIRS, "NAME=SPEC", "a Python format, such as price=,.2f or due=%d.%m.%Y"),
        Option("on_missing", Kind.TEXT, "RULE", "for a name that is no column", ("keep", "null", "error")),
        Option("null", Kind.TEXT, "TEXT", "what a null value or an empty cell prints as"),
    ),
)
_EXPLODE = Group(
    "rows", (Option("explode", Kind.ON, None, "write one row for each match, and no other rows"),)
)

VERBS = {
    "replace": Verb(
        "Replace keywords from a dictionary, as whole words.",
        "textmill replace posts.csv -o out.csv --column text --keywords words.csv",
        (_columns("the text to rewrite"), _KEYWORDS),
    ),
    "mask": Verb(
        "Hide spans, keywords, mentions or URLs.",
        "textmill mask posts.csv -o out.csv --column text --spans found.csv --on id",
        (_columns("the text to mask"), _MASKING, _FIND, _SPANS, _KEYWORDS),
    ),
    "unescape": Verb(
        "Decode HTML entities such as &amp; and &#233;.",
        "textmill unescape posts.csv -o out.csv",
        (_columns("the text to decode (default: every text column)"), _ENTITIES),
    ),
    "fill": Verb(
        "Fill %name placeholders from the same row's columns.",
        "textmill fill posts.csv -o out.csv --template 'Post %id' --into title",
        (_columns("a column that holds a template in each row"), _TEMPLATES),
    ),
    "extract": Verb(
        "List the mentions, hashtags, cashtags, URLs or keywords in a text.",
        "textmill extract posts.csv --column text --find mentions --into mentions",
        (
            _columns("the text to search", "the new column, one for each --column"),
            _EXPLODE,
            _FIND,
            _KEYWORDS,
            _SPANS,
        ),
    ),
}
RUN = Verb(
    "Run the [[step]] tables of a TOML recipe in one pass.",
    "textmill run clean.toml posts.csv -o out.csv",
    (),
)

OUTPUT = Group(
    "output",
    (
        Option("output", Kind.TEXT, "OUT", "the file to write (default: standard output)"),
        Option("preview", Kind.ON, None, "show the first changed rows, and write nothing"),
        Option("output_format", Kind.TEXT, "FORMAT", "default: by extension, or else as IN"),
        Option("output_encoding", Kind.TEXT, "CODEC", "utf-8-sig suits Excel (default: utf-8)"),
        Option("quiet", Kind.ON, None, "print no progress and no summary"),
        Option("spark", Kind.TEXT, "MASTER", "run on Spark: a master such as local[4], or an sc:// URL"),
    ),
)
INPUT = Group("reading IN", tuple(_reading("input")))
COMMON = {option.name: option for group in (OUTPUT, INPUT) for option in group.options}
STEP_OPTIONS = {name: option for verb in VERBS.values() for name, option in verb.options().items()}
