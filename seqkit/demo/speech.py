"""A source-filter synthesiser: glottal pulses through a cascade of formants, and a band of noise beside it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkit.demo.language import PRONUNCIATIONS
from seqkit.demo.phones import PHONES
from seqkit.errors import InputError
from seqkit.io.audio import Wave, resample
from seqkit.io.ctm import Span
from seqkit.native import kernel

MIN_RATE, MAX_RATE = 8000, 48000

_RATE = 16000  # others are resampled from it: a cascade long enough for a wider band clicks when its formants move
_PAUSE_CHANCE = 0.12
_BANDWIDTHS = (70.0, 90.0, 130.0)  # Hz
_OPEN_QUOTIENT = 0.6
_GAIN = 2000.0


class Speaker(NamedTuple):
    pitch: float = 120.0  # Hz
    tract_length: float = 17.5  # cm; formants vary inversely with it
    tempo: float = 1.0  # above 1 is faster
    loudness: float = 1.0


class Utterance(NamedTuple):
    samples: np.ndarray  # int16
    rate: int
    words: list[Span]
    phones: list[Span]  # with SIL, so that they leave no gap
    f0: np.ndarray  # Hz in each millisecond; 0 where there is no voicing


class _Tracks(NamedTuple):
    """The controls, with a row for each millisecond."""

    f0: np.ndarray
    voicing: np.ndarray
    formants: np.ndarray  # (ms, 3)
    bandwidths: np.ndarray  # (ms, 3)
    hiss: np.ndarray
    band: np.ndarray  # (ms, 2)


def say(
    words: Sequence[str],
    speaker: Speaker = Speaker(),
    *,
    rate: int = 16000,
    seed: int | Sequence[int] = 0,
    noise: float = 10.0,
) -> Utterance:
    """Speak words of the demo's lexicon, in white noise of deviation `noise` on the 16-bit scale.

    The seed picks pronunciations, pauses, durations and intonation, alike at every rate.
    """
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"the synthesiser works at {MIN_RATE} to {MAX_RATE} Hz, not at {rate}")
    if unknown := [word for word in words if word not in PRONUNCIATIONS]:
        raise InputError(f"the synthesiser cannot say '{unknown[0]}'; it knows {' '.join(sorted(PRONUNCIATIONS))}")
    rng = np.random.default_rng(seed)
    phones, word_places = ["SIL"], list[tuple[str, int, int]]()
    for word in words:
        if word_places and rng.random() < _PAUSE_CHANCE:
            phones.append("SIL")
        chosen = PRONUNCIATIONS[word][rng.integers(len(PRONUNCIATIONS[word]))]
        word_places.append((word, len(phones), len(phones) + len(chosen)))
        phones += chosen
    phones.append("SIL")
    tracks, times = _plan(phones, speaker, rng)

    samples = np.empty(len(tracks.f0) * _RATE // 1000, np.float32)
    # A uniform tube resonates at odd multiples of c / 4L. All above the third stay put.
    higher = np.arange(7, _RATE / 2 / (quarter := 35000 / 4 / speaker.tract_length) - 0.5, 2) * quarter
    _render(tracks, higher, _RATE, rng.standard_normal(len(samples), np.float32), samples)
    samples = resample(Wave(samples, _RATE), rate).samples
    samples = _GAIN * speaker.loudness * samples + noise * rng.standard_normal(len(samples), np.float32)
    return Utterance(
        np.clip(np.rint(samples), -32768, 32767).astype(np.int16),
        rate,
        words=[Span(word, times[first], times[last]) for word, first, last in word_places],
        phones=list(map(Span, phones, times, times[1:])),
        f0=np.where(tracks.voicing > 0.05, tracks.f0, 0.0),
    )


def _plan(phones: list[str], speaker: Speaker, rng: np.random.Generator) -> tuple[_Tracks, list[float]]:
    """The controls, and the times in seconds of the phones' boundaries."""
    sizes = [len(PHONES[phone]) for phone in phones]
    targets = [target for phone in phones for target in PHONES[phone]]
    ms, formants, voicing, damping, hiss, band = (np.array(column, float) for column in zip(*targets, strict=True))
    ms = np.rint(ms * np.repeat(rng.lognormal(0, 0.15, len(phones)), sizes) / speaker.tempo).astype(int)
    scale, effort = 17.5 / speaker.tract_length, rng.lognormal(0, 0.12, len(ms))
    formants *= scale * rng.lognormal(0, 0.025, formants.shape)

    def track(values: np.ndarray, glide_ms: int) -> np.ndarray:
        """Hold each target, and move to the next in a straight line centred on their boundary."""
        held = np.repeat(values, ms, axis=0)
        sums = np.cumsum(held[np.clip(np.arange(-glide_ms // 2, len(held) + glide_ms // 2), 0, len(held) - 1)], axis=0)
        return (sums[glide_ms:] - sums[:-glide_ms]) / glide_ms

    t = np.arange(ms.sum()) / 1000
    accents = 0.06 * np.sin(2 * np.pi * (rng.uniform(1, 2) * t + rng.random()))
    tracks = _Tracks(
        f0=speaker.pitch * np.exp(0.1 - 0.2 * t / t[-1] + accents),
        voicing=track(voicing * effort, 10),
        formants=track(formants, 50),  # the tongue is slow, which is coarticulation
        bandwidths=track(np.outer(damping, _BANDWIDTHS), 20),
        hiss=track(hiss * effort, 6),
        band=track(band * np.sqrt(scale), 6),
    )
    return tracks, (np.cumsum([0, *ms])[np.cumsum([0, *sizes])] / 1000).tolist()


@kernel
def _render(tracks: _Tracks, higher: np.ndarray, rate: int, noise: np.ndarray, out: np.ndarray) -> None:
    # Resonators in the order that the voice passes them: highest first, as the low ones then damp any clicks.
    count = len(higher) + 3
    a, b, y1, y2 = np.zeros(count), np.zeros(count), np.zeros(count), np.zeros(count)
    for k in range(len(higher)):
        a[k], b[k] = _poles(higher[-1 - k], 0.07 * higher[-1 - k], rate)
    phase = hiss1 = hiss2 = 0.0
    for ms in range(len(tracks.f0)):
        for k in range(3):
            a[count - 1 - k], b[count - 1 - k] = _poles(tracks.formants[ms, k], tracks.bandwidths[ms, k], rate)
        hiss_a, hiss_b = _poles(tracks.band[ms, 0], tracks.band[ms, 1], rate)
        # This gain leaves white noise its variance.
        hiss_gain = tracks.hiss[ms] * np.sqrt((1 + hiss_b) * ((1 - hiss_b) ** 2 - hiss_a**2) / (1 - hiss_b))
        step = tracks.f0[ms] / rate
        for n in range(ms * rate // 1000, (ms + 1) * rate // 1000):
            # The lips radiate the flow's slope. A difference of flows also softens the closure, and so its aliases.
            x = tracks.voicing[ms] * (_flow((phase + step) % 1.0) - _flow(phase)) * _OPEN_QUOTIENT / step
            phase = (phase + step) % 1.0
            for k in range(count):
                x = (1 - a[k] - b[k]) * x + a[k] * y1[k] + b[k] * y2[k]
                y1[k], y2[k] = x, y1[k]
            hiss1, hiss2 = hiss_gain * noise[n] + hiss_a * hiss1 + hiss_b * hiss2, hiss1
            out[n] = x + hiss1
        for k in range(count):  # a decay into denormal numbers would be slow
            if abs(y1[k]) + abs(y2[k]) < 1e-30:
                y1[k] = y2[k] = 0.0


@kernel
def _poles(frequency: float, bandwidth: float, rate: int) -> tuple[float, float]:
    """a and b of the resonator y[n] = x[n] + a y[n - 1] + b y[n - 2]."""
    radius = np.exp(-np.pi * bandwidth / rate)
    return 2 * radius * np.cos(2 * np.pi * frequency / rate), -radius * radius


@kernel
def _flow(phase: float) -> float:
    """Air through the glottis at this point of a period: a cubic that rises slowly and ends abruptly."""
    t = min(phase / _OPEN_QUOTIENT, 1.0)
    return t * t * (1 - t)
