"""What a random field keeps for each length of sentence. Every array here begins at length 1."""

import numpy as np

_FLOOR = 1e-5


def length_shares(lengths: np.ndarray) -> np.ndarray:
    """pi: the share of the sentences that have each length."""
    return np.bincount(lengths)[1:] / len(lengths)


def sampling_prior(shares: np.ndarray) -> np.ndarray:
    """pi0: each length is made as likely as any longer one, so that a chain meets no bottleneck on its way there."""
    prior = np.maximum.accumulate(shares[::-1])[::-1]
    return prior / prior.sum()


def fit_line(log_z: np.ndarray, shares: np.ndarray) -> tuple[float, float]:
    """The intercept and the slope of log Z against length, by least squares over the training sentences."""
    lengths = np.arange(1, len(log_z) + 1)
    centred = lengths - shares @ lengths
    spread = shares @ centred**2
    slope = shares @ (centred * log_z) / spread if spread > 1e-12 else log_z[-1] / len(log_z)
    return float(shares @ (log_z - slope * lengths)), float(slope)


def length_terms(lengths: np.ndarray, shares: np.ndarray, log_z: np.ndarray) -> np.ndarray:
    """log pi - log Z for sentences of these lengths, which may be any from 0 up.

    A length that training never saw gets a small share. Past the longest, log Z goes on at its usual slope.
    """
    longest = len(shares)
    floored = np.maximum(shares, _FLOOR)
    inside = np.clip(lengths, 1, longest) - 1
    share = np.where(inside + 1 == lengths, floored[inside], _FLOOR) / floored.sum()
    beyond = np.maximum(lengths - longest, 0) * fit_line(log_z, shares)[1]
    return np.log(share) - np.where(lengths > 0, log_z[inside] + beyond, 0)
