"""The parameters of a frame, their prior, and the harmonics that they stand for.

With z = exp(-j w) at w = d w0, harmonic d has the complex amplitude

    alpha[d] = a (1 - rho) (1 - z) G H exp(-j d phi)
    G = 1 / ((1 - 2 r cos(theta) / z + r^2 / z^2) (1 - rho z))        r = exp(-B), rho = exp(-T)
    H = exp(sum of c[n] u^n)                                          u = (z - WARP) / (1 - WARP z)

G is the glottis, whose pair of poles is anti-causal, and H the vocal tract, of minimum phase. That difference is what
lets phase tell them apart. Breath is white noise of deviation b through H.
"""

from typing import NamedTuple

import numpy as np

from seqkit.features.allpass import warped
from seqkit.features.complex_lanes import over, phasor, power_series, times
from seqkit.native import kernel, lanes
from seqkit.native.lanes import WIDTH

RATE = 16000  # Hz; audio is resampled to it
TOP = 7600.0  # Hz: the model ends here
ORDER = 26
WARP = 0.42  # gives the mel scale at this rate
MAX_HARMONICS = 192  # enough for 40 Hz

# Places in a vector of parameters: ln b, w0, phi, ln theta, ln B, ln T, ln a, c[1..ORDER]. Angles are in radians.
BREATH, PITCH, PHASE, FORMANT, DAMPING, TILT, VOICE, CEPSTRUM = range(8)
SIZE = CEPSTRUM + ORDER

_DEVIATIONS = np.array([100, 1, 100, 0.3, 0.4, 0.7, 100, *(2 / np.arange(1, ORDER + 1))])
PRECISIONS = _DEVIATIONS**-2
_USUAL_TILT = 3000.0  # Hz


class Harmonics(NamedTuple):
    """Room for those of one frame, as rows of real and of imaginary parts."""

    numbers: np.ndarray  # (MAX_HARMONICS,) 1, 2, 3...
    alpha: np.ndarray  # (2, MAX_HARMONICS)
    slopes: np.ndarray  # (SIZE, 2, MAX_HARMONICS) the derivative of ln alpha by each parameter


def new_harmonics() -> Harmonics:
    numbers = np.arange(1, MAX_HARMONICS + 1, dtype=np.float32)
    slopes = lanes.zeros(SIZE, 2, MAX_HARMONICS)
    slopes[VOICE, 0], slopes[PHASE, 1] = 1, -numbers
    return Harmonics(numbers, lanes.zeros(2, MAX_HARMONICS), slopes)


def top_of(rate: int) -> float:
    """Where the model ends for audio at this rate, in Hz."""
    return TOP * min(rate, RATE) / RATE


def radians(hertz: np.ndarray | float) -> np.ndarray:
    return np.multiply(hertz, 2 * np.pi / RATE, dtype=np.float64)


def hertz(radians: np.ndarray) -> np.ndarray:
    return radians * (RATE / (2 * np.pi))


def prior_means(f0: np.ndarray) -> np.ndarray:
    """(frames, SIZE) for these pitches in Hz, or 0 for no voice. The glottal formant is expected near the pitch."""
    means, voiced = np.zeros((len(f0), SIZE)), f0 > 0
    w0 = radians(f0[voiced])
    means[voiced, PITCH], means[voiced, FORMANT], means[voiced, DAMPING] = w0, np.log(w0), np.log(w0 / 2)
    means[voiced, TILT] = np.log(radians(_USUAL_TILT))
    return means


def count_harmonics(f0: np.ndarray, top: float = TOP) -> np.ndarray:
    """How many lie under `top` Hz; none where `f0` is 0."""
    return np.minimum(top / np.where(f0 > 0, f0, np.inf), MAX_HARMONICS).astype(np.int64)


