"""The intermediate-state HMM of Henter and Kleijn: a position that slides along an axis of Gaussian templates.

Template n sits at n + 1/2. The axis is cut into a grid, whose cells are the states of an ordinary left-to-right HMM.
"""

from typing import NamedTuple

import numpy as np

from seqkit.markov.trellis import Graph


class Axis(NamedTuple):
    mean: np.ndarray  # (templates, dim)
    variance: np.ndarray  # (templates, dim)
    motion: np.ndarray  # (templates, 2): a step of j grid states has the weight exp(motion[0] j + motion[1] j^2)
    resolution: int  # grid states for each template, which is also the longest step

    @property
    def size(self) -> int:
        """The number of grid states."""
        return len(self.mean) * self.resolution

    @property
    def positions(self) -> np.ndarray:
        """(grid states,) on the axis, which runs from 0 to the number of templates."""
        return (np.arange(self.size) + 0.5) / self.resolution

    @property
    def targets(self) -> np.ndarray:
        """(grid states, steps): where each step leads. One that leads to `size` or beyond ends the sequence."""
        return np.arange(self.size)[:, None] + np.arange(self.resolution + 1)

    def weights(self, positions: np.ndarray | None = None) -> np.ndarray:
        """(positions, templates): the share of each template, by default at each grid state. Two at most have any."""
        places = np.clip((self.positions if positions is None else positions) - 0.5, 0, len(self.mean) - 1)
        return np.maximum(0, 1 - np.abs(places[:, None] - np.arange(len(self.mean))))

    def outputs(self, positions: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance, (positions, dim), of the weighted product of the templates' Gaussians."""
        weights = self.weights(positions)
        variance = 1 / (weights @ (1 / self.variance))
        return variance * (weights @ (self.mean / self.variance)), variance

    def loglikes(self, frames: np.ndarray) -> np.ndarray:
        """(frames, grid states)."""
        mean, variance = self.outputs()
        centre = mean.mean(axis=0)  # so that an offset does not swamp the squares
        frames, mean = frames - centre, mean - centre
        constant = np.sum(np.log(2 * np.pi * variance) + mean**2 / variance, axis=1)
        return frames @ (mean / variance).T - (frames**2 @ (1 / variance).T + constant) / 2

    def steps(self) -> np.ndarray:
        """(grid states, steps): the log probability of each step."""
        return step_law(self.weights() @ self.motion, self.resolution)

    def graph(self) -> Graph:
        """The HMM. Its arcs are the steps that stay on the axis, in order; the others add up to the final weights."""
        steps, targets = self.steps(), self.targets
        inside, states = targets < self.size, np.arange(self.size, dtype=np.int32)
        return Graph(
            pdf=states,
            initial=np.where(states == 0, 0, -np.inf),
            final=np.logaddexp.reduce(np.where(inside, -np.inf, steps), axis=1),
            first_arc=np.cumsum([0, *inside.sum(axis=1)], dtype=np.int32),
            target=targets[inside].astype(np.int32),
            weight=steps[inside],
        )

    def visits(self) -> np.ndarray:
        """(grid states,) the frames that a sequence is expected to spend in each."""
        steps = np.exp(self.steps())
        visits = np.zeros(self.size + self.resolution)
        visits[0] = 1
        for s in range(self.size):
            visits[s] /= steps[s, 1:].sum()
            visits[s + 1 : s + self.resolution + 1] += visits[s] * steps[s, 1:]
        return visits[: self.size]

    def duration(self) -> tuple[float, float]:
        """The mean and variance of a sequence's length, in frames."""
        steps = np.exp(self.steps())
        left = np.zeros(self.size + self.resolution)  # the frames expected from each state on
        for s in reversed(range(self.size)):
            left[s] = (1 + steps[s, 1:] @ left[s + 1 : s + self.resolution + 1]) / steps[s, 1:].sum()
        # The square of a length is the sum, over its frames, of twice the frames left less one.
        return float(left[0]), float(self.visits() @ (2 * left[: self.size] - 1) - left[0] ** 2)

    def mean_positions(self, length: int | None = None) -> np.ndarray:
        """(frames,) a glide that gives each grid state its expected share of the time, by default the expected time."""
        times = np.cumsum([0, *self.visits()])
        length = length or round(times[-1])
        edges = np.arange(self.size + 1) / self.resolution
        return np.interp((np.arange(length) + 0.5) / length * times[-1], times, edges)

    def draw_path(self, rng: np.random.Generator, length: int | None = None) -> np.ndarray:
        """(frames,) grid states from start to end. With `length`, no less than the templates, given that too."""
        steps, targets = self.steps(), self.targets
        if length is not None:
            # ending[k, s] is the log probability that exactly k frames are left, if the next one is in s.
            ending = np.full((length, self.size + self.resolution), -np.inf)
            ending[0, self.size :] = 0
            for k in range(1, length):
                ending[k, : self.size] = np.logaddexp.reduce(steps + ending[k - 1, targets], axis=1)
        path = [0]
        while (s := path[-1]) < self.size:
            weights = steps[s] if length is None else steps[s] + ending[length - len(path), targets[s]]
            path.append(s + int(np.argmax(weights + rng.gumbel(size=len(weights)))))
        return np.array(path[:-1])


def step_powers(max_step: int) -> np.ndarray:
    """(2, max_step + 1): each step, and its square."""
    return np.arange(max_step + 1.0) ** np.array([[1], [2]])


def step_law(motion: np.ndarray, max_step: int) -> np.ndarray:
    """(rows, max_step + 1) log probabilities from (rows, 2) natural parameters: a Gaussian on the whole numbers."""
    weights = motion @ step_powers(max_step)
    return weights - np.logaddexp.reduce(weights, axis=1, keepdims=True)
