"""The oracles for keywords."""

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
