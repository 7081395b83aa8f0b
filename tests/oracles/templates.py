"""The oracles for templates."""

import regex

from tests.oracles.keywords import WORD, inside_word


def fill(template, row):
    """The syntax "%name"."""

    def placeholder(at):
        """The name after a sign, None if it is unknown, and its end; or nothing if this is plain text."""
        if braced := regex.match(r"\{([^{}]*)\}", template, pos=at):
            return next(
                (name for name in (braced[1], braced[1].strip(" ")) if name in row), None
            ), braced.end()
        names = [
            name
            for name in row
            if template.startswith(name, at) and not inside_word(template, at + len(name))
        ]
        if names:
            return max(names, key=len), at + max(map(len, names))
        unknown = regex.match(rf"(?V1)\{{|[\p{{L}}_]{WORD.pattern[5:]}*", template, pos=at)
        return unknown and (None, unknown.end())

    out, at = "", 0
    while at < len(template):
        doubled = template.startswith("%%", at)
        found = template[at] == "%" and placeholder(at + 1 + doubled)
        name, end = found or (None, at + 1)
        out += template[at + 1 : end] if found and doubled else row[name] if name else template[at:end]
        at = end
    return out
