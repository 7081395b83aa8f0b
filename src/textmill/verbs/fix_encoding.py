"""The verb `fix_encoding`."""

import numpy as np
import pyarrow as pa

from textmill.columns import Strings
from textmill.columns.paths import Names
from textmill.jobs.tally import Tally
from textmill.matching.mojibake import possibly_damaged
from textmill.signatures import checked
from textmill.verbs.arguments import Data
from textmill.verbs.rewriting import Rewriting, rewrite


class FixEncoding(Rewriting):
    name = "fix_encoding"

    def rewrite(self, text: Strings, tally: Tally) -> Strings:
        import ftfy

        suspects, config = possibly_damaged(text), ftfy.TextFixerConfig(explain=False)
        repairs: dict[int, str] = {}
        cells = text.take(suspects).to_arrow(pa.large_binary()).to_pylist()
        for row, cell in zip(suspects.tolist(), cells, strict=True):
            try:
                damaged = (cell or b"").decode(errors="surrogatepass")
            except UnicodeDecodeError:  # These bytes are no text, so ftfy has no answer.
                continue
            if (repaired := ftfy.fix_encoding_and_explain(damaged, config).text) != damaged:
                repairs[row] = repaired
        if not repairs:
            return text
        tally.add(len(repairs))
        rows = np.fromiter(repairs, np.int64)
        _, starts, ends = text.slices(rows)
        return text.splice(rows, starts, ends, Strings.of(repairs.values()).slices())


@checked
def fix_encoding(data: Data, *, column: Names = None, into: Names = None) -> Data:
    """Repair mojibake: text that was decoded with the wrong encoding.

    The result is exactly that of `ftfy.fix_encoding`, which sees only the rows that may be damaged.

    Args:
        column: The text to work on; by default, every text in the frame, at any depth.
        into: A new column for each result, in place of rewriting the text.

    >>> tm.fix_encoding(pa.array(["cafÃ©", "NÃO é"])).to_pylist()
    ['café', 'NÃO é']
    """
    return rewrite(data, FixEncoding(), column, into)
