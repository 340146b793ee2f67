"""From a path to phones, with boundaries finer than a frame and with confidences."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.topology import PLACES, STATES
from seqkit.markov.emissions import from_mixtures
from seqkit.markov.trellis import Graph, forward_backward
from seqkit.search.fitting import Fitter, Path

_SCALE = 0.1  # of log-likelihoods, since frames overlap and are far from independent
_BEAM = 12.0
_EVEN, _SPREAD = -1.5, 1.0  # the gain at which a word is as likely wrong as right, and the step to odds of e


class Phones(NamedTuple):
    """The phones and pauses of a path. Each field is (phones,), but for `edges`."""

    phone: np.ndarray
    word: np.ndarray  # as in `Path`
    edges: np.ndarray  # (phones + 1,) in frames, with fractions
    gain: np.ndarray  # the mean over its frames


def timed_phones(fitter: Fitter, frames: np.ndarray, path: Path) -> Phones:
    """Each boundary is the mean of where it lies, over all paths through the same states."""
    entered = np.flatnonzero(np.diff(path.state, prepend=-1))
    first = entered[::STATES]
    edges = np.append(first, len(frames)).astype(np.float64)
    gain = np.add.reduceat(path.gain, first) / np.diff(edges)
    source = from_mixtures(fitter.model, frames)
    (total,), posteriors = forward_backward(_chain(fitter, path.pdf[entered]), source, beam=_BEAM, scale=_SCALE)
    if total > -np.inf:
        edges[1:-1] = np.cumsum(np.bincount(posteriors.state // STATES, posteriors.weight))[:-1]
    return Phones(path.label[first] // (PLACES * STATES), path.word[first], edges, gain)


def confidence(gains: Sequence[float]) -> float:
    """From 0 to 1, for a word whose phones have these gains, or for one phone."""
    return 0.5 + 0.5 * math.tanh((sum(gains) / len(gains) - _EVEN) / (2 * _SPREAD))


def _chain(fitter: Fitter, pdf: np.ndarray) -> Graph:
    """These states one after another."""
    states, like = len(pdf), pdf % fitter.background  # the background has the transitions of silence
    ends = np.where(np.arange(states) == 0, 0, -np.inf)
    first_arc = np.minimum(2 * np.arange(states + 1, dtype=np.int32), 2 * states - 1)
    weight = np.stack([fitter.hmms.stay[like], fitter.hmms.leave[like]], axis=1).ravel()[:-1]
    return Graph(pdf, ends, ends[::-1].copy(), first_arc, np.arange(1, 2 * states, dtype=np.int32) // 2, weight)
