"""Audio in any container, told by its content, as float32 on the 16-bit scale."""

import io
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np

from seqkit.errors import InputError, log
from seqkit.io.files import AnyPath, display_name, open_input, open_output
from seqkit.io.pipes import command_output
from seqkit.io.scp import locate
from seqkit.io.wav import Layout, encode_wav, find_samples

EXTENSIONS: tuple[str, ...] = (
    ".wav",
    ".wave",
    ".flac",
    ".sph",
    ".nist",
    ".wv1",
    ".wv2",
    ".ogg",
    ".opus",
    ".mp3",
    ".m4a",
)
EXTENSIONS += (".aif", ".aiff", ".aifc", ".au", ".caf", ".w64", ".rf64")
_BLOCK = 2**20  # samples decoded at a time, so that a false length in a header allocates nothing
_told: dict[tuple, object] = {}


class Wave(NamedTuple):
    samples: np.ndarray  # (samples,) one channel, float32 on the 16-bit scale
    rate: int  # Hz


class AudioInfo(NamedTuple):
    rate: int  # Hz
    channels: int
    samples: int  # in each channel


def read_audio(value: str, *, channel: int | None = None, start: float = 0.0, end: float | None = None) -> Wave:
    """One channel of a `wav.scp` value: a path, `archive:offset` or `command |`. Threads may call it at once.

    `start` and `end` are in seconds, rounded to the nearest sample and held within the recording.
    """
    return Recording.at(value).read(channel, start, end)


def audio_info(value: str) -> AudioInfo:
    """The rate and size of a `wav.scp` value, from its header where that can be trusted. A command is run."""
    return Recording.at(value).info()


def resample(wave: Wave, rate: int) -> Wave:
    if rate == wave.rate:
        return wave
    import soxr

    return Wave(soxr.resample(np.ascontiguousarray(wave.samples, np.float32), wave.rate, rate), rate)


def write_wav(path: AnyPath, wave: Wave) -> None:
    """Write 16-bit WAV, rounding the samples."""
    with open_output(path) as file:
        file.write(encode_wav(wave.samples, wave.rate))


