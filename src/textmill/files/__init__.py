"""Readers and writers for CSV, TSV, JSON, JSON Lines, Parquet, xlsx and plain text.

`source.Source` reads a file, a folder or standard input as chunks, `sink.Sink` writes them, and
`transfer.Transfer` carries out a run from the one to the other.
"""
