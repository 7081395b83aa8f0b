"""The path that cli.spark imports."""

from textmill.files.json.writer import lines

__all__ = ["lines"]
