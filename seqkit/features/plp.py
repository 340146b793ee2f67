"""Perceptual linear prediction (Hermansky, 1990): the cepstra of an all-pole model of each filter's loudness."""

from typing import NamedTuple

import numpy as np

from seqkit.features.options import MelOptions, PlpOptions
from seqkit.native import kernel, lanes
from seqkit.native.lanes import WIDTH


class Plp(NamedTuple):
    cosines: np.ndarray  # (order + 1, filters) float32, from loudness to autocorrelation; no rows for other features
    compression: float
    least_gain: float  # under the prediction error, whose log is c0


def plan_plp(options: MelOptions) -> Plp:
    filters = options.num_mel_bins
    if not isinstance(options, PlpOptions):
        return Plp(np.empty((0, filters), np.float32), 1.0, 1.0)
    # The inverse DFT of an even spectrum, whose points at 0 and the Nyquist frequency repeat their neighbours.
    cosines = np.cos(np.pi / (filters + 1) * np.outer(np.arange(options.lpc_order + 1), np.arange(filters + 2)))
    cosines[:, [1, -2]] += cosines[:, [0, -1]] / 2
    matrix = (cosines[:, 1:-1] / (filters + 1)).astype(np.float32)
    as_kaldi = options.kind == "plp" and not options.htk_mode  # which keeps c0 from going below 0
    return Plp(matrix, float(options.compress_factor), 1.0 if as_kaldi else 1e-30)


def log_equal_loudness(hertz: np.ndarray) -> np.ndarray:
    """The ear's sensitivity at about 40 dB."""
    square = hertz**2
    return np.log((square / (square + 400**2)) ** 2 * (square + 1200**2) / (square + 3100**2))


@kernel
def all_pole_cepstra(plp: Plp, loudness: np.ndarray, values: np.ndarray, spare: np.ndarray) -> None:
    """Replace the filters' log outputs in `values` by c0 to c[order]. `spare` has 2 (order + 1) lanes."""
    count, filters = plp.cosines.shape
    correlation, poles = spare, spare[count * WIDTH :]
    for i in range(filters):
        lanes.store(values, i * WIDTH, lanes.exp((lanes.load(values, i * WIDTH) + loudness[i]) * plp.compression))
    for lag in range(count):
        total = lanes.fill(0.0)
        for i in range(filters):
            total += lanes.load(values, i * WIDTH) * plp.cosines[lag, i]
        lanes.store(correlation, lag * WIDTH, total)

    # Levinson and Durbin's recursion, for the predictor x[t] = sum of poles[j] x[t - j].
    error = lanes.load(correlation, 0)
    for n in range(1, count):
        residue = lanes.load(correlation, n * WIDTH)
        for j in range(1, n):
            residue -= lanes.load(poles, j * WIDTH) * lanes.load(correlation, (n - j) * WIDTH)
        # On a pure tone, rounding could make the model unstable.
        reflection = 0 - lanes.maximum(lanes.fill(-1.0), 0 - lanes.maximum(lanes.fill(-1.0), residue / error))
        error = lanes.maximum(lanes.fill(1e-30), error * lanes.maximum(lanes.fill(1e-5), 1 - reflection * reflection))
        for j in range(1, n // 2 + 1):
            a, b = lanes.load(poles, j * WIDTH), lanes.load(poles, (n - j) * WIDTH)
            lanes.store(poles, j * WIDTH, a - reflection * b)
            lanes.store(poles, (n - j) * WIDTH, b - reflection * a)
        lanes.store(poles, n * WIDTH, reflection)

    lanes.store(values, 0, lanes.log(lanes.maximum(lanes.fill(plp.least_gain), error)))
    for n in range(1, count):
        total = lanes.fill(0.0)
        for j in range(1, n):
            total += lanes.load(values, j * WIDTH) * lanes.load(poles, (n - j) * WIDTH) * j
        lanes.store(values, n * WIDTH, lanes.load(poles, n * WIDTH) + total / n)
