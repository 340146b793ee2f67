"""Reading ARPA language models, as KenLM, SRILM, IRSTLM and CMU's tools write them.

The n-grams of order n are one int32 matrix (count, n + 2). A row is the word ids and then the bits of two float32
numbers, the log10 probability and back-off, so that sorting rows keeps them together.
"""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io.decimals import read_number
from seqkit.io.signatures import misplaced
from seqkit.io.text import decode_line
from seqkit.io.vocabulary import (
    FULL,
    NEWLINE,
    PADDING,
    Vocabulary,
    WordTable,
    read_block,
    read_word,
    skip_blanks,
    u64,
)
from seqkit.native import kernel
from seqkit.native.threads import ordered_map

LOG_ZERO = -99.0
MAX_NGRAMS = 2**31 - 3
MAX_ORDER = 32

_BLOCK = _LONGEST_LINE = 1 << 20
_LONGEST_PREAMBLE = 100_000  # lines
_USE_ARPA = "Give the ARPA file from which it was made"
_FOREIGN = {
    b"\xd6\xfd\xb2\x7e": f"an OpenFst graph, such as Kaldi's G.fst. seqkit needs no graph. {_USE_ARPA} (Kaldi's "
    "recipes keep it under data/local), or make one with `seqkit lm train`",
    b"\0B<ConstArpaLm>": f"a Kaldi G.carpa. {_USE_ARPA}",
    b"mmap lm ": f"a KenLM binary model. {_USE_ARPA}",
    b"Trie Language Model": "a Sphinx binary model. Convert it with `sphinx_lm_convert -ofmt arpa`",
    b"\x11\0\0\0Darpa Trigram LM": "a Sphinx binary model. Convert it with `sphinx_lm_convert -ofmt arpa`",
    b"SRILM_BINARY": "an SRILM binary model. Convert it with `ngram -lm MODEL -write-lm ARPA`",
    b"iARPA": "in IRSTLM's iARPA form, whose numbers are not ARPA's. Convert it with `compile-lm --text=yes`",
    b"qARPA": f"in IRSTLM's quantised qARPA form. {_USE_ARPA}",
    b"blmt": "an IRSTLM binary model. Convert it with `compile-lm --text=yes`",
    b"BZh": "compressed with bzip2. Unpack it with `bunzip2`",
    b"\xfd7zXZ": "compressed with xz. Unpack it with `unxz`",
}
_MALFORMED, _NO_UNIGRAM, _OUT_OF_RANGE = -3, -4, -5


class Arpa(NamedTuple):
    words: list[str]
    ngrams: list[np.ndarray]  # one matrix for each order from 1, in the file's order


class _Piece(NamedTuple):
    """Whole lines of one section."""

    order: int
    block: bytes
    start: int
    stop: int


def weights(ngrams: np.ndarray) -> np.ndarray:
    """A view (count, 2) of the rows' log10 probabilities and back-offs."""
    return ngrams.view(np.float32)[:, -2:]


