"""The oracles for spans."""

import hashlib
import hmac

import regex

from tests.oracles.keywords import splice


def offset(text, at, unit):
    """A place given in code points, in another unit."""
    before = text[:at]
    return {
        "codepoint": at,
        "utf16": len(before.encode("utf-16-le")) // 2,
        "byte": len(before.encode()),
        "grapheme": len(regex.findall(r"\X", before)),
    }[unit]


def mask(text, spans, styles):
    """`spans` are (start, end, label); `styles` maps a label to (name, arguments)."""
    groups = []
    for span in sorted(span for span in spans if span[1] > span[0] and styles[span[2]][0] != "keep"):
        if groups and span[0] < max(end for _, end, _ in groups[-1]):
            groups[-1].append(span)
        else:
            groups.append([span])
    edits, numbers = [], {}
    for group in groups:
        start, end = group[0][0], max(end for _, end, _ in group)
        label = min(group, key=lambda span: (span[0] - span[1], span[0], span[2]))[2]
        (name, arguments), hidden = styles[label], text[start:end]
        if name == "stars":
            first, last = arguments.get("keep_first", 0), arguments.get("keep_last", 0)
            if len(set(group)) == 1 and len(hidden) > first + last:
                start, end = start + first, end - last
            piece = arguments.get("char", "*") * (end - start)
        elif name == "numbered":
            seen = numbers.setdefault(label, {})
            piece = f"<{label}_{seen.setdefault(hidden, len(seen) + 1)}>"
        elif name == "hashed":
            piece = (
                f"<{label}_{hmac.new(arguments['key'], hidden.encode(), hashlib.sha256).hexdigest()[:16]}>"
            )
        else:
            piece = f"<{label}>"
        edits.append((start, end, piece))
    return splice(text, edits)


def span_table(rows, unit):
    """A record for each span of each `(text, spans)`, with its offsets in this unit."""
    return [
        {"id": index, "start": offset(text, start, unit), "end": offset(text, end, unit), "label": label}
        for index, (text, spans) in enumerate(rows)
        for start, end, label in spans
    ]
