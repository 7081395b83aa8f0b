"""Text and dictionaries: the public corpora if their folder is given, and generated ones otherwise."""

import json
import random
from functools import cached_property
from itertools import accumulate
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

LATIN = "eeeetttaaooiinnsshrrdlcumwfgypbvk"
CYRILLIC = "ооееааииннттссрвлкмдпуяыьгзбчйхжш"
HAN = "".join(map(chr, range(0x4E00, 0x4E00 + 3000)))
EMOJI = ["🙂", "👍🏽", "❤️", "🎉", "🇳🇿", "👩‍🔬", "😂", "🔥"]


def made_up_words(count, alphabet=LATIN, shortest=4, longest=12, seed=0):
    chance, words = random.Random(seed), {}
    while len(words) < count:
        words["".join(chance.choices(alphabet, k=chance.randint(shortest, longest)))] = None
    return list(words)


def made_up_texts(count, words, length=15, separator=" ", seed=0):
    """Rows of about `length` words, the early ones most common."""
    chance, weights = random.Random(seed), list(accumulate(1 / (rank + 10) for rank in range(len(words))))
    return [
        separator.join(
            chance.choices(words, cum_weights=weights, k=chance.randint(length // 2 + 1, 3 * length // 2))
        )
        for _ in range(count)
    ]


def repeated(texts, rows):
    """An Arrow array of this many rows, drawn from `texts` at random so that no pattern repeats."""
    return (
        pa.array(texts, pa.large_string())
        .take(np.random.default_rng(0).integers(len(texts), size=rows))
        .cast(pa.string())
    )


def distinct(texts, rows):
    """An Arrow array of this many rows, no two alike.

    The texts themselves come first. Each further row is the start of one text and the rest of another, cut
    between words, so that rows keep their length and their share of matches.
    """
    texts, chance = list(dict.fromkeys(texts)), np.random.default_rng(0)
    own = pa.array(texts[:rows], pa.large_string())
    cuts = [
        text.find(" ", len(text) // 2) if " " in text[len(text) // 2 :] else len(text) // 2 for text in texts
    ]
    starts = pa.array(list({text[:cut]: 0 for text, cut in zip(texts, cuts, strict=True)}), own.type)
    rests = pa.array(list({text[cut:]: 0 for text, cut in zip(texts, cuts, strict=True)}), own.type)
    wanted = min(rows * 9 // 8 + 1000, len(starts) * len(rests))
    first, second = np.divmod(chance.choice(len(starts) * len(rests), wanted, replace=False), len(rests))
    made = pc.binary_join_element_wise(starts.take(first), rests.take(second), pa.scalar("", own.type))
    unique = pa.concat_arrays([own, made]).unique()
    if len(unique) < rows:
        raise ValueError(f"{len(texts):,} texts make only {len(unique):,} distinct rows.")
    return pa.concat_arrays([unique[:rows]]).cast(pa.string())


def sample(dictionary, count):
    return dict(random.Random(count).sample(sorted(dictionary.items()), min(count, len(dictionary))))


class Corpora:
    def __init__(self, folder=None):
        self.folder = Path(folder) if folder else None

    def lines(self, name):
        return (self.folder / name).read_bytes().decode().rstrip("\n").split("\n")

    @cached_property
    def tweets(self):
        if self.folder:
            return [
                line
                for name in ("gurez", "ile", "palm", "rigo")
                for line in self.lines(f"tweets/{name}.10000")
            ]
        words = made_up_words(20_000, shortest=1, longest=9)
        for step, form in [(19, "@{}"), (53, "#{}"), (59, "https://t.co/{}"), (211, "&amp;"), (11, "{}.")]:
            words[step::step] = map(form.format, words[step::step])
        return made_up_texts(40_000, words + list(self.misspellings)[:2000])

    @cached_property
    def misspellings(self):
        """58,927 keys."""
        if self.folder:
            return dict(
                line.split("->") for line in self.lines("codespell/dictionary.txt") if "," not in line
            )
        return {word: word.upper() for word in made_up_words(58_927, shortest=5, seed=1)}

    @cached_property
    def chinese(self):
        if self.folder:
            return [json.loads(line)["text"] for line in self.lines("chinese/paragraphs.jsonl")]
        return made_up_texts(1_000, [*HAN, *list(self.traditional)[-2000:]], 300, "")

    @cached_property
    def traditional(self):
        """Simplified to Traditional Chinese: 53,186 keys."""
        if not self.folder:
            return {word: word[::-1] for word in [*HAN[::3], *made_up_words(52_186, HAN, 2, 4)]}
        lines = self.lines("opencc/STCharacters.txt") + self.lines("opencc/STPhrases.txt")
        pairs = (line.split("\t") for line in lines if line and not line.startswith("#"))
        return {key: candidates.split()[0] for key, candidates in pairs}

    def dictionary(self, count):
        """Misspellings, with made-up words beyond their number."""
        extra = made_up_words(count, shortest=7, longest=14, seed=2) if count > len(self.misspellings) else []
        keys = sample(self.misspellings, count)
        return keys | {
            word: word.upper() for word in [word for word in extra if word not in keys][: count - len(keys)]
        }

    @cached_property
    def personal(self):
        """Texts, each with a list of (start, end, label) in code points: two on average."""
        if self.folder:
            records = json.loads((self.folder / "pii/synth_dataset_v2.json").read_bytes())
            return [
                (
                    each["full_text"],
                    sorted(
                        (span["start_position"], span["end_position"], span["entity_type"])
                        for span in each["spans"]
                    ),
                )
                for each in records
            ]
        texts = made_up_texts(1_500, made_up_words(5_000, LATIN + "é"), 12)
        return [
            (text, [(at, at + 5, "PERSON") for at in range(0, 8 * (index % 5), 8)])
            for index, text in enumerate(texts)
        ]

    def with_spans(self, rows):
        """A table of id, text and a list of spans; and the same spans as a table of their own."""
        picks = np.random.default_rng(0).integers(len(self.personal), size=rows)
        lists = pa.array(
            [
                [
                    {"start": start, "end": end, "label": label, "content": text[start:end]}
                    for start, end, label in spans
                ]
                for text, spans in self.personal
            ]
        ).take(picks)
        frame = pa.table(
            {
                "id": np.arange(rows),
                "text": pa.array([text for text, _ in self.personal]).take(picks),
                "spans": lists,
            }
        )
        return frame, pa.Table.from_struct_array(lists.flatten()).add_column(
            0, "id", lists.value_parent_indices()
        )
