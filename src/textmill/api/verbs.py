"""The verbs. Each takes a column or a frame of any engine, and returns one of the same kind.

On a frame, `column=` is a name or a list of names, and `into=` as many names for the results.
"""

from collections.abc import Sequence
from typing import Any, TypeVar

from textmill.api import arguments, dictionaries
from textmill.api.arguments import Names, dotted
from textmill.api.span_sources import Spans
from textmill.columns.paths import Path
from textmill.engines.base import Column, Frame
from textmill.errors import UsageError, WrongTypeError, check_choice
from textmill.finders.keywords import Keywords
from textmill.finders.spans.locating import Columns
from textmill.jobs.gathering import Contains, Count, Extract, Find, Gathering
from textmill.jobs.job import Job, Step
from textmill.jobs.masking import ON_BAD, Mask
from textmill.jobs.rewriting import Replace, Unescape
from textmill.jobs.search import Search, SpanSource
from textmill.matching.entities import MODES
from textmill.matching.matches import Finder
from textmill.styles import stars
from textmill.styles.sheet import StyleLike, StyleSheet

Data = TypeVar("Data")
Finders = Finder | Spans | Sequence[Finder | Spans]
_STARS = stars()


def replace(data: Data, keywords: Any, *, column: Names = None, into: Names = None) -> Data:
    """Replace each key with its value. `keywords` is a `textmill.keywords(...)`, or any source of one."""
    target = arguments.adapt("replace", data)
    if isinstance(keywords, Finder | Spans) and not isinstance(keywords, Keywords):
        raise WrongTypeError(
            "replace takes a dictionary. "
            'To put a text in place of other matches, use mask(..., style="text").'
        )
    finder = keywords if isinstance(keywords, Keywords) else dictionaries.keywords(keywords)
    if finder.values is None:
        raise UsageError(
            'replace needs a value for each key, as in {"key": "value"}. To hide bare keys, use mask.'
        )
    result: Data = _rewrite(target, Replace(finder), column, into)
    return result


def unescape_html(
    data: Data, *, mode: str = "safe", repeat: bool = False, column: Names = None, into: Names = None
) -> Data:
    """Decode HTML character references; on a frame with no `column=`, in every text column.

    `mode` is "safe" (query strings survive), "html5" or "python". `repeat` decodes until nothing changes.
    """
    target = arguments.adapt("unescape_html", data)
    check_choice("mode", mode, MODES)
    arguments.check_flags(repeat=repeat)
    if isinstance(target, Frame) and column is None:
        if into is not None:
            raise UsageError("into= needs column=, to say which result goes where.")
        column = [name for name in target.names if target.is_text_column(name)]
    result: Data = (
        target.apply([])
        if isinstance(target, Frame) and column == []
        else _rewrite(target, Unescape(mode, repeat), column, into)
    )
    return result


def mask(
    data: Data,
    finder: Finders,
    *,
    style: StyleLike = _STARS,
    on_bad: str = "error",
    report: str | None = None,
    column: Names = None,
    into: Names = None,
) -> Data:
    """Hide what `finder` finds.

    `style` is one of `textmill.styles`, a constant text, or a mapping from label to either.
    `on_bad` ("error", "null" or "hide") is for a row with a bad span. `report` names a new column
    that lists what became of each span.
    """
    target, sheet = arguments.adapt("mask", data), StyleSheet(style)
    check_choice("on_bad", on_bad, ON_BAD)
    result: Data
    if isinstance(target, Column):
        arguments.check_frame_only(column=column, into=into, report=report)
        finders, inputs = _attach(target, finder, [], sheet.needs_labels)
        result = target.apply(Mask(Search(finders), sheet, on_bad, reports=False), list(map(dotted, inputs)))
        return result
    texts = arguments.text_columns("mask", target, column)
    arguments.check_distinct(target, texts)
    outputs = arguments.destinations(target, texts, into) + (
        [] if report is None else [arguments.destination(target, report)]
    )
    arguments.check_distinct(target, outputs)
    if report is not None and target.search(report, target.spelling):
        raise UsageError(f"report= adds a column, and the frame already has {report!r}.")
    finders, inputs = _attach(target, finder, texts, sheet.needs_labels or report is not None)
    job = Mask(Search(finders, _columns(target, texts)), sheet, on_bad, reports=report is not None)
    result = target.apply([Step(job, [*texts, *inputs], outputs)])
    return result


def extract(data: Data, finder: Finders, *, column: Names = None, into: Names = None) -> Data:
    """The list of matched texts."""
    return _gather(Extract, data, finder, column, into)


def find(data: Data, finder: Finders, *, column: Names = None, into: Names = None) -> Data:
    """The list of `{start, end, text, label}`, in code points, end exclusive."""
    return _gather(Find, data, finder, column, into)


def count(data: Data, finder: Finders, *, column: Names = None, into: Names = None) -> Data:
    """The number of matches."""
    return _gather(Count, data, finder, column, into)


def contains(data: Data, finder: Finders, *, column: Names = None, into: Names = None) -> Data:
    """Whether there is a match."""
    return _gather(Contains, data, finder, column, into)


def _rewrite(target: Frame | Column, job: Job, column: Names, into: Names) -> Any:
    if isinstance(target, Column):
        arguments.check_frame_only(column=column, into=into)
        return target.apply(job, [])
    texts = arguments.text_columns(job.name, target, column, job.lenient)
    outputs = arguments.destinations(target, texts, into)
    return target.apply([Step(job, [text], [output]) for text, output in zip(texts, outputs, strict=True)])


def _gather(verb: type[Gathering], data: Data, finder: Finders, column: Names, into: Names) -> Data:
    target = arguments.adapt(verb.name, data)
    result: Data
    if isinstance(target, Column):
        arguments.check_frame_only(column=column, into=into)
        finders, inputs = _attach(target, finder, [], verb.labelled)
        result = target.apply(verb(Search(finders)), list(map(dotted, inputs)))
        return result
    texts = arguments.text_columns(verb.name, target, column)
    if into is None:
        raise UsageError(f"{verb.name} on a frame needs into=, the name of the column for its result.")
    outputs = arguments.destinations(target, texts, into)
    finders, inputs = _attach(target, finder, texts, verb.labelled)
    jobs = (verb(Search(finders, _columns(target, [text], texts))) for text in texts)
    result = target.apply(
        [Step(job, [text, *inputs], [output]) for job, text, output in zip(jobs, texts, outputs, strict=True)]
    )
    return result


def _attach(
    target: Frame | Column, finder: Finders, texts: Sequence[Path], labelled: bool
) -> tuple[list[Finder | SpanSource], list[Path]]:
    """The finders as a job takes them, and the further columns that those read."""
    finders: list[Finder | SpanSource] = []
    inputs: list[Path] = []
    for each in arguments.as_list(finder) or [finder]:
        if isinstance(each, Spans):
            each, paths = each.attach(target, texts, labelled)
            inputs += paths
        elif not isinstance(each, Finder):
            fix = (
                f"Call it: {each.__name__}()."
                if callable(each) and hasattr(each, "__name__")
                else "For words, pass textmill.keywords([...])."
            )
            raise WrongTypeError(
                "A finder is made by keywords, spans, mentions, hashtags, cashtags or urls; "
                f"this is a {type(each).__name__}. {fix}"
            )
        finders.append(each)
    return finders, inputs


def _columns(frame: Frame, searched: Sequence[Path], siblings: Sequence[Path] = ()) -> Columns:
    return Columns(
        list(map(dotted, searched)), [*map(dotted, siblings), *frame.names], frame.spelling is not str
    )
