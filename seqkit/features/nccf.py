"""Our pitch tracker: peaks of the normalised cross-correlation (Talkin, 1995), joined by Boersma's (1993) costs."""

import functools
from typing import NamedTuple

import numpy as np

from seqkit.features.options import TrackedOptions
from seqkit.native import kernel, lanes
from seqkit.native.lanes import WIDTH

_LOW_CUT, _HIGH_CUT = 50.0, 1000.0  # Hz: above rumble, and below where harmonics grow irregular
_WINDOW = 0.020  # seconds
_KNOCK = 100  # ms: so much of the loudest sound may be no speech
_CANDIDATES = 8  # of a frame; the first stands for "unvoiced"
# Scores and costs, on the scale of a correlation and for steps of 10 ms.
VOICING = 0.45  # the score of "unvoiced"
_QUIET = 0.03  # below this share of the loud frames' amplitude, that score rises
_OCTAVE = 0.04  # favours the period over its multiples
_JUMP = 0.5  # for each octave between frames
_SWITCH = 0.2  # between voiced and unvoiced


class Correlations(NamedTuple):
    values: np.ndarray  # (frames, longest + 2) float32, from -1 to 1, by lag in samples
    amplitude: np.ndarray  # (frames,)
    rate: float  # Hz, of those samples
    shortest: float  # lags
    longest: float


class Candidates(NamedTuple):
    """Those of each frame. The first stands for "unvoiced", and spare places have the score -inf."""

    f0: np.ndarray  # (frames, candidates) Hz
    scores: np.ndarray  # (frames, candidates)


