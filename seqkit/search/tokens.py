"""The decoder's inner loop: token passing through the HMMs of the network, one frame after another.

Scores are float32, counted from the best of the frame before so that they stay exact however long the utterance is.
"""

from typing import NamedTuple

import numpy as np

from seqkit.acoustic.topology import SILENCE, STATES
from seqkit.lm.ngram import step
from seqkit.lm.trie import LN10
from seqkit.native import kernel
from seqkit.native.casts import Record, float32, int32, signed, uint32, unsigned
from seqkit.search.lattice import Weights
from seqkit.search.network import NO_HMM, PAUSE_SPOT, START_SPOT, UNSEEN, Cache, Network, expand, find_node, has_room
from seqkit.search.traces import ENDED, MERGED, PAUSED, STARTED, TRACE

_NEVER = float32(-np.inf)
_BINS = 256
_WORD_BEAM = 0.86  # of the beam, for tokens about to fan out at a word's edge: they have a frame still to pay for

# An active HMM with a token in each state, and behind them the token that has just entered its first state.
ACTIVE = np.dtype(
    [
        ("node", np.uint32),
        ("hmm", np.uint32),
        ("best", np.float32),
        ("score", np.float32, STATES + 1),
        ("trace", np.int32, STATES + 1),
    ]
)
EXIT = np.dtype([("node", np.uint32), ("score", np.float32), ("trace", np.int32)])  # a token that is leaving its node
PROGRESS = np.dtype(
    [(name, np.int64) for name in ("frame", "active", "exits", "followed", "traces", "emitted")]
    + [(name, np.float64) for name in ("origin", "best", "beam", "exit_threshold")]
)


class Pruning(NamedTuple):
    """Beams here are differences of log-likelihood."""

    beam: float
    lattice_beam: float
    max_active: int
    min_active: int


class Tokens(NamedTuple):
    active: np.ndarray  # ACTIVE records
    exits: np.ndarray  # EXIT records
    traces: np.ndarray  # TRACE records
    progress: np.ndarray  # one PROGRESS record: how much of each is in use, and where the search stands
    histogram: np.ndarray  # (_BINS,)


def empty_tokens(size: int) -> Tokens:
    active, exits, traces = (np.empty(size, kind) for kind in (ACTIVE, EXIT, TRACE))
    return Tokens(active, exits, traces, np.zeros(1, PROGRESS), np.zeros(_BINS, np.int64))


@kernel
def begin(network: Network, cache: Cache, tokens: Tokens) -> None:
    now, start, token = tokens.progress[0], tokens.traces[0], tokens.exits[0]
    start.score, start.event, start.previous, start.frame, start.history = 0, STARTED, 0, 0, network.start
    token.node, token.score, token.trace = find_node(cache, network.start, START_SPOT, 0, NO_HMM, 0.0), 0, 0
    now.frame = now.active = now.followed = now.emitted = now.origin = now.best = 0
    now.exits, now.traces, now.beam = 1, 1, np.inf


@kernel
def advance(
    network: Network, weights: Weights, pruning: Pruning, cache: Cache, tokens: Tokens, loglikes: np.ndarray
) -> int:
    """Search the rows of `loglikes`, and return how many are done. Fewer than all means: make room, and call again."""
    now = tokens.progress[0]
    for t in range(len(loglikes)):
        if not now.emitted:
            if now.exits + now.active > len(tokens.exits):
                return t
            _emit(network, cache, tokens, loglikes[t])
            now.beam = _narrowed_beam(pruning, tokens)
            now.emitted = True
        if not _follow_exits(network, weights, pruning, cache, tokens, loglikes[t]):
            return t
        now.exits = now.followed = now.emitted = 0
        now.frame += 1
    return len(loglikes)


@kernel
def _better(score: float, trace: int, other_score: float, other_trace: int) -> tuple[float, int]:
    wins = other_score > score
    return (other_score if wins else score), trace ^ ((trace ^ other_trace) & -int32(wins))  # with no branch


@kernel
def _leaving(hmm: Record, scores: tuple, traces: tuple) -> tuple[float, int]:
    score, trace = _better(scores[2] + hmm.leave[2], traces[2], scores[1] + hmm.leave[1], traces[1])
    return _better(score, trace, scores[0] + hmm.leave[0], traces[0])


@kernel
def _states(active: Record) -> tuple[tuple, tuple]:
    score, trace = _better(active.score[0], active.trace[0], active.score[STATES], active.trace[STATES])
    return (score, active.score[1], active.score[2]), (int32(trace), active.trace[1], active.trace[2])


