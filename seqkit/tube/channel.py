"""What the recording chain did to the phase: its polarity, and the lead that a high-pass filter gives low harmonics.

The glottal pulse is not symmetric and its gain is positive, so only one sign fits well. A microphone's high-pass filter
can turn the first harmonics of a low voice far enough to hide that, so the two are found together.
"""

from typing import NamedTuple

import numpy as np

from seqkit.tube.fitting import fit_voiced
from seqkit.tube.model import RATE
from seqkit.tube.options import Polarity
from seqkit.tube.signal import Signal
from seqkit.tube.spectra import cut, filtered, frame_sizes

_SIGNS = {"auto": (1, -1), "positive": (1,), "negative": (-1,)}
# The corners that are tried, in Hz, and the nats a frame that each must gain: a large lead is much like the other sign.
_CORNERS = {0.0: 0.0, 40.0: 2.5, 90.0: 7.0, 160.0: 9.0}
_RINGING = 512  # samples around a frame that a lead can move into it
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
        """(channels, frames). Excerpts around the frames are undone by each channel, and all are laid end to end."""
        signs, corners = np.array(self._channels, np.float32).T[:, :, None, None]
        length = int(frame_sizes(f0).max()) + _RINGING
        spectra = np.fft.rfft(cut(signal.samples, centres, length))
        excerpts = np.fft.irfft(spectra * response(signs, -corners, np.fft.rfftfreq(length, 1 / RATE)))
        f0, costs = np.tile(f0, len(signs)), np.zeros(len(signs) * len(f0))
        middles = length // 2 + length * np.arange(len(f0))
        for places, frames in signal._replace(samples=excerpts.ravel()).by_size(middles, frame_sizes(f0)):
            costs[places] = fit_voiced(frames, f0[places]).costs
        return costs.reshape(len(signs), -1) + [[_CORNERS[channel.corner]] for channel in self._channels]
