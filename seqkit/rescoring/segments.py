"""The phones of hypotheses as vectors of one length, for the SVM/HMM hybrid (Ganapathiraju, Hamaker and Picone, 2004).

Segments are (segments, 3) integers: a phone, its first frame, and the frame after its last.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkit.acoustic import topology
from seqkit.acoustic.model import AcousticModel
from seqkit.corpus.lexicon import Lexicon
from seqkit.markov.mixtures import scorer
from seqkit.search.aligner import Beams, align
from seqkit.search.transcripts import spell

SECTIONS = np.array([0, 0.3, 0.7, 1])  # into the phone, its steady part, and out of it
OVERLAP = 0.5  # a segment is right if it shares this much of its and the true one's joint span

_FRAMES = 1 << 15  # aligned at a time


class Path(NamedTuple):
    segments: np.ndarray  # none if the words do not fit the frames
    loglike: float


class Segmenter:
    def __init__(self, model: AcousticModel, lexicon: Lexicon, beams: Beams) -> None:
        self.lexicon, self.beams = lexicon.for_phones(model.phones), beams
        self._hmms, self._scorer = model.hmms(), scorer(model.mixtures)

    def paths(self, frames: np.ndarray, hypotheses: Sequence[np.ndarray]) -> list[Path]:
        """Align each hypothesis, an array of word indices, with the same frames."""
        paths, size = list[Path](), 1 + _FRAMES // len(frames)
        for start in range(0, len(hypotheses), size):
            text = spell(self.lexicon, some := hypotheses[start : start + size])
            first = len(frames) * np.arange(len(some) + 1)
            labels, loglikes = align(self._hmms, self._scorer, np.tile(frames, (len(some), 1)), first, text, self.beams)
            triphones, begins, durations = topology.segments(labels, first)
            offsets = begins % len(frames)
            segments = np.column_stack([triphones.phone, offsets, offsets + durations.sum(axis=1)])
            paths += map(Path, np.split(segments, np.searchsorted(begins, first[1:-1])), loglikes.tolist())
        return paths


def segment_vectors(frames: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """(spans, 3 * dim + 1) float32: the mean frame of each section of (start, stop), and the log of its length.

    A frame that two sections share counts towards each in proportion.
    """
    lengths = spans[:, 1:] - spans[:, :1]
    cuts = spans[:, :1] + lengths * SECTIONS
    whole = np.minimum(cuts.astype(int), len(frames) - 1)
    before = np.cumsum(frames, axis=0, dtype=np.float64) - frames
    sums = before[whole] + (cuts - whole)[..., None] * frames[whole]
    means = np.diff(sums, axis=1) / np.diff(cuts)[..., None]
    return np.hstack([means.reshape(len(spans), 3 * frames.shape[1]), np.log(lengths)], dtype=np.float32)


def imposed(segments: np.ndarray, model: np.ndarray) -> np.ndarray:
    """The spans of the segments `model`, each with the phone that `segments` has at its middle."""
    middles = (model[:, 1] + model[:, 2]) // 2
    return np.column_stack([segments[np.searchsorted(segments[:, 2], middles, "right"), 0], model[:, 1:]])


def wrong_segments(segments: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The distinct `segments` that match none of `truth` in both phone and place."""
    segments = np.unique(segments, axis=0)
    phone, start, stop = segments.T[..., None]
    shared = np.minimum(stop, truth[:, 2]) - np.maximum(start, truth[:, 1])
    joint = np.maximum(stop, truth[:, 2]) - np.minimum(start, truth[:, 1])
    return segments[~((phone == truth[:, 0]) & (shared >= OVERLAP * joint)).any(axis=1)]
