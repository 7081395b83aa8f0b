"""Plain Python for each job: the answers that the benchmarks check against, and the loops that they time."""

import regex

#: How many rows of a result are compared with these.
CHECKED = 300
NAIVE_PATTERNS = {
    "mentions": r"@[a-zA-Z0-9_]{1,15}",
    "hashtags": r"#\w+",
    "cashtags": r"\$[a-zA-Z]{1,6}",
    "urls": r"https?://\S+",
}

_WORD = r"[[\p{L}\p{M}\p{N}_]--[\ufe00-\ufe0f\u20e3]]"
_UNSPACED = r"[\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{Hang}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
_INSIDE_WORD = regex.compile(
    rf"(?V1)(?<={_WORD})(?=[{_WORD}&&\p{{M}}])|(?<=[{_WORD}--{_UNSPACED}])(?=[{_WORD}--{_UNSPACED}])"
)


class Keywords:
    def __init__(self, dictionary, whole_words=True, ignore_case=False, any_whitespace=False, loose=False):
        """`loose` is only as loose as the benchmarks' first rows need."""
        ignore_case = ignore_case or loose
        self._whole_words, self._ignore_case, self._any_whitespace = whole_words, ignore_case, any_whitespace
        self._values = {self._normal(key): value for key, value in dictionary.items()}
        self._longest = max(map(len, dictionary)) + 8 * any_whitespace

    def _normal(self, text):
        text = text.lower() if self._ignore_case else text
        return regex.sub(r"\s+", " ", text) if self._any_whitespace and not text.isalnum() else text

    def matches(self, text):
        inside = {match.start() for match in _INSIDE_WORD.finditer(text)} if self._whole_words else ()
        start = 0
        while start < len(text):
            ends = () if start in inside else range(min(start + self._longest, len(text)), start, -1)
            end = next(
                (end for end in ends if end not in inside and self._normal(text[start:end]) in self._values),
                None,
            )
            if end:
                yield start, end, self._values[self._normal(text[start:end])]
            start = end or start + 1

    def replace(self, text):
        return splice(text, self.matches(text))


def splice(text, edits):
    parts, at = [], 0
    for start, end, piece in edits:
        parts += text[at:start], piece
        at = end
    return "".join(parts) + text[at:]


def star(text, spans):
    """The loop that people write. Stars keep the length, so the order of the spans does not matter."""
    for span in spans:
        start, end = span["start"], span["end"]
        text = text[:start] + "*" * (end - start) + text[end:]
    return text
