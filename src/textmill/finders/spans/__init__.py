"""Spans that another tool found: reading their fields, joining them to rows, and checking them."""
