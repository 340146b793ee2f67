"""Audio as the model takes it: without rumble, and with an estimate of its background noise."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqkit.tube.fitting import Frames
from seqkit.tube.model import RATE
from seqkit.tube.spectra import cut, frequencies, plan_band, to_spectra

_SIZE = 512  # of the frames in which the background is measured
_FLOOR = 1e-7  # the least background, as a share of the loudest frame's power. The model is no more exact than that
_QUIETEST = 0.1  # the share of pauses that show the background's level
_SPREAD = 1.5  # a pause counts if its power is within this factor of that level
_CONTRAST = 3.0  # speech is at least so many times as strong as its background


class Signal(NamedTuple):
    samples: np.ndarray  # float32 at `RATE`
    top: float  # Hz: where its band ends
    noise: np.ndarray  # (_SIZE / 2 + 1,) the variance of the background, from 0 Hz to half the rate

    def frames(self, centres: np.ndarray, size: int) -> Frames:
        band = plan_band(size, self.top)
        noise = np.interp(frequencies(band), np.linspace(0, RATE / 2, len(self.noise)), self.noise)
        return Frames(band, to_spectra(cut(self.samples, centres, size), band), noise.astype(np.float32))

    def by_size(self, centres: np.ndarray, sizes: np.ndarray) -> Iterator[tuple[np.ndarray, Frames]]:
        """The frames in batches of one size, each with its places in `centres`."""
        for size in sorted(set(sizes.tolist())):
            places = np.flatnonzero(sizes == size)
            for first in range(0, len(places), 256):  # so that a batch stays in the cache
                yield places[first : first + 256], self.frames(centres[places[first : first + 256]], size)


def backgrounds(samples: np.ndarray, centres: np.ndarray, periodic: np.ndarray, top: float) -> tuple[np.ndarray, ...]:
    """`Signal.noise` for analysis and for enhancement: the mean spectrum of the quietest frames that have no pitch.

    The two differ for a steady hiss. Analysis takes it for a held whisper, without any background.
    """
    band = plan_band(_SIZE, top)
    powers = np.square(cut(samples, centres, _SIZE)).mean(axis=1)
    floor = max(_FLOOR * float(powers.max()), 1e-6)
    least = np.full(_SIZE // 2 + 1, floor)
    whole = (centres >= _SIZE // 2) & (centres <= len(samples) - _SIZE // 2)
    pauses = np.flatnonzero(~periodic & whole & (powers > floor))
    if not len(pauses):
        return least, least
    spectra = np.square(to_spectra(cut(samples, centres[pauses], _SIZE), band)).sum(axis=1)[:, band.used > 0]
    levels = np.log(spectra + np.float32(floor)).mean(axis=1)
    level = np.sort(levels)[int(_QUIETEST * len(levels))]
    hushed = levels <= level + np.log(_SPREAD)
    quiet = spectra[hushed].mean(axis=0, dtype=np.float64)
    smooth = np.convolve(np.pad(quiet, 2, "edge"), np.array([1, 2, 3, 2, 1]) / 9, "valid")
    noise = least + np.interp(np.linspace(0, RATE / 2, len(least)), frequencies(band)[band.used > 0], smooth)
    return noise if powers.max() > _CONTRAST * powers[pauses[hushed]].mean() else least, noise
