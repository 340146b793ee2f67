"""Time the series models: HMM training beside hmmlearn, and whole commands on the laser and ECG records.

usage: python tools/bench_series.py em [--scaling]      Baum-Welch from the same start, within one process
       python tools/bench_series.py commands CLASSICS   whole processes; the folder is that of egs/time-series
"""

import logging
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from hmmlearn.hmm import GaussianHMM
from measure import SEQKIT, compare, measure, print_table
from threadpoolctl import threadpool_limits

from seqkit.series import HMM

ITERATIONS = 10
CASES = [  # sequences, samples in each, dimensions, options
    (1, 200, 1, {"states": 2}),
    (1, 1000, 3, {"states": 4, "covariance_type": "full"}),
    (1, 1000, 3, {"states": 32}),
    (500, 20, 3, {"states": 4}),
    (100, 60, 13, {"states": 3, "topology": "left-to-right"}),
    (100, 60, 13, {"states": 10, "topology": "left-to-right"}),
    (1, 200_000, 1, {"states": 2}),
    (1, 50_000, 3, {"states": 8, "covariance_type": "full"}),
    (10, 1000, 39, {"states": 8, "covariance_type": "full"}),
    (1, 5000, 13, {"states": 64}),
]
PEER = """
import sys, numpy
from hmmlearn.hmm import GaussianHMM
GaussianHMM(4, n_iter=20, tol=0, random_state=0).fit(numpy.loadtxt(sys.argv[1])[:, None])
"""


def regimes(sequences, samples, dim, options):
    """Data that moves among as many Gaussians as the model has states."""
    rng, states = np.random.default_rng(0), options["states"]
    if options.get("topology"):
        path = np.sort(rng.integers(states, size=(sequences, samples))).ravel()
    else:
        path = np.repeat(rng.integers(states, size=sequences * samples // 5), 5)
    return rng.normal(size=(states, dim))[path] * 2 + rng.normal(size=(len(path), dim)), [samples] * sequences


def peer_of(start, implementation):
    """hmmlearn's model with the same parameters, and without its prior on the covariances."""
    full = start.covariance_type == "full"
    peer = GaussianHMM(start.states, start.covariance_type, covars_prior=0, n_iter=ITERATIONS, tol=-np.inf)
    peer.set_params(init_params="", implementation=implementation)
    peer.startprob_, peer.transmat_, peer.means_ = start.initial, start.transitions, start.means[:, 0]
    peer.covars_ = start.covariances[:, 0] if full else np.diagonal(start.covariances[:, 0], axis1=1, axis2=2)
    return peer


def fastest(build, train):
    """The least CPU time of a few runs, as many as fit into half a second, and the trained model."""
    times = []
    while sum(times) < 0.5 and len(times) < 20:
        model, start = build(), time.process_time()
        train(model)
        times.append(time.process_time() - start)
    return min(times), model


def em_row(case, implementation):
    (values, lengths), options = regimes(*case), case[3]

    def start():
        model = HMM(**options, num_iters=0, tolerance=0, pseudo_count=0).fit(values, lengths)
        model.num_iters = ITERATIONS
        return model

    start().fit(values, lengths, warm_start=True)  # loads the kernels
    ours, model = fastest(start, lambda model: model.fit(values, lengths, warm_start=True))
    theirs, peer = fastest(lambda: peer_of(start(), implementation), lambda peer: peer.fit(values, lengths))
    difference = np.abs(np.array(model.history) - peer.monitor_.history).max() / len(values)
    name = ", ".join(str(value) for value in options.values())
    return [f"{case[0]} x {case[1]} x {case[2]}", name, 1000 * ours, 1000 * theirs, theirs / ours, f"{difference:.0e}"]


def em(implementation):
    logging.disable(logging.WARNING)
    header = ["sequences x samples x dimensions", "states", "CPU ms", "hmmlearn", "ratio", "nats a sample apart"]
    with threadpool_limits(1):
        print_table(header, [em_row(case, implementation) for case in CASES])


def commands(classics, work):
    laser, ecg, model = work / "laser.txt", classics / "ecg-mitdb100-mlii.txt", work / "model"
    np.savetxt(laser, np.loadtxt(classics / "santafe-laser.txt")[:3000], "%d")
    train = [*SEQKIT, "series", "train"]
    pairs = {}
    for name, data in (("laser, 3,000", laser), ("ECG, 108,000", ecg)):
        ours = measure([*train, "--num-iters=20", "--tolerance=0", data, model], repeats=3)
        pairs[f"HMM, {name}"] = ours, measure([sys.executable, "-c", PEER, data], repeats=2)
    compare("hmmlearn", pairs)
    rows = [["kde-hmm, laser", *measure([*train, "--kind=kde-hmm", laser, model], repeats=2)]]
    for kind in ("ar", "ar-hmm", "hsmm", "kde-mm", "kde-hmm"):
        rows.append([f"{kind}, ECG", *measure([*train, "--kind", kind, ecg, model])])
    rows.append(["scoring that", *measure([*SEQKIT, "series", "score", model, ecg])])
    print_table(["", "wall s", "CPU s", "MB"], rows)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["em"] | ["em", "--scaling"]:
            em("scaling" if sys.argv[2:] else "log")
        case ["commands", folder]:
            with tempfile.TemporaryDirectory() as scratch:
                commands(Path(folder), Path(scratch))
        case _:
            sys.exit(__doc__)
