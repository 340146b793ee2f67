"""usage: split.py RECORD PREFIX

Write the first 3,000 samples to PREFIX-train.txt and the next 3,000 to PREFIX-test.txt. Both records are whole
numbers, so noise one step wide is added: only then do the densities of different models measure the same thing.
"""

import sys

import numpy as np

from seqkit.io.text import write_lines

SAMPLES = 6000


def read(path):
    if path.endswith(".npy"):
        return np.load(path).ravel()
    if path.endswith(".dat"):  # PhysioNet's format 212: three bytes hold a 12-bit sample of each of two leads
        low, high, _ = np.fromfile(path, np.uint8, 3 * SAMPLES).reshape(-1, 3).T.astype(int)
        return low + 256 * (high & 15)
    return np.loadtxt(path)


if __name__ == "__main__":
    record, prefix = sys.argv[1:]
    if len(values := read(record)) < SAMPLES:
        sys.exit(f"{record} has {len(values)} samples, and {SAMPLES} are needed")
    values = values[:SAMPLES] + np.random.default_rng(0).uniform(-0.5, 0.5, SAMPLES)
    for part, half in zip(("train", "test"), np.split(values, 2), strict=True):
        write_lines(f"{prefix}-{part}.txt", map(repr, half.tolist()))
