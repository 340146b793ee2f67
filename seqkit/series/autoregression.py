"""Autoregressive models of numbers or vectors: one for a whole series, or one for each state of an HMM."""

from collections.abc import Callable

import numpy as np

from seqkit.markov import gaussians
from seqkit.series import starts
from seqkit.series.base import SeriesModel, Shapes, sample_length
from seqkit.series.chain import HiddenModel
from seqkit.series.options import ArHmmOptions, ArOptions
from seqkit.series.outputs import GaussianOutputs, check_covariances, draw_gaussians
from seqkit.series.sequences import Sequences


class AR(ArOptions, SeriesModel):
    """x[t] = intercept + sum over l of coefficients[l] @ x[t - 1 - l] + Gaussian noise, fitted by least squares."""

    kind = "ar"
    quick_to_score = True
    intercept: np.ndarray  # (dim,)
    coefficients: np.ndarray  # (order, dim, dim)
    covariance: np.ndarray  # (dim, dim)
    past: np.ndarray  # (order, dim) that a sample continues, the latest first

    @property
    def context(self) -> int:
        return self.order

    def shapes(self) -> Shapes:
        square = (self.dim, self.dim)
        return {
            "intercept": (self.dim,),
            "coefficients": (self.order, *square),
            "covariance": square,
            "past": (self.order, self.dim),
        }

    def check(self) -> None:
        super().check()
        check_covariances(self.covariance)

    def sample(
        self, length: int | None = None, *, seed: int = 0, mean_only: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """A continuation of `past`, and zeros for its states. Under `mean_only` it is the forecast."""
        self.check()
        path, rng = np.zeros(sample_length(length), np.int64), None if mean_only else np.random.default_rng(seed)
        return draw_gaussians(*self._regressions(), path, self.past, rng), path

    def _start(self, data: Sequences, rng: np.random.Generator) -> None:
        pass

    def _improve(self, data: Sequences) -> float:
        regression, covariances = GaussianOutputs.flat(data, self.order, self).parameters()
        (self.intercept,), (self.coefficients,) = _unpacked(regression)
        self.covariance, self.past = covariances[0], data.past(self.order)
        return 0.0

    def _score(self, data: Sequences) -> np.ndarray:
        model, terms = gaussians.from_regressions(*self._regressions()), gaussians.terms_of(data.values, self.order)
        loglikes = np.where(data.position >= self.order, gaussians.log_densities(model, terms)[0], 0)
        return np.add.reduceat(loglikes, data.first[:-1])

    def _regressions(self) -> tuple[np.ndarray, np.ndarray]:
        return _packed(self.intercept[None], self.coefficients[None]), self.covariance[None]


class ARHMM(ArHmmOptions, HiddenModel):
    """Also called a Markov-switching autoregression (Hamilton, 1989). With order 0 it is a Gaussian HMM."""

    kind = "ar-hmm"
    quick_to_score = True
    intercepts: np.ndarray  # (states, dim)
    coefficients: np.ndarray  # (states, order, dim, dim)
    covariances: np.ndarray  # (states, dim, dim)
    past: np.ndarray  # (order, dim) that a sample continues, the latest first

    @property
    def context(self) -> int:
        return self.order

    def shapes(self) -> Shapes:
        return super().shapes() | {
            "intercepts": (self.states, self.dim),
            "coefficients": (self.states, self.order, self.dim, self.dim),
            "covariances": (self.states, self.dim, self.dim),
            "past": (self.order, self.dim),
        }

    def check(self) -> None:
        super().check()
        check_covariances(self.covariances)

    def _start(self, data: Sequences, rng: np.random.Generator) -> None:
        outputs, path = GaussianOutputs.flat(data, self.order, self, self.states), self._known_path(data)
        if path is None and self.dim == 1 and self.restart == 0:
            path = starts.by_rank(data.values[:, 0], self.states)
        elif path is None:  # by each sample and its step from the one before
            steps = np.diff(data.values, axis=0, prepend=data.values[:1])
            path = starts.clusters(np.hstack([data.values, steps]), self.states, rng)
        outputs.fit(np.where(data.position >= self.order, path, -1))
        self._start_chain(path, data)
        self._adopt(outputs)
        self.past = data.past(self.order, self.topology == "left-to-right")

    def _improve(self, data: Sequences) -> float:
        outputs = GaussianOutputs.flat(data, self.order, self, self.states)
        outputs.set_parameters(outputs.weights, *self._regressions())
        loglike = self._baum_welch(outputs, data, self.num_iters)
        self._adopt(outputs)
        return loglike

    def _adopt(self, outputs: GaussianOutputs) -> None:
        regression, self.covariances = outputs.parameters()
        self.intercepts, self.coefficients = _unpacked(regression)

    def _regressions(self) -> tuple[np.ndarray, np.ndarray]:
        return _packed(self.intercepts, self.coefficients), self.covariances

    def _scorer(self, data: Sequences) -> Callable[[int, int], np.ndarray]:
        model, terms = gaussians.from_regressions(*self._regressions()), gaussians.terms_of(data.values, self.order)
        return lambda first, stop: gaussians.log_densities(model, terms.part(first, stop))

    def _emit(self, path: np.ndarray, rng: np.random.Generator, mean_only: bool) -> np.ndarray:
        return draw_gaussians(*self._regressions(), path, self.past, None if mean_only else rng)


def _packed(intercepts: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """(states, dim, 1 + order dim), as `markov.gaussians` has them."""
    states, order, dim, _ = coefficients.shape
    return np.dstack([intercepts, coefficients.swapaxes(1, 2).reshape(states, dim, order * dim)])


def _unpacked(regression: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    states, dim, width = regression.shape
    return regression[:, :, 0], regression[:, :, 1:].reshape(states, dim, (width - 1) // dim, dim).swapaxes(1, 2)
