"""Time word clustering and random fields on the Penn Treebank.

    pip install treebank
    python tools/bench_trf.py [--num-iters 20000] [--model trf.mdl]

The whole schedule takes about seven CPU minutes. Every figure includes start-up, and the cost of a sampled word
includes finding the features and updating their weights. SEQKIT_THREADS=1 gives the figures for one core.
"""

import argparse
import re
import tempfile
from pathlib import Path

import treebank
from measure import SEQKIT, measure, print_table

LM = [*SEQKIT, "lm"]
COPIES = 10  # of the corpus in the large text that is scored


def run(folder, options):
    train, test, large, small = (folder / f"{name}.txt" for name in ("train", "test", "large", "small"))
    train.write_text(treebank.penn["train"])
    test.write_text(treebank.penn["test"])
    large.write_text(COPIES * "".join(treebank.penn[part] for part in ("train", "valid", "test")))
    small.write_text(treebank.penn["test"][:5000])
    classes, model, log = folder / "classes.txt", options.model or folder / "trf.mdl", folder / "log"
    measure([*LM, "train-trf", "--num-iters=1", small, folder / "warm.mdl"])  # compiles the kernels

    rows = [["lm classes", *measure([*LM, "classes", "--min-count=1", train, classes], repeats=2), ""]]
    if not options.model:
        settings = "--min-count=1", f"--classes={classes}", f"--num-iters={options.num_iters}"
        with open(log, "w") as messages:
            cost = measure([*LM, "train-trf", *settings, train, model], stderr=messages)
        words = int(re.search(r"drew (\d+) words", log.read_text())[1])
        rate = f"{1e6 * cost.cpu / words:.1f} CPU microseconds a sampled word"
        rows.append([f"lm train-trf, {options.num_iters:,} iterations", *cost, rate])
    for text in (test, large):
        sentences = text.read_text().count("\n")
        cost = measure([*LM, "score", model, text], repeats=2)
        rows.append([f"lm score, {sentences:,} sentences", *cost, f"{sentences / cost.cpu:,.0f} a CPU second"])
    print_table(["", "wall s", "CPU s", "MB", ""], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--num-iters", type=int, default=20_000)
    parser.add_argument("--model", help="score with this model, and train none")
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch), parser.parse_args())
