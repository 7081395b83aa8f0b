"""One thin adapter for each engine. An engine is recognised by its classes, so none is imported in vain."""

from importlib import import_module

from textmill.engines.base import Column, Frame

# The package that a class comes from, and its adapter. textmill's own `Batch` wraps an Arrow table.
_ENGINES = {
    "pyarrow": "arrow",
    "polars": "polars",
    "pandas": "pandas",
    "pyspark": "spark",
    "textmill": "arrow",
}


def adapt(data: object) -> Frame | Column | None:
    if isinstance(data, Frame | Column):
        return data
    packages = {kind.__module__.partition(".")[0] for kind in type(data).__mro__}
    for package, adapter in _ENGINES.items():
        if package in packages:
            adapted: Frame | Column | None = import_module(f"{__name__}.{adapter}").adapt(data)
            return adapted
    return None
