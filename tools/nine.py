"""The features of the word "nine" on which the GPDM's tests and benchmark are scored."""

from pathlib import Path

import numpy as np
import scipy.fft

from seqkit.io.audio import read_audio


def nine(folder, numbers):
    """Thirteen plain mel cepstra for each take, without its quiet ends. They are fixed, so that scores compare."""
    corners = 700 * (10 ** np.linspace(0, np.log10(1 + 4000 / 700), 26) - 1)
    filters = np.array([np.interp(np.linspace(0, 4000, 129), corners[n : n + 3], [0, 1, 0]) for n in range(24)])
    takes = []
    for number in numbers:
        samples = read_audio(Path(folder, f"9_jackson_{number}.wav")).samples / 32768
        frames = np.lib.stride_tricks.sliding_window_view(samples, 200)[::80] * np.hamming(200)
        power = np.abs(np.fft.rfft(frames, 256)) ** 2
        loud = np.flatnonzero(power.sum(axis=1) >= 1e-3 * power.sum(axis=1).max())
        takes.append(scipy.fft.dct(np.log(power @ filters.T + 1e-8), norm="ortho")[loud[0] : loud[-1] + 1, :13])
    return takes
