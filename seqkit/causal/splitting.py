"""CSSR's first phase: histories that predict alike are put into one state (Shalizi and Klinkner, 2004)."""

import math
from typing import NamedTuple

import numpy as np

from seqkit.causal.histories import Level, locate, slot_of
from seqkit.causal.options import Options
from seqkit.errors import InputError
from seqkit.native import kernel
from seqkit.native.casts import signed

_TOO_MANY = -1


class Pool(NamedTuple):
    """The summed counts of each state's histories, in a hash table: states times symbols could be too many."""

    keys: np.ndarray  # (2**bits,) state << 32 | symbol
    counts: np.ndarray  # (2**bits,) float64, 0 in a free slot
    bits: int
    total: np.ndarray  # (max_states,) float64
    support: np.ndarray  # (max_states,) the symbols with a count

    @classmethod
    def empty(cls, max_states: int, pairs: int) -> "Pool":
        bits = (2 * pairs).bit_length()
        return cls(np.zeros(1 << bits, int), np.zeros(1 << bits), bits, np.zeros(max_states), np.zeros(max_states, int))


class Criterion(NamedTuple):
    """When two predictions differ: by a chi-squared test, or if `robust` by more than `resolution`."""

    robust: bool
    delta: float  # the level of one test
    resolution: float
    log_events: float  # the log of the number of proper subsets of the alphabet
    log_gammas: np.ndarray  # ln Gamma(dof / 2) by degrees of freedom
    critical: np.ndarray  # likewise, as `critical_value` has found them so far

    @classmethod
    def of(cls, options: Options, symbols: int, tests: int) -> "Criterion":
        log_gammas = np.array([math.lgamma(max(dof, 1) / 2) for dof in range(symbols)])
        log_events = math.log(max(2**symbols - 2, 1))
        delta, critical = options.significance / tests, np.zeros(symbols)
        critical[0] = np.inf  # with one symbol between them, two histories agree
        return cls(options.kind == "rcs", delta, float(options.resolution), log_events, log_gammas, critical)


def split(levels: list[Level], ids: np.ndarray, symbols: int, options: Options) -> list[np.ndarray]:
    """For each level, the state of each history; -1 for one that `options.min_prob` takes for noise."""
    tests = sum(len(level.total) for level in levels[1:])
    criterion = Criterion.of(options, symbols, tests)
    max_states = min(options.max_states, tests + 1)
    pool = Pool.empty(max_states, min(max_states * symbols, sum(len(level.symbol) for level in levels)))
    assigned: list[np.ndarray] = []
    states = 1
    for level in levels:
        state = assigned[-1][level.parent] if assigned else np.zeros(1, np.int64)
        if assigned and options.min_prob:
            state[~_likely(level, levels[level.length - 1], assigned[-1] >= 0, ids, options.min_prob)] = -1
        order = np.argsort(-level.total, kind="stable")
        followers = level.first, level.symbol, level.counts
        states = int(_assign(pool, criterion, followers, order[state[order] >= 0], states, state))
        if states == _TOO_MANY:
            raise too_many_states(options)
        assigned.append(state)
    return assigned


def too_many_states(options: Options) -> InputError:
    return InputError(
        f"there are more than {options.max_states} states, which points to noise or to too little data. Choose a "
        "smaller --max-length, --kind rcs with a larger --resolution, or --kind vlmm; or raise --max-states."
    )


def _likely(level: Level, shorter: Level, admitted: np.ndarray, ids: np.ndarray, min_prob: float) -> np.ndarray:
    """Whether each history wa has an admitted w, which a follows often enough."""
    newest = level.at[level.first[:-1]] - 1
    prefix = locate(shorter.rows(ids), ids, newest)
    return admitted[prefix] & (shorter.counts_of(prefix, ids[newest]) >= min_prob * shorter.total[prefix])


