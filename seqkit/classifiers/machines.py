"""From many classes to two: which examples each machine sees, and how the machines join into one classifier."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.classifiers import rvm, svm
from seqkit.classifiers.model import Classifier
from seqkit.errors import InputError
from seqkit.native.threads import ordered_map, single_threaded_blas
from seqkit.similarity.vectors import Kernel

SAMPLE = svm.MAX_GRAM // 2
RVM_CANDIDATES = 1000
MAX_LANDMARKS = 10_000
_MAX_RVM_VALUES = 1 << 27  # candidates times examples
_BLOCK = 1024  # examples


class Examples(NamedTuple):
    values: np.ndarray  # (examples, dim)
    labels: np.ndarray  # (examples,) indices of `classes`
    classes: list[str]
    negative: np.ndarray  # (examples,) bool: all that is known of it is that it is not of its label's class
    groups: np.ndarray | None = None  # (examples,) such as speakers; cross-validation holds out whole groups

    def subset(self, rows: np.ndarray) -> "Examples":
        return Examples(self.values[rows], self.labels[rows], self.classes, self.negative[rows])


@dataclass(frozen=True)
class Settings:
    method: str = "svm"  # or "rvm"
    paired: bool = False  # one against one, and else one against all
    kernel: Kernel = Kernel("rbf")
    cost: float = defaults.SVM_COST  # the SVM's C
    standardise: bool = True
    sample: int | None = None  # the most examples on each side of a machine; 0 for all, None to suit the method
    landmarks: int | None = None  # the most vectors of an approximate SVM, or the candidates of each RVM
    penalty: float = 0.0  # what each vector of an RVM must add to the log evidence

    def __post_init__(self) -> None:
        if self.method not in ("svm", "rvm"):
            raise InputError(f"--method is '{self.method}'; choose svm or rvm")
        if not 1e-6 <= self.cost <= 1e6:
            raise InputError(f"--cost is {self.cost}; give a number from 1e-6 to 1e6")
        if not (self.landmarks is None or 1 <= self.landmarks <= MAX_LANDMARKS):
            raise InputError(f"--landmarks must be from 1 to {MAX_LANDMARKS}")

    @property
    def approximate(self) -> bool:
        return self.method == "svm" and self.landmarks is not None

    @property
    def side(self) -> float:
        """The most examples on each side of a machine."""
        return (SAMPLE if self.sample is None and not self.approximate else self.sample) or math.inf


class _Machine(NamedTuple):
    rows: np.ndarray  # the examples that are its vectors
    weights: np.ndarray
    bias: float


_Solver = Callable[[np.ndarray, np.ndarray], _Machine]  # from some examples' rows, and which of them are positive


def opponents(classes: int, paired: bool) -> list[tuple[int, int | None]]:
    """Each machine's class, and the one that it is against, or None for all."""
    return list(combinations(range(classes), 2)) if paired else [(own, None) for own in range(classes)]


def sides(examples: Examples, own: int, other: int | None) -> tuple[np.ndarray, np.ndarray]:
    """The rows that a machine should accept, and those that it should reject."""
    mine = examples.labels == own
    # Against all are the examples of the other classes, and the negative examples of its own.
    against = np.where(examples.negative, mine, ~mine) if other is None else examples.labels == other
    return np.flatnonzero(mine & ~examples.negative), np.flatnonzero(against)


def train_machines(examples: Examples, settings: Settings, seed: int) -> Classifier:
    """A classifier whose sigmoids only make up for the sampling. For an RVM that is all they need to do."""
    mean, scale = _scaling(examples.values, settings)
    scaled = (examples.values - mean) * scale
    longest = scaled[[np.einsum("ij,ij->i", scaled, scaled).argmax()]]
    with np.errstate(over="ignore", invalid="ignore"):
        if not settings.kernel.gram(longest, longest) < 1e18:
            raise InputError("the kernel's values are too large; standardise, or lower --degree or --gamma")
    # A sample is the examples with the lowest lots. Machines thus draw much the same ones, and share more vectors.
    lots = np.random.default_rng(seed).random(len(scaled))
    with single_threaded_blas():
        solve = _solver(scaled, examples.labels, lots, settings)

    def train(pair: tuple[int, int | None]) -> tuple[_Machine, float]:
        accepted, rejected = sides(examples, *pair)
        if not (len(accepted) and len(rejected)):  # a rare class may be missing from a fold
            return _Machine(accepted[:0], np.zeros(0), 1.0 if len(accepted) else -1.0), 0.0
        # Negative examples were picked for being hard, so they come before the rest, up to half of their side.
        urgent = lots.copy()
        urgent[_lowest(rejected[examples.negative[rejected]], lots, settings.side / 2)] -= 1
        yes, no = _lowest(accepted, lots, settings.side), _lowest(rejected, urgent, settings.side)
        rows = np.union1d(yes, no)
        machine = solve(rows, np.isin(rows, yes))
        return machine, math.log(len(accepted) / len(yes) * len(no) / len(rejected))

    pairs = opponents(len(examples.classes), settings.paired)
    machines, offsets = zip(*ordered_map(train, pairs), strict=True)
    rows, weights = _share_vectors(machines, pairs, examples)
    first_vector = np.searchsorted(examples.labels[rows], np.arange(len(examples.classes) + 1)).astype(np.int64)
    bias, sigmoids = np.array([machine.bias for machine in machines]), np.array([np.ones(len(pairs)), offsets])
    return Classifier(
        examples.classes,
        settings.paired,
        settings.kernel,
        mean,
        scale,
        scaled[rows],
        first_vector,
        weights,
        bias,
        sigmoids,
    )


