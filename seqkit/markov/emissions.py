"""Where the recursions get their emission log-likelihoods: a matrix, or mixtures that are scored only when asked."""

from typing import NamedTuple

import numpy as np

from seqkit.markov import mixtures
from seqkit.markov.mixtures import Scorer, Scratch
from seqkit.native import kernel, lanes
from seqkit.native.casts import unsigned
from seqkit.native.lanes import WIDTH


class Emissions(NamedTuple):
    """A (frames, pdfs) matrix of log-likelihoods. It holds scratch space, so each thread needs its own."""

    given: np.ndarray  # (frames, pdfs) float64, with no rows if the mixtures are to be scored
    model: Scorer
    frames: np.ndarray  # (frames, dim)
    work: Scratch
    scores: np.ndarray  # (pdfs, WIDTH) for the block of frames that `scored` names
    scored: np.ndarray  # (pdfs + 1,) block numbers; the last is that of `work.block`

    @property
    def shape(self) -> tuple[int, int]:
        return max(len(self.given), len(self.frames)), self.given.shape[1]


def from_mixtures(model: Scorer, frames: np.ndarray) -> Emissions:
    pdfs = len(model.first) - 1
    frames, work = mixtures.checked_frames(frames, model.dim), mixtures.scratch(model)
    return Emissions(np.empty((0, pdfs)), model, frames, work, lanes.zeros(pdfs, WIDTH), np.full(pdfs + 1, -1))


def from_matrix(loglikes: np.ndarray) -> Emissions:
    nothing = Scorer(np.zeros(1, np.int32), np.empty(0, np.float32), np.empty((0, 0), np.float32), 0)
    return from_mixtures(nothing, np.empty((0, 0)))._replace(given=np.array(loglikes, np.float64, order="C"))


@kernel
def emission(source: Emissions, t: int, pdf: int) -> float:
    if len(source.given):
        return source.given[t, pdf]
    block, row = t // WIDTH, unsigned(pdf)
    if source.scored[row] != block:
        if source.scored[-1] != block:
            source.scored[-1] = block
            for lane in range(min(WIDTH, len(source.frames) - block * WIDTH)):
                mixtures.load_lane(source.work, lane, source.frames, block * WIDTH + lane)
        lanes.store(source.scores, pdf * WIDTH, mixtures.score_block(source.model, pdf, source.work)[0])
        source.scored[row] = block
    return source.scores[row, t & (WIDTH - 1)]
