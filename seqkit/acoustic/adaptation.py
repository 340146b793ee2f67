"""Statistics for fMLLR, MLLT and MLLR, and the transforms that follow from them."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.model import AcousticModel
from seqkit.acoustic.topology import PLACES, STATES
from seqkit.errors import InputError
from seqkit.io.tables import open_lookup
from seqkit.markov import mixtures
from seqkit.markov.estimation import pdf_counts
from seqkit.markov.mixtures import Mixtures, Scorer
from seqkit.markov.statistics import Occupancy, expectations, moments
from seqkit.transforms.constrained import RowStatistics, maximise, weighted_scatter

PRIOR_FRAMES = 200.0  # how strongly a speaker's transform is drawn to the identity
_BLOCK = 1 << 15  # frames whose posteriors are held at once


def speech_only(is_noise: np.ndarray, labels: np.ndarray, occupancy: Occupancy) -> Occupancy:
    """Leave out silence and noise, which say nothing of the speaker or of phones."""
    return occupancy.where(~is_noise[labels[occupancy.frame] // (PLACES * STATES)])


def _extended(vectors: np.ndarray) -> np.ndarray:
    return np.concatenate([vectors, np.ones((len(vectors), 1), vectors.dtype)], axis=1)


class Adapter(NamedTuple):
    """What fMLLR needs of a model. Prepare it once, with `adapter`, for all speakers."""

    model: Scorer
    terms: np.ndarray  # (gaussians, 2 dim): 1 / variance, then mean / variance
    prior: RowStatistics  # of one frame drawn from the model itself

    def statistics(self, frames: np.ndarray, adapted: np.ndarray, occupancy: Occupancy) -> RowStatistics:
        """For a transform of `frames`. Posteriors come from `adapted`, the frames under the last estimate."""
        total = RowStatistics(0.0, *map(np.zeros_like, self.prior[1:]))
        for start in range(0, len(occupancy.frame), _BLOCK):
            block = occupancy.where(slice(start, start + _BLOCK))
            precision, scaled_mean = np.hsplit(expectations(self.model, adapted, block, self.terms), 2)
            vectors = _extended(frames[block.frame])
            part = RowStatistics(
                float(block.weight.sum()), scaled_mean.T @ vectors, weighted_scatter(vectors, precision)
            )
            total = total.plus(part)
        return total

    def transform(self, stats: RowStatistics) -> np.ndarray:
        """(dim, dim + 1) float32. The prior keeps it sound for a speaker with only seconds of speech."""
        return maximise(stats.plus(self.prior, PRIOR_FRAMES)).astype(np.float32)


def adapter(model: AcousticModel) -> Adapter:
    gaussians, dim = model.mixtures, model.mixtures.dim
    share = gaussians.weight * np.where(model.noise_pdfs, 1e-6, model.priors)[gaussians.pdf]
    weights, means = (share / share.sum())[:, None] / gaussians.variance, _extended(gaussians.mean)
    quadratic = weighted_scatter(means, weights)
    quadratic[:, np.arange(dim), np.arange(dim)] += weights.T @ gaussians.variance
    prior = RowStatistics(1.0, (weights * gaussians.mean).T @ means, quadratic)
    terms = np.concatenate([1 / gaussians.variance, gaussians.mean / gaussians.variance], axis=1)
    return Adapter(mixtures.scorer(gaussians), terms, prior)


def open_transforms(model: AcousticModel, table: str | None) -> Callable[[str], np.ndarray] | None:
    """From a speaker to that speaker's (dim, dim + 1) matrix in `table`. None without one, if `model` needs none."""
    if not table:
        if model.unadapted:
            raise InputError("this model expects adapted features; pass --transforms, from `seqkit transform fmllr`")
        return None
    matrices, dim = open_lookup(table, "matrix"), model.front_end.dim

    def transform_of(speaker: str) -> np.ndarray:
        if (matrix := matrices.get(speaker)) is None or matrix.shape != (dim, dim + 1):
            raise InputError(
                f"{table} has no {dim} x {dim + 1} matrix for speaker '{speaker}'; "
                "make it with `seqkit transform fmllr` on this data and model"
            )
        return matrix

    return transform_of


def precision_scatter(model: Scorer, precision: np.ndarray, frames: np.ndarray, occupancy: Occupancy) -> np.ndarray:
    """(dim, dim, dim): for each i, the sum of x x' weighted by the expected 1 / variance in dimension i."""
    total = np.zeros((model.dim,) * 3)
    for start in range(0, len(occupancy.frame), _BLOCK):
        block = occupancy.where(slice(start, start + _BLOCK))
        total += weighted_scatter(frames[block.frame], expectations(model, frames, block, precision))
    return total


def mllt(gaussians: Mixtures, stats: np.ndarray, scatter: np.ndarray) -> np.ndarray:
    """The (dim, dim) rotation under which diagonal Gaussians fit best.

    `stats`, from `accumulate`, and `scatter`, from `precision_scatter`, must cover the same frames.
    """
    count, sums, _ = moments(stats)
    centre = sums / np.maximum(count, 1e-10)[:, None]
    precision = count[:, None] / gaussians.variance
    # The scatter about the model's means: that about the frames' own, plus the distance between the two.
    around = scatter - weighted_scatter(centre, precision) + weighted_scatter(centre - gaussians.mean, precision)
    return maximise(RowStatistics(float(count.sum()), np.zeros(scatter.shape[:2]), around), sweeps=200)


def rotated(model: AcousticModel, matrix: np.ndarray) -> AcousticModel:
    """`model` with a square `matrix` at the end of its front end, and its means moved to match."""
    before = model.front_end.projection
    projection = (matrix if before is None else matrix @ before).astype(np.float32)
    return dataclasses.replace(
        model,
        front_end=dataclasses.replace(model.front_end, projection=projection),
        mixtures=model.mixtures._replace(mean=(model.mixtures.mean @ matrix.T).astype(np.float32)),
        unadapted=None,
    )


def mllr(model: AcousticModel, stats: np.ndarray) -> Mixtures:
    """The mixtures with their means moved to fit `stats`: Leggetter and Woodland (1995).

    Speech and noise each get one affine transform, drawn to the identity as fMLLR's is.
    """
    gaussians, (count, sums, _) = model.mixtures, moments(stats)
    mean, pdf = gaussians.mean.copy(), gaussians.pdf
    seen = pdf_counts(gaussians, stats) > 0
    for group in (model.noise_pdfs, ~model.noise_pdfs):
        if seen[group].any():
            rows = np.flatnonzero(group[pdf])
            prior = gaussians.weight[rows] * model.priors[pdf[rows]]
            prior *= PRIOR_FRAMES / prior.sum()
            means, variance = _extended(mean[rows]).astype(np.float64), gaussians.variance[rows]
            weights = (count[rows] + prior)[:, None] / variance
            # Solving for the change leaves alone whatever the means do not span.
            pull = ((sums[rows] - count[rows, None] * mean[rows]) / variance).T @ means
            inverses = np.linalg.pinv(weighted_scatter(means, weights), rcond=1e-6, hermitian=True)
            mean[rows] += means @ np.einsum("ijk,ik->ji", inverses, pull)
    return gaussians._replace(mean=mean)