def correlate(options: TrackedOptions, samples: np.ndarray, centres: np.ndarray) -> Correlations:
    """How like its neighbourhood, on both sides, the audio around each of the `centres` is."""
    rate = options.sample_frequency or 0
    high = max(_HIGH_CUT, 1.5 * options.max_f0)
    step = max(1, int(rate / (4 * high)))
    low_rate, taps = rate / step, _low_pass(high / rate)
    longest, window = low_rate / options.min_f0, round(_WINDOW * low_rate)
    lags, pad = int(longest) + 3, int(longest) + window + 2 * WIDTH
    low = np.zeros(len(samples) // step + 2 * pad, np.float32)
    _decimate(np.pad(samples, len(taps) // 2, "edge"), taps, step, 1 - 2 * np.pi * _LOW_CUT / low_rate, low[pad:-pad])
    values, amplitude = np.empty((len(centres), lags), np.float32), np.empty(len(centres))
    _correlate(low, centres.clip(0, len(samples)) // step + pad - window // 2, window, values, amplitude)
    return Correlations(values, amplitude, low_rate, low_rate / options.max_f0, longest)


def best_path(correlations: Correlations, frame_shift: float) -> np.ndarray:
    """F0 in Hz, or 0 where there is no voicing, (frames,). `frame_shift` is in ms."""
    found = candidates(correlations, frame_shift)
    return found.f0[np.arange(len(found.f0)), choose(found, frame_shift)]


def candidates(correlations: Correlations, frame_shift: float) -> Candidates:
    """The highest peaks of each frame."""
    frames, amplitude = len(correlations.values), correlations.amplitude
    octaves, scores = np.zeros((frames, _CANDIDATES)), np.full((frames, _CANDIDATES), -np.inf)
    loud = np.sort(amplitude)[-1 - min(int(_KNOCK / frame_shift), frames // 4)]
    scores[:, 0] = VOICING + 2 * np.maximum(0.0, 1 - amplitude / (_QUIET * loud))
    _find_peaks(correlations, octaves, scores)
    f0 = correlations.rate / correlations.longest * np.exp2(octaves)
    f0[:, 0] = 0
    return Candidates(f0, scores)


def choose(found: Candidates, frame_shift: float) -> np.ndarray:
    """Each frame's candidate on the best path, (frames,)."""
    path = np.empty(len(found.f0), np.int64)
    _viterbi(np.log2(found.f0.clip(1)), np.array(found.scores, np.float64, order="C"), 10 / frame_shift, path)
    return path


def voicing(correlations: Correlations, f0: np.ndarray) -> np.ndarray:
    """The correlation at the period of each F0, or where that is 0 the highest at any period; (frames,), 0 to 1."""
    out = np.empty(len(f0))
    _voicing(correlations, f0.astype(np.float64), out)
    return out


@functools.lru_cache(maxsize=16)
def _low_pass(cycles: float) -> np.ndarray:
    """A windowed sinc with its cut at `cycles` a sample, whose length is a multiple of `WIDTH`."""
    length = WIDTH * int(np.ceil(3 / cycles / WIDTH))
    taps = np.sinc(2 * cycles * (np.arange(length) - (length - 1) / 2)) * np.hanning(length + 2)[1:-1]
    return (taps / taps.sum()).astype(np.float32)


@kernel
def _decimate(samples: np.ndarray, taps: np.ndarray, step: int, pole: float, out: np.ndarray) -> None:
    """Every `step`th output of the filter `taps`, then through two high-pass filters of one pole."""
    last = once = twice = 0.0
    for n in range(len(out)):
        total = lanes.fill(0.0)
        for i in range(0, len(taps), WIDTH):
            total += lanes.load(samples, n * step + i) * lanes.load(taps, i)
        value = lanes.total(total)
        # The constant keeps silence from decaying into denormal numbers, which are slow.
        change = (value - last if n else 0.0) + (pole - 1) * once + 1e-12
        last, once, twice = value, once + change, pole * twice + change + 1e-12
        out[n] = twice


@kernel
def _correlate(samples: np.ndarray, starts: np.ndarray, window: int, out: np.ndarray, amplitude: np.ndarray) -> None:
    reach = out.shape[1] - 1
    both = np.empty(2 * reach + WIDTH, np.float32)  # lags from -reach to reach
    for t in range(len(starts)):
        own = samples[starts[t] : starts[t] + window]
        energy = 1e-3  # far under the rounding of 16-bit audio
        for sample in own:
            energy += sample * sample
        amplitude[t] = np.sqrt(energy)
        for first in range(0, 2 * reach + 1, WIDTH):
            product, other_energy = lanes.fill(0.0), lanes.fill(1e-3)
            for i in range(window):
                other = lanes.load(samples, starts[t] - reach + first + i)
                product += other * own[i]
                other_energy += other * other
            lanes.store(both, first, product * lanes.exp(lanes.log(other_energy) * -0.5) / amplitude[t])
        for lag in range(reach + 1):
            out[t, lag] = (both[reach - lag] + both[reach + lag]) / 2


@kernel
def _viterbi(octaves: np.ndarray, scores: np.ndarray, weight: float, path: np.ndarray) -> None:
    frames, states = scores.shape
    came_from = np.zeros((frames, states), np.uint8)
    for t in range(1, frames):
        for now in range(states):
            best = -np.inf
            for before in range(states):
                cost = _JUMP * abs(octaves[t, now] - octaves[t - 1, before])
                if now == 0 or before == 0:
                    cost = _SWITCH if now != before else 0.0
                if scores[t - 1, before] - weight * cost > best:
                    best, came_from[t, now] = scores[t - 1, before] - weight * cost, before
            scores[t, now] += best
    state = scores[-1].argmax()
    for t in range(frames - 1, -1, -1):
        path[t] = state
        state = np.int64(came_from[t, state])


@kernel
def _find_peaks(correlations: Correlations, octaves: np.ndarray, scores: np.ndarray) -> None:
    """Put each frame's best peaks after its first candidate, as octaves above the lowest F0."""
    for t in range(len(scores)):
        values = correlations.values[t]
        for lag in range(1, len(values) - 1):
            left, middle, right = values[lag - 1], values[lag], values[lag + 1]
            if middle > VOICING / 2 and middle > left and middle >= right:
                offset = 0.5 * (right - left) / ((middle - left) + (middle - right))  # the top of a parabola
                if correlations.shortest <= lag + offset <= correlations.longest:
                    octave = np.log2(correlations.longest / (lag + offset))
                    score = middle + 0.25 * (right - left) * offset + _OCTAVE * octave
                    worst = 1 + scores[t, 1:].argmin()
                    if score > scores[t, worst]:
                        octaves[t, worst], scores[t, worst] = octave, score


@kernel
def _voicing(correlations: Correlations, f0: np.ndarray, out: np.ndarray) -> None:
    for t in range(len(f0)):
        values = correlations.values[t]
        if f0[t] > 0:
            period = min(max(correlations.rate / f0[t], correlations.shortest), correlations.longest)
            lag = int(period + 0.5)
            left, middle, right, x = values[lag - 1], values[lag], values[lag + 1], period - lag
            value = middle + x / 2 * (right - left + x * (left + right - 2 * middle))
        else:
            value = values[int(correlations.shortest) + 1 : -2].max()
        out[t] = min(max(value, 0.0), 1.0)
