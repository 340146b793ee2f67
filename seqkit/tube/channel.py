"""What the recording chain did to the phase: its polarity, and the lead that a high-pass filter gives low harmonics.

The glottal pulse is not symmetric and its gain is positive, so only one sign fits well. A microphone's high-pass filter
can turn the first harmonics of a low voice far enough to hide that, so the two are found together.
"""

from typing import NamedTuple

import numpy as np

from seqkit.tube.fitting import fit_voiced
from seqkit.tube.options import Polarity
from seqkit.tube.signal import Signal
from seqkit.tube.spectra import filtered, frame_sizes, frequencies

_SIGNS = {"auto": (1, -1), "positive": (1,), "negative": (-1,)}
_CORNERS = (0.0, 40.0, 90.0, 160.0)  # Hz
_DOUBTED = 90.0  # Hz: a corner costs a frame the square of its ratio to this, as a large lead is like the other sign
_VOTERS = 12  # frames that are asked at a time
_FEWEST, _MOST = 24, 240  # that are asked in all
_LOUDEST = 50.0  # nats: no frame has more say
_SURE = 3.0  # standard errors by which a channel must trail to be given up


class Channel(NamedTuple):
    sign: int
    corner: float  # Hz. The lead is that of four poles here

    def apply(self, samples: np.ndarray) -> np.ndarray:
        return filtered(samples, lambda hertz: response(*self, hertz)) if self.corner else self.sign * samples

    def undo(self, samples: np.ndarray) -> np.ndarray:
        return self._replace(corner=-self.corner).apply(samples)


def response(sign: np.ndarray | int, corner: np.ndarray | float, hertz: np.ndarray) -> np.ndarray:
    """Of magnitude 1. It hardly delays the upper harmonics, so pulses keep their times."""
    lead = 4 * np.arctan2(corner, hertz).astype(np.float32)
    return sign * (np.cos(lead) + 1j * np.sin(lead))


class Poll:
    """Voiced frames are fitted under each channel that is still in the running, until one sign is left."""

    def __init__(self, polarity: Polarity) -> None:
        self._channels = [Channel(sign, corner) for corner in _CORNERS for sign in _SIGNS[polarity]]
        self._regrets = np.zeros((len(self._channels), 0))  # (channels, frames) nats behind the frame's favourite

    @property
    def leader(self) -> Channel:
        return self._channels[self._regrets.sum(axis=1).argmin()]

    @property
    def closed(self) -> bool:
        one_sign = len({channel.sign for channel in self._channels}) == 1
        return self._regrets.shape[1] >= (_FEWEST if one_sign else _MOST)

    def ask(self, signal: Signal, centres: np.ndarray, f0: np.ndarray) -> None:
        """Frames from all over the signal, where `f0` is above 0."""
        voiced = np.flatnonzero(f0)
        rounds = -(-len(voiced) // _VOTERS)
        for first in np.argsort(np.arange(rounds) * 0.618 % 1):  # each round far from the one before
            if self.closed:
                return
            costs = self._costs(signal, centres[voiced[first::rounds]], f0[voiced[first::rounds]])
            self._regrets = np.hstack([self._regrets, np.minimum(costs - costs.min(axis=0), _LOUDEST)])
            behind = self._regrets - self._regrets[self._regrets.sum(axis=1).argmin()]
            if (count := behind.shape[1]) >= _VOTERS // 2:
                running = np.flatnonzero(behind.mean(axis=1) <= _SURE * behind.std(axis=1) / np.sqrt(count - 1))
                self._channels, self._regrets = [self._channels[i] for i in running], self._regrets[running]

    def _costs(self, signal: Signal, centres: np.ndarray, f0: np.ndarray) -> np.ndarray:
        signs, corners = np.array(self._channels, np.float32).T[:, :, None, None]
        costs = np.zeros((len(signs), len(f0)))
        for places, frames in signal.by_size(centres, frame_sizes(f0)):
            turned = (frames.spectra[:, 0] + 1j * frames.spectra[:, 1]) / response(
                signs, corners, frequencies(frames.band)
            )
            spectra = np.stack([turned.real, turned.imag], axis=2).reshape(-1, *frames.spectra.shape[1:])
            fit = fit_voiced(frames._replace(spectra=spectra), np.tile(f0[places], len(signs)))
            costs[:, places] = fit.costs.reshape(len(signs), -1)
        return costs + (corners[:, 0] / _DOUBTED) ** 2
