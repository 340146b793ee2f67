"""The WAV container. We find the samples ourselves: libsndfile is slow to import, and trusts a streamed header."""

import re
import struct
from typing import IO, NamedTuple

import numpy as np

from seqkit.errors import InputError, log

# (format tag, bytes a sample) to libsndfile's name
_ENCODINGS = {
    (1, 1): "PCM_U8",
    (1, 2): "PCM_16",
    (1, 3): "PCM_24",
    (1, 4): "PCM_32",
    (3, 4): "FLOAT",
    (3, 8): "DOUBLE",
    (6, 1): "ALAW",
    (7, 1): "ULAW",
}
_EXTENSIBLE = 0xFFFE
_METADATA = re.compile(rb"LIST|id3 |ID3 |cue ")
_MAX_CHUNKS = 1000


class Layout(NamedTuple):
    rate: int
    channels: int
    encoding: str
    block: int  # bytes for one sample of every channel
    start: int  # the file position of the first sample
    samples: int


def is_placeholder(size: int) -> bool:
    """Whether a length is one of those that programs write into a pipe, where they cannot go back to mend it."""
    return size == 0 or 0x7FFF0000 <= size <= 0x80000024 or size >= 0xFFFF0000


def find_samples(file: IO[bytes], *, piped: bool) -> Layout | None:
    """Walk the chunks from the file's position. None if this is not WAV with samples of a fixed width.

    The length in the header of a `piped` file is an estimate, so falling short of it is no damage.
    """
    origin = file.tell()
    head = file.read(12)
    if head[:4] != b"RIFF" or head[8:] != b"WAVE":
        return None
    at, end, form = origin + 12, file.seek(0, 2), b""
    for _ in range(_MAX_CHUNKS):
        file.seek(at)
        chunk = file.read(48)
        size = int.from_bytes(chunk[4:8], "little")
        at += 8
        if len(chunk) < 8 or chunk[:4] == b"data":
            break
        if chunk[:4] == b"fmt ":
            form = chunk[8 : 8 + size]
        at += size + size % 2
    if len(chunk) < 8 or chunk[:4] != b"data" or len(form) < 16:
        raise InputError("its WAV header is cut off or damaged; copy the file again")
    tag, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", form)
    if tag == _EXTENSIBLE:
        tag = int.from_bytes(form[24:26], "little")
    width = (bits + 7) // 8
    if (tag, width) not in _ENCODINGS:
        return None
    if not channels or not 0 < rate < 2**24:
        raise InputError(f"its WAV header is damaged ({channels} channels at {rate} Hz); copy the file again")
    if size == 0 and origin > 0:
        pass  # an empty clip in an archive: what follows is the next entry
    elif is_placeholder(size) or (piped and size > end - at):
        size = _before_metadata(file, at, end) - at
    elif size > end - at:
        raise InputError(f"it is cut off, with {end - at} of its {size} bytes of samples; copy the file again")
    return Layout(rate, channels, _ENCODINGS[tag, width], channels * width, at, size // (channels * width))


def _before_metadata(file: IO[bytes], start: int, end: int) -> int:
    """Where samples of unknown length end: before any tags that run exactly to the end of the file."""
    start = file.seek(max(start, end - 2**16))
    tail = file.read()
    stop = len(tail)
    for at in reversed([match.start() for match in _METADATA.finditer(tail)]):
        size = int.from_bytes(tail[at + 4 : at + 8], "little")
        if stop - (at + 8 + size) in (0, size % 2):
            stop = at
    return start + stop


def encode_wav(samples: np.ndarray, rate: int) -> bytes:
    """A 16-bit WAV file of (samples,) or (samples, channels) on the 16-bit scale. Kaldi reads no other width."""
    data = encode_samples(samples)
    return wav_header(len(data), rate, samples.shape[1] if samples.ndim == 2 else 1) + data


def encode_samples(samples: np.ndarray) -> bytes:
    if not np.isfinite(samples).all():
        raise InputError("the audio to be written holds NaN or infinity")
    rounded = np.rint(samples)
    if clipped := np.count_nonzero(np.abs(rounded) > 32768):
        log.warning("%d samples lay outside the 16-bit range and were clipped", clipped)
    return rounded.clip(-32768, 32767).astype("<i2").tobytes()


def wav_header(size: int, rate: int, channels: int) -> bytes:
    """What goes before `size` bytes from `encode_samples`."""
    if size >= 0x7FFF0000:
        raise InputError("the audio is too long for a WAV file (2 GB); cut it into parts")
    form = struct.pack("<IHHIIHH", 16, 1, channels, rate, 2 * channels * rate, 2 * channels, 16)
    return b"RIFF%bWAVEfmt %bdata%b" % (struct.pack("<I", 36 + size), form, struct.pack("<I", size))
