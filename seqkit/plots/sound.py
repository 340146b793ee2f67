"""A recording of any length, brought down to the columns of a picture."""

from typing import NamedTuple

import numpy as np

from seqkit.io.audio import Recording, Wave

COLUMNS = 1200
RANGE = 50.0  # dB between black and white

_EXCERPT = 0.1  # seconds that a column looks at, at most
_WINDOW = 0.008  # seconds of a Hann window: short enough to show formants and glottal pulses, not harmonics
_LOOKS = 16  # the most windows that a column averages
_TOP = 8000  # Hz


class Sound(NamedTuple):
    low: np.ndarray  # (columns,) the least sample of each, as a share of full scale
    high: np.ndarray
    level: np.ndarray  # (bins, COLUMNS) dB, where 0 is black and -RANGE white
    top: float  # Hz at the last bin


def excerpts(recording: Recording, start: float, end: float, channel: int | None, seekable: bool) -> Wave:
    """The audio between two times or, if that is long, an excerpt for each column, end to end."""
    if end - start <= 2 * COLUMNS * _EXCERPT or not seekable:
        return recording.read(channel, start, end)
    starts = np.linspace(start, end, COLUMNS, endpoint=False).tolist()
    waves = [recording.read(channel, time, time + _EXCERPT) for time in starts]
    return Wave(np.concatenate([wave.samples for wave in waves]), waves[0].rate)


def measure_sound(wave: Wave) -> Sound:
    """The envelope and the wide-band spectrogram."""
    samples, rate = wave.samples if len(wave.samples) else np.zeros(1, np.float32), wave.rate
    edges = np.unique(np.arange(COLUMNS) * len(samples) // COLUMNS)
    low, high = (extreme.reduceat(samples, edges) / 32768 for extreme in (np.minimum, np.maximum))

    width = max(round(_WINDOW * rate), 4)
    looks = min(max(2 * len(samples) // (COLUMNS * width), 1), _LOOKS)
    size, window = 4 << (width - 1).bit_length(), np.hanning(width)
    bins = min(size // 2, _TOP * size // rate) + 1
    power = np.zeros((COLUMNS, bins))
    for look in range(looks):
        middles = ((np.arange(COLUMNS) + (look + 0.5) / looks) * len(samples) / COLUMNS).astype(np.int64)
        frames = samples.take(middles[:, None] + np.arange(-1, width) - width // 2, mode="clip")
        power += np.abs(np.fft.rfft((frames[:, 1:] - 0.97 * frames[:, :-1]) * window, size)[:, :bins]) ** 2
    black = max(np.quantile(power, 0.999), 1e-3 * power.max(), 1e-10)  # so that one click does not bleach the rest
    level = 10 * np.log10(np.maximum(power.T / black, 10 ** (-RANGE / 10)))
    return Sound(low, high, level, (bins - 1) * rate / size)
