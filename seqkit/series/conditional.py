"""The kernel density of a sample given its past: the density of the whole window over that of the past alone."""

import math

import numpy as np

from seqkit.series import kernel_sums

_FAR = 1e4  # bandwidths beyond all exemplars. Further out, a past would drown its sample in rounding error


class Conditional:
    def __init__(self, exemplars: np.ndarray, weights: np.ndarray, time: np.ndarray | None = None) -> None:
        """`exemplars` are windows, `weights` is (states, exemplars), and `time` says where each one was taken."""
        self.dim, flat = exemplars.shape[2], exemplars.reshape(len(exemplars), -1)
        self.wholes = kernel_sums.arrange(flat, weights, time)
        self.pasts = kernel_sums.arrange(flat[:, self.dim :], weights, time)

    def log_densities(
        self, bandwidths: np.ndarray, queries: np.ndarray, time: np.ndarray | None = None, reach: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """(states, queries), for windows and `bandwidths` of shape (states, order + 1, dim).

        Given the queries' `time`, exemplars within `reach` of it are left out, and the second result is the derivative
        by each log bandwidth, (states, queries, (order + 1) dim).
        """
        dim, widths = self.dim, bandwidths.reshape(len(bandwidths), -1)
        margin = widths.max(axis=0) * np.where(np.arange(widths.shape[1]) < dim, 1e100, _FAR)
        low, high = self.wholes.low.min(axis=1) - margin, self.wholes.high.max(axis=1) + margin
        flat = np.clip(queries.reshape(len(queries), -1), low, high)
        whole, slopes = kernel_sums.log_sums(self.wholes, widths, flat, time, reach)
        past, past_slopes = kernel_sums.log_sums(self.pasts, widths[:, dim:], flat[:, dim:], time, reach)
        slopes[:, :, :dim] -= 1
        slopes[:, :, dim:] -= past_slopes
        return whole - past - np.log(widths[:, :dim] * math.sqrt(2 * math.pi)).sum(axis=1, keepdims=True), slopes
