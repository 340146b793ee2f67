"""Sequences as they were read from a user's file, with what is needed to report on them."""

from typing import Any, NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.series.options import MAX_GAP
from seqkit.series.sequences import Sequences


class Reading(NamedTuple):
    """How DATA is to be read: the user's options, and what the model needs."""

    columns: str | None = None
    label_column: str | None = None
    group_column: str | None = None
    sequence_column: str | None = None
    time_column: str | None = None
    header: bool | None = None
    max_gap: float = MAX_GAP
    labels: str | None = None  # a table of them, for DATA that is one
    channel: int | None = None
    max_skipped: float = 1.0
    shortest: int = 1  # samples in a usable sequence
    discrete: bool = False  # whether words are samples
    notes: dict[str, Any] | None = None  # of a trained model

    @property
    def named_columns(self) -> list[str]:
        """What the user gave for each option that takes columns."""
        given = (self.columns, self.label_column, self.group_column, self.sequence_column, self.time_column)
        return [column for column in given if column is not None]


class Data(NamedTuple):
    sequences: Sequences
    keys: list[str]  # of each sequence. The parts that gaps leave of a named sequence share its key
    labels: list[str] | None  # likewise
    notes: dict[str, Any]  # for a model to keep, so that other data is read in the same way
    rows: np.ndarray | None = None  # (samples,) where each stood in a spreadsheet or a recording. None for a table
    size: int = 0  # the rows that it had

    @property
    def units(self) -> np.ndarray:
        """The first sequence of each key."""
        keys = np.array(self.keys)
        return np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))


def encode_words(words: list[str], reading: Reading, notes: dict[str, Any]) -> np.ndarray:
    """(samples, 1) the number of each word among those of the training data, which go into `notes`."""
    notes["symbols"] = sorted(set(words)) if reading.notes is None else reading.notes.get("symbols", [])
    numbers = {word: number for number, word in enumerate(notes["symbols"])}
    if stranger := next((word for word in words if word not in numbers), None):
        raise InputError(f"the symbol '{stranger}' was not in the training data")
    return np.array([numbers[word] for word in words], np.float64)[:, None]
