"""Reads a byte stream of unknown length and honesty: looks ahead, counts its place, and trusts no claimed size."""

import os
import re
import stat
from typing import IO

import numpy as np

from seqkit.errors import InputError

_AHEAD = 4096
_TRUSTED = 2**24  # bytes that are allocated on a header's word alone


class Cursor:
    def __init__(self, stream: IO[bytes], position: int = 0) -> None:
        self.stream = stream
        self.lines = 0  # newlines passed in text
        self._read = getattr(stream, "read1", stream.read)  # gives what a pipe has, without waiting for more
        self._buffer = b""
        self._at = 0
        self._origin = position  # of the buffer, in the stream

    @property
    def position(self) -> int:
        return self._origin + self._at

    def peek(self, count: int) -> bytes:
        """The next `count` bytes, or fewer at the end of the stream."""
        while len(self._buffer) - self._at < count and (more := self._read(_AHEAD)):
            self._origin += self._at
            self._buffer, self._at = self._buffer[self._at :] + more, 0
        return self._buffer[self._at : self._at + count]

    def take(self, count: int) -> bytes:
        """Exactly `count` bytes of a header."""
        data = self.peek(count)
        if len(data) < count:
            raise _cut_off(count, len(data))
        self._at += count
        return data

    def array(self, count: int) -> np.ndarray:
        """Exactly `count` bytes, as a new uint8 array."""
        held = min(count, len(self._buffer) - self._at)
        if count > _TRUSTED and (left := self._left_in_file()) is not None and held + left < count:
            raise _cut_off(count, held + left)
        data = np.empty(min(count, max(held, _TRUSTED)), np.uint8)
        data.data[:held] = self._buffer[self._at : self._at + held]
        self._at += held
        self._origin += count - held
        while held < count:
            if held == len(data):
                data.resize(min(count, 2 * held), refcheck=False)
            if not (got := self.stream.readinto(data.data[held:])):  # type: ignore[attr-defined]
                raise _cut_off(count, held)
            held += got
        return data

    def until(self, stop: re.Pattern[bytes], limit: float = np.inf) -> bytes:
        """The text before the first byte that `stop` matches, or the stream's end. It gives up after `limit` bytes."""
        text = b""
        pieces = []
        while not (match := stop.search(self._buffer, self._at)):
            pieces.append(self._buffer[self._at :])
            limit -= len(pieces[-1])
            self._origin += len(self._buffer)
            self._buffer, self._at = self._read(16 * _AHEAD) if limit > 0 else b"", 0
            if not self._buffer:
                break
        else:
            text, self._at = self._buffer[self._at : match.start()], match.start()
        if pieces:
            text = b"".join([*pieces, text])
        self.lines += text.count(b"\n")
        return text

    def rest(self) -> bytes:
        data = self._buffer[self._at :] + self.stream.read()
        self._origin, self._buffer, self._at = self.position + len(data), b"", 0
        return data

    def _left_in_file(self) -> int | None:
        file = getattr(self.stream, "raw", self.stream)
        if not hasattr(file, "closefd"):  # gzip and the like, whose size says nothing
            return None
        status = os.fstat(file.fileno())
        return max(status.st_size - self.stream.tell(), 0) if stat.S_ISREG(status.st_mode) else None


def _cut_off(wanted: int, found: int) -> InputError:
    return damaged(f"{wanted} more bytes should follow, but only {found} do")


def damaged(finding: str) -> InputError:
    return InputError(f"the data is cut off or damaged ({finding}); check the command that wrote it, or copy it again")
