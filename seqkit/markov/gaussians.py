"""Gaussians with full or diagonal covariance, whose means may be linear in the samples before. All in float64.

`mixtures` serves a beam search over thousands of diagonal Gaussians in float32. These are for models that score every
state at every sample, so time runs along the last axis, where the loops vectorise however few the dimensions are.

The *terms* of sample t are 1, x[t - 1], ..., x[t - order] and x[t], laid end to end.
"""

import math
from typing import NamedTuple

import numpy as np

from seqkit.native import kernel

_BLOCK = 512  # samples whose terms stay in the processor's cache
_MIN_COUNT = 1e-6


class Terms(NamedTuple):
    values: np.ndarray  # flat: term j of sample t is values[start[j] + t]
    start: np.ndarray  # (1 + (order + 1) dim,) int64
    samples: int

    def part(self, first: int, stop: int) -> "Terms":
        if not 0 <= first <= stop <= self.samples:
            raise ValueError("these samples do not exist")
        return Terms(self.values, self.start + first, stop - first)


class Gaussians(NamedTuple):
    """log density = constant - |filter @ terms| ** 2 / 2."""

    filter: np.ndarray  # (gaussians, dim, terms), lower triangular in the terms of x[t]
    constant: np.ndarray  # (gaussians,)


def terms_of(frames: np.ndarray, order: int = 0) -> Terms:
    """The terms of `frames`, (samples, dim), with zeros before the first. They take no more room than the frames."""
    samples, dim = frames.shape
    values = np.zeros((1 + dim, order + samples))
    values[0], values[1:, order:] = 1, frames.T
    lags = np.array([*range(1, order + 1), 0])
    start = np.arange(1, 1 + dim) * (order + samples) + order - lags[:, None]
    return Terms(values.reshape(-1), np.concatenate([[0], start.ravel()]), samples)


def from_regressions(regression: np.ndarray, covariance: np.ndarray) -> Gaussians:
    """Gaussians with the means `regression @ (1, x[t - 1], ...)`: (gaussians, dim, 1 + order dim)."""
    whitening = np.tril(np.linalg.inv(np.linalg.cholesky(covariance)))
    logs = np.log(np.diagonal(whitening, axis1=1, axis2=2)) - 0.5 * math.log(2 * math.pi)
    return Gaussians(np.concatenate([-whitening @ regression, whitening], axis=2), logs.sum(axis=1))


def to_regressions(model: Gaussians) -> tuple[np.ndarray, np.ndarray]:
    """The inverse of `from_regressions`."""
    dim = model.filter.shape[1]
    root = np.tril(np.linalg.inv(model.filter[:, :, -dim:]))
    return -root @ model.filter[:, :, :-dim], root @ root.mT


def log_densities(model: Gaussians, terms: Terms) -> np.ndarray:
    """(gaussians, samples)."""
    if model.filter.shape[::2] != (len(model.constant), len(terms.start)):
        raise ValueError("the Gaussians and the samples differ in order or dimension")
    out = np.empty((len(model.constant), terms.samples))
    fill_log_densities(model, terms, out)
    return out


def moments(terms: Terms, weights: np.ndarray, dim: int, full: bool) -> np.ndarray:
    """(gaussians, terms, terms): the lower triangles of the sums of products, under `weights`, (gaussians, samples).

    Unless `full`, the products of different dimensions of x[t] are left out.
    """
    if weights.shape[1] != terms.samples:
        raise ValueError("the weights are not those of these samples")
    sums = np.zeros((len(weights), len(terms.start), len(terms.start)))
    add_moments(terms, weights, len(terms.start) - (0 if full else dim), sums)
    return sums


def reestimate(model: Gaussians, sums: np.ndarray, floor: np.ndarray, full: bool) -> None:
    """Fit `model` to `sums` from `moments` by least squares. A Gaussian without data stays as it is.

    `floor`, (dim,), is the least variance of each dimension given those before it.
    """
    gaussians, dim, terms = model.filter.shape
    if sums.shape != (gaussians, terms, terms) or floor.shape != (dim,) or len(model.constant) != gaussians:
        raise ValueError("the sums are not those of these Gaussians")
    fit_to_moments(sums, floor, terms - (0 if full else dim), model)