def load_arpa(file: IO[bytes], name: str) -> Arpa:
    """Parse a stream from `open_input`. `name` stands for it in messages."""
    counts, line = _read_header(file, name)
    vocabulary = Vocabulary()
    try:
        ngrams = [np.empty((size, order + 2), np.int32) for order, size in enumerate(counts, 1)]
    except MemoryError:
        raise InputError(
            f"{name}: the header counts {sum(counts)} n-grams, too many for this job's memory. "
            "If that count is right, give the job more, or prune the model."
        ) from None
    found = [0] * len(counts)

    def parse(piece: _Piece) -> tuple[_Piece, np.ndarray, int, int]:
        order, block, start, stop = piece
        rows = np.empty(((stop - start) // (2 * order + 1) + 1, order + 2), np.int32)
        data, lines = np.frombuffer(block, np.uint8), np.zeros(1, np.int64)
        while (size := _parse(vocabulary.table, data, start, stop, rows, rows.view(np.float32), lines)) == FULL:
            vocabulary.grow(len(block))
        return piece, rows, int(size), int(lines[0])

    def parsed() -> Iterator[tuple[_Piece, np.ndarray, int, int]]:
        pieces = _pieces(file, name, len(counts))
        for piece in pieces:
            if piece.order == 1:  # these add to the vocabulary, so they take turns
                yield parse(piece)
            else:
                yield from ordered_map(parse, chain([piece], pieces))

    reached = 1
    for (order, block, start, stop), rows, size, lines in parsed():
        line += order - reached  # the headings
        reached = order
        if order == 1 and not (block.isascii() and b"\0" not in block):
            for number, raw in enumerate(block[start:stop].split(b"\n"), line):
                decode_line(raw, name, number)
        line += lines
        if size < 0:
            raise _bad_line(size, order, block[start:stop].split(b"\n")[lines], name, line)
        room = ngrams[order - 1][found[order - 1] :][:size]
        room[:] = rows[: len(room)]
        found[order - 1] += size
    for order, (promised, listed) in enumerate(zip(counts, found, strict=True), 1):
        if promised != listed:
            raise InputError(
                f"{name}: the header counts {promised} {order}-grams, but {listed} are listed. "
                f"If the file was edited, make that line 'ngram {order}={listed}'."
            )
    return Arpa(vocabulary.words(), ngrams)


def _read_header(file: IO[bytes], name: str) -> tuple[list[int], int]:
    """The n-gram count of each order, and the number of the line after the unigrams' heading."""
    counts: list[int] | None = None
    for number, raw in enumerate(islice(iter(lambda: file.readline(_LONGEST_LINE), b""), _LONGEST_PREAMBLE), 1):
        line = raw.removeprefix(b"\xef\xbb\xbf").strip()
        if counts is None and (what := next((what for mark, what in _FOREIGN.items() if line.startswith(mark)), "")):
            raise InputError(f"{name} is {what}.")
        if b"\0" in line or b"\r" in line or (number == 1 and misplaced(raw, "text")):
            decode_line(raw, name, number)
        if line == b"\\data\\":
            counts = []
        elif counts is not None and (match := re.fullmatch(rb"ngram\s+(\d{1,9})\s*=\s*(\d{1,30})", line)):
            if int(match[1]) != len(counts) + 1:
                raise InputError(f"{name}:{number}: the count of {len(counts) + 1}-grams should come next")
            counts.append(int(match[2]))
        elif counts and line == b"\\1-grams:":
            if sum(counts) > MAX_NGRAMS or len(counts) > MAX_ORDER:
                raise InputError(f"{name}: a model may have {MAX_NGRAMS} n-grams and order {MAX_ORDER}; prune it")
            return counts, number + 1
        elif counts and line:
            raise InputError(f"{name}:{number}: expected a count such as 'ngram 2=1500', or '\\1-grams:'")
    raise InputError(
        f"{name} is not a language model: it has no ARPA header ('\\data\\', the counts, '\\1-grams:'). "
        "Check the arguments' order, or make a model with `seqkit lm train`."
    )


def _pieces(file: IO[bytes], name: str, top_order: int) -> Iterator[_Piece]:
    order = 1
    while block := read_block(file, _BLOCK, _LONGEST_LINE):
        start = 0
        for begin, end in _headings(block):
            yield _Piece(order, block, start, begin)
            heading, start = block[begin:end].strip().decode(errors="replace"), end + 1
            if heading == "\\end\\":
                while file.read(_BLOCK):  # so that gzip's checksum is checked, and a pipe's writer is not cut off
                    pass
                return
            order += 1
            if heading != (expected := f"\\{order}-grams:" if order <= top_order else "\\end\\"):
                raise InputError(f"{name}: found '{heading[:40]}' where the header's counts call for '{expected}'")
        yield _Piece(order, block, start, max(start, len(block) - len(PADDING)))
    raise InputError(f"{name} is cut off or damaged: its {order}-grams stop without '\\end\\'. Copy it again.")


def _headings(block: bytes) -> Iterator[tuple[int, int]]:
    """The spans of the lines that begin with a backslash."""
    end = 0
    while (at := block.find(b"\\", end)) >= 0:
        begin, end = block.rfind(b"\n", 0, at) + 1, block.find(b"\n", at)
        if not block[begin:at].strip():
            yield begin, end


def _bad_line(fault: int, order: int, raw: bytes, name: str, number: int) -> InputError:
    finding = {
        _MALFORMED: f"is not a {order}-gram: a log10 probability, {order} word(s) and perhaps a back-off",
        _NO_UNIGRAM: "lacks a word, or has one that is not among the 1-grams",
        _OUT_OF_RANGE: "has a number that is too large: ARPA files hold log10 probabilities, which are 0 or less",
    }[fault]
    return InputError(f"{name}:{number}: '{decode_line(raw, name, number)[:200]}' {finding}. Mend or remove the line.")


@kernel
def _read_log(data: np.ndarray, at: int) -> tuple[float, int]:
    value, end = read_number(data, at)
    return (LOG_ZERO if value < -1e4 else value), end


@kernel
def _parse(
    table: WordTable, data: np.ndarray, at: int, stop: int, rows: np.ndarray, floats: np.ndarray, lines: np.ndarray
) -> int:
    """Fill `rows`, of which `floats` is a view. Returns their number or a fault, and in `lines` the lines passed."""
    order, size, lines[0] = rows.shape[1] - 2, 0, 0
    while at < stop:
        at = skip_blanks(data, at)
        if data[u64(at)] != NEWLINE:
            logprob, at = _read_log(data, at)
            if np.isnan(logprob):
                return _MALFORMED
            for i in range(order):
                at = skip_blanks(data, at)
                if data[u64(at)] == NEWLINE:
                    return _MALFORMED
                word, at = read_word(table, data, at, order == 1)
                if word < 0:
                    return FULL if word == FULL else _NO_UNIGRAM
                rows[u64(size), u64(i)] = word
            backoff, at = 0.0, skip_blanks(data, at)
            if data[u64(at)] != NEWLINE:
                backoff, at = _read_log(data, at)
                at = skip_blanks(data, at)
            if np.isnan(backoff) or data[u64(at)] != NEWLINE:
                return _MALFORMED
            if logprob > 1e-3 or backoff > 1e4:  # IRSTLM's rounding leaves log probabilities just above 0
                return _OUT_OF_RANGE
            floats[u64(size), u64(order)], floats[u64(size), u64(order + 1)] = min(logprob, 0.0), backoff
            size += 1
        at += 1
        lines[0] += 1
    return size
