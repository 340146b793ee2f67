"""Weighted sums of Gaussian kernels around many points, as a kernel density needs them.

The points lie in blocks of neighbours, the leaves of a k-d tree. A block whose bounding box is too far away to add
more than exp(-25) of the largest term is passed over, so a sum is right to about nine digits at a fraction of the cost.
"""

from typing import NamedTuple

import numpy as np

from seqkit.markov.dense import small_exp
from seqkit.native import kernel
from seqkit.native.threads import ordered_map

_BLOCK = 32
_NEGLIGIBLE = 25.0
_ABSENT = -1e300  # the log weight of padding, and of points that are left out
_ROWS = 1024  # queries for one thread


class Points(NamedTuple):
    values: np.ndarray  # (blocks, columns, _BLOCK)
    number: np.ndarray  # (blocks, _BLOCK) int64: the row that each was given in
    time: np.ndarray  # (blocks, _BLOCK) by which they are left out
    low: np.ndarray  # (columns, blocks) the corners of each block's box
    high: np.ndarray
    log_weight: np.ndarray  # (states, blocks, _BLOCK)
    heaviest: np.ndarray  # (states, blocks)


class _Work(NamedTuple):
    bound: np.ndarray  # (blocks,) that no term of the block can exceed
    near: np.ndarray  # (blocks,) the blocks that count
    terms: np.ndarray  # (blocks * _BLOCK,) theirs, relative to the largest
    summary: np.ndarray  # the log of that largest term, and the sum of `terms`


def arrange(values: np.ndarray, weights: np.ndarray, time: np.ndarray | None = None) -> Points:
    """From `values`, (points, columns), each state's `weights`, (states, points), and the points' times."""
    order = np.concatenate(_leaves(values / np.maximum(values.std(axis=0), 1e-150), np.arange(len(values))))
    number = np.pad(order, (0, -len(order) % _BLOCK), mode="edge").reshape(-1, _BLOCK)
    log_weight = np.log(np.maximum(weights, 1e-300))[:, number.ravel()]
    log_weight[:, len(order) :] = _ABSENT
    log_weight, blocks = log_weight.reshape(len(weights), -1, _BLOCK), values[number].swapaxes(1, 2)
    time = np.zeros(number.shape) if time is None else time[number] * 1.0
    arrays = blocks, number, time, blocks.min(axis=2).T, blocks.max(axis=2).T, log_weight, log_weight.max(axis=2)
    return Points(*(np.array(array, order="C") for array in arrays))


