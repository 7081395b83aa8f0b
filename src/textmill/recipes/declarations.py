"""The signatures and docstrings of the public functions, read from their source.

Importing them would load Arrow and NumPy, which takes several times as long as `--help` should.
"""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parents[2]
_SEQUENCES = {"Sequence", "Iterable", "Collection", "list", "tuple"}
_ARGS = re.compile(r"^Args:\n((?: .*\n?)+)", re.MULTILINE)
_ARGUMENT = re.compile(r"^    (\w+): (.*(?:\n     .*)*)", re.MULTILINE)


@dataclass(frozen=True)
class Parameter:
    """`types` holds the names in its annotation, with aliases expanded, and `choices` its literals."""

    name: str
    help: str
    types: frozenset[str]
    choices: tuple[Any, ...] = ()
    default: Any = None
    is_required: bool = False

    @property
    def takes_several(self) -> bool:
        return bool(self.types & {"Sequence", "Mapping"})

    @property
    def takes_lone_text(self) -> bool:
        """Whether one text stands for itself, and not for a list of one."""
        return "str" in self.types and "Sequence" not in self.types


@dataclass(frozen=True)
class Declaration:
    """A function and its parameters, or a dataclass and its fields."""

    name: str
    summary: str
    parameters: tuple[Parameter, ...]


@cache
def exported(package: str, by: str = "textmill") -> dict[str, Declaration]:
    """The functions that the package `by` offers its users, and that are written inside `package`."""
    homes = {name: _definition(by, name) for name in _names(by) if not name.startswith("_")}
    return {
        name: declared(module, name)
        for name, (module, node) in homes.items()
        if isinstance(node, ast.FunctionDef) and f"{module}.".startswith(f"{package}.")
    }


def declared(module: str, name: str) -> Declaration:
    module, node = _definition(module, name)
    assert isinstance(node, ast.FunctionDef | ast.ClassDef)
    docstring = ast.get_docstring(node) or ""
    helps = dict(_ARGUMENT.findall("".join(_ARGS.findall(docstring))))
    parameters = []
    for own, annotation, default in _signature(node):
        parts = list(dict.fromkeys(_members(module, annotation)))
        choices = tuple(part.value for part in parts if isinstance(part, ast.Constant))
        types = {part for part in parts if isinstance(part, str)} | {type(each).__name__ for each in choices}
        value = default.value if isinstance(default, ast.Constant) else None
        text = " ".join(helps.get(own, "").split())
        parameters.append(Parameter(own, text, frozenset(types), choices, value, default is None))
    return Declaration(name, " ".join(docstring.partition("\n\n")[0].split()), tuple(parameters))


def _signature(node: ast.FunctionDef | ast.ClassDef) -> list[tuple[str, ast.expr | None, ast.expr | None]]:
    """Each parameter's name, annotation and default."""
    if isinstance(node, ast.ClassDef):
        fields = [each for each in node.body if isinstance(each, ast.AnnAssign)]
        return [(ast.unparse(each.target), each.annotation, each.value) for each in fields]
    given = node.args
    positional = [*given.posonlyargs, *given.args]
    defaults = [*[None] * (len(positional) - len(given.defaults)), *given.defaults, *given.kw_defaults]
    pairs = zip([*positional, *given.kwonlyargs], defaults, strict=True)
    return [(each.arg, each.annotation, default) for each, default in pairs]


def _members(module: str, node: ast.AST | None) -> Iterator[str | ast.Constant]:
    """The names of the types that an annotation allows, and its literals."""
    match node:
        case ast.BinOp(left=left, right=right):
            yield from (*_members(module, left), *_members(module, right))
        case ast.Constant(value=str(quoted)):
            yield from _members(module, ast.parse(quoted, mode="eval").body)
        case ast.Subscript(value=ast.Name(id="Literal"), slice=literals):
            yield from (each for each in ast.walk(literals) if isinstance(each, ast.Constant))
        case ast.Subscript(value=ast.Name(id=name), slice=item) if name in _SEQUENCES:
            yield from ("Sequence", *_members(module, item))
        case ast.Subscript(value=generic):
            yield from _members(module, generic)
        case ast.Name(id=name):
            yield name
            home, alias = _definition(module, name)
            if isinstance(alias, ast.Assign | ast.AnnAssign):
                yield from _members(home, alias.value)


def _definition(module: str, name: str) -> tuple[str, ast.AST | None]:
    """The statement that makes a name, and its module, found through textmill's own imports."""
    node = _names(module).get(name)
    if isinstance(node, ast.ImportFrom) and node.module not in (None, module):
        return _definition(f"{module}.{node.module}" if node.level else str(node.module), name)
    return module, node


@cache
def _names(module: str) -> dict[str, ast.stmt]:
    if module.partition(".")[0] != "textmill":
        return {}
    path = _ROOT.joinpath(*module.split("."))
    sources = filter(Path.exists, (path / "__init__.pyi", path / "__init__.py", path.with_suffix(".py")))
    names: dict[str, ast.stmt] = {}
    for node in ast.parse(next(map(Path.read_bytes, sources), b"")).body:
        match node:
            case ast.ImportFrom(names=imported):
                names |= {each.name: node for each in imported}
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
                names[name] = node
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                names[name] = node
    return names
