"""The raw features of all the recordings, end to end in one temporary file, so that memory does not grow with them."""

import functools
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import IO, NamedTuple

import numpy as np

from seqkit.corpus.documents import Document
from seqkit.corpus.segments import AudioEntry
from seqkit.errors import InputError, Tally
from seqkit.features.framing import plan_framing
from seqkit.features.streams import compute_warped
from seqkit.frontend.extraction import HIGHEST_RATE, RateTooLow, batches, resampled, too_low
from seqkit.frontend.inputs import FeatureSet
from seqkit.frontend.source import FeatureSource
from seqkit.frontend.warped_source import warp_model_of
from seqkit.frontend.warping import Voices
from seqkit.io.audio import Recording
from seqkit.native.threads import ordered_map

MIX = -1  # in place of a channel: the mean of all


class Sound(NamedTuple):
    """One recording."""

    seconds: float
    tracks: dict[int, range]  # the rows of each channel that may be needed


class Tape:
    """Any thread may add to it and read from it."""

    def __init__(self, file: IO[bytes], source: FeatureSource) -> None:
        self.source, self.shift = source, source.frame_shift
        self.offset = 0.0  # the time of the edge before frame 0. An edge lies midway between the centres of two frames
        if source.options:
            framing = plan_framing(first := source.options.streams[0])
            self.offset = (framing.first + (framing.length - framing.shift) / 2) / (first.sample_frequency or 1)
        self._file, self._rows, self._lock = file, 0, threading.Lock()

    def add(self, matrix: np.ndarray) -> range:
        with self._lock:
            self._file.write(np.ascontiguousarray(matrix, np.float32).data)
            self._file.flush()
            self._rows += len(matrix)
            return range(self._rows - len(matrix), self._rows)

    def __getitem__(self, rows: range) -> np.ndarray:
        """(rows, source.dim) float32."""
        width = 4 * self.source.dim
        data = os.pread(self._file.fileno(), len(rows) * width, rows.start * width)
        return np.frombuffer(data, np.float32).reshape(-1, self.source.dim)

    def frame_at(self, seconds: float) -> int:
        """The nearest edge."""
        return max(round((seconds - self.offset) / self.shift), 0)

    def near_speech(self, raw: np.ndarray, margin: float = 0.4) -> np.ndarray:
        """(frames,) bool: within `margin` seconds of a loud frame. A mean should not depend on long pauses."""
        low, high = percentiles(raw[:, 0], 0.05, 0.98)
        loud, reach = np.append(0, np.cumsum(raw[:, 0] >= (low + high) / 2)), round(margin / self.shift)
        frame = np.arange(len(raw))
        return loud[np.minimum(frame + reach + 1, len(raw))] > loud[np.maximum(frame - reach, 0)]


def percentiles(values: np.ndarray, *shares: float) -> list[float]:
    """For each share from 0 to 1, the value that so many of `values` lie under."""
    ordered = np.sort(values)
    return [float(ordered[int(share * (len(ordered) - 1))]) for share in shares]


def lowest_rate(documents: Sequence[Document]) -> int:
    """Of the recordings that can be read, and at most `HIGHEST_RATE`."""

    def rate(document: Document) -> int:
        with suppress(InputError):  # it is reported when its features are made
            return Recording.at(document.audio).rate()
        return HIGHEST_RATE

    return min(HIGHEST_RATE, *ordered_map(rate, documents))


def record(
    tape: Tape, documents: Sequence[Document], tally: Tally, *, channel: int | None, allow_upsample: bool
) -> Iterator[tuple[Document, Sound]]:
    """Put the audio of each document on the tape. One that cannot be read goes to `tally.skip`."""
    entries = [AudioEntry(document.name, document.audio, document.audio) for document in documents]
    by_name, vtln = {document.name: document for document in documents}, warp_model_of(tape.source)
    warps = Voices(entries, None, channel or 0, allow_upsample).warps(vtln) if vtln else {}

    def attempt(entry: AudioEntry) -> Sound | InputError:
        try:
            warp = [warps[entry.key]] if warps else []
            return _sound(tape, by_name[entry.key], channel, allow_upsample, warp)
        except RateTooLow:
            raise
        except InputError as error:
            return error

    results = ordered_map(lambda batch: list(map(attempt, batch)), batches(entries))  # type: ignore[arg-type]
    for document, result in zip(documents, chain.from_iterable(results), strict=True):
        if isinstance(result, Sound):
            yield document, result
        else:
            tally.skip(document.name, result)


def copy_features(tape: Tape, documents: Sequence[Document], stored: FeatureSet) -> Iterator[tuple[Document, Sound]]:
    """`record` for a data directory whose features cannot be made again from its audio."""
    number = {key: i for i, key in enumerate(stored.keys)}
    for document in documents:
        if document.name in number:
            rows = tape.add(stored.raw(number[document.name]))
            yield document, Sound(len(rows) * tape.shift + 2 * tape.offset, {0: rows})


def _sound(tape: Tape, document: Document, chosen: int | None, allow_upsample: bool, warp: list[float]) -> Sound:
    recording, options = Recording.at(document.audio), tape.source.options
    assert options is not None and options.sample_frequency
    target, samples, channels, rate, alike = options.sample_frequency, 0, 1, 1, True

    def blocks(channel: int) -> Iterator[np.ndarray]:
        nonlocal samples, channels, rate, alike
        samples = 0
        for block, rate in recording.blocks():
            samples, channels = samples + len(block), block.shape[1]
            if rate < target and not allow_upsample:
                raise too_low(recording.name, document.name, rate, target)
            if channel >= channels:
                raise InputError(f"{recording.name} has no channel {channel}: it has {channels}, counted from 0")
            alike = alike and (channels == 1 or bool((block == block[:, :1]).all()))
            yield block.mean(axis=1, dtype=np.float32) if channel == MIX else block[:, channel].astype(np.float32)

    @functools.cache
    def track(channel: int) -> range:
        stream = blocks(channel)
        stream = chain([next(stream, np.empty(0, np.float32))], stream)  # the first block tells the rate
        audio = resampled(stream, rate, target) if samples and rate != target else stream
        return tape.add(compute_warped(audio, options, warp, document.name)[0])

    named = {chosen if passage.channel is None else passage.channel for passage in document.passages}
    tracks = {channel: track(channel) for channel in sorted(channel or 0 for channel in named)}
    if None in named and not alike:
        # A transcript without tiers may have a speaker in each channel.
        mixed = [MIX] if len({passage.tier for passage in document.passages}) == 1 else []
        tracks |= {channel: track(channel) for channel in [*range(channels), *mixed]}
    return Sound(samples / rate, tracks)
