"""Real numbers as symbols: bins that each hold about the same share of the training data."""

import logging
import re
from collections.abc import Iterable

import numpy as np

from seqkit.causal.alphabet import Alphabet, Sequences
from seqkit.causal.options import MAX_BINS
from seqkit.causal.text import read_text
from seqkit.errors import InputError
from seqkit.io.decimals import read_number
from seqkit.io.files import AnyPath, display_name
from seqkit.io.vocabulary import NEWLINE, skip_blanks
from seqkit.native import kernel
from seqkit.ragged import offsets

log = logging.getLogger(__name__)

Bins = int | Alphabet  # how many to make, or those that a model has

_HEADER = re.compile(rb'\s*(?!(?i:nan?|inf)\b)"?[A-Za-z][^\s,;]*[ \t]*\n')  # the name of a single column


def read_numbers(path: AnyPath, bins: Bins) -> Sequences:
    """A sequence a line, parted by white space. A single column, with or without a name, is one sequence."""
    name, text = display_name(path), read_text(path)
    header = _HEADER.match(text)
    values, bounds = np.empty(len(text) // 2), np.zeros(len(text) // 2 + 1, np.int64)
    lines = int(_parse(np.frombuffer(text, np.uint8), header.end() if header else 0, values, bounds))
    if lines < 0:
        at = -1 - lines
        line, word = text.count(b"\n", 0, at) + 1, text[at : at + 40].split()[0].decode(errors="ignore")
        raise InputError(
            f"{name}:{line}: '{word}' is not a finite number. Give a sequence a line, parted by white space and with "
            "decimal points, or choose a column of a CSV file with --column."
        )
    if not lines:
        raise InputError(f"{name} holds no numbers; check its path, and the command that wrote it")
    size, bounds = bounds[lines], bounds[: lines + 1].copy()
    if lines > 20 and 1 < (width := np.diff(bounds).max()) <= 4:
        log.warning("%s: each row is taken as a sequence of %d numbers; to model a column, give --column", name, width)
    return _binned(values[:size], offsets([size]) if size == lines else bounds, bins)


def quantise(sequences: Iterable[np.ndarray], bins: Bins) -> Sequences:
    """Put a list of sequences of real numbers into bins."""
    parts = [np.asarray(part, float) for part in sequences]
    if not parts or any(part.ndim != 1 or not len(part) or not np.isfinite(part).all() for part in parts):
        raise InputError("give a list of sequences of finite numbers, such as [values] for a single one")
    return _binned(np.concatenate(parts), offsets([len(part) for part in parts]), bins)


def _binned(values: np.ndarray, bounds: np.ndarray, bins: Bins) -> Sequences:
    alphabet = bins if isinstance(bins, Alphabet) else _choose_bins(np.sort(values), bins)
    if alphabet.edges is None:
        raise InputError("this model was trained on symbols, and has no bins")
    return Sequences(alphabet, np.searchsorted(alphabet.edges, values, side="right").astype(np.int32), bounds)


def _choose_bins(ordered: np.ndarray, bins: int) -> Alphabet:
    """Cut between different values, as near to each quantile as ties allow. A bin is named by its median."""
    if not 2 <= bins <= MAX_BINS:
        raise InputError(f"--bins must lie between 2 and {MAX_BINS}")
    cuts = np.flatnonzero(np.diff(ordered) > 1e-13 * np.abs(ordered[1:])) + 1  # 0.3 and 0.30 may differ by rounding
    if len(cuts) >= bins:
        nearest = np.searchsorted((cuts[1:] + cuts[:-1]) / 2, np.arange(1, bins) * len(ordered) / bins)
        cuts = np.unique(cuts[nearest])
    if len(cuts) + 1 < bins:
        log.warning("so many values are equal that only %d of the %d bins can be filled", len(cuts) + 1, bins)
    edges = ordered[cuts - 1] / 2 + ordered[cuts] / 2
    medians = ordered[(np.append(0, cuts) + np.append(cuts, len(ordered)) - 1) // 2]
    room = np.minimum(medians - np.append(-np.inf, edges), np.append(edges, np.inf) - medians)
    return Alphabet(tuple(map(_shortest, medians.tolist(), room / 100)), edges=tuple(edges.tolist()))


def _shortest(value: float, tolerance: float) -> str:
    spellings = (f"{value:.{digits}g}" for digits in range(4, 18))
    return next(text for text in spellings if abs(float(text) - value) <= tolerance)


@kernel
def _parse(data: np.ndarray, at: int, values: np.ndarray, bounds: np.ndarray) -> int:
    """Returns the number of lines that are not blank, or -1 minus the place of what is no number."""
    size = lines = 0
    while at < len(data):
        at = skip_blanks(data, at)
        while data[at] != NEWLINE:
            values[size], end = read_number(data, at)
            if not np.isfinite(values[size]):
                return -1 - at
            size, at = size + 1, skip_blanks(data, end)
        if size > bounds[lines]:
            lines += 1
            bounds[lines] = size
        at += 1
    return lines
