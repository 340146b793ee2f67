"""The word lattice: the likely word strings of one utterance, with their times and scores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.errors import UtteranceError
from seqkit.markov.trellis import log_add
from seqkit.native import kernel

NO_WORD = -1  # on arcs for silence, and on those that end the sentence
NO_PATH = "no path runs through its lattice from the start to the end"


class Lattice(NamedTuple):
    """An acyclic graph whose nodes are in topological order: every path runs from node 0 to the last node.

    Arcs are sorted by source. Scores are natural logs, unscaled, and a path's total is the sum over its arcs of
    acoustic + lm_weight * (lm + lexical - word_penalty * (word != NO_WORD)).
    """

    time: np.ndarray  # (nodes,) int32, in frames
    source: np.ndarray  # (arcs,) int32
    target: np.ndarray  # (arcs,) int32
    word: np.ndarray  # (arcs,) int32 index into a list of words that is kept beside the lattice, or NO_WORD
    acoustic: np.ndarray  # (arcs,) float32 log-likelihood, HMM transitions included
    lm: np.ndarray  # (arcs,) float32 log probability; that of </s> is on the arcs into the last node
    lexical: np.ndarray  # (arcs,) float32 log probability of the pronunciation, and of pausing or not


class Weights(NamedTuple):
    """How the scores of a path add up. The penalty is a cost for each word, in LM units."""

    lm_weight: float = defaults.LM_WEIGHT
    word_penalty: float = 0.0


def best_path(lattice: Lattice, weights: Weights) -> np.ndarray:
    """The arcs of the path with the highest total, in order."""
    path = np.empty(len(lattice.time), np.int32)
    length = int(viterbi(lattice, arc_scores(lattice, weights), path))
    if length < 0:
        raise UtteranceError(NO_PATH)
    return path[:length]


def spell(ids: np.ndarray, words: Sequence[str]) -> list[str]:
    """The words with these indices, leaving out NO_WORD: `spell(lattice.word[path], words)`."""
    return [words[index] for index in ids.tolist() if index != NO_WORD]


def prune(lattice: Lattice, weights: Weights, beam: float) -> Lattice:
    """Keep the arcs of paths whose totals lie within `beam * lm_weight` of the best. Dead ends go too."""
    scores = arc_scores(lattice, weights)
    kept = Lattice._make(map(np.empty_like, lattice))
    arcs = int(_prune(lattice, scores, float(beam), kept))
    if arcs <= 0:
        raise UtteranceError(NO_PATH)
    nodes = kept.target[:arcs].max() + 1
    return Lattice(kept.time[:nodes].copy(), *(column[:arcs].copy() for column in kept[1:]))


def arc_posteriors(lattice: Lattice, weights: Weights) -> np.ndarray:
    """The probability that the path takes each arc, (arcs,), where a path's is in proportion to exp(its LM units)."""
    scores = arc_scores(lattice, weights)
    forward, backward = forward_backward(lattice, scores)
    return np.exp(forward[lattice.source] + scores + backward[lattice.target] - forward[-1])


def arc_scores(lattice: Lattice, weights: Weights) -> np.ndarray:
    """Each arc's share of a path's total in LM units, that is, over lm_weight (unless that is 0). (arcs,) float64."""
    scores = np.empty(len(lattice.source))
    if not weigh(lattice, float(weights.lm_weight), float(weights.word_penalty), scores):
        raise UtteranceError("its lattice is malformed: arcs must run forwards, be sorted by source and have scores")
    return scores


