"""Public functions declare their options once, in their signatures. This holds calls to them."""

from collections.abc import Callable
from functools import cache, wraps
from types import NoneType, UnionType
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


def exported(package: Literal["verbs", "finders", "styles"]) -> dict[str, Callable[..., Any]]:
    """The public functions that are declared in one package, by name."""
    import textmill

    holder: Any = textmill.styles if package == "styles" else textmill
    found = {}
    for name in holder.__all__:
        try:
            each = getattr(holder, name)
        except (ModuleNotFoundError, AttributeError):  # TODO(lead): only until every export has landed
            continue
        if hasattr(each, "__wrapped__") and each.__module__.startswith(f"textmill.{package}."):
            found[name] = each
    return found
