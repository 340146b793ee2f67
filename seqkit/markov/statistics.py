"""The E step for mixtures: sums over the frames that each pdf occupies, shared out among its Gaussians."""

from typing import NamedTuple

import numpy as np

from seqkit.markov.mixtures import Scorer, Scratch, checked_frames, load_lane, score_block, scratch
from seqkit.native import kernel, lanes
from seqkit.native.lanes import WIDTH


class Occupancy(NamedTuple):
    """Which pdf emitted which frame. An alignment has one entry for each frame; forward-backward has several."""

    frame: np.ndarray  # (entries,) int32
    pdf: np.ndarray  # (entries,) int32
    weight: np.ndarray  # (entries,) float32

    def where(self, keep: np.ndarray | slice) -> "Occupancy":
        return Occupancy(*(np.ascontiguousarray(column[keep]) for column in self))


def moments(table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns of a (rows, 1 + 2 dim) table of statistics: the count, the sums of x and the sums of x ** 2."""
    dim = table.shape[-1] // 2
    return table[..., 0], table[..., 1 : 1 + dim], table[..., 1 + dim :]


def mean_and_variance(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The maximum-likelihood estimates for each row of statistics, with no floor. Zeros for a row without data."""
    count, sums, squares = moments(table)
    share = 1 / np.maximum(count, 1e-30)[..., None]
    mean = sums * share
    return mean, squares * share - mean**2


def add_by_class(table: np.ndarray, frames: np.ndarray, classes: np.ndarray) -> None:
    """Add each frame to the row of `table` that `classes`, (frames,), names. A negative class leaves it out."""
    if len(classes) != len(frames) or classes.max(initial=-1) >= len(table):
        raise ValueError("the classes do not fit the frames and the table")
    _add_by_class(table, checked_frames(frames, table.shape[1] // 2), np.array(classes, np.int64))


@kernel
def _add_by_class(table: np.ndarray, frames: np.ndarray, classes: np.ndarray) -> None:
    dim = frames.shape[1]
    for t in range(len(frames)):
        if classes[t] >= 0:
            table[classes[t], 0] += 1
            frame, sums, squares = frames[t], table[classes[t], 1:], table[classes[t], 1 + dim :]
            for d in range(dim):
                sums[d] += frame[d]
                squares[d] += np.float64(frame[d]) * frame[d]


def accumulate(
    model: Scorer, frames: np.ndarray, occupancy: Occupancy, observed: np.ndarray | None = None
) -> tuple[np.ndarray, float]:
    """The (gaussians, 1 + 2 dim) float64 statistics of `frames`, and the sum of their weighted log-likelihoods.

    With `observed`, a second version of the same frames, the posteriors come from `frames` and the sums from it.
    """
    frames = checked_frames(frames, model.dim)
    observed = frames if observed is None else checked_frames(observed, model.dim)
    groups = _group(model, occupancy, min(len(frames), len(observed)))
    work, width = scratch(model), -(-(1 + 2 * model.dim) // WIDTH) * WIDTH
    stats = np.empty((len(model.constant), 1 + 2 * model.dim))
    sums = np.empty((len(work.posterior), width))
    return stats, _accumulate(model, frames, observed, groups, work, lanes.zeros(WIDTH + 1, width), sums, stats)


def expectations(model: Scorer, frames: np.ndarray, occupancy: Occupancy, values: np.ndarray) -> np.ndarray:
    """For each entry of `occupancy`, its weight times the posterior mean of `values`, which is (gaussians, columns)."""
    groups = _group(model, occupancy, len(frames))
    columns = values.shape[1]
    padded = lanes.zeros(len(model.constant), -(-columns // WIDTH) * WIDTH)
    padded[:, :columns] = values
    out = lanes.zeros(len(occupancy.frame), padded.shape[1])
    _expectations(model, checked_frames(frames, model.dim), groups, scratch(model), padded, out)
    return out[:, :columns]


def entry_log_likelihoods(model: Scorer, frames: np.ndarray, frame: np.ndarray, pdf: np.ndarray) -> np.ndarray:
    """(entries,) float32: `log_likelihoods(model, frames)[frame, pdf]`, without scoring anything else."""
    out = np.empty(len(frame), np.float32)
    groups = _group(model, Occupancy(frame, pdf, out), len(frames))
    _score_entries(model, checked_frames(frames, model.dim), groups, scratch(model), out)
    return out


class _Groups(NamedTuple):
    """The entries of an occupancy by pdf, so that any sixteen of a group are scored together."""

    first: np.ndarray  # (pdfs + 1,) into `entry`
    entry: np.ndarray
    occupancy: Occupancy
    weight: np.ndarray  # (WIDTH,) scratch


def _group(model: Scorer, occupancy: Occupancy, frames: int) -> _Groups:
    entries = len(occupancy.frame)
    groups = _Groups(np.zeros(len(model.first), np.int64), np.empty(entries, np.uint32), occupancy, lanes.zeros(WIDTH))
    if not entries == len(occupancy.pdf) == len(occupancy.weight) or not _sort_by_pdf(groups, frames):
        raise ValueError("the occupancy names frames or pdfs that do not exist")
    return groups


@kernel
def _sort_by_pdf(groups: _Groups, frames: int) -> bool:
    first, pdf = groups.first, groups.occupancy.pdf
    for i in range(len(pdf)):
        if not (0 <= pdf[i] < len(first) - 1 and 0 <= groups.occupancy.frame[i] < frames):
            return False
        first[pdf[i]] += 1
    for p in range(1, len(first)):
        first[p] += first[p - 1]
    for i in range(len(pdf) - 1, -1, -1):
        first[pdf[i]] -= 1
        groups.entry[first[pdf[i]]] = i
    return True


@kernel
def _posteriors(model: Scorer, frames: np.ndarray, groups: _Groups, pdf: int, start: int, work: Scratch) -> float:
    """Fill `work.posterior` for the sixteen entries from `start`, times their weights. Returns their log-likelihood."""
    for ahead in groups.entry[start + WIDTH : start + 2 * WIDTH]:  # a pdf's frames lie all over memory
        for d in range(0, frames.shape[1] + WIDTH - 1, WIDTH):
            lanes.prefetch(frames, groups.occupancy.frame[ahead] * frames.shape[1] + d)
    lanes.store(groups.weight, 0, lanes.fill(0.0))
    for lane in range(min(WIDTH, groups.first[pdf + 1] - start)):
        entry = groups.entry[start + lane]
        load_lane(work, lane, frames, groups.occupancy.frame[entry])
        groups.weight[lane] = groups.occupancy.weight[entry]
    loglike, total = score_block(model, pdf, work)
    weight = lanes.load(groups.weight, 0)
    for i in range(model.first[pdf + 1] - model.first[pdf]):
        lanes.store(work.posterior, i * WIDTH, lanes.load(work.posterior, i * WIDTH) * (weight / total))
    return lanes.total(loglike * weight)


@kernel
def _score_entries(model: Scorer, frames: np.ndarray, groups: _Groups, work: Scratch, out: np.ndarray) -> None:
    for pdf in range(len(model.first) - 1):
        for start in range(groups.first[pdf], groups.first[pdf + 1], WIDTH):
            entries = groups.entry[start : min(start + WIDTH, groups.first[pdf + 1])]
            for lane in range(len(entries)):
                load_lane(work, lane, frames, groups.occupancy.frame[entries[lane]])
            lanes.store(groups.weight, 0, score_block(model, pdf, work)[0])
            for lane in range(len(entries)):
                out[entries[lane]] = groups.weight[lane]


@kernel
def _accumulate(
    model: Scorer,
    frames: np.ndarray,
    observed: np.ndarray,
    groups: _Groups,
    work: Scratch,
    rows: np.ndarray,
    sums: np.ndarray,
    stats: np.ndarray,
) -> float:
    # Sixteen frames are summed in float32 before they join the float64 totals. Measuring them from one of the pdf's
    # own frames keeps that exact enough, however far the data lie from zero.
    dim, width, loglike = frames.shape[1], rows.shape[1], 0.0
    origin = rows[WIDTH]
    rows[:WIDTH, 0] = 1
    for pdf in range(len(model.first) - 1):
        gaussians = model.first[pdf + 1] - model.first[pdf]
        sums[:gaussians] = 0
        for start in range(groups.first[pdf], groups.first[pdf + 1], WIDTH):
            loglike += _posteriors(model, frames, groups, pdf, start, work)
            for lane in range(min(WIDTH, groups.first[pdf + 1] - start)):
                frame = observed[groups.occupancy.frame[groups.entry[start + lane]]]
                if start + lane == groups.first[pdf]:
                    for d in range(dim):
                        origin[d] = frame[d]
                linear, squared = rows[lane, 1:], rows[lane, 1 + dim :]
                for d in range(dim):
                    linear[d] = x = frame[d] - origin[d]
                    squared[d] = x * x
            for i in range(gaussians):
                for k in range(0, width, WIDTH):
                    even = odd = lanes.fill(0.0)
                    for lane in range(0, WIDTH, 2):
                        even += lanes.load(rows, lane * width + k) * work.posterior[i, lane]
                        odd += lanes.load(rows, (lane + 1) * width + k) * work.posterior[i, lane + 1]
                    lanes.add_to(sums, i * width + k, even + odd)
        for i in range(gaussians):
            _from_origin(sums[i], origin, stats[model.first[pdf] + i])
    return loglike


@kernel
def _from_origin(sums: np.ndarray, origin: np.ndarray, out: np.ndarray) -> None:
    dim = len(out) // 2
    out[0] = count = sums[0]
    linear, squared, out_linear, out_squared = sums[1:], sums[1 + dim :], out[1:], out[1 + dim :]
    for d in range(dim):
        shift = np.float64(origin[d])
        out_linear[d] = linear[d] + count * shift
        out_squared[d] = squared[d] + (2 * linear[d] + count * shift) * shift


@kernel
def _expectations(
    model: Scorer, frames: np.ndarray, groups: _Groups, work: Scratch, values: np.ndarray, out: np.ndarray
) -> None:
    width = values.shape[1]
    for pdf in range(len(model.first) - 1):
        for start in range(groups.first[pdf], groups.first[pdf + 1], WIDTH):
            _posteriors(model, frames, groups, pdf, start, work)
            for lane in range(min(WIDTH, groups.first[pdf + 1] - start)):
                for k in range(0, width, WIDTH):
                    mean = lanes.fill(0.0)
                    for i in range(model.first[pdf + 1] - model.first[pdf]):
                        mean += lanes.load(values, (model.first[pdf] + i) * width + k) * work.posterior[i, lane]
                    lanes.store(out, groups.entry[start + lane] * width + k, mean)
