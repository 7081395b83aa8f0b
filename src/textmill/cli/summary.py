"""The lines that end a run."""

from collections.abc import Iterator

from textmill.cli.messages import counted
from textmill.cli.pipeline import Pipeline, Stage

_MOST_USED = 5
_LONGEST_KEY = 30


def summary(pipeline: Pipeline, output: str, seconds: float, *, discreet: bool) -> Iterator[str]:
    for number, stage in enumerate(pipeline.stages, 1):
        request = stage.step.request
        columns = ", ".join(request.columns or request.into) or "every text column"
        prefix = f"{number}. " if len(pipeline.stages) > 1 else ""
        yield f"{prefix}{request.verb} {columns}: {', '.join(_counts(stage))}"
        if not discreet and (used := stage.tally.most_used(_MOST_USED)):
            keys = ", ".join(f"{_shortened(key)} ({count:,})" for key, count in used)
            yield f"{' ' * len(prefix)}  most used: {keys}"
    written = (
        "" if pipeline.rows_written == pipeline.rows_read else f"{counted(pipeline.rows_written, 'row')} "
    )
    yield (
        f"{counted(pipeline.rows_read, 'row')} read, {pipeline.rows_changed:,} changed. "
        f"Wrote {written}{'to ' * bool(written)}{output} in {seconds:.1f} s."
    )


def _counts(stage: Stage) -> Iterator[str]:
    yield counted(stage.tally.matches, "match")
    if "spans" in stage.step.request.options:
        yield f"{counted(stage.tally.relocated, 'span')} relocated"
    if stage.tally.bad_rows:
        yield f"{counted(stage.tally.bad_rows, 'row')} with a bad span"


def _shortened(key: str) -> str:
    return key if len(key) <= _LONGEST_KEY else key[: _LONGEST_KEY - 1] + "…"
