"""Rewrite text columns on Spark, Polars, pandas and Arrow.

`__init__.pyi` lists the public names. Each loads on first use, so a program pays only for what it calls.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
