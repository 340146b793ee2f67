"""From parameters to speech: a sum of harmonics, and noise through the vocal tract."""

import numpy as np

from seqkit.errors import InputError, UtteranceError
from seqkit.io.audio import Wave, resample
from seqkit.io.wave_output import unclipped
from seqkit.tube import model
from seqkit.tube.model import BREATH, CEPSTRUM, DAMPING, FORMANT, PHASE, PITCH, RATE
from seqkit.tube.modulation import shared_terms
from seqkit.tube.parameters import MAX_F0, MIN_F0, Parameters
from seqkit.tube.spectra import (
    Overlap,
    cut,
    frame_sizes,
    frequencies,
    from_spectra,
    plan_band,
    times,
    to_spectra,
    window,
)

_BATCH = 256  # frames


def synthesize(
    parameters: Parameters,
    *,
    pitch_scale: float = 1.0,
    breath_scale: float = 1.0,
    keep_phase: bool = False,
    seed: int = 0,
) -> Wave:
    """Speech at the rate of the recording. It is scaled down if it would clip.

    `breath_scale` is a factor on the amplitude of the breath in voiced frames. With `keep_phase` the pulses fall where
    they were found, so the waveform follows the original; otherwise they follow from the pitch alone.
    """
    if keep_phase and pitch_scale != 1:
        raise InputError("the pulses cannot keep their places at another pitch; leave out --keep-phase")
    with np.errstate(over="ignore", invalid="ignore"):  # reported below
        voice = measured_voice(parameters) if keep_phase else _free_voice(parameters, pitch_scale)
        samples = voice + _breath(parameters, breath_scale, seed)
    if not np.abs(samples).max() < 2.0**60:
        raise UtteranceError("its gains or cepstra are far beyond those of any sound")
    return unclipped(resample(Wave(samples, RATE), parameters.rate))


def measured_voice(parameters: Parameters) -> np.ndarray:
    """The voice as it was fitted, with any shared modulation, at the model's rate."""
    centres, size, voice = _layout(parameters)
    lag = centres - parameters.times * RATE
    for at in _batches(len(centres)):
        batch = Parameters(parameters.frames[at])
        vectors, t = batch.vectors(), times(size) + lag[at, None]
        alpha = batch.amplitudes(vectors)
        angles = vectors[:, [PITCH]] * t
        frames = model.harmonic_sum(alpha, angles)
        if batch.frames["shared"].any():
            x = t / (batch.frames["length"][:, None].clip(1) * (RATE / 1000))
            frames = frames + np.einsum("ti,tin->tn", batch.frames["shared"], shared_terms(alpha, angles, x))
        voice.add(frames * window(size), centres[at], size)
    return voice.audio()


def _free_voice(parameters: Parameters, scale: float) -> np.ndarray:
    """All frames share one running phase, so that harmonics glide from one frame's amplitudes to the next's."""
    centres, size, voice = _layout(parameters)
    voiced = parameters.voiced
    if not voiced.any():
        return voice.audio()
    f0 = np.where(voiced, (parameters.f0 * scale).clip(MIN_F0, MAX_F0), 0)
    w0 = model.radians(np.interp(centres, centres[voiced], f0[voiced]))
    phases = np.append(0, np.cumsum(np.diff(centres) * (w0[1:] + w0[:-1]) / 2)) % (2 * np.pi)
    bends = np.pad(np.diff(w0) / np.diff(centres), 1)  # of the phase, before and after each centre
    t = times(size)
    for at in _batches(len(centres)):
        batch = Parameters(parameters.frames[at])
        bend = np.where(t < 0, bends[:-1][at, None], bends[1:][at, None])
        angles = phases[at, None] + t * (w0[at, None] + bend * t / 2)
        frames = model.harmonic_sum(_at_pitch(batch, f0[at]), angles)
        voice.add(frames * window(size), centres[at], size)
    return voice.audio()


def _at_pitch(parameters: Parameters, f0: np.ndarray) -> np.ndarray:
    """The harmonics of a pulse at time 0. The pulse is stretched with the period, and each frame keeps its power."""
    vectors, voiced = parameters.vectors(), f0 > 0
    vectors[:, PHASE] = 0
    before = parameters.amplitudes(vectors)
    ratio = f0[voiced] / parameters.f0[voiced]
    vectors[voiced, PITCH] *= ratio
    vectors[voiced, FORMANT : DAMPING + 1] += np.log(ratio)[:, None]
    after = parameters.amplitudes(vectors)
    return after * (np.linalg.norm(before, axis=1) / (np.linalg.norm(after, axis=1) + 1e-30))[:, None]


def _breath(parameters: Parameters, scale: float, seed: int) -> np.ndarray:
    centres, _, breath = _layout(parameters)
    band = plan_band(int(frame_sizes(np.zeros(1), parameters.shift * RATE)[0]), model.top_of(parameters.rate))
    noise = np.random.default_rng(seed).standard_normal(breath.length, np.float32)
    for at in _batches(len(centres)):
        batch = Parameters(parameters.frames[at])
        vectors = batch.vectors().astype(np.float32)
        levels = vectors[:, [BREATH]] + model.log_tract(vectors[:, CEPSTRUM:], frequencies(band))
        gains = np.exp(np.where(band.used, levels, -np.inf)) * np.where(batch.voiced, scale, 1)[:, None]
        spectra = to_spectra(cut(noise, centres[at], band.size), band) * gains[:, None].astype(np.float32)
        breath.add(from_spectra(spectra, band), centres[at], band.size)
    return breath.audio()


def _layout(parameters: Parameters) -> tuple[np.ndarray, int, Overlap]:
    """The centres, the size of frames that overlap by half, and room for as much audio as the frames covered."""
    centres = np.rint(parameters.times * RATE).astype(np.int64)
    half = int(parameters.shift * RATE + 0.5)
    return centres, 2 * half, Overlap(centres[-1] + max(centres[0], half // 2))


def _batches(frames: int) -> list[slice]:
    return [slice(first, first + _BATCH) for first in range(0, frames, _BATCH)]
