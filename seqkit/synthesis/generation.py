"""From the contexts of phones to vocoder parameters: durations, trajectories, and what counters their dullness."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from seqkit.errors import Progress, Tally
from seqkit.io.tables import write_table
from seqkit.native.threads import ordered_map
from seqkit.synthesis.corpus import Stretch
from seqkit.synthesis.labels import Labels
from seqkit.synthesis.melcepstrum import postfilter
from seqkit.synthesis.parameters import Parameters
from seqkit.synthesis.streams import STATES, Gaussians
from seqkit.synthesis.trajectories import Trajectory, masked, trajectory
from seqkit.synthesis.voice import ACOUSTIC, Voice

MAX_GAIN = 3.0  # a dimension that the model hardly follows would only be made to wobble
_MEASURED = 200  # stretches, for the global variance


class Controls(NamedTuple):
    rate: float = 1.0  # 2 is twice as fast
    pitch: float = 0.0  # semitones
    pitch_range: float = 1.0  # 0 is a monotone
    global_variance: float = 1.0  # 0 leaves the trajectories as they are, and 1 gives them the speaker's variance
    postfilter: float = 0.0
    temperature: float = 0.0  # 0 is the likeliest trajectory, and 1 a sample from their distribution
    seed: int = 0


def state_durations(voice: Voice, contexts: np.ndarray, seconds: np.ndarray | None = None) -> np.ndarray:
    """(phones, STATES) expected frames. `seconds`, (phones,), if given, fixes the length of each phone."""
    frames = voice.streams["duration"].gaussians(contexts).mean.reshape(-1, STATES).astype(np.float64)
    if seconds is not None:
        frames *= (seconds / voice.frame_seconds / frames.sum(axis=1))[:, None]
    return frames


def duration_errors(voice: Voice, timed: Iterable[Labels]) -> dict[str, float]:
    """How far the voice's lengths of phones are from those of labels with times. Pauses are left out."""
    parts = [np.empty(0)]
    for labels in timed:
        expected = state_durations(voice, labels.contexts).sum(axis=1) * voice.frame_seconds
        parts.append((expected - labels.seconds)[voice.is_speech(labels.contexts)])
    errors = np.concatenate(parts)
    count = max(len(errors), 1)
    rms, mean = np.sqrt(errors @ errors / count), np.abs(errors).sum() / count
    return {"phones": len(errors), "duration_rmse_ms": 1000 * float(rms), "duration_error_ms": 1000 * float(mean)}


def whole_frames(durations: np.ndarray) -> np.ndarray:
    """(states,) durations rounded so that errors do not add up. There is always a frame, but a state may have none."""
    ends = np.floor(durations.cumsum() + 0.5).astype(np.int64)
    ends[-1] = max(ends[-1], 1)
    return np.diff(ends, prepend=0)


def follow(gaussians: Gaussians, frames: np.ndarray, present: np.ndarray) -> tuple[Trajectory, np.ndarray, np.ndarray]:
    """The trajectories of states that last `frames`, with the means and precisions of each frame."""
    mean = gaussians.mean.repeat(frames, axis=0)
    precision = masked(np.exp(-gaussians.log_variance).repeat(frames, axis=0), present)
    return trajectory(mean, precision), mean, precision


def generate(voice: Voice, contexts: np.ndarray, durations: np.ndarray, controls: Controls = Controls()) -> Parameters:
    """The parameters of phones with these `contexts`, (phones, features), and `durations` from `state_durations`."""
    frames = whole_frames(durations / controls.rate)
    speech = voice.is_speech(contexts).repeat(STATES).repeat(frames)
    rng = np.random.default_rng([controls.seed, int(contexts.sum())]) if controls.temperature else None
    values = {}
    for name in ACOUSTIC:
        gaussians, present = voice.streams[name].gaussians(contexts), np.ones(len(speech), bool)
        if gaussians.presence is not None:
            voiced = present = (gaussians.presence[:, 0] > 0.5).repeat(frames)
        found = follow(gaussians, frames, present)[0]
        track = found.mean
        if name in voice.gain:
            gain = voice.gain[name] ** controls.global_variance * (controls.pitch_range if name == "pitch" else 1)
            centre = track[speech & present].mean(axis=0) if (speech & present).any() else track
            track = centre + gain * (track - centre)
        if rng:
            track = track + controls.temperature * found.deviation(rng.standard_normal(track.shape))
        values[name] = track.astype(np.float32)
    mcep = postfilter(values["spectrum"], voice.rate, controls.postfilter)
    log_f0 = values["pitch"][:, 0] + np.float32(controls.pitch * np.log(2) / 12)
    return Parameters(mcep, log_f0, voiced, values["aperiodicity"].clip(max=0), voice.rate, voice.shift)


def write_generated(
    voice: Voice,
    labels: Mapping[str, Labels],
    out: str,
    controls: Controls = Controls(),
    *,
    keep_times: bool = False,
    progress: Progress = iter,
) -> None:
    """Write each key's parameters to the table `out`. With `keep_times`, phones last as long as their labels say."""

    def matrix(given: Labels) -> np.ndarray:
        durations = state_durations(voice, given.contexts, given.seconds if keep_times else None)
        return generate(voice, given.contexts, durations, controls).matrix()

    with write_table(out) as table, Tally() as tally:
        for key, made in zip(progress(labels), ordered_map(matrix, labels.values()), strict=True):
            table[key] = made
            tally.done += 1


def with_global_variance(voice: Voice, corpus: list[Stretch]) -> Voice:
    """Find the gains that give generated utterances the variance of natural ones, dimension by dimension.

    The aim is that of Toda and Tokuda (2007), and scaling is the means of Silén and others (2012). Gains that are the
    same for all utterances leave a single word alone, which has less variance than a sentence.
    """
    names, plain = ("spectrum", "pitch"), dataclasses.replace(voice, gain={})

    def variances(natural: Stretch) -> np.ndarray:
        lengths = np.diff(natural.bounds)
        durations = state_durations(plain, natural.contexts, lengths * voice.frame_seconds)
        generated = natural._replace(parameters=generate(plain, natural.contexts, durations))
        speech = voice.is_speech(natural.contexts).repeat(lengths)
        return np.array([np.hstack([_variance(one, name, speech) for name in names]) for one in (natural, generated)])

    natural, generated = np.sum(list(ordered_map(variances, corpus[:: 1 + len(corpus) // _MEASURED])), axis=0)
    gain = np.sqrt(natural / np.maximum(generated, 1e-12)).clip(1, MAX_GAIN).astype(np.float32)
    return dataclasses.replace(voice, gain={"spectrum": gain[:-1], "pitch": gain[-1:]})


def _variance(stretch: Stretch, name: str, speech: np.ndarray) -> np.ndarray:
    values, present = stretch.static(name)
    return values[speech & present].var(axis=0) if (speech & present).any() else np.zeros(values.shape[1])
