"""Time `seqkit mers simplify` on an n-gram model and on sparse chains, the latter beside SciPy's eigensolver.

    python tools/bench_mers.py [--states N] [--shapes random,banded,local] [LM]

Each state has four moves with random probabilities: to any state, a few states ahead round a ring, or to its
neighbours and itself. The last two mix too slowly for the eigensolver, which is not run on them.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import SEQKIT, measure, print_table
from scipy.io import mmwrite
from scipy.sparse import csr_array

STEPS = {"banded": [1, 2, 3, 7], "local": [-1, 0, 1, 2]}


def write_chain(path, states, shape):
    rng, source = np.random.default_rng(0), np.arange(states).repeat(4)
    if shape == "random":
        steps = np.column_stack([np.ones(states, int), rng.integers(states, size=(states, 3))]).ravel()
    else:
        steps = np.tile(STEPS[shape], states)
    probabilities = rng.dirichlet(np.ones(4), states).ravel()
    with open(path, "wb") as file:
        mmwrite(file, csr_array((probabilities, (source, (source + steps) % states))), symmetry="general")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lm", nargs="?", help="an ARPA model")
    parser.add_argument("--states", type=int, default=1_000_000)
    parser.add_argument("--shapes", default="random", help="of the chains")
    args = parser.parse_args()
    simplify, peer, rows = [*SEQKIT, "mers", "simplify"], Path(__file__).with_name("peers") / "scipy_mers.py", []
    with tempfile.TemporaryDirectory() as folder:
        chain, out, lm = (Path(folder, name) for name in ("chain.mtx", "out.mtx", "out.arpa"))
        if args.lm:
            for options in ("--alpha 1.2 --mode stationary", "--divergence 2", "--alpha 1.05", "--alpha 1.2"):
                rows.append([f"LM, {options}", *measure([*simplify, *options.split(), args.lm, lm], repeats=2)])
            sample = [*SEQKIT, "lm", "sample", "--length", 15, "--count", 1000, lm]
            rows.append(["1,000 sentences of 15 words", *measure(sample, repeats=2)])
        for shape in filter(None, args.shapes.split(",")):
            write_chain(chain, args.states, shape)
            rows.append([f"{shape} chain", *measure([*simplify, "--alpha", 2, chain, out])])
            if shape == "random":
                rows.append([f"{shape} chain, SciPy", *measure([sys.executable, peer, 2, chain, out])])
    print_table(["", "wall s", "CPU s", "MB"], rows)


if __name__ == "__main__":
    main()
