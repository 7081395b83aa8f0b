"""Every verb through every door in this process, on many shapes of text, against the fastest peer.

No two rows are alike, and each side builds its dictionary or compiles its pattern inside the time. Peers that
compute over columns are given their own engine's data for free, except from pandas, where they pay to convert
as textmill does. Python loops run on a share of the rows.
"""

import html
import random
import re
from dataclasses import dataclass, field

import ahocorasick_rs
import duckdb
import flashtext2
import ftfy
import pandas as pd
import polars as pl
import pyarrow as pa

import textmill as tm
from benchmarks import references
from benchmarks.cleaning import FIVE_ENTITIES, selectolax_text
from benchmarks.contests import TEXT, head, streamed
from benchmarks.corpora import CYRILLIC, EMOJI, HAN, LATIN, distinct, made_up_texts, made_up_words, repeated
from benchmarks.dictionary import longest_first
from benchmarks.references import NAIVE_PATTERNS
from benchmarks.timing import Report, best_time, check, duration
from tests import oracles

LOOPED_BYTES = 2_000_000
DOORS = {
    "Arrow": lambda table: table,
    "Polars": pl.DataFrame,
    "pandas": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas objects": lambda table: pd.DataFrame(table.to_pydict(), dtype=object),
}


@dataclass
class Work:
    name: str
    #: Takes a frame, and gives a column.
    verb: object
    #: The right result for the values of one row.
    expected: object
    #: What makes Polars' expression.
    polars: object = None
    sql: str | None = None
    #: What makes a Python function of those values, by name.
    loops: dict = field(default_factory=dict)


def keyword_work(dictionary, verbs=("replace",), **options):
    dictionary = longest_first(dictionary)
    keys, values = list(dictionary), list(dictionary.values())
    reference = references.Keywords(dictionary, **options)

    def processor():
        made = flashtext2.KeywordProcessor(case_sensitive=not options.get("ignore_case"))
        made.add_keywords_with_clean_word_from_iter(dictionary.items())
        return made

    def automaton():
        return ahocorasick_rs.AhoCorasick(keys, matchkind=ahocorasick_rs.MatchKind.LeftmostLongest)

    folding = {"ascii_case_insensitive": options.get("ignore_case", False)}
    sql = "text"
    for key, value in list(dictionary.items())[:10]:
        sql = f"replace({sql}, {duckdb.ConstantExpression(key)}, {duckdb.ConstantExpression(value)})"

    def matches(text):
        return list(reference.matches(text))

    def found():
        return TEXT.str.extract_many(keys, leftmost=True, **folding)

    finds = {"ahocorasick-rs": lambda: automaton().find_matches_as_indexes}
    works = {
        "replace": (
            reference.replace,
            lambda: TEXT.str.replace_many(keys, values, leftmost=True, **folding),
            sql if len(dictionary) <= 10 else None,
            {"flashtext2": lambda: processor().replace_keywords},
        ),
        "mask": (
            lambda text: references.splice(
                text, [(start, end, "*" * (end - start)) for start, end, _ in matches(text)]
            ),
            lambda: TEXT.str.replace_many(keys, ["*"], leftmost=True, **folding),
            None,
            {},
        ),
        "extract": (
            lambda text: [text[start:end] for start, end, _ in matches(text)],
            found,
            None,
            {"ahocorasick-rs": lambda: automaton().find_matches_as_strings},
        ),
        "find": (
            lambda text: [
                {"start": start, "end": end, "text": text[start:end], "label": label}
                for start, end, label in matches(text)
            ],
            lambda: TEXT.str.find_many(keys, leftmost=True),
            None,
            finds,
        ),
        "count": (lambda text: len(matches(text)), lambda: found().list.len(), None, finds),
        "contains": (lambda text: bool(matches(text)), lambda: TEXT.str.contains_any(keys), None, finds),
    }
    described = ", ".join(
        [f"{len(dictionary):,} keys", *(f"{name}={value}" for name, value in options.items())]
    )
    return [
        Work(
            f"{verb}, {described}",
            lambda frame, verb=verb: getattr(tm, verb)(frame["text"], tm.keywords(dictionary, **options)),
            *works[verb],
        )
        for verb in verbs
    ]


