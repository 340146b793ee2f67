"""Time `seqkit causal` on long streams, from text files, and compare CSSR with that of the Python package emic.

    python tools/bench_causal.py [--symbols N] [--max-length L] [--emic PYTHON]

PYTHON is an interpreter that can import emic. The comparison is on a tenth of the symbols.
"""

import argparse
import json
import subprocess
import tempfile
from pathlib import Path

from measure import SEQKIT, compare, measure, print_table

EXAMPLE = Path(__file__).parents[1] / "egs" / "causal-states"
EMIC = """
import sys
from emic.inference import CSSR, CSSRConfig
CSSR(CSSRConfig(max_history=int(sys.argv[2]), significance=0.001)).infer(list(open(sys.argv[1]).read().strip()))
"""


def causal(*arguments):
    return [*SEQKIT, "causal", *map(str, arguments)]


def states(model):
    return json.loads(subprocess.check_output([*SEQKIT, "info", "--json", model]))["states"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--symbols", type=int, default=10_000_000)
    parser.add_argument("--max-length", type=int, default=8)
    parser.add_argument("--emic", metavar="PYTHON")
    args, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        even, spaced, flip, small, model = (Path(folder, name) for name in ("even", "spaced", "flip", "small", "mdl"))
        measure(causal("sample", "--length", args.symbols, EXAMPLE / "even.txt", even))
        measure(causal("sample", "--length", args.symbols, "--noise", 0.05, EXAMPLE / "flip.txt", flip))
        spaced.write_text(" ".join(even.read_text()))
        small.write_text(even.read_text()[: args.symbols // 10])

        def train(data, kind="cssr"):
            return measure(causal("train", "--kind", kind, "--max-length", args.max_length, data, model), repeats=3)

        for name, data, kind in [
            ("cssr, noisy flip process", flip, "cssr"),
            ("rcs, noisy flip process", flip, "rcs"),
            *((f"{kind}, even process", even, kind) for kind in ("chain", "vlmm", "ctw")),
            ("cssr, even process with spaces", spaced, "cssr"),
            ("cssr, even process", even, "cssr"),
        ]:
            rows.append([f"train {name}", *train(data, kind), states(model)])
        rows.append(["score with the last", *measure(causal("score", model, even), repeats=3), ""])
        rows.append(
            ["sample from the last", *measure(causal("sample", "--length", args.symbols, model), repeats=3), ""]
        )
        print_table(["", "wall s", "CPU s", "MB", "states"], rows)
        if args.emic:
            print()
            peer = measure([args.emic, "-c", EMIC, small, args.max_length])
            compare("emic", {f"cssr, {args.symbols // 10:,} symbols": (train(small), peer)})


if __name__ == "__main__":
    main()
