"""The finder `keywords`."""

from typing import Any

from textmill.columns.paths import Names
from textmill.errors import Option, UsageError, WrongTypeError
from textmill.finders.keywords.finder import Keywords, Rules
from textmill.finders.keywords.sources import Choice, read
from textmill.signatures import checked

__all__ = ["Keywords", "keywords"]


@checked
def keywords(
    source: Any,
    *,
    whole_words: bool = True,
    loose: bool | None = None,
    ignore_case: bool | None = None,
    any_whitespace: bool | None = None,
    keep_case: bool = False,
    word_chars: str = "",
    key: Names = None,
    value: str | None = None,
    label: str | None = None,
    header: bool | None = None,
) -> Keywords:
    """The keys of a dictionary, in one pass: leftmost, then longest.

    Args:
        source: `{key: value}`, `{value: [keys]}`, a list of keys, a frame of any engine, a file's path,
            or a list of `pathlib` paths.
        whole_words: Never start or end a match inside a word.
        loose: See through case, accents, width, dashes and invisible characters. By default, only to mask.
        ignore_case: Take capitals and small letters as alike. By default, when matching is loose.
        any_whitespace: Let a space in a key match any run of whitespace. By default, when matching is loose.
        keep_case: Ignore case, and give a replacement the capitals of the text that it replaces.
        word_chars: Further characters that are part of a word, such as the hyphen.
        key: The table's column of keys, or several.
        value: The table's column of replacements or labels.
        label: One label for every key.
        header: Whether a file's first row names its columns.

    >>> tm.mask(pa.array(["JOSÉ O’ZORK"]), tm.keywords(["Jose O'Zork"])).to_pylist()
    ['***********']
    """
    if not (isinstance(word_chars, str) and isinstance(label, str | None)):
        raise WrongTypeError(Option("word_chars"), " and ", Option("label"), " each take one str.")
    if label is not None and value is not None:
        raise UsageError(Option("label"), " and ", Option("value"), " both give the labels. Pass only one.")
    if keep_case and ignore_case is False:
        raise UsageError(
            Option("keep_case"), " ignores case, so it cannot go with ", Option("ignore_case", False), "."
        )
    rules = Rules(whole_words, loose, keep_case or ignore_case, any_whitespace, keep_case, word_chars)
    return Keywords(read(source, Choice(key, value, label, header, trims=whole_words)), rules)
