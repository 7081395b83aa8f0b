"""Reads and writes the command's files.

`transfer` carries out a run. Rows go from a `source`, as `chunks`, through the steps and into a `sink`,
and a `layout` goes with them to say how they were stored.

Each format is a package with a `reader` and a `writer`: `csv`, `json`, `parquet`, `xlsx` and `text`
(which has `pieces` for a writer). The other modules are what the formats share.
"""
