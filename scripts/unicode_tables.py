"""Write src/textmill/kernels/unicode.json from the Unicode data in the `regex` package.

Run it to move to a newer Unicode: python scripts/unicode_tables.py
"""

import json
from importlib.metadata import metadata
from pathlib import Path

import numpy as np
import regex
from regex._regex import fold_case

from textmill.kernels import characters

SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar", "Tibetan"]
JOINERS = ["CR", "Extend", "ZWJ", "SpacingMark", "Prepend", "Regional_Indicator", "L", "V", "T"]


def any_of(prefix, values):
    return "".join(rf"\p{{{prefix}={value}}}" for value in values)


PATTERNS = {
    characters.WORD: r"[[\p{L}\p{M}\p{N}_]--[\ufe00-\ufe0f\u20e3]]",
    characters.MARK: r"\p{M}",
    # Signs that only Han and kana share, such as the long vowel mark, count as theirs.
    characters.UNSPACED: rf"[{any_of('sc', SCRIPTS)}[[{any_of('scx', SCRIPTS[:3])}]--\p{{scx=Latin}}]]",
    characters.SPACE: r"\p{White_Space}",
    characters.ALPHABETIC: r"[\p{L}\p{M}]",
    characters.DECIMAL: r"\p{Nd}",
    characters.CAPITAL: r"[\p{Lu}\p{Lt}]",
    characters.JOINER: rf"[{any_of('GCB', JOINERS)}\p{{InCB=Linker}}]",
}


def main():
    everything = "".join(map(chr, range(characters.CODE_POINTS)))
    flags = np.zeros(len(everything), int)
    for flag, pattern in PATTERNS.items():
        for match in regex.finditer(f"(?V1){pattern}+", everything):
            flags[match.start() : match.end()] |= flag
    run_starts = np.flatnonzero(np.diff(flags, prepend=-1))

    # `regex` leaves "I" alone, since Turkish folds it differently.
    folded = fold_case(regex.IGNORECASE | regex.UNICODE, everything).replace("I", "i")
    steps = np.array([ord(new) - ord(old) for old, new in zip(everything, folded, strict=True)])

    version = regex.search(r"supports Unicode ([\d.]+\d)", metadata("regex")["Description"])[1]
    tables = {
        "source": f"Unicode Character Database {version}, (c) Unicode, Inc., under the Unicode License v3",
        "run_flags": flags[run_starts].tolist(),
        "run_lengths": np.diff(run_starts, append=len(flags)).tolist(),
        "folded": np.flatnonzero(steps).tolist(),
        "fold_steps": steps[steps != 0].tolist(),
    }
    lines = ",\n".join(
        f'"{name}":{json.dumps(table, separators=(",", ":"))}' for name, table in tables.items()
    )
    Path(characters.__file__).with_name("unicode.json").write_text(f"{{\n{lines}\n}}\n")


if __name__ == "__main__":
    main()
