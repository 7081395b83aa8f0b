"""Dictionaries, in one process."""

import flashtext2
import polars as pl
import pyarrow as pa

import textmill as tm
from benchmarks import references
from benchmarks.contests import TEXT, Entry, contest, head, looped, on_one_thread, streamed
from benchmarks.corpora import repeated
from benchmarks.references import CHECKED
from benchmarks.timing import Report, check, peak_memory


def replace_many(frame, dictionary):
    """Of the keys at one place Polars takes the first listed, so the dictionary must be `longest_first`."""
    return streamed(frame, TEXT.str.replace_many(list(dictionary), list(dictionary.values()), leftmost=True))


def longest_first(dictionary):
    return dict(sorted(dictionary.items(), key=lambda item: -len(item[0])))


def replacer(name, column, dictionary, target=None, **options):
    finder, reference = tm.keywords(dictionary, **options), references.Keywords(dictionary, **options)
    rows = head(column, CHECKED if len(head(column, 1)[0]) < 200 else 20)
    return Entry(name, lambda: tm.replace(column, finder), list(map(reference.replace, rows)), target)


def replacing(report, corpora, rows):
    tweets = repeated(corpora.tweets, rows)
    chinese = repeated(
        corpora.chinese, rows * 64 * len(corpora.chinese) // len("".join(corpora.chinese).encode())
    )
    for name, column, dictionary, target, polars_target in [
        ("tweets, 10 keys", tweets, corpora.dictionary(10), None, 1),
        ("tweets, 1,000 keys", tweets, corpora.dictionary(1000), 5, 5),
        ("tweets, 58,927 keys", tweets, corpora.misspellings, 10, None),
        ("Chinese, 53,186 keys", chinese, corpora.traditional, 3, None),
    ]:
        frame, dictionary = pl.DataFrame({"text": column}), longest_first(dictionary)
        arrow = replacer(f"replace, {name}, Arrow", column, dictionary, target)
        arrow.work()
        memory = f"peak {peak_memory(arrow.work) / 1e6:.0f} MB for {column.nbytes / 1e6:.0f} MB"
        entries = [
            arrow._replace(note=memory),
            replacer(f"replace, {name}, Polars", frame["text"], dictionary, polars_target),
        ]
        if len(dictionary) >= 1000:
            entries.append(replacer(f"replace substrings, {name}", column, dictionary, 2, whole_words=False))
            check(pl.Series(entries[-1].work()).equals(replace_many(frame, dictionary)), entries[-1].name)
        ours, *_ = contest(report, "Polars `replace_many`", lambda: replace_many(frame, dictionary), *entries)
        if column is tweets and len(dictionary) >= 1000:
            processor = flashtext2.KeywordProcessor(case_sensitive=True)
            processor.add_keywords_with_clean_word_from_iter(dictionary.items())
            report.ratio(arrow.name, ours, "flashtext2", looped(processor.replace_keywords, column)[1], 20)
            _keyword_options(report, f"replace, {name}", column, dictionary)


def _keyword_options(report, name, column, dictionary):
    dictionary = {key: value for key, value in dictionary.items() if key == key.lower()}
    default = replacer(f"{name}, {pa.cpu_count()} threads", column, dictionary, 1.7)
    options = (
        replacer(f"{name}, `{option}`", column, dictionary, 1 / 1.5, **{option: True})
        for option in ("ignore_case", "any_whitespace")
    )
    contest(report, "the default", default.work, *options)
    contest(report, "one thread", lambda: on_one_thread(default.work), default)


def run(corpora, quick):
    report = Report("Dictionaries")
    replacing(report, corpora, 20_000 if quick else 1_000_000)
    return report
