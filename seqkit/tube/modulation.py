"""PAT3: amplitude and pitch that move within a frame. Both forms start from the fit of a steady frame."""

from typing import NamedTuple

import numpy as np

from seqkit.tube.fitting import Fit, Frames, refine
from seqkit.tube.model import BREATH, PITCH, amplitudes, harmonic_sum
from seqkit.tube.spectra import BELOW, times, to_spectra, window

_ROUNDS, _ITERATIONS = 3, 3  # of the shared form: its weights and the other parameters take turns
_DELTAS = np.exp(np.arange(-10.0, -4))  # that random phasors try, for each sample
_LEAST_C0, _MOST_C0 = np.exp(-12.0), 1.0
_SCALINGS = 12  # updates of the two variances


class Modulated(NamedTuple):
    """A fit whose `means` and `breath` are brought up to date."""

    fit: Fit
    weights: np.ndarray | None = None  # (frames, 4) if shared, or else c0 and delta, (frames, 2)
    jitter: np.ndarray | float = 0.0  # (frames, width) the variance of the voice about its mean


def shared_terms(alpha: np.ndarray, angles: np.ndarray, x: np.ndarray) -> np.ndarray:
    """(frames, 4, samples): what the voice gains by a slope and a bend of its amplitude, and then of its pitch.

    `x` is the time in frame lengths. The constants keep each term from doing what a steady parameter can.
    """
    v, slope = harmonic_sum(alpha, angles), harmonic_sum(alpha * 1j * np.arange(1, alpha.shape[1] + 1), angles)
    return np.stack([v * x, v * (x**2 - 0.02), slope * (x**2 - 0.02), slope * (x * (x**2 - 0.05))], axis=1)


def fit_shared(frames: Frames, fit: Fit) -> Modulated:
    """One smooth change for all harmonics: a weighted sum of `shared_terms`, by ridge regression."""
    band = frames.band
    x = times(band.size) / band.size
    for _ in range(_ROUNDS):
        alpha, angles = amplitudes(fit.vectors, fit.counts), np.outer(fit.vectors[:, PITCH], times(band.size))
        basis = to_spectra(shared_terms(alpha, angles, x), band)
        weighted = (basis * (band.used / (fit.breath + frames.noise))[:, None, None]).reshape(len(alpha), 4, -1)
        normal = weighted @ basis.reshape(weighted.shape).mT + np.eye(4)
        weights = np.linalg.solve(normal, weighted @ (frames.spectra - fit.means).reshape(len(alpha), -1, 1))[..., 0]
        change = np.einsum("ti,tick->tck", weights.astype(np.float32), basis)
        fit = refine(frames._replace(spectra=frames.spectra - change), fit.vectors, fit.priors, _ITERATIONS)
    return Modulated(fit._replace(means=fit.means + change), weights)


def phasor_covariance(
    alpha: np.ndarray, w0: np.ndarray, c0: float, delta: float, gamma: float, first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """Cov(v[first], v[second]), (frames, pairs of times), where each harmonic is multiplied by a random phasor.

    That of harmonic d forgets at the rate d delta. Its variance is c0^2 / (1 - exp(-2 d delta)) along the harmonic, and
    tanh(2 d gamma) times that across it. `alpha` is (frames, harmonics), and `w0` (frames,).
    """
    d = np.arange(1, alpha.shape[1] + 1)
    variance, across = c0**2 / -np.expm1(-2 * d * delta), np.tanh(2 * d * gamma)
    decays = delta * np.abs(first - second)
    total = harmonic_sum(np.abs(alpha) ** 2 * variance * (1 + across) / 2, np.outer(w0, first - second), decays)
    if (across < 1).any():
        total += harmonic_sum(alpha**2 * variance * (1 - across) / 2, np.outer(w0, first + second), decays)
    return total


def fit_phasors(frames: Frames, fit: Fit) -> Modulated:
    """The paper's random phasors, about the steady mean and with bins still independent. It fits c0, delta and b.

    Independent bins cannot tell a change of amplitude from one of phase, so gamma is taken to be infinite.
    """
    band, count = frames.band, len(fit.costs)
    used, alpha = band.used > 0, amplitudes(fit.vectors, fit.counts)
    power = np.square(frames.spectra - fit.means).sum(axis=1)[:, used]
    lowest, weights, gain = np.full(count, np.inf), np.zeros((count, 2)), np.ones(count)
    jitter = np.zeros_like(fit.breath)
    for delta in _DELTAS:
        lines = _line_shapes(alpha, fit.vectors[:, PITCH], delta, band.size)[:, np.flatnonzero(used) - BELOW]
        scales, costs = _fit_scales(np.stack([lines, fit.breath[:, used]], axis=1), frames.noise[used], power, delta)
        better = costs < lowest
        lowest[better], gain[better] = costs[better], scales[better, 1]
        weights[better, 0], weights[better, 1] = np.sqrt(scales[better, 0]), delta
        jitter[np.ix_(better, used)] = (lines * scales[:, :1])[better]
    vectors = fit.vectors.copy()
    vectors[:, BREATH] += np.log(gain) / 2
    return Modulated(fit._replace(vectors=vectors, breath=fit.breath * gain[:, None].astype("f4")), weights, jitter)


def _line_shapes(alpha: np.ndarray, w0: np.ndarray, delta: float, size: int) -> np.ndarray:
    """(frames, size / 2 + 1): the variance that phasors with c0 = 1 add to each bin."""
    overlap = np.fft.irfft(np.abs(np.fft.rfft(window(size), 2 * size)) ** 2)[:size]
    covariance = phasor_covariance(alpha, w0, 1.0, delta, np.inf, np.arange(size), np.zeros(size))
    return (2 * np.fft.rfft(covariance * (overlap / overlap[0])).real - covariance[:, :1]).clip(0)


def _fit_scales(parts: np.ndarray, noise: np.ndarray, power: np.ndarray, delta: float) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest factors (frames, 2) on two variances (frames, 2, bins), by multiplicative updates; and the cost."""
    start = np.array([0.02 * delta, 0.7], np.float32)  # the first harmonic's phasor then has the deviation 0.1
    scales = np.tile(start, (len(parts), 1, 1))
    for _ in range(_SCALINGS):
        weight = 1 / (scales @ parts + noise)
        found, expected = (weight * power[:, None] * weight) @ parts.mT, weight @ parts.mT
        scales = (scales * found / (expected + 1e-30)).clip([_LEAST_C0**2, 1e-3], [_MOST_C0**2, 1e3]).astype(np.float32)
    variance = (scales @ parts)[:, 0] + noise
    return scales[:, 0], (np.log(variance) + power / variance).sum(axis=1)