def _scaling(values: np.ndarray, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    if float(abs(values).max()) > 1e100:
        raise InputError("a feature is larger than 1e100; scale it down")
    mean, deviation = values.mean(axis=0, dtype=np.float64), values.std(axis=0, dtype=np.float64)
    scale = np.ones(len(mean))
    if settings.standardise:
        np.divide(1, deviation, out=scale, where=deviation > 1e-12 * abs(mean) + 1e-100)
    # Centring leaves distances as they are, and they round less.
    return mean if settings.standardise or settings.kernel.kind == "rbf" else np.zeros(len(mean)), scale


def _lowest(rows: np.ndarray, lots: np.ndarray, count: float) -> np.ndarray:
    return rows if len(rows) <= count else np.sort(rows[np.argsort(lots[rows])[: int(count)]])


def _spread(rows: np.ndarray, kinds: np.ndarray, lots: np.ndarray, count: int) -> np.ndarray:
    """`count` of `rows` at random, as many of each kind as there are to be had."""
    order = np.lexsort((lots[rows], kinds))
    places = np.arange(len(rows)) - np.searchsorted(kinds[order], kinds[order])
    return np.sort(rows[order[np.argsort(places, kind="stable")[:count]]])


def _solver(scaled: np.ndarray, labels: np.ndarray, lots: np.ndarray, settings: Settings) -> _Solver:
    kernel = settings.kernel

    @functools.cache
    def whole_gram() -> np.ndarray | None:  # machines that see all the examples share it
        return svm.gram_of(kernel, scaled)

    def exact(rows: np.ndarray, positive: np.ndarray) -> _Machine:
        # Where the solver stops depends on which side is which. These are the sides that scikit-learn gives it.
        sign = -1 if settings.paired else 1
        gram = whole_gram() if len(rows) == len(scaled) else svm.gram_of(kernel, scaled[rows])
        weights, bias = svm.solve_exactly(kernel, scaled[rows], gram, positive != settings.paired, settings.cost)
        return _Machine(rows, sign * weights, sign * bias)

    def relevance(rows: np.ndarray, positive: np.ndarray) -> _Machine:
        candidates = _spread(rows, positive, lots, settings.landmarks or RVM_CANDIDATES)
        if len(candidates) * len(rows) > _MAX_RVM_VALUES:
            raise InputError(f"{len(rows)} examples are too many for one RVM; lower --sample or --landmarks")
        basis = kernel.gram(scaled[candidates], scaled[rows])
        return _Machine(candidates, *rvm.solve_relevance(basis, positive, settings.penalty))

    def approximate(landmarks: np.ndarray, examples: np.ndarray) -> _Solver:
        """A solver for any of `examples`, whose features are worked out once."""
        basis = svm.nystroem_basis(kernel, vectors := scaled[landmarks])
        features = np.ones((len(examples), basis.shape[1] + 1), np.float32)  # the last column is for the bias

        def fill(start: int) -> None:
            block = slice(start, start + _BLOCK)
            features[block, :-1] = kernel.gram(scaled[examples[block]], vectors) @ basis

        list(ordered_map(fill, range(0, len(examples), _BLOCK)))

        def solve(rows: np.ndarray, positive: np.ndarray) -> _Machine:
            weights = svm.solve_linear(features, np.searchsorted(examples, rows), positive, settings.cost)
            return _Machine(landmarks, basis @ weights[:-1], weights[-1])

        return solve

    if not settings.approximate:
        return exact if settings.method == "svm" else relevance
    everything = np.arange(len(scaled))
    landmarks = _spread(everything, labels, lots, max(settings.landmarks or 0, labels.max() + 1))
    if not settings.paired:
        return approximate(landmarks, everything)

    def for_pair(rows: np.ndarray, positive: np.ndarray) -> _Machine:
        own = landmarks[np.isin(labels[landmarks], labels[rows])]  # it may use those of its two classes only
        return approximate(own, rows)(rows, positive)

    return for_pair


def _share_vectors(
    machines: tuple[_Machine, ...], pairs: list[tuple[int, int | None]], examples: Examples
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that any machine uses, sorted by class, and their weights as `Classifier` lays them out."""
    rows = np.unique(np.concatenate([machine.rows[machine.weights != 0] for machine in machines]))
    weights = np.zeros((len(rows), len(examples.classes)))
    for (own, other), machine in zip(pairs, machines, strict=True):
        used = machine.rows[machine.weights != 0]
        columns = own if other is None else np.where(examples.labels[used] == own, other, own)
        weights[np.searchsorted(rows, used), columns] = machine.weights[machine.weights != 0]
    order = np.argsort(examples.labels[rows], kind="stable")
    return rows[order], weights[order]
