"""Made-up repetitions of one smooth gesture, at differing speeds and sizes."""

import numpy as np


def takes(count, seed=0, dim=3):
    """The values, with noise of deviation 0.05, and the lengths, from 25 to 34."""
    rng = np.random.default_rng(seed)
    lengths = rng.integers(25, 35, count)
    parts = [rng.normal(1, 0.1) * gesture(length, dim) for length in lengths]
    return np.concatenate(parts) + 0.05 * rng.normal(size=(lengths.sum(), dim)), lengths


def gesture(length, dim=3):
    columns = np.arange(dim)
    return np.sin(np.linspace(0, 1, length)[:, None] * (3 + 2 * columns) + columns)
