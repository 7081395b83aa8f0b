"""Rewrite text columns on Spark, Polars, pandas and Arrow.

Names load on first use, so that the command line can answer `--help` without importing Arrow.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from textmill._version import __version__
from textmill.errors import DataError, TextmillError, UsageError, WrongTypeError

__all__ = [
    "DataError",
    "TextmillError",
    "UsageError",
    "WrongTypeError",
    "__version__",
    "cashtags",
    "contains",
    "count",
    "extract",
    "fill",
    "find",
    "hashtags",
    "keywords",
    "mask",
    "mentions",
    "register",
    "replace",
    "spans",
    "styles",
    "unescape_html",
    "urls",
]

if TYPE_CHECKING:
    from textmill import styles
    from textmill.api import (
        cashtags,
        contains,
        count,
        extract,
        fill,
        find,
        hashtags,
        keywords,
        mask,
        mentions,
        register,
        replace,
        spans,
        unescape_html,
        urls,
    )
else:

    def __getattr__(name: str) -> object:
        if name == "styles":
            return import_module("textmill.styles")
        if name not in __all__:
            raise AttributeError(f"module 'textmill' has no attribute {name!r}")
        globals()[name] = getattr(import_module("textmill.api"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return __all__
