"""The path that cli.spark imports."""

from textmill.files.csv.formulas import guard

__all__ = ["guard"]
