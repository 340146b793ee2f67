"""A table of numbers as text, which is written again with the headings, row names or brackets that it came with."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name
from seqkit.io.spreadsheet import Sheet, parse_sheet, sheet_text, write_rows
from seqkit.io.text import write_lines

_REMEDY = "Text must be a transition matrix, a power spectrum or an ARPA model."


class Numbers(NamedTuple):
    name: str
    values: np.ndarray  # (rows, columns)
    lines: Sequence[int]
    header: list[str] | None
    labels: list[str] | None  # of the rows
    brackets: int  # 1 round the whole, as Kaldi has them; 2 round each row too, as in JSON

    def place(self, row: int) -> str:
        return f"{self.name}:{self.lines[row]}"

    def write(self, path: AnyPath, values: np.ndarray) -> None:
        """Parted by commas for a name in .csv, by tabs for .tsv or if there are headings, and else by spaces."""
        rows = [[f"{value:.15g}" for value in row] for row in values.tolist()]
        if self.brackets == 1:
            write_lines(path, ["[ " + "\n  ".join(map(" ".join, rows)) + " ]"])
        elif self.brackets == 2:
            write_lines(path, ["[[" + "],\n [".join(map(", ".join, rows)) + "]]"])
        else:
            if self.labels:
                rows = [[label, *row] for label, row in zip(self.labels, rows, strict=True)]
            write_rows(path, [self.header, *rows] if self.header else rows, self._separator(path))

    def _separator(self, path: AnyPath) -> str:
        name = os.fspath(path).lower().removesuffix(".gz")
        if name.endswith(".csv"):
            return ","
        return "\t" if name.endswith(".tsv") or self.header or self.labels else " "


def read_numbers(path: AnyPath) -> Numbers:
    text, name = sheet_text(path), display_name(path)
    opening = re.match(r"\s*\[(\s*\[)?(?=[\s\d.+-])", text)
    if opening:
        text = re.sub(r"[][,]", " ", re.sub(r"\][, \t]*\[", "\n", text))
    try:
        sheet = parse_sheet(text, name)
    except InputError as error:
        raise InputError(f"{str(error).rstrip('.')}. {_REMEDY}") from None
    header, rows, lines = sheet.header, sheet.rows, sheet.lines
    if not header and len(rows) == sheet.width > 2 and not rows[0][0].strip():  # numbered states, as pandas has them
        header, rows, lines = rows[0], rows[1:], lines[1:]
    named = sheet.width == len(rows) + 1 > 2 and (header is not None or rows[0][0].strip()[:1].isalpha())
    values = Sheet(name, header, rows, lines).numbers(range(named, sheet.width), _REMEDY)
    labels = [row[0].strip() for row in rows] if named else None
    return Numbers(name, values, lines, header, labels, opening[0].count("[") if opening else 0)