def draw(regression: np.ndarray, noise: np.ndarray, which: np.ndarray, past: np.ndarray) -> np.ndarray:
    """(samples, dim): `noise` plus the mean of Gaussian `which[t]`. `past` is (order, dim), the latest first."""
    gaussians, dim, width = regression.shape
    if noise.shape != (len(which), dim) or width != 1 + past.size or not 0 <= which.min() <= which.max() < gaussians:
        raise ValueError("the regressions, the noise and the past do not fit each other")
    series = np.concatenate([past[::-1], noise])
    _draw(np.array(regression, order="C"), which.astype(np.int64), series)
    return series[len(past) :]


@kernel
def fill_log_densities(model: Gaussians, terms: Terms, out: np.ndarray) -> None:
    gaussians, dim, count = model.filter.shape
    residual = np.empty(_BLOCK)
    for first in range(0, terms.samples, _BLOCK):
        size = min(_BLOCK, terms.samples - first)
        for g in range(gaussians):
            density = out[g, first:]
            density[:size] = model.constant[g]
            for d in range(dim):
                own = count - dim + d
                residual[:size] = model.filter[g, d, 0]
                for j in range(1, own):
                    factor = model.filter[g, d, j]
                    if factor != 0:  # so a diagonal covariance costs no more than it should
                        term = terms.values[terms.start[j] + first :]
                        for t in range(size):
                            residual[t] += factor * term[t]
                factor, term = model.filter[g, d, own], terms.values[terms.start[own] + first :]
                for t in range(size):
                    distance = residual[t] + factor * term[t]
                    density[t] -= min(0.5 * distance * distance, 1e200)  # finite for any outlier


@kernel
def add_moments(terms: Terms, weights: np.ndarray, crossed: int, sums: np.ndarray) -> None:
    """Each term is multiplied by itself, and by those of the first `crossed` that come before it."""
    weighted = np.empty(_BLOCK)
    for first in range(0, terms.samples, _BLOCK):
        size = min(_BLOCK, terms.samples - first)
        for g in range(len(weights)):
            weight = weights[g, first:]
            for i in range(len(terms.start)):
                term, linear, square = terms.values[terms.start[i] + first :], 0.0, 0.0
                for t in range(size):
                    weighted[t] = product = weight[t] * term[t]
                    linear += product
                    square += product * term[t]
                sums[g, i, i] += square
                if i:
                    sums[g, i, 0] += linear
                for j in range(1, min(i, crossed)):
                    other, total = terms.values[terms.start[j] + first :], 0.0
                    for t in range(size):
                        total += weighted[t] * other[t]
                    sums[g, i, j] += total


@kernel
def fit_to_moments(sums: np.ndarray, floor: np.ndarray, crossed: int, model: Gaussians) -> None:
    """Gram-Schmidt: each term less what those before it predict, scaled to variance one. The filter is the last few."""
    gaussians, dim, count = model.filter.shape
    basis = np.empty((count, count))
    for g in range(gaussians):
        weight = sums[g, 0, 0]
        if weight < _MIN_COUNT:
            continue
        model.constant[g] = -0.5 * dim * math.log(2 * math.pi)
        for i in range(count):
            basis[i] = 0
            basis[i, i], variance = 1, sums[g, i, i] / weight
            for j in range(min(i, crossed)):
                projection = 0.0
                for k in range(j + 1):
                    projection += basis[j, k] * sums[g, i, k]
                projection /= weight
                variance -= projection * projection
                for k in range(j + 1):
                    basis[i, k] -= projection * basis[j, k]
            d = i - (count - dim)
            if d < 0:  # a lag that the others already determine is dropped
                scale = 1 / math.sqrt(variance) if variance > 1e-12 * sums[g, i, i] / weight else 0.0
            else:
                scale = 1 / math.sqrt(max(variance, floor[d]))
                model.constant[g] += math.log(scale)
            for k in range(count):
                basis[i, k] *= scale
                if d >= 0:
                    model.filter[g, d, k] = basis[i, k]


@kernel
def _draw(regression: np.ndarray, which: np.ndarray, series: np.ndarray) -> None:
    dim, order = series.shape[1], len(series) - len(which)
    for t in range(order, len(series)):
        for d in range(dim):
            row = regression[which[t - order], d]
            mean = row[0]
            for lag in range(order):
                for e in range(dim):
                    mean += row[1 + lag * dim + e] * series[t - 1 - lag, e]
            series[t, d] += mean
