"""Binary sources, drawn without the code under test."""

import numpy as np

from seqkit.causal.alphabet import Alphabet, Sequences


def binary(symbols):
    return Sequences(Alphabet.of("01"), np.asarray(symbols, np.int32), np.array([0, len(symbols)]))


def even(size, rng):
    bits = rng.integers(2, size=size)
    return np.repeat(bits, bits + 1)[:size]


def golden_mean(size, rng):
    bits = rng.integers(2, size=size)
    return np.insert(bits, np.flatnonzero(bits) + 1, 0)[:size]


def coin(size, rng):
    return rng.random(size) < 0.3


def order_two(size, rng):
    past, symbols = 0, []
    for uniform in rng.random(size).tolist():
        past = past % 2 * 2 + (uniform < (0.1, 0.6, 0.3, 0.8)[past])
        symbols.append(past % 2)
    return symbols


def period_three(size, rng):
    return np.arange(size) % 3 == 2


def flip(size, rng):
    return np.cumsum(rng.random(size) < 0.2) % 2


def inverted(symbols, share, rng):
    return (symbols + (rng.random(len(symbols)) < share)) % 2
