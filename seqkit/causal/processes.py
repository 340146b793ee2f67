"""Hidden Markov processes that emit on their arcs: known sources to sample from, and to test for learnability."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seqkit.causal.alphabet import Alphabet
from seqkit.causal.machine import Arcs, walk
from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name, open_input
from seqkit.io.text import decode_lines
from seqkit.markov.chains import Chain, stationary
from seqkit.ragged import offsets

_ROUNDING = 0.011  # so that 0.33 may stand for a third


@dataclass(frozen=True, eq=False)
class Process:
    """Unlike in a `Machine`, several arcs from one state may have the same symbol."""

    alphabet: Alphabet
    arcs: Arcs
    probability: np.ndarray  # (arcs,)

    @classmethod
    def from_hmm(cls, alphabet: Alphabet, transitions: np.ndarray, emissions: np.ndarray) -> "Process":
        """From an HMM whose states emit: `transitions` is (states, states), and `emissions` (states, symbols)."""
        table = transitions[:, None, :] * emissions.T
        source, symbol, target = np.nonzero(table)
        first = offsets(np.bincount(source, minlength=len(transitions)))
        return cls(alphabet, Arcs(first, symbol.astype(np.int32), target.astype(np.int32)), table[table != 0])

    @cached_property
    def chain(self) -> Chain:
        return Chain(len(self.arcs.first) - 1, self.arcs.sources(), self.arcs.target, self.probability)

    @cached_property
    def occupancy(self) -> np.ndarray:
        return stationary(self.chain)

    def sample(self, length: int, rng: "np.random.Generator") -> np.ndarray:
        return walk(self.arcs, self.probability, self.occupancy, length, rng)


def read_process(path: AnyPath) -> Process:
    """A text file with an arc a line: FROM TO SYMBOL PROBABILITY. Lines that begin with # are comments."""
    with open_input(path) as file:
        return parse_process(file, display_name(path))


def parse_process(lines: Iterable[bytes], name: str) -> Process:
    """`read_process` for a stream that is already open."""
    leaving: dict[str, list[tuple[str, str, float]]] = defaultdict(list)
    for number, line in decode_lines(lines, name):
        if not line.startswith("#"):
            source, target, symbol, probability = _parse_arc(line, f"{name}:{number}")
            leaving[source].append((symbol, target, probability))
    if not leaving:
        raise InputError(f"{name} holds no arcs; write one on each line, as FROM TO SYMBOL PROBABILITY")
    states, rows = {state: number for number, state in enumerate(leaving)}, []
    for state, arcs in leaving.items():
        total = sum(probability for *_, probability in arcs)
        if abs(total - 1) > _ROUNDING:
            raise InputError(f"{name}: the probabilities of the arcs from '{state}' sum to {total:g}; make that 1")
        for symbol, target, probability in sorted(arcs):
            if target not in states:
                raise InputError(f"{name}: no arc leaves the state '{target}'; add one, or check its spelling")
            rows.append((symbol, states[target], probability / total))
    symbols, targets, probabilities = zip(*rows, strict=True)
    names, ids = np.unique(symbols, return_inverse=True)
    first = offsets([len(arcs) for arcs in leaving.values()])
    arrays = Arcs(first, ids.astype(np.int32), np.array(targets, np.int32))
    return Process(Alphabet.of(names.tolist()), arrays, np.array(probabilities))


def add_noise(ids: np.ndarray, symbols: int, noise: float, rng: "np.random.Generator") -> np.ndarray:
    """Replace each symbol, with probability `noise`, by any of the others."""
    if not noise or symbols == 1:
        return ids
    struck, noisy = np.flatnonzero(rng.random(len(ids)) < noise), ids.copy()
    noisy[struck] = (ids[struck] + rng.integers(1, symbols, len(struck))) % symbols
    return noisy


def _parse_arc(line: str, place: str) -> tuple[str, str, str, float]:
    try:
        source, target, symbol, text = line.split()
        above, _, below = text.partition("/")
        probability = float(above) / float(below or 1)
    except (ValueError, ZeroDivisionError):
        raise InputError(
            f"{place}: this is no model, and '{line[:40]}' is no arc of a process, such as `A B 1 0.5` "
            "(FROM TO SYMBOL PROBABILITY); check the order of the arguments"
        ) from None
    if not 0 <= probability <= 1:
        raise InputError(f"{place}: the probability {text} must lie between 0 and 1")
    return source, target, symbol, probability
