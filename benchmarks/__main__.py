"""Run the benchmarks: python -m benchmarks [SUITE ...] [--data FOLDER] [--quick]"""

import argparse
from importlib import import_module

from benchmarks.corpora import Corpora

SUITES = ["targets", "matrix", "spark", "command_line"]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; by default, all")
parser.add_argument("--data", help="the folder of public corpora; without it, text is generated")
parser.add_argument("--quick", action="store_true", help="small inputs, to check the answers")
parser.add_argument("--chart", metavar="PNG", help="draw the ratios of the suite 'targets'")
options = parser.parse_args()
if unknown := set(options.suites) - set(SUITES):
    parser.error(f"no such suite: {', '.join(unknown)}")

corpora = Corpora(options.data)
for suite in options.suites or SUITES:
    report = import_module(f"benchmarks.{suite}").run(corpora, options.quick)
    if suite == "targets" and options.chart:
        import_module("benchmarks.chart").draw(report.rows, options.chart)
