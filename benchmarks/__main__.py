"""Run the benchmarks: python -m benchmarks [SUITE ...] [--data FOLDER] [--quick]"""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.corpora import Corpora

SUITES = sorted(
    path.stem
    for path in Path(__file__).parent.glob("[a-z]*.py")
    if "\ndef run(corpora" in path.read_text("utf-8")
)

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; by default, all")
parser.add_argument("--data", help="the folder of public corpora; without it, text is generated")
parser.add_argument("--quick", action="store_true", help="small inputs, to check the answers")
options = parser.parse_args()
if unknown := set(options.suites) - set(SUITES):
    parser.error(f"no such suite: {', '.join(unknown)}")

corpora = Corpora(options.data)
for suite in options.suites or SUITES:
    import_module(f"benchmarks.{suite}").run(corpora, options.quick)
