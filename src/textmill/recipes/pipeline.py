"""Runs steps over the chunks of files, and keeps count."""

import re
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from textmill.engines.files import Outcome, Setting, frame_of
from textmill.errors import UsageError
from textmill.files.chunks import Chunk, locating
from textmill.jobs.tally import Tally
from textmill.recipes.exploding import exploded_chunk
from textmill.recipes.steps import Step

#: Reads the JSON file of this name again, or with None all of them, since any object may bring a new key.
Survey = Callable[[str | None], Iterable[Chunk]]
_FORMATTED = re.compile(r"{([^{}:]+):")


@dataclass
class Stage:
    """A step and its counts. `twice` counts what lies where two pieces of a plain text overlap."""

    step: Step
    tally: Tally = field(default_factory=Tally)
    twice: Tally = field(default_factory=Tally)
    #: For each column, how many rows do not have it.
    lacking: Counter[str] = field(default_factory=Counter)
    passed_over: Counter[str] = field(default_factory=Counter)
    keys_left: set[str] = field(default_factory=set)


class Pipeline:
    def __init__(self, steps: Iterable[Step]) -> None:
        self.stages = [Stage(step) for step in steps]
        self.rows: Counter[str] = Counter()
        self._lock = threading.Lock()

    def prepare(self, survey: Survey | None) -> "Passage":
        return Passage(self, survey)

    def count(self, counter: Counter[str], counts: dict[str, int]) -> None:
        with self._lock:
            counter.update(counts)

    def finish(self) -> None:
        """Raises if spans are left that matched no row."""
        for stage in self.stages:
            stage.tally.finish()


class Passage:
    """Takes the chunks of one table through the steps. With no survey, JSON is trusted to have every key."""

    def __init__(self, pipeline: Pipeline, survey: Survey | None) -> None:
        self._pipeline, self._survey = pipeline, survey
        self.steps = [stage.step for stage in pipeline.stages]
        self._settings: dict[tuple[Step, str | None], Setting] = {}

    def __call__(self, chunk: Chunk) -> Chunk:
        return self.process(chunk)[0]

    def process(self, chunk: Chunk) -> tuple[Chunk, Outcome]:
        """The chunk after every step. The outcome is for its first rows, and has the last step's results."""
        pipeline, origins = self._pipeline, np.arange(len(chunk))
        changed = np.zeros(len(chunk), np.bool_)
        for stage in pipeline.stages:
            chunk, outcome = self.apply(stage.step, chunk, stage.tally if chunk.weight > 0 else stage.twice)
            changed[origins[outcome.changed]] = True
            origins = origins if outcome.origins is None else origins[outcome.origins]
            pipeline.count(stage.lacking, outcome.lacking)
            pipeline.count(stage.passed_over, dict.fromkeys(outcome.passed_over, 1))
            stage.keys_left.update(outcome.keys_left)
        if chunk.layout.format != "text":
            pipeline.count(
                pipeline.rows, {"read": len(changed), "changed": int(changed.sum()), "written": len(chunk)}
            )
        return chunk, Outcome(changed, outcome.results)

    def apply(self, step: Step, chunk: Chunk, tally: Tally) -> tuple[Chunk, Outcome]:
        if not (len(chunk) or chunk.names()):
            return chunk, Outcome(np.zeros(0, np.bool_))
        with locating(chunk):
            frame = frame_of(chunk, self._setting(step, chunk), tally)
            overrides = {}
            if chunk.layout.format == "text" and len(frame.names) == 1 and "template" not in step.arguments:
                overrides["column"] = frame.names
            if using := step.names("using"):  # A JSON object's fields are columns of their own.
                fields = tuple(f"{name}." for name in using)
                overrides["using"] = using + [key for key in frame.setting.keys if key.startswith(fields)]
            step.call(frame, **overrides)
        if step.explodes:
            chunk, rows = exploded_chunk(chunk, step.names("into")[0], frame.outcome.results[0])
            frame.outcome.origins = rows.to_numpy()
        return chunk, frame.outcome

    def _setting(self, step: Step, chunk: Chunk) -> Setting:
        """Settled on the first rows. `mask` looks at each file, where the text may have another name."""
        file = chunk.layout.file if step.hides else None
        if (step, file) not in self._settings:
            survey = self._survey
            setting = Setting(
                needed=step.names("values") if chunk.layout.format == "text" else step.needed_names(),
                survey=survey and (lambda: survey(file)),
                spans=step.names("spans"),
                lists=step.names("values"),
                formatted=[*step.names("formats"), *_FORMATTED.findall(step.arguments.get("template", ""))],
                columns=step.names("column"),
                template=step.arguments.get("template", "") if step.verb == "fill" else None,
                hides=step.hides,
            )
            try:
                frame_of(chunk, setting, Tally()).check()
            except UsageError as error:
                raise error.at(chunk.layout.file) from None
            self._settings[step, file] = setting
        return self._settings[step, file]
