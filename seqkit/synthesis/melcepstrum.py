"""Mel-cepstra (Tokuda and others, 1994) to spectra and back, as one matrix product over all frames.

A mel-cepstrum c is the minimum-phase filter log H(w) = sum over m of c[m] exp(-i m b(w)), where b is the phase lag of
the all-pass filter (1/z - alpha) / (1 - alpha/z). So c is the cosine series of log |H| along the warped axis b.
"""

import functools

import numpy as np

from seqkit.features.allpass import warped

_ENERGY_BINS = 257


@functools.cache
def alpha_for(rate: int) -> float:
    """The all-pass constant, to two decimals, whose warp is closest to the mel scale: 0.41 at 16 kHz, 0.55 at 48."""
    shares, alphas = np.linspace(0, 1, 100), np.arange(100) / 100
    mel = np.log1p(shares * rate / 2000)
    misfit = warped(np.pi * shares, alphas[:, None]) / np.pi - mel / mel[-1]
    return float(alphas[(misfit**2).sum(axis=1).argmin()])


def from_log_power(log_power: np.ndarray, order: int, alpha: float) -> np.ndarray:
    """Mel-cepstra, (frames, order + 1), of natural-log power spectra, (frames, bins) from 0 Hz to half the rate."""
    return log_power @ _projection(order, alpha, log_power.shape[1])


def log_amplitude(mcep: np.ndarray, alpha: float, bins: int) -> np.ndarray:
    """ln |H|, (frames, bins)."""
    return mcep @ _basis(mcep.shape[1] - 1, alpha, bins)[0]


def phase(mcep: np.ndarray, alpha: float, bins: int) -> np.ndarray:
    """The phase of H in radians, (frames, bins)."""
    return mcep @ _basis(mcep.shape[1] - 1, alpha, bins)[1]


def log_energy(mcep: np.ndarray, rate: int) -> np.ndarray:
    """(frames,) the natural log of each filter's mean power gain, which is the variance of the speech."""
    power = 2 * log_amplitude(mcep, alpha_for(rate), _ENERGY_BINS)
    peak = power.max(axis=1)
    return peak + np.log(np.exp(power - peak[:, None]) @ _trapezium(_ENERGY_BINS))


def postfilter(mcep: np.ndarray, rate: int, beta: float) -> np.ndarray:
    """Sharpen the formants by scaling c2 and up by 1 + `beta`, and keep each frame's energy (Yoshimura, 2002)."""
    if not beta:
        return mcep
    sharp = mcep.copy()
    sharp[:, 2:] *= 1 + beta
    sharp[:, 0] += (log_energy(mcep, rate) - log_energy(sharp, rate)) / 2
    return sharp


@functools.lru_cache(maxsize=16)
def _basis(order: int, alpha: float, bins: int) -> np.ndarray:
    """The real and imaginary parts of exp(-i m b(w)), (2, order + 1, bins)."""
    angles = np.outer(np.arange(order + 1), warped(np.linspace(0, np.pi, bins), alpha))
    return np.array([np.cos(angles), -np.sin(angles)], np.float32)


@functools.lru_cache(maxsize=16)
def _projection(order: int, alpha: float, bins: int) -> np.ndarray:
    """(bins, order + 1): the integral over b that gives a cosine coefficient, with db = b'(w) dw."""
    slope = (1 - alpha**2) / (1 - 2 * alpha * np.cos(np.linspace(0, np.pi, bins)) + alpha**2)
    weights = _basis(order, alpha, bins)[0] * slope * _trapezium(bins)
    weights[0] /= 2
    return np.ascontiguousarray(weights.T, np.float32)


def _trapezium(bins: int) -> np.ndarray:
    """Weights for the mean over the frequency axis."""
    weights = np.full(bins, 1 / (bins - 1), np.float32)
    weights[[0, -1]] /= 2
    return weights
