"""A slow twin of strip_html, written from the rules with regular expressions; and generated pages."""

import html
import re

from tests.oracles.entities import unescape

PARTS = [
    *"<<>>/= \n\"'-!?ab3é",
    *["<p>", "</p>", "<P", "<b>", "</b>", "<b", "<br>", "<td>", "</td>", "<zork>", "<x-y", "<o:p>"],
    *['="', "='", "<!--", "-->", "--!>", "<!doctype", "</", "&amp;", "&lt", "&#32;", "x" * 60],
    *["<script>", "</script>", "</SCRIPT", "<script/>", "<style>", "</style>", "<template>", "</template>"],
    *["<textarea>", "</textarea>", "<xmp>", "</xmp>"],
]
HARD_UNITS = [
    *["<", "<a ", "<!--a", "<script>", "<script><!--", "<a b='", '<a b=">" ', "</", "</ ", "<?", "<!"],
    *["<template>", "<title/>", "<p> ", "<x-", "<a:", "&", "<br>", "<b></b>", "<script><!--<script>"],
]

_BLANK = " \t\n\f\r"
_NAME = re.compile(rf"</?([a-z][\w-]*(?::[a-z][\w-]*)?)(?=[{_BLANK}/>])", re.I | re.A)
_VALUE = rf"""(?:"[^"]*"|'[^']*'|(?!["'])[^{_BLANK}>]*+)"""
_ATTRIBUTES = re.compile(
    rf"(?:[{_BLANK}/]|[^{_BLANK}/>][^{_BLANK}/>=]*+[{_BLANK}]*+(?:=[{_BLANK}]*+{_VALUE}|(?!=)))*+>"
)
_COMMENT = re.compile(r"<!--(?:-?>|.*?(?:--!?>|\Z))|<!doctype[^>]*>?", re.I | re.S)
_BOGUS = re.compile(r"<[!?][^>]*>|</(?![a-zA-Z3])[^<>]*>")
# Private characters stand for markup until the whitespace round it is settled.
_INLINE, _BLOCK, _CELL, _BREAK, _KEPT = "\ue000\ue001\ue002\ue003\ue004"
_MARKS = {"p": _BLOCK, "xmp": _BLOCK, "td": _CELL, "br": _BREAK}
_UNPARSED = ("script", "style", "title", "textarea", "xmp")
_KNOWN = {"a", "b", "template", *_MARKS, *_UNPARSED}


def _content_end(text, name, start):
    close = rf"</{name}[{_BLANK}/>]"
    if text[start - 2] == "/" and not re.match(f"[^<]*{close}", text[start:], re.I):
        return start
    state = "plain"
    for sign in re.finditer(rf"(?=({close}|<script[{_BLANK}/>]|<!--|-->))", text[start:], re.I):
        if sign[1][1] == "/":
            if state != "nested":
                return start + sign.start()
            state = "comment"
        elif name == "script":
            moves = {("plain", "<!"): "comment", ("comment", "<s"): "nested"}
            state = "plain" if sign[1] == "-->" else moves.get((state, sign[1][:2].lower()), state)
    return len(text)


def _decoded(text):
    """Whitespace that a reference stands for is text, and touches no boundary."""
    return unescape(text.replace("&#32;", _KEPT), "safe")


def _tokens(text):
    """Each is a tag's name (with `/` for an end tag) or None, and what it leaves."""
    at = plain = 0
    broken = False
    while (at := text.find("<", at)) >= 0:
        reach = (text + "<").index("<", at + 1) if broken else len(text)
        tag = _NAME.match(text, at)
        name = tag and tag[1].lower()
        if name and (name in _KNOWN or re.search("[:-]", name)) and not re.match(r"[A-Z].*:.{23}", tag[1]):
            token = _ATTRIBUTES.match(text, tag.end(), reach)
            broken |= not token
        else:
            name, token = None, _COMMENT.match(text, at) or _BOGUS.match(text, at, reach)
            broken |= not token and text[at + 1 : at + 2] in ("!", "?")
        if not token:
            at += 1
            continue
        yield None, _decoded(text[plain:at])
        opens, at = text[at + 1] != "/", token.end()
        yield name and "/" * (not opens) + name, _MARKS.get(name, _INLINE)
        if opens and name in _UNPARSED:
            start, at = at, _content_end(text, name, at)
            yield None, {"xmp": text[start:at], "textarea": _decoded(text[start:at])}.get(name, "")
        plain = at
    yield None, _decoded(text[plain:])


def strip(text):
    marked, depth = "", 0
    for name, piece in _tokens(text):
        marked += "" if depth else piece
        depth = max(depth + (name == "template") - (name == "/template"), 0)

    def settle(gap):
        at_edge = gap.start() == 0 or gap.end() == len(marked)
        if _BLOCK not in gap[0] and _CELL not in gap[0]:
            return gap[0].replace(_INLINE, "").replace(_BREAK, "" if at_edge else "\n")
        breaks = re.sub(f"[^{_BLOCK}{_BREAK}]", "", gap[0])
        return "" if at_edge else "\n" * (breaks.count(_BREAK) + breaks.startswith(_BLOCK)) or " "

    return re.sub(f"[{_BLANK}{_INLINE}-{_BREAK}]+", settle, marked).replace(_KEPT, " ")


def snippet(chance, words):
    """A paragraph of these words, a few of them in inline elements."""
    forms = ["<b>{}</b>", '<a href="https://example.org/p?id={1}&amp;x=1" rel="nofollow">{0}</a>', "{}<br>"]
    forms += ["<span class='c{1}'>{0}</span>", "<em>{}</em>", '<img src="/{1}.png" alt="a > b"> {0}']
    return "<p>{}</p>".format(
        " ".join(
            (chance.choice(forms) if chance.random() < 0.15 else "{}").format(
                html.escape(word), chance.randrange(10**6)
            )
            for word in words
        )
    )


def page(chance, words, blocks):
    """A well-formed page, in which whitespace or a block's boundary parts all words."""
    forms = ["{}", '<div class="row col-6" id="main">\n  {}\n</div>', "<ul>\n<li>{}</li>\n<li>{}</li></ul>"]
    forms += ["<table><tr><td>{}</td><td>{}</td></tr></table>", "<!-- {} -->", "<blockquote>{}</blockquote>"]
    forms += [
        "<script>if (a < b && c) write('{}');</script>",
        "<template>{}</template>",
        "<my-card>{}</my-card>",
    ]
    body = (
        chance.choice(forms).format(*(snippet(chance, chance.choices(words, k=20)) for _ in range(2)))
        for _ in range(blocks)
    )
    head = '<head><meta charset="utf-8"><title>A page</title><style>p > b { color: red }</style></head>'
    return f'<!DOCTYPE html>\n<html lang="en">{head}\n<body>' + "\n".join(body) + "</body></html>"


def words_by_selectolax(text):
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(text)
    tree.strip_tags(["script", "style", "title", "template"])
    return tree.text(separator=" ").split()
