"""Sequences from a text or CSV file with a sample in each row.

A sequence ends where its name or its label changes, at a missing value, and at a gap in time or, without times, a
blank line.
"""

import logging
import re
from itertools import compress
from typing import Any

import numpy as np

from seqkit.classifiers.inputs import LABEL_TITLES, layout_of, recorded_columns
from seqkit.errors import InputError, some
from seqkit.io.long_sheets import read_long_sheet
from seqkit.io.spreadsheet import Sheet, UnevenRowsError, read_sheet
from seqkit.series import clocks
from seqkit.series.data import Data, Reading, encode_words
from seqkit.series.sequences import as_sequences

log = logging.getLogger(__name__)

_TITLES = {"label": LABEL_TITLES, "group": (), "sequence": ("sequence", "sequence_id"), "time": ()}
_NUMBER = re.compile(r"[-+]?[.,]?\d")  # how one begins
_LONGEST_SYMBOL = 15  # characters. A longer number would lose digits as a float


def read_rows(path: str, reading: Reading) -> Data:
    try:
        sheet = _open(path, reading)
    except UnevenRowsError as error:
        raise InputError(f"{error} If each line is a sequence, put a key first on each and give ark:{path}") from None
    roles = {role: _role(sheet, role, reading) for role in _TITLES}
    names, order, within = _by_sequence(sheet, [roles["group"], roles["sequence"]])
    features, timing = _features(sheet, roles, reading, order, within)
    notes: dict[str, Any] = {"columns": layout_of(sheet, features)}
    notes |= {f"{role}_column": layout_of(sheet, [column]) for role, column in roles.items() if column is not None}

    order, gaps = _in_time(sheet, timing, reading, order, within)
    worded = reading.discrete and len(features) == 1 and _holds_words(sheet, features[0], reading)
    present = sheet.present(features, words=worded)[order]
    if not present.all():
        line = sheet.lines[order[present.argmin()]]
        log.warning(
            "%s: %d rows lack a value, as line %d does; each parts a sequence", sheet.name, (~present).sum(), line
        )
        gaps |= ~present[:-1]
    labels = None if roles["label"] is None else np.array(sheet.labels(roles["label"]))[order]
    changes = ~within if labels is None else ~within | (labels[1:] != labels[:-1])
    piece = np.cumsum(np.concatenate([[0], changes | gaps]))
    unit = piece if names is None else np.cumsum(np.concatenate([[0], changes]))

    kept = _long_enough(sheet, order, piece, present, reading)
    firsts = kept[np.diff(piece[kept], prepend=-1) > 0]
    lengths = np.unique(piece[kept], return_counts=True)[1]
    used = sheet.subset(order[kept])
    if worded:
        values = encode_words([row[features[0]].strip() for row in used.rows], reading, notes)
    else:
        values = used.numbers(features)
    keys = _keys(None if names is None else names[order[firsts]].tolist(), unit[firsts].tolist())
    classes = None if labels is None else labels[firsts].tolist()
    return Data(as_sequences(values, lengths), keys, classes, notes, order[kept], len(sheet.rows))


def _open(path: str, reading: Reading) -> Sheet:
    named = ",".join(reading.named_columns).split(",")
    known = (reading.notes or {}).get("columns", {}).get("names") or ()
    titles = [*filter(None, [*named, *known]), *LABEL_TITLES, *_TITLES["sequence"]]
    if reading.discrete and reading.header is None:  # words are data here, unless none of them comes again
        sheet = read_sheet(path, False)
        first, rest = sheet.rows[0], sheet.rows[1:]
        if rest and not any(cell.isdecimal() or any(row[c] == cell for row in rest) for c, cell in enumerate(first)):
            sheet = Sheet(sheet.name, [title.strip() for title in first], rest, sheet.lines[1:])
    else:
        sheet = read_long_sheet(path, reading.header, titles)
    vectors = len((reading.notes or {}).get("columns", {}).get("numbers", ())) == sheet.width
    if len(sheet.rows) == 1 and not (sheet.header or any(named) or vectors):  # a series on one line
        return Sheet(sheet.name, None, [[cell] for cell in sheet.rows[0]], [sheet.lines[0]] * sheet.width)
    return sheet


def _role(sheet: Sheet, role: str, reading: Reading) -> int | None:
    """The column that the user names for a role, or that had it in the training data, or that is called so."""
    if (given := getattr(reading, f"{role}_column")) is not None:
        return sheet.column(given)
    layout = (reading.notes or {}).get(f"{role}_column", {})
    if not sheet.header:
        return next(iter(recorded_columns(sheet, layout, None) or ()), None)
    found = sheet.first_named([*(layout.get("names") or ()), *_TITLES[role]])
    return None if sheet.width == 1 or (reading.columns and found in sheet.select(reading.columns)) else found


def _by_sequence(sheet: Sheet, columns: list[int | None]) -> tuple[np.ndarray | None, np.ndarray, np.ndarray]:
    """Each row's sequence, an order that brings a sequence's rows together, and which steps in it stay inside one."""
    if not (parts := [sheet.labels(column) for column in columns if column is not None]):
        return None, np.arange(len(sheet.rows)), np.ones(len(sheet.rows) - 1, bool)
    names = np.array(["-".join(row).replace(" ", "_") for row in zip(*parts, strict=True)])
    _, first, which = np.unique(names, return_index=True, return_inverse=True)
    order = np.argsort(first[which], kind="stable")
    return names, order, np.diff(which[order]) == 0


