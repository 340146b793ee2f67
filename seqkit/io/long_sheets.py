"""A long spreadsheet that holds nothing but numbers is parsed by numpy, in a tenth of the time and memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name
from seqkit.io.spreadsheet import Sheet, parse_sheet, sheet_text

_HEAD = 300  # lines, by which the header and the separator are found


@dataclass(frozen=True)
class _Rows(Sequence[list[str]]):
    """Lines that are split into cells only when one is asked for."""

    text: list[str]
    lines: np.ndarray  # from 1
    separator: str | None

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, row: Any) -> Any:
        return self.text[self.lines[row] - 1].strip().split(self.separator)


@dataclass(frozen=True)
class _Numbers(Sheet):
    rows: _Rows
    lines: Any  # as an array
    values: np.ndarray

    def numbers(self, columns: Sequence[int], remedy: str = "") -> np.ndarray:
        return self.values[:, columns]

    def present(self, columns: Sequence[int], *, words: bool = False) -> np.ndarray:
        return np.ones(len(self.values), bool)

    def subset(self, rows: np.ndarray) -> Sheet:
        lines = self.lines[rows]
        return _Numbers(
            self.name, self.header, _Rows(self.rows.text, lines, self.rows.separator), lines, self.values[rows]
        )


def read_long_sheet(path: AnyPath, header: bool | None = None, titles: Iterable[str] = ()) -> Sheet:
    """The same as `read_sheet`, to which it leaves whatever is not plain."""
    text, name, titles = sheet_text(path), display_name(path), list(titles)
    lines = text.split("\n")
    if len(lines) > _HEAD:
        try:
            head = parse_sheet("\n".join(lines[:_HEAD]), name, header, titles)
            first = head.lines[0]
            separator = next((mark for mark in "\t;,|" if mark in lines[first - 1].strip()), None)
            values = np.loadtxt(lines[first - 1 :], comments=None, delimiter=separator, ndmin=2)
            filled = first + np.flatnonzero(np.fromiter(map(bool, map(str.strip, lines[first - 1 :])), bool))
            if values.shape == (len(filled), head.width) and np.isfinite(values).all():
                return _Numbers(name, head.header, _Rows(lines, filled, separator), filled, values)
        except (InputError, ValueError, IndexError):
            pass
    return parse_sheet(text, name, header, titles)
