"""The times at which the glottis closes. Frames propose pulses, and dynamic programming picks a regular train."""

import numpy as np

from seqkit.native import kernel
from seqkit.tube.parameters import Parameters

_USUAL_SHIFT = 0.01  # seconds
_REACH = 1.6  # in those, or in longer shifts: how far from its centre a frame proposes pulses
_EDGE = 0.9  # shifts by which a voiced run goes on beyond its outer centres
_SAME = 0.1  # periods within which two proposals are one pulse
_NEAREST, _FARTHEST = 0.6, 1.5  # periods between neighbours. A wider gap is a break, and costs no more
_SUPPORT = 0.3  # a pulse scores 1, and so much times the weight of its proposals
_IRREGULAR = 6.0  # the cost of a gap, for each period that it is off


def find_closures(parameters: Parameters) -> np.ndarray:
    """In seconds, rising."""
    centres, found, last = parameters.times, [np.zeros(0)], -np.inf
    for first, end in np.flatnonzero(np.diff(parameters.voiced, prepend=False, append=False)).reshape(-1, 2):
        frames = parameters.frames[first:end]
        times, periods, weights = _proposals(frames, centres[first:end], parameters.shift)
        train = np.empty(len(times))
        train = train[: int(_best_train(times, periods, weights, train))][::-1]
        found.append(train[train > max(last + _NEAREST / frames["f0"][0], 0)])
        last = found[-1].max(initial=last)
    return np.concatenate(found)


def _proposals(frames: np.ndarray, centres: np.ndarray, shift: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Their times in order, their periods, and weights that fall with distance and rise with the frame's evidence."""
    periods, reach = 1 / frames["f0"].astype(np.float64), _REACH * max(shift, _USUAL_SHIFT)
    most = int(reach / periods.min() + 0.5)
    offsets = frames["delay"][:, None] / 1000 + np.outer(periods, np.arange(-most, most + 1))
    times = centres[:, None] + offsets
    weights = np.arcsinh(frames["evidence"][:, None].clip(1) / 10) * np.exp(-2 * (offsets / reach) ** 2)
    kept = (np.abs(offsets) <= reach) & (times > centres[0] - _EDGE * shift) & (times < centres[-1] + _EDGE * shift)
    order = np.argsort(times[kept], kind="stable")
    return times[kept][order], periods[np.nonzero(kept)[0]][order], weights[kept][order] * (_REACH * shift / reach)


@kernel
def _best_train(times: np.ndarray, periods: np.ndarray, weights: np.ndarray, out: np.ndarray) -> int:
    """Writes the pulses backwards, each the weighted mean of its proposals, and returns their number."""
    count = len(times)
    scores, means, came_from = np.empty(count), np.empty(count), np.empty(count, np.int64)
    behind, leader, best = 0, -1, -1  # the best of the proposals before `behind`, which are far away, and of all
    for i in range(count):
        while times[i] - times[behind] > _FARTHEST * periods[i]:
            if leader < 0 or scores[behind] > scores[leader]:
                leader = behind
            behind += 1
        score, came_from[i] = (scores[leader] if leader >= 0 else 0.0) - _IRREGULAR * (_FARTHEST - 1), leader
        support, moment, j = 1e-30, 0.0, behind
        while j < count and times[j] - times[i] < _SAME * periods[i]:
            gap = 2 * (times[i] - times[j]) / (periods[i] + periods[j])
            if gap >= _NEAREST and scores[j] - _IRREGULAR * abs(gap - 1) > score:
                score, came_from[i] = scores[j] - _IRREGULAR * abs(gap - 1), j
            if times[i] - times[j] < _SAME * periods[i]:
                support, moment = support + weights[j], moment + weights[j] * (times[j] - times[i])
            j += 1
        scores[i], means[i] = score + 1 + _SUPPORT * support, times[i] + moment / support
        if best < 0 or scores[i] > scores[best]:
            best = i
    length = 0
    while best >= 0:
        out[length], best, length = means[best], came_from[best], length + 1
    return length
