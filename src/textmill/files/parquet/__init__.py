"""Parquet. Arrow decodes and encodes the pages; the footer is edited here, so that they can be copied."""
