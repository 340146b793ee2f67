"""The stationary distribution of an irreducible sparse chain, for `chains`.

Only the rates between different states are used, and never 1 - P(stay), so rare moves keep their precision down to
1e-280. States on thin paths are eliminated exactly. What remains is solved by the elimination of Grassmann, Taksar and
Heyman (1985) if it is small, and otherwise by Gauss-Seidel, with multilevel aggregation (Horton and Leutenegger, 1994)
where that is slow.
"""

from typing import NamedTuple

import numpy as np

from seqkit.native import kernel

_DENSE = 300  # states
_TINY = 1e-280  # no rate or share falls to zero, which would cut the chain apart
_TOLERANCE = 1e-12  # of the summed change in one cycle
_MAX_CYCLES = 200
_SWEEPS = 4
_DAMPING = 0.9  # undamped sweeps can go round a periodic chain for ever


class _Flows(NamedTuple):
    """Arcs between different states, at most one for a pair, sorted by target."""

    states: int
    source: np.ndarray
    target: np.ndarray
    rate: np.ndarray

    def leaving(self) -> np.ndarray:
        return np.bincount(self.source, self.rate, self.states)


class _Grouping(NamedTuple):
    group: np.ndarray  # (states,)
    coarse: _Flows  # between the groups
    coarse_arc: np.ndarray  # (arcs,) as `_merge` gives it


def balance(states: int, source: np.ndarray, target: np.ndarray, rate: np.ndarray) -> np.ndarray:
    """The distribution under which as much flows into each state as out of it. Every state must reach every other."""
    if states == 1:
        return np.ones(1)
    flows, rounds = _merge(states, source, target, rate)[0], []
    while flows.states > _DENSE and (gone := _thin_states(flows)).mean() > 0.05:
        entering = gone[flows.target]
        rounds.append((gone, _Flows(flows.states, *(array[entering] for array in flows[1:])), flows.leaving()))
        flows = _bypass(flows, gone)
    shares = _iterate(flows)
    for gone, into, leaving in reversed(rounds):
        kept, shares = shares, np.zeros(len(gone))
        shares[~gone] = kept
        shares += np.bincount(into.target, shares[into.source] * into.rate, into.states) / leaving
        shares /= shares.sum()
    return shares