def unescape_work(**options):
    def expected(text):
        return (
            html.unescape(text)
            if options.get("mode") == "python"
            else oracles.unescape(text, options.get("mode", "safe"))
        )

    name = ", ".join(["unescape_html", *(f"{name}={value}" for name, value in options.items())])
    return [
        Work(
            name,
            lambda frame: tm.unescape_html(frame["text"], **options),
            expected,
            lambda: TEXT.str.replace_many(FIVE_ENTITIES),
            None,
            {"html.unescape": lambda: html.unescape},
        )
    ]


def tag_work(*kinds):
    def work(kind):
        spans = oracles.urls if kind == "urls" else lambda text: oracles.tags(text, kind)
        pattern, finder = NAIVE_PATTERNS[kind], getattr(tm, kind)()
        return Work(
            f"extract {kind}",
            lambda frame: tm.extract(frame["text"], finder),
            lambda text: [text[start:end] for start, end in spans(text)],
            lambda: TEXT.str.extract_all(pattern),
            f"regexp_extract_all(text, '{pattern}')",
        )

    return list(map(work, kinds))


def further_work(dictionary):
    """Patterns, personal data, cleaning and the options that no peer has. Each peer does no more."""
    keys, values = map(list, zip(*longest_first(dictionary).items(), strict=True))
    addresses = r"[\w.+-]+@[\w-]+\.[\w.]+"
    naive = "|".join([addresses, r"\+?\d[\d ()-]{7,}\d", r"\d{3}-\d\d-\d{4}", r"\d+\.\d+\.\d+\.\d+"])

    def as_alone(name, verb, *peers):
        """For work that its own suite checks: a row must give here what it gives alone."""
        return Work(name, lambda frame: verb(tm, frame["text"]), lambda text: verb(tm.plain, text), *peers)

    def replacing(**options):
        return as_alone(
            f"replace, {len(keys):,} keys, {', '.join(options)}",
            lambda verbs, text: verbs.replace(text, dictionary, **options),
            lambda: TEXT.str.replace_many(
                keys, values, leftmost=True, ascii_case_insensitive="skip" not in options
            ),
        )

    def patterned(name, regex):
        return Work(
            f"extract a pattern, {name}",
            lambda frame: tm.extract(frame["text"], tm.pattern(regex)),
            re.compile(regex).findall,
            lambda: TEXT.str.extract_all(regex),
        )

    return [
        replacing(keep_case=True),
        replacing(skip=tm.urls()),
        replacing(word_chars="-'"),
        patterned("numbers", r"\d+"),
        patterned("capitalised words", r"\b[A-Z][a-z]+\b"),
        patterned("order numbers", r"ORD-\d{8}"),
        patterned("addresses", addresses),
        as_alone(
            "mask pii",
            lambda verbs, text: verbs.mask(text, tm.pii()),
            lambda: TEXT.str.replace_all(naive, "*"),
        ),
        as_alone(
            "mask mentions",
            lambda verbs, text: verbs.mask(text, tm.mentions()),
            lambda: TEXT.str.replace_all(NAIVE_PATTERNS["mentions"], "*"),
        ),
        as_alone(
            "extract dotted mentions",
            lambda verbs, text: verbs.extract(text, tm.mentions(dotted=True)),
            lambda: TEXT.str.extract_all(r"@[\w.]+"),
        ),
        as_alone(
            "strip_html",
            lambda verbs, text: verbs.strip_html(text),
            lambda: TEXT.str.replace_all("<[^>]*>", "").str.replace_many(FIVE_ENTITIES),
            None,
            {"selectolax": lambda: selectolax_text},
        ),
        Work(
            "fix_encoding",
            lambda frame: tm.fix_encoding(frame["text"]),
            ftfy.fix_encoding,
            loops={"ftfy": lambda: ftfy.fix_encoding},
        ),
    ]


