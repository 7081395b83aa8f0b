"""Public functions declare their options once, in their signatures. This holds calls to them."""

import sys
from collections.abc import Callable
from functools import cache, wraps
from types import FunctionType, NoneType, UnionType
from typing import Any, Literal, ParamSpec, TypeVar, Union, get_args, get_origin, get_type_hints

from textmill.errors import Option, WrongTypeError, unknown

P = ParamSpec("P")
R = TypeVar("R")


def alternatives(annotation: Any) -> tuple[Any, ...]:
    """The members of a union; any other annotation alone."""
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def choices(annotation: Any) -> tuple[object, ...]:
    """Every value of an annotation that is made of `Literal`, `bool` and None alone. Any other has none."""
    values: list[object] = []
    for kind in alternatives(annotation):
        if get_origin(kind) is Literal:
            values += get_args(kind)
        elif kind in (bool, NoneType):
            values += [True, False] if kind is bool else [None]
        else:
            return ()
    return tuple(values)


@cache
def _allowed(function: Callable[..., Any]) -> dict[str, tuple[object, ...]]:
    return {name: values for name, hint in get_type_hints(function).items() if (values := choices(hint))}


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """Refuse a value that a `Literal` or `bool` annotation of a keyword argument does not allow."""

    @wraps(function)
    def call(*arguments: P.args, **options: P.kwargs) -> R:
        for name, value in options.items():
            if (allowed := _allowed(function).get(name)) and value not in allowed:
                if allowed[0] is True:
                    raise WrongTypeError(Option(name), f" must be True or False, not {value!r}.")
                raise unknown([Option(name), " value"], value, allowed)
        return function(*arguments, **options)

    return call


def all_verbs() -> dict[str, Callable[..., Any]]:
    """Every public verb, by name."""
    package: Any = sys.modules["textmill"]
    everything = {name: getattr(package, name) for name in package.__all__}
    return {name: each for name, each in everything.items() if is_verb(each)}


def is_verb(candidate: object) -> bool:
    return isinstance(candidate, FunctionType) and candidate.__module__.startswith("textmill.verbs.")