def forward_backward(lattice: Lattice, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each node, the log of the summed exp(score) of the paths from the start to it, and from it to the end."""
    forward, backward = np.empty((2, len(lattice.time)))
    sweep_both_ways(lattice, scores, True, forward, backward)
    if forward[-1] == -np.inf:
        raise UtteranceError(NO_PATH)
    return forward, backward


def own_words(lattice: Lattice) -> tuple[Lattice, np.ndarray]:
    """The lattice with its words numbered from 0, and the former number of each."""
    ids, word = np.unique(np.append(lattice.word, np.int32(NO_WORD)), return_inverse=True)
    return lattice._replace(word=(word[:-1] - 1).astype(np.int32)), ids[1:]


@kernel
def weigh(lattice: Lattice, lm_weight: float, word_penalty: float, scores: np.ndarray) -> bool:
    """Fill `scores`. Every search starts here, so this also says whether the other kernels can trust the lattice."""
    arcs, nodes = len(lattice.source), len(lattice.time)
    if not (len(lattice.target) == len(lattice.word) == len(lattice.acoustic) == arcs and nodes > 0):
        return False
    if not len(lattice.lm) == len(lattice.lexical) == arcs:
        return False
    unit = lm_weight if lm_weight > 0 else 1.0
    acoustic_scale, lm_scale = 1 / unit, lm_weight / unit
    previous = 0
    for arc in range(arcs):
        language = np.float64(lattice.lm[arc]) + lattice.lexical[arc] - word_penalty * (lattice.word[arc] != NO_WORD)
        scores[arc] = acoustic_scale * lattice.acoustic[arc] + lm_scale * language
        in_order = previous <= lattice.source[arc] < lattice.target[arc] < nodes
        if not (in_order and scores[arc] < np.inf and lattice.word[arc] >= NO_WORD):
            return False
        previous = lattice.source[arc]
    return True


@kernel
def first_arcs(lattice: Lattice) -> np.ndarray:
    """For kernels: the arcs that leave node n are first[n]:first[n + 1]."""
    first = np.zeros(len(lattice.time) + 1, np.int64)
    for node in lattice.source:
        first[node + 1] += 1
    for node in range(len(lattice.time)):
        first[node + 1] += first[node]
    return first


@kernel
def viterbi(lattice: Lattice, scores: np.ndarray, path: np.ndarray) -> int:
    """Put the best path's arcs in `path`, (nodes,), and return their number, or -1."""
    last = len(lattice.time) - 1
    ahead = np.full(last + 1, -np.inf)
    leave_by = np.empty(last + 1, np.int32)
    ahead[last] = 0.0
    for arc in range(len(scores) - 1, -1, -1):
        candidate = scores[arc] + ahead[lattice.target[arc]]
        if candidate >= ahead[lattice.source[arc]]:  # the earliest arc wins a tie
            ahead[lattice.source[arc]] = candidate
            leave_by[lattice.source[arc]] = arc
    if ahead[0] == -np.inf:
        return -1
    node = length = 0
    while node != last:
        path[length] = leave_by[node]
        node = lattice.target[leave_by[node]]
        length += 1
    return length


@kernel
def sweep_both_ways(
    lattice: Lattice, scores: np.ndarray, summing: bool, forward: np.ndarray, backward: np.ndarray
) -> None:
    """The forward-backward algorithm: over all paths if `summing`, and else for the best one."""
    for node in range(len(forward)):
        forward[node] = backward[node] = -np.inf
    forward[0] = backward[-1] = 0.0
    for arc in range(len(scores)):
        source, target = lattice.source[arc], lattice.target[arc]
        forward[target] = _join(forward[target], forward[source] + scores[arc], summing)
    for arc in range(len(scores) - 1, -1, -1):
        source, target = lattice.source[arc], lattice.target[arc]
        backward[source] = _join(backward[source], backward[target] + scores[arc], summing)


@kernel
def _join(a: float, b: float, summing: bool) -> float:
    return log_add(a, b) if summing else max(a, b)


@kernel
def _prune(lattice: Lattice, scores: np.ndarray, beam: float, kept: Lattice) -> int:
    nodes = len(lattice.time)
    forward, backward = np.empty(nodes), np.empty(nodes)
    sweep_both_ways(lattice, scores, False, forward, backward)
    floor = forward[-1] - beam - 1e-11 * (1 + abs(forward[-1]))  # rounding must not cut the best path at beam 0
    renumbered = np.full(nodes, -1, np.int32)
    count = 0
    for node in range(nodes):
        if forward[node] + backward[node] > floor:
            renumbered[node], kept.time[count] = count, lattice.time[node]
            count += 1
    count = 0
    for arc in range(len(scores)):
        source, target = lattice.source[arc], lattice.target[arc]
        if (
            forward[source] + scores[arc] + backward[target] > floor
            and min(renumbered[source], renumbered[target]) >= 0
        ):
            kept.source[count], kept.target[count] = renumbered[source], renumbered[target]
            kept.word[count], kept.acoustic[count] = lattice.word[arc], lattice.acoustic[arc]
            kept.lm[count], kept.lexical[count] = lattice.lm[arc], lattice.lexical[arc]
            count += 1
    return count
