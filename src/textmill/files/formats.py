"""The formats, and how a file's name tells them apart."""

from importlib import import_module
from pathlib import PurePath
from types import ModuleType

from textmill.files.options import FORMATS

BINARY_FORMATS = ("parquet", "xlsx")
JSON_FORMATS = ("json", "jsonl")
_CODECS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2"}
_EXTENSIONS = {
    **{name: name for name in FORMATS},
    **dict.fromkeys(("txt", "log", "md", "markdown", "html", "htm"), "text"),
    "ndjson": "jsonl",
    "pq": "parquet",
    "tab": "tsv",
}
_SHARED_PACKAGES = {"tsv": "csv", "jsonl": "json"}


def codec_of(path: PurePath) -> str | None:
    return _CODECS.get(path.suffix.lower())


def extension(path: PurePath) -> str:
    """In lower case, with no dot, and looking past a codec's and the number of a rotated log."""
    if codec_of(path):
        path = path.with_suffix("")
    if path.suffix[1:].replace("-", "").isdigit():
        path = path.with_suffix("")
    return path.suffix.lower().lstrip(".")


def format_of(path: PurePath) -> str | None:
    format = _EXTENSIONS.get(extension(path))
    return None if format in BINARY_FORMATS and codec_of(path) else format


def renamed(path: PurePath, format: str) -> PurePath:
    """The name that a file has once it is in another format."""
    if format == format_of(path):
        return path
    plain = path.with_suffix("") if codec_of(path) else path
    stem = plain.stem if plain.suffix[1:].lower() in _EXTENSIONS else plain.name
    codec = path.suffix if codec_of(path) and format not in BINARY_FORMATS else ""
    return path.with_name(f"{stem}.{'txt' if format == 'text' else format}{codec}")


def module_for(format: str, role: str) -> ModuleType:
    """A format's reader or writer, imported now so that a job waits for no other format's library."""
    return import_module(f"textmill.files.{_SHARED_PACKAGES.get(format, format)}.{role}")
