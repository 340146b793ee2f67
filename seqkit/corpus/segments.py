"""The audio of one utterance: a whole recording, or a segment of one."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError, UtteranceError
from seqkit.io.audio import AudioInfo, Recording, Wave

MAX_OVERSHOOT = 0.5  # seconds that a segment may run past its recording, as rounded times do
_MAX_KEPT = 2**28  # samples (1 GB) held for segments that are still to come


def can_seek(value: str) -> bool:
    """Whether a part of this wav.scp value can be read exactly, and without decoding all that comes before."""
    return not value.lower().endswith(("|", ".gz", ".mp3", ".ogg", ".opus"))


class Segment(NamedTuple):
    recording: str
    start: float  # seconds
    end: float | None  # None for the end of the recording
    channel: int | None = None
    where: str = ""  # file:line

    def __str__(self) -> str:
        channel = "" if self.channel is None else f" {self.channel}"
        return f"{self.recording} {self.start} {-1 if self.end is None else self.end}{channel}"

    def seconds(self, recording: AudioInfo) -> float:
        """Its length within the recording. Raises `UtteranceError` if it lies too far outside."""
        length = recording.samples / recording.rate
        end = length if self.end is None else self.end
        if self.start >= length or end > length + MAX_OVERSHOOT:
            raise UtteranceError(
                f"{self.where}: it runs from {self.start:g} to {end:g} s, but '{self.recording}' ends at {length:.3f} s"
            )
        return min(end, length) - self.start


class AudioEntry(NamedTuple):
    """Plain values only, so an entry can be sent to another process. Any thread may read it."""

    key: str
    where: str  # the line of wav.scp
    value: str
    segment: Segment | None = None
    readers: int = 1  # the entries that share this recording

    def read(self, channel: int | None = None) -> Wave:
        """One channel of the utterance. A channel that its segment names comes before the one asked for."""
        with self._located():
            if self.segment is None:
                return Recording.at(self.value).read(channel)
            _, start, end, own_channel, _ = self.segment
            channel = channel if own_channel is None else own_channel
            if can_seek(self.value):
                recording = Recording.at(self.value)
                self.segment.seconds(recording.info())
                return recording.read(channel, start, end)
            samples, rate = decoded.take(self.value, channel, self.readers)
            self.segment.seconds(AudioInfo(rate, 1, len(samples)))
            last = None if end is None else int(end * rate + 0.5)
            return Wave(np.array(samples[int(start * rate + 0.5) : last]), rate)

    def info(self) -> AudioInfo:
        """The header of the whole recording."""
        with self._located():
            return Recording.at(self.value).info()

    def rate(self) -> int:
        with self._located():
            return Recording.at(self.value).rate()

    @contextmanager
    def _located(self) -> Iterator[None]:
        try:
            yield
        except UtteranceError:
            raise
        except InputError as error:
            name = self.segment.recording if self.segment else self.key
            raise InputError(f"{self.where}: '{name}': {error}") from None


class _Kept:
    def __init__(self, readers: int) -> None:
        self.readers = readers
        self.lock = threading.Lock()
        self.wave: Wave | None = None


class _Decoded:
    """Recordings that can only be read from their start, each kept until its last segment has been cut."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._kept: dict[tuple[str, int | None], _Kept] = {}  # the most recently used last

    def take(self, value: str, channel: int | None, readers: int) -> Wave:
        with self._lock:
            kept = self._kept.pop((value, channel), None) or _Kept(readers)
            while kept.wave is None and sum(len(k.wave.samples) for k in self._kept.values() if k.wave) > _MAX_KEPT:
                del self._kept[next(iter(self._kept))]
            kept.readers -= 1
            if kept.readers > 0:
                self._kept[value, channel] = kept
        with kept.lock:
            if kept.wave is None:
                kept.wave = Recording.at(value).read(channel)
            return kept.wave

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()


decoded = _Decoded()
