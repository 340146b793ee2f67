"""Hidden Markov models whose states emit from a Gaussian, a mixture of Gaussians, or a table of symbols."""

from collections.abc import Callable

import numpy as np

from seqkit.errors import InputError
from seqkit.markov import gaussians
from seqkit.markov.counts import normalised
from seqkit.series import starts
from seqkit.series.base import Shapes, check_probabilities
from seqkit.series.chain import HiddenModel, draw_columns
from seqkit.series.options import HmmOptions
from seqkit.series.outputs import (
    DiscreteOutputs,
    GaussianOutputs,
    check_covariances,
    draw_gaussians,
    mixture_log_likelihoods,
)
from seqkit.series.sequences import Sequences

MAX_SYMBOLS = 100_000
_TRIAL = 30  # iterations after which two starts are compared


class HMM(HmmOptions, HiddenModel):
    """Example: `HMM(states=3, covariance_type="full").fit(values, lengths).predict(values, lengths)`."""

    kind = "hmm"
    quick_to_score = True
    weights: np.ndarray  # (states, gaussians)
    means: np.ndarray  # (states, gaussians, dim)
    covariances: np.ndarray  # (states, gaussians, dim, dim), also where they are diagonal
    symbols: np.ndarray  # (symbols,) ascending, in place of those three if the emissions are discrete
    probabilities: np.ndarray  # (states, symbols)

    @property
    def discrete(self) -> bool:
        return self.emission == "discrete"

    def shapes(self) -> Shapes:
        if self.discrete:
            return super().shapes() | {"symbols": (None,), "probabilities": (self.states, None)}
        sizes = (self.states, self.gaussians, self.dim, self.dim)
        return super().shapes() | {"weights": sizes[:2], "means": sizes[:3], "covariances": sizes}

    def check(self) -> None:
        super().check()
        check_probabilities(self, "probabilities" if self.discrete else "weights")
        if not self.discrete:
            check_covariances(self.covariances)
        elif self.dim != 1 or len(self.symbols) != self.probabilities.shape[1] or (np.diff(self.symbols) <= 0).any():
            raise InputError("'symbols' must be ascending, with one for each column of 'probabilities'")

    def _start(self, data: Sequences, rng: np.random.Generator) -> None:
        if self.discrete:
            self._start_symbols(data, rng)
            return
        outputs = GaussianOutputs.flat(data, 0, self, self.states, self.gaussians)
        path = self._known_path(data)
        if path is None and self.restart % 3 == 2:  # by the level and the spread around each sample
            squares = (data.values - outputs.centre) ** 2
            path = starts.clusters(starts.local_means(np.hstack([data.values, squares]), 10), self.states, rng)
        elif path is None:
            path = starts.clusters(data.values, self.states, rng, 1 if self.restart else 3)
        owner = path * self.gaussians
        if self.gaussians > 1:
            for state in np.unique(path):
                owner[path == state] += starts.clusters(data.values[path == state], self.gaussians, rng)
        outputs.fit(owner)
        self._start_chain(path, data)
        self._adopt(outputs)

    def _start_symbols(self, data: Sequences, rng: np.random.Generator) -> None:
        """States may differ in which symbols they emit, or only in how often. Try a start for each case."""
        if self.dim != 1 or self.gaussians != 1:
            raise InputError("a discrete model takes one column of symbols, and has no --gaussians")
        self.symbols = np.unique(data.values if data.pool is None else data.pool)
        if len(self.symbols) > MAX_SYMBOLS or (self.symbols != np.rint(self.symbols)).any():
            raise InputError(f"a discrete model needs whole numbers or words, at most {MAX_SYMBOLS} different ones")
        codes, size = self._codes(data), len(self.symbols)
        if (known := self._known_path(data)) is not None:
            paths, iterations = [known], 0
        else:
            marks = rng.standard_normal((size, 8))[codes]  # stand-ins for one-hot vectors, however many the symbols
            paths = [starts.clusters(starts.local_means(marks, reach), self.states, rng) for reach in (0, 10)]
            iterations = _TRIAL
        trials = []
        for path in paths:
            counts = np.bincount(path * size + codes, minlength=self.states * size).reshape(-1, size)
            rows = 0.7 * normalised(counts) + 0.3 * normalised(counts.sum(axis=0) + rng.random(counts.shape))
            trial = self.untrained()
            trial._start_chain(path, data)
            outputs = DiscreteOutputs(codes, rows, self.pseudo_count)
            trials.append((trial._baum_welch(outputs, data, iterations), trial, outputs))
        _, best, outputs = max(trials, key=lambda trial: trial[0])
        self.initial, self.transitions, self.ending = best.initial, best.transitions, best.ending
        self._adopt(outputs)

    def _improve(self, data: Sequences) -> float:
        outputs: GaussianOutputs | DiscreteOutputs
        if self.discrete:
            outputs = DiscreteOutputs(self._codes(data), self.probabilities, self.pseudo_count)
        else:
            outputs = GaussianOutputs.flat(data, 0, self, self.states, self.gaussians)
            outputs.set_parameters(self.weights, *self._regressions())
        loglike = self._baum_welch(outputs, data, self.num_iters)
        self._adopt(outputs)
        return loglike

    def _adopt(self, outputs: GaussianOutputs | DiscreteOutputs) -> None:
        if isinstance(outputs, DiscreteOutputs):
            self.probabilities = outputs.probabilities
        else:
            means, covariances = outputs.parameters()
            self.weights, self.means = outputs.weights, means.reshape(self.states, self.gaussians, self.dim)
            self.covariances = covariances.reshape(*self.means.shape, self.dim)

    def _regressions(self) -> tuple[np.ndarray, np.ndarray]:
        return self.means.reshape(-1, self.dim, 1), self.covariances.reshape(-1, self.dim, self.dim)

    def _codes(self, data: Sequences) -> np.ndarray:
        values = data.values[:, 0]
        codes = np.searchsorted(self.symbols[:-1], values)
        if len(strangers := values[self.symbols[codes] != values]):
            raise InputError(f"the symbol {strangers[0]:.15g} was not in the training data")
        return codes

    def _scorer(self, data: Sequences) -> Callable[[int, int], np.ndarray]:
        if self.discrete:
            outputs = DiscreteOutputs(self._codes(data), self.probabilities)
            return lambda first, stop: outputs.score(first, stop)[0]
        model, terms = gaussians.from_regressions(*self._regressions()), gaussians.terms_of(data.values)
        return lambda first, stop: mixture_log_likelihoods(self.weights, model, terms.part(first, stop))[0]

    def _emit(self, path: np.ndarray, rng: np.random.Generator, mean_only: bool) -> np.ndarray:
        if self.discrete:
            likeliest = self.probabilities.argmax(axis=1)
            return self.symbols[likeliest[path] if mean_only else draw_columns(self.probabilities, path, rng), None]
        if mean_only:
            return (self.weights[:, :, None] * self.means).sum(axis=1)[path]
        which = path * self.gaussians + draw_columns(self.weights, path, rng)
        return draw_gaussians(*self._regressions(), which, np.empty((0, self.dim)), rng)
