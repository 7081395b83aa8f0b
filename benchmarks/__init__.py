"""Benchmarks that run textmill and its peers in turn on the same data, and check every answer."""
