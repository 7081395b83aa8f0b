"""The verb `unmask`."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pyarrow as pa

from textmill.columns import Strings
from textmill.columns.leaves import Leaves
from textmill.columns.paths import Names
from textmill.errors import Option, RowError
from textmill.jobs.job import Job, Result
from textmill.jobs.tally import Tally
from textmill.signatures import checked
from textmill.styles.style import secret
from textmill.styles.tokens import Opened, Tokens
from textmill.verbs.arguments import Data
from textmill.verbs.rewriting import rewrite


class Unmask(Job):
    name, lenient, hides = "unmask", True, True

    def __init__(self, tokens: Tokens, strict: bool) -> None:
        self._tokens, self._strict = tokens, strict

    def work(self, leaves: Leaves, others: Sequence[pa.Array], tally: Tally) -> list[Result]:
        text, opened = leaves.text, self._tokens.open(leaves.text)
        if self._strict and len(opened.failed):
            raise RowError(
                [
                    "A token fails its check: it was made with another key, or it has been changed. ",
                    ["To leave such tokens as they are, say ", Option("on_bad", "keep"), "."],
                ],
                int(np.min(leaves.rows_of(opened.failed))),
            )
        # A second mask may have hidden one token in another. What a sound token holds is as it was.
        while len(opened.sound):
            tally.add(len(opened.sound))
            text = _restored(text, opened)
            opened = self._tokens.open(text)
        return [*leaves.put_back(text)]


def _restored(text: Strings, opened: Opened) -> Strings:
    found = opened.sound
    return text.splice(found.rows, found.starts, found.ends, opened.texts.slices(found.ids))


@checked
def unmask(
    data: Data,
    key: bytes | str,
    *,
    on_bad: Literal["error", "keep"] = "error",
    column: Names = None,
    into: Names = None,
) -> Data:
    """Restore the text that the encrypted style hid.

    Args:
        key: The key that it was encrypted with.
        on_bad: What to do about a token that fails its check, as one made with another key does.
        column: The text to work on; by default, every text in the frame, at any depth.
        into: A new column for each result, in place of rewriting the text.

    >>> key = "only an example key"
    >>> safe = tm.mask(pa.array(["ask @zork"]), tm.mentions(), style=tm.styles.encrypted(key))
    >>> tm.unmask(safe, key).to_pylist()
    ['ask @zork']
    """
    return rewrite(data, Unmask(Tokens(secret(key, "An encryption")), on_bad == "error"), column, into)
