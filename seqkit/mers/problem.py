"""What every kind of model offers to be simplified. Rates are in nats here, and in bits in what is reported."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath

METHODS = ("mers", "temperature", "threshold")
MIN_ALPHA, MAX_ALPHA = 0.01, 10_000.0
LEAST_PROBABILITY = 1e-300  # in place of an underflow, since raising to a power removes no transition


class Options(NamedTuple):
    """Each applies to some kinds of model only."""

    keep_variance: bool = False
    mode: str | None = None  # "sentence", which is the default, or "stationary"
    joint: bool = False
    duration_alpha: float | None = None


class Result(NamedTuple):
    model: Any  # as the problem's `write` takes it
    entropy_rate: float
    divergence: float  # of the new model from the given one
    details: Mapping[str, Any] = {}  # further figures, as they are reported


class Problem:
    """A model, ready to be simplified by any amount."""

    kind: str  # for messages, with its article
    unit = "step"  # what its rates are counted by
    methods: tuple[str, ...] = METHODS
    options: tuple[str, ...] = ()  # the fields of `Options` that apply
    approximation: str | None = None  # how the result falls short of exact MERS

    def simplify(self, method: str, setting: float) -> Result:
        """`setting` is alpha, or for "threshold" the least probability that stays."""
        raise NotImplementedError

    def unchanged(self) -> Result:
        return self.simplify("mers", 1.0)

    def write(self, path: AnyPath, model: Any) -> None:
        raise NotImplementedError

    def judge(self, clean: Any) -> Callable[[Any], float]:
        """A function that gives the divergence rate of `clean`, a problem of this class, from a result's model."""
        raise InputError(f"{self.kind} cannot be compared with a reference; leave out --reference")

    def thresholds(self) -> np.ndarray:
        """The probabilities at which thresholding gives a new result."""
        raise NotImplementedError


def sharpen_rows(rows: np.ndarray, method: str, setting: float) -> np.ndarray:
    """Distributions along the last axis, each on its own: raised to a power, or without what is below a threshold."""
    peak = rows.max(axis=-1, keepdims=True)
    if method == "threshold":
        new = rows * (rows >= np.minimum(setting, peak))
    else:
        new = np.where(rows > 0, np.maximum((rows / peak) ** setting, LEAST_PROBABILITY), 0)
    return new / new.sum(axis=-1, keepdims=True)


def cross_entropy(shares: np.ndarray, probabilities: np.ndarray) -> float:
    """The sum of -share log(probability), to which a share of zero adds nothing."""
    used = shares > 0
    with np.errstate(divide="ignore"):
        return abs(float(np.sum(shares[used] * np.log(probabilities[used]))))


def narrowing_cost(alpha: float) -> float:
    """The divergence, for each dimension, of a Gaussian whose covariance was divided by alpha."""
    return float(1 / alpha + np.log(alpha) - 1) / 2