class Recording(NamedTuple):
    """Audio that is not yet decoded. `Recording(path)` takes the path as it is, and never runs it."""

    name: str  # the file's path, unless `data` is given
    offset: int = 0
    data: bytes | None = None
    piped: bool = False

    @staticmethod
    def at(value: AnyPath) -> "Recording":
        """The recording that a `wav.scp` value names. A command is run now, once, however often it is read."""
        source, offset, part = locate(os.fspath(value))
        if part:
            raise InputError(f"{value}: a range cannot cut audio; list the parts in a data directory's `segments`")
        if source.endswith("|"):
            return Recording(f"the output of `{source}`", data=command_output(source), piped=True)
        return Recording(source, offset or 0)

    def read(self, channel: int | None = None, start: float = 0.0, end: float | None = None) -> Wave:
        samples, rate = self.decode(start, end)
        channels = samples.shape[1]
        if channel is None and channels > 1:
            mine = object()  # each command has a log handler of its own, and is told once
            if _told.setdefault(tuple(log.handlers), mine) is mine:
                log.warning(
                    "%s has %d channels; using channel 0 of all such audio (see --channel)", self.name, channels
                )
        if not 0 <= (channel or 0) < channels:
            raise InputError(f"{self.name} has no channel {channel}: it has {channels}, counted from 0")
        return Wave(np.ascontiguousarray(samples[:, channel or 0], np.float32), rate)

    def decode(self, start: float = 0.0, end: float | None = None) -> tuple[np.ndarray, int]:
        """(samples, channels) on the 16-bit scale, as int16 or float32, and the rate."""
        with self._open() as (file, layout):
            if layout is None:
                with _sound_file(file, self.name) as sound:
                    first, count = _span(start, end, sound.samplerate, sound.frames)
                    return _decode(sound, first, count), sound.samplerate
            return self._wav_samples(file, layout, *_span(start, end, layout.rate, layout.samples)), layout.rate

    def blocks(self) -> Iterator[tuple[np.ndarray, int]]:
        """`decode` from start to end, a few megabytes at a time, in any container."""
        with self._open() as (file, layout):
            if layout is None:
                with _sound_file(file, self.name) as sound:
                    yield from ((block, sound.samplerate) for block in _decoded_blocks(sound, 0, sound.frames))
                return
            for first in range(0, layout.samples, size := _BLOCK // layout.channels):
                yield self._wav_samples(file, layout, first, min(size, layout.samples - first)), layout.rate

    def _wav_samples(self, file: IO[bytes], layout: Layout, first: int, count: int) -> np.ndarray:
        file.seek(layout.start + first * layout.block)
        data = file.read(count * layout.block)
        if layout.encoding == "PCM_16":
            return np.frombuffer(data, "<i2").reshape(-1, layout.channels)
        raw = {"format": "RAW", "subtype": layout.encoding, "endian": "LITTLE", "channels": layout.channels}
        with _sound_file(io.BytesIO(data), self.name, samplerate=layout.rate, **raw) as sound:
            return _decode(sound, 0, count)

    def rate(self) -> int:
        """In Hz. Unlike `info`, which must decode an MP3 file to learn its length, this reads only the header."""
        with self._open() as (file, layout):
            if layout:
                return layout.rate
            with _sound_file(file, self.name) as sound:
                return sound.samplerate

    def info(self) -> AudioInfo:
        with self._open() as (file, layout):
            if layout:
                return AudioInfo(layout.rate, layout.channels, layout.samples)
            with _sound_file(file, self.name) as sound:
                samples = sound.frames if _length_known(sound) else len(_decode(sound, 0, sound.frames))
                return AudioInfo(sound.samplerate, sound.channels, samples)

    @contextmanager
    def _open(self) -> Iterator[tuple[IO[bytes], Layout | None]]:
        name = display_name(self.name)
        try:
            with open_input(self.name) if self.data is None else io.BytesIO(self.data) as file:
                piped = self.data is None and not (hasattr(file, "raw") and file.seekable())
                source = io.BytesIO(file.read()) if piped else file
                source.seek(self.offset)
                try:
                    layout = find_samples(source, piped=piped or self.piped)
                    if self.offset and not layout:
                        raise InputError(f"no WAV file starts at byte {self.offset}; is this a table of audio?")
                    yield source, layout
                except InputError as error:
                    raise InputError(f"{name}: {error}") from None
        except OSError as error:
            advice = "; if this is a command, end it with |" if name.endswith(" -") else ""
            raise InputError(f"{name}: {error.strerror or error}{advice}") from None


def _span(start: float, end: float | None, rate: int, samples: int) -> tuple[int, int]:
    """The first sample and the number of samples between two times."""
    first, last = (int(min(max(time * rate + 0.5, 0), samples)) for time in (start, np.inf if end is None else end))
    return first, max(last - first, 0)


@contextmanager
def _sound_file(file: IO[bytes], name: str, **raw: Any) -> Iterator[Any]:
    import soundfile

    class Sound(soundfile.SoundFile):
        def seekable(self) -> bool:
            return False  # else soundfile seeks after every read, which fails at the end of a streamed FLAC

    file.seek(0)
    head = b"" if raw else file.read(1024)
    if not head and not raw:
        raise InputError("it is empty, without even a header")
    sphere = head.startswith(b"NIST_1A")
    if sphere and b"shorten" in head:
        path = shlex.quote(name) if hasattr(file, "raw") else "FILE"
        raise InputError(
            "it is SPHERE compressed with shorten, which seqkit cannot decode. In wav.scp, write "
            f"`KEY sph2pipe -f wav {path} |` or `KEY ffmpeg -v error -i {path} -f wav - |`"
        )
    file.seek(0)
    if real := hasattr(file, "raw"):
        os.lseek(file.fileno(), 0, os.SEEK_SET)
    try:
        # libsndfile closes a descriptor that it cannot read, whatever it is told, so it gets its own.
        with Sound(os.dup(file.fileno()) if real else file, **raw) as sound:
            claimed = re.search(rb"sample_count -i (\d+)", head) if sphere else None
            if claimed and int(claimed[1]) > sound.frames and int(claimed[1]) != sound.frames * sound.channels:
                raise InputError(
                    f"it is cut off, with {sound.frames} of {int(claimed[1])} samples; copy the file again"
                )
            yield sound
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"it is damaged, or not audio that seqkit reads ({error.error_string.rstrip('.')}). "
            "For another format, write `KEY ffmpeg -v error -i FILE -f wav - |` in wav.scp"
        ) from None


def _length_known(sound: Any) -> bool:
    return sound.frames < 2**62 and sound.format != "MP3"


def _decode(sound: Any, first: int, count: int) -> np.ndarray:
    return np.concatenate([np.empty((0, sound.channels), np.float32), *_decoded_blocks(sound, first, count)])


def _decoded_blocks(sound: Any, first: int, count: int) -> Iterator[np.ndarray]:
    if first and count:
        sound.seek(first)
    left = count
    while left and len(block := sound.read(min(left, _BLOCK // sound.channels), "float32", always_2d=True)):
        if not (np.abs(block) < 2**40).all():
            raise InputError("its samples hold NaN, infinity or absurd values; check the program that wrote it")
        block *= 32768
        left -= len(block)
        yield block
    if left and _length_known(sound):
        raise InputError(f"it is cut off, with {first + count - left} of {sound.frames} samples; copy the file again")
