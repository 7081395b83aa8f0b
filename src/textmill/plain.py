"""Every verb, for a `str` or a list of them.

>>> plain.mask("call Zork", tm.keywords(["Zork"]))
'call ****'
>>> plain.extract(["ask @zork", None], tm.mentions())
[['@zork'], None]
"""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any

import numpy as np
import pyarrow as pa

import textmill
from textmill.columns import Strings
from textmill.columns.leaves import Leaves
from textmill.engines.base import Column
from textmill.errors import WrongTypeError
from textmill.jobs import runner
from textmill.jobs.job import Job
from textmill.jobs.tally import Tally
from textmill.signatures import all_verbs, is_verb

Texts = str | Sequence[str | None] | None
_UNCOUNTED = Tally(counting=False)


def _as_strings(texts: Texts) -> Strings:
    rows = [texts] if isinstance(texts, str | None) else texts
    if not isinstance(rows, list | tuple) or not all(isinstance(each, str | None) for each in rows):
        raise WrongTypeError("textmill.plain takes a str, or a list of them. Columns go to the main verbs.")
    text = Strings.of(each or "" for each in rows)
    text.valid = np.array([each is not None for each in rows]) if None in rows else None
    return text


class _Texts(Column):
    def __init__(self, texts: Texts) -> None:
        self._texts = texts

    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        texts = self._texts
        text = Strings.of_one(texts) if isinstance(texts, str) else _as_strings(texts)
        with runner.reporting(job, 0):
            (result,) = job.work(Leaves(text), (), _UNCOUNTED)
        if result is text and isinstance(texts, str):
            return texts
        rows = (
            result.to_list()
            if isinstance(result, Strings)
            else runner.to_arrow(result, pa.string()).to_pylist()
        )
        return rows[0] if isinstance(texts, str | None) else rows


def fill(templates: Texts, values: Mapping[str, Any] | Sequence[Mapping[str, Any]], **options: Any) -> Any:
    """Fill a template from a mapping, or a list of templates from one mapping or as many.

    >>> plain.fill("Dear %name", {"name": "Zork"})
    'Dear Zork'
    """
    text = _as_strings(templates).to_arrow(pa.large_string())
    rows = [values] * len(text) if isinstance(values, Mapping) else list(values)
    if len(rows) != len(text) or not all(isinstance(row, Mapping) for row in rows):
        raise WrongTypeError("plain.fill takes a mapping from name to value, or one for each template.")
    names = list(dict.fromkeys(name for row in rows for name in row))
    own = "_" * (1 + max(map(len, names), default=0))
    table = pa.table({own: text} | {name: [row.get(name) for row in rows] for name in names})
    options.setdefault("using", names)
    filled = textmill.fill(table, column=own, **options)[own].to_pylist()
    return filled[0] if isinstance(templates, str | None) else filled


def __getattr__(name: str) -> Callable[..., Any]:
    verb: Any = getattr(textmill, name, None)
    if not is_verb(verb):
        raise AttributeError(f"textmill.plain has no verb {name!r}.")

    @wraps(verb)
    def call(texts: Texts, *arguments: Any, **options: Any) -> Any:
        return verb(_Texts(texts), *arguments, **options)

    call.__module__ = __name__
    globals()[name] = call
    return call


def __dir__() -> list[str]:
    return list(all_verbs())
