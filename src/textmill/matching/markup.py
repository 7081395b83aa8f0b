"""Find the markup in HTML, and what a reader sees in its place."""

from functools import cache

import numpy as np

from textmill import kernels
from textmill.columns import Ints, Slices, Strings
from textmill.matching.entities import new_memo, reference_tables, unpacked
from textmill.matching.matches import Matches
from textmill.matching.prefixes import prefixes

BLOCKS = """
    address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption
    figure footer form frameset h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li listing main menu nav
    ol optgroup option p pre search section summary table tbody tfoot thead tr ul
"""
INLINES = """
    a abbr area audio b base bdi bdo button canvas cite code col colgroup data datalist del dfn em embed i
    iframe img input ins kbd label link map mark meta meter noscript object output picture progress q rp rt
    ruby s samp select selectedcontent slot small source span strong sub sup time track u var video wbr
"""
OBSOLETE = """
    acronym applet basefont bgsound big blink command content font frame image isindex keygen marquee
    menuitem multicol nextid nobr noembed noframes param rb rtc shadow spacer strike tt
"""
SVG = """
    altglyph altglyphdef altglyphitem animate animatecolor animatemotion animatetransform circle clippath
    cursor defs desc discard ellipse feblend fecolormatrix fecomponenttransfer fecomposite feconvolvematrix
    fediffuselighting fedisplacementmap fedistantlight fedropshadow feflood fefunca fefuncb fefuncg fefuncr
    fegaussianblur feimage femerge femergenode femorphology feoffset fepointlight fespecularlighting
    fespotlight fetile feturbulence filter foreignobject g glyph glyphref hkern line lineargradient marker
    mask metadata mpath path pattern polygon polyline radialgradient rect set stop svg switch symbol text
    textpath tref tspan use view vkern
"""
MATHML = """
    annotation maction maligngroup malignmark math menclose merror mfenced mfrac mglyph mi mlabeledtr
    mlongdiv mmultiscripts mn mo mover mpadded mphantom mprescripts mroot mrow ms mscarries mscarry msgroup
    msline mspace msqrt msrow mstack mstyle msub msubsup msup mtable mtd mtext mtr munder munderover none
    semantics
"""


@cache
def _elements() -> Ints:
    kinds = kernels.elements
    groups = {
        kinds.INLINE: INLINES + OBSOLETE + SVG + MATHML,
        kinds.BLOCK: BLOCKS,
        kinds.CELL: "td th",
        kinds.BREAK: "br",
        kinds.TEMPLATE: "template",
        kinds.HIDDEN: "style title",
        kinds.SCRIPT: "script",
        kinds.ESCAPABLE: "textarea",
        kinds.LITERAL: "plaintext xmp",
    }
    by_name = {name: kind for kind, names in groups.items() for name in names.split()}
    names, table = Strings.of(by_name), np.zeros(2 << kinds.SLOT_BITS, np.int64)
    kinds.index_elements(names.data, names.offsets, np.array([*by_name.values()], np.int64), table)
    return table


def find_markup(text: Strings) -> tuple[Matches, Slices]:
    """Markup and references, and the text that stands for each."""
    signs = prefixes(b"<", b"&").positions(text.data)
    tables = _elements(), *reference_tables()
    found = Matches.record(
        len(signs), kernels.markup.find_markup, *tables, text.data, text.offsets, signs, new_memo()
    )
    return found, unpacked(found.ids)
