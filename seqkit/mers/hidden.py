"""Models with hidden states. Their rates have no closed form, so ours are those of the states and outputs together.

The chain and each state's outputs are simplified separately, as Henter and Kleijn suggest. With `joint`, the result is
exact MERS of the pairs of state and output, which favours states whose outputs are narrow.
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.markov.chains import Chain, stationary
from seqkit.mers.chains import simplify_chain
from seqkit.mers.problem import Options, Problem, Result, cross_entropy, narrowing_cost, sharpen_rows
from seqkit.series.base import SeriesModel

_SAMPLES, _SEQUENCES = 100_000, 1000  # from a reference that goes on for ever, or that ends
_TABLES = ("probabilities", "weights")  # over a state's symbols or Gaussians; a model has one at most


class HiddenProblem(Problem):
    """An HMM, HSMM or AR-HMM. A left-to-right one keeps its timing, unless there is a `duration_alpha`."""

    unit = "sample"

    def __init__(self, model: Any, options: Options = Options()) -> None:
        self.model, self.joint, self.duration_alpha = model, options.joint, options.duration_alpha
        self.ergodic = model.topology == "ergodic"
        self.table = next((name for name in _TABLES if name in model.shapes()), None)
        self.kind = f"{'an' if self.ergodic else 'a'} {model.topology} {model.kind.upper()}"
        self.options = ("joint",) if self.ergodic and model.kind != "hsmm" else ("duration_alpha",)
        how = "exact for states and outputs together" if self.joint else "states and outputs are simplified separately"
        self.approximation = f"{how}; rates include the hidden states, and bound those of the outputs from above"
        if not self.ergodic and self.table != "probabilities":
            self.methods = ("mers", "temperature")

    def simplify(self, method: str, setting: float) -> Result:
        return self._result(method, setting, self.duration_alpha)

    def unchanged(self) -> Result:
        return self._result("mers", 1.0, None)

    def _result(self, method: str, setting: float, duration_alpha: float | None) -> Result:
        given, new = self.model, copy.copy(self.model)
        alpha = 1.0 if method == "threshold" else setting
        log_sums = self._sharpen_outputs(new, method, setting, alpha)
        if self.ergodic:
            new.initial = sharpen_rows(given.initial, method, setting)
            new.transitions = _simplified(given.transitions, method, setting, log_sums if self.joint else None)
        elif duration_alpha:
            moves = _simplified(_moves(given), "mers", duration_alpha)[:-1]
            onward = moves[:, :-1].sum(axis=1, keepdims=True)
            new.transitions = np.divide(moves[:, :-1], onward, out=given.transitions.copy(), where=onward > 0)
            new.ending = moves[:, -1]
        if given.kind == "hsmm" and duration_alpha:
            new.durations = sharpen_rows(given.durations, "mers", duration_alpha)
        elif given.kind == "hsmm" and self.ergodic:
            new.durations = sharpen_rows(given.durations, method, setting)
        return Result(new, *self._rates(new, alpha))

    def _sharpen_outputs(self, new: Any, method: str, setting: float, alpha: float) -> np.ndarray:
        """Returns log Z, (states,), up to a constant: Z is the sum or integral of a state's outputs to the power."""
        rows = self._rows(self.model)
        with np.errstate(divide="ignore"):
            raised = alpha * np.log(rows) + (1 - alpha) * _volumes(self.model)
        if "covariances" in new.shapes():
            new.covariances = self.model.covariances / alpha
        if self.table and method == "mers":
            shares = np.exp((raised - raised.max(axis=1, keepdims=True)) / alpha)
            setattr(new, self.table, sharpen_rows(shares, method, alpha))
        elif self.table:
            setattr(new, self.table, sharpen_rows(rows, method, setting))
        return np.logaddexp.reduce(raised, axis=1)

    def _rows(self, model: Any) -> np.ndarray:
        return getattr(model, self.table) if self.table else np.ones((model.states, 1))

    def _rates(self, new: Any, alpha: float) -> tuple[float, float]:
        """A model that ends is taken to start again."""
        given, moves = self.model, _moves(new)
        again = moves[:-1, :-1] + np.outer(moves[:-1, -1], new.initial)
        visits = stationary(Chain.from_matrix(again), new.initial)[:, None]
        samples, choices = visits, [(visits, moves[:-1], _moves(given)[:-1])]
        if given.kind == "hsmm":
            samples = visits * new.durations @ np.arange(1, new.durations.shape[1] + 1)[:, None]
            choices.append((visits, new.durations, given.durations))
        choices.append((samples, self._rows(new), self._rows(given)))
        entropy = sum(cross_entropy(often * now, now) for often, now, _ in choices)
        divergence = sum(cross_entropy(often * now, before) for often, now, before in choices) - entropy
        entropy += np.sum(samples * self._rows(new) * _volumes(new))
        narrowing = given.dim * narrowing_cost(alpha) if "covariances" in given.shapes() else 0
        return entropy / samples.sum(), divergence / samples.sum() + narrowing

    def thresholds(self) -> np.ndarray:
        tables = [self._rows(self.model), self.model.transitions, getattr(self.model, "durations", [])]
        return np.concatenate([np.ravel(table) for table in tables])

    def write(self, path: AnyPath, model: SeriesModel) -> None:
        model.save(path)

    def judge(self, clean: Any) -> Callable[[SeriesModel], float]:
        return sampling_judge(self.model, clean.model, ends=not clean.ergodic)


def sampling_judge(model: SeriesModel, clean: SeriesModel, *, ends: bool) -> Callable[[SeriesModel], float]:
    """Estimates the divergence of the outputs alone, from the likelihoods of the clean model's samples."""
    if clean.dim != model.dim or clean.notes.get("symbols") != model.notes.get("symbols"):
        raise InputError("the reference and the model must have the same dimensions, or the same symbols")
    draws = [clean.sample(None if ends else _SAMPLES, seed=seed)[0] for seed in range(_SEQUENCES if ends else 1)]
    draws = [draw for draw in draws if len(draw) >= max(model.shortest, clean.shortest)]
    if not draws:
        raise InputError("the reference's sequences are too short for the model")
    values, lengths = np.concatenate(draws), np.array([len(draw) for draw in draws])

    def loglike(one: SeriesModel) -> float:
        return one.score(values, lengths) / float(np.sum(lengths - one.context))

    own = loglike(clean)
    return lambda new: own - loglike(new)


def _moves(model: Any) -> np.ndarray:
    """The transitions, with one more state for the end."""
    ending = np.append(model.ending * (model.topology != "ergodic"), 1)
    moves = np.pad(model.transitions, (0, 1)) * (1 - ending[:, None])
    moves[:, -1] = ending
    return moves


def _simplified(matrix: np.ndarray, method: str, setting: float, bonus: np.ndarray | None = None) -> np.ndarray:
    chain, new = Chain.from_matrix(matrix), np.zeros(matrix.shape)
    new[chain.source, chain.target] = simplify_chain(chain, method, setting, bonus=bonus)
    return new


def _volumes(model: Any) -> np.ndarray | float:
    """The entropy of each Gaussian, (states, Gaussians in each), or 0 for symbols."""
    if "covariances" not in model.shapes():
        return 0.0
    return np.linalg.slogdet(2 * np.pi * np.e * model.covariances)[1].reshape(model.states, -1) / 2
