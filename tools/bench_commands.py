"""Time every command on a small input, a usual one and ten times that, beside the fastest peer that runs here.

    python tools/bench_commands.py --kaldi-run work/librispeech/kaldi CORPUS WORK
    python tools/bench_commands.py --only 'feats|table copy' --size usual --full CORPUS WORK

CORPUS has train/ and test/ with 16 kHz WAV files and no segments, lexicon.txt, and lm.arpa or lm.arpa.gz. WORK keeps
the inputs and the latest figures, so a run may measure a part and still print the whole. The cases are in tools/cases.
Peers come from the PATH, KALDI_BIN and this Python, and one that is absent or fails is left out with a warning.
"""

import argparse
import re
import sys
from pathlib import Path

import cases
from timing import report
from timing.runs import Bench
from timing.workspace import SIZES, Workspace


def parse():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--kaldi-run", type=Path, help="Kaldi's models of CORPUS, as bench_recipe.py leaves them")
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases whose names begin so")
    parser.add_argument("--size", action="append", choices=SIZES, help="may be repeated [all]")
    parser.add_argument("--side", action="append", choices=Bench.SIDES, help="likewise; the rest keep their figures")
    parser.add_argument(
        "--patience",
        type=float,
        default=0.5,
        help="Python and peers get the large input only if the usual one took fewer seconds [%(default)s]",
    )
    parser.add_argument("--prepare", action="store_true", help="only make the inputs")
    parser.add_argument("--print", action="store_true", help="only print the figures that WORK has")
    parser.add_argument("--full", action="store_true", help="print every figure, in a row for each size")
    return parser.parse_args()


def main():
    args = parse()
    everything, rules = cases.load()
    bench = Bench(Workspace(args.work, rules, {"corpus": args.corpus, "kaldi": args.kaldi_run}), args.patience)
    chosen = [case for case in everything if re.match(args.only, case.name)]
    sizes, sides = [size for size in SIZES if size in (args.size or SIZES)], args.side or Bench.SIDES
    for case in () if args.print else chosen:
        (bench.prepare if args.prepare else bench.run)(case, sizes, sides)
    if not args.prepare:
        (report.print_full if args.full else report.print_summary)(chosen, bench.results)
    problems = bench.failures + [f"`seqkit {name}` has no case in tools/cases" for name in cases.uncovered(everything)]
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main()
