"""Time `seqkit lm` beside the `kenlm` package, and KenLM's lmplz if it is on the PATH.

    pip install kenlm treebank
    python tools/bench_lm.py [--words 5000000] [--memory 2G] [--train-only]

The texts are the Penn Treebank, and a larger one drawn from a word-level Markov chain with Zipf's law.
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import treebank
from measure import SEQKIT, compare, measure, print_table

KENLM = """import kenlm, sys
model = kenlm.Model(sys.argv[1])
print(sum(map(model.score, open(sys.argv[2], encoding="utf-8"))))"""


def write_synthetic(path, words, seed=0):
    """About three different n-grams of orders 1 to 5 for each word, as in running English."""
    rng = np.random.default_rng(seed)
    size = int(40 * words**0.5)  # Heaps' law
    letters = np.array(list("etaoinshrdlucmfwypvbgkqjxz"))
    spellings = dict.fromkeys("".join(rng.choice(letters, 2 + int(np.log(2 + n) / 1.8))) for n in range(size))
    spellings = np.array(list(spellings), object)

    def zipf(count):
        return (len(spellings) ** rng.random(count)).astype(np.int64) - 1

    followers = zipf(4 * len(spellings)).reshape(-1, 4)
    with open(path, "w") as file:
        for _ in range(words // 100_000):
            ids = zipf(100_000).reshape(20, -1)
            for previous, current in zip(ids, ids[1:], strict=False):  # noqa: RUF007 - rows change as we go
                follows = rng.random(len(current)) < 0.5
                current[follows] = followers[previous[follows], rng.integers(4, size=follows.sum())]
            file.writelines(" ".join(sentence) + "\n" for sentence in spellings[ids.T])


def run(folder, options):
    for part in ("train", "test"):  # lmplz refuses <unk> in a text
        (folder / f"{part}.txt").write_text(treebank.penn[part].replace("<unk>", "<rare>"))
    ptb, test, large = folder / "train.txt", folder / "test.txt", folder / "large.txt"
    write_synthetic(large, options.words)
    train = [*SEQKIT, "lm", "train", "--order=5", f"--memory={options.memory}"]
    measure([*train, test, folder / "warm.bin"])  # compiles the kernels
    training, scoring = [], {}
    for name, text, repeats in (("Penn Treebank", ptb, 3), (f"{options.words:,} words", large, 1)):
        arpa, binary = text.with_suffix(".arpa"), text.with_suffix(".bin")
        training.append([name, *measure([*train, text, arpa], repeats=repeats)])
        if shutil.which("lmplz"):
            peer = ["lmplz", "-o5", "-S", options.memory, "--text", text, "--arpa", folder / "peer.arpa"]
            training.append([f"{name}, lmplz", *measure(peer, repeats=repeats)])
        if options.train_only:
            continue
        measure([*SEQKIT, "lm", "copy", arpa, binary])
        for scored in (test, text):
            peer = measure([sys.executable, "-c", KENLM, arpa, scored], repeats=repeats)
            for model in (arpa, binary):
                ours = measure([*SEQKIT, "lm", "score", model, scored], repeats=max(2, repeats))
                scoring[f"{name}, {model.suffix[1:]}, {'test' if scored == test else 'training'} text"] = ours, peer
    print_table(["lm train --order 5", "wall s", "CPU s", "MB"], training)
    if scoring:
        print()
        compare("kenlm", scoring)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--words", type=int, default=5_000_000, help="size of the larger text")
    parser.add_argument("--memory", default="2G")
    parser.add_argument("--train-only", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch), parser.parse_args())
