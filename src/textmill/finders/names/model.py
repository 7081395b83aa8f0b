"""Run a token-classification model with transformers, over texts of any length."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from textmill.errors import UsageError
from textmill.finders.names.words import Token
from textmill.matching.callbacks import Lock

OUTSIDE, MISCELLANEOUS = "O", "MISC"
_USUAL = {
    "PER": "PERSON",
    "PERS": "PERSON",
    "LOC": "LOCATION",
    "GPE": "LOCATION",
    "ORG": "ORGANIZATION",
    "ORGANISATION": "ORGANIZATION",
}
# In tokens. These models learn from sentences, and find less in longer windows.
_WINDOW, _OVERLAP = 128, 32
_TOKENS_IN_CPU_BATCH, _TOKENS_IN_GPU_BATCH = 512, 16_384
_TEXTS_AT_ONCE = 4096
# PyTorch keeps every core busy by itself, and a tokeniser is not safe to share.
_lock = Lock()


def usual_label(tag: str) -> str:
    """`B-PER` and `person` are both `PERSON`."""
    label = (tag[2:] if tag[1:2] in ("-", "_") and tag[0] in "BIESLU" else tag).upper()
    return _USUAL.get(label, label)


@contextmanager
def _loading(source: str) -> Iterator[Any]:
    """Gives transformers, and makes its errors name the model. Progress is shown on a terminal alone."""
    import transformers

    logging = transformers.utils.logging
    silences = logging.is_progress_bar_enabled() and not (sys.stderr and sys.stderr.isatty())
    if silences:
        logging.disable_progress_bar()
    try:
        yield transformers
    except (OSError, ValueError) as error:
        raise UsageError(f"The model {source!r} cannot be loaded: {str(error).splitlines()[0]}") from error
    finally:
        if silences:
            logging.enable_progress_bar()


@cache
def _tags(source: str) -> list[str]:
    with _loading(source) as transformers:
        by_number = transformers.AutoConfig.from_pretrained(source, trust_remote_code=False).id2label
    tags = [str(by_number[number]) for number in range(len(by_number))]
    if OUTSIDE not in tags:
        raise UsageError(f"The model {source!r} does not tag tokens: it has no label 'O' for ordinary words.")
    return tags


def labels_of(source: str) -> list[str]:
    """The label of each of the model's outputs. Its weights are not loaded."""
    return list(map(usual_label, _tags(source)))


class _Window(NamedTuple):
    text: int
    ids: list[int]
    spans: list[tuple[int, int]]
    #: The tokens that are taken from this window. Where two overlap, each gives the half that is nearer it.
    first: int
    last: int


class Model:
    def __init__(self, source: str) -> None:
        import torch

        on_gpu = torch.cuda.is_available()
        # Three times as quick where the processor has it, and far slower where it has not.
        has_bfloat16 = (
            torch.cuda.is_bf16_supported(including_emulation=False)
            if on_gpu
            else any(has for name, has in torch.cpu.get_capabilities().items() if name.endswith("_bf16"))
        )
        with _loading(source) as transformers:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
            network, report = transformers.AutoModelForTokenClassification.from_pretrained(
                source,
                dtype=torch.bfloat16 if has_bfloat16 else torch.float32,
                trust_remote_code=False,
                output_loading_info=True,
            )
        if report["missing_keys"] or not self._tokenizer.is_fast:
            lack = (
                "has untrained weights" if report["missing_keys"] else "has a tokeniser that gives no offsets"
            )
            raise UsageError(f"The model {source!r} {lack}, so it cannot find names.")
        self._network = network.to("cuda" if on_gpu else "cpu").eval()
        self._batch_size = _TOKENS_IN_GPU_BATCH if on_gpu else _TOKENS_IN_CPU_BATCH
        self._begins = [tag[:2] in ("B-", "S-", "U-", "B_") for tag in _tags(source)]
        labels = labels_of(source)
        self._labels = sorted(set(labels) - {OUTSIDE})
        #: Adds up the chances of the tags that share a label.
        self._by_label = np.array([[own == label for label in self._labels] for own in labels], np.float32)

    def tag(self, texts: Sequence[str]) -> Iterator[list[Token]]:
        """For each text, the tokens that are parts of names."""
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            some = texts[start : start + _TEXTS_AT_ONCE]
            tokens: list[list[Token]] = [[] for _ in some]
            with _lock:
                for batch in self._batches(self._windows(some)):
                    for window, chances in zip(batch, self._chances(batch), strict=True):
                        tokens[window.text] += self._tokens(window, chances)
            yield from tokens

    def _windows(self, texts: Sequence[str]) -> Iterator[_Window]:
        size = min(_WINDOW, self._tokenizer.model_max_length)
        overlap = _OVERLAP * size // _WINDOW
        encoded = self._tokenizer(
            list(texts),
            truncation=True,
            max_length=size,
            stride=overlap,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
            split_special_tokens=True,  # A text that holds "[SEP]" is only text.
        )
        owners = [-1, *encoded["overflow_to_sample_mapping"], -1]
        for place, (ids, spans) in enumerate(
            zip(encoded["input_ids"], encoded["offset_mapping"], strict=True)
        ):
            before, owner, after = owners[place : place + 3]
            if any(start < end for start, end in spans):
                yield _Window(
                    owner,
                    ids,
                    spans,
                    overlap // 2 * (before == owner),
                    len(ids) - overlap // 2 * (after == owner),
                )

    def _batches(self, windows: Iterator[_Window]) -> Iterator[list[_Window]]:
        """Of windows that are alike in length, so that little is spent on padding."""
        ordered = sorted(windows, key=lambda window: -len(window.ids))
        start = 0
        while start < len(ordered):
            count = max(self._batch_size // len(ordered[start].ids), 1)
            yield ordered[start : start + count]
            start += count

    def _chances(self, batch: Sequence[_Window]) -> Any:
        """For each window and token, the chance of each tag."""
        import torch

        ids = np.full((len(batch), len(batch[0].ids)), self._tokenizer.pad_token_id or 0, np.int64)
        used = np.zeros_like(ids)
        for row, window in enumerate(batch):
            ids[row, : len(window.ids)], used[row, : len(window.ids)] = window.ids, 1
        input_ids, attention_mask = (torch.from_numpy(each).to(self._network.device) for each in (ids, used))
        with torch.inference_mode():
            logits = self._network(input_ids=input_ids, attention_mask=attention_mask).logits
        return logits.float().softmax(-1).cpu().numpy()

    def _tokens(self, window: _Window, chances: Any) -> Iterator[Token]:
        scores = chances[window.first : window.last] @ self._by_label
        for place in np.flatnonzero(scores.sum(axis=1) > 0.5).tolist():
            start, end = window.spans[window.first + place]
            best = int(scores[place].argmax())
            tag = int((chances[window.first + place] * self._by_label[:, best]).argmax())
            if start < end:
                yield Token(start, end, self._labels[best], self._begins[tag], float(scores[place, best]))


_loaded = cache(Model)


def loaded(source: str) -> Model:
    """Once in each process."""
    with _lock:
        return _loaded(source)