def log_sums(
    points: Points, bandwidths: np.ndarray, queries: np.ndarray, time: np.ndarray | None = None, reach: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """ln sum over n of weight[n] exp(-|(query - point[n]) / bandwidth| ** 2 / 2), for each state: (states, queries).

    Given the queries' `time`, points within `reach` of it are left out, and the second result is the derivative by
    each log bandwidth, (states, queries, columns).
    """
    states, columns = len(points.heaviest), points.values.shape[1]
    if bandwidths.shape != (states, columns) or queries.shape[1] != columns:
        raise ValueError("the points, the bandwidths and the queries do not fit each other")
    times = np.full(len(queries), np.inf) if time is None else time.reshape(len(queries)) * 1.0
    sums, slopes = np.empty((states, len(queries))), np.empty((states, len(queries), 0 if time is None else columns))
    precision, queries = np.array(bandwidths**-2.0, order="C"), np.array(queries, order="C")

    def fill(first: int) -> None:
        stop = min(first + _ROWS, len(queries))
        _log_sums(points, precision, queries, times, float(reach), first, stop, _work(points), sums, slopes)

    list(ordered_map(fill, range(0, len(queries), _ROWS)))
    return sums, slopes


def continue_series(
    pasts: Points, bandwidths: np.ndarray, targets: np.ndarray, path: np.ndarray, draws: np.ndarray, series: np.ndarray
) -> None:
    """Add to each row of `series`, after the first few, the target of a point that resembles the rows before it.

    `draws`, (samples,), are uniform numbers that choose the point. A negative one takes the mean over all of them.
    """
    (states, columns), order = bandwidths.shape, len(series) - len(path)
    fitting = pasts.heaviest.shape[0] == states and pasts.values.shape[1] == columns == order * series.shape[1]
    fitting = fitting and targets.shape == (pasts.number.max() + 1, series.shape[1]) and draws.shape == path.shape
    if not (fitting and 0 <= path.min() <= path.max() < states):
        raise ValueError("the points, the path and the series do not fit each other")
    precision, targets = np.array(bandwidths**-2.0, order="C"), np.array(targets, order="C")
    _continue(pasts, precision, targets, path.astype(np.int64), draws, _work(pasts), series)


def _leaves(values: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    if len(rows) <= _BLOCK or not values.shape[1]:
        return [rows]
    own = values[rows]
    rows = rows[np.argsort(own[:, own.var(axis=0).argmax()], kind="stable")]
    half = (len(rows) + 2 * _BLOCK - 1) // (2 * _BLOCK) * _BLOCK
    return _leaves(values, rows[:half]) + _leaves(values, rows[half:])


def _work(points: Points) -> _Work:
    blocks = len(points.number)
    return _Work(np.empty(blocks), np.empty(blocks, np.int64), np.empty(blocks * _BLOCK), np.empty(2))


@kernel
def _weigh(
    points: Points, state: int, precision: np.ndarray, query: np.ndarray, time: float, reach: float, work: _Work
) -> int:
    """Fill `work` for one query. Returns the number of blocks that count."""
    bound, blocks = work.bound, len(work.bound)
    for b in range(blocks):
        bound[b] = points.heaviest[state, b]
    for c in range(len(query)):
        x, half = query[c], 0.5 * precision[state, c]
        for b in range(blocks):
            gap = max(max(points.low[c, b] - x, x - points.high[c, b]), 0.0)
            bound[b] -= half * gap * gap
    nearest = 0
    for b in range(blocks):
        nearest = b if bound[b] > bound[nearest] else nearest

    count, b, tops = 0, nearest, np.full(_BLOCK, _ABSENT)
    top = _ABSENT
    for _ in range(blocks):  # from the nearest on, so that `top` is high from the start
        if bound[b] >= top - _NEGLIGIBLE:
            terms = work.terms[count * _BLOCK :]
            for k in range(_BLOCK):
                terms[k] = points.log_weight[state, b, k] if abs(points.time[b, k] - time) > reach else _ABSENT
            for c in range(len(query)):
                x, half = query[c], 0.5 * precision[state, c]
                for k in range(_BLOCK):
                    gap = points.values[b, c, k] - x
                    terms[k] -= half * gap * gap
            for k in range(_BLOCK):
                tops[k] = max(tops[k], terms[k])
            work.near[count] = b
            count += 1
            if count & (count - 1) == 0:  # a maximum across lanes is slow, so only at each power of two
                top = tops.max()
        b = b + 1 if b + 1 < blocks else 0
    top, total = tops.max(), 0.0
    for n in range(count * _BLOCK):
        work.terms[n] = small_exp(work.terms[n] - top)
        total += work.terms[n]
    work.summary[0], work.summary[1] = top, total
    return count


@kernel
def _log_sums(
    points: Points,
    precision: np.ndarray,
    queries: np.ndarray,
    times: np.ndarray,
    reach: float,
    first: int,
    stop: int,
    work: _Work,
    sums: np.ndarray,
    slopes: np.ndarray,
) -> None:
    squares = np.empty(_BLOCK)
    for state in range(len(sums)):
        for t in range(first, stop):
            count = _weigh(points, state, precision, queries[t], times[t], reach, work)
            sums[state, t] = work.summary[0] + np.log(work.summary[1])
            for c in range(slopes.shape[2]):
                squares[:], x = 0, queries[t, c]
                for i in range(count):
                    terms, values = work.terms[i * _BLOCK :], points.values[work.near[i], c]
                    for k in range(_BLOCK):
                        squares[k] += terms[k] * (values[k] - x) ** 2
                slopes[state, t, c] = squares.sum() * precision[state, c] / work.summary[1]


@kernel
def _continue(
    pasts: Points,
    precision: np.ndarray,
    targets: np.ndarray,
    path: np.ndarray,
    draws: np.ndarray,
    work: _Work,
    series: np.ndarray,
) -> None:
    order, dim = len(series) - len(path), series.shape[1]
    query = np.empty(order * dim)
    for t in range(len(path)):
        for c in range(len(query)):
            query[c] = series[order + t - 1 - c // dim, c % dim]
        count = _weigh(pasts, path[t], precision, query, np.inf, 0.0, work) * _BLOCK
        left = draws[t] * work.summary[1]
        for n in range(count):
            left -= work.terms[n]
            if left < 0 or n == count - 1:
                share = work.terms[n] / work.summary[1] if draws[t] < 0 else 1.0
                for d in range(dim):
                    series[order + t, d] += share * targets[pasts.number[work.near[n // _BLOCK], n % _BLOCK], d]
                if draws[t] >= 0:
                    break
