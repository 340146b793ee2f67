"""Exact n-gram rescoring: each node of a lattice is split by the LM states in which paths reach it."""

from collections.abc import Sequence

import numpy as np

from seqkit.errors import UtteranceError
from seqkit.lm.ngram import UNKNOWN_LOGPROB, NgramModel, Trie, step
from seqkit.lm.trie import LN10
from seqkit.native import kernel
from seqkit.search.lattice import NO_PATH, NO_WORD, Lattice, Weights, arc_scores, first_arcs

MAX_ARCS = 20_000_000


def rescore(lattice: Lattice, ids: Sequence[int], model: NgramModel) -> Lattice:
    """The same paths with the LM scores of `model`. `ids` gives its id for each of the lattice's words, or -1."""
    return _expanded(lattice, ids, model)[0]


def separate_lm(lattice: Lattice, ids: Sequence[int], model: NgramModel) -> Lattice:
    """Split merged graph scores: `lm` keeps what `model` gives, and the rest joins `lexical`. Totals stay the same."""
    expanded, origin = _expanded(lattice, ids, model)
    return expanded._replace(lexical=expanded.lexical + (lattice.lm[origin] - expanded.lm))


def _expanded(lattice: Lattice, ids: Sequence[int], model: NgramModel) -> tuple[Lattice, np.ndarray]:
    """The rescored lattice, and for each of its arcs the one that it is a copy of."""
    room = 4 * len(arc_scores(lattice, Weights())) + 16
    known = np.array(ids, np.int32)
    if lattice.word.max(initial=-1) >= len(known) or known.max(initial=-1) >= len(model.words):
        raise ValueError("`ids` must map each word of the lattice to one of the model")
    known[known < 0] = model.unknown
    while True:
        links, lm = np.empty((4, room + 2), np.int32), np.empty(room, np.float32)
        arcs = int(_expand(lattice, known, model.trie, model.start, model.eos, links, lm))
        if arcs >= 0:
            break
        if room >= MAX_ARCS:
            raise UtteranceError(f"its lattice would grow past {MAX_ARCS} arcs; first use `seqkit lattice prune`")
        room = min(4 * room, MAX_ARCS)
    if not arcs:
        raise UtteranceError(NO_PATH)
    source, target, origin = links[:3, :arcs].copy()
    time = links[3, : target.max() + 1].copy()
    kept = lattice.word[origin], lattice.acoustic[origin], lm[:arcs].copy(), lattice.lexical[origin]
    return Lattice(time, source, target, *kept), origin


@kernel
def _expand(
    lattice: Lattice, ids: np.ndarray, trie: Trie, start: int, eos: int, links: np.ndarray, lm: np.ndarray
) -> int:
    """Fill `lm`, and the rows of `links`: source, target, original arc, node time. Returns the arcs, or -1 if full."""
    last, first, room = len(lattice.time) - 1, first_arcs(lattice), len(lm)
    # New arcs wait in a list at their old target. When its turn comes, those with equal states get one new node.
    newest, earlier, arrives_in = np.full(last + 1, -1, np.int32), np.empty(room, np.int32), np.empty(room, np.int32)
    waiting = np.empty(room + 1, np.int64)
    nodes = arcs = 0
    for node in range(last + 1):
        count, arc = 0, newest[node]
        while arc >= 0:
            waiting[count] = (np.int64(arrives_in[arc]) << 32) | arc
            count, arc = count + 1, earlier[arc]
        if node == 0:
            waiting[0], count = start << 32, 1
        elif node == last and not count:
            return 0
        if count > 1:
            waiting[:count].sort()
        for i in range(count):
            state = waiting[i] >> 32
            fresh = i == 0 or state != waiting[i - 1] >> 32
            nodes += fresh
            if node:
                links[1, waiting[i] & 0xFFFFFFFF] = nodes - 1
            if not fresh:
                continue
            links[3, nodes - 1] = lattice.time[node]
            if arcs + first[node + 1] - first[node] > room:
                return -1
            for old in range(first[node], first[node + 1]):
                word, target, logprob, after = lattice.word[old], lattice.target[old], 0.0, state
                if word != NO_WORD:
                    logprob, after = step(trie, state, ids[word]) if ids[word] >= 0 else (UNKNOWN_LOGPROB, 0)
                if target == last:
                    logprob, after = logprob + step(trie, after, eos)[0], 0
                links[0, arcs], links[2, arcs], lm[arcs] = nodes - 1, old, LN10 * logprob
                arrives_in[arcs], earlier[arcs], newest[target] = after, newest[target], arcs
                arcs += 1
    return arcs
