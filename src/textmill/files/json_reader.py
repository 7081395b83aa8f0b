"""The path that cli.spark imports."""

from textmill.files.json.reader import parse_lines

__all__ = ["parse_lines"]
