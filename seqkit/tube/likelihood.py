"""The cost of a frame's parameters, which is minus their log posterior, with its gradient and Fisher matrix.

Bins are independent complex Gaussians. Their mean is the spectrum of the harmonics, and their variance that of the
breath and the background.
"""

import functools
import threading
from typing import NamedTuple

import numpy as np

from seqkit.features.complex_lanes import dot
from seqkit.native import kernel, lanes
from seqkit.native.lanes import WIDTH, Lanes
from seqkit.tube.model import (
    BREATH,
    CEPSTRUM,
    MAX_HARMONICS,
    ORDER,
    PITCH,
    PRECISIONS,
    SIZE,
    VOICE,
    Harmonics,
    new_harmonics,
)
from seqkit.tube.spectra import BELOW, STEPS, Band

KAPPA = 18 / 35  # what a bin is worth, as the window makes its neighbours alike
ROW = 3 * WIDTH  # floats in a row of equations: a column for each parameter, then the right side


class Work(NamedTuple):
    """What is known of the frame at hand. All but `precisions` is float32."""

    precisions: np.ndarray  # (SIZE,) of the prior
    harmonics: Harmonics
    mean: np.ndarray  # (2, width)
    breath: np.ndarray  # (width,) its variance
    weight: np.ndarray  # (width,) 1 / variance
    error: np.ndarray  # (2, width) (spectrum - mean) / variance
    share: np.ndarray  # (2, width) breath / variance: squared, and times the slope of the cost by ln variance
    pull: np.ndarray  # (2, MAX_HARMONICS) conj(alpha) times the error under each harmonic
    mass: np.ndarray  # (MAX_HARMONICS,) |alpha|^2 times the weight under each
    scaled: np.ndarray  # (2, MAX_HARMONICS)
    moments: np.ndarray  # (2 ORDER + WIDTH,) the sums of share^2 Re u^n, then spare places
    equations: np.ndarray  # (SIZE, ROW) the upper triangle of the Fisher matrix, and in column SIZE the gradient


def work_for(band: Band) -> Work:
    """This thread's. Making it afresh would cost as much as a fit."""
    return _work(len(band.used), threading.get_ident())


@functools.lru_cache(maxsize=256)
def _work(width: int, thread: int) -> Work:
    row, pair, harmonics = (width,), (2, width), (2, MAX_HARMONICS)
    shapes = pair, row, row, pair, pair, harmonics, (MAX_HARMONICS,), harmonics, (2 * ORDER + WIDTH,), (SIZE, ROW)
    return Work(PRECISIONS, new_harmonics(), *(lanes.zeros(*shape) for shape in shapes))


@kernel
def spread(band: Band, w0: float, count: int, alpha: np.ndarray, mean: np.ndarray) -> None:
    """The spectrum of `count` harmonics."""
    width = len(band.used)
    for at in range(0, 2 * width, WIDTH):
        lanes.store(mean, at, lanes.fill(0.0))
    for first in range(5):  # neighbours share bins, and a load would have to wait for the store before it
        for d in range(first, count, 5):
            at, lobe, _ = _lobe(band, w0 * (d + 1))
            lanes.store(mean, at, lanes.load(mean, at) + lobe * alpha[0, d])
            lanes.store(mean, width + at, lanes.load(mean, width + at) + lobe * alpha[1, d])
    for k in range(1, BELOW):
        mean[0, BELOW + k] += mean[0, BELOW - k]
        mean[1, BELOW + k] -= mean[1, BELOW - k]


@kernel
def cost(band: Band, spectrum: np.ndarray, noise: np.ndarray, p: np.ndarray, prior: np.ndarray, work: Work) -> float:
    """In nats, given `work.mean`. It leaves in `work` what `differentiate` needs."""
    width, total = len(band.used), lanes.fill(0.0)
    for at in range(0, width, WIDTH):
        level = lanes.fill(p[BREATH])
        for n in range(ORDER):
            level += lanes.load(band.cosines, (n + 1) * width + at) * p[CEPSTRUM + n]
        breath = lanes.exp(0.0 - lanes.maximum(level * -2.0, lanes.fill(-80.0)))
        variance, used = breath + lanes.load(noise, at), lanes.load(band.used, at)
        weight = used / variance
        real = lanes.load(spectrum, at) - lanes.load(work.mean, at)
        imaginary = lanes.load(spectrum, width + at) - lanes.load(work.mean, width + at)
        misfit, share = (real * real + imaginary * imaginary) * weight, breath * weight
        total += lanes.log(variance) * used + misfit
        lanes.store(work.breath, at, breath)
        lanes.store(work.weight, at, weight)
        lanes.store(work.error, at, real * weight)
        lanes.store(work.error, width + at, imaginary * weight)
        lanes.store(work.share, at, share * share + 1e-20)  # never denormal, which would be slow
        lanes.store(work.share, width + at, share * (1.0 - misfit))
    surprise = 0.0
    for i in range(SIZE):
        surprise += work.precisions[i] * (p[i] - prior[i]) ** 2
    return KAPPA * lanes.total(total) + surprise / 2