def fill_scene(texts, syntax, rows, doors):
    name, city = (syntax.replace("name", each) for each in ("name", "city"))
    plain = [text for text in texts if not set(text) & set("%{}")]
    words = [word for text in plain for word in text.split()[:2]]
    templates = [f"{name}: {text} ({city})" for text in plain]
    table = pa.table(
        {
            "text": distinct(templates, rows),
            "name": repeated(words, rows),
            "city": repeated(words[::-1], rows),
        }
    )

    def by_hand(text, *values):
        return text.replace(name, values[0]).replace(city, values[1])

    work = Work(
        f"fill {syntax}",
        lambda frame: tm.fill(frame, column="text", syntax=syntax)["text"],
        by_hand,
        lambda: TEXT.str.replace(name, pl.col("name"), literal=True).str.replace(
            city, pl.col("city"), literal=True
        ),
        f"replace(replace(text, '{name}', name), '{city}', city)",
        {"str.replace": lambda: by_hand},
    )
    return f"{rows:,} templates", table, doors, [work]


def span_scene(corpora, rows):
    spans = tm.spans("spans", unit="codepoint")
    work = Work(
        "mask, checked spans",
        lambda frame: tm.mask(frame, spans, column="text")["text"],
        references.star,
        loops={"a loop that slices": lambda: references.star},
    )
    return f"{rows:,} texts", corpora.with_spans(rows)[0].drop_columns("id"), list(DOORS), [work]


