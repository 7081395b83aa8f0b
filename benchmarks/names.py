"""`names`: how many people it finds, and how fast beside transformers' pipeline.

people_in_tweets.json is model-labelled. Of every tenth line of the public tweets_with_entities that is in
English, it gives the line's number and where people are named, other than in mentions and hashtags.
"""

import json
from importlib.util import find_spec
from pathlib import Path

import pyarrow as pa

import textmill as tm
from benchmarks.timing import Report, check, race

MODEL = "dslim/distilbert-NER"


def tidy(corpora):
    return [(text, [span[:2] for span in spans if span[2] == "PERSON"]) for text, spans in corpora.personal]


def tweets(corpora):
    people = json.loads(Path(__file__).with_name("people_in_tweets.json").read_bytes())
    rows = list(map(json.loads, corpora.lines("tweets_with_entities/tweets.jsonl")))
    return [
        (rows[line]["text"], people.get(str(line), []))
        for line in range(0, len(rows), 10)
        if rows[line]["lang"] == "en"
    ]


def score(report, name, rows, targets=(None, None)):
    """A person counts as found only if every letter and digit of the name is."""
    found = tm.find(pa.array([text for text, _ in rows]), tm.names()).to_pylist()
    labelled, hidden, right = [], [], []
    for (text, people), matches in zip(rows, found, strict=True):
        labels = {at: match["label"] for match in matches for at in range(match["start"], match["end"])}
        for start, end in people:
            own = {labels.get(at) for at in range(start, end) if text[at].isalnum()}
            labelled.append(own == {"PERSON"})
            hidden.append(None not in own)
        right += [
            any(start < match["end"] and match["start"] < end for start, end in people)
            for match in matches
            if match["label"] == "PERSON" and text[match["start"] - 1 : match["start"]] not in ("@", "#")
        ]
    report.share(f"{name}: PERSON recall, of {len(labelled):,}", sum(labelled) / len(labelled), targets[0])
    report.share(f"{name}: PERSON precision", sum(right) / len(right), targets[1])
    report.share(f"{name}: people found under any label", sum(hidden) / len(hidden))


def run(corpora, quick):
    report = Report("Names")
    if not find_spec("transformers"):
        print("Skipped: the extra `names` is not installed.")
        return report
    from transformers import pipeline

    if corpora.folder and not quick:
        score(report, "Tidy sentences", tidy(corpora), (0.88, 0.82))
        score(report, "Tweets", tweets(corpora))
    texts = list(dict.fromkeys(text for text, _ in corpora.personal))[: 10 if quick else 300]
    tagger = pipeline("ner", model=MODEL, aggregation_strategy="simple")
    (ours, seconds), (theirs, their_seconds) = race(
        lambda: tm.contains(pa.array(texts), tm.names(labels=["PER", "LOC", "ORG", "MISC"])).to_pylist(),
        lambda: [bool(tagger(text)) for text in texts],
    )
    check(sum(map(bool.__eq__, ours, theirs)) >= 0.9 * len(texts), "names agrees with the pipeline")
    note = f"{len(texts) / seconds:.0f} rows a second"
    report.ratio(f"names, {len(texts)} sentences", seconds, "transformers' pipeline", their_seconds, 4, note)
    return report
