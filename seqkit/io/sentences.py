"""Running text as word ids: a sentence a line, perhaps behind a key as in Kaldi's `text`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name, open_input
from seqkit.io.text import decode_line
from seqkit.io.vocabulary import (
    FULL,
    NEWLINE,
    PADDING,
    Vocabulary,
    WordTable,
    read_block,
    read_word,
    scan_word,
    skip_blanks,
    u64,
)
from seqkit.native import kernel

BOS, EOS = "<s>", "</s>"
LONGEST_LINE = 1 << 27  # bytes

_BLOCK = 1 << 18
_PLAIN = bytes(range(32, 128)) + b"\t\n"
_KEY = re.compile(rb"(?=.*\d).*[A-Za-z_-]")
_BOS_KEY, _EOS_KEY = (
    u64(int.from_bytes(mark.encode(), "little") | len(mark) << 56) for mark in (BOS, EOS)
)  # as `scan_word` makes them


class Sentences(NamedTuple):
    """Some lines of a text, blank ones left out."""

    tokens: np.ndarray  # int32 word ids, -1 for a word outside the vocabulary, and </s> after each sentence
    ends: np.ndarray  # (lines,) where each line's tokens end; every line has at least its </s>
    numbers: np.ndarray  # (lines,) line numbers from 1
    text: bytes  # the lines themselves

    def keys(self) -> list[str]:
        return [fields[0] for line in self.text.decode().split("\n") if (fields := line.split(None, 1))]


def read_sentences(
    path: AnyPath,
    vocabulary: Vocabulary,
    *,
    add: bool = False,
    keyed: bool | None = False,
    longest_line: int = LONGEST_LINE,
) -> Iterator[Sentences]:
    """Read a text in blocks. `vocabulary` must hold </s>, and with `add` it takes in every new word.

    <s> and </s> in the text only part sentences. With `keyed` a line's first field is no word; None means the same
    as False, but refuses a text that looks keyed.
    """
    name, first_line, empty = display_name(path), 1, True
    eos = vocabulary.index(EOS)
    with open_input(path) as file:
        while block := read_block(file, _BLOCK, longest_line):
            block = with_plain_spaces(block, name, first_line)
            if empty and keyed is None:
                _refuse_keys(block, name)
            data, newlines = np.frombuffer(block, np.uint8), block.count(b"\n")
            tokens, lines = np.empty(len(block) // 2 + newlines, np.int32), np.empty((2, newlines), np.int64)
            while (size := int(_tokenize(vocabulary.table, data, add, bool(keyed), eos, tokens, lines))) == FULL:
                vocabulary.grow(len(block))
            if size:
                yield Sentences(tokens[: lines[0, size - 1]], lines[0, :size], first_line + lines[1, :size], block)
                empty = False
            first_line += newlines - len(PADDING)
    if block is None:
        raise InputError(
            f"{name}: a line is longer than {longest_line >> 20} MB. Put each sentence on a line of its own, "
            "or break the lines with `fold -s -w 10000`. In training, a larger --memory allows longer lines."
        )
    if empty:
        raise InputError(f"{name} holds no text; check its path, and the command that wrote it")


def with_plain_spaces(block: bytes, name: str, first_line: int) -> bytes:
    """Check the encoding, drop byte-order marks, and turn Unicode's other spaces into the ASCII one."""
    if not block.translate(None, _PLAIN):
        return block
    lines = (decode_line(raw, name, number) for number, raw in enumerate(block.split(b"\n"), first_line))
    return re.sub(r"[^\S \n]", " ", "\n".join(lines)).encode()


def _refuse_keys(block: bytes, name: str) -> None:
    rows = [row for line in block.split(b"\n", 500)[:500] if (row := line.split(None, 1))]
    firsts = {row[0] for row in rows}
    if len(firsts) == len(rows) >= 5 and all(map(_KEY.match, firsts)) and any(len(row) > 1 for row in rows):
        raise InputError(
            f"{name}: each line seems to begin with an utterance's key, such as '{rows[0][0].decode()}'. "
            "Pass --keys to leave these out, or --no-keys if they are words."
        )


@kernel
def _tokenize(
    table: WordTable, data: np.ndarray, add: bool, keyed: bool, eos: int, tokens: np.ndarray, lines: np.ndarray
) -> int:
    """Fill `tokens`, and `lines` (2, n) with each line's end and index. Returns the number of lines, or `FULL`."""
    at = size = filled = 0
    for line in range(lines.shape[1]):
        at = skip_blanks(data, at)
        if data[u64(at)] != NEWLINE:
            if keyed:
                at = skip_blanks(data, scan_word(data, at)[0])
            line_start = sentence_start = size
            while data[u64(at)] != NEWLINE:
                end, key = scan_word(data, at)
                if key != _BOS_KEY and key != _EOS_KEY:
                    word = read_word(table, data, at, add)[0]
                    if word == FULL:
                        return FULL
                    tokens[u64(size)] = word
                    size += 1
                elif size > sentence_start:
                    tokens[size] = eos
                    size = sentence_start = size + 1
                at = skip_blanks(data, end)
            if size > sentence_start or size == line_start:
                tokens[size] = eos
                size += 1
            lines[0, filled], lines[1, filled] = size, line
            filled += 1
        at += 1
    return filled
