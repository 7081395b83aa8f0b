"""Spans that another tool found: reading their fields, joining them to rows, and checking them."""

from textmill.finders.spans.sources import Spans, spans

__all__ = ["Spans", "spans"]
