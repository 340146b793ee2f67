"""What the models with a hidden Markov chain share: scoring, decoding, drawing a path, and Baum-Welch."""

from bisect import bisect
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from seqkit.errors import InputError
from seqkit.markov import baum_welch, dense
from seqkit.markov.counts import normalised
from seqkit.series import starts
from seqkit.series.base import SeriesModel, Shapes, check_probabilities, checked_path, map_all, sample_length
from seqkit.series.options import MAX_LENGTH, ChainOptions
from seqkit.series.outputs import GaussianOutputs, Outputs
from seqkit.series.sequences import Sequences

T = TypeVar("T")

_BATCH = 1 << 17  # states times samples that one thread takes at a time
_MAX_CELLS = 1 << 29  # and that one sequence may have: a few tables of 4 GB


class Batch(NamedTuple):
    """Some neighbouring sequences."""

    first: int  # sample
    stop: int
    spans: np.ndarray  # (sequences, 2) the samples to score, counted from `first`


class HiddenModel(ChainOptions, SeriesModel):
    follows_paths = True
    initial: np.ndarray  # (states,)
    transitions: np.ndarray  # (states, states) from the row's state to the column's
    ending: np.ndarray  # (states,) the chance that a sequence ends instead. It ends a sample, and enters no score

    @property
    def chain(self) -> dense.Chain:
        return dense.Chain(self.initial, self.transitions)

    def shapes(self) -> Shapes:
        return {"initial": (self.states,), "transitions": (self.states, self.states), "ending": (self.states,)}

    def check(self) -> None:
        if not hasattr(self, "ending"):  # a model that was set up by hand seldom needs it
            self.ending = np.zeros(self.states)
        super().check()
        check_probabilities(self, "initial", "transitions")
        if not 0 <= self.ending.min() <= self.ending.max() <= 1:
            raise InputError("'ending' must hold probabilities")

    def sample(
        self, length: int | None = None, *, seed: int = 0, path: ArrayLike | None = None, mean_only: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """A new sequence and its states. It follows `path` if one is given, and under `mean_only` has no noise.

        Without `length`, a left-to-right model runs to its end: under `mean_only`, with each state's mean duration.
        """
        self.check()
        rng = np.random.default_rng(seed)
        if path is not None:
            states = checked_path(path, self.states, length)
        elif length is None and self.topology == "left-to-right":
            states = self._mean_path() if mean_only else self._draw_path(MAX_LENGTH // 10, self.ending, rng)
        else:
            states = self._draw_path(sample_length(length), np.zeros(self.states), rng)
        return self._emit(states, rng, mean_only), states

    def _scorer(self, data: Sequences) -> Callable[[int, int], np.ndarray]:
        """What gives the (states, samples) log-likelihoods of the samples from one number up to another."""
        raise NotImplementedError

    def _emit(self, path: np.ndarray, rng: np.random.Generator, mean_only: bool) -> np.ndarray:
        raise NotImplementedError

    def _score(self, data: Sequences) -> np.ndarray:
        return np.concatenate(self._apply(lambda scores, spans: self._expect(scores, spans, False)[0].totals, data))

    def _predict(self, data: Sequences) -> np.ndarray:
        return self._with_context(np.concatenate(self._apply(self._decode, data)), data)

    def _posteriors(self, data: Sequences) -> np.ndarray:
        parts = self._apply(lambda scores, spans: self._expect(scores, spans, True)[0].occupancy.T, data)
        return self._with_context(np.concatenate(parts), data)

    def _expect(self, loglikes: np.ndarray, spans: np.ndarray, backward: bool) -> tuple[dense.Posteriors, np.ndarray]:
        """The posteriors, and the counts of durations in a model that has them."""
        return dense.forward_backward(self.chain, loglikes, spans, backward), np.zeros(0)

    def _decode(self, loglikes: np.ndarray, spans: np.ndarray) -> np.ndarray:
        return dense.viterbi(self.chain, loglikes, spans)

    def _known_path(self, data: Sequences) -> np.ndarray | None:
        """The states to start from, where the user or the topology gives them."""
        if data.path is not None:
            return checked_path(data.path, self.states)
        return starts.equal_parts(data, self.states) if self.topology == "left-to-right" else None

    def _start_chain(self, path: np.ndarray, data: Sequences) -> None:
        """Take the transitions from a guess at the states. A tenth of each row is spread out, since it is a guess."""
        allowed, self.initial = np.ones((self.states, self.states), bool), np.full(self.states, 1 / self.states)
        if self.topology == "left-to-right":
            allowed, self.initial = np.triu(allowed) & np.tril(allowed, 1), np.eye(self.states)[0]
        pairs = (path[:-1] * self.states + path[1:])[data.position[1:] > 0]
        counts = np.bincount(pairs, minlength=allowed.size).reshape(allowed.shape)
        self.transitions = normalised(0.9 * normalised(counts, 0, allowed), 0.1, allowed)
        self.ending = np.zeros(self.states)

    def _baum_welch(self, outputs: Outputs, data: Sequences, iterations: int) -> float:
        """Returns the log-likelihood before the last update."""

        def expect(batch: Batch) -> list:
            loglikes, gather = outputs.score(batch.first, batch.stop)
            found, durations = self._expect(loglikes, batch.spans, True)
            firsts, ends = found.occupancy[:, batch.spans - (0, 1)].sum(axis=1).T
            return [found.totals.sum(), firsts, ends, found.transitions, durations, gather(found.occupancy)]

        batches, self.history = self._batches(data), []
        enough = self.tolerance * (data.lengths - self.context).sum()
        if len(batches) == 1 and self._fits_one_kernel(outputs, iterations):
            assert isinstance(outputs, GaussianOutputs)
            self.initial, self.transitions = self.initial.copy(), self.transitions.copy()
            fitting = baum_welch.Fitting(self.chain, outputs.model, outputs.floor, outputs.full, self.pseudo_count)
            self.history, ends, moves = baum_welch.train(fitting, outputs.terms, batches[0].spans, iterations, enough)
            self.ending = ending_chances(ends, moves)
            return self.history[-1]
        for _ in range(iterations):
            parts = map_all(expect, batches)
            totals = next(parts)
            for part in parts:
                totals = [total + more for total, more in zip(totals, part, strict=True)]
            loglike, firsts, ends, transitions, durations, stats = totals
            self._update_chain(firsts, ends, transitions, durations)
            outputs.update(stats)
            self.history.append(float(loglike))
            if len(self.history) > 1 and abs(loglike - self.history[-2]) < enough:
                break
        return self.history[-1] if self.history else 0.0

    def _fits_one_kernel(self, outputs: Outputs, iterations: int) -> bool:
        """Whether the model is plain, and the run so short that it need not be open to an interrupt."""
        if not isinstance(outputs, GaussianOutputs) or outputs.weights.shape[1] > 1 or "durations" in self.shapes():
            return False
        return self.transitions.min() >= dense.LEAST and 0 < iterations * outputs.terms.samples * self.states < 1e7

    def _update_chain(self, firsts: np.ndarray, ends: np.ndarray, moves: np.ndarray, durations: np.ndarray) -> None:
        self.initial = normalised(firsts, self.pseudo_count, self.initial)
        self.transitions = normalised(moves, self.pseudo_count, self.transitions)
        self.ending = ending_chances(ends, moves)

    def _draw_path(self, length: int, ending: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """`length` states, or fewer if the chain ends."""
        sums = np.cumsum(np.column_stack([self.transitions * (1 - ending[:, None]), ending]), axis=1)
        rows = (sums / sums[:, -1:]).tolist()  # the last column, number `states`, is the end
        state = int(draw_columns(self.initial[None], np.zeros(1, int), rng)[0])
        visits: list[int] = []
        while state < self.states and len(visits) < length:
            for chance in rng.random(min(length - len(visits), 4096)).tolist():
                visits.append(state)
                if (state := bisect(rows[state], chance)) == self.states:
                    break
        return np.array(visits)

    def _mean_path(self) -> np.ndarray:
        leaving = 1 - np.diagonal(self.transitions) * (1 - self.ending)
        return np.repeat(np.arange(self.states), np.rint(1 / np.maximum(leaving, 1e-5)).astype(int))

    def _batches(self, data: Sequences) -> list[Batch]:
        first, width = data.first, self.states * getattr(self, "gaussians", 1)
        if (longest := data.lengths.max()) * width > _MAX_CELLS:
            raise InputError(f"{longest} samples are too many for one sequence in so large a model; cut it into parts")
        spans = np.column_stack([first[:-1] + self.context, first[1:]])
        cuts = [0, *(np.flatnonzero(np.diff(first[:-1] * width // _BATCH)) + 1), len(spans)]
        return [Batch(first[a], first[b], spans[a:b] - first[a]) for a, b in pairwise(cuts)]

    def _apply(self, function: Callable[[np.ndarray, np.ndarray], T], data: Sequences) -> list[T]:
        """`function` of the log-likelihoods and spans of each batch."""
        scorer = self._scorer(data)
        return list(map_all(lambda batch: function(scorer(batch.first, batch.stop), batch.spans), self._batches(data)))

    def _with_context(self, rows: np.ndarray, data: Sequences) -> np.ndarray:
        """The samples that are not scored get what the first one that is scored has."""
        if not self.context:
            return rows
        return rows[np.arange(len(rows)) + np.maximum(self.context - data.position, 0)]


def ending_chances(ends: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """(states,) from the expected ends and transitions. A state that is never reached ends a sequence at once."""
    return (ends + 1e-100) / (ends + moves.sum(axis=1) + 1e-100)


def draw_columns(table: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """For each of `rows`, a column drawn by the probabilities in that row of `table`."""
    sums = np.cumsum(table, axis=1)
    ladder = (sums / sums[:, -1:] + np.arange(len(table))[:, None]).ravel()  # row r runs from r up to r + 1
    found = np.searchsorted(ladder, rows + rng.random(len(rows)), side="right") - rows * table.shape[1]
    return np.minimum(found, table.shape[1] - 1)