def _merge(states: int, source: np.ndarray, target: np.ndarray, rate: np.ndarray) -> tuple[_Flows, np.ndarray]:
    """Add up parallel arcs and drop loops. Also gives each arc's new index, which for a loop is past the end."""
    pairs, index = np.unique(np.where(source == target, states**2, target * states + source), return_inverse=True)
    pairs = pairs[pairs < states**2]
    summed = np.maximum(np.bincount(index, rate)[: len(pairs)], _TINY)
    return _Flows(states, pairs % states, pairs // states, summed), index


def _thin_states(flows: _Flows) -> np.ndarray:
    """A mask of states, no two of them neighbours, that can be bypassed without adding to the arcs."""
    ins, outs = np.bincount(flows.target), np.bincount(flows.source)
    thin = ins * outs <= ins + outs
    both = thin[flows.source] & thin[flows.target]
    one, other, rank = flows.source[both], flows.target[both], np.random.default_rng(0).permutation(flows.states)
    thin[np.where(rank[one] < rank[other], one, other)] = False
    return thin


def _bypass(flows: _Flows, gone: np.ndarray) -> _Flows:
    """The chain as seen only while it is outside the states `gone`."""
    states, source, target, rate = flows
    ins = np.bincount(target)
    out = np.flatnonzero(gone[source])
    repeats = ins[source[out]]  # each way out is paired with each way in
    into = np.repeat(np.cumsum(ins)[source[out]] - np.cumsum(repeats), repeats) + np.arange(repeats.sum())
    out = np.repeat(out, repeats)
    kept, number = ~gone[source] & ~gone[target], np.cumsum(~gone) - 1
    return _merge(
        states - int(gone.sum()),
        number[np.concatenate([source[kept], source[into]])],
        number[np.concatenate([target[kept], target[out]])],
        np.concatenate([rate[kept], rate[into] * (rate[out] / flows.leaving()[source[out]])]),
    )[0]


def _iterate(flows: _Flows) -> np.ndarray:
    shares = np.full(flows.states, 1 / flows.states)
    if flows.states <= _DENSE:
        return _cycle(flows, shares, [], 0)
    # Sweeps alone serve a chain that mixes fast. They would also come to rest, wrongly, in one that is nearly
    # disconnected, so they are trusted only if two starts lead to the same place.
    other, leaving = np.random.default_rng(0).random(flows.states), flows.leaving()
    gap, last_gap = 2.0, np.inf
    while gap < last_gap / 2:
        _sweep(flows, leaving, shares)
        _sweep(flows, leaving, other)
        gap, last_gap = np.abs(shares - other).sum(), gap
        if gap < _TOLERANCE:
            return shares
    groupings: list[_Grouping] = []
    for _ in range(_MAX_CYCLES):
        before, shares = shares, _cycle(flows, shares, groupings, 0)
        if np.abs(shares - before).sum() < _TOLERANCE:
            return shares
    return _factorise(flows, int(shares.argmax()))


def _cycle(flows: _Flows, shares: np.ndarray, groupings: list[_Grouping], level: int) -> np.ndarray:
    """Improve `shares`: sweeps settle neighbours, and a smaller chain moves mass between groups of them."""
    shares = shares.copy()
    if flows.states <= _DENSE:
        rates = np.zeros((flows.states, flows.states))
        rates[flows.source, flows.target] = flows.rate
        _eliminate(rates, shares)
        return shares
    leaving = flows.leaving()
    _sweep(flows, leaving, shares)
    if level == len(groupings):
        groupings.append(_group(flows))
    group, coarse, coarse_arc = groupings[level]
    mass = np.bincount(group, shares)
    within = shares / mass[group]
    rate = np.bincount(coarse_arc, within[flows.source] * flows.rate)[: len(coarse.rate)]
    shares = within * _cycle(coarse._replace(rate=np.maximum(rate, _TINY)), mass, groupings, level + 1)[group]
    _sweep(flows, leaving, shares)
    return shares / shares.sum()


def _group(flows: _Flows) -> _Grouping:
    """Join states along their likeliest moves, so that no group straddles a weak link."""
    group = np.full(flows.states, -1)
    groups = int(_follow_likeliest(flows, group))
    return _Grouping(group, *_merge(groups, group[flows.source], group[flows.target], flows.rate))


def _factorise(flows: _Flows, anchor: int) -> np.ndarray:
    """Sparse LU, for chains that mix too slowly to iterate. They are like grids, whose factors stay sparse."""
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    inflow = sparse.csc_array((flows.rate, (flows.target, flows.source)), (flows.states, flows.states))
    others = np.arange(flows.states) != anchor
    equations = (sparse.diags_array(flows.leaving()) - inflow).tocsc()[others][:, others]
    shares = np.ones(flows.states)
    shares[others] = np.maximum(spsolve(equations, inflow[:, [anchor]].toarray()[others, 0], "MMD_AT_PLUS_A"), 0)
    return shares / shares.sum()


@kernel
def _follow_likeliest(flows: _Flows, group: np.ndarray) -> int:
    """Put each state that has no group yet with its likeliest successor. Returns the number of groups."""
    best, successor = np.zeros(flows.states), np.zeros(flows.states, np.int64)
    for arc in range(len(flows.rate)):
        if flows.rate[arc] > best[flows.source[arc]]:
            best[flows.source[arc]], successor[flows.source[arc]] = flows.rate[arc], flows.target[arc]
    groups = 0
    for state in range(flows.states):
        if group[state] < 0:
            if group[successor[state]] < 0:
                group[successor[state]] = groups
                groups += 1
            group[state] = group[successor[state]]
    return groups


@kernel
def _sweep(flows: _Flows, leaving: np.ndarray, shares: np.ndarray) -> None:
    """Damped Gauss-Seidel."""
    for _ in range(_SWEEPS):
        arc, total = 0, 0.0
        for state in range(flows.states):
            inflow = 0.0
            while arc < len(flows.target) and flows.target[arc] == state:
                inflow += shares[flows.source[arc]] * flows.rate[arc]
                arc += 1
            shares[state] = min((1 - _DAMPING) * shares[state] + _DAMPING * inflow / leaving[state], 1 / _TINY)
            total += shares[state]
        for state in range(flows.states):
            shares[state] = max(shares[state] / total, _TINY)


@kernel
def _eliminate(rates: np.ndarray, shares: np.ndarray) -> None:
    """Grassmann, Taksar and Heyman: Gaussian elimination without a subtraction. Overwrites `rates`."""
    states = len(rates)
    leaving = np.empty(states)
    for last in range(states - 1, 0, -1):
        total = 0.0
        for j in range(last):
            total += rates[last, j]
        leaving[last] = max(total, _TINY)
        for i in range(last):
            through = rates[i, last] / leaving[last]
            if through:
                for j in range(last):
                    rates[i, j] += through * rates[last, j]
    shares[0] = 1.0
    for state in range(1, states):
        inflow = 0.0
        for i in range(state):
            inflow += shares[i] * rates[i, state]
        shares[state] = inflow / leaving[state]
        total = 1 + shares[state]
        for i in range(state + 1):
            shares[i] /= total
