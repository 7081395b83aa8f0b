"""The path that cli.spark imports."""

from textmill.files.csv.writer import header_line, joined, lines

__all__ = ["header_line", "joined", "lines"]
