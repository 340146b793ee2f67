"""Compare SVM training and prediction with scikit-learn's: time, memory and decision values.

    python tools/bench_classifiers.py [--examples N] [--new N] [--dim N] [--classes N]

The examples are overlapping Gaussian clouds. Whole processes are timed, and then prediction alone on one thread.
"""

import argparse
import pickle
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import SEQKIT, compare, measure, print_table
from threadpoolctl import threadpool_limits

from seqkit.classifiers.model import read_classifier
from seqkit.io.spreadsheet import write_sheet

PEER_TRAIN = """
import pickle, sys, numpy, sklearn.multiclass, sklearn.svm
data, model = numpy.loadtxt(sys.argv[1], delimiter=",", skiprows=1), sklearn.svm.SVC(C=10, gamma="auto")
if sys.argv[3] == "one-against-all":
    model = sklearn.multiclass.OneVsRestClassifier(model)
else:
    model.decision_function_shape = "ovo"
pickle.dump(model.fit(data[:, 1:], data[:, 0]), open(sys.argv[2], "wb"))
"""
PEER_PREDICT = """
import pickle, sys, numpy
data = numpy.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
print(*pickle.load(open(sys.argv[2], "rb")).predict(data[:, 1:]), sep="\\n")
"""


def write_clouds(path, count, centres, rng):
    labels = rng.integers(len(centres), size=count)
    values = centres[labels] + rng.normal(size=(count, centres.shape[1]))
    write_sheet(path, ["label", *(f"x{i}" for i in range(centres.shape[1]))], np.column_stack([labels, values]))


def cpu_timed(function, values):
    with threadpool_limits(1):
        start = time.process_time()
        return function(values), time.process_time() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name, default in {"examples": 3000, "new": 10000, "dim": 40, "classes": 10}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args, rng = parser.parse_args(), np.random.default_rng(0)
    centres = rng.normal(size=(args.classes, args.dim)) * 3 / np.sqrt(args.dim)
    cases, rows = {}, []
    with tempfile.TemporaryDirectory() as folder:
        train, new, ours, theirs = (Path(folder, name) for name in ("train.csv", "new.csv", "ours", "theirs"))
        write_clouds(train, args.examples, centres, rng)
        write_clouds(new, args.new, centres, rng)
        values = np.loadtxt(new, delimiter=",", skiprows=1)[:, 1:]
        for scheme in ("one-against-all", "one-against-one"):
            options = ["--scheme", scheme, "--no-standardise", "--sample", 0]
            cases[f"train, {scheme}"] = (
                measure([*SEQKIT, "classify", "train", *options, train, ours]),
                measure([sys.executable, "-c", PEER_TRAIN, train, theirs, scheme]),
            )
            cases[f"predict, {scheme}"] = (
                measure([*SEQKIT, "classify", "predict", ours, new]),
                measure([sys.executable, "-c", PEER_PREDICT, new, theirs]),
            )
            model, peer = read_classifier(ours), pickle.loads(theirs.read_bytes())
            (found, fast), (expected, slow) = cpu_timed(model.decide, values), cpu_timed(peer.decision_function, values)
            rows.append([scheme, len(model.vectors), fast, slow, slow / fast, f"{abs(found - expected).max():.0e}"])
    compare("scikit-learn", cases)
    print("\nOur training includes five more fits, for the posteriors. Decision values alone:\n")
    print_table(["", "vectors", "CPU s", "scikit-learn CPU s", "ratio", "largest difference"], rows)


if __name__ == "__main__":
    main()
