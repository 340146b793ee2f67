"""From audio to features of any kind, or of several side by side. All see the same frames, a stretch at a time."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import numpy as np

from seqkit.errors import InputError, UtteranceError
from seqkit.features.checks import check_audio
from seqkit.features.framing import Stretch, count_frames, plan_framing, stretches
from seqkit.features.matrices import kernel_input
from seqkit.features.mel import mel_features, plan_mel
from seqkit.features.options import (
    FrameOptions,
    MelOptions,
    Options,
    PitchOptions,
    StraightOptions,
    TrackedOptions,
)

_STRETCH = 30  # seconds that are analysed at once
_MARGIN = 0.5  # seconds on each side of them, for the pitch trackers
_LOWEST_TRACKED_RATE = 4000  # Hz


def compute_features(audio: np.ndarray | Iterable[np.ndarray], options: Options, key: str = "") -> np.ndarray:
    """The features that `options` describe, (frames, options.dim) float32.

    `audio` is (samples,) on the 16-bit scale at `options.sample_frequency`, or consecutive blocks of that, which give
    the same result. Dither follows from `options.seed` and `key`. Raises `UtteranceError` if there is no frame.
    """
    return compute_warped(audio, options, (), key)[0]


def compute_warped(
    audio: np.ndarray | Iterable[np.ndarray], options: Options, warps: Sequence[float], key: str = ""
) -> np.ndarray:
    """The same with each of `warps` for `vtln_warp`, (warps, frames, options.dim). F0 and spectra are found once.

    Streams without a filterbank are the same under every warp. No `warps` stands for the options' own.
    """
    warps = tuple(map(float, warps))
    check_options(options, warps)
    first = options.streams[0]
    framing, rate = plan_framing(first), first.sample_frequency or 0
    size = max(1, _STRETCH * rate // framing.shift)
    parts: list[list[np.ndarray]] = [[] for _ in options.streams]
    for stretch in stretches(framing, _blocks(audio, first, key), size, int(_MARGIN * rate)):
        tracks: dict[tuple, np.ndarray] = {}
        for stream, done in zip(options.streams, parts, strict=True):
            done.append(_analyse(stream, stretch, warps, tracks))
            check_audio(done[-1], np.inf)  # features are fewer to check than samples, and show the same fault
    if not parts[0]:
        raise UtteranceError(f"the audio is empty or shorter than one frame ({first.frame_length:g} ms)")
    columns = [_joined(stream, parts.pop(0), len(warps) or 1, key) for stream in options.streams]
    return columns[0] if len(columns) == 1 else np.concatenate(columns, axis=2)


def is_framewise(options: Options) -> bool:
    """Whether each frame's features follow from its own samples alone."""
    first = options.streams[0]
    return first.snip_edges and not first.dither and not any(isinstance(s, TrackedOptions) for s in options.streams)


def compute_together(clips: Sequence[np.ndarray], options: Options) -> list[np.ndarray]:
    """`compute_features` of each clip, for options that are framewise. One that is too short has no frames.

    The clips are laid end to end, each from the start of a frame, and analysed as one recording.
    """
    framing = plan_framing(options.streams[0])
    firsts = [0, *accumulate(-(-len(clip) // framing.shift) for clip in clips)]
    joined = np.zeros(firsts[-1] * framing.shift + framing.length, np.float32)
    for first, clip in zip(firsts, clips, strict=False):
        joined.data[first * framing.shift :][: len(clip)] = clip.data  # unlike numpy's copy, this keeps the GIL
    frames = compute_features(joined, options)
    return [frames[first:][: count_frames(framing, len(clip))] for first, clip in zip(firsts, clips, strict=False)]


def check_options(options: Options, warps: tuple[float, ...] = ()) -> None:
    """Raise `InputError` if the options do not fit together at their sample rate."""
    for stream in options.streams:
        if isinstance(stream, TrackedOptions) and 0 < (stream.sample_frequency or 0) < _LOWEST_TRACKED_RATE:
            raise InputError(f"{stream.kind} features need audio of {_LOWEST_TRACKED_RATE} Hz or more")
        if isinstance(stream, MelOptions):
            plan_mel(stream, warps or (stream.vtln_warp,))
        else:
            plan_framing(stream)


def _random(options: FrameOptions, key: str) -> "np.random.Generator":
    return np.random.default_rng([options.seed, zlib.crc32(key.encode(errors="surrogateescape"))])


def _blocks(audio: np.ndarray | Iterable[np.ndarray], options: FrameOptions, key: str) -> Iterator[np.ndarray]:
    random = _random(options, key) if options.dither else None
    for block in [audio] if isinstance(audio, np.ndarray) else audio:
        if block.ndim != 1:
            raise InputError(f"the audio has shape {block.shape}; give one channel")
        yield block + options.dither * random.standard_normal(block.shape, np.float32) if random else block


def _analyse(
    options: FrameOptions, stretch: Stretch, warps: tuple[float, ...], tracks: dict[tuple, np.ndarray]
) -> np.ndarray:
    """(warps or 1, frames, columns). Streams that ask for the same F0 track share it through `tracks`."""
    stretch = stretch._replace(samples=kernel_input(stretch.samples))
    if isinstance(options, MelOptions):
        plan = plan_mel(options, warps or (options.vtln_warp,))
    if not isinstance(options, TrackedOptions):
        return mel_features(plan, stretch)
    from seqkit.features import pitch, straight

    if (settings := (options.tracker, options.min_f0, options.max_f0)) not in tracks:
        check_audio(stretch.samples)
        tracks[settings] = pitch.track(options, stretch)
    if not isinstance(options, StraightOptions):
        return tracks[settings][None]
    if isinstance(options, MelOptions):
        return straight.straight_features(options, plan, stretch, tracks[settings][:, 1])
    return straight.straight_spectra(options, stretch, tracks[settings][:, 1])[None]


def _joined(options: FrameOptions, parts: list[np.ndarray], warps: int, key: str) -> np.ndarray:
    whole = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
    if isinstance(options, PitchOptions) and options.normalize:
        from seqkit.features.pitch import normalized

        whole = normalized(whole[0], options, _random(options, key))[None]
    return whole if len(whole) == warps else whole.repeat(warps, axis=0)
