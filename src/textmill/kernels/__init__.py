"""Loops over plain arrays, written in Python and compiled when the package is built.

Kernels share these terms. `data` is a batch's UTF-8 bytes, which may be invalid; row `r` is
`data[offsets[r]:offsets[r + 1]]`, and the rows tile `data`. A position is an index into `data`.
A bitmap holds one bit for each position, 64 to a block, and at least one block to spare.
Kernels allocate nothing: the caller passes outputs that are large enough, and overlap no other argument.
An index is never negative.

A module loads on first use, as in `kernels.trie.insert_keys(...)`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textmill.kernels import automaton as automaton
    from textmill.kernels import backward as backward
    from textmill.kernels import bitmaps as bitmaps
    from textmill.kernels import characters as characters
    from textmill.kernels import elements as elements
    from textmill.kernels import entities as entities
    from textmill.kernels import escapes as escapes
    from textmill.kernels import floats as floats
    from textmill.kernels import grouping as grouping
    from textmill.kernels import headings as headings
    from textmill.kernels import hosts as hosts
    from textmill.kernels import integers as integers
    from textmill.kernels import links as links
    from textmill.kernels import markup as markup
    from textmill.kernels import mojibake as mojibake
    from textmill.kernels import needles as needles
    from textmill.kernels import normalise as normalise
    from textmill.kernels import numbers as numbers
    from textmill.kernels import overlaps as overlaps
    from textmill.kernels import placeholders as placeholders
    from textmill.kernels import punycode as punycode
    from textmill.kernels import sieve as sieve
    from textmill.kernels import splice as splice
    from textmill.kernels import tags as tags
    from textmill.kernels import trie as trie
    from textmill.kernels import twitter as twitter
    from textmill.kernels import units as units
    from textmill.kernels import urls as urls
    from textmill.kernels import views as views
    from textmill.kernels import windows as windows


def __getattr__(name: str) -> Any:
    if name.startswith("_"):
        raise AttributeError(name)
    return import_module(f"{__name__}.{name}")
