"""The mel log spectrum approximation filter (Imai, Sumita and Furuichi, 1983).

The filter exp(F(z)), with F a chain of all-pass sections, is realised as the Padé approximant N(F) / N(-F). Every
section has a delay in it, so the powers of F do not wait for each other, and each takes one SIMD lane.
"""

import math

import numpy as np

from seqkit.errors import UtteranceError
from seqkit.native import kernel, lanes
from seqkit.native.lanes import WIDTH
from seqkit.synthesis import melcepstrum

_ORDER = 10  # of N
_REACH = 7.0  # the largest |F| for one pass: float32 gives out before the approximant does
_MAX_PASSES = 8
_BLOCK = 4096  # frames


def mlsa_filter(excitation: np.ndarray, mcep: np.ndarray, alpha: float, shift: int) -> np.ndarray:
    """Filter (samples,) by (frames, order + 1) mel-cepstra. Frame t holds at sample t * shift + shift // 2."""
    steps = np.arange(mcep.shape[1])
    lags = steps[:, None] - steps
    weights = mcep @ np.tril((-alpha) ** np.abs(lags)).astype(np.float32)  # b[m] = c[m] - alpha b[m + 1]
    # exp(F) is exp(F / n) n times over, so a spectrum with too wide a range cannot make the filter unstable.
    reach = max(_largest(mcep[t : t + _BLOCK], weights[t : t + _BLOCK], alpha) for t in range(0, len(mcep), _BLOCK))
    if not reach <= _REACH * _MAX_PASSES:
        raise UtteranceError("its mel-cepstra are far beyond those of any sound")
    passes = max(1, math.ceil(reach / _REACH))
    pade = np.zeros((2, WIDTH), np.float32)  # the coefficients of F to F^order in N(F), and in N(-F)
    for n in range(1, _ORDER + 1):
        pade[0, n - 1] = math.comb(_ORDER, n) / math.perm(2 * _ORDER, n)
        pade[1, n - 1] = (-1) ** n * pade[0, n - 1]
    samples = np.array(excitation, np.float32)
    for _ in range(passes):
        _filter(samples, np.ascontiguousarray(weights / passes, np.float32), alpha, shift, pade)
    return samples


def _largest(mcep: np.ndarray, weights: np.ndarray, alpha: float) -> float:
    """The largest |F| at any frequency. F is log H less the gain b[0]."""
    real = melcepstrum.log_amplitude(mcep, alpha, 129) - weights[:, :1]
    return float(np.sqrt((real**2 + melcepstrum.phase(mcep, alpha, 129) ** 2).max()))


@kernel
def _filter(samples: np.ndarray, weights: np.ndarray, alpha: float, shift: int, pade: np.ndarray) -> None:
    frames, width = weights.shape
    sections = np.zeros((width, WIDTH), np.float32)  # the last output of each, for each power of F
    powers = np.zeros(WIDTH + 1, np.float32)  # the last sample of u, F u, F^2 u, ..., where u = x / N(-F)
    b = np.empty(width, np.float32)
    for n in range(len(samples)):
        place = min(max((n - shift // 2) / shift, 0.0), frames - 1.0)
        t = int(place)
        before, after, share = weights[t], weights[min(t + 1, frames - 1)], np.float32(place - t)
        for m in range(width):
            b[m] = before[m] + (after[m] - before[m]) * share
        old = lanes.load(sections, WIDTH)
        new = lanes.load(powers, 0) * (1 - alpha * alpha) + old * alpha
        lanes.store(sections, WIDTH, new)
        filtered = new * b[1]
        for m in range(2, width):
            own = lanes.load(sections, m * WIDTH)
            old, new = own, (old + own * alpha) - new * alpha
            lanes.store(sections, m * WIDTH, new)
            filtered += new * b[m]
        u = samples[n] * math.exp(b[0]) - lanes.total(filtered * lanes.load(pade, WIDTH))
        samples[n] = u + lanes.total(filtered * lanes.load(pade, 0))
        lanes.store(powers, 1, filtered)
        powers[0], powers[_ORDER] = u, 0  # the lanes beyond the order stay silent
