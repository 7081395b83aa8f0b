"""How much personal data `pii` finds and how fast, and `pattern` against Polars."""

import json
import re
import subprocess
import sys
from collections import Counter
from importlib.util import find_spec

import polars as pl
import pyarrow as pa

import textmill as tm
from benchmarks.contests import TEXT, Entry, contest, head, on_one_thread, streamed
from benchmarks.corpora import distinct
from benchmarks.timing import Report, best_time

KINDS = ["EMAIL", "PHONE", "CARD", "IBAN", "IP", "US_SSN"]
# A word of each label that the data sets and the peers use, and the kind that it stands for.
KIND_WORDS = {kind: kind for kind in KINDS} | {"SSN": "US_SSN", "SOCIAL": "US_SSN"}
NAIVE = [
    r"[\w.+-]+@[\w-]+\.[\w.]+",
    r"\(?\d{3}\)?[-. ]\d{3}[-. ]\d{4}",
    r"\b(?:\d[ -]?){13,16}\b",
    r"\b\d{3}-\d{2}-\d{4}\b",
    r"\b\d{1,3}(?:\.\d{1,3}){3}\b",
]
COMMON = {
    "tags": r"[@#]\w+",
    "every word": r"\w+",
    "capitalised words": r"\b[A-Z][a-z]+\b",
    "links": r"https?://\S+",
}
RARE = {"phones": r"\d{3}-\d{3}-\d{4}", "e-mails": NAIVE[0], "order numbers": r"ORD-\d{8}"}
COLD = """
import time, pyarrow as pa, textmill as tm
text = pa.array(["zork@example.org, +44 20 7946 0958, 4000 0012 3456 7899, Tel: 467 3395"])
tm.mask(text, tm.urls())
start = time.perf_counter()
assert tm.mask(text, tm.pii(), style="").to_pylist() == [", , , Tel: "]
print(time.perf_counter() - start)
"""


def kinds_only(spans):
    labelled = ((start, end, re.findall("[A-Z]+", label.upper())) for start, end, label in spans)
    return [
        (start, end, KIND_WORDS[word])
        for start, end, words in labelled
        for word in words
        if word in KIND_WORDS
    ]


def hidden_by_textmill(texts):
    masked = tm.mask(pa.table({"text": texts}), tm.pii(), column="text", report="report")
    return [
        [(each["start"], each["end"], each["label"]) for each in row] for row in masked["report"].to_pylist()
    ]


def presidio():
    import tldextract
    from presidio_analyzer import predefined_recognizers

    # Its list of domains is to come from the package, and not from the network.
    tldextract.tldextract.TLD_EXTRACTOR = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    names = ["Email", "Phone", "CreditCard", "Iban", "Ip", "UsSsn"]
    recognisers = [getattr(predefined_recognizers, f"{name}Recognizer")() for name in names]

    def find(text):
        results = (
            result for each in recognisers for result in each.analyze(text, each.supported_entities, None)
        )
        return [(result.start, result.end, result.entity_type) for result in results]

    return lambda texts: list(map(find, texts))


def scrubadub():
    from scrubadub import Scrubber

    scrubber = Scrubber()

    def find(text):
        parts = (part for filth in scrubber.iter_filth(text) for part in getattr(filth, "filths", [filth]))
        return [(part.beg, part.end, part.type) for part in parts]

    return lambda texts: list(map(find, texts))


def fastscrub():
    """It gives no positions, so they are worked out from the text that it leaves."""
    from fastscrub import scrub_batch

    def compare(text, scrubbed):
        pieces = re.split(r"\[REDACTED_(\w+)\]", scrubbed)
        match = re.fullmatch("(.+?)".join(map(re.escape, pieces[::2])), text, re.DOTALL)
        return [(*match.span(group), label) for group, label in enumerate(pieces[1::2], 1)]

    return lambda texts: list(map(compare, texts, scrub_batch(texts)))


def installed_peers():
    for name, module, make in [
        ("Presidio's patterns", "presidio_analyzer", presidio),
        ("scrubadub", "scrubadub", scrubadub),
        ("fastscrub", "fastscrub", fastscrub),
    ]:
        if find_spec(module):
            yield name, make()
        else:
            print(f"Skipping {name}, since {module} is not installed.")


def labelled_sets(corpora):
    """Texts, each with its spans. Generated text has no labels to score against."""
    if not corpora.folder:
        print("Skipping recall and precision, which need --data.")
        return {}
    rows = map(json.loads, corpora.lines("pii_formats/rows.jsonl"))
    records = [
        (row["text"], [(each["start"], each["end"], each["label"]) for each in row["spans"]]) for row in rows
    ]
    return {"sentences": corpora.personal, "records": records}