@kernel
def chi_squared_tail(statistic: float, dof: int, log_gamma: float) -> float:
    """P(chi-squared > statistic) above the mean, by Legendre's continued fraction; scipy is slow to import."""
    a, x = dof / 2, statistic / 2
    tail = 0.0
    for i in range(100 + int(math.sqrt(a)), 0, -1):
        tail = i * (a - i) / (x + 2 * i + 1 - a + tail)
    return math.exp(a * math.log(x) - x - log_gamma) / (x + 1 - a + tail)


@kernel
def margin(criterion: Criterion, n: float, m: float) -> float:
    """Hoeffding's bound on how far chance moves the total variation between samples of n and m symbols."""
    return math.sqrt((criterion.log_events - math.log(criterion.delta)) / 2 * (1 / n + 1 / m))


@kernel
def _slot(pool: Pool, state: int, symbol: int) -> int:
    key = state << 32 | symbol
    slot = slot_of(key, pool.bits)
    while pool.counts[slot] and pool.keys[slot] != key:
        slot = (slot + 1) & (len(pool.keys) - 1)
    return slot


@kernel
def critical_value(criterion: Criterion, dof: int) -> float:
    """The chi-squared that chance exceeds with probability delta. Found by bisection, when it is first needed."""
    if not criterion.critical[dof]:
        low, high = float(dof), 2.0 * dof - 4 * math.log(criterion.delta)
        for _ in range(50):
            middle = (low + high) / 2
            if chi_squared_tail(middle, dof, criterion.log_gammas[dof]) > criterion.delta:
                low = middle
            else:
                high = middle
        criterion.critical[dof] = high
    return criterion.critical[dof]


@kernel
def _nearest(pool: Pool, criterion: Criterion, first: int, end: int, symbol: np.ndarray, counts: np.ndarray) -> int:
    """Of the states `first` to `end` that do not differ from these counts, the nearest in total variation; or -1."""
    n, best, nearest = 0.0, -1, np.inf
    for count in counts:
        n += count
    for state in range(first, end):
        m, dof = pool.total[state], pool.support[state] - 1
        max_variation, max_statistic = nearest, np.inf
        if criterion.robust:
            max_variation = min(nearest, criterion.resolution + margin(criterion, n, m))
        else:
            max_statistic = critical_value(criterion, min(dof + len(symbol), len(criterion.critical) - 1))
        statistic, variation, elsewhere, i = 0.0, 0.0, m, 0
        while i < len(symbol) and variation <= max_variation and statistic <= max_statistic:  # most fail early
            a, b = counts[i], pool.counts[_slot(pool, state, symbol[i])]
            statistic += (a * m - b * n) ** 2 / (n * m * (a + b))
            variation += max(a * m - b * n, 0) / (n * m)
            elsewhere, dof, i = elsewhere - b, dof + (b == 0), i + 1
        statistic += elsewhere * n / m  # the terms of all the symbols that never followed this history
        if i < len(symbol) or variation > max_variation or variation == nearest:
            continue
        if criterion.robust or statistic <= critical_value(criterion, dof):
            best, nearest = state, variation
    return best


@kernel
def _assign(
    pool: Pool, criterion: Criterion, followers: tuple, order: np.ndarray, states: int, assigned: np.ndarray
) -> int:
    """Replace the parents' states in `assigned` by the histories' own. Returns the new number of states."""
    first, all_symbols, all_counts = followers
    for history in order:
        symbol, counts = (
            all_symbols[first[history] : first[history + 1]],
            all_counts[first[history] : first[history + 1]],
        )
        state = assigned[history]
        if pool.total[state] and _nearest(pool, criterion, state, state + 1, symbol, counts) < 0:
            state = _nearest(pool, criterion, signed(0), states, symbol, counts)
        if state < 0:
            if states == len(pool.total):
                return _TOO_MANY
            state, states = states, states + 1
        assigned[history] = state
        for i in range(len(symbol)):
            slot = _slot(pool, state, symbol[i])
            pool.support[state] += pool.counts[slot] == 0
            pool.keys[slot] = state << 32 | symbol[i]
            pool.counts[slot] += counts[i]
            pool.total[state] += counts[i]
    return states