@kernel
def _emit(network: Network, cache: Cache, tokens: Tokens, loglikes: np.ndarray) -> None:
    """Drop the HMMs that fell out of the beam, note the tokens that leave the others, and move the rest a frame on."""
    now = tokens.progress[0]
    threshold, shift = float32(now.best - now.beam), float32(now.best if now.best > -np.inf else 0)
    kept, exits, best = unsigned(0), unsigned(now.exits), _NEVER
    for i in range(unsigned(now.active)):
        old = tokens.active[i]
        if old.best <= threshold:
            continue
        node, number, hmm = old.node, old.hmm, network.tree.hmms[old.hmm]
        (a, b, c), (trace_a, trace_b, trace_c) = _states(old)
        score, trace = _leaving(hmm, (a, b, c), (trace_a, trace_b, trace_c))
        token = tokens.exits[exits]
        token.node, token.score, token.trace = node, score - shift, trace
        exits += unsigned(score > threshold)

        new = tokens.active[kept]
        c, new.trace[2] = _better(c + hmm.stay[2], trace_c, b + hmm.advance[1], trace_b)
        b, new.trace[1] = _better(b + hmm.stay[1], trace_b, a + hmm.advance[0], trace_a)
        new.score[0] = a = a + hmm.stay[0] + (loglikes[hmm.pdf[0]] - shift)
        new.score[1] = b = b + (loglikes[hmm.pdf[1]] - shift)
        new.score[2] = c = c + (loglikes[hmm.pdf[2]] - shift)
        new.node, new.hmm, new.trace[0], new.score[STATES], new.trace[STATES] = node, number, trace_a, _NEVER, 0
        new.best = max(a, b, c)
        best = max(best, new.best)
        cache.nodes[node].slot = kept
        kept += unsigned(1)
    now.active, now.exits, now.exit_threshold, now.best = kept, exits, -_WORD_BEAM * now.beam, best
    now.origin += shift


