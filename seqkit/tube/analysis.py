"""From a recording to its parameters and its parts, a stretch at a time on all threads."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from seqkit.errors import UtteranceError
from seqkit.features import nccf
from seqkit.features.checks import check_audio
from seqkit.features.framing import Stretch, plan_framing, stretches
from seqkit.features.matrices import kernel_input
from seqkit.io.audio import Wave, resample
from seqkit.native.threads import ordered_map
from seqkit.tube.channel import Channel, Poll
from seqkit.tube.decomposition import decompose, enhance
from seqkit.tube.model import RATE, top_of
from seqkit.tube.options import MIN_RATE, Request, TubeOptions
from seqkit.tube.parameters import Parameters
from seqkit.tube.signal import Signal, backgrounds
from seqkit.tube.spectra import without_rumble
from seqkit.tube.tracking import track

_STRETCH = 10.0  # seconds that are analysed at once
_CONTEXT = 2.0  # seconds on each side of them, in which pauses and loudness are measured too
_OVERLAP = 0.15  # seconds on each side that are fitted too, so that the path does not break


class Analysis(NamedTuple):
    parameters: Parameters
    parts: dict[str, np.ndarray]  # audio by the names of `Request.parts`, at the rate of the recording


class _Heard(NamedTuple):
    """A stretch at the model's rate, with a frame for all of it."""

    signal: Signal
    removable: np.ndarray  # the noise that enhancement takes out
    centres: np.ndarray  # (frames,) in samples, with fractions
    candidates: nccf.Candidates
    f0: np.ndarray  # (frames,) by correlation alone
    before: int  # frames before the stretch's first


class _Task(NamedTuple):
    stretch: Stretch
    heard: _Heard | None  # if that was needed to find the channel
    channel: Channel
    own: slice  # the samples whose parts it gives


def analyze(wave: Wave, options: TubeOptions = TubeOptions(), request: Request = Request()) -> Analysis:
    """Fit one recording, on the 16-bit scale. Raises `UtteranceError` if it is shorter than a frame."""
    samples, rate = resample(wave, options.sample_frequency or wave.rate)
    pieces = list(analyze_blocks([samples], replace(options, sample_frequency=rate), request, wave.rate))
    parts = {name: np.concatenate([piece.parts[name] for piece in pieces]) for name in request.parts}
    return Analysis(Parameters(np.concatenate([piece.parameters.frames for piece in pieces])), parts)


def analyze_blocks(
    blocks: Iterable[np.ndarray], options: TubeOptions, request: Request, original_rate: int
) -> Iterator[Analysis]:
    """The same in consecutive pieces, for blocks of audio at `options.sample_frequency`. Memory stays bounded."""
    if (rate := min(original_rate, options.sample_frequency or 0)) < MIN_RATE:
        raise UtteranceError(f"the model needs audio of {MIN_RATE} Hz or more, not {rate} Hz")
    top = top_of(rate)
    return ordered_map(lambda task: _analyze(task, options, request, top), _tasks(blocks, options, request, top))


def _tasks(blocks: Iterable[np.ndarray], options: TubeOptions, request: Request, top: float) -> Iterator[_Task]:
    """The first stretches settle the channel for all that follow."""
    framing, rate = plan_framing(options), options.sample_frequency or 0
    parts = stretches(framing, blocks, int(_STRETCH * rate) // framing.shift, int(_CONTEXT * rate))
    poll, begun = Poll(request.polarity), False
    for stretch, following in pairwise(chain(parts, [None])):
        assert stretch is not None
        heard = None
        if not poll.closed:
            heard = _hear(stretch, options, top)
            poll.ask(heard.signal, np.rint(heard.centres).astype(np.int64), heard.f0)
        end = stretch.start + stretch.frames * framing.shift if following else None
        yield _Task(stretch, heard, poll.leader, slice(stretch.start if begun else 0, end))
        begun = True
    if not begun:
        raise UtteranceError(f"the audio is empty or shorter than one frame ({options.frame_length:g} ms)")


def _hear(stretch: Stretch, options: TubeOptions, top: float) -> _Heard:
    framing, rate = plan_framing(options), options.sample_frequency or 0
    check_audio(stretch.samples)
    samples = without_rumble(resample(Wave(kernel_input(stretch.samples), rate), RATE).samples)
    centre = stretch.start + framing.length // 2
    before = centre // framing.shift + 1
    after = max(stretch.frames, (len(stretch.samples) - centre) // framing.shift + 2)
    centres = (centre + framing.shift * np.arange(-before, after)) * (RATE / rate)
    whole = np.rint(centres).astype(np.int64)
    correlations = nccf.correlate(replace(options, sample_frequency=RATE), samples, whole)
    found = nccf.candidates(correlations, options.frame_shift)
    f0 = found.f0[np.arange(len(whole)), nccf.choose(found, options.frame_shift)]
    noise, removable = backgrounds(samples, whole, f0 > 0, top)
    return _Heard(Signal(samples, top, noise), removable, centres, found, f0, before)


def _analyze(task: _Task, options: TubeOptions, request: Request, top: float) -> Analysis:
    stretch, framing, rate = task.stretch, plan_framing(options), options.sample_frequency or 0
    heard = task.heard or _hear(stretch, options, top)
    signal, shift = heard.signal._replace(samples=task.channel.undo(heard.signal.samples)), framing.shift * RATE / rate
    overlap = int((_OVERLAP * rate + framing.length / 2) / framing.shift)
    fitted = slice(max(0, heard.before - overlap), heard.before + stretch.frames + overlap)
    centres, found = heard.centres[fitted], nccf.Candidates(*(field[fitted] for field in heard.candidates))
    best = track(signal, centres, found, shift)
    frames, voice = decompose(
        signal, best, request.modulation, with_audio=bool({"voiced", "breath"} & {*request.parts})
    )
    sounds = {} if voice is None else {"voiced": voice}
    if "enhanced" in request.parts:
        sounds["enhanced"] = enhance(signal._replace(noise=heard.removable), best, request.modulation)

    frames = frames[heard.before - fitted.start :][: stretch.frames]
    frames["polarity"], frames["lead"] = task.channel
    frames["timing"] = (rate, framing.shift, framing.first + framing.length // 2)
    parts = {}
    for name, sound in sounds.items():
        restored = resample(Wave(np.append(task.channel.apply(sound), np.zeros(4, np.float32)), RATE), rate).samples
        parts[name] = restored[: len(stretch.samples)][task.own]
    if "breath" in request.parts:
        parts["breath"] = stretch.samples[task.own] - parts["voiced"]
    return Analysis(Parameters(frames), {name: parts[name] for name in request.parts})
