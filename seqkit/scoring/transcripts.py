"""Transcripts as numbers. A kernel splits the text, since a Python string for each word costs more than aligning it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io.text import decode_line
from seqkit.io.vocabulary import FULL, NEWLINE, PADDING, RETURN, SPACE, TAB, Vocabulary, WordTable, read_word, u64
from seqkit.native import kernel
from seqkit.scoring.edit import Ragged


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


class Spellings:
    """The spelling of each token number."""

    def __init__(self, text: str) -> None:
        self.text = text  # each token, and a newline after it

    @cached_property
    def tokens(self) -> list[str]:
        return self.text.split("\n")[:-1]

    def spell(self, numbers: np.ndarray) -> list[str]:
        return list(map(self.tokens.__getitem__, numbers.tolist()))


def number_tokens(texts: Sequence[Text]) -> tuple[list[Transcripts], Spellings]:
    """Give equal tokens equal numbers in all the texts. Raises `InputError` for bad bytes and repeated keys."""
    lines, spelling, size = _split(texts)
    returns = any(b"\r" in content and content.count(b"\r") > content.count(b"\r\n") for _, content in texts)
    if returns or not _is_clean(spelling):
        lines, spelling, size = _split([Text(text.name, _cleaned(text)) for text in texts])
    vocabulary = Spellings(spelling.decode())
    results = []
    for text, (items, start, stop) in zip(texts, lines, strict=True):
        used = np.flatnonzero(stop > start)
        keys = items[start[used]]
        if _has_keys_last(vocabulary, items[stop[used[:100]] - 1]):
            raise InputError(
                f"{text.name} has each key last and in brackets, as for sclite. Put it first, for example with "
                r"sed -E 's/(.*)\((.*)\)/\2 \1/'"
            )
        if len(repeats := np.flatnonzero(np.bincount(keys, minlength=size)[keys] > 1)):
            first, second = used[keys == keys[repeats[0]]][:2] + 1
            raise InputError(
                f"{text.name}:{second}: the key '{vocabulary.tokens[keys[repeats[0]]]}' is also on line {first}. "
                "Each line needs a key of its own, before its words."
            )
        results.append(Transcripts(keys, Ragged(items, start[used] + 1, stop[used])))
    return results, vocabulary


def respell(
    sides: Sequence[Ragged], vocabulary: Spellings, units: Callable[[str], Iterable[str]]
) -> tuple[list[Ragged], Spellings]:
    """Put `units(token)` in the place of each token: nothing, another spelling, or its characters."""
    numbers: dict[str, int] = {}
    parts = Ragged.of([[numbers.setdefault(unit, len(numbers)) for unit in units(t)] for t in vocabulary.tokens])
    results = []
    for items, start, stop in sides:
        sizes = (parts.stop - parts.start)[items]
        ends = np.concatenate([[0], np.cumsum(sizes)])
        places = np.repeat(parts.start[items] - ends[:-1], sizes) + np.arange(ends[-1])
        results.append(Ragged(parts.items[places], ends[start], ends[stop]))
    return results, Spellings("".join(f"{unit}\n" for unit in numbers))


def _has_keys_last(vocabulary: Spellings, last: np.ndarray) -> bool:
    tokens = set(vocabulary.spell(last))
    return len(tokens) == len(last) > 1 and all(token[0] + token[-1] == "()" for token in tokens)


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
    vocabulary, results = Vocabulary(), []
    for name, content in texts:
        if len(content) >= 2**31:
            raise InputError(f"{name} takes over 2 GB; score it in parts")
        data = np.frombuffer(content + PADDING, np.uint8)
        # Room for the worst case is free: pages that nothing is written to take no memory.
        items, ends = np.empty(len(data) // 2, np.int32), np.zeros(len(data), np.int32)
        state = np.zeros(3, np.int64)
        while not _scan(data, len(content), vocabulary.table, items, ends, state):
            vocabulary.grow(len(content))
        _, count, lines = state
        results.append(Ragged(items[:count], ends[:lines], ends[1 : lines + 1]))
    return results, vocabulary.spellings(), len(vocabulary)


@kernel
def _scan(
    data: np.ndarray, size: int, table: WordTable, items: np.ndarray, ends: np.ndarray, state: np.ndarray
) -> bool:
    """Number the tokens, going on from the byte, token and line in `state`. Returns False if `table` is full."""
    at, count, lines = state[0], state[1], state[2]
    while at <= size:
        byte = data[u64(at)]
        if byte == NEWLINE:
            lines += 1
            ends[lines] = count
        elif byte != SPACE and byte != TAB and byte != RETURN:
            token, stop = read_word(table, data, at, True)
            if token == FULL:
                break
            items[u64(count)] = token
            count += 1
            at = stop - (data[u64(stop)] != SPACE)
        at += 1
    state[0], state[1], state[2] = at, count, lines
    return at > size