def scores(examples, results):
    """Each kind's recall and precision. A span is found only if all its letters and digits are covered."""
    wanted, covered, given, right = Counter(), Counter(), Counter(), Counter()
    for (text, spans), found in zip(examples, results, strict=True):
        spans, found = kinds_only(spans), kinds_only(found)
        hidden = {at for start, end, _ in found for at in range(start, end)}
        for start, end, kind in spans:
            wanted[kind] += 1
            covered[kind] += all(at in hidden for at in range(start, end) if text[at].isalnum())
        for start, end, kind in found:
            given[kind] += 1
            right[kind] += any(start < last and first < end and kind == own for first, last, own in spans)
    return {
        kind: (covered[kind] / wanted[kind], right[kind] / max(given[kind], 1))
        for kind in KINDS
        if wanted[kind]
    }


def accuracy(sets, peers):
    print("\n## Personal data: recall/precision in %\n")
    print("| Text | Finder |", " | ".join(KINDS), "|\n|---|---|" + "---|" * len(KINDS))
    for name, examples in sets.items():
        for finder, find in {"textmill": hidden_by_textmill, **peers}.items():
            cells = dict.fromkeys(KINDS, "")
            for kind, (recall, precision) in scores(examples, find([text for text, _ in examples])).items():
                least = (0.90, 0.85) if kind == "PHONE" else (0.98, 0.95)
                missed = finder == "textmill" and (recall < least[0] or precision < least[1])
                cells[kind] = f"{100 * recall:.0f}/{100 * precision:.0f}" + " MISSED" * missed
            print(f"| {name} | {finder} |", " | ".join(cells.values()), "|", flush=True)


def alarms(report, name, texts):
    """Most of these rows do hold personal data, so this is a bound on the false alarms."""
    flagged = sum(map(bool, hidden_by_textmill(texts)))
    work = f"rows with any match, true or false: {flagged} of {len(texts):,} {name}"
    report.limit(work, 1000 * flagged / len(texts), unit="in 1,000")


def masking(report, name, column, peers):
    texts, work = column.to_pylist(), f"mask(pii()), {len(column):,} {name}"
    alone = [tm.mask(column[row : row + 1], tm.pii())[0].as_py() for row in range(200)]

    def ours(target, how=""):
        return Entry(work + how, lambda: tm.mask(column, tm.pii()), alone, target)

    frame, naive = pl.DataFrame({"text": column}), TEXT.str.replace_all("|".join(NAIVE), "***")
    contest(report, "Polars, five naive patterns", lambda: streamed(frame, naive), ours(5))
    if "fastscrub" in peers:
        from fastscrub import scrub_batch

        contest(report, "fastscrub", lambda: scrub_batch(texts, pa.cpu_count()), ours(2))
        on_one_thread(
            lambda: contest(report, "fastscrub", lambda: scrub_batch(texts, 1), ours(2, ", one core"))
        )
    some, seconds = texts[: len(texts) // 500 + 1], best_time(ours(None).work, most=10)[1]
    for peer, target in [("Presidio's patterns", 1000), ("scrubadub", None)]:
        if peer in peers:
            theirs = best_time(lambda: peers[peer](some), most=2)[1] * len(texts) / len(some)
            report.ratio(
                work, seconds, peer, theirs, target, "Scaled up from one row in 500; it uses one core"
            )


def patterns(report, column):
    frame = pl.DataFrame({"text": column})
    for target, group in [(2, COMMON), (1, RARE)]:
        for name, regex in group.items():
            expected = [re.findall(regex, text) for text in head(column)]
            work = f"pattern, {name}, {len(column):,} tweets"
            contest(
                report,
                "Polars `extract_all`",
                lambda: streamed(frame, TEXT.str.extract_all(regex)),
                Entry(work, lambda: tm.extract(column, tm.pattern(regex)), expected, target),
            )


def run(corpora, quick):
    share = 100 if quick else 1
    peers, sets = {} if quick else dict(installed_peers()), labelled_sets(corpora)
    if sets:
        accuracy({name: examples[: 200 if quick else None] for name, examples in sets.items()}, peers)
    report = Report("Personal data and patterns")
    alarms(report, "tweets", corpora.tweets)
    alarms(report, "Chinese paragraphs", corpora.chinese)
    tweets = distinct(corpora.tweets, 400_000 // share)
    masking(report, "tweets", tweets, peers)
    masking(report, "Chinese paragraphs", distinct(corpora.chinese, max(20_000 // share, 200)), peers)
    for name, examples in sets.items():
        masking(report, name, distinct([text for text, _ in examples], 100_000 // share), peers)
    patterns(report, tweets)
    cold = subprocess.run([sys.executable, "-c", COLD], capture_output=True, check=True).stdout
    report.limit("a process's first mask(pii()), which builds its automata", float(cold), 0.4)
    return report
