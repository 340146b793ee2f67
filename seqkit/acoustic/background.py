"""A mixture for any sound at all. Speech that fits its transcript is likelier under its own states than under this."""

import numpy as np

from seqkit.acoustic.model import AcousticModel
from seqkit.acoustic.topology import STATES
from seqkit.acoustic.tree import roots_of_leaves
from seqkit.markov.mixtures import Mixtures

_PAUSE_SHARE = 0.2


def with_background(model: AcousticModel, mixtures: Mixtures) -> Mixtures:
    """`mixtures`, which are the model's own or its unadapted ones, with the background as one more pdf.

    It has the Gaussians of silence, one for each state of every other phone, and a broad one for what is not speech.
    """
    root = roots_of_leaves(model.tree)[mixtures.pdf]
    weight, silent = (mixtures.weight * model.priors[mixtures.pdf]).astype(np.float64), root < STATES
    weight[silent] *= _PAUSE_SHARE / (1 - _PAUSE_SHARE) * weight[~silent].sum() / weight[silent].sum()
    mean = mixtures.mean.astype(np.float64)
    table = weight[:, None] * np.hstack([np.ones((len(mean), 1)), mean, mixtures.variance + mean**2])

    group = np.where(silent, -1 - np.arange(len(root)), root)
    order = np.argsort(group, kind="stable")
    merged = np.add.reduceat(table[order], np.unique(group[order], return_index=True)[1])
    merged = np.vstack([merged, 0.01 * merged.sum(axis=0)])
    mean, square = np.hsplit(merged[:, 1:] / merged[:, :1], 2)
    added = merged[:, 0] / merged[:, 0].sum(), mean, np.maximum(square - mean**2, mixtures.variance.min(axis=0))
    arrays = (np.concatenate([old, new], dtype=np.float32) for old, new in zip(mixtures[1:], added, strict=True))
    return Mixtures(np.append(mixtures.first, mixtures.first[-1] + len(merged)).astype(np.int32), *arrays)
