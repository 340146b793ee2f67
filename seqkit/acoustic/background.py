"""A mixture for any sound at all. Speech that fits its transcript is likelier under its own states than under this.

The fair rival of a state is the whole model, weighted by its priors, but that is slow to score. A small mixture stands
in for it, raised by as much as it falls short on a sample of the frames at hand.
"""

from typing import NamedTuple

import numpy as np

from seqkit.acoustic.model import AcousticModel
from seqkit.acoustic.topology import STATES
from seqkit.acoustic.tree import roots_of_leaves
from seqkit.markov.mixtures import Mixtures, Scorer, log_likelihoods, scorer

_PAUSE_SHARE = 0.2
_SAMPLE = 64  # frames


class Background(NamedTuple):
    model: Scorer  # the pdfs of an acoustic model, and the background after them
    coarse: int  # the Gaussians from here on each stand for many
    logprior: np.ndarray  # (pdfs,) of the model's own; -inf for silence

    def levelled(self, frames: np.ndarray, handicap: float) -> Scorer:
        """`model`, with a background that scores the speech in `frames` as the whole model does, less `handicap`."""
        scores = log_likelihoods(self.model, frames[:: -(-len(frames) // _SAMPLE)]).astype(np.float64)
        joint = scores[:, :-1] + self.logprior
        best = joint.max(axis=1)
        whole = best + np.log(np.exp(joint - best[:, None]).sum(axis=1))
        speech = whole > scores[:, :-1][:, self.logprior == -np.inf].max(axis=1)
        constant = self.model.constant.copy()
        constant[self.coarse :] += np.maximum(whole - scores[:, -1], 0)[speech].sum() / (speech.sum() + 1) - handicap
        return self.model._replace(constant=constant)


def background(model: AcousticModel, mixtures: Mixtures) -> Background:
    """It has the Gaussians of silence, one for each state of every other phone, and a broad one for all else.

    `mixtures` are the model's own, or its unadapted ones.
    """
    roots = roots_of_leaves(model.tree)
    silent, prior = roots < STATES, model.priors.astype(np.float64)
    prior *= np.where(silent, _PAUSE_SHARE / prior[silent].sum(), (1 - _PAUSE_SHARE) / prior[~silent].sum())
    mean, pdf = mixtures.mean.astype(np.float64), mixtures.pdf
    table = np.hstack([np.ones((len(mean), 1)), mean, mixtures.variance + mean**2])
    table *= (mixtures.weight * prior[pdf])[:, None]

    group = np.where(silent[pdf], -1 - np.arange(len(pdf)), roots[pdf])
    order = np.argsort(group, kind="stable")
    merged = np.add.reduceat(table[order], np.unique(group[order], return_index=True)[1])
    merged = np.vstack([merged, 0.01 * merged.sum(axis=0)])
    mean, square = np.hsplit(merged[:, 1:] / merged[:, :1], 2)
    added = merged[:, 0] / merged[:, 0].sum(), mean, np.maximum(square - mean**2, mixtures.variance.min(axis=0))
    arrays = (np.concatenate([old, new], dtype=np.float32) for old, new in zip(mixtures[1:], added, strict=True))
    joined = Mixtures(np.append(mixtures.first, len(pdf) + len(merged)).astype(np.int32), *arrays)
    return Background(scorer(joined), len(pdf) + int(silent[pdf].sum()), np.where(silent, -np.inf, np.log(prior)))
