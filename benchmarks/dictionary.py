"""Dictionaries, in one process. No row stands twice."""

import flashtext2
import polars as pl
import pyarrow as pa

import textmill as tm
from benchmarks import references
from benchmarks.contests import TEXT, Entry, contest, head, looped, on_one_thread, streamed
from benchmarks.corpora import distinct, made_up_texts, made_up_words
from benchmarks.references import CHECKED
from benchmarks.timing import Report, best_time, check, peak_memory, race


def replace_many(frame, dictionary):
    """Of the keys at one place Polars takes the first listed, so the dictionary must be `longest_first`."""
    return streamed(frame, TEXT.str.replace_many(list(dictionary), list(dictionary.values()), leftmost=True))


def longest_first(dictionary):
    return dict(sorted(dictionary.items(), key=lambda item: -len(item[0])))


def first_rows(column):
    return head(column, CHECKED if len(head(column, 1)[0]) < 200 else 20)


def replacer(name, column, dictionary, target=None, **options):
    finder, reference = tm.keywords(dictionary, **options), references.Keywords(dictionary, **options)
    expected = list(map(reference.replace, first_rows(column)))
    return Entry(name, lambda: tm.replace(column, finder), expected, target)


def through_polars(report, name, column, dictionary, target):
    """Both sides start from a dict inside the query. The second line shows what the build costs."""
    frame, dictionary = pl.DataFrame({"text": column}), longest_first(dictionary)
    finder = tm.keywords(dictionary)
    expected = list(map(references.Keywords(dictionary).replace, first_rows(column)))
    contest(
        report,
        "Polars `replace_many`",
        lambda: replace_many(frame, dictionary),
        Entry(
            f"{name}, build included", lambda: streamed(frame, tm.replace(TEXT, dictionary)), expected, target
        ),
        Entry(f"{name}, built beforehand", lambda: streamed(frame, tm.replace(TEXT, finder)), expected),
    )


def on_arrow(report, name, column, dictionary):
    frame, dictionary = pl.DataFrame({"text": column}), longest_first(dictionary)
    words = replacer(f"replace, {name}, Arrow", column, dictionary)
    substrings = replacer(f"replace substrings, {name}, Arrow", column, dictionary, 2, whole_words=False)
    check(pl.Series(substrings.work()).equals(replace_many(frame, dictionary)), substrings.name)
    memory = f"peak {peak_memory(words.work) / 1e6:.0f} MB for {column.nbytes / 1e6:.0f} MB"
    peer = "Polars `replace_many`"
    ours, _ = contest(
        report, peer, lambda: replace_many(frame, dictionary), words._replace(note=memory), substrings
    )
    processor = flashtext2.KeywordProcessor(case_sensitive=True)
    processor.add_keywords_with_clean_word_from_iter(dictionary.items())
    report.ratio(words.name, ours, "flashtext2", looped(processor.replace_keywords, column)[1])


def with_options(report, name, column, dictionary):
    dictionary = {key: value for key, value in dictionary.items() if key == key.lower()}
    default = replacer(f"{name}, {pa.cpu_count()} threads", column, dictionary, 1.7)
    folding = [
        replacer(f"{name}, `{option}`", column, dictionary, 1 / 1.5, **{option: True})
        for option in ("ignore_case", "any_whitespace")
    ]
    rows, cased, plain = first_rows(column), tm.keywords(dictionary, keep_case=True), tm.keywords(dictionary)
    any_case, reference = references.Keywords(dictionary, ignore_case=True), references.Keywords(dictionary)
    recased = [
        references.splice(
            row, ((start, end, like(row[start:end], new)) for start, end, new in any_case.matches(row))
        )
        for row in rows
    ]
    links = tm.find(pa.array(rows), tm.urls()).to_pylist()
    spared = [
        references.splice(row, (each for each in reference.matches(row) if not is_inside(each, own)))
        for row, own in zip(rows, links, strict=True)
    ]
    contest(
        report,
        "the default",
        default.work,
        *folding,
        Entry(f"{name}, `keep_case`", lambda: tm.replace(column, cased), recased, 1 / 2),
        Entry(f"{name}, `skip=urls()`", lambda: tm.replace(column, plain, skip=tm.urls()), spared, 1 / 2),
    )
    contest(report, "one thread", lambda: on_one_thread(default.work), default)