def log_tract(cepstra: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """ln |H|, (..., frequencies), of cepstra (..., ORDER) at frequencies in Hz."""
    return cepstra @ np.cos(np.outer(np.arange(1, ORDER + 1), warped(radians(frequencies), WARP)), dtype=cepstra.dtype)


def amplitudes(vectors: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """alpha, (frames, most harmonics) complex, of parameters (frames, SIZE). It is 0 past each frame's count."""
    counts = counts.clip(0, MAX_HARMONICS)
    out = np.zeros((len(counts), counts.max(initial=0)), np.complex64)
    _amplitudes(np.array(vectors, np.float64, order="C").reshape(len(counts), SIZE), counts, new_harmonics(), out)
    return out


def harmonic_sum(alpha: np.ndarray, angles: np.ndarray, decays: np.ndarray | float = 0.0) -> np.ndarray:
    """The sum over d of Re(alpha[d] exp(d (j angle - decay))), (frames, samples) like `angles`."""
    frames, samples = angles.shape
    exponents = np.zeros((frames, 2, -(-samples // WIDTH) * WIDTH), np.float32)
    exponents[:, 0, :samples], exponents[:, 1, :samples] = -decays, angles
    coefficients = np.empty((frames, 2, alpha.shape[1]), np.float32)
    coefficients[:, 0], coefficients[:, 1] = alpha.real, alpha.imag
    _harmonic_sum(coefficients, exponents)
    return exponents[:, 0, :samples]


@kernel
def fill_harmonics(p: np.ndarray, count: int, harmonics: Harmonics) -> None:
    """alpha and its slopes, for the first `count` harmonics of the parameters `p`."""
    theta, damping, tilt = np.exp(p[FORMANT]), np.exp(p[DAMPING]), np.exp(p[TILT])
    r, rho = np.exp(-damping), np.exp(-tilt)
    linear, slopes = 2 * r * np.cos(theta), harmonics.slopes
    by_formant = -2 * r * theta * np.sin(theta)
    for at in range(0, count, WIDTH):
        # Spare lanes repeat the last harmonic, so that they stay finite.
        d = 0.0 - lanes.maximum(0.0 - lanes.load(harmonics.numbers, at), lanes.fill(-1.0 * count))
        ahead = phasor(d * p[PITCH])  # 1 / z
        z, twice = (ahead[0], 0.0 - ahead[1]), times(ahead, ahead)
        lips = 1.0 - z[0], ahead[1]
        pair = 1.0 - ahead[0] * linear + twice[0] * (r * r), twice[1] * (r * r) - ahead[1] * linear
        pole = 1.0 - z[0] * rho, ahead[1] * rho

        u = power = over((z[0] - WARP, z[1]), (1.0 - z[0] * WARP, ahead[1] * WARP))
        level, angle = lanes.fill(p[VOICE]), d * -p[PHASE]
        bend = lanes.fill(0.0), lanes.fill(0.0)  # the sum of n c[n] u^n
        for n in range(ORDER):
            c = p[CEPSTRUM + n]
            _put(slopes, CEPSTRUM + n, at, power[0], power[1])
            level, angle = level + power[0] * c, angle + power[1] * c
            bend = bend[0] + power[0] * (c * (n + 1)), bend[1] + power[1] * (c * (n + 1))
            power = times(power, u)
        alpha, gain = times(over(lips, times(pair, pole)), phasor(angle)), lanes.exp(level) * (1 - rho)
        _put(harmonics.alpha, 0, at, alpha[0] * gain, alpha[1] * gain)

        of_formant, of_lips, of_pole = over(ahead, pair), over(z, lips), over(z, pole)
        of_pair = times(of_formant, (ahead[0] * (2 * r * r) - linear, ahead[1] * (2 * r * r)))
        stretch = (1 - WARP**2) / (1 + WARP**2 - z[0] * (2 * WARP))  # of the warped axis
        real = of_lips[0] - of_pair[0] - of_pole[0] * rho - bend[0] * stretch
        imaginary = of_lips[1] - of_pair[1] - of_pole[1] * rho - bend[1] * stretch
        _put(slopes, PITCH, at, 0.0 - imaginary * d, real * d)
        _put(slopes, FORMANT, at, of_formant[0] * by_formant, of_formant[1] * by_formant)
        _put(slopes, DAMPING, at, of_pair[0] * damping, of_pair[1] * damping)
        _put(slopes, TILT, at, (1 / (1 - rho) - of_pole[0]) * (rho * tilt), of_pole[1] * -(rho * tilt))


@kernel
def _put(rows: np.ndarray, row: int, at: int, real: lanes.Lanes, imaginary: lanes.Lanes) -> None:
    lanes.store(rows, 2 * row * MAX_HARMONICS + at, real)
    lanes.store(rows, (2 * row + 1) * MAX_HARMONICS + at, imaginary)


@kernel
def _amplitudes(vectors: np.ndarray, counts: np.ndarray, harmonics: Harmonics, out: np.ndarray) -> None:
    for t in range(len(counts)):
        fill_harmonics(vectors[t], counts[t], harmonics)
        for d in range(counts[t]):
            out[t, d] = complex(harmonics.alpha[0, d], harmonics.alpha[1, d])


@kernel
def _harmonic_sum(coefficients: np.ndarray, exponents: np.ndarray) -> None:
    """The sums take the place of the exponents' real parts."""
    frames, _, samples = exponents.shape
    for t in range(frames):
        own, count = coefficients[t], coefficients.shape[2]
        while count and own[0, count - 1] == 0 and own[1, count - 1] == 0:
            count -= 1
        for at in range(2 * t * samples, (2 * t + 1) * samples, WIDTH):
            size, turn = lanes.exp(lanes.load(exponents, at)), phasor(lanes.load(exponents, at + samples))
            lanes.store(exponents, at, power_series(own, count, (turn[0] * size, turn[1] * size)))
