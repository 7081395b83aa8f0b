"""Readers and writers for CSV, TSV, JSON, JSON Lines, Parquet and xlsx.

`source.Source` reads a file, a folder or standard input as chunks, and `sink.open_sink` writes them.
"""

from textmill.files.keywords import read_keywords

__all__ = ["read_keywords"]
