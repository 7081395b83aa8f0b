"""One verb with its options, as a recipe or a command line gives them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import textmill as tm
from textmill.errors import Option, Part, UsageError
from textmill.recipes import finders, keys, styles, values


class Step:
    """Making one checks all that needs no file. Once loaded, it is a function from frame to frame.

    A finder's option that stands among the step's own goes to every finder that takes it, but not to
    those of `skip`. Paths are relative to `folder`.
    """

    def __init__(self, verb: str, table: Mapping[str, Any], folder: Path = Path()) -> None:
        self.verb, self.folder = verb, folder
        given, taken = values.normal(table), keys.finders_of(verb)
        known = keys.step_keys(verb)
        selectors = [name for name in known if name in ("find", *taken)]
        self.finders = [
            each for name in selectors if name in given for each in finders.requests(name, given.pop(name))
        ]
        self.skipped = finders.requests("skip", given.pop("skip")) if "skip" in given.keys() & known else []
        self.options = values.all_checked(given, known, verb)
        if taken and not self.finders:
            raise UsageError(f"{verb} needs ", _either(map(Option, selectors)), ".")
        for name in list(self.options):
            if takers := [finder for finder in taken if name in keys.finder_keys(finder)]:
                self._share(name, self.options.pop(name), takers)
        self._check()

    def _check(self) -> None:
        for _, arguments, options in self.spans:
            path = finders.locate(arguments[0], self.folder)
            if "on" not in options and path.suffix and path.exists():
                raise UsageError(
                    "A file of spans needs ", Option("on"), ", the column that joins it to the input."
                )
        if {"template", "template_file"} <= self.options.keys():
            raise UsageError("Give ", Option("template"), " or ", Option("template_file"), ", not both.")
        if self.explodes and len(self.names("into")) > 1:
            raise UsageError(Option("explode"), " takes one column at a time.")

    def _share(self, name: str, value: object, takers: list[str]) -> None:
        requests = [each for each in self.finders if each.finder in takers]
        if not requests and value is not False and value != keys.finder_keys(takers[0])[name].default:
            ways = [Option(each) if keys.argument_of(each) else Option("find", each) for each in takers]
            raise UsageError(Option(name), " has no use without ", _either(ways), ".")
        for request in requests:
            request.options.setdefault(name, value)

    @property
    def hides(self) -> bool:
        """If so, nothing that is printed may quote the data."""
        return self.verb == "mask"

    @property
    def explodes(self) -> bool:
        return bool(self.options.get("explode"))

    @property
    def spans(self) -> list[finders.Request]:
        return [each for each in self.finders + self.skipped if each.finder == "spans"]

    @property
    def on(self) -> dict[str, str]:
        """The input's columns that join span tables to it, each with its name in the table."""
        return {ours: theirs for each in self.spans for ours, theirs in each.options.get("on", {}).items()}

    def names(self, key: str) -> list[str]:
        """The columns that one of the step's keys names."""
        value = self.options.get(key, ())
        own = [value] if isinstance(value, str) else list(value)
        requests = (each for each in self.finders + self.skipped if each.finder == key and not each.files)
        return own + [name for each in requests for name in each.arguments]

    def needed_names(self) -> list[str]:
        names = [
            name for key in ("column", "using", "formats", "spans", "values") for name in self.names(key)
        ]
        if any(each.options.get("producer") == "dlp" for each in self.spans):  # It leaves empty findings out.
            names = [name.removesuffix(".findings") for name in names]
        return list(dict.fromkeys([*names, *self.on]))

    def paths(self) -> list[Path]:
        """Every file that is read."""
        names = [name for each in self.finders + self.skipped for name in each.files]
        names += [value for key, value in self.options.items() if key.endswith("_file")]
        return [finders.locate(name, self.folder) for name in names]

    def load(self, read_spans: finders.SpanReader = finders.read_spans) -> Self:
        """Reads the files and secret keys, and builds the finders and the style."""

        def built(requests: list[finders.Request]) -> Any:
            made = [each for request in requests for each in finders.build(request, self.folder, read_spans)]
            return made if len(made) > 1 else made[0]

        verb = keys.verbs()[self.verb]
        self.arguments = {name: self.options[name] for name in keys.options_of(verb) if name in self.options}
        if "style" in self.options:
            self.arguments["style"] = styles.style(self.options["style"], self._secret)
        if "template_file" in self.options:
            self.arguments["template"] = _read_template(self._path("template_file"))
        if self.skipped:
            self.arguments["skip"] = built(self.skipped)
        if secret := keys.secret_of(verb):
            self.arguments[verb.parameters[1].name] = self._secret(secret)
        elif self.finders:
            self.arguments[verb.parameters[1].name] = built(self.finders)
        return self

    def _path(self, key: str) -> Path:
        return finders.locate(self.options[key], self.folder)

    def _secret(self, purpose: str) -> bytes:
        key = f"{purpose}_key_file"
        return styles.read_secret(purpose, self._path(key) if key in self.options else None)

    def __call__(self, frame: Any) -> Any:
        from textmill.recipes.exploding import exploded

        result = self.call(frame)
        return exploded(result, self.names("into")[0]) if self.explodes else result

    def call(self, frame: Any, **overrides: Any) -> Any:
        """The library's verb alone."""
        from textmill import engines
        from textmill.engines.base import Frame

        if isinstance(target := engines.adapt(frame), Frame):
            for name in self.names("into") + self.names("report"):
                if target.search(name, target.spelling):
                    raise UsageError(
                        f"There is already a column {name!r}, which would be lost. Choose a new name."
                    )
        return getattr(tm, keys.verbs()[self.verb].name)(frame, **self.arguments | overrides)


def _either(options: Iterable[Option]) -> list[Part]:
    parts: list[Part] = [part for option in options for part in (", ", option)]
    parts[-2] = " or "
    return parts[1:]


def _read_template(path: Path) -> str:
    """Less the line end that editors put after the last line."""
    from textmill.files.source import check_exists

    check_exists(path)
    try:
        return path.read_text("utf-8-sig").removesuffix("\n")
    except UnicodeDecodeError:
        raise UsageError(f"{path}: a template must be saved as UTF-8.") from None
