"""The loops behind `seqkit.io.nbest`. A Python object for each hypothesis would cost more than scoring it."""

import numpy as np

from seqkit.io.decimals import read_number
from seqkit.io.vocabulary import (
    ABSENT,
    FULL,
    NEWLINE,
    SPACE,
    TAB,
    WordTable,
    _marks,
    load8,
    read_word,
    skip_blanks,
    u64,
)
from seqkit.native import kernel

UTTERANCE, RANK, WORDS = -1, -2, -3  # the roles of columns; that of a score is its number from 0
ROW, KEY, KEY_END, TEXT, TEXT_END, ROW_END, OPENS = range(7)  # a row's offsets, and whether it begins a list
WIDEST = len("-100000000000000.0000\t")

_MINUS, _POINT, _ZERO = b"-.0"


@kernel
def _cell_end(data: np.ndarray, at: int) -> int:
    chunk = load8(data, at)
    while not _marks(chunk, TAB) | _marks(chunk, NEWLINE):
        at += 8
        chunk = load8(data, at)
    while data[u64(at)] != TAB and data[u64(at)] != NEWLINE:
        at += 1
    return at


@kernel
def parse_rows(
    data: np.ndarray, size: int, roles: np.ndarray, spans: np.ndarray, ranks: np.ndarray, scores: np.ndarray
) -> int:
    """Fill a row of each array for every line that is not blank, and return their number.

    At a bad line, returns -1 less its offset.
    """
    at = row = 0
    while at < size:
        start, blank = at, skip_blanks(data, at)
        if data[u64(blank)] == NEWLINE:
            at = blank + 1
            continue
        for column in range(len(roles)):
            role = roles[column]
            at += column > 0 and data[u64(at)] == TAB  # if not, the cell is missing and counts as empty
            first, at = at, _cell_end(data, at)
            if role == WORDS:
                spans[row, TEXT], spans[row, TEXT_END] = first, at
                continue
            last = at
            while first < last and data[u64(first)] == SPACE:
                first += 1
            while first < last and data[u64(last - 1)] == SPACE:
                last -= 1
            good = first < last
            if role == UTTERANCE:
                spans[row, KEY], spans[row, KEY_END] = first, last
                before = spans[max(row - 1, 0), KEY]
                same = row > 0 and spans[row - 1, KEY_END] - before == last - first
                for i in range(last - first if same else 0):
                    same &= data[u64(before + i)] == data[u64(first + i)]
                spans[row, OPENS] = not same
                for i in range(first, first if same else last):
                    good &= data[u64(i)] != SPACE
            else:
                value, end = read_number(data, first)
                good &= end == last and abs(value) < 1e14
                if role != RANK:
                    scores[row, role] = value
                elif good:
                    ranks[row] = int(value)
                    good = ranks[row] == value and value >= 0
            if not good:
                return -1 - start
        spans[row, ROW], spans[row, ROW_END], at = start, at, skip_blanks(data, at)
        if data[u64(at)] != NEWLINE:
            return -1 - start
        at, row = at + 1, row + 1
    return row


@kernel
def number_words(
    known: WordTable, new: WordTable, data: np.ndarray, spans: np.ndarray, row: int, ids: np.ndarray, ends: np.ndarray
) -> int:
    """Number the words from `row` on; row r's go to ids[ends[r]:ends[r + 1]]. Returns the row at which it stopped."""
    while row < len(spans):
        at, stop, count = spans[row, TEXT] + 0, spans[row, TEXT_END], ends[row]
        while at < stop:
            if data[u64(at)] == SPACE:
                at += 1
                continue
            word, end = read_word(known, data, at, False)
            if word == ABSENT:
                word, _ = read_word(new, data, at, True)
                if word == FULL:
                    return row
                word += known.size[0]
            ids[u64(count)], at, count = word, end + 1, count + 1
        row += 1
        ends[row] = count
    return row


@kernel
def write_rows(data: np.ndarray, spans: np.ndarray, added: np.ndarray, decimals: np.ndarray, text: np.ndarray) -> int:
    """Copy the rows to `text` with the `added` scores (rows, columns) before their words. Returns its length."""
    at = 0
    for row in range(len(spans)):
        start, words, stop = spans[row, ROW], spans[row, TEXT], spans[row, ROW_END]
        for i in range(words - start):
            text[u64(at + i)] = data[u64(start + i)]
        at += words - start
        if words > start and data[u64(words - 1)] != TAB:  # an editor took the tab before no words
            text[at], at = TAB, at + 1
        for column in range(len(decimals)):
            at = _write_cell(text, at, added[row, column], decimals[column])
        for i in range(stop - words):
            text[u64(at + i)] = data[u64(words + i)]
        at += stop - words + 1
        text[u64(at - 1)] = NEWLINE
    return at


@kernel
def _write_cell(text: np.ndarray, at: int, value: float, decimals: int) -> int:
    """Write `value` with 4 or 0 decimals, and a tab. Returns their end."""
    rest = u64(abs(value) * (1e4 if decimals else 1.0) + 0.5)
    text[u64(at)] = _MINUS
    at += 1 if value < 0 and rest > 0 else 0
    digits, limit = 1, u64(10)
    while rest >= limit or digits <= decimals:
        digits, limit = digits + 1, limit * u64(10)
    end = at + digits + (decimals > 0)
    for place in range(end - 1, at - 1, -1):
        if decimals and place == end - 1 - decimals:
            text[u64(place)] = _POINT
        else:
            text[u64(place)], rest = u64(_ZERO) + rest % u64(10), rest // u64(10)
    text[u64(end)] = TAB
    return end + 1
