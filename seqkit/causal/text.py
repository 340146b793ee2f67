"""Symbol files: a sequence a line, its symbols parted by white space, or single characters where a line has none.

A file with a single character on each line is one sequence.
"""

import logging
import re

import numpy as np

from seqkit.causal.alphabet import Alphabet, Sequences
from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name, open_input
from seqkit.io.sentences import with_plain_spaces
from seqkit.io.vocabulary import FULL, NEWLINE, PADDING, SPACE, TAB, Vocabulary, WordTable, read_word, skip_blanks
from seqkit.native import kernel
from seqkit.native.casts import unsigned

log = logging.getLogger(__name__)

MAX_BYTES = 2**31

_TITLE = rb'(?:"?[A-Za-z]\S*\n)?'
_MISTAKES = {
    _TITLE + rb"(?=[^.]*\.\d)[-+.\deE\s]+": "holds real numbers, which are taken as text; train with --bins",
    _TITLE + rb"(?s:(?=.*[2-9])( *-?\d{1,6} *\n){50}.*)": "looks like a column of numbers; try --bins, or --column 1",
    rb"(?=[^,]*,)([^\s,]+(, ?|\s*\n|\Z))+": "has commas, which are taken as text; part the symbols by spaces instead",
}
_CONTINUATION = 0x80  # the top two bits of each byte of a character but its first


def read_symbols(path: AnyPath) -> Sequences:
    """Read a file or `-`. The alphabet is what occurs in it, in order of code points."""
    name, text = display_name(path), read_text(path)
    data, vocabulary = np.frombuffer(text, np.uint8), Vocabulary()
    ids, bounds = np.empty(len(data), np.int32), np.zeros(len(data) // 2 + 1, np.int64)  # only what is used is paged in
    spaced = np.zeros(1, np.int64)
    while (lines := int(_tokenize(vocabulary.table, data, ids, bounds, spaced))) == FULL:
        vocabulary.grow(len(data))
    if not lines:
        raise InputError(f"{name} holds no symbols; check its path, and the command that wrote it")
    words, ids = vocabulary.words(), ids[: bounds[lines]]
    if len(ids) == lines:
        bounds[1], lines = len(ids), 1
    else:
        _check_layout(text[:1000], name)
    order = sorted(range(len(words)), key=words.__getitem__)
    _renumber(ids, np.argsort(order).astype(np.int32))
    if 0 < spaced[0] < lines and any(len(word) > 1 for word in words):
        log.warning("%s: %d lines have no white space, so each character there is a symbol", name, lines - spaced[0])
    return Sequences(Alphabet(tuple(words[i] for i in order), bool(spaced[0])), ids, bounds[: lines + 1].copy())


def _check_layout(start: bytes, name: str) -> None:
    """Point out a file that seems to hold numbers or columns, which would be read letter by letter."""
    rows = start.strip().split(b"\n")[:-1]
    commas = {row.count(b",") + row.count(b";") for row in rows}
    if len(rows) >= 10 and len(commas) == 1 and commas != {0} and all(len(row.split()) == 1 for row in rows[1:]):
        raise InputError(f"{name} seems to be a CSV file; say which column to model with --column")
    finding = next((finding for pattern, finding in _MISTAKES.items() if re.fullmatch(pattern, start)), None)
    if not finding and len(rows) >= 50 and len(set(rows)) <= 10 and all(len(row.split()) == 1 for row in rows):
        finding = "is read letter by letter, a sequence a line; if each line is one symbol, give --column 1"
    if finding:
        log.warning("%s %s", name, finding)


def read_text(path: AnyPath) -> bytes:
    """A whole file and then `PADDING`, checked to be UTF-8, with no white space but spaces, tabs and newlines."""
    with open_input(path) as file:
        blocks, size = [], 0
        while block := file.read(1 << 26):
            blocks.append(block)
            if (size := size + len(block)) > MAX_BYTES:
                raise InputError(f"{display_name(path)} is larger than {MAX_BYTES >> 30} GB; use a part of it")
    text = b"".join([*blocks, PADDING])
    del blocks
    return with_plain_spaces(text.replace(b"\r\n", b"\n") if b"\r" in text else text, display_name(path), 1)


@kernel
def _is_blank(byte: int) -> bool:
    return (byte == SPACE) | (byte == TAB) | (byte == NEWLINE)


@kernel
def _tokenize(table: WordTable, data: np.ndarray, ids: np.ndarray, bounds: np.ndarray, spaced: np.ndarray) -> int:
    """Fill `ids` and `bounds`, and count the lines that are `spaced`. Returns the number of lines, or `FULL`."""
    single = np.full(256, -1, np.int32)  # the ids of one-byte symbols, which spare most files the hash table
    character = np.empty(len(PADDING), np.uint8)
    at = size = lines = spaced[0] = 0
    while at < len(data):
        at = end = skip_blanks(data, at)
        while not _is_blank(data[unsigned(end)]):
            end += 1
        if data[skip_blanks(data, end)] != NEWLINE:
            spaced[0] += 1
            while data[unsigned(at)] != NEWLINE:
                symbol, end = single[data[unsigned(at)]], at + 1
                if symbol < 0 or not _is_blank(data[unsigned(end)]):
                    symbol, end = read_word(table, data, at, True)
                    if symbol == FULL:
                        return FULL
                    if end == at + 1:
                        single[data[at]] = symbol
                ids[unsigned(size)], size, at = symbol, size + 1, skip_blanks(data, end)
        while at < end:
            symbol, width = single[data[unsigned(at)]], 1
            if symbol < 0:
                character[0] = data[at]
                while data[at + width] & 0xC0 == _CONTINUATION:
                    character[width] = data[at + width]
                    width += 1
                character[width] = NEWLINE
                symbol = read_word(table, character, 0, True)[0]
                if symbol == FULL:
                    return FULL
                if width == 1:
                    single[data[at]] = symbol
            ids[unsigned(size)], size, at = symbol, size + 1, at + width
        if size > bounds[lines]:
            lines += 1
            bounds[lines] = size
        at = skip_blanks(data, at) + 1
    return lines


@kernel
def _renumber(ids: np.ndarray, new_id: np.ndarray) -> None:
    for t in range(len(ids)):
        ids[t] = new_id[unsigned(ids[t])]
