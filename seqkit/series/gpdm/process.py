"""Gaussian process regression with an RBF kernel: its loss and gradients, dense or sparse, and its predictions.

The sparse form is Titsias's (2009) variational bound. It takes time in step with the rows, where the dense is cubic.
"""

from typing import NamedTuple

import numpy as np

from seqkit.similarity.vectors import Kernel

LOG_2PI = float(np.log(2 * np.pi))
_JITTER = 1e-6  # of the amplitude, so that inducing inputs may meet
_UNIT_RBF = Kernel("rbf", 0.5)


class Process(NamedTuple):
    """k(u, v) = amplitude exp(-sum(gamma (u - v) ** 2) / 2), plus white noise. All target columns share it."""

    gamma: np.ndarray  # (inputs,)
    amplitude: float
    noise: float  # a variance
    inducing: np.ndarray  # (points, inputs); the dense form has no points


class Loss(NamedTuple):
    """Minus the log-likelihood of the targets, or an upper bound on that, with its gradients."""

    value: float
    inputs: np.ndarray
    targets: np.ndarray
    process: Process  # by the logs of gamma, amplitude and noise, and by the inducing inputs themselves


class Predictor(NamedTuple):
    """With k the correlations of an input with the centres: mean = k weights, variance = prior - |k explained|^2."""

    gamma: np.ndarray  # (inputs,)
    centres: np.ndarray  # (centres, inputs)
    weights: np.ndarray  # (centres, targets)
    explained: np.ndarray  # (centres, centres)
    variances: np.ndarray  # (2,) the amplitude, which is the prior, and the noise

    def __call__(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean, (rows, targets), and the variance with the noise in it, (rows, 1)."""
        near = correlation(inputs, self.centres, self.gamma)
        known = near @ self.explained
        unknown = np.maximum(self.variances[0] - np.einsum("ij,ij->i", known, known), 0)
        return near @ self.weights, (unknown + self.variances[1])[:, None]

    def fits(self, inputs: int, targets: int) -> bool:
        """Whether it is well formed, for so many columns of each."""
        size = len(self.centres)
        shapes = [(inputs,), (size, inputs), (size, targets), (size, size), (2,)]
        return [array.shape for array in self] == shapes and min(*self.gamma, *self.variances) > 0


def correlation(a: np.ndarray, b: np.ndarray, gamma: np.ndarray) -> np.ndarray:
    """(len(a), len(b)): the kernel at an amplitude of 1."""
    return _UNIT_RBF.gram(a * np.sqrt(gamma), b * np.sqrt(gamma))


def loss(process: Process, inputs: np.ndarray, targets: np.ndarray) -> Loss:
    """`inputs` and `targets` have a row for each observation."""
    return (_sparse_loss if len(process.inducing) else _dense_loss)(process, inputs, targets)


def predictor(process: Process, inputs: np.ndarray, targets: np.ndarray) -> Predictor:
    """All that prediction needs of the process and its observations."""
    gamma, amplitude, noise, centres = process
    if len(centres):
        whiten, projected, inner = _projection(process, amplitude * correlation(centres, inputs, gamma))
        values, vectors = np.linalg.eigh(inner)
        values, back = np.maximum(values, 0), whiten.T @ vectors
        weights = (back / (values + noise)) @ (vectors.T @ (projected @ targets))
        explained = back * np.sqrt(values / (values + noise))
    else:
        centres = inputs
        explained = _whitener(amplitude * correlation(inputs, inputs, gamma), noise).T
        weights = explained @ (explained.T @ targets)
    return Predictor(gamma, centres, amplitude * weights, amplitude * explained, np.array([amplitude, noise]))


def _dense_loss(process: Process, inputs: np.ndarray, targets: np.ndarray) -> Loss:
    rows, columns = targets.shape
    signal = process.amplitude * correlation(inputs, inputs, process.gamma)
    inverse, log_det = _inverse(signal, process.noise)
    alpha = inverse @ targets
    value = (columns * (log_det + rows * LOG_2PI) + np.vdot(targets, alpha)) / 2

    by_gram = (columns * inverse - alpha @ alpha.T) / 2
    left, right, by_gamma, by_amplitude = _through_kernel(by_gram * signal, inputs, inputs, process.gamma)
    by_process = Process(by_gamma, by_amplitude, process.noise * np.trace(by_gram), process.inducing)
    return Loss(float(value), left + right, alpha, by_process)


def _sparse_loss(process: Process, inputs: np.ndarray, targets: np.ndarray) -> Loss:
    gamma, amplitude, noise, inducing = process
    (rows, columns), points = targets.shape, len(inducing)
    cross = amplitude * correlation(inducing, inputs, gamma)
    whiten, projected, inner = _projection(process, cross)
    inverse, log_det = _inverse(inner, noise)
    summary = inverse @ (projected @ targets)  # which equals projected @ alpha
    alpha = (targets - projected.T @ summary) / noise
    missed = columns * (rows * amplitude - np.trace(inner)) / noise  # the signal that the points do not carry
    log_det += (rows - points) * np.log(noise)
    value = (columns * (log_det + rows * LOG_2PI) + np.vdot(targets, alpha) + missed) / 2

    shrink, pull = columns * whiten.T @ (inverse - np.eye(points) / noise), whiten.T @ summary
    by_cross = shrink @ projected
    by_cross -= pull @ alpha.T
    by_own = (pull @ summary.T - shrink @ inner) @ whiten / 2
    own = amplitude * (correlation(inducing, inducing, gamma) + _JITTER * np.eye(points))
    by_inducing, by_inputs, cross_gamma, cross_amplitude = _through_kernel(by_cross * cross, inducing, inputs, gamma)
    left, right, own_gamma, own_amplitude = _through_kernel(by_own * own, inducing, inducing, gamma)
    by_process = Process(
        gamma=cross_gamma + own_gamma,
        amplitude=cross_amplitude + own_amplitude + columns * rows * amplitude / (2 * noise),
        noise=(columns * (rows - np.vdot(inverse, inner)) - noise * np.vdot(alpha, alpha) - missed) / 2,
        inducing=by_inducing + left + right,
    )
    return Loss(float(value), by_inputs, alpha, by_process)


def _projection(process: Process, cross: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """W, which whitens the inducing inputs' kernel; V = W cross, (points, rows); and V V'."""
    own = process.amplitude * correlation(process.inducing, process.inducing, process.gamma)
    whiten = _whitener(own, _JITTER * process.amplitude)
    projected = whiten @ cross
    return whiten, projected, projected @ projected.T


def _whitener(gram: np.ndarray, noise: float) -> np.ndarray:
    """The inverse of the Cholesky factor of gram + noise I."""
    from scipy.linalg.lapack import dtrtri

    return dtrtri(np.linalg.cholesky(gram + noise * np.eye(len(gram))), lower=True)[0]


def _inverse(gram: np.ndarray, noise: float) -> tuple[np.ndarray, float]:
    """The inverse of gram + noise I, and the log of that sum's determinant."""
    whiten = _whitener(gram, noise)
    return whiten.T @ whiten, -2 * np.log(whiten.diagonal()).sum()


def _through_kernel(
    weighted: np.ndarray, a: np.ndarray, b: np.ndarray, gamma: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Gradients by a, b, ln gamma and ln amplitude. `weighted` is k(a, b) times the gradient by it, elementwise."""
    row_sums = weighted.sum(axis=1)
    by_a = gamma * (weighted @ b - row_sums[:, None] * a)
    by_b = gamma * (weighted.T @ a - weighted.sum(axis=0)[:, None] * b)
    # To scale gamma is to scale both inputs by its root.
    return by_a, by_b, ((a * by_a).sum(axis=0) + (b * by_b).sum(axis=0)) / 2, row_sums.sum()
