"""One thin adapter for each engine. An engine is recognised by its classes, so none is imported in vain."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from textmill.engines.base import Column, Frame

# The package that a class comes from, and its adapter.
_ENGINES = {
    "pyarrow": "arrow",
    "polars": "polars",
    "pandas": "pandas",
    "pyspark": "spark",
}


def adapt(data: object) -> Frame | Column | None:
    return _adapter(type(data))(data)  # type: ignore[arg-type]


@cache
def _adapter(kind: type) -> Callable[..., Frame | Column | None]:
    if issubclass(kind, Frame | Column):
        return lambda adapted: adapted
    packages = {each.__module__.partition(".")[0] for each in kind.__mro__}
    name = next((name for package, name in _ENGINES.items() if package in packages), None)
    if name is None and not hasattr(kind, "__arrow_c_stream__"):
        return lambda data: None
    adapter: Callable[..., Frame | Column | None] = import_module(f"{__name__}.{name or 'streams'}").adapt
    return adapter
