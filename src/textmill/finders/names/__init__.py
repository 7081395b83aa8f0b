"""The finder `names`: people, places and organisations, by a pretrained model."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from textmill.columns import Strings, arrays
from textmill.columns.paths import as_list
from textmill.errors import Option, UsageError, check_choice
from textmill.finders.names import model as models
from textmill.finders.names.words import Name, names_in
from textmill.matching.matches import Aim, Finder, Matches
from textmill.signatures import checked

_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Names(Finder):
    model: str
    labels: tuple[str, ...]

    def find(self, text: Strings, aim: Aim) -> Matches:
        """The model sees each distinct text once."""
        distinct, copies = np.unique(text.index()[1], return_inverse=True)
        data = text.data.tobytes()
        spans = zip(text.offsets[distinct].tolist(), text.offsets[distinct + 1].tolist(), strict=True)
        texts = [data[start:end].decode(errors="surrogateescape") for start, end in spans]
        readable = [_UNDECODED.sub("\ufffd", each) for each in texts]
        found = [
            list(_in_bytes(each, [name for name in names_in(shown, tokens) if name.label in self.labels]))
            for each, shown, tokens in zip(
                texts, readable, models.loaded(self.model).tag(readable), strict=True
            )
        ]
        table = [(start, end, self.labels.index(label)) for names in found for start, end, label in names]
        bounds = np.cumsum([0, *map(len, found)])
        rows, places = arrays.expand(bounds[copies], bounds[copies + 1])
        starts, ends, ids = np.array(table, np.int64).reshape(-1, 3)[places].T.copy()
        return Matches(
            rows, text.offsets[rows] + starts, text.offsets[rows] + ends, ids, Strings.of(self.labels)
        )


def _in_bytes(text: str, names: Sequence[Name]) -> Iterator[Name]:
    at = position = 0
    for name in names:
        start = position + len(text[at : name.start].encode(errors="surrogateescape"))
        at, position = name.end, start + len(text[name.start : name.end].encode(errors="surrogateescape"))
        yield Name(start, position, name.label)


@checked
def names(
    model: str | os.PathLike[str] = "dslim/distilbert-NER", *, labels: str | Sequence[str] | None = None
) -> Finder:
    """People, places and organisations, by a pretrained model. It needs the extra `names`.

    A model misses some names. Add `keywords` or `values` for those that you know.

    Args:
        model: Any token-classification model of Hugging Face's: its name on the hub, or a folder.
        labels: The labels to find, such as PERSON. By default, all that the model has but MISC.

    >>> plain.mask("Ada Lovelace lived in London.", tm.names(), style=tm.styles.label())
    '<PERSON> lived in <LOCATION>.'
    """
    if not (find_spec("torch") and find_spec("transformers")):
        raise UsageError("Finding names needs PyTorch and transformers: install textmill[names].")
    # A worker's working folder is not the driver's.
    source = os.path.abspath(model) if os.path.isdir(model) else os.fspath(model)
    known = sorted(set(models.labels_of(source)) - {models.OUTSIDE})
    if labels is None:
        return Names(source, tuple(label for label in known if label != models.MISCELLANEOUS))
    wanted = [models.usual_label(str(label)) for label in as_list(labels)]
    for label in wanted or [""]:
        check_choice([Option("labels"), " value"], label, known)
    return Names(source, tuple(dict.fromkeys(wanted)))
