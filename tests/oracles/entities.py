"""The oracles for entities."""

from html.entities import html5

import regex


def unescape(text, mode):
    """The modes "safe" and "html5"."""

    def character(number):
        if number == 0 or number > 0x10FFFF:
            return "\ufffd"
        return (bytes([number]).decode("cp1252", "ignore") if 0x80 <= number <= 0x9F else "") or chr(number)

    def numbers(match):
        run = "".join(
            character(int(each[1:], 16) if each[0] in "xX" else int(each)) for each in match.captures(1)
        )
        if mode == "safe":
            return run.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return regex.sub("[\ud800-\udfff]", "\ufffd", run)

    def decode(match):
        if match[1]:
            return numbers(match)
        name = next(
            (match[2][:size] for size in range(len(match[2]), 0, -1) if match[2][:size] in html5), None
        )
        following = text[match.start(2) + len(name or "") :][:1]
        if name is None or (
            mode == "safe" and not name.endswith(";") and regex.match("[a-zA-Z0-9=]", following)
        ):
            return match[0]
        return html5[name] + match[2][len(name) :]

    return regex.sub(r"(?:&#([0-9]+|[xX][0-9a-fA-F]+);?)+|&([a-zA-Z0-9]+;?)", decode, text)
