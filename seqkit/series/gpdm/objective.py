"""What training a GPDM minimises: the losses of its two processes, as a function of the latent points."""

from typing import NamedTuple

import numpy as np

from seqkit.series.gpdm.process import Process, loss


class Problem(NamedTuple):
    frames: np.ndarray  # (frames, dim) standardised, the sequences end to end
    lengths: np.ndarray  # (sequences,)
    order: int  # 1: a step depends on the latent point. 2: also on the step before
    drift: np.ndarray  # (latent dim,) the step taken where the dynamics know nothing

    @property
    def firsts(self) -> np.ndarray:
        """(sequences,) where each begins."""
        return np.cumsum(self.lengths) - self.lengths

    @property
    def predicted(self) -> np.ndarray:
        """The frames that have `order` others before them in their own sequence."""
        return np.flatnonzero(np.arange(len(self.frames)) - np.repeat(self.firsts, self.lengths) >= self.order)

    def transitions(self, latents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inputs and targets of the dynamics, a row for each predicted frame."""
        t = self.predicted
        before = latents[t - 1]
        inputs = before if self.order == 1 else np.hstack([before, before - latents[t - 2]])
        return inputs, latents[t] - before - self.drift


class Unknowns(NamedTuple):
    """All that is fitted. Gradients take this form too, and are by the logs of the fields that must be positive."""

    free: np.ndarray  # (frames, latent dim): the latent points, before they are standardised
    scales: np.ndarray  # (dim,) of the frames' columns, which lets each have its own noise
    output: Process
    dynamics: Process


def standardised(values: np.ndarray) -> np.ndarray:
    """Each column at mean 0 and variance 1. Left free, the latent points would shrink to please the dynamics."""
    return (values - values.mean(axis=0)) / values.std(axis=0)


def objective(problem: Problem, unknowns: Unknowns) -> tuple[float, Unknowns]:
    """The value and its gradient."""
    latents, scaled = standardised(unknowns.free), problem.frames * unknowns.scales
    output = loss(unknowns.output, latents, scaled)
    motion, by_latents, by_dynamics = _motion(problem, unknowns.dynamics, latents)
    # Wang's "balanced" model: otherwise many columns of output would outvote a few of dynamics.
    balance = max(1, scaled.shape[1] / latents.shape[1])
    value = output.value - len(scaled) * np.log(unknowns.scales).sum() + balance * motion

    by_latents = output.inputs + balance * by_latents
    by_free = by_latents - by_latents.mean(axis=0) - latents * (by_latents * latents).mean(axis=0)
    by_scales = (output.targets * scaled).sum(axis=0) - len(scaled)
    by_dynamics = Process._make(balance * np.asarray(part) for part in by_dynamics)
    return value, Unknowns(by_free / unknowns.free.std(axis=0), by_scales, output.process, by_dynamics)


def _motion(problem: Problem, dynamics: Process, latents: np.ndarray) -> tuple[float, np.ndarray, Process]:
    """The loss of the steps, with unit Gaussians for each sequence's start, and its gradients."""
    steps = loss(dynamics, *problem.transitions(latents))
    t, first, dim = problem.predicted, problem.firsts, latents.shape[1]
    value = steps.value + np.sum(latents[first] ** 2) / 2
    gradient = np.zeros_like(latents)
    gradient[first] += latents[first]
    gradient[t] += steps.targets
    gradient[t - 1] += steps.inputs[:, :dim] - steps.targets
    if problem.order == 2:
        gradient[t - 1] += steps.inputs[:, dim:]
        gradient[t - 2] -= steps.inputs[:, dim:]
        first_step = latents[first + 1] - latents[first]
        value += np.sum(first_step**2) / 2
        gradient[first + 1] += first_step
        gradient[first] -= first_step
    return value, gradient, steps.process
