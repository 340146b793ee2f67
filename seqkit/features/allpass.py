"""The frequency axis of mel-cepstra: the phase lag of the all-pass filter (1/z - alpha) / (1 - alpha/z)."""

import numpy as np


def warped(angles: np.ndarray, alpha: float | np.ndarray) -> np.ndarray:
    """The lag at `angles` from 0 to pi. The negative of `alpha` undoes it."""
    return angles + 2 * np.arctan2(alpha * np.sin(angles), 1 - alpha * np.cos(angles))
