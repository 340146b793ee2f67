"""Causal-state machines and Markov chains of any order. A symbol fixes the next state, so MERS is exact for them."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

from seqkit.causal import storage
from seqkit.causal.alphabet import Sequences
from seqkit.causal.machine import Machine, follow
from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.markov.chains import Chain
from seqkit.mers.chains import ChainProblem, find_keys, flows
from seqkit.ragged import offsets

_PROBE = 2000  # symbols of the reference, in which both machines should come to know their state
_MAX_PAIRS = 10_000_000
_LOST = np.array([-1]), np.ones(1)  # an arc that is missing, and taken


class MachineProblem(ChainProblem):
    kind, unit = "a Markov chain or causal-state machine", "symbol"

    def __init__(self, machine: Machine) -> None:
        super().__init__(machine.chain, machine.visits)
        self.machine = machine

    def write(self, path: AnyPath, model: np.ndarray) -> None:
        storage.save(path, dataclasses.replace(self.machine, probability=model))

    def judge(self, clean: Any) -> Callable[[np.ndarray], float]:
        return self.judge_by_arcs(clean, *self._side_by_side(clean.machine))

    def _side_by_side(self, theirs: Machine) -> tuple[np.ndarray, np.ndarray]:
        """The machines may differ in order and states, so they run side by side, as a chain of pairs of states."""
        ours = self.machine
        size, ids = len(ours.alphabet) + 1, theirs.arcs.symbol
        symbol = Sequences(theirs.alphabet, ids, offsets([len(ids)])).within(ours.alphabet).ids
        keys = ours.arcs.sources() * size + ours.arcs.symbol
        pairs, steps = [_meeting(ours, theirs)], []
        number = {pairs[0]: 0}
        for source, (our_state, their_state) in enumerate(pairs):  # which grows
            arcs = np.arange(*theirs.arcs.first[their_state : their_state + 2])
            arcs = arcs[theirs.probability[arcs] > 0]
            own = find_keys(keys, our_state * size + symbol[arcs])
            if (own < 0).any():
                return _LOST
            reached = zip(ours.arcs.target[own].tolist(), theirs.arcs.target[arcs].tolist(), strict=True)
            for pair, our_arc, their_arc in zip(reached, own.tolist(), arcs.tolist(), strict=True):
                if number.setdefault(pair, len(pairs)) == len(pairs):
                    pairs.append(pair)
                steps.append((source, number[pair], our_arc, their_arc))
            if len(steps) > _MAX_PAIRS:
                raise InputError("the model and the reference have too many states to be compared")
        sources, targets, our_arcs, their_arcs = np.array(steps).T.copy()
        return our_arcs, flows(Chain(len(pairs), sources, targets, theirs.probability[their_arcs]))


def _meeting(ours: Machine, theirs: Machine) -> tuple[int, int]:
    """States that the two machines are in after the same symbols of the second."""
    sample = Sequences(theirs.alphabet, theirs.sample(_PROBE, np.random.default_rng(0)), offsets([_PROBE]))
    our_arcs, their_arcs = np.empty((2, _PROBE), np.int32)
    for machine, arcs in ((ours, our_arcs), (theirs, their_arcs)):
        follow(machine.arcs, machine.entries, sample.within(machine.alphabet), arcs)
    both = np.flatnonzero((our_arcs < len(ours.probability)) & (their_arcs < len(theirs.probability)))
    if not len(both):
        raise InputError("the model cannot follow the reference at all; were they trained on the same symbols?")
    return int(ours.arcs.target[our_arcs[both[-1]]]), int(theirs.arcs.target[their_arcs[both[-1]]])
