"""Kernel density Markov models, with and without hidden state (Henter, Leijon and Kleijn, 2018).

The next sample is a noisy copy of a training sample whose past resembles the present past. The formulas and the
training are our reconstruction, as docs/kernel-densities.md explains.
"""

from collections.abc import Callable

import numpy as np

from seqkit.errors import InputError
from seqkit.series import kde_training, kernel_sums
from seqkit.series.autoregression import ARHMM
from seqkit.series.base import SeriesModel, Shapes, check_probabilities, checked_path, sample_length
from seqkit.series.chain import HiddenModel, ending_chances
from seqkit.series.conditional import Conditional
from seqkit.series.options import KdeHmmOptions, KdeOptions
from seqkit.series.sequences import Sequences, windows

_SOFTENING = 0.1  # of each exemplar's weight goes to all states alike. Without it a state knows too few pasts


class _KernelModel(KdeOptions, SeriesModel):
    windows: np.ndarray  # (exemplars, order + 1, dim): a training sample, then those before it, the latest first
    bandwidths: np.ndarray  # (states, order + 1, dim), likewise
    weights: np.ndarray  # (states, exemplars)
    past: np.ndarray  # (order, dim) that a sample continues, the latest first
    states: int = 1

    @property
    def context(self) -> int:
        return self.order

    def shapes(self) -> Shapes:
        window = (self.order + 1, self.dim)
        return {
            "windows": (None, *window),
            "bandwidths": (self.states, *window),
            "weights": (self.states, None),
            "past": (self.order, self.dim),
        }

    def check(self) -> None:
        super().check()
        check_probabilities(self, "weights")
        if self.weights.shape[1] != len(self.windows) or self.bandwidths.min() < 1e-150:
            raise InputError("each exemplar needs a weight, and the bandwidths must be above zero")

    def _take_training(self) -> kde_training.Training:
        """What `_start` prepared. It holds all the data, which a trained model need not keep."""
        if "_training" not in vars(self):
            raise InputError("a kernel density is made of its training data, so it has no warm start")
        return vars(self).pop("_training")

    def _scorer(self, data: Sequences) -> Callable[[int, int], np.ndarray]:
        density = Conditional(self.windows, self.weights)

        def score(first: int, stop: int) -> np.ndarray:
            return density.log_densities(self.bandwidths, windows(data.values, np.arange(first, stop), self.order))[0]

        return score

    def _emit(self, path: np.ndarray, rng: np.random.Generator, mean_only: bool) -> np.ndarray:
        noise = rng.standard_normal((len(path), self.dim)) * self.bandwidths[path, 0] * (not mean_only)
        draws = np.full(len(path), -1.0) if mean_only else rng.random(len(path))
        series, pasts = np.concatenate([self.past[::-1], noise]), Conditional(self.windows, self.weights).pasts
        lags = self.bandwidths[:, 1:].reshape(self.states, -1)
        kernel_sums.continue_series(pasts, lags, self.windows[:, 0], path, draws, series)
        return series[self.order :]


class KDEMM(_KernelModel):
    """With order 0 it is an ordinary kernel density estimate."""

    kind = "kde-mm"

    def sample(
        self, length: int | None = None, *, seed: int = 0, mean_only: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """A continuation of `past`, and zeros for its states. Under `mean_only` each sample is its predictive mean."""
        self.check()
        path = np.zeros(sample_length(length), np.int64)
        return self._emit(path, np.random.default_rng(seed), mean_only), path

    def _start(self, data: Sequences, rng: np.random.Generator) -> None:
        self._training = kde_training.prepare(data, self, 1)
        self.windows, self.past = self._training.exemplars, data.past(self.order)
        self.weights = np.full((1, len(self.windows)), 1 / len(self.windows))
        self.bandwidths = self._training.rule_of_thumb()

    def _improve(self, data: Sequences) -> float:
        self.bandwidths, _, history = kde_training.optimise(self._take_training(), self, self.weights, self.bandwidths)
        self.history = history[1:]
        return history[-1]

    def _score(self, data: Sequences) -> np.ndarray:
        loglikes = np.where(data.position >= self.order, self._scorer(data)(0, len(data.values))[0], 0)
        return np.add.reduceat(loglikes, data.first[:-1])


class KDEHMM(KdeHmmOptions, _KernelModel, HiddenModel):
    """Each state has its own bandwidths, and its own weights for the exemplars."""

    kind = "kde-hmm"

    def shapes(self) -> Shapes:
        return HiddenModel.shapes(self) | super().shapes()

    def _start(self, data: Sequences, rng: np.random.Generator) -> None:
        """The weights come from the user's states or an AR-HMM's, and the bandwidths from a KDE-MM."""
        self._training = training = kde_training.prepare(data, self, self.states)
        if data.path is None:
            guide = ARHMM(states=self.states, order=self.order, topology=self.topology, tolerance=self.tolerance)
            guide.dim, guide.restart = self.dim, self.restart
            guide._start(training.data, rng)
            guide._improve(training.data)
            posteriors = guide._posteriors(training.data)
        else:
            posteriors = np.eye(self.states)[checked_path(data.path, self.states)]
        path = posteriors.argmax(axis=1)
        self._start_chain(path, data)
        ends = np.bincount(path[data.first[1:] - 1], minlength=self.states)
        self.ending = ending_chances(ends, (np.bincount(path, minlength=self.states) - ends)[:, None])

        weights = (1 - _SOFTENING) * posteriors[training.chosen].T + _SOFTENING / self.states
        self.windows, self.weights = training.exemplars, weights / weights.sum(axis=1, keepdims=True)
        self.past = data.past(self.order, self.topology == "left-to-right")
        even = np.full((1, len(self.windows)), 1 / len(self.windows))
        shared = kde_training.optimise(training, self, even, training.rule_of_thumb())[0]
        self.bandwidths = np.repeat(shared, self.states, axis=0)

    def _improve(self, data: Sequences) -> float:
        trained = kde_training.optimise(self._take_training(), self, self.weights, self.bandwidths, self.chain)
        self.bandwidths, self.transitions, history = trained
        self.history = history[1:]
        return history[-1]
