"""Signals of the model, written straight from its formulas in float64."""

import numpy as np

from seqkit.tube import model, spectra
from seqkit.tube.fitting import Frames

TRACT = np.array([0.5, -0.4, 0.3, -0.2] + [0.0] * 22)
DELAY = 20  # samples


def glottis(w, r, theta, rho):
    z = np.exp(-1j * w)
    return 1 / ((1 - 2 * r * np.cos(theta) / z + r**2 / z**2) * (1 - rho * z))


def tract(w, cepstrum=TRACT):
    z = np.exp(-1j * w)
    return np.exp(np.polyval([*cepstrum[::-1], 0], (z - 0.42) / (1 - 0.42 * z)))


def harmonics(p, count):
    _, w0, phi, theta, damping, tilt, a = *p[:3], *np.exp(p[3:7])
    d, rho = np.arange(1, count + 1), np.exp(-tilt)
    source = a * (1 - rho) * (1 - np.exp(-1j * d * w0)) * glottis(d * w0, np.exp(-damping), theta, rho)
    return source * tract(d * w0, p[7:]) * np.exp(-1j * d * phi)


def usual(f0):
    """The parameters of a voice whose glottis is as expected."""
    w0 = 2 * np.pi * f0 / 16000
    return np.array([0, w0, DELAY * w0, np.log(w0), np.log(w0 / 2), np.log(2 * np.pi * 3000 / 16000), 3, *TRACT])


def voice(f0, t):
    alpha = harmonics(p := usual(f0), int(7600 / f0))
    return (np.exp(1j * p[1] * np.outer(t, np.arange(1, len(alpha) + 1))) @ alpha).real


def breath(shape, deviation, seed=0):
    white = np.fft.rfft(np.random.default_rng(seed).normal(size=shape))
    noise = np.fft.irfft(white * tract(2 * np.pi * np.fft.rfftfreq(shape[-1])))
    return noise * deviation / noise.std()


def frames_of(samples):
    band = spectra.plan_band(samples.shape[1])
    return Frames(band, spectra.to_spectra(samples, band), np.full(len(band.used), 1e-3, np.float32))


def snr(truth, found):
    return 10 * np.log10(np.sum(np.square(truth, dtype=float)) / np.sum(np.square(truth - found, dtype=float)))


def spectral_snr(samples, frames, means):
    truth = np.broadcast_to(spectra.to_spectra(samples, frames.band), means.shape)
    return snr(truth * frames.band.used, means * frames.band.used)


def envelope_gap(first, second):
    """RMS in dB between the tracts of two cepstra, without the mean."""
    return 20 / np.log(10) * model.log_tract(first - second, np.linspace(100, 7500, 100)).std(axis=-1)
