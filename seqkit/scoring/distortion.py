"""How far synthetic speech is from natural: mel-cepstral distortion (Kubichek, 1993) and errors of pitch."""

import math

import numpy as np

from seqkit.errors import UtteranceError
from seqkit.native import kernel

MAX_CELLS = 400_000_000  # pairs of frames that `warp` will compare, at a byte each
GROSS = 0.2  # an F0 that is off by a larger share is a gross error


def mel_cepstral_distortion(ref: np.ndarray, hyp: np.ndarray) -> np.ndarray:
    """(frames,) in dB, between mel-cepstra of one shape. c0, the loudness, is left out."""
    return 10 / math.log(10) * np.sqrt(2 * np.square(ref[:, 1:] - hyp[:, 1:], dtype=np.float64).sum(axis=1))


def warp(ref: np.ndarray, hyp: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Dynamic time warping: the frames of each, in pairs, on the path with the least sum of distortions.

    The path runs from the first pair to the last, and each step moves on in one sequence or in both.
    """
    if not len(ref) or not len(hyp):
        raise UtteranceError("it has no frames")
    if ref.shape[1] != hyp.shape[1]:
        raise UtteranceError(f"the mel-cepstra have {ref.shape[1]} and {hyp.shape[1]} coefficients")
    if len(ref) * len(hyp) > MAX_CELLS:
        raise UtteranceError(
            f"{len(ref)} by {len(hyp)} frames are too many to warp; cut it into sentences, or pass --no-dtw"
        )
    path = np.empty((2, len(ref) + len(hyp)), np.int64)
    length = int(
        _warp(np.array(ref[:, 1:], np.float32, order="C"), np.array(hyp[:, 1:].T, np.float32, order="C"), path)
    )
    return path[0, :length][::-1], path[1, :length][::-1]


def pitch_errors(ref: np.ndarray, hyp: np.ndarray) -> dict[str, float | None]:
    """Compare F0 in Hz frame by frame, where 0 is unvoiced. Errors of F0 count the frames that both call voiced.

    The gross and voicing errors are percentages. A figure that is undefined is None.
    """
    both = (ref > 0) & (hyp > 0)
    a, b = ref[both].astype(np.float64), hyp[both].astype(np.float64)
    varied = both.any() and np.ptp(a) > 0 and np.ptp(b) > 0
    return {
        "rmse_hz": math.sqrt(np.mean((b - a) ** 2)) if both.any() else None,
        "rmse_cents": 1200 * math.sqrt(np.mean(np.log2(b / a) ** 2)) if both.any() else None,
        "correlation": float(np.corrcoef(a, b)[0, 1]) if varied else None,
        "gross_error": 100 * float(np.mean(np.abs(b - a) > GROSS * a)) if both.any() else None,
        "voicing_error": 100 * float(np.mean((ref > 0) != (hyp > 0))),
    }


@kernel
def _warp(ref: np.ndarray, hyp: np.ndarray, path: np.ndarray) -> int:
    """`ref` is (frames, dim) and `hyp` (dim, frames). Writes the path backwards, and returns its length."""
    rows, columns = len(ref), hyp.shape[1]
    steps = np.empty((rows, columns), np.uint8)  # bit 0: from the row before; bit 1: from the column before
    squares, above = np.empty(columns, np.float32), np.full(columns, np.inf)
    for i in range(rows):
        squares[:] = 0
        for d in range(len(hyp)):
            own = ref[i, d]
            for j in range(columns):
                squares[j] += (hyp[d, j] - own) * (hyp[d, j] - own)
        diagonal, left = np.inf if i else 0.0, np.inf
        for j in range(columns):
            best, step = diagonal, 3
            if above[j] < best:
                best, step = above[j], 1
            if left < best:
                best, step = left, 2
            diagonal, left = above[j], best + math.sqrt(squares[j])
            above[j], steps[i, j] = left, step
    i, j, length = rows - 1, columns - 1, 0
    while i >= 0 and j >= 0:
        path[0, length], path[1, length] = i, j
        i, j, length = i - (steps[i, j] & 1), j - (steps[i, j] >> 1), length + 1
    return length
