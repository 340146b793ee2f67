"""What the search remembers of its paths, and the lattice that this amounts to.

Every token points to a trace. A trace is either the end of a word or pause, or a place where two paths merged. Merges
keep the loser, which is why the lattice has words whose paths did not live to the end of the next word.
"""

from typing import NamedTuple

import numpy as np

from seqkit.lm.ngram import step
from seqkit.lm.trie import LN10
from seqkit.native import kernel
from seqkit.native.casts import Record, signed
from seqkit.search.lattice import NO_WORD, Lattice, Weights
from seqkit.search.network import Network

PAUSED, STARTED, ENDED, MERGED = -1, -2, -3, -4  # the events that are not the rank of a pronunciation

TRACE = np.dtype(
    [
        ("score", np.float64),  # of the whole path so far; for a merge, how far the loser was behind
        ("event", np.int32),
        ("previous", np.int32),  # always an earlier trace. Trace 0 is the start
        ("loser", np.int32),
        ("frame", np.int32),
        ("history", np.int32),
    ],
    align=True,
)


@kernel
def spread_slack(traces: np.ndarray, slack: np.ndarray) -> None:
    """From the traces whose `slack` is finite, find how far behind is the best path through each of the others."""
    for index in range(len(traces) - 1, 0, -1):
        if slack[index] < np.inf:
            trace = traces[index]
            slack[trace.previous] = min(slack[trace.previous], slack[index])
            if trace.event == MERGED:
                slack[trace.loser] = min(slack[trace.loser], slack[index] + trace.score)


@kernel
def compact(traces: np.ndarray, slack: np.ndarray, beam: float, moved_to: np.ndarray) -> int:
    """Keep the traces within `beam`, and return their number."""
    kept, moved_to[0] = 1, 0
    for index in range(1, len(traces)):
        if slack[index] <= beam:
            trace = traces[index]
            if trace.event == MERGED and slack[index] + trace.score > beam:
                moved_to[index] = moved_to[trace.previous]
                continue
            trace.previous = moved_to[trace.previous]
            trace.loser = moved_to[trace.loser] if trace.event == MERGED else 0
            traces[kept], moved_to[index] = trace, kept
            kept += 1
    return kept


class _Links(NamedTuple):
    source: np.ndarray  # traces
    target: np.ndarray
    word: np.ndarray
    acoustic: np.ndarray
    lm: np.ndarray
    lexical: np.ndarray


def to_lattice(network: Network, weights: Weights, traces: np.ndarray, beam: float) -> Lattice:
    """The paths to the last trace that are within `beam` of the best, in log-likelihood."""
    slack = np.full(len(traces), np.inf)
    slack[-1] = 0
    spread_slack(traces, slack)
    kept = np.flatnonzero(slack <= beam)
    kept = kept[traces["event"][kept] != MERGED]
    size = 4 * len(kept)
    while True:
        links = _Links(*np.empty((3, size), np.int32), *np.empty((3, size), np.float32))
        if (count := int(_link(network, weights, traces, kept, slack, float(beam), links))) <= size:
            break
        size = count
    order = np.argsort(links.source[:count], kind="stable")
    source, target = (np.searchsorted(kept, ends[order]).astype(np.int32) for ends in links[:2])
    return Lattice(traces["frame"][kept], source, target, *(field[order] for field in links[2:]))


@kernel
def _link(
    network: Network,
    weights: Weights,
    traces: np.ndarray,
    kept: np.ndarray,
    slack: np.ndarray,
    beam: float,
    out: _Links,
) -> int:
    """Join each kept trace to all that reach it through merges. Returns the number of links, even if it is too many."""
    behind, count = np.full(len(traces), np.inf), 0
    for target in kept[1:]:
        end = traces[target]
        stack, visited = [(signed(end.previous), 0.0)], [signed(end.previous)][:0]
        while stack:
            index, gap = stack.pop()
            if gap < behind[index] and slack[target] + gap <= beam and slack[index] <= beam:
                if behind[index] == np.inf:
                    visited.append(index)
                behind[index] = gap
                if traces[index].event == MERGED:
                    stack.append((signed(traces[index].loser), gap + traces[index].score))
                    stack.append((signed(traces[index].previous), gap))
        for source in visited:
            if traces[source].event != MERGED:
                if count < len(out.source):
                    out.source[count], out.target[count] = source, target
                    _score_link(network, weights, traces[source], end, behind[source], out, count)
                count += 1
            behind[source] = np.inf
    return count


@kernel
def _score_link(
    network: Network, weights: Weights, start: Record, end: Record, behind: float, out: _Links, link: int
) -> None:
    """The search kept only totals. What the LM and the lexicon do not account for is acoustic."""
    word, lm, lexical, penalty = NO_WORD, 0.0, network.pause, 0.0
    if end.event != PAUSED:
        lexical = 0.0 if start.event == PAUSED else network.no_pause
        if end.event != ENDED:
            word, penalty = network.word[end.event], weights.word_penalty
            lexical += network.logprob[end.event]
        lm = LN10 * step(network.trie, start.history, network.eos if end.event == ENDED else word)[0]
    total = end.score - behind - start.score
    out.word[link], out.lm[link], out.lexical[link] = word, lm, lexical
    out.acoustic[link] = total - weights.lm_weight * (lm + lexical - penalty) if end.frame > start.frame else 0.0
