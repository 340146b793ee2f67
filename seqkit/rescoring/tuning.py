"""Weights for the columns of N-best lists that give few errors, on these lists and on new ones.

The count of errors is a ragged function of the weights, and its very lowest point is largely luck. So we minimise a
smooth one: the errors expected under posteriors in proportion to exp(total), as in Smith and Eisner (2006).
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.ragged import offsets
from seqkit.rescoring.judging import Judged
from seqkit.rescoring.weights import features

log = logging.getLogger(__name__)

_SHARPNESS = 2.0  # times that of calibrated posteriors. Sharper ones fit the tuning lists better, and others worse
_PRIOR = 1.0  # precision of a Gaussian prior on the weights of features with unit variance


class Sample(NamedTuple):
    """The hypotheses of all lists, each list's in order of rank."""

    features: np.ndarray  # (rows, features)
    errors: np.ndarray  # (rows,)
    first: np.ndarray  # (lists + 1,)

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.first[:-1])

    def spread(self, values: np.ndarray) -> np.ndarray:
        """A value of each list, for each of its rows."""
        return np.repeat(values, np.diff(self.first), axis=0)

    def posteriors(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's posterior, and its log."""
        scores = self.features @ weights
        scores -= self.spread(np.maximum.reduceat(scores, self.first[:-1]))
        odds = np.exp(scores)
        totals = self.sums(odds)
        return odds / self.spread(totals), scores - self.spread(np.log(totals))

    def winners(self, scores: np.ndarray) -> np.ndarray:
        """Each list's row with the highest score; the earliest of equals."""
        best = np.flatnonzero(scores == self.spread(np.maximum.reduceat(scores, self.first[:-1])))
        return best[np.searchsorted(best, self.first[:-1])]


class Tuned(NamedTuple):
    weights: dict[str, float]  # scaled so that exp(total) is in proportion to a posterior
    utterances: int
    words: int
    first_best_errors: int
    errors: int
    oracle_errors: int


def tune(judged: Iterable[Judged], columns: Sequence[str] | None = None) -> Tuned:
    """Weights for these columns, or for all, and for the number of words."""
    parts, names = [], list[str]()
    for lists, counts, known in judged:
        names = names or list(dict.fromkeys([*(columns or lists.layout.columns), "words"]))
        rows = np.lexsort((lists.ranks, lists.owner))[known[lists.owner]]
        sizes = np.diff(lists.first)[known]
        parts.append((features(lists, names)[rows], counts.each_errors[rows], counts.each_words[rows], sizes))
    values, errors, words, sizes = map(np.concatenate, zip(*parts, strict=True))
    sample = Sample(values, errors, offsets(sizes))
    found = np.array([float(f"{weight:.8g}") for weight in fit(sample)])
    weights, chosen = dict(zip(names, found.tolist(), strict=True)), sample.winners((values * found).sum(axis=1))
    if errors[chosen].sum() > errors[sample.first[:-1]].sum():
        log.warning("no weights were found that do as well as the lists' own order, so these keep that order")
        weights, chosen = dict.fromkeys(names, 0.0) | {"rank": -1.0}, sample.first[:-1]
    counted = words[chosen], errors[sample.first[:-1]], errors[chosen], errors[sample.winners(-errors)]
    return Tuned(weights, len(sizes), *(int(column.sum()) for column in counted))


def fit(sample: Sample) -> np.ndarray:
    """The weights, (features,). They do not depend on the columns' units, signs or offsets."""
    excess = sample.errors - sample.spread(np.minimum.reduceat(sample.errors, sample.first[:-1]))
    useful = sample.sums(excess) > 0
    if not useful.any():
        raise InputError(
            "in no list is one hypothesis better than another, so there is nothing to tune; use longer lists"
        )
    if useful.sum() < 10 * sample.features.shape[1]:
        log.warning("only %d lists have better and worse hypotheses, so the weights will be rough", useful.sum())
    rows, sizes = sample.spread(useful), np.diff(sample.first)[useful]
    sample = Sample(sample.features[rows], excess[rows].astype(float), offsets(sizes))
    centred = sample.features - sample.spread(sample.features[sample.first[:-1]])  # exactly 0 where nothing varies
    centred -= sample.spread(sample.sums(centred) / sizes[:, None])
    basis = _whitening(centred)
    if not basis.size:
        return np.zeros(len(basis))
    sample = sample._replace(features=np.asfortranarray(centred @ basis))

    # First a convex problem, which has one answer: make each list's best hypotheses likely.
    targets = (sample.errors == 0) / sample.spread(sample.sums(1.0 * (sample.errors == 0)))

    def cross_entropy(weights: np.ndarray) -> tuple[float, np.ndarray]:
        posteriors, logs = sample.posteriors(weights)
        loss = _PRIOR * weights @ weights / 2 - targets @ logs
        return loss, _PRIOR * weights + (posteriors - targets) @ sample.features

    weights = _minimum(cross_entropy, np.zeros(basis.shape[1]))
    scale = float(np.linalg.norm(weights))
    if scale:
        direction = _minimum(partial(_risk, sample, _SHARPNESS * scale), weights / scale)
        weights = _SHARPNESS * scale * direction / np.linalg.norm(direction)
    return basis @ weights


def _risk(sample: Sample, length: float, direction: np.ndarray) -> tuple[float, np.ndarray]:
    """The expected errors under weights of this length and direction, and their gradient by the direction."""
    norm = np.linalg.norm(direction)
    unit = direction / norm
    posteriors, _ = sample.posteriors(length * unit)
    risks = sample.sums(posteriors * sample.errors)
    gradient = (posteriors * (sample.errors - sample.spread(risks))) @ sample.features
    return risks.sum(), length / norm * (gradient - unit * (unit @ gradient))


def _whitening(centred: np.ndarray) -> np.ndarray:
    """(features, directions): to uncorrelated features of unit variance, less those that others determine."""
    deviations = np.sqrt((centred**2).mean(axis=0))
    inverse = np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > 0)
    standard = centred * inverse
    variances, directions = np.linalg.eigh(standard.T @ standard / len(standard))
    kept = variances > 1e-6  # below this, a difference between columns is only their rounding
    return inverse[:, None] * directions[:, kept] / np.sqrt(variances[kept])


def _minimum(function: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray) -> np.ndarray:
    from scipy.optimize import minimize

    return minimize(function, start, jac=True, method="L-BFGS-B", options={"maxiter": 100, "ftol": 1e-10}).x
