"""Where frames lie in the audio, and how they are windowed. Kernels take sixteen frames at a time, one in each lane."""

import functools
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.features.options import FrameOptions
from seqkit.native import kernel, lanes
from seqkit.native.lanes import WIDTH, Lanes


class Framing(NamedTuple):
    """Frame t holds the samples from `first + t * shift`, `length` of them. Beyond its ends the audio is mirrored."""

    length: int
    shift: int
    first: int
    snip_edges: bool
    remove_dc_offset: bool
    preemphasis: float
    window: np.ndarray  # (length,) float32


class Stretch(NamedTuple):
    """Consecutive frames, and the audio around them."""

    samples: np.ndarray  # float32
    start: int  # of the first frame; below 0 if it begins before the audio
    frames: int


@functools.lru_cache(maxsize=64)
def plan_framing(options: FrameOptions) -> Framing:
    if (rate := options.sample_frequency) is None:
        raise InputError("the options need a sample_frequency")
    # Rounded as Kaldi rounds, so that both find the same frames at any rate.
    length, shift = (int(rate * 0.001 * float(np.float32(ms))) for ms in (options.frame_length, options.frame_shift))
    if length < 4 or shift < 1:
        raise InputError(
            f"at {rate} Hz a frame has {length} samples and a step {shift}; --frame-length and --frame-shift are in ms"
        )
    first = 0 if options.snip_edges else shift // 2 - length // 2
    preemphasis, window = float(options.preemphasis_coefficient), _window(options, length).astype(np.float32)
    return Framing(length, shift, first, options.snip_edges, options.remove_dc_offset, preemphasis, window)


def _window(options: FrameOptions, length: int) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, length)
    hann, constant = 0.5 - 0.5 * np.cos(angle), options.blackman_coeff
    return {
        "povey": hann**0.85,
        "hamming": 0.08 + 0.92 * hann,
        "hanning": hann,
        "rectangular": np.ones(length),
        "sine": np.sin(angle / 2),
        "blackman": constant - 0.5 * np.cos(angle) + (0.5 - constant) * np.cos(2 * angle),
    }[options.window_type]


def count_frames(framing: Framing, samples: int) -> int:
    if framing.snip_edges:
        return max(0, (samples - framing.length) // framing.shift + 1)
    return (samples + framing.shift // 2) // framing.shift


def stretches(framing: Framing, blocks: Iterable[np.ndarray], size: int, margin: int) -> Iterator[Stretch]:
    """Regroup consecutive blocks of audio, `size` frames at a time, with `margin` samples on each side of those.

    The stretches are the same wherever the blocks were cut.
    """
    held, dropped, done = np.empty(0, np.float32), 0, 0
    margin = max(margin, framing.length)  # what is mirrored at the end
    for block in chain(blocks, [None]):
        if block is not None:
            held = np.concatenate([held, block]) if len(held) else block
        total = dropped + len(held)
        while frames := min(size, count_frames(framing, total) - done):
            start = framing.first + done * framing.shift
            begin, end = max(0, start - margin), start + size * framing.shift + framing.length + margin
            if block is not None and end > total:
                break
            yield Stretch(held[begin - dropped : end - dropped], start - begin, frames)
            done += frames
        spent = min(max(0, framing.first + done * framing.shift - margin - dropped), len(held))
        held, dropped = held[spent:], dropped + spent


@kernel
def new_tile(framing: Framing) -> np.ndarray:
    """Room for the audio of sixteen frames, folded so that a column holds one shift of it.

    Sample n of all the frames then lies side by side, from row n % shift and column n // shift, and what the frames
    share is moved only once.
    """
    return np.empty((min(framing.shift, framing.length), WIDTH + (framing.length - 1) // framing.shift), np.float32)


@kernel
def fill_tile(framing: Framing, samples: np.ndarray, start: int, tile: np.ndarray) -> None:
    rows, columns = tile.shape
    for column in range(columns):
        begin = start + column * framing.shift
        if begin >= 0 and begin + rows <= len(samples):
            part, target = samples[begin : begin + rows], np.uint64(column)
            for row in range(np.uint64(rows)):
                tile[row, target] = part[row]
        else:
            for row in range(rows):
                at = (begin + row) % (2 * len(samples))
                tile[row, column] = samples[min(at, 2 * len(samples) - 1 - at)]


@kernel
def window_frames(framing: Framing, tile: np.ndarray, places: np.ndarray, out: np.ndarray, raw_energy: bool) -> Lanes:
    """Put sample n of the tile's frames, centred, pre-emphasised and windowed, at `out[places[n]]`. Returns energy."""
    length, shift, columns = framing.length, framing.shift, tile.shape[1]
    mean = lanes.fill(0.0)
    if framing.remove_dc_offset:
        for column in range(columns - WIDTH + 1):
            for row in range(min(shift, length - column * shift)):
                mean += lanes.load(tile, row * columns + column)
        mean /= length
    energy, previous = lanes.fill(0.0), lanes.load(tile, 0) - mean
    for column in range(columns - WIDTH + 1):
        window, where = framing.window[column * shift :], places[column * shift :]
        for row in range(min(shift, len(window))):
            sample = lanes.load(tile, row * columns + column) - mean
            windowed = (sample - previous * framing.preemphasis) * window[row]
            lanes.store(out, where[row], windowed)
            measured = sample if raw_energy else windowed
            energy += measured * measured
            previous = sample
    return energy
