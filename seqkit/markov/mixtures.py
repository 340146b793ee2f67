"""Mixtures of diagonal Gaussians, and their log-likelihoods.

One mixture is scored for sixteen frames at once, a frame in each SIMD lane. That keeps the log-sum-exp vectorised, and
unlike a matrix product it lets a beam search score only the mixtures that it reaches.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqkit.native import kernel, lanes
from seqkit.native.casts import float32, unsigned
from seqkit.native.lanes import WIDTH, Lanes


class Mixtures(NamedTuple):
    """A set of mixtures, each called a pdf."""

    first: np.ndarray  # (pdfs + 1,) int32: the Gaussians of pdf p are first[p]:first[p + 1]
    weight: np.ndarray  # (gaussians,) float32, summing to one in each pdf
    mean: np.ndarray  # (gaussians, dim) float32
    variance: np.ndarray  # (gaussians, dim) float32

    @property
    def pdfs(self) -> int:
        return len(self.first) - 1

    @property
    def dim(self) -> int:
        return self.mean.shape[1]

    @property
    def pdf(self) -> np.ndarray:
        """(gaussians,) the pdf that each belongs to."""
        return np.repeat(np.arange(self.pdfs), np.diff(self.first))


def single_gaussians(mean: np.ndarray, variance: np.ndarray) -> Mixtures:
    """One Gaussian for each row of `mean` and `variance`."""
    first = np.arange(len(mean) + 1, dtype=np.int32)
    return Mixtures(first, np.ones(len(mean), np.float32), mean.astype(np.float32), variance.astype(np.float32))


class Scorer(NamedTuple):
    """Mixtures as kernels score them: log(weight * density) = constant - sum over d of (x[d] * scale - shift) ** 2."""

    first: np.ndarray  # (pdfs + 1,)
    constant: np.ndarray  # (gaussians,)
    terms: np.ndarray  # (gaussians, 2 * dim rounded up to even): the scale and the shift of each dimension in turn
    dim: int


def scorer(mixtures: Mixtures) -> Scorer:
    gaussians, dim = mixtures.mean.shape
    terms = np.zeros((gaussians, 4 * -(-dim // 2)), np.float32)
    if not mixtures.variance.shape == mixtures.mean.shape == (len(mixtures.weight), dim):
        raise ValueError("the weights, means and variances differ in shape")
    constant = np.log(mixtures.weight, dtype=np.float32)
    _fill_terms(checked_frames(mixtures.mean, dim), checked_frames(mixtures.variance, dim), constant, terms)
    return Scorer(np.array(mixtures.first), constant, terms, dim)


@kernel
def _fill_terms(mean: np.ndarray, variance: np.ndarray, constant: np.ndarray, terms: np.ndarray) -> None:
    dim = mean.shape[1]
    scale = np.empty(dim, np.float32)
    for g in range(len(mean)):
        for d in range(dim):
            scale[d] = np.sqrt(float32(0.5) / variance[g, d])
        product, logs = 1.0, -0.5 * dim * math.log(math.pi)
        for d in range(dim):
            terms[g, 2 * d], terms[g, 2 * d + 1] = scale[d], scale[d] * mean[g, d]
            product *= scale[d]
            if d & 15 == 15 or d == dim - 1:  # one log for as many as are sure to stay in range
                product, logs = 1.0, logs + math.log(product)
        constant[g] += logs


class Scratch(NamedTuple):
    block: np.ndarray  # (dim rounded up to even, WIDTH) sixteen frames, one in each column
    posterior: np.ndarray  # (most Gaussians in a pdf, WIDTH)


def scratch(model: Scorer) -> Scratch:
    most = int(np.diff(model.first).max(initial=0))
    return Scratch(lanes.zeros(model.terms.shape[1] // 2, WIDTH), lanes.zeros(most, WIDTH))


def checked_frames(frames: np.ndarray, dim: int) -> np.ndarray:
    """`frames` as the kernels take them. A read-only view, so that mapped files need no second compilation."""
    if frames.ndim != 2 or frames.shape[1] != dim:
        raise ValueError(f"{dim} dimensions are needed, but the frames have shape {frames.shape}")
    view = np.ascontiguousarray(frames, np.float32).view()
    view.flags.writeable = False
    return view


@kernel
def load_lane(work: Scratch, lane: int, frames: np.ndarray, t: int) -> None:
    for d in range(frames.shape[1]):
        work.block[d, unsigned(lane)] = frames[unsigned(t), d]


@kernel
def score_block(model: Scorer, pdf: int, work: Scratch) -> tuple[Lanes, Lanes]:
    """The log-likelihoods of one pdf for `work.block`, and the sum that normalises what is left in `work.posterior`."""
    first, count = model.first[pdf], model.first[pdf + 1] - model.first[pdf]
    top = lanes.fill(-3e38)
    for i in range(0, count, 2):  # two at a time share the loads of the frames; a last odd one is scored twice
        j = min(i + 1, count - 1)
        one, other = model.terms[unsigned(first + i)], model.terms[unsigned(first + j)]
        a = b = c = d = lanes.fill(0.0)  # four sums, so that no addition waits for the one before
        for pair in range(len(one) // 4):
            even, odd = lanes.load(work.block, 2 * pair * WIDTH), lanes.load(work.block, (2 * pair + 1) * WIDTH)
            a += _squared(even, one, 4 * pair)
            b += _squared(odd, one, 4 * pair + 2)
            c += _squared(even, other, 4 * pair)
            d += _squared(odd, other, 4 * pair + 2)
        for g, distance in ((i, a + b), (j, c + d)):
            loglike = lanes.maximum(model.constant[first + g] - distance, lanes.fill(-1e30))  # finite for any outlier
            lanes.store(work.posterior, g * WIDTH, loglike)
            top = lanes.maximum(top, loglike)
    total = lanes.fill(0.0)
    for i in range(count):
        # Held above the denormal numbers, which many processors multiply a hundred times more slowly.
        share = lanes.exp(lanes.maximum(lanes.load(work.posterior, i * WIDTH) - top, lanes.fill(-40.0)))
        lanes.store(work.posterior, i * WIDTH, share)
        total += share
    return top + lanes.log(total), total


@kernel
def _squared(x: Lanes, terms: np.ndarray, at: int) -> Lanes:
    distance = x * terms[unsigned(at)] - terms[unsigned(at + 1)]
    return distance * distance


def log_likelihoods(model: Scorer, frames: np.ndarray) -> np.ndarray:
    """(frames, pdfs) float32 natural logs, for `frames` of shape (frames, dim)."""
    return next(
        log_likelihood_blocks(model, frames, max(len(frames), 1)), np.empty((0, len(model.first) - 1), np.float32)
    )


def log_likelihood_blocks(model: Scorer, frames: np.ndarray, size: int | None = None) -> Iterator[np.ndarray]:
    """`log_likelihoods` for `size` frames at a time: by default as many as stay in the processor's cache."""
    frames, work, scores = checked_frames(frames, model.dim), scratch(model), lanes.zeros(len(model.first) - 1, WIDTH)
    size = size or WIDTH * max(1, (1 << 18) // scores.size)
    for start in range(0, len(frames), size):
        block = frames[start : start + size]
        out = np.empty((len(block), len(scores)), np.float32)
        _score_all(model, block, work, scores, out)
        yield out


@kernel
def _score_all(model: Scorer, frames: np.ndarray, work: Scratch, scores: np.ndarray, out: np.ndarray) -> None:
    for start in range(0, len(frames), WIDTH):
        count = min(WIDTH, len(frames) - start)
        for lane in range(count):
            load_lane(work, lane, frames, start + lane)
        for pdf in range(len(scores)):
            lanes.store(scores, pdf * WIDTH, score_block(model, pdf, work)[0])
        for lane in range(count):
            for pdf in range(len(scores)):
                out[unsigned(start + lane), pdf] = scores[pdf, lane]
