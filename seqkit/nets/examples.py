"""Labelled frames, dealt out as batches of short pieces that are perturbed anew each time."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from seqkit.nets.design import STRIDE, Design, windows

PIECE = 48  # examples in a row, about a second and a half
UNLABELLED = -1
_RUN = 1000  # frames
_TEMPO = 0.15  # a piece is played faster or slower by up to this share
_MIXING, _OFFSET = 0.3, 0.15  # of a piece's random affine transform, in standard deviations
_MASKED = 0.06  # share of the examples whose own window is hidden, in runs of two


class Examples(NamedTuple):
    """A corpus in a few long stretches. The frames may be mapped from files."""

    frames: Sequence[np.ndarray]  # each (frames, dim) float32
    labels: Sequence[np.ndarray]  # each (frames,): a class, or UNLABELLED
    coarse: np.ndarray  # (classes,) the coarse class of each

    def log_priors(self) -> np.ndarray:
        """(classes,) float32. One frame is added to each class, so that all are finite."""
        counts = 1 + sum(np.bincount(part[part != UNLABELLED], minlength=len(self.coarse)) for part in self.labels)
        return np.log(counts / np.sum(counts)).astype(np.float32)

    def sample(self, frames: int = 100_000) -> Iterator[np.ndarray]:
        """About this many frames, or all if they are fewer, in runs from all over the corpus."""
        step = _RUN * max(1, sum(map(len, self.frames)) // frames)
        return (part[start : start + _RUN] for part in self.frames for start in range(0, len(part), step))

    def pieces(self, rng: np.random.Generator) -> np.ndarray:
        """One epoch in random order, (pieces, 2): a stretch and a first frame. It has every `STRIDE`th frame."""
        span, found = PIECE * STRIDE, []
        for stretch, labels in enumerate(self.labels):
            starts = np.arange(0, len(labels), span) + rng.integers(span)
            found.append(np.column_stack([np.full(len(starts), stretch), starts]))
        return rng.permutation(np.concatenate(found))

    def batch(
        self, design: Design, pieces: np.ndarray, mean: np.ndarray, scale: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """The inputs, (pieces, PIECE, inputs), and the labels, (pieces, PIECE).

        A few hours hold few voices, so each piece gets a tempo and a transform of its own, as if from a new speaker.
        """
        inputs, labels, dim = [], [], design.dim
        for stretch, start in pieces.tolist():
            steps = np.arange(PIECE) * STRIDE * rng.uniform(1 - _TEMPO, 1 + _TEMPO)
            centres = start + steps.round().astype(np.int64)
            around = np.arange(start - design.window, centres[-1] + design.window + 1)
            frames = (self.frames[stretch].take(around, axis=0, mode="wrap") - mean) * scale
            frames += frames @ (rng.standard_normal((dim, dim), np.float32) * (_MIXING / dim**0.5))
            frames += _OFFSET * rng.standard_normal(dim, np.float32)
            inputs.append(windows(design, frames, centres - around[0]).reshape(PIECE, -1))
            labels.append(self.labels[stretch].take(centres, mode="wrap"))
        x = np.stack(inputs)
        if design.form == "plain":  # an LCRC network has no other window to go by
            x[(rng.random((len(x), PIECE // 2)) < _MASKED).repeat(2, axis=1)] = 0
        return x, np.stack(labels).astype(np.int64)