@kernel
def _narrowed_beam(pruning: Pruning, tokens: Tokens) -> float:
    """The beam, narrowed to keep about `max_active` HMMs, or widened (to double at most) to keep `min_active`."""
    now = tokens.progress[0]
    if now.active <= pruning.min_active or pruning.beam == np.inf:
        return 2 * pruning.beam
    if 4 * pruning.min_active < now.active <= pruning.max_active:
        return pruning.beam
    tokens.histogram[:] = 0
    width, best = float32(2 * pruning.beam / _BINS), float32(now.best)
    for i in range(unsigned(now.active)):
        behind = (best - tokens.active[i].best) / width
        tokens.histogram[uint32(behind) if behind < _BINS - 1 else uint32(_BINS - 1)] += 1
    count = 0
    for k in range(_BINS):
        count += tokens.histogram[k]
        if count >= pruning.max_active or (count >= pruning.min_active and k + 1 >= _BINS // 2):
            return (k + 1) * np.float64(width)
    return 2 * pruning.beam


@kernel
def _follow_exits(
    network: Network, weights: Weights, pruning: Pruning, cache: Cache, tokens: Tokens, loglikes: np.ndarray
) -> bool:
    """Pass the leaving tokens along their arcs. One that reaches a node without an HMM joins the queue again."""
    now, most = tokens.progress[0], network.most_arcs
    best, beam, exit_threshold = float32(now.best), float32(now.beam), float32(now.exit_threshold)
    while now.followed < now.exits:
        if not (
            has_room(network, cache)
            and now.active + most <= len(tokens.active)
            and now.exits + most <= len(tokens.exits)
            and now.traces + most < len(tokens.traces)
        ):
            break
        token = tokens.exits[unsigned(now.followed)]
        now.followed += 1
        node, start, trace = cache.nodes[token.node], token.score, signed(token.trace)
        if node.first_arc == UNSEEN:
            expand(network, weights, cache, token.node)
        if _ends_something(network, node):
            trace = _note_end(network, tokens, node, start, trace)
        for k in range(unsigned(node.first_arc), unsigned(node.end_arc)):
            arc = cache.arcs[k]
            score = start + arc.weight
            if arc.pdf == NO_HMM:
                if score > exit_threshold:
                    queued = tokens.exits[unsigned(now.exits)]
                    queued.node, queued.score, queued.trace = _target(cache, arc), score, trace
                    now.exits += 1
            elif (score := score + loglikes[uint32(arc.pdf)]) > best - beam:
                best = max(best, score)
                _enter(pruning, cache, tokens, arc, score, trace)
    now.best = best
    return now.followed == now.exits


@kernel
def _target(cache: Cache, arc: Record) -> int:
    if arc.node == UNSEEN:
        arc.node = find_node(cache, arc.history, arc.spot, arc.detail, arc.hmm, arc.lookahead)
    return uint32(arc.node)


@kernel
def _enter(pruning: Pruning, cache: Cache, tokens: Tokens, arc: Record, score: float, trace: int) -> None:
    now, index = tokens.progress[0], _target(cache, arc)
    node = cache.nodes[index]
    if node.slot < now.active and tokens.active[node.slot].node == index:  # a slot is never cleared, only checked
        active = tokens.active[node.slot]
        active.score[STATES], active.trace[STATES] = _merge(
            pruning, tokens, active.score[STATES], signed(active.trace[STATES]), score, trace
        )
        active.best = max(active.best, score)
        return
    node.slot = now.active
    now.active += 1
    active = tokens.active[node.slot]
    active.node, active.hmm, active.best, active.score[STATES], active.trace[STATES] = (
        index,
        arc.hmm,
        score,
        score,
        trace,
    )
    for state in range(STATES):
        active.score[state], active.trace[state] = _NEVER, 0


@kernel
def _merge(pruning: Pruning, tokens: Tokens, a: float, trace_a: int, b: float, trace_b: int) -> tuple[float, int]:
    """The better of two tokens, with a trace that also leads to the other if that is close behind."""
    winner, loser = (trace_b, trace_a) if b > a else (trace_a, trace_b)
    if abs(a - b) < pruning.lattice_beam and winner != loser:
        now = tokens.progress[0]
        merged = tokens.traces[unsigned(now.traces)]
        merged.event, merged.previous, merged.loser, merged.score = MERGED, winner, loser, abs(a - b)
        winner = now.traces
        now.traces += 1
    return max(a, b), winner


@kernel
def _ends_something(network: Network, node: Record) -> bool:
    return node.hmm != NO_HMM and not 0 <= node.spot < len(network.tree.low)


@kernel
def _note_end(network: Network, tokens: Tokens, node: Record, score: float, previous: int) -> int:
    """Trace a token that leaves a pause or a word's last phone."""
    event = PAUSED if node.spot == PAUSE_SPOT else node.spot - len(network.tree.low)
    return _note(tokens, event, node.history, np.float64(score) - node.lookahead, previous)


@kernel
def _note(tokens: Tokens, event: int, history: int, score: float, previous: int) -> int:
    now = tokens.progress[0]
    trace = tokens.traces[unsigned(now.traces)]
    trace.event, trace.previous, trace.frame, trace.history = event, previous, now.frame, history
    trace.score = now.origin + score
    now.traces += 1
    return now.traces - 1


@kernel
def finish(network: Network, weights: Weights, pruning: Pruning, cache: Cache, tokens: Tokens) -> bool:
    """End the sentence in one last trace, given room for two for each active HMM and two more.

    Returns False if no token stood at the end of a word. The best one is then taken, less its unfinished word.
    """
    now, tree = tokens.progress[0], network.tree
    best, last, leader, leader_trace = -np.inf, 0, _NEVER, 0
    for active in tokens.active[: now.active]:
        node, (scores, traces) = cache.nodes[active.node], _states(active)
        for state in range(STATES):
            leader, leader_trace = _better(leader, leader_trace, scores[state], traces[state])
        score, trace = _leaving(tree.hmms[active.hmm], scores, traces)
        if score == -np.inf or not _ends_something(network, node):
            continue
        if node.spot == PAUSE_SPOT or tree.right[tree.first_right[node.detail]] == SILENCE:
            trace = _note_end(network, tokens, node, score, trace)
            ending = LN10 * step(network.trie, node.history, network.eos)[0]
            ending += 0.0 if node.spot == PAUSE_SPOT else network.no_pause
            total = np.float64(score) - node.lookahead + weights.lm_weight * ending
            best, last = _merge(pruning, tokens, best, last, total, trace)
    complete = best > -np.inf
    if not complete:
        while tokens.traces[leader_trace].event == MERGED:
            leader_trace = tokens.traces[leader_trace].previous
        best, last = max(np.float64(leader), -1e9), leader_trace
    _note(tokens, ENDED, 0, best, last)
    return complete


@kernel
def move_to(cache: Cache, fresh: Cache, tokens: Tokens) -> None:
    """Carry the nodes that hold tokens over to an empty cache."""
    now = tokens.progress[0]
    for slot in range(now.active):
        tokens.active[slot].node = index = _carry(cache, fresh, tokens.active[slot].node)
        fresh.nodes[index].slot = slot
    for token in tokens.exits[now.followed : now.exits]:
        token.node = _carry(cache, fresh, token.node)


@kernel
def _carry(cache: Cache, fresh: Cache, index: int) -> int:
    node = cache.nodes[index]
    return find_node(fresh, node.history, node.spot, node.detail, node.hmm, node.lookahead)
