"""Running a trained GPDM: generating latent trajectories, and following given frames with a particle filter."""

from typing import NamedTuple

import numpy as np

from seqkit.series.gpdm.process import LOG_2PI, Predictor

_START_VARIANCE = 0.01  # added to that of the training starts
_LAST_PHASE = 0.97


class Machine(NamedTuple):
    output: Predictor  # from a latent point to a frame
    dynamics: Predictor  # from a latent point, and in second order its last step, to the next step less the drift
    drift: np.ndarray  # (latent dim,) it is zero in an ergodic model
    latents: np.ndarray  # (frames, latent dim) of the training frames
    lengths: np.ndarray  # (sequences,) of the training sequences

    @property
    def order(self) -> int:
        return len(self.dynamics.gamma) // len(self.drift)

    @property
    def left_to_right(self) -> bool:
        return bool(self.drift.any())

    @property
    def starts(self) -> np.ndarray:
        """(sequences, 2, latent dim) the first two points of each training sequence."""
        return self.latents[(np.cumsum(self.lengths) - self.lengths)[:, None] + [0, 1]]

    def step(self, points: np.ndarray, steps: np.ndarray, rng: np.random.Generator | None) -> np.ndarray:
        """The next step of each point, (points, latent dim): drawn, or without `rng` the mean."""
        mean, variance = self.dynamics(points if self.order == 1 else np.hstack([points, steps]))
        return self.drift + mean + (np.sqrt(variance) * rng.standard_normal(mean.shape) if rng else 0)


def phases(lengths: np.ndarray) -> np.ndarray:
    """(frames,) from 0 to 1 within each sequence."""
    return np.concatenate([np.linspace(0, 1, length) for length in lengths])


def trajectory(machine: Machine, start: np.ndarray, rng: np.random.Generator | None, length: int) -> np.ndarray:
    """Latent points from `start`, (2, latent dim): `length` of them, or fewer if a left-to-right model ends.

    Without `rng` each step is the mean one. That is greedy, so it is not the likeliest trajectory.
    """
    goal = machine.latents[np.cumsum(machine.lengths) - 1, 0].mean()
    is_last = phases(machine.lengths) >= _LAST_PHASE

    def has_ended(point: np.ndarray) -> bool:
        return point[0] >= goal or is_last[np.sum((machine.latents - point) ** 2, axis=1).argmin()]

    points = np.empty((max(length, 2), len(machine.drift)))
    points[:2] = start
    for t in range(machine.order, length):
        before = points[t - 1 : t]
        points[t] = before + machine.step(before, before - points[max(t - 2, 0)], rng)
        if machine.left_to_right and has_ended(points[t]):
            return points[: t + 1]
    return points[:length]


def follow(machine: Machine, frames: np.ndarray, particles: int, rng: np.random.Generator) -> tuple[float, np.ndarray]:
    """Estimate the log-likelihood of one sequence, and the mean latent point at each frame given those up to it.

    This is the bootstrap filter of Gordon, Salmond and Smith (1993). Its log-likelihood errs low, by less as the
    particles grow in number. It holds no probability of ending.
    """
    points, steps = _first_particles(machine, particles, rng)
    total, track = 0.0, np.empty((len(frames), points.shape[1]))
    for t, frame in enumerate(frames):
        if t >= machine.order:
            steps = machine.step(points, steps, rng)
        if t:
            points = points + steps
        mean, variance = machine.output(points)
        error, variance = mean - frame, variance[:, 0]
        loglikes = -(np.einsum("ij,ij->i", error, error) / variance + len(frame) * (np.log(variance) + LOG_2PI)) / 2
        best = loglikes.max()
        weights = np.exp(loglikes - best)
        running = np.cumsum(weights)
        total += best + np.log(running[-1] / particles)
        track[t] = weights @ points / running[-1]
        # Systematic resampling.
        kept = np.searchsorted(running[:-1], (rng.random() + np.arange(particles)) * running[-1] / particles)
        points, steps = points[kept], steps[kept]
    return float(total), track


def _first_particles(machine: Machine, particles: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Points, and their first steps."""
    latents, noise = machine.latents, rng.standard_normal((particles, len(machine.drift)))
    if machine.left_to_right:
        first, second = machine.starts.mean(axis=0)
        spread = np.sqrt(machine.starts[:, 0].var(axis=0) + _START_VARIANCE)
        return first + spread * noise, np.tile(second - first, (particles, 1))
    t = rng.integers(len(latents) - 1, size=particles)  # a series that runs on may be joined anywhere
    return latents[t] + np.sqrt(_START_VARIANCE) * noise, latents[t + 1] - latents[t]
