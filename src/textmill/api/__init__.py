"""The public verbs and constructors. They check arguments, build jobs and choose the engine."""

from textmill.api.dictionaries import keywords
from textmill.api.span_sources import spans
from textmill.api.sql import register
from textmill.api.templates import fill
from textmill.api.tweets import cashtags, hashtags, mentions, urls
from textmill.api.verbs import contains, count, extract, find, mask, replace, unescape_html

__all__ = [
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
    "unescape_html",
    "urls",
]