def _features(
    sheet: Sheet, roles: dict[str, int | None], reading: Reading, order: np.ndarray, within: np.ndarray
) -> tuple[list[int], list[int]]:
    """The columns to model, and those that may tell the time."""
    layout = (reading.notes or {}).get("columns", {})
    chosen = sheet.select(reading.columns) if reading.columns else recorded_columns(sheet, layout, roles["label"])
    if chosen and set(chosen) & set(roles.values()):
        raise InputError(f"{sheet.name}: a column of labels, names or times cannot be modelled too; see --columns")
    others = [column for column in range(sheet.width) if column not in (*roles.values(), *(chosen or ()))]
    timing = [column for column in others if clocks.is_clock(sheet, column, order, within)]
    if not chosen:
        chosen = [column for column in others if column not in timing]
        if not chosen and len(others) == 1:
            chosen, timing = others, []
            log.warning("%s: the only column looks like a time or an index, but is modelled", sheet.name)
        if not chosen:
            raise InputError(f"{sheet.name} seems to have only times and labels; say what to model with --columns")
        if sheet.width > 1:
            left_out = [f"{clocks.describe(sheet, column)} is a time or an index" for column in timing]
            modelled = some([sheet.header[c] if sheet.header else f"column {c + 1}" for c in chosen], 8)
            log.info("%s: %s (see --columns)", sheet.name, "; ".join([*left_out, f"modelling {modelled}"]))
    return chosen, timing if roles["time"] is None else [roles["time"]]


def _in_time(
    sheet: Sheet, timing: list[int], reading: Reading, order: np.ndarray, within: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows from early to late in each sequence, and which steps between them cross a gap."""
    gaps = np.zeros(len(within), bool)
    timed, readings = False, clocks.clock_readings(sheet, timing)
    if reading.time_column and not readings:
        raise InputError(f"{sheet.name}: {clocks.describe(sheet, timing[0])} holds neither numbers nor dates")
    for name, times in readings.items():
        steps = np.where(within, np.diff(times[order]), np.nan)
        known = steps[~np.isnan(steps)]
        if not len(known) or np.mean(known == 0) > 0.25:  # such as the year of monthly figures
            continue
        where = f"{sheet.name}: {name}"
        if np.mean(known < 0) > 0.75:
            log.info("%s runs backwards, so the rows are read from the last to the first", where)
            mirror = np.lexsort((-np.arange(len(order)), np.cumsum(np.concatenate([[0], ~within]))))
            order, gaps = order[mirror], np.append(gaps, False)[mirror][1:]
            steps = np.where(within, np.diff(times[order]), np.nan)
        elif np.mean(known < 0) > 0.25:
            raise InputError(f"{where} is not in order; sort the rows by it, or name the sequences: --sequence-column")
        jumps = (steps <= 0) | (steps > reading.max_gap * np.median(steps[steps > 0]))
        if jumps.any():
            line = sheet.lines[order[jumps.argmax() + 1]]
            message = "%s has %d gaps or restarts, the first at line %d; each parts a sequence (see --max-gap)"
            log.warning(message, where, jumps.sum(), line)
        gaps, timed = gaps | jumps, True
    if timing and not timed and len(within) > 1:
        log.warning("%s: no column gives each row a time that can be read, so gaps in time are not found", sheet.name)
    return order, gaps if timed else _blank_lines(sheet, order, within)


def _blank_lines(sheet: Sheet, order: np.ndarray, within: np.ndarray) -> np.ndarray:
    """Which steps cross one, unless the whole file is double-spaced."""
    lines, neighbours = np.diff(np.array(sheet.lines)[order]), within & (np.diff(order) == 1)
    return neighbours & (lines > lines[neighbours].min(initial=len(order) + 2))


def _long_enough(
    sheet: Sheet, order: np.ndarray, piece: np.ndarray, present: np.ndarray, reading: Reading
) -> np.ndarray:
    """The places in `order` that have a value, in a piece that the model can use."""
    short = present & (np.bincount(piece, present)[piece] < reading.shortest)
    if not (kept := np.flatnonzero(present & ~short)).size:
        raise InputError(f"{sheet.name} has no unbroken sequence of {reading.shortest} or more samples, as is needed")
    if short.any():
        finding = (
            f"{sheet.name}: {short.sum()} of {present.sum()} rows, from line {sheet.lines[order[short.argmax()]]}, "
            f"are in sequences of fewer than {reading.shortest} samples"
        )
        if short.sum() > reading.max_skipped * present.sum():
            raise InputError(f"{finding}: more than --max-skipped={reading.max_skipped:g} allows")
        log.warning("%s, and are skipped", finding)
    return kept


def _holds_words(sheet: Sheet, column: int, reading: Reading) -> bool:
    """Whether the symbols in a column are words, and not numbers."""
    if reading.notes is not None:
        return "symbols" in reading.notes
    cells = {row[column].strip() for row in compress(sheet.rows, sheet.present([column]))}
    if len(cells) > len(sheet.rows) / 2 and max(map(len, cells)) > _LONGEST_SYMBOL:
        raise InputError(
            f"{sheet.name}: each row is read as one symbol, but these are long and seldom come again. If each is a "
            "sequence of characters, put one character on each line, and a blank line between sequences."
        )
    return not all(map(_NUMBER.match, cells))


def _keys(names: list[str] | None, units: list[int]) -> list[str]:
    """A key for each piece: its number from 1, or its sequence's name, numbered if labels cut that into several."""
    if names is None:
        return [str(unit + 1) for unit in units]
    own: dict[str, dict[int, int]] = {}
    for name, unit in zip(names, units, strict=True):
        own.setdefault(name, {}).setdefault(unit, len(own[name]) + 1)
    return [name if len(own[name]) == 1 else f"{name}#{own[name][u]}" for name, u in zip(names, units, strict=True)]