def scenes(corpora, megabytes):
    """For each shape of text: its name, its table, its doors, and the work to time on it."""

    def column(texts, size=megabytes):
        rows = max(int(size * 1e6 * len(texts)) // len("".join(texts).encode()), 1)
        return pa.table({"text": distinct(texts, rows)})

    def vocabulary(alphabet, shortest, longest):
        words = made_up_words(20_000, alphabet, shortest, longest, seed=7)
        for step, form in [(41, "@user{}"), (43, "#{}"), (197, "&amp;")]:
            words[step::step] = (
                form.format(index if "@" in form else word) for index, word in enumerate(words[step::step])
            )
        return words

    def keys(words, count):
        plain = [word for word in words[200:] if word.isalpha()]
        return {word: word[::-1] for word in random.Random(count).sample(plain, count)}

    def usual(dictionary):
        return [*keyword_work(dictionary), *unescape_work(), *tag_work("mentions")]

    columnar, latin = ["Arrow", "Polars"], vocabulary(LATIN, 2, 10)
    tweets, thousand = column(corpora.tweets), corpora.dictionary(1000)
    yield "tweets", tweets, list(DOORS), usual(thousand)
    yield "100 tweets", tweets[:100], list(DOORS), usual(thousand)
    for rows in (100, len(tweets)):
        yield fill_scene(corpora.tweets, "%name", rows, list(DOORS))
        yield span_scene(corpora, rows)
    yield fill_scene(corpora.tweets, "{{name}}", len(tweets), columnar)
    yield (
        "many tweets",
        column(corpora.tweets, 20 * megabytes),
        columnar,
        usual(thousand),
    )
    sizes = [
        work
        for count in (2, 10, 100, 10_000, int(megabytes * 50_000))
        for work in keyword_work(corpora.dictionary(count))
    ]
    verbs = keyword_work(thousand, ["extract", "find", "count", "contains"])
    lower = {key: value for key, value in thousand.items() if key.islower()}
    options = [
        work
        for option in ({"ignore_case": True}, {"any_whitespace": True}, {"whole_words": False})
        for work in keyword_work(lower, **option)
    ]
    masks = [work for loose in (False, True) for work in keyword_work(lower, ["mask"], loose=loose)]
    modes = [*unescape_work(mode="html5"), *unescape_work(mode="python")]
    yield (
        "tweets",
        tweets,
        columnar,
        [
            *sizes,
            *verbs,
            *options,
            *masks,
            *modes,
            *further_work(lower),
            *tag_work("hashtags", "cashtags", "urls"),
        ],
    )
    yield (
        "short titles",
        column(made_up_texts(50_000, latin, 3)),
        columnar,
        [*keyword_work(keys(latin, 10)), *usual(keys(latin, 1000))],
    )
    yield (
        "1 MB documents",
        column(made_up_texts(8, latin, 140_000)),
        columnar,
        [*keyword_work(keys(latin, 10)), *usual(keys(latin, 1000))],
    )
    for name, words, separator in [
        ("Cyrillic", vocabulary(CYRILLIC, 2, 10), " "),
        ("Chinese", vocabulary(HAN, 2, 3), ""),
        ("emoji", [*EMOJI * 30, *latin], " "),
    ]:
        work = [
            *keyword_work(keys(words, 10)),
            *keyword_work(keys(words, 1000), ignore_case=True),
            *usual(keys(words, 1000)),
        ]
        yield name, column(made_up_texts(20_000, words, 15, separator)), columnar, work
    plain = [word for word in latin if word.isalpha()]
    yield (
        "no matches",
        column(made_up_texts(20_000, plain)),
        columnar,
        usual({word + "0": word for word in plain[:1000]}),
    )
    everything = [
        work
        for count in (10, 10_000)
        for work in keyword_work({word: word.upper() for word in plain[:count]})
    ]
    yield "all matches", column(made_up_texts(20_000, plain[:10])), columnar, everything[:1]
    yield "all matches", column(made_up_texts(20_000, plain[:10_000])), columnar, everything[1:]
    yield "all matches", column(made_up_texts(20_000, list(FIVE_ENTITIES))), columnar, unescape_work()
    yield (
        "all matches",
        column(made_up_texts(20_000, [f"@{word}" for word in plain])),
        columnar,
        tag_work("mentions"),
    )


def first_rows(table, size):
    """The values of each column, in about that many bytes of rows."""
    return table[: max(len(table) * size // table.nbytes, 1)].to_pydict().values()


def loop_times(work, table, budget):
    values = first_rows(table, LOOPED_BYTES)
    share = len(table) / len(next(iter(values)))
    times = {}
    for name, make in work.loops.items():
        loop, set_up = best_time(make, budget)
        times[name] = set_up + best_time(lambda: list(map(loop, *values)), budget)[1] * share
    return times


def engine_times(work, table, door, frame, budget):
    peers = {}
    if work.polars is not None and door.startswith("pandas"):
        peers["Polars"] = lambda: through_polars(work, frame)
    elif work.polars is not None:
        own = pl.DataFrame(table)
        peers["Polars"] = lambda: (
            own.select(work.polars()) if table.nbytes < 100_000 else streamed(own, work.polars())
        )
        if work.sql:
            peers["DuckDB"] = lambda: duckdb.from_arrow(table).project(work.sql).to_arrow_table()
    return {name: best_time(peer, budget)[1] for name, peer in peers.items()}


def through_polars(work, frame):
    result = streamed(pl.from_pandas(frame), work.polars())
    is_objects = frame["text"].dtype == object
    return result.to_list() if is_objects else result.to_pandas(use_pyarrow_extension_array=True)


def measure(scene, table, doors, works, budget):
    """A row of the report for each work and door."""
    copy = best_time(lambda: pa.concat_arrays(table["text"].chunks), budget)[1]
    frames = {door: DOORS[door](table) for door in doors}
    for work in works:
        expected, loops = (
            list(map(work.expected, *first_rows(table, 10_000))),
            loop_times(work, table, budget),
        )
        times = None
        for door, frame in frames.items():
            result, ours = best_time(lambda: work.verb(frame), budget)
            check(head(result, len(expected)) == expected, f"{work.name} on {scene}")
            if times is None or door.startswith("pandas"):
                times = engine_times(work, table, door, frame, budget)
            peer, theirs = min((times | loops).items(), key=lambda each: each[1])
            yield f"{work.name}; {scene}; {door}", ours, peer, theirs, None, f"a copy takes {duration(copy)}"


def run(corpora, quick):
    cells = [
        cell
        for scene in scenes(corpora, 0.2 if quick else 20)
        for cell in measure(*scene, 0 if quick else 0.1)
    ]
    report = Report("Every door, worst first")
    for cell in sorted(cells, key=lambda cell: cell[3] / cell[1]):
        report.ratio(*cell)
    ratios = sorted(row["ratio"] for row in report.rows)
    print(
        f"\n{len(ratios)} cells: median {ratios[len(ratios) // 2]:.1f}x; "
        f"{sum(each >= 2 for each in ratios)} at 2x or more; {sum(each < 1 for each in ratios)} below 1x."
    )
    return report
