"""`seqkit classify`. Both sides fit posteriors by five-fold cross-validation."""

from functools import partial

import numpy as np

from cases import Case
from seqkit.io.spreadsheet import write_sheet

CLASSES, DIM = 10, 40


def clouds(count, inputs, out):
    """Examples from Gaussian clouds that overlap."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(CLASSES, DIM)) * 3 / np.sqrt(DIM)
    labels = np.arange(max(inputs.amount(count), 10 * CLASSES)) % CLASSES
    values = centres[labels] + np.random.default_rng(count).normal(size=(len(labels), DIM))
    write_sheet(out, ["label", *(f"x{i}" for i in range(DIM))], np.column_stack([labels, values]))


def training(scheme, variant):
    peers = {"scikit-learn": f"peers/sklearn_svm.py {scheme} @examples.csv out"}
    return Case(
        f"classify train --scheme {scheme} @examples.csv out", "1,000 of 10 classes", peers, variant, wraps=True
    )


INPUTS = {"examples.csv": partial(clouds, 1000), "new.csv": partial(clouds, 10_000)}
SHARED = {
    "svm.mdl": "seqkit classify train --scheme one-against-one @examples.csv @@",
    "svm.pickle": "peers/sklearn_svm.py one-against-one @examples.csv @@",
}
CASES = [
    training("one-against-all", ""),
    training("one-against-one", "(pairs)"),
    Case(
        "classify predict @svm.mdl @new.csv out",
        "10,000 examples",
        {"scikit-learn": "peers/sklearn_svm.py predict @new.csv @svm.pickle"},
    ),
]
