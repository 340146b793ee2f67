"""Smooth trajectories from Gaussians over their values, slopes and curvatures: Tokuda and others (2000).

With W the matrix that appends the dynamics, the likeliest trajectory c solves W'PW c = W'P mean. That matrix has five
bands, so its Cholesky factor takes time in step with the frames. Dimensions are independent, and solved side by side.
"""

from typing import NamedTuple

import numpy as np

from seqkit.native import kernel

WINDOWS = 3  # c[t], (c[t + 1] - c[t - 1]) / 2, and c[t + 1] - 2 c[t] + c[t - 1]


def with_dynamics(values: np.ndarray) -> np.ndarray:
    """(frames, dim) to (frames, 3 dim). The first and last frame stand for those beyond the ends."""
    padded = np.concatenate([values[:1], values, values[-1:]])
    before, after = padded[:-2], padded[2:]
    return np.hstack([values, (after - before) / 2, after + before - 2 * values])


def defined(present: np.ndarray) -> np.ndarray:
    """(frames, 3) bool: where each window lies wholly on frames that are `present`, (frames,)."""
    padded = np.concatenate([[False], present, [False]])
    inner = padded[:-2] & present & padded[2:]
    return np.column_stack([present, inner, inner])


class Trajectory(NamedTuple):
    """A Gaussian over whole trajectories (Zen, Tokuda and Kitamura, 2007), whose precision matrix is L L'."""

    mean: np.ndarray  # (frames, dim)
    factor: np.ndarray  # (frames, 3, dim): 1 / L[t, t], L[t + 1, t] and L[t + 2, t]

    def solve(self, values: np.ndarray) -> np.ndarray:
        """The covariance matrix times `values`, which is (frames, dim)."""
        values = np.array(np.broadcast_to(values, self.mean.shape), np.float64, order="C")
        _divide(self.factor, values, False)
        _divide(self.factor, values, True)
        return values

    def deviation(self, noise: np.ndarray) -> np.ndarray:
        """A sample less the mean, from (frames, dim) standard normal `noise`."""
        noise = np.array(np.broadcast_to(noise, self.mean.shape), np.float64, order="C")
        _divide(self.factor, noise, True)
        return noise


def masked(precision: np.ndarray, present: np.ndarray) -> np.ndarray:
    """`precision`, (frames, 3 dim), without the dynamics that reach past an end or into frames that are not present."""
    counts = defined(present)
    counts[:, 0] = True  # absent frames just take their means
    return (precision.reshape(len(present), WINDOWS, -1) * counts[:, :, None]).reshape(precision.shape)


def trajectory(mean: np.ndarray, precision: np.ndarray) -> Trajectory:
    """Maximum-likelihood parameter generation (MLPG) from each frame's Gaussian. Both arrays are (frames, 3 dim).

    Static precisions must be positive. A trajectory counts as zero beyond its ends; `masked` keeps that from mattering.
    """
    if mean.shape != precision.shape or mean.ndim != 2 or mean.shape[1] % WINDOWS:
        raise ValueError("the means and precisions must both be (frames, 3 dim)")
    frames, dim = len(mean), mean.shape[1] // WINDOWS
    mean, precision = (np.require(a, np.float32, ["C", "W"]).reshape(frames, WINDOWS, dim) for a in (mean, precision))
    found = Trajectory(np.empty((frames, dim)), np.empty((frames, WINDOWS, dim)))
    _normal_equations(mean, precision, found.factor, found.mean)
    _cholesky(found.factor)
    return found._replace(mean=found.solve(found.mean))


@kernel
def _normal_equations(mean: np.ndarray, precision: np.ndarray, bands: np.ndarray, right: np.ndarray) -> None:
    """`bands[t, k]` gets (W'PW)[t + k, t], and `right` gets W'P mean."""
    frames, _, dim = mean.shape
    for t in range(frames):
        before, after = max(t - 1, 0), min(t + 1, frames - 1)
        has_before, has_after = 1.0 * (t > 0), 1.0 * (t < frames - 1)
        for d in range(dim):
            slope_before, curve_before = has_before * precision[before, 1, d], has_before * precision[before, 2, d]
            slope_after, curve_after = has_after * precision[after, 1, d], has_after * precision[after, 2, d]
            value, curve = 1.0 * precision[t, 0, d], 1.0 * precision[t, 2, d]
            bands[t, 0, d] = value + (slope_before + slope_after) / 4 + curve_before + 4 * curve + curve_after
            bands[t, 1, d] = -2 * (curve + curve_after)
            bands[t, 2, d] = curve_after - slope_after / 4
            right[t, d] = (
                value * mean[t, 0, d]
                + (slope_before * mean[before, 1, d] - slope_after * mean[after, 1, d]) / 2
                + (curve_before * mean[before, 2, d] - 2 * curve * mean[t, 2, d] + curve_after * mean[after, 2, d])
            )


@kernel
def _cholesky(bands: np.ndarray) -> None:
    frames, _, dim = bands.shape
    for t in range(frames):
        for d in range(dim):
            bands[t, 0, d] = scale = 1 / np.sqrt(bands[t, 0, d])
            bands[t, 1, d] *= scale
            bands[t, 2, d] *= scale
        for d in range(dim if t + 1 < frames else 0):
            bands[t + 1, 0, d] -= bands[t, 1, d] ** 2
            bands[t + 1, 1, d] -= bands[t, 1, d] * bands[t, 2, d]
        for d in range(dim if t + 2 < frames else 0):
            bands[t + 2, 0, d] -= bands[t, 2, d] ** 2


@kernel
def _divide(factor: np.ndarray, values: np.ndarray, transposed: bool) -> None:
    """Solve L x = values, or L' x = values, in place."""
    frames, dim = values.shape
    for step in range(frames):
        t = frames - 1 - step if transposed else step
        for k in range(1, min(step, 2) + 1):
            solved = t + k if transposed else t - k
            known, band, row = values[solved], factor[min(t, solved), k], values[t]
            for d in range(dim):
                row[d] -= band[d] * known[d]
        for d in range(dim):
            values[t, d] *= factor[t, 0, d]
