"""Which frames belong to which state of a voice, and the statistics that follow (Zen and others, 2004)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqkit.markov import semi_markov
from seqkit.native.threads import ordered_map
from seqkit.synthesis.corpus import Stretch
from seqkit.synthesis.streams import STATES, terms
from seqkit.synthesis.voice import ACOUSTIC, Voice

MARGIN = 10  # frames by which a phone may leave the place that its label gives it
ALIGNING = ("spectrum", "pitch")  # aperiodicity is too noisy to have a say
_BLOCK = 8  # phones


class Statistics(NamedTuple):
    """One row for every phone of the corpus, since hardly two have the same context."""

    contexts: np.ndarray  # (phones, features) int32
    streams: dict[str, np.ndarray]  # (STATES, phones, width) float32. A duration counts once, and is in frames
    loglike: float  # for each frame


def gather(voice: Voice | None, corpus: list[Stretch]) -> Statistics:
    """The statistics under forward-backward, or with no voice those of phones shared evenly among their states."""
    contexts = np.concatenate([stretch.contexts for stretch in corpus])
    streams: dict[str, np.ndarray] = {}
    start, total = 0, 0.0
    for loglike, found in ordered_map(lambda stretch: _expect(voice, stretch), corpus):
        phones = len(found["duration"]) // STATES
        for name, rows in found.items():
            if name not in streams:
                streams[name] = np.empty((STATES, len(contexts), rows.shape[1]), np.float32)
            streams[name][:, start : start + phones] = rows.reshape(phones, STATES, -1).swapaxes(0, 1)
        start, total = start + phones, total + loglike
    return Statistics(contexts, streams, total / sum(stretch.bounds[-1] for stretch in corpus))


def best_durations(voice: Voice, stretch: Stretch) -> np.ndarray:
    """(states,) the frames of each on the likeliest path."""
    observed = {name: terms(*stretch.observed(name)) for name in ALIGNING}
    return semi_markov.viterbi(*_model(voice, stretch, observed))[1].duration


def _expect(voice: Voice | None, stretch: Stretch) -> tuple[float, dict[str, np.ndarray]]:
    observed = {name: terms(*stretch.observed(name)) for name in ACOUSTIC}
    if voice is None:
        edges = stretch.bounds[:-1, None] + np.diff(stretch.bounds)[:, None] * np.arange(STATES + 1) // STATES
        lengths = np.diff(edges).ravel()
        loglike, durations = 0.0, terms(lengths[:, None])
        shares = np.eye(len(lengths), dtype=np.float32).repeat(lengths, axis=1)
    else:
        loglike, (shares, counts, _) = semi_markov.forward_backward(*_model(voice, stretch, observed))
        durations = counts @ terms(np.arange(1, counts.shape[1] + 1)[:, None])
    sums = {name: np.empty((len(shares), rows.shape[1]), np.float32) for name, rows in observed.items()}
    for states, frames in _blocks(stretch.bounds):
        block = shares[states, frames]
        occupancy = np.multiply(block, block > 1e-8, dtype=np.float32)  # products of tinier ones underflow, slowly
        for name, rows in observed.items():
            sums[name][states] = occupancy @ rows[frames]
    return loglike, sums | {"duration": durations}


def _blocks(bounds: np.ndarray) -> Iterator[tuple[slice, slice]]:
    """The states of a few phones at a time, and the frames that they may occupy. All other pairs need no sums."""
    for first in range(0, len(bounds) - 1, _BLOCK):
        last = min(first + _BLOCK, len(bounds) - 1)
        yield slice(STATES * first, STATES * last), slice(max(bounds[first] - MARGIN, 0), bounds[last] + MARGIN)


def _model(voice: Voice, stretch: Stretch, observed: dict[str, np.ndarray]) -> tuple:
    """The arguments of the recursions."""
    contexts, bounds, _ = stretch
    weights = np.hstack([voice.streams[name].gaussians(contexts).weights() for name in ALIGNING])
    rows = np.hstack([observed[name] for name in ALIGNING])
    loglikes = np.zeros((len(weights), len(rows)), np.float32)
    for states, frames in _blocks(bounds):
        loglikes[states, frames] = weights[states] @ rows[frames].T
    windows = np.column_stack([bounds[:-1] - MARGIN, bounds[1:] + MARGIN]).repeat(STATES, axis=0)
    longest = int(np.diff(bounds).max()) + 2 * MARGIN
    mean, log_variance = (field[:, 0] for field in voice.streams["duration"].gaussians(contexts)[:2])
    if voice.geometric:
        durations = semi_markov.geometric_durations(np.maximum(1 - 1 / mean, 1e-3), longest)
    else:
        durations = semi_markov.gaussian_durations(mean, np.exp(log_variance), longest)
    return semi_markov.chain(len(mean)), durations, np.transpose(loglikes), windows
