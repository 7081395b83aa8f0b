"""The oracles for keywords."""

import unicodedata

import regex

WORD = regex.compile(r"(?V1)[[\p{L}\p{M}\p{N}_]--[\ufe00-\ufe0f\u20e3]]")

MARK = regex.compile(r"\p{M}")

SPACE = regex.compile(r"\p{White_Space}")

UNSPACED = regex.compile(
    r"(?V1)[\p{Han}\p{Hira}\p{Kana}\p{Hang}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}[[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}]--\p{scx=Latin}]]"
)


def inside_word(text, at):
    if not (0 < at < len(text) and WORD.match(text[at - 1]) and WORD.match(text[at])):
        return False
    return bool(MARK.match(text[at])) or not (UNSPACED.match(text[at - 1]) or UNSPACED.match(text[at]))


def fold(text):
    """Simple case folding: the mappings that keep one character one character."""
    return "".join(
        next(form for form in (each.casefold(), each.lower(), each) if len(form) == 1) for each in text
    )


def normal_form(text, ignore_case=False, any_whitespace=False, **_):
    text = fold(text) if ignore_case else text
    return regex.sub(r"\p{White_Space}+", " ", text) if any_whitespace else text


def longest_keys(text, dictionary, whole_words=True, **options):
    """(start, end, value) of the longest key at every start."""
    values = {normal_form(key, **options): value for key, value in dictionary.items()}

    def may_cut(at):
        in_run = (
            options.get("any_whitespace")
            and 0 < at < len(text)
            and SPACE.match(text[at - 1])
            and SPACE.match(text[at])
        )
        return not in_run and not (whole_words and inside_word(text, at))

    cuts = [at for at in range(len(text) + 1) if may_cut(at)]
    for start in cuts:
        for end in reversed(cuts):
            if end > start and (key := normal_form(text[start:end], **options)) in values:
                yield start, end, values[key]
                break


def leftmost_longest(matches):
    kept = []
    for match in sorted(matches, key=lambda match: (match[0], -match[1])):
        if not kept or match[0] >= kept[-1][1]:
            kept.append(match)
    return kept


def splice(text, edits):
    for start, end, piece in sorted(edits, reverse=True):
        text = text[:start] + piece + text[end:]
    return text


def loose_characters(text):
    """The loose form as [character, start, end], and the places in it where only the original ends a word."""
    read, breaks = [], set()
    for at, character in enumerate(text):
        form = unicodedata.normalize("NFKD", character).casefold()
        form = regex.sub(r"[\u0300-\u036f\p{Default_Ignorable_Code_Point}]", "", form)
        form = regex.sub(r"[\s_\p{Dash}]", " ", form)
        if read and ((not form and MARK.match(character)) or form == read[-1][0] == " "):
            for entry in read:
                entry[2] = at + 1 if entry[1] == read[-1][1] else entry[2]
            continue
        edges = {len(read), len(read) + len(form)}
        read += [[each, at, at + 1] for each in form]
        breaks |= set() if WORD.match(character) else edges
    return read, breaks


def loose_form(text):
    return "".join(entry[0] for entry in loose_characters(text)[0]).strip()


def loose_matches(text, forms, whole_words):
    """(start, end, form) of the leftmost and longest."""
    read, breaks = loose_characters(text)
    spelt, matches, resume = "".join(entry[0] for entry in read), [], 0

    def may_cut(at):
        is_mixed = at and regex.match(r"\d\p{L}|[\p{L}\p{M}]\d", spelt[at - 1 : at + 1])
        return not whole_words or at in breaks or is_mixed or not inside_word(spelt, at)

    for start in range(len(spelt)):
        here = [form for form in forms if spelt.startswith(form, start) and may_cut(start + len(form))]
        if here and start >= resume and may_cut(start):
            form = max(here, key=len)
            resume = start + len(form)
            matches.append((read[start][1], read[resume - 1][2], form))
    return leftmost_longest(matches)