@kernel
def differentiate(band: Band, p: np.ndarray, prior: np.ndarray, count: int, work: Work) -> None:
    """Fill `work.equations`, after `cost`. The Fisher matrix leaves out the slight overlap of harmonics."""
    equations = work.equations
    for at in range(0, SIZE * ROW, WIDTH):
        lanes.store(equations, at, lanes.fill(0.0))
    if count:
        _through_mean(band, p[PITCH], count, work)
    _through_variance(band, work)
    for i in range(SIZE):
        equations[i, i] += work.precisions[i]
        equations[i, SIZE] += work.precisions[i] * (p[i] - prior[i])


@kernel
def gather(band: Band, w0: float, count: int, work: Work) -> tuple[float, float]:
    """Fill `work.pull` and `work.mass`. Returns the like sums for a move of the lobes, which only pitch can cause."""
    width, alpha, error = len(band.used), work.harmonics.alpha, work.error
    for k in range(1, BELOW):
        error[0, BELOW - k], error[1, BELOW - k] = error[0, BELOW + k], -error[1, BELOW + k]
    for at in range(0, count, WIDTH):  # the spare lanes count for nothing
        lanes.store(work.pull, at, lanes.fill(0.0))
        lanes.store(work.pull, MAX_HARMONICS + at, lanes.fill(0.0))
        lanes.store(work.mass, at, lanes.fill(0.0))
    pull = mass = lanes.fill(0.0)
    for d in range(count):
        at, lobe, slope = _lobe(band, w0 * (d + 1))
        real, imaginary = lanes.load(error, at), lanes.load(error, width + at)
        along = real * alpha[0, d] + imaginary * alpha[1, d]
        weight = lanes.load(work.weight, at) * (alpha[0, d] * alpha[0, d] + alpha[1, d] * alpha[1, d])
        work.pull[0, d] = lanes.total(lobe * along)
        work.pull[1, d] = lanes.total(lobe * (imaginary * alpha[0, d] - real * alpha[1, d]))
        work.mass[d] = lanes.total(lobe * lobe * weight)
        slope = slope * work.harmonics.numbers[d]
        pull, mass = pull + slope * along, mass + slope * slope * weight
    return lanes.total(pull), lanes.total(mass)


@kernel
def _lobe(band: Band, angle: float) -> tuple[int, Lanes, Lanes]:
    """Where in a row a harmonic's bins begin, their values, and the derivatives of those by its frequency."""
    steps = band.size * STEPS / (2 * np.pi)
    place = min(angle * steps, (len(band.used) - WIDTH - 1) * STEPS)
    whole = int(place)
    low = lanes.load(band.lobes, whole % STEPS * WIDTH)
    rise = lanes.load(band.lobes, (whole % STEPS + 1) * WIDTH) - low
    return whole // STEPS + 1, low + rise * (place - whole), rise * steps


@kernel
def _through_mean(band: Band, w0: float, count: int, work: Work) -> None:
    equations, slopes = work.equations, work.harmonics.slopes
    pull, mass = gather(band, w0, count, work)
    for i in range(PITCH, CEPSTRUM):
        for part in range(2):
            for at in range(0, count, WIDTH):
                slope = lanes.load(slopes, (2 * i + part) * MAX_HARMONICS + at)
                lanes.store(work.scaled, part * MAX_HARMONICS + at, slope * lanes.load(work.mass, at))
        for j in range(i, SIZE):
            equations[i, j] = 2 * KAPPA * _inner(work.scaled, slopes, j, count)
    # conj(u^n) u^m is u^(m - n), so each row of the cepstrum repeats that of ln a, whose slope is u^0.
    for i in range(CEPSTRUM, SIZE):
        for j in range(0, SIZE - i, WIDTH):
            lanes.store(equations, i * ROW + i + j, lanes.load(equations, VOICE * ROW + VOICE + j))
    for i in range(PITCH, SIZE):
        equations[i, SIZE] = -2 * KAPPA * _inner(work.pull, slopes, i, count)
    equations[PITCH, SIZE] -= 2 * KAPPA * pull
    equations[PITCH, PITCH] += 2 * KAPPA * mass


@kernel
def _inner(values: np.ndarray, slopes: np.ndarray, i: int, count: int) -> float:
    """The real part of the sum of values times conj(slopes[i])."""
    total = lanes.fill(0.0)
    for at in range(0, count, WIDTH):
        total += lanes.load(values, at) * lanes.load(slopes, 2 * i * MAX_HARMONICS + at)
        total += lanes.load(values, MAX_HARMONICS + at) * lanes.load(slopes, (2 * i + 1) * MAX_HARMONICS + at)
    return lanes.total(total)


@kernel
def _through_variance(band: Band, work: Work) -> None:
    """ln b acts here as c[0] would. A product of two cosines is a sum of two, so few sums over bins are needed."""
    equations, moments, width = work.equations, work.moments, len(band.used)
    for n in range(2 * ORDER + 1):
        moments[n] = 2 * KAPPA * lanes.total(dot(work.share, 0, band.cosines, n * width, width))
    for n in range(ORDER + 1):
        i = VOICE + n if n else BREATH
        gradient = equations[i, SIZE] + 2 * KAPPA * lanes.total(dot(work.share, width, band.cosines, n * width, width))
        for m in range(max(n, 1), ORDER + 1, WIDTH):  # the last vector runs over the gradient's column
            at = i * ROW + VOICE + m
            lanes.store(
                equations, at, lanes.load(equations, at) + lanes.load(moments, m - n) + lanes.load(moments, m + n)
            )
        equations[i, SIZE] = gradient
    equations[BREATH, BREATH] += 2 * moments[0]
