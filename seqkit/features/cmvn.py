"""Cepstral mean and variance normalisation, with statistics in Kaldi's layout.

They are (2, dim + 1) float64: the sums of the frames and then their count, over the sums of squares and a zero.
"""

from collections.abc import Sequence

import numpy as np

from seqkit.errors import InputError, UtteranceError
from seqkit.features.matrices import kernel_input
from seqkit.native import kernel

# A constant column has no variance, and what its statistics show instead is their rounding.
_VARIANCE_FLOOR = 1e-20
_RELATIVE_FLOOR = 1e-12  # of the squared mean


def cmvn_stats(frames: np.ndarray, stats: np.ndarray | None = None) -> np.ndarray:
    """The statistics of (frames, dim), added in place to the earlier `stats` if those are given."""
    shape = (2, frames.shape[1] + 1)
    stats = np.zeros(shape) if stats is None else stats
    if stats.shape != shape:
        raise InputError(f"it has {frames.shape[1]} dimensions, and earlier utterances {stats.shape[-1] - 1}")
    _accumulate(kernel_input(frames), stats)
    return stats


@kernel
def _accumulate(frames: np.ndarray, stats: np.ndarray) -> None:
    count, dim = frames.shape
    for t in range(count):
        for d in range(dim):
            value = np.float64(frames[t, d])
            stats[0, d] += value
            stats[1, d] += value * value
    stats[0, dim] += count


def apply_cmvn(
    frames: np.ndarray, stats: np.ndarray, *, norm_vars: bool = False, reverse: bool = False, skip: Sequence[int] = ()
) -> np.ndarray:
    """Subtract the mean, and with `norm_vars` divide by the standard deviation; or undo that.

    The columns in `skip` stay as they are. Returns float32 in the shape of `frames`.
    """
    dim = frames.shape[1]
    if stats.shape not in ((2, dim + 1), (2 if norm_vars else 1, dim + 1)):
        raise InputError(
            f"the CMVN statistics are {' x '.join(map(str, stats.shape))}, but features of {dim} dimensions need "
            f"2 x {dim + 1}; compute them from these features"
        )
    if skip:
        if not 0 <= min(skip) <= max(skip) < dim:
            raise InputError(f"--skip-dims must name columns from 0 to {dim - 1}")
        stats = stats.copy()
        stats[0, list(skip)], stats[1:, list(skip)] = 0, stats[0, dim]
    out = np.empty(frames.shape, np.float32)
    if not _normalise(kernel_input(frames), kernel_input(stats, np.float64), bool(norm_vars), bool(reverse), out):
        raise UtteranceError("its CMVN statistics count no frames, or are not finite")
    return out


@kernel
def _normalise(frames: np.ndarray, stats: np.ndarray, norm_vars: bool, reverse: bool, out: np.ndarray) -> bool:
    dim = frames.shape[1]
    count = stats[0, dim]
    before, scale, after = np.zeros(dim, np.float32), np.empty(dim, np.float32), np.zeros(dim, np.float32)
    for d in range(dim):
        mean = stats[0, d] / count
        variance = stats[1, d] / count - mean * mean if norm_vars else 1.0
        if not (0 < count < np.inf and abs(mean) < np.inf and abs(variance) < np.inf):
            return False
        deviation = np.sqrt(max(variance, _VARIANCE_FLOOR, _RELATIVE_FLOOR * mean * mean)) if norm_vars else 1.0
        if reverse:
            scale[d], after[d] = deviation, mean
        else:
            before[d], scale[d] = mean, 1 / deviation
    for t in range(len(frames)):
        for d in range(dim):
            out[t, d] = (frames[t, d] - before[d]) * scale[d] + after[d]
    return True
