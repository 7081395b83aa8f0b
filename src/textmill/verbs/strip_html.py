"""The verb `strip_html`."""

from textmill.columns import Strings
from textmill.columns.paths import Names
from textmill.jobs.tally import Tally
from textmill.matching.markup import find_markup
from textmill.signatures import checked
from textmill.verbs.arguments import Data
from textmill.verbs.rewriting import Rewriting, rewrite


class StripHtml(Rewriting):
    name = "strip_html"

    def rewrite(self, text: Strings, tally: Tally) -> Strings:
        found, seen = find_markup(text)
        tally.add(len(found))
        return text.splice(found.rows, found.starts, found.ends, seen) if len(found) else text


@checked
def strip_html(data: Data, *, column: Names = None, into: Names = None) -> Data:
    r"""Remove HTML tags, and leave the text that a reader would see.

    Scripts, styles and comments go, entities are decoded, and blocks are parted by a line break.
    What only looks like a tag stays.

    Args:
        column: The text to work on; by default, every text in the frame, at any depth.
        into: A new column for each result, in place of rewriting the text.

    >>> tm.strip_html(pa.array(["<p>Fish &amp; <b>chips</b></p><p>List<String></p>"])).to_pylist()
    ['Fish & chips\nList<String>']
    """
    return rewrite(data, StripHtml(), column, into)
