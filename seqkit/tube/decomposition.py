"""From a track of the pitch to the final fit of each frame, and to the voice and the clean speech that follow."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqkit.tube.fitting import Frames, fit_unvoiced, refine
from seqkit.tube.model import RATE, SIZE, prior_means
from seqkit.tube.modulation import Modulated, fit_phasors, fit_shared
from seqkit.tube.options import Modulation
from seqkit.tube.parameters import ROW, set_vectors
from seqkit.tube.signal import Signal
from seqkit.tube.spectra import Overlap, frame_sizes, from_spectra
from seqkit.tube.tracking import Track

_FORMS = {"shared": fit_shared, "phasors": fit_phasors}
_CLEANING_SIZE = 640  # samples at least: in a longer frame, the parameters take up less of the noise
_CLEANING_ITERATIONS = 5


class Decomposition(NamedTuple):
    rows: np.ndarray  # (frames,) of ROW
    voiced: np.ndarray | None  # audio


def decompose(signal: Signal, track: Track, modulation: Modulation, *, with_audio: bool) -> Decomposition:
    count, sizes = len(track.start), frame_sizes(track.start, track.shift)
    rows, vectors, voice = np.zeros(count, ROW), np.zeros((count, SIZE)), Overlap(len(signal.samples) * with_audio)
    for at, frames, (fit, weights, jitter) in _fits(signal, track, sizes, 0, modulation):
        power = np.einsum("tk,k->t", np.square(fit.means).sum(axis=1) + jitter, frames.band.used)
        breath = np.einsum("tk,k->t", fit.breath, frames.band.used) + 1e-30
        vectors[at], rows["breathiness"][at] = fit.vectors, breath / (breath + power)
        if weights is not None:
            rows[modulation][at] = weights
        if with_audio:  # a frame is fitted best around its centre, so only that part is used
            sound = _expected(frames, fit.means, jitter, fit.breath + frames.noise)
            voice.add(sound, track.centres[at], 2 * int(track.shift + 0.5))
    set_vectors(rows, vectors, track.centres - track.exact)
    rows["evidence"], rows["length"] = track.evidence, sizes * (1000 / RATE)
    return Decomposition(rows, voice.audio() if with_audio else None)


def enhance(signal: Signal, track: Track, modulation: Modulation) -> np.ndarray:
    """The expected voice and breath, without the background."""
    sizes, clean = frame_sizes(track.start, track.shift).clip(_CLEANING_SIZE), Overlap(len(signal.samples))
    for at, frames, (fit, _, jitter) in _fits(signal, track, sizes, _CLEANING_ITERATIONS, modulation):
        clean.add(_expected(frames, fit.means, jitter + fit.breath, frames.noise), track.centres[at], frames.band.size)
    return clean.audio()


def _fits(
    signal: Signal, track: Track, sizes: np.ndarray, iterations: int, modulation: Modulation
) -> Iterator[tuple[np.ndarray, Frames, Modulated]]:
    """Batches of frames with their numbers. The voiced ones go on from the track for so many `iterations`."""
    unvoiced, voiced = np.flatnonzero(track.start == 0), np.flatnonzero(track.start)
    for places, frames in signal.by_size(track.centres[unvoiced], sizes[unvoiced]):
        yield unvoiced[places], frames, Modulated(fit_unvoiced(frames))
    for places, frames in signal.by_size(track.centres[voiced], sizes[voiced]):
        at = voiced[places]
        fit = refine(frames, track.vectors[at], prior_means(track.start[at]), iterations)
        yield at, frames, _FORMS[modulation](frames, fit) if modulation in _FORMS else Modulated(fit)


def _expected(frames: Frames, means: np.ndarray, kept: np.ndarray | float, dropped: np.ndarray) -> np.ndarray:
    """(frames, size): the mean, and Wiener's share of the rest, given the variances to be kept and dropped."""
    share = frames.band.used * kept / (kept + dropped)
    return from_spectra(means + share[:, None] * (frames.spectra - means), frames.band)
