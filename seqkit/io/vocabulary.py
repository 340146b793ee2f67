"""Words as bytes: a hash table from spellings to ids, for kernels that read and write text eight bytes at a time."""

from collections.abc import Iterable
from typing import IO, NamedTuple

import numpy as np

from seqkit.native import kernel

TAB, NEWLINE, RETURN, SPACE = b"\t\n\r "
PADDING = b"\n" * 16  # ends every buffer, so that scans stop and wide loads stay inside
ABSENT, FULL = -1, -2

u64 = np.uint64  # an unsigned index spares the check for a negative one
_ONES, _TOP_BITS = u64(0x0101010101010101), u64(0x8080808080808080)
_GOLDEN = u64(0x9E3779B97F4A7C15)
_HASHED = u64(1 << 63)


class WordTable(NamedTuple):
    keys: np.ndarray  # (slots,) uint64 from `scan_word`, or 0 in a free slot; a power of two of them
    ids: np.ndarray  # (slots,) int32
    letters: np.ndarray  # (bytes,) uint8: the words in order of id, each followed by a newline
    first_letter: np.ndarray  # (slots / 2 + 1,) int64: where each word starts in `letters`
    size: np.ndarray  # (1,) int64: the words so far


class Vocabulary:
    """Numbers words from 0 in order of first appearance. No word may be empty, or hold a space, tab or line end."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self._fill("\n".join([*words, ""]).encode())

    def __len__(self) -> int:
        return int(self.table.size[0])

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.table)

    def spellings(self) -> bytes:
        """The words in order of id, each followed by a newline."""
        return self.table.letters[: self.table.first_letter[len(self)]].tobytes()

    def words(self) -> list[str]:
        return self.spellings().decode().split("\n")[:-1]

    def index(self, word: str) -> int:
        """The id of one word, by a search through all."""
        spellings = b"\n" + self.spellings()
        return spellings.count(b"\n", 0, spellings.index(f"\n{word}\n".encode()))

    def grow(self, letters: int) -> None:
        """Make room after a kernel met `FULL` in a text of that many bytes."""
        self._fill(self.spellings(), letters)

    def _fill(self, spellings: bytes, spare_letters: int = 0) -> None:
        slots = 2 << max(10, (spellings.count(b"\n") * 5 // 4).bit_length())
        self.table = WordTable(
            np.zeros(slots, np.uint64),
            np.zeros(slots, np.int32),
            np.zeros(2 * len(spellings) + spare_letters + 1024, np.uint8),
            np.zeros(slots // 2 + 1, np.int64),
            np.zeros(1, np.int64),
        )
        _add_words(self.table, np.frombuffer(spellings + PADDING, np.uint8), len(spellings))


def read_block(file: IO[bytes], size: int, longest_line: int) -> bytes | None:
    """About `size` bytes of whole lines and then `PADDING`. Empty at the end, and None at a line that is too long."""
    block, rest = file.read(size), file.readline(longest_line)
    if len(rest) == longest_line:
        return None
    return block and b"".join((block, rest, PADDING))


@kernel
def load8(data: np.ndarray, at: int) -> np.uint64:
    """Eight bytes as a little-endian number. The compiler makes one load of it."""
    chunk = u64(0)
    for i in range(8):
        chunk |= u64(data[u64(at) + u64(i)]) << u64(8 * i)
    return chunk


@kernel
def store8(data: np.ndarray, at: int, chunk: np.uint64) -> None:
    for i in range(8):
        data[u64(at) + u64(i)] = chunk >> u64(8 * i)


@kernel
def skip_blanks(data: np.ndarray, at: int) -> int:
    while data[u64(at)] == SPACE or data[u64(at)] == TAB or data[u64(at)] == RETURN:
        at += 1
    return at


@kernel
def _marks(chunk: np.uint64, byte: int) -> np.uint64:
    """A number whose lowest set bit is the top bit of the first such byte in `chunk`, or 0."""
    differences = chunk ^ (_ONES * u64(byte))
    return (differences - _ONES) & ~differences & _TOP_BITS


@kernel
def scan_word(data: np.ndarray, at: int) -> tuple[int, np.uint64]:
    """Where the word that starts at `at` ends, and its key: the word itself if under eight bytes, or else a hash."""
    key = u64(0)
    while True:
        chunk = load8(data, at)
        ends = _marks(chunk, SPACE) | _marks(chunk, TAB) | _marks(chunk, NEWLINE) | _marks(chunk, RETURN)
        if ends:
            inside = ((ends - u64(1)) & ~ends) >> u64(7)
            length = int(np.int64(((inside & _ONES) * _ONES) >> u64(56)))
            return at + length, key ^ (chunk & inside) ^ (u64(length) << u64(56))
        key = (key ^ chunk) * _GOLDEN
        key = (key ^ (key >> u64(29))) | _HASHED
        at += 8


@kernel
def _is_spelled(table: WordTable, word: int, data: np.ndarray, start: int, stop: int) -> bool:
    """Whether a word of eight bytes or more is `data[start:stop]`."""
    first, length = table.first_letter[word], stop - start
    if table.first_letter[word + 1] - first - 1 != length:
        return False
    for i in range(0, length - 8, 8):
        if load8(table.letters, first + i) != load8(data, start + i):
            return False
    return load8(table.letters, first + length - 8) == load8(data, stop - 8)


@kernel
def read_word(table: WordTable, data: np.ndarray, start: int, add: bool) -> tuple[int, int]:
    """The id of the word at `start`, and its end. A new word is `ABSENT`, or with `add` gets the next id or `FULL`."""
    stop, key = scan_word(data, start)
    mask = u64(len(table.keys) - 1)
    slot = (((key ^ (key >> u64(32))) * _GOLDEN) >> u64(32)) & mask
    while table.keys[slot]:
        if table.keys[slot] == key and (key < _HASHED or _is_spelled(table, table.ids[slot], data, start, stop)):
            return int(table.ids[slot]), stop
        slot = (slot + u64(1)) & mask
    if not add:
        return ABSENT, stop
    word = table.size[0]
    first = table.first_letter[word]
    end = first + stop - start
    if word + 1 == len(table.first_letter) or end + 16 > len(table.letters):
        return FULL, stop
    for i in range(stop - start):
        table.letters[first + i] = data[start + i]
    table.letters[end] = NEWLINE
    table.keys[slot], table.ids[slot], table.first_letter[word + 1], table.size[0] = key, word, end + 1, word + 1
    return word, stop


@kernel
def _add_words(table: WordTable, data: np.ndarray, size: int) -> None:
    at = 0
    while at < size:
        at = read_word(table, data, at, True)[1] + 1