def like(match, value):
    if match.isupper() and len(match) > 1:
        return value.upper()
    return value[:1].upper() + value[1:] if match[0].isupper() else value


def is_inside(match, spans):
    return any(span["start"] <= match[0] and match[1] <= span["end"] for span in spans)


def masking(report, name, column, keys):
    """Loose matching must hide all that exact matching does, and that all that the reference finds."""
    loose, exact = tm.keywords(list(keys)), tm.keywords(list(keys), loose=False)
    (loosely, ours), (exactly, theirs) = race(lambda: tm.mask(column, loose), lambda: tm.mask(column, exact))
    reference, rows = references.Keywords(keys), first_rows(column)
    for row, *masked in zip(rows, head(loosely, len(rows)), head(exactly, len(rows)), strict=True):
        spans = list(reference.matches(row))
        check(all(set(each[start:end]) == {"*"} for each in masked for start, end, _ in spans), name)
        check(
            all(old == new or new == "*" for each in masked for old, new in zip(row, each, strict=True)), name
        )
    report.ratio(f"loose mask, {name}", ours, "an exact one", theirs, 1 / 2)


def growth(report, quick):
    """Ten times the input, keys and text alike, where a walk from every place would be quadratic."""

    def ladder(scale):
        keys = {"a" * size + "b": "x" for size in range(1, int(300 * scale**0.5))}
        return keys, pa.array(["a" * 2000] * (20 if quick else 200) * scale)

    def near_miss(scale):
        return {"a" * 6500 * scale + "b": "x"}, pa.array(["a" * (40_000 if quick else 400_000) * scale])

    for name, make in [
        ("keys ab, aab, aaab over rows of a", ladder),
        ("one long key that nearly matches", near_miss),
    ]:
        seconds = []
        for keys, column in map(make, (1, 10)):
            result, spent = best_time(lambda: tm.replace(column, keys, whole_words=False), 0.3)
            check(result.equals(column), name)
            seconds.append(spent)
        report.limit(f"ten times the input, {name}", seconds[1] / seconds[0], 15, "x")


def run(corpora, quick):
    report = Report("Dictionaries")
    for rows in [10_000] if quick else [100_000, 5_000_000]:
        tweets = distinct(corpora.tweets, rows)
        for count, target in [(10, 1.5), (1000, 10), (58_927, 8)][: 2 if quick else 3]:
            through_polars(
                report, f"replace, {rows:,} tweets, {count:,} keys", tweets, corpora.dictionary(count), target
            )
    tweets, chinese = tweets[:500_000], distinct(corpora.chinese, 300 if quick else 10_000)
    if not quick:
        words = made_up_words(20_000)
        unmatched = distinct(made_up_texts(20_000, words), 500_000)
        through_polars(
            report, "replace, 1,000 keys that never match", unmatched, {f"{w}0": w for w in words[:1000]}, 1
        )
        on_arrow(report, "tweets, 58,927 keys", tweets, corpora.misspellings)
        on_arrow(report, "Chinese, 53,186 keys", chinese, corpora.traditional)
        masking(report, "Chinese, 53,186 Chinese keys", chinese, corpora.traditional)
        with_options(report, "replace, tweets, 1,000 keys", tweets, corpora.dictionary(1000))
    with_options(report, "replace, tweets, 58,927 keys", tweets, corpora.misspellings)
    masking(report, "tweets, 58,927 keys", tweets, corpora.misspellings)
    masking(report, "Chinese, 58,927 English keys", chinese, corpora.misspellings)
    growth(report, quick)
    return report
