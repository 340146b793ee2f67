"""The extended Baum-Welch update of mixtures, with I-smoothing: Povey (2003), chapters 4 and 5."""

import numpy as np

from seqkit.markov.estimation import MIN_WEIGHT
from seqkit.markov.mixtures import Mixtures
from seqkit.markov.statistics import moments

E = 2.0  # a Gaussian's old parameters count this many times its denominator occupancy
WEIGHT_TAU = 10.0  # frames of I-smoothing for the weights of a pdf
_WEIGHT_STEPS = 50


def extended_baum_welch(mixtures: Mixtures, numerator: np.ndarray, denominator: np.ndarray, tau: float) -> Mixtures:
    """Move each Gaussian towards its `numerator` statistics and away from its `denominator` ones.

    I-smoothing adds `tau` frames of the Gaussian as it is to its numerator, as in Povey et al. (2008). Drawing it back
    to the maximum-likelihood estimate instead makes the objective swing when errors are few.
    """
    if not numerator.shape == denominator.shape == (len(mixtures.weight), 1 + 2 * mixtures.dim):
        raise ValueError("the statistics are not those of these mixtures")
    mean, variance = mixtures.mean.astype(np.float64), mixtures.variance.astype(np.float64)
    count, sums, squares = moments(numerator - denominator)
    # Moments about the old mean.
    first = sums - count[:, None] * mean
    second = squares - (sums + first) * mean + tau * variance
    count = count[:, None] + tau

    # The new variance is positive for any D above the larger root of a quadratic.
    spread = second / variance
    least = (np.sqrt((spread - count) ** 2 + 4 * first**2 / variance) - spread - count) / 2
    d = np.maximum(E * denominator[:, 0], 2 * least.max(axis=1))[:, None] + 1e-3  # the last for a Gaussian without data
    step = first / (count + d)
    # No variance goes below the least so far, which maximum-likelihood training has floored.
    variance = np.maximum((second + d * variance) / (count + d) - step**2, variance.min(axis=0))
    weight = _weights(mixtures, numerator[:, 0] + WEIGHT_TAU * mixtures.weight, denominator[:, 0])
    return Mixtures(mixtures.first, *(part.astype(np.float32) for part in (weight, mean + step, variance)))


def _weights(mixtures: Mixtures, numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Climb the sum of numerator * log(weight) - denominator * weight / old weight."""
    pdf, starts, weight = mixtures.pdf, mixtures.first[:-1], mixtures.weight.astype(np.float64)
    pressure = denominator / weight
    slack = np.maximum.reduceat(pressure, starts)[pdf] - pressure
    for _ in range(_WEIGHT_STEPS):
        weight = numerator + slack * weight
        weight /= np.add.reduceat(weight, starts)[pdf]
    weight = np.maximum(weight, MIN_WEIGHT)
    return weight / np.add.reduceat(weight, starts)[pdf]
