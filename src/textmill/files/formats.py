"""The formats, and how a file's name tells them apart."""

from importlib import import_module
from pathlib import PurePath
from types import ModuleType

FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")
BINARY_FORMATS = ("parquet", "xlsx")
JSON_FORMATS = ("json", "jsonl")
_OTHER_EXTENSIONS = {"ndjson": "jsonl", "pq": "parquet", "tab": "tsv"}
_SHARED_MODULES = {"tsv": "csv", "jsonl": "json"}


def is_gzipped(path: PurePath) -> bool:
    return path.suffix.lower() == ".gz"


def extension(path: PurePath) -> str:
    """In lower case, with no dot, and looking past `.gz`."""
    return (path.with_suffix("") if is_gzipped(path) else path).suffix.lower().lstrip(".")


def format_of(path: PurePath) -> str | None:
    name = _OTHER_EXTENSIONS.get(extension(path), extension(path))
    return name if name in FORMATS and not (name in BINARY_FORMATS and is_gzipped(path)) else None


def module_for(format: str, role: str) -> ModuleType:
    """A format's reader or writer, imported now so that a job waits for no other format's library."""
    return import_module(f"textmill.files.{_SHARED_MODULES.get(format, format)}_{role}")
