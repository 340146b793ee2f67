"""A sufficient condition for a hidden Markov process to have infinitely many causal states, so that CSSR must fail.

Henter and Kleijn (2013) give such a test. This one is our own, and docs/causal-states.md has its proof.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from seqkit.causal.machine import Machine
from seqkit.causal.processes import Process
from seqkit.errors import InputError
from seqkit.markov.chains import closed_classes

MAX_STATES = 100
MAX_CELLS = 10_000_000  # symbols x states x states
MAX_PRODUCTS = 100_000  # of patterns, in the search for a word
_TOLERANCE = 1e-10


class Verdict(NamedTuple):
    verdict: str  # infinite or inconclusive; the test never shows that a process can be learned
    reason: str
    witness: list[str] | None = None  # a word whose matrix is positive and invertible


def check_learnable(process: Process | Machine, noise: float = 0.0) -> Verdict:
    """Test the process as it is seen when each symbol is replaced by another with probability `noise`."""
    classes = closed_classes(process.chain)
    if classes.max() > 0:
        return Verdict("inconclusive", "the process has parts that never reach each other; test them one by one")
    matrices, shares = symbol_matrices(process, noise)[:, classes == 0][:, :, classes == 0], process.occupancy
    shares = shares[classes == 0]
    beliefs = shares @ matrices
    if np.abs(beliefs - np.outer(beliefs.sum(axis=1), shares)).max() < _TOLERANCE:
        return Verdict("inconclusive", "the symbols are independent of each other")
    if not _observable(matrices):
        return Verdict("inconclusive", "different beliefs about the hidden state predict the same future")
    word = _mixing_word(matrices)
    if isinstance(word, str):
        return Verdict("inconclusive", word)
    reason = f"the word '{process.alphabet.spell(word)}' mixes the hidden states without losing information"
    return Verdict("infinite", reason, process.alphabet.names(word))


def symbol_matrices(process: Process | Machine, noise: float = 0.0) -> np.ndarray:
    """P(emit a and move to j | i), as (a, i, j)."""
    chain, symbols = process.chain, len(process.alphabet)
    check_size(chain.states, symbols)
    matrices = np.zeros((symbols, chain.states, chain.states))
    np.add.at(matrices, (process.arcs.symbol, chain.source, chain.target), chain.probability)
    if symbols == 1:
        return matrices
    return (1 - noise) * matrices + noise / (symbols - 1) * (matrices.sum(axis=0) - matrices)


def check_size(states: int, symbols: int) -> None:
    if states > MAX_STATES or symbols * states**2 > MAX_CELLS:
        raise InputError(
            f"{states} states and {symbols} symbols are too many for this test, which takes {MAX_STATES} states "
            f"and {MAX_CELLS:,} for symbols times states squared; try a smaller model"
        )


def _observable(matrices: np.ndarray) -> bool:
    """Whether the probabilities of words, as vectors over the state that they start from, span every dimension."""
    states = matrices.shape[1]
    basis = np.full((1, states), states**-0.5)
    newest = basis
    while len(newest) and len(basis) < states:
        found = (newest @ matrices.transpose(0, 2, 1)).reshape(-1, states)
        for _ in range(2):  # once leaves rounding errors that would pass for new directions
            found -= found @ basis.T @ basis
        _, values, directions = np.linalg.svd(found, full_matrices=False)
        newest = directions[values > _TOLERANCE]
        basis = np.vstack([basis, newest])
    return len(basis) >= states


def _mixing_word(matrices: np.ndarray) -> np.ndarray | str:
    """A shortest word whose matrix is invertible and has no zero, or else why there is none."""
    values = np.linalg.svd(matrices, compute_uv=False)
    usable = np.flatnonzero(values[:, -1] > _TOLERANCE * values[:, 0]).tolist()
    patterns, states = (matrices > 0).astype(np.float32), matrices.shape[1]
    start = np.packbits(np.eye(states, dtype=bool)).tobytes()
    words: dict[bytes, tuple[int, ...]] = {start: ()}
    waiting, products = deque([start]), 0
    while waiting:
        packed = waiting.popleft()
        pattern = np.unpackbits(np.frombuffer(packed, np.uint8), count=states**2).reshape(states, states)
        for symbol in usable:
            product = pattern @ patterns[symbol] > 0
            if product.all():
                return np.array([*words[packed], symbol])
            if (key := np.packbits(product).tobytes()) not in words:
                words[key] = (*words[packed], symbol)
                waiting.append(key)
        if (products := products + len(usable)) > MAX_PRODUCTS:
            return f"the search for a word that mixes the hidden states was given up after {MAX_PRODUCTS:,} tries"
    return "no word mixes the hidden states without losing information"
