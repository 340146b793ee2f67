"""Frames whose length follows the pitch, their spectra, and the way back to audio.

Time 0 is the centre of a frame. Spectra are scaled so that white noise has its own variance in every bin.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seqkit.features.allpass import warped
from seqkit.native import kernel, lanes
from seqkit.native.casts import unsigned
from seqkit.native.lanes import WIDTH
from seqkit.tube.model import ORDER, RATE, TOP, WARP, hertz, radians

PERIODS = 3.5  # in a frame. From 3 on, the harmonics of a Hann window hardly overlap
SHORTEST = 384  # samples
LOW_CUT = 50.0  # Hz
BELOW = WIDTH // 2  # places before bin 0 in a row, for what the lowest harmonic leaks to negative frequencies
STEPS = 64  # rows of `Band.lobes` in one bin
_GRAIN = 64  # samples between one size of frame and the next
_LEAST_WEIGHT = 0.1  # where frames give a sample less, it fades out


class Band(NamedTuple):
    """Tables for frames of one size. A row of bins has bin k at `BELOW + k`, and spare places at its end."""

    size: int  # samples
    top: float  # Hz
    used: np.ndarray  # (width,) 1 for the bins from `LOW_CUT` to `top`, else 0
    cosines: np.ndarray  # (2 ORDER + 1, width) Re u^n
    lobes: np.ndarray  # (STEPS + 1, WIDTH) bins k - 7 to k + 8 of a harmonic of amplitude 1 at k + row / STEPS


def frame_sizes(f0: np.ndarray, shift: float = 0.0) -> np.ndarray:
    """In samples, for pitches in Hz or 0 for none. Frames that are `shift` samples apart overlap by half or more."""
    samples = np.maximum(PERIODS * RATE / np.where(f0 > 0, f0, np.inf), max(SHORTEST, 2 * shift))
    return _GRAIN * np.ceil(samples / _GRAIN - 0.25).astype(np.int64)


@functools.lru_cache(maxsize=64)
def plan_band(size: int, top: float = TOP) -> Band:
    width = WIDTH * -(-(BELOW + int(top * size / RATE) + WIDTH) // WIDTH)
    frequencies = (np.arange(width) - BELOW) * (RATE / size)
    used, cosines, lobes = lanes.zeros(width), lanes.zeros(2 * ORDER + 1, width), lanes.zeros(STEPS + 1, WIDTH)
    used[:] = (frequencies >= LOW_CUT) & (frequencies <= top)
    cosines[:] = np.cos(np.outer(np.arange(len(cosines)), warped(radians(frequencies), WARP)))
    x = np.arange(WIDTH) - (BELOW - 1) - np.linspace(0, 1, STEPS + 1)[:, None]
    lobes[:] = np.sqrt(size / 6) * (np.sinc(x) + (np.sinc(x - 1) + np.sinc(x + 1)) / 2)
    return Band(size, float(top), used, cosines, lobes)


def frequencies(band: Band) -> np.ndarray:
    """(width,) in Hz."""
    return hertz(2 * np.pi * (np.arange(len(band.used)) - BELOW) / band.size)


def times(size: int) -> np.ndarray:
    """Of a frame's samples, from its centre."""
    return np.arange(-size // 2, size // 2, dtype=np.float32)


@functools.lru_cache(maxsize=64)
def window(size: int) -> np.ndarray:
    return 0.5 + 0.5 * np.cos(np.float32(2 * np.pi / size) * times(size))


def cut(samples: np.ndarray, centres: np.ndarray, size: int) -> np.ndarray:
    """(frames, size), with silence beyond the ends of the audio."""
    starts = centres - size // 2
    if len(starts) and starts.min() >= 0 and starts.max() + size <= len(samples):
        return sliding_window_view(samples, size)[starts]
    return sliding_window_view(np.pad(samples, size), size)[(starts + size).clip(0, len(samples) + size)]


def to_spectra(frames: np.ndarray, band: Band) -> np.ndarray:
    """(..., 2, width) float32: the real and imaginary parts for frames (..., size), which are windowed here."""
    bins = min(band.size // 2 + 1, len(band.used) - BELOW)
    spectra = np.fft.rfft(frames * window(band.size))[..., :bins] * _centring(band.size)[:bins]
    out = lanes.zeros(*frames.shape[:-1], 2, len(band.used))
    out[..., 0, BELOW : BELOW + bins], out[..., 1, BELOW : BELOW + bins] = spectra.real, spectra.imag
    return out


def from_spectra(spectra: np.ndarray, band: Band) -> np.ndarray:
    """The inverse of `to_spectra`, with the window still on."""
    bins = min(band.size // 2 + 1, len(band.used) - BELOW)
    rows = spectra[..., BELOW : BELOW + bins]
    return np.fft.irfft((rows[..., 0, :] + 1j * rows[..., 1, :]) / _centring(band.size)[:bins], band.size)


@functools.lru_cache(maxsize=64)
def _centring(size: int) -> np.ndarray:
    """Moves time 0 to the middle of the frame, and divides by the root of the window's energy."""
    return ((-1.0) ** np.arange(size // 2 + 1) / np.sqrt(3 * size / 8)).astype(np.float32)


class Overlap:
    """Adds up frames into audio. Each sample is a weighted mean of what the frames around it hold."""

    def __init__(self, samples: int) -> None:
        self.length = samples
        self._sums = np.zeros((2, samples), np.float32)

    def add(self, frames: np.ndarray, centres: np.ndarray, taper: int) -> None:
        """`frames` is (frames, size), with their window on. A second window, of `taper` samples, is put over it."""
        size = frames.shape[1]
        taper = min(taper, size)
        middle = slice((size - taper) // 2, (size + taper) // 2)
        weighted = np.multiply(frames[:, middle], window(taper), dtype=np.float32, order="C")
        _add(weighted, window(size)[middle] * window(taper), centres - taper // 2, self._sums)

    def audio(self) -> np.ndarray:
        return self._sums[0] / np.maximum(self._sums[1], _LEAST_WEIGHT)


@kernel
def _add(frames: np.ndarray, weights: np.ndarray, starts: np.ndarray, sums: np.ndarray) -> None:
    for t in range(len(starts)):
        for n in range(max(0, -starts[t]), min(len(weights), sums.shape[1] - starts[t])):
            sums[0, unsigned(starts[t] + n)] += frames[t, unsigned(n)]
            sums[1, unsigned(starts[t] + n)] += weights[unsigned(n)]


def filtered(samples: np.ndarray, response: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Through a filter that rings for under 0.1 s, given as a function of the frequency in Hz."""
    size = 4096 * (len(samples) // 4096 + 2)
    spectrum = np.fft.rfft(samples, size)
    spectrum *= response(np.arange(len(spectrum), dtype=np.float32) * (RATE / size))
    return np.fft.irfft(spectrum)[: len(samples)]


def without_rumble(samples: np.ndarray) -> np.ndarray:
    """The octave under `LOW_CUT` fades out, and no phase is changed."""
    centred = samples - np.float32(samples.mean(dtype=np.float64))
    return filtered(centred, lambda hertz: np.sin(np.pi * (hertz / LOW_CUT - 0.5).clip(0, 0.5)) ** 2)
