"""From counted histories to a machine: CSSR's later phases, and the fixed-order chain, which needs only the last."""

import logging
from typing import NamedTuple

import numpy as np

from seqkit.causal.alphabet import Sequences
from seqkit.causal.histories import Level, locate
from seqkit.causal.machine import Arcs, Entries, Machine, follow
from seqkit.causal.options import Options
from seqkit.causal.splitting import split, too_many_states
from seqkit.errors import InputError
from seqkit.markov.chains import components
from seqkit.ragged import offsets

log = logging.getLogger(__name__)


class _Links(NamedTuple):
    """Steps seen in the data, between histories or between states."""

    source: np.ndarray
    symbol: np.ndarray
    target: np.ndarray
    counts: np.ndarray

    def where(self, chosen: np.ndarray) -> "_Links":
        return _Links(*(array[chosen] for array in self))

    def between(self, state: np.ndarray) -> "_Links":
        """The same steps between the states of their ends, without those that have an end in state -1."""
        links = self._replace(source=state[self.source], target=state[self.target])
        return links.where((links.source >= 0) & (links.target >= 0))

    def arcs(self, states: int) -> Arcs:
        """For links in order of source and symbol."""
        first = offsets(np.bincount(self.source, minlength=states))
        return Arcs(first, self.symbol.astype(np.int32), self.target.astype(np.int32))


def fixed_order_chain(data: Sequences, levels: list[Level]) -> Machine:
    """Each of the longest histories is a state."""
    rows = levels[-1].rows(data.ids)
    links = _link(levels[-1:], rows, data.ids)
    return _machine(data, levels, "chain", links, rows, np.arange(len(rows)))


def causal_states(data: Sequences, levels: list[Level], options: Options) -> Machine:
    shorter, longest = levels[-2:]
    rows, sequences = longest.rows(data.ids), len(data.bounds) - 1
    assigned = split(levels, data.ids, len(data.alphabet), options)
    state, links = np.concatenate([assigned[-1], assigned[-2]]), _link([longest, shorter], rows, data.ids)
    weight = np.append(longest.total, np.zeros(len(shorter.total)))

    # A shorter history loses no symbol on the way to its successor. A longest one does, and may then seem to lead to
    # a state that is really transient, so it counts only in a state that has no shorter one.
    is_short = np.arange(len(state)) >= len(rows)
    trusted = is_short | ~np.isin(state, assigned[-2])
    state = _recurrent(state, links.where(trusted[links.source]), weight, sequences, warn=True)
    state = _recurrent(_determinise(state, links, options), links, weight, sequences)

    links = links.between(state)
    links = links.where(np.unique(links.source << 32 | links.symbol, return_index=True)[1])
    state = state[: len(rows)]
    entries = Entries(rows[state >= 0], state[state >= 0].astype(np.int32))
    counts = follow(links.arcs(max(state.max(), links.source.max()) + 1), entries, data)
    return _machine(data, levels, options.kind, links._replace(counts=counts).where(counts > 0), rows, state)


def _link(levels: list[Level], rows: np.ndarray, ids: np.ndarray) -> _Links:
    """The steps from the levels' histories, numbered one level after another, to the longest histories `rows`."""
    starts = offsets([len(level.total) for level in levels])
    parts = [
        (start + level.sources(), level.symbol, locate(rows, ids, level.at + 1), level.counts)
        for start, level in zip(starts, levels, strict=False)
    ]
    links = _Links(*map(np.concatenate, zip(*parts, strict=True)))
    return links.where(links.target >= 0)


def _recurrent(state: np.ndarray, links: _Links, weight: np.ndarray, sequences: int, warn: bool = False) -> np.ndarray:
    """`state`, with -1 for the histories outside the closed component that has the most `weight`."""
    links, known = links.between(state), state >= 0
    component = components(max(state.max(), links.source.max(initial=0)) + 1, links.source, links.target)
    size, source = component.max() + 1, component[links.source]
    inside = source == component[links.target]
    cyclic = np.bincount(source[inside], minlength=size) > 0
    if not cyclic.any():
        raise InputError(
            "no state is ever returned to. Give more data, choose a smaller --max-length or --min-prob, or use "
            "--kind vlmm, which suits sequences that run from a start to an end."
        )
    # Any sequence may end in something never seen before, so a component that each leaves once still counts as closed.
    closed = cyclic & (np.bincount(source[~inside], links.counts[~inside], size) <= sequences)
    mass = np.bincount(component[state[known]], weight[known], size)
    best = np.where(closed if closed.any() else cyclic, mass, -1).argmax()
    if warn and np.count_nonzero(closed & (mass > mass[best] / 100)) > 1:
        log.warning("the data has parts that never return to each other, and only the largest is modelled")
    return np.where(known & (component[state] == best), state, -1)


def _determinise(state: np.ndarray, links: _Links, options: Options) -> np.ndarray:
    """Split states until all the histories of one lead, by each symbol, to the same state."""
    state = np.unique(np.append(state, -1), return_inverse=True)[1][:-1] - 1
    links = links.where((state[links.source] >= 0) & (state[links.target] >= 0))
    links = links.where(np.argsort(links.symbol, kind="stable"))
    first, states = offsets(np.bincount(links.symbol)), state.max() + 1
    while len(ambiguous := _ambiguous_symbols(links.between(state))):
        for symbol in ambiguous:
            history, _, successor, counts = (array[first[symbol] : first[symbol + 1]] for array in links)
            pairs, group = np.unique(state[history] << 32 | state[successor], return_inverse=True)
            home = pairs >> 32
            ranked = np.lexsort((-np.bincount(group, counts), home))
            moving = ranked[1:][np.diff(home[ranked]) == 0]  # all but the largest group of each state
            home[moving] = states + np.arange(len(moving))
            state[history], states = home[group], states + len(moving)
            if states > options.max_states:
                raise too_many_states(options)
    return state


def _ambiguous_symbols(links: _Links) -> np.ndarray:
    _, example, pair = np.unique(links.source << 32 | links.symbol, return_index=True, return_inverse=True)
    return np.flatnonzero(np.bincount(links.symbol[links.target != links.target[example][pair]]))


def _machine(
    data: Sequences, levels: list[Level], kind: str, links: _Links, rows: np.ndarray, state: np.ndarray
) -> Machine:
    """Finish a machine from its counted `links`, and the `state` of each of the longest histories."""
    root, longest = levels[0], levels[-1]
    states = max(state.max(), links.source.max(initial=0), links.target.max(initial=0)) + 1
    visits = np.bincount(links.source, links.counts, states)
    kept = np.flatnonzero(_recurrent(np.arange(states), links, visits, len(data.bounds) - 1, kind == "chain") >= 0)

    # States are numbered by their most frequent history, and the last place in `number` serves the state -1.
    rank, number = np.full(states + 1, len(rows)), np.full(states + 1, -1)
    np.minimum.at(rank, state[np.argsort(-longest.total, kind="stable")], np.arange(len(rows)))
    number[kept[np.argsort(rank[kept], kind="stable")]] = np.arange(len(kept))
    links, state = links.between(number), number[state]
    links = links.where(np.argsort(links.source, kind="stable"))

    visits = np.bincount(links.source, links.counts)
    unigram = np.bincount(root.symbol, root.counts, len(data.alphabet))
    entries = Entries(rows[state >= 0], state[state >= 0].astype(np.int32))
    notes = {"unexplained": int(root.total[0] - visits.sum())}
    probability = links.counts / visits[links.source]
    return Machine(data.alphabet, kind, links.arcs(len(kept)), probability, visits, entries, unigram, notes)
