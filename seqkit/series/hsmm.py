"""Hidden semi-Markov models (Ferguson, 1980): an HMM whose states have their own distributions of duration.

Each is a gamma distribution on the whole numbers, p(d) proportional to d ** a * exp(b d). With a = 0 that is the HMM's.
"""

import numpy as np

from seqkit.markov import dense, dense_visits, semi_markov
from seqkit.markov.counts import normalised
from seqkit.markov.trellis import Graph
from seqkit.series.base import Shapes, check_probabilities
from seqkit.series.chain import draw_columns
from seqkit.series.hmm import HMM
from seqkit.series.options import HsmmOptions
from seqkit.series.sequences import Sequences

_LONGEST = 1000  # unless the user asks for more. Time goes with it


class HSMM(HsmmOptions, HMM):
    """Transitions are between visits. An ergodic model may be cut off anywhere; a left-to-right one runs to its end."""

    kind = "hsmm"
    durations: np.ndarray  # (states, longest) probabilities of visits of 1, 2, ... samples

    @property
    def shortest(self) -> int:
        return self.states if self.topology == "left-to-right" else 1

    def shapes(self) -> Shapes:
        return super().shapes() | {"durations": (self.states, None)}

    def check(self) -> None:
        super().check()
        check_probabilities(self, "durations")

    def _start(self, data: Sequences, rng: np.random.Generator) -> None:
        """From an HMM, and the visits on its likeliest path."""
        plain = HMM(**{name: self.options[name] for name in HMM().options})
        plain.dim = self.dim
        plain._start(data, rng)
        plain._improve(data)
        vars(self).update({name: getattr(plain, name) for name in plain.shapes()})

        path = plain._predict(data)
        begins = np.flatnonzero((np.diff(path, prepend=-1) != 0) | (data.position == 0))
        state, length = path[begins], np.diff(begins, append=len(path))
        longest = self.max_duration or min(3 * int(length.max()) + 10, _LONGEST)
        counts = np.zeros((self.states, longest))
        np.add.at(counts, (state, np.minimum(length, longest) - 1), 1)
        self.durations = gamma_durations(counts + 1e-3 * (np.arange(longest) == 0), len(state) / self.states)

        # A state follows itself only where one visit is too short for it, or there is no other.
        moves = self.transitions * ~np.eye(self.states, dtype=bool)
        lingering = np.isin(np.arange(self.states), state[length > longest]) | (moves.sum(axis=1) == 0)
        moves = moves / np.maximum(moves.sum(axis=1, keepdims=True), 1e-300) + np.diag(lingering)
        self.transitions, self.ending = normalised(moves, 0, moves > 0), np.eye(self.states)[-1] * 0.5

    def _expect(self, loglikes: np.ndarray, spans: np.ndarray, backward: bool) -> tuple[dense.Posteriors, np.ndarray]:
        if self.topology == "ergodic":
            return dense_visits.forward_backward(self.chain, self.durations, loglikes, spans, backward)
        (chain, graph, durations), totals = self._logs(), np.empty(len(spans))
        arcs, counts = np.zeros(len(graph.target)), np.zeros(durations.shape)
        for i, (first, stop) in enumerate(spans):
            totals[i], found = semi_markov.forward_backward(graph, durations, loglikes[:, first:stop].T)
            loglikes[:, first:stop] = found.occupancy
            arcs += found.arc_count
            counts += found.duration_count
        return dense.Posteriors(totals, loglikes, chain.by_matrix(arcs)), counts

    def _decode(self, loglikes: np.ndarray, spans: np.ndarray) -> np.ndarray:
        (_, graph, durations), cut_off = self._logs(), self.topology == "ergodic"
        paths = (semi_markov.viterbi(graph, durations, loglikes[:, a:b].T, None, cut_off)[1] for a, b in spans)
        return np.concatenate([np.repeat(*visits) for visits in paths])

    def _logs(self) -> tuple[dense.Chain, Graph, np.ndarray]:
        """The model for `semi_markov`. No sequence is too long for it, since any state may just follow itself."""
        transitions = self.transitions
        if self.topology == "left-to-right":
            transitions = transitions * (1 - self.ending[:, None])
        chain = dense.Chain(self.initial, np.maximum(transitions, dense.LEAST * np.eye(self.states)))
        graph = chain.graph()
        if self.topology == "left-to-right":
            graph = graph._replace(final=np.log(np.maximum(self.ending, dense.LEAST)))
        return chain, graph, np.log(np.maximum(self.durations, dense.LEAST))

    def _update_chain(self, firsts: np.ndarray, ends: np.ndarray, moves: np.ndarray, durations: np.ndarray) -> None:
        super()._update_chain(firsts, ends, moves, durations)
        self.durations = gamma_durations(durations + 1e-9 * self.durations, self.pseudo_count)

    def _draw_path(self, length: int, ending: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        visits = super()._draw_path(length, ending, rng)
        durations = draw_columns(self.durations, visits, rng) + 1
        needed = np.searchsorted(np.cumsum(durations), length) + 1
        return np.repeat(visits[:needed], durations[:needed])[:length]

    def _mean_path(self) -> np.ndarray:
        visits = super()._mean_path()
        means = self.durations @ np.arange(1, self.durations.shape[1] + 1)
        return np.repeat(visits, np.rint(means).astype(int)[visits])


def gamma_durations(counts: np.ndarray, pseudo_count: float) -> np.ndarray:
    """The likeliest distributions for `counts`, (states, longest), by Newton's method.

    `pseudo_count` visits of geometric duration, with the same mean, keep each from narrowing to one number.
    """
    lengths = np.arange(1.0, counts.shape[1] + 1)
    tables = []
    for row in counts:
        mean = row @ lengths / row.sum()
        features = np.stack([lengths / mean, np.log(lengths / mean)])
        natural = np.array([mean * np.log(max(1 - 1 / mean, 1e-3)), 0])
        row = row + max(pseudo_count, 1e-4 * row.sum()) * np.exp(_log_softmax(natural @ features))
        tables.append(_match(features, row / row.sum(), natural))
    return normalised(np.array(tables))


def _match(features: np.ndarray, shares: np.ndarray, natural: np.ndarray) -> np.ndarray:
    """The distribution exp(natural @ features) under which the features have the same means as under `shares`."""
    logs = _log_softmax(natural @ features)
    for _ in range(50):
        table = np.exp(logs)
        centred = features - (features @ table)[:, None]
        gradient = centred @ shares
        step = np.linalg.solve((centred * table) @ centred.T + 1e-14 * np.eye(2), gradient)
        if step @ gradient < 1e-10:
            break
        while shares @ (trial := _log_softmax((natural + step) @ features)) < shares @ logs:
            step /= 2
        natural, logs = natural + step, trial
    return np.exp(logs)


def _log_softmax(scores: np.ndarray) -> np.ndarray:
    scores = scores - scores.max()
    return scores - np.log(np.exp(scores).sum())
