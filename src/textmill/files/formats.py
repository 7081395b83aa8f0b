"""The formats, and how a file's name tells them apart."""

from pathlib import PurePath

FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")
BINARY_FORMATS = ("parquet", "xlsx")
_OTHER_EXTENSIONS = {"ndjson": "jsonl", "pq": "parquet", "tab": "tsv"}


def is_gzipped(path: PurePath) -> bool:
    return path.suffix.lower() == ".gz"


def extension(path: PurePath) -> str:
    """In lower case, with no dot, and looking past `.gz`."""
    return (path.with_suffix("") if is_gzipped(path) else path).suffix.lower().lstrip(".")


def format_of(path: PurePath) -> str | None:
    name = _OTHER_EXTENSIONS.get(extension(path), extension(path))
    return name if name in FORMATS and not (name in BINARY_FORMATS and is_gzipped(path)) else None
