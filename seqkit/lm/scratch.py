"""Queues and a sorter of int32 rows that stay in memory while an allowance lasts, and go to disk after that."""

import tempfile
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.lm.sorting import sort_into_bins


class Scratch(ExitStack):
    """What the queues of one job share. Its files have no names, so not even a killed job leaves any behind."""

    def __init__(self, allowance: int, folder: str | None = None) -> None:
        super().__init__()
        self.allowance = allowance  # bytes
        self.held = 0
        self.folder = folder


class _Spilled(NamedTuple):
    offset: int
    shape: tuple[int, ...]


_Ticket = np.ndarray | _Spilled


class _Shelf:
    """Keeps arrays, in memory or in one file. All are kept before the first is read."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch = scratch
        self._file: IO[bytes] | None = None
        self._spilled = 0

    def keep(self, rows: np.ndarray) -> _Ticket:
        scratch = self._scratch
        if scratch.held + rows.nbytes <= scratch.allowance:
            scratch.held += rows.nbytes
            return rows if rows.base is None else rows.copy()  # a view would keep its whole base alive
        try:
            if self._file is None:
                self._file = scratch.enter_context(tempfile.TemporaryFile(dir=scratch.folder))  # noqa: SIM115
            offset = self._file.tell()
            self._file.write(rows.data)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"cannot write temporary files in {scratch.folder or tempfile.gettempdir()}: {error.strerror}. "
                "Name a folder with room by --temp-dir, or raise --memory."
            ) from None
        self._spilled += 1
        return _Spilled(offset, rows.shape)

    def copy(self, ticket: _Ticket, start: int, out: np.ndarray) -> None:
        """Fill `out` with an array's rows from `start` on."""
        if isinstance(ticket, np.ndarray):
            out[:] = ticket[start : start + len(out)]
        elif self._file:
            self._file.seek(ticket.offset + start * out.strides[0])
            self._file.readinto(out.data)  # type: ignore[attr-defined]

    def drop(self, ticket: _Ticket) -> None:
        if isinstance(ticket, np.ndarray):
            self._scratch.held -= ticket.nbytes
        elif self._file:
            self._spilled -= 1
            if not self._spilled:
                self._file.close()


class Queue:
    """First in, first out. It is filled and then emptied: block by block, or by `take`."""

    def __init__(self, scratch: Scratch) -> None:
        self._shelf = _Shelf(scratch)
        self._tickets: deque[_Ticket] = deque()
        self._rest = np.empty(0, np.int32)

    def put(self, rows: np.ndarray) -> None:
        if len(rows):
            self._tickets.append(self._shelf.keep(rows))

    def __iter__(self) -> Iterator[np.ndarray]:
        while self._tickets:
            rows = ticket = self._tickets.popleft()
            if not isinstance(rows, np.ndarray):
                self._shelf.copy(ticket, 0, rows := np.empty(ticket.shape, np.int32))
            self._shelf.drop(ticket)
            yield rows

    def take(self, count: int) -> np.ndarray:
        """The next `count` numbers of a queue of vectors."""
        parts = [self._rest[:count]]
        while count > len(self._rest):
            count -= len(self._rest)
            self._rest = next(iter(self))
            parts.append(self._rest[:count])
        self._rest = self._rest[count:]
        return np.concatenate(parts)


class Partition(NamedTuple):
    """Runs of word ids. Each is a single word, or its words have at most two blocks of rows between them."""

    first_word: np.ndarray  # (parts + 1,)
    part_of: np.ndarray  # (words,) int32
    rank: np.ndarray  # (words,) int32: a word's place in its part
    block: int  # rows

    @classmethod
    def of(cls, frequencies: np.ndarray, block: int) -> "Partition":
        frequent = frequencies > block
        starts = np.diff((np.cumsum(frequencies) - frequencies) // block, prepend=-1).astype(bool) | frequent
        first_word, part_of = np.flatnonzero(starts), np.cumsum(starts, dtype=np.int32) - 1
        rank = np.arange(len(starts)) - first_word[part_of]
        return cls(np.append(first_word, len(starts)), part_of, rank.astype(np.int32), block)


class Sorter:
    """A stable sort by the word in one column: each block is dealt into parts, and each part is sorted in memory."""

    def __init__(self, scratch: Scratch, partition: Partition, column: int) -> None:
        self._shelf, self._partition, self._column = _Shelf(scratch), partition, column
        self._tickets: list[_Ticket] = []
        self._ends: list[np.ndarray] = []  # where each part ends in each block

    def put(self, rows: np.ndarray) -> None:
        if len(rows):
            parts, dealt = len(self._partition.first_word) - 1, np.empty_like(rows)
            self._ends.append(
                sort_into_bins(rows, self._column, self._partition.part_of, parts, dealt).astype(np.int32)
            )
            self._tickets.append(self._shelf.keep(dealt))

    def __iter__(self) -> Iterator[np.ndarray]:
        starts = [0] * len(self._tickets)
        for part, words in enumerate(np.diff(self._partition.first_word).tolist()):
            stops = [ends.item(part) for ends in self._ends]
            size = sum(stops) - sum(starts)
            # The part of a single word may be of any size, but is in order already.
            for rows in self._gather(starts, stops, size if words > 1 else self._partition.block):
                if words > 1:
                    sort_into_bins(rows, self._column, self._partition.rank, words, out := np.empty_like(rows))
                    rows = out
                yield rows
            starts = stops
        self._ends.clear()
        while self._tickets:
            self._shelf.drop(self._tickets.pop())

    def _gather(self, starts: list[int], stops: list[int], most: int) -> Iterator[np.ndarray]:
        """The rows start:stop of each block, joined into arrays of `most` rows or fewer."""
        left, filled = sum(stops) - sum(starts), 0
        for ticket, start, stop in zip(self._tickets, starts, stops, strict=True):
            while start < stop:
                if not filled:
                    rows = np.empty((min(most, left), ticket.shape[1]), np.int32)
                count = min(stop - start, len(rows) - filled)
                self._shelf.copy(ticket, start, rows[filled : filled + count])
                start, left, filled = start + count, left - count, (filled + count) % len(rows)
                if not filled:
                    yield rows
