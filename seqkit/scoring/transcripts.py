"""Transcripts as numbers. A kernel splits the text, since a Python string for each word costs more than aligning it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io.mlf import is_mlf, keyed_words
from seqkit.io.text import decode_line, decode_lines
from seqkit.io.vocabulary import FULL, NEWLINE, PADDING, RETURN, SPACE, TAB, Vocabulary, WordTable, read_word, u64
from seqkit.native import kernel
from seqkit.ragged import gather
from seqkit.scoring.edit import Ragged

_PADDED = len(PADDING)


class Text(NamedTuple):
    """A file in Kaldi's `text` form: on each line a key, then its words."""

    name: str
    content: bytes
    marked: bool = False  # whether it is in sclite's notation, with alternatives as CTM marks them

    @classmethod
    def parse(cls, name: str, content: bytes) -> "Text":
        """From a file in that form, or an MLF."""
        if not is_mlf(content):
            return cls(name, content)
        entries = keyed_words(decode_lines(content.split(b"\n"), name), name)
        return cls.of(name, {key: words for _, key, words in entries})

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


def number_tokens(texts: Sequence[Text]) -> tuple[list[Transcripts], Spellings, Spellings]:
    """Number the keys and the words alike in all the texts. Raises `InputError` for bad bytes and repeated keys."""
    lines, spellings = _split(texts)
    returns = any(b"\r" in content and content.count(b"\r") > content.count(b"\r\n") for _, content, _ in texts)
    if returns or not all(map(_is_clean, spellings)):
        lines, spellings = _split([Text(text.name, _cleaned(text)) for text in texts])
    key_names, word_names = (Spellings(spelling.decode()) for spelling in spellings)
    results = []
    for text, (keys, (items, start, stop)) in zip(texts, lines, strict=True):
        used = np.flatnonzero(keys >= 0)
        keys, words = keys[used], Ragged(items, start[used], stop[used])
        if len(repeats := np.flatnonzero(np.bincount(keys)[keys] > 1)):
            first, second = used[keys == keys[repeats[0]]][:2] + 1
            raise InputError(
                f"{text.name}:{second}: the key '{key_names.tokens[keys[repeats[0]]]}' is also on line {first}. "
                "Each line needs a key of its own, before its words."
            )
        results.append(Transcripts(keys, words))
    return results, key_names, word_names


def respell(
    sides: Sequence[Ragged], vocabulary: Spellings, units: Callable[[str], Iterable[str | int]]
) -> tuple[list[Ragged], Spellings]:
    """Put `units(token)` in the place of each token: nothing, another spelling, its characters, or marks."""
    numbers: dict[str, int] = {}

    def number(unit: str | int) -> int:
        return unit if isinstance(unit, int) else numbers.setdefault(unit, len(numbers))

    parts = Ragged.of([list(map(number, units(token))) for token in vocabulary.tokens])
    one_for_one = np.all(parts.stop - parts.start == 1)
    results = []
    for items, start, stop in sides:
        if one_for_one:
            results.append(Ragged(parts.items[items], start, stop))
            continue
        ends, places = gather(np.append(parts.start, len(parts.items)), items)
        results.append(Ragged(parts.items[places], ends[start], ends[stop]))
    return results, Spellings("".join(f"{unit}\n" for unit in numbers))


def _is_clean(spelling: bytes) -> bool:
    """Whether the tokens are those that `read_lines` and `str.split` would give. No space but ASCII's is printable."""
    try:
        return spelling.replace(b"\n", b"").decode().isprintable()
    except UnicodeDecodeError:
        return False


def _cleaned(text: Text) -> bytes:
    lines = enumerate(text.content.split(b"\n"), 1)
    return "\n".join([" ".join(decode_line(raw, text.name, number).split()) for number, raw in lines]).encode()


def _split(texts: Sequence[Text]) -> tuple[list[Transcripts], list[bytes]]:
    """Every line of each text, with the key -1 if it is blank, and the spellings of the keys and of the words."""
    # Apart from the keys, the words stay few enough for the processor's cache.
    vocabularies, results = (Vocabulary(), Vocabulary()), []
    for name, content, _ in texts:
        if len(content) >= 2**31 - len(PADDING):
            raise InputError(f"{name} takes over 2 GB; score it in parts")
        data = np.frombuffer(content + PADDING, np.uint8)
        # Room for the worst case is free: pages that nothing is written to take no memory.
        items, (keys, ends) = np.empty(len(data) // 2, np.int32), np.zeros((2, len(data)), np.int32)
        state, keys[0] = np.zeros(3, np.int64), -1
        while full := int(_scan(data, vocabularies[0].table, vocabularies[1].table, keys, items, ends, state)):
            vocabularies[full - 1].grow(len(content))
        _, count, lines = state
        results.append(Transcripts(keys[:lines], Ragged(items[:count], ends[:lines], ends[1 : lines + 1])))
    return results, [vocabulary.spellings() for vocabulary in vocabularies]


@kernel
def _scan(
    data: np.ndarray,
    key_table: WordTable,
    word_table: WordTable,
    keys: np.ndarray,
    items: np.ndarray,
    ends: np.ndarray,
    state: np.ndarray,
) -> int:
    """Number the tokens, going on from the byte, word and line in `state`. Returns 0, or 1 or 2 for a full table."""
    at, count, line, full = state[0], state[1], state[2], 0
    while at <= len(data) - _PADDED and not full:
        byte = data[u64(at)]
        if byte == NEWLINE:
            at, line = at + 1, line + 1
            keys[line], ends[line] = -1, count
        elif byte in (SPACE, TAB, RETURN):
            at += 1
        elif keys[u64(line)] < 0:
            keys[line], stop = read_word(key_table, data, at, True)
            at, full = (at, 1) if keys[line] == FULL else (stop, 0)
        else:
            items[u64(count)], stop = read_word(word_table, data, at, True)
            if items[u64(count)] == FULL:
                full = 2
            else:
                at, count = stop + (data[u64(stop)] == SPACE), count + 1
    state[0], state[1], state[2] = at, count, line
    return full
