"""From feature matrices to feature matrices: deltas, splicing, pasting and linear transforms."""

import functools
from collections.abc import Sequence

import numpy as np

from seqkit import defaults
from seqkit.errors import InputError, UtteranceError
from seqkit.native import kernel, lanes
from seqkit.native.casts import unsigned
from seqkit.native.lanes import WIDTH

MAX_CONTEXT = 1000  # frames on one side, for deltas and splicing


def kernel_input(array: np.ndarray, dtype: type = np.float32) -> np.ndarray:
    """A contiguous, aligned and read-only form of `array`, so that one compilation of a kernel serves every caller."""
    view: np.ndarray = np.ascontiguousarray(array, dtype).view()
    if not view.flags.aligned:
        view = view.copy()
    view.setflags(write=False)
    return view


def add_deltas(
    frames: np.ndarray, order: int = defaults.DELTA_ORDER, window: int = defaults.DELTA_WINDOW
) -> np.ndarray:
    """Append regression slopes over +-`window` frames, slopes of those, and so on: (frames, (order + 1) * dim).

    The first and last frame stand for those beyond the ends.
    """
    count, dim = frames.shape
    taps = _delta_taps(order, window)
    size, reach = count * (order + 1) * dim, order * window
    out = np.empty(size + WIDTH, np.float32)
    if size:
        _filter(_padded(frames, reach, reach + WIDTH), count, taps, int(window), out)
    return out[:size].reshape(count, (order + 1) * dim)


def _padded(frames: np.ndarray, before: int, after: int) -> np.ndarray:
    """With the first and the last frame repeated."""
    return np.asarray(frames, np.float32).take(np.arange(-before, len(frames) + after), axis=0, mode="clip")


@functools.cache
def _delta_taps(order: int, window: int) -> np.ndarray:
    if order < 0 or window < 1 or order * window > MAX_CONTEXT:
        raise InputError(f"deltas need an order from 0 and a window from 1, whose product is at most {MAX_CONTEXT}")
    slope = np.arange(-window, window + 1.0)
    taps = np.zeros((order + 1, 2 * order * window + 1))
    taps[0, order * window] = 1
    for i in range(order):
        taps[i + 1] = np.convolve(taps[i], slope / (slope @ slope), "same")
    return taps.astype(np.float32)


@kernel
def _filter(padded: np.ndarray, count: int, taps: np.ndarray, window: int, out: np.ndarray) -> None:
    """Run each row of `taps` along time, and put the results side by side.

    Lanes run past the end of a frame, so both arrays need room at their ends. The next store covers what they leave.
    """
    dim, filters, middle = padded.shape[1], len(taps), taps.shape[1] // 2
    for t in range(count):
        for i in range(filters):
            for d in range(0, dim, WIDTH):
                total = lanes.fill(0.0)
                for j in range(middle - i * window, middle + i * window + 1):  # the other taps are zero
                    total += lanes.load(padded, (t + j) * dim + d) * taps[i, unsigned(j)]
                lanes.store(out, (t * filters + i) * dim + d, total)


@kernel
def _copy(source: np.ndarray, target: np.ndarray, count: int) -> None:
    for i in range(count):  # a slice assignment would compile an error message, which takes seconds
        target[i] = source[i]


def splice(frames: np.ndarray, left: int = defaults.CONTEXT, right: int = defaults.CONTEXT) -> np.ndarray:
    """Join each frame with its neighbours, earliest first: (frames, (left + 1 + right) * dim). The ends repeat."""
    if not 0 <= min(left, right) <= max(left, right) <= MAX_CONTEXT:
        raise InputError(f"the context must be from 0 to {MAX_CONTEXT} frames on each side")
    count, dim = frames.shape
    if not frames.size:
        return np.empty((count, (left + 1 + right) * dim), np.float32)
    padded = _padded(frames, left, right)
    return np.ndarray((count, (left + 1 + right) * dim), np.float32, padded, strides=(4 * dim, 4)).copy()


def paste(streams: Sequence[np.ndarray], tolerance: int = 0) -> np.ndarray:
    """Put matrices side by side, cut to the shortest if their lengths differ by at most `tolerance` frames."""
    lengths = [len(stream) for stream in streams]
    if not min(lengths):
        raise UtteranceError("one of its streams is empty")
    if (gap := max(lengths) - min(lengths)) > tolerance:
        raise UtteranceError(
            f"its streams have {' and '.join(map(str, lengths))} frames; --length-tolerance={gap} would trim them"
        )
    return np.hstack([stream[: min(lengths)] for stream in streams], dtype=np.float32)


def apply_transform(frames: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """A x for each frame x, or A x + b if `matrix` is [A b], with one more column than the frames have.

    Returns (frames, rows of `matrix`) float32. A frame's result depends on neither its neighbours nor any threads.
    """
    count, dim = frames.shape
    if matrix.ndim != 2 or matrix.shape[1] not in (dim, dim + 1):
        raise InputError(
            f"the transform is {' x '.join(map(str, matrix.shape))}, but features of {dim} dimensions need {dim} "
            f"columns, or {dim + 1} with an offset; check that they are spliced or have deltas as when it was estimated"
        )
    out = np.empty((count, len(matrix)), np.float32)
    _transform(kernel_input(frames), kernel_input(matrix), out)
    return out


@kernel
def _transform(frames: np.ndarray, matrix: np.ndarray, out: np.ndarray) -> None:
    count, dim = frames.shape
    weights, results = np.zeros((dim + 1, WIDTH), np.float32), np.empty((4, WIDTH), np.float32)
    for row in range(0, len(matrix), WIDTH):
        width = min(WIDTH, len(matrix) - row)
        for lane in range(width):
            for d in range(matrix.shape[1]):
                weights[d, lane] = matrix[row + lane, d]
        for t in range(0, count, 4):  # four sums at once, since each must wait for its last term
            last = count - 1
            x0, x1, x2, x3 = frames[t], frames[min(t + 1, last)], frames[min(t + 2, last)], frames[min(t + 3, last)]
            y0 = y1 = y2 = y3 = lanes.load(weights, dim * WIDTH)
            for d in range(dim):
                column = lanes.load(weights, d * WIDTH)
                y0, y1, y2, y3 = y0 + column * x0[d], y1 + column * x1[d], y2 + column * x2[d], y3 + column * x3[d]
            for i, y in enumerate((y0, y1, y2, y3)):
                lanes.store(results, i * WIDTH, y)
            for i in range(min(4, count - t)):
                _copy(results[i], out[t + i, row:], width)
