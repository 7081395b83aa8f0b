"""What `pattern` should find, and what a finder does find: for each text, a list of (start, end)."""

import re

import pyarrow as pa

import textmill as tm


def by_re(regex, texts, group=0):
    return [[match.span(group) for match in re.finditer(regex, text) if match[group]] for text in texts]


def found_by(finder, texts):
    rows = tm.find(pa.array(texts, pa.string()), finder).to_pylist()
    return [[(match["start"], match["end"]) for match in row] for row in rows]
