"""Band aperiodicity: the share of a band's power that the periods before and after it do not predict.

The idea is that of Kawahara and others (2010). We predict a frame's spectrum, with one complex weight for each
neighbour and band. The weights absorb an error in F0, and having a neighbour on each side absorbs steady change.
"""

import functools

import numpy as np

from seqkit.features.allpass import warped
from seqkit.synthesis.melcepstrum import alpha_for
from seqkit.synthesis.parameters import BANDS

PERIODIC = -60.0  # dB, the least aperiodicity
_WINDOW = 0.024  # seconds
_BLOCK = 128  # frames, whose spectra stay in the cache


def band_aperiodicity(samples: np.ndarray, rate: int, centres: np.ndarray, f0: np.ndarray) -> np.ndarray:
    """(frames, BANDS) float32 in dB, around the samples `centres`. `f0` is in Hz, and above 0 in every frame."""
    size = fast_size(_WINDOW * rate)
    window = np.hanning(size + 2)[1:-1].astype(np.float32)
    periods = np.rint(rate / f0).astype(np.int64)
    pad = size + periods.max()
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, pad), size)
    starts = centres.clip(0, len(samples)) + pad - size // 2 + np.outer([-1, 0, 1], periods)
    edges = np.rint(_band_points(rate)[::2] * size / 2).astype(np.int64).clip(min=1)

    gram = np.empty((len(f0), BANDS, 3, 3), np.complex128)
    for first in range(0, len(f0), _BLOCK):
        spectra = np.fft.rfft(frames[starts.T[first : first + _BLOCK]] * window)
        for band in range(BANDS):
            part = spectra[:, :, edges[band] : edges[band + 1]]
            gram[first : first + _BLOCK, band] = np.vecdot(part[:, :, None], part[:, None])
    # Two weights also fit some of the noise. Under a Hann window about every second bin is independent.
    residual = (_unexplained(gram) / (1 - 2 / (1 + np.diff(edges) / 2))).clip(0, 1)
    # The neighbours hold noise too: a share a of it leaves the residual a (3 - 2a) / (2 - a). Solve that for a.
    share = (3 + residual - np.sqrt((1 - residual) * (9 - residual))) / 4
    return (10 * np.log10(share.clip(10 ** (PERIODIC / 10), 1))).astype(np.float32)


def noise_share(bap: np.ndarray, rate: int, bins: int) -> np.ndarray:
    """(frames, bins) from 0 to 1. As in WORLD it is straight in dB between the bands, from none at 0 Hz."""
    weights, rest = _interpolation(rate, bins)
    return np.exp((bap.clip(PERIODIC, 0) @ weights + rest) * np.float32(np.log(10) / 10)).clip(max=1)


def fast_size(least: float) -> int:
    """The first length of the form 2^n or 3 * 2^n that reaches `least`."""
    power = 1 << int(np.ceil(np.log2(least)))
    return power * 3 // 4 if power * 3 // 4 >= least else power


def _band_points(rate: int) -> np.ndarray:
    """The bands' edges and centres in turn, as shares of half the rate. They are evenly spaced in mels."""
    return warped(np.linspace(0, np.pi, 2 * BANDS + 1), -alpha_for(rate)) / np.pi


def _unexplained(gram: np.ndarray) -> np.ndarray:
    """The share of the middle vector's power that lies outside the span of the other two, from their inner products."""
    gram = gram + np.eye(3) * (1e-6 * gram.real + 1e-3)  # equal vectors and silence would be singular
    power = gram[..., 1, 1].real
    for _ in range(2):  # eliminate the first vector, and then the last
        gram = gram[..., 1:, 1:] - gram[..., 1:, :1] * gram[..., :1, 1:] / gram[..., :1, :1].real
        gram = gram[..., ::-1, ::-1]
    return gram[..., 0, 0].real / power


@functools.lru_cache(maxsize=16)
def _interpolation(rate: int, bins: int) -> tuple[np.ndarray, np.ndarray]:
    """Each band's weight in each bin, (BANDS, bins), and what the point at 0 Hz adds, (bins,)."""
    points = np.append(0, _band_points(rate)[1::2])
    weights = np.array([np.interp(np.linspace(0, 1, bins), points, row) for row in np.eye(BANDS + 1)], np.float32)
    return weights[1:], PERIODIC * weights[0]
