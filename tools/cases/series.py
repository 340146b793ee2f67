"""`seqkit series`."""

from functools import partial

import numpy as np

from cases import Case


def regimes(samples, inputs, out):
    """A noisy oscillation whose level moves among four."""
    rng, samples = np.random.default_rng(0), max(inputs.amount(samples), 200)
    level = 3 * rng.integers(4, size=samples // 50).repeat(50)
    np.savetxt(out, level + np.sin(0.7 * np.arange(len(level))) + 0.3 * rng.normal(size=len(level)), "%.4f")


def takes(inputs, out):
    """Takes of one smooth movement in 13 dimensions, each at its own pace."""
    rng = np.random.default_rng(0)
    shape, lengths = rng.normal(size=(6, 13)), rng.integers(45, 65, max(inputs.amount(10), 3))
    paths = [np.cos(np.outer(np.linspace(0, np.pi, frames), np.arange(6))) @ shape for frames in lengths]
    np.savez(out, *(path + 0.1 * rng.normal(size=path.shape) for path in paths))


def training(kind, options, data, usual, peers=None):
    return Case(f"series train --kind {kind} {options} @{data} out", usual, peers or {}, f"--kind {kind}")


def hmmlearn(task, model="@series.pickle"):
    return {"hmmlearn": f"peers/hmmlearn_hmm.py {task} {model}"}


LONG = "100,000 samples"
INPUTS = {"series.txt": partial(regimes, 100_000), "short-series.txt": partial(regimes, 1000), "takes.npz": takes}
SHARED = {
    "series.mdl": "seqkit series train --states 4 @series.txt @@",
    "series.pickle": "peers/hmmlearn_hmm.py fit @series.txt @@",
}
HMM = "--states 4 --num-iters 20 --tolerance 0"
CASES = [
    training("hmm", HMM, "series.txt", LONG, hmmlearn("fit @series.txt", "out")),
    training("hsmm", HMM, "short-series.txt", "1,000 samples"),
    training("ar", "--order 10", "series.txt", LONG),
    training("kde-hmm", "--order 2 --states 4", "short-series.txt", "1,000 samples"),
    training("intermediate", "", "takes.npz", "10 takes"),
    training("gpdm", "", "takes.npz", "10 takes"),
    Case("series score @series.mdl @series.txt", LONG, hmmlearn("score @series.txt")),
    Case("series states @series.mdl @series.txt out", LONG, hmmlearn("predict @series.txt")),
    Case("series sample --length #100000 @series.mdl out.txt", LONG, hmmlearn("sample #100000")),
]
