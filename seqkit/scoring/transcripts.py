"""Transcripts as numbers. A kernel splits the text, since a Python string for each word costs more than aligning it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io.text import decode_line
from seqkit.native import kernel
from seqkit.scoring.edit import Ragged

_NEWLINE, _SPACE = 10, 32
_SLOT = np.dtype([("tail", np.uint64), ("length", np.int32), ("token", np.int32)])


class Text(NamedTuple):
    """A file in Kaldi's `text` form: on each line a key, then its words."""

    name: str
    content: bytes

    @classmethod
    def of(cls, name: str, transcripts: Mapping[str, Sequence[str]]) -> "Text":
        lines = [" ".join([key, *words]) for key, words in transcripts.items()]
        content = "\n".join(lines).encode()
        if any(key.split() != [key] for key in transcripts) or content.count(b"\n") > max(len(lines) - 1, 0):
            raise InputError(f"{name}: a key is empty or has a space in it, or a word has a line break")
        return cls(name, content)


class Transcripts(NamedTuple):
    keys: np.ndarray  # (utterances,) token numbers
    words: Ragged


class Vocabulary:
    """The spelling of each token number."""

    def __init__(self, text: str) -> None:
        self.text = text  # each token, and a newline after it

    @cached_property
    def tokens(self) -> list[str]:
        return self.text.split("\n")[:-1]

    def spell(self, numbers: np.ndarray) -> list[str]:
        return list(map(self.tokens.__getitem__, numbers.tolist()))


class _Table(NamedTuple):
    """A hash table of the tokens seen so far."""

    slots: np.ndarray  # a power of two of _SLOT, at most half of them used; `tail` is a token's last eight bytes
    spelling: np.ndarray  # uint8; token t, with a newline, is spelling[first[t]:first[t + 1]]
    first: np.ndarray
    size: np.ndarray  # (1,) tokens


def number_tokens(texts: Sequence[Text]) -> tuple[list[Transcripts], Vocabulary]:
    """Give equal tokens equal numbers in all the texts. Raises `InputError` for bad bytes and repeated keys."""
    lines, spelling, size = _split(texts)
    if not _is_clean(spelling):
        lines, spelling, size = _split([Text(text.name, _cleaned(text)) for text in texts])
    vocabulary = Vocabulary(spelling.decode())
    results = []
    for text, (items, start, stop) in zip(texts, lines, strict=True):
        used = np.flatnonzero(stop > start)
        keys = items[start[used]]
        if len(repeats := np.flatnonzero(np.bincount(keys, minlength=size)[keys] > 1)):
            first, second = used[keys == keys[repeats[0]]][:2] + 1
            raise InputError(
                f"{text.name}:{second}: the key '{vocabulary.tokens[keys[repeats[0]]]}' is also on line {first}. "
                "Each line needs a key of its own, before its words."
            )
        results.append(Transcripts(keys, Ragged(items, start[used] + 1, stop[used])))
    return results, vocabulary


def respell(
    sides: Sequence[Ragged], vocabulary: Vocabulary, units: Callable[[str], Iterable[str]]
) -> tuple[list[Ragged], Vocabulary]:
    """Put `units(token)` in the place of each token: nothing, another spelling, or its characters."""
    numbers: dict[str, int] = {}
    parts = Ragged.of([[numbers.setdefault(unit, len(numbers)) for unit in units(t)] for t in vocabulary.tokens])
    results = []
    for items, start, stop in sides:
        sizes = (parts.stop - parts.start)[items]
        ends = np.concatenate([[0], np.cumsum(sizes)])
        places = np.repeat(parts.start[items] - ends[:-1], sizes) + np.arange(ends[-1])
        results.append(Ragged(parts.items[places], ends[start], ends[stop]))
    return results, Vocabulary("".join(f"{unit}\n" for unit in numbers))


def _is_clean(spelling: bytes) -> bool:
    """Whether the tokens are those that `read_lines` and `str.split` would give. No space but ASCII's is printable."""
    try:
        return spelling.replace(b"\n", b"").decode().isprintable()
    except UnicodeDecodeError:
        return False


def _cleaned(text: Text) -> bytes:
    lines = enumerate(text.content.split(b"\n"), 1)
    return "\n".join([" ".join(decode_line(raw, text.name, number).split()) for number, raw in lines]).encode()


def _split(texts: Sequence[Text]) -> tuple[list[Ragged], bytes, int]:
    """The tokens of every line of each text, their spellings, and how many differ."""
    if (total := sum(len(text.content) + 1 for text in texts)) >= 2**31:
        raise InputError("the transcripts take over 2 GB; score them in parts")
    slots = 1 << (total // 128 + 1024).bit_length()
    while True:
        # Pages of an empty array that nothing is written to cost no memory.
        first = np.zeros(slots // 2 + 1, np.uint32)
        table = _Table(np.zeros(slots, _SLOT), np.empty(total, np.uint8), first, np.zeros(1, np.int64))
        results = []
        for _, content in texts:
            data = np.frombuffer(content if content.endswith(b"\n") else content + b"\n", np.uint8)
            items, ends = np.empty(len(data) // 2 + 1, np.int32), np.zeros(len(data) + 1, np.int32)
            if (lines := int(_scan(data, table, items, ends))) < 0:
                break
            results.append(Ragged(items[: ends[lines]], ends[:lines], ends[1 : lines + 1]))
        else:
            return results, table.spelling[: first[table.size[0]]].tobytes(), table.size[0]
        slots *= 4


@kernel
def _scan(data: np.ndarray, table: _Table, items: np.ndarray, ends: np.ndarray) -> int:
    """Number the tokens of `data`, which ends in a newline. Returns the count of lines, or -1 if `table` is full."""
    u = np.uint64
    slots, spelling, first = table.slots, table.spelling, table.first
    at, count, lines, mask = u(0), u(0), 0, u(len(slots) - 1)
    while at < u(len(data)):
        begin, tail, mixed, byte = at, u(0), u(0), u(data[at])
        while byte > _SPACE or (byte != _SPACE and byte != _NEWLINE and byte != 9):
            tail, mixed = tail << u(8) | byte, (mixed + byte) * u(0x9E3779B97F4A7C15)
            at += u(1)
            byte = u(data[at])
        if length := np.int64(at - begin):
            place = mixed >> u(32) & mask
            while slots[place].length:
                if slots[place].tail == tail and slots[place].length == length:
                    head = 0
                    while head < length - 8 and data[begin + u(head)] == spelling[first[slots[place].token] + head]:
                        head += 1
                    if head >= length - 8:
                        break
                place = (place + u(1)) & mask
            else:
                token = table.size[0]
                if token == len(first) - 1:
                    return -1
                slots[place].tail, slots[place].length, slots[place].token = tail, length, token
                for k in range(length):
                    spelling[first[token] + k] = data[begin + u(k)]
                spelling[first[token] + length] = _NEWLINE
                first[token + 1] = first[token] + length + 1
                table.size[0] += 1
            items[count] = slots[place].token
            count += u(1)
        if byte == _NEWLINE:
            lines += 1
            ends[lines] = count
        at += u(1)
    return lines
