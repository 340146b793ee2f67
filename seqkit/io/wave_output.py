"""Where the audio that a command makes goes: a table, one WAV file, or a folder of them."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import IO, TypeVar

import numpy as np

from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.io.audio import EXTENSIONS, Wave
from seqkit.io.files import open_output, output_folder
from seqkit.io.guard import is_stream
from seqkit.io.tables import write_table
from seqkit.io.wav import encode_samples, encode_wav, wav_header
from seqkit.native.threads import ordered_map

T = TypeVar("T")

PEAK = 32000.0  # louder speech is scaled down to this
_HELD = 2**22  # bytes


class SpooledWave:
    """Audio that comes a piece at a time. When it grows long, it moves from memory to a temporary file."""

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self._file = tempfile.SpooledTemporaryFile(_HELD)  # noqa: SIM115 - `write` or `wave` closes it

    def extend(self, samples: np.ndarray) -> None:
        self._file.write(encode_samples(samples))

    def write(self, file: IO[bytes]) -> None:
        with self._file as spool:
            file.write(wav_header(spool.tell(), self.rate, 1))
            spool.seek(0)
            shutil.copyfileobj(spool, file)

    def wave(self) -> Wave:
        with self._file as spool:
            spool.seek(0)
            return Wave(np.frombuffer(spool.read(), "<i2").astype(np.float32), self.rate)


def unclipped(wave: Wave) -> Wave:
    peak = np.abs(wave.samples).max(initial=0)
    return Wave(wave.samples * (PEAK / peak), wave.rate) if peak > PEAK else wave


def is_one_wave(out: str) -> bool:
    return is_stream(out) or out.lower().endswith((".wav", ".wav.gz"))


@contextmanager
def write_waves(out: str) -> Iterator[Callable[[str, Wave | SpooledWave], None]]:
    """Gives `put(key, wave)`, for a table such as `ark:-`, one file `x.wav` or a stream, or a folder of KEY.wav."""
    if out.startswith(("ark:", "ark,", "scp:", "scp,")) or out.endswith((".ark", ".scp")):
        with write_table(out) as table:
            yield lambda key, wave: table.__setitem__(key, wave if isinstance(wave, Wave) else wave.wave())
    elif is_one_wave(out):
        held: list[Wave | SpooledWave] = []

        def hold(key: str, wave: Wave | SpooledWave) -> None:
            if held:
                raise InputError(f"{out} holds one utterance, and '{key}' is a second; name a folder instead")
            held.append(wave)

        yield hold
        if held:
            with open_output(out) as file:
                _write(held[0], file)
    elif os.path.isfile(out) or out.lower().endswith(EXTENSIONS):
        raise InputError(f"{out} is a file, but speech is written as WAV; name a folder, or a file that ends in .wav")
    else:

        def put(key: str, wave: Wave | SpooledWave) -> None:
            with create(key, ".wav") as file:
                _write(wave, file)

        with output_folder(out) as create:
            yield put


def write_each(speak: Callable[[T], Wave], entries: Iterable[tuple[str, T]], out: str, tally: Tally) -> None:
    """Turn each entry into speech, on the pool. One that raises `UtteranceError` is skipped."""

    def attempt(entry: tuple[str, T]) -> tuple[str, Wave | UtteranceError]:
        try:
            return entry[0], speak(entry[1])
        except UtteranceError as error:
            return entry[0], error

    with write_waves(out) as put, tally:
        for key, wave in ordered_map(attempt, entries):
            if isinstance(wave, UtteranceError):
                tally.skip(key, wave)
            else:
                put(key, wave)
                tally.done += 1


def _write(wave: Wave | SpooledWave, file: IO[bytes]) -> None:
    if isinstance(wave, Wave):
        file.write(encode_wav(*wave))
    else:
        wave.write(file)
