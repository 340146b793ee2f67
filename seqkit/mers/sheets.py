"""A table of numbers as text, which is written again with the headings and row names that it came with."""

import csv
import io
import os
from typing import NamedTuple

import numpy as np

from seqkit.io.files import AnyPath, open_output
from seqkit.io.spreadsheet import Sheet, read_sheet


class Numbers(NamedTuple):
    name: str
    values: np.ndarray  # (rows, columns)
    lines: list[int]
    header: list[str] | None
    labels: list[str] | None  # of the rows

    def place(self, row: int) -> str:
        return f"{self.name}:{self.lines[row]}"

    def write(self, path: AnyPath, values: np.ndarray) -> None:
        """Parted by commas for a name in .csv, by tabs for .tsv or if there are headings, and else by spaces."""
        name = os.fspath(path).lower().removesuffix(".gz")
        tabs = name.endswith(".tsv") or self.header or self.labels
        rows = [[f"{value:.15g}" for value in row] for row in values.tolist()]
        if self.labels:
            rows = [[label, *row] for label, row in zip(self.labels, rows, strict=True)]
        text = io.StringIO()
        writer = csv.writer(
            text, delimiter="," if name.endswith(".csv") else "\t" if tabs else " ", lineterminator="\n"
        )
        writer.writerows([self.header, *rows] if self.header else rows)
        with open_output(path) as file:
            file.write(text.getvalue().encode())


def read_numbers(path: AnyPath) -> Numbers:
    sheet = read_sheet(path)
    header, rows, lines = sheet.header, sheet.rows, sheet.lines
    if not header and len(rows) == sheet.width > 2 and not rows[0][0].strip():  # numbered states, as pandas has them
        header, rows, lines = rows[0], rows[1:], lines[1:]
    named = sheet.width == len(rows) + 1 > 2 and (header is not None or not rows[0][0].strip()[:1].isdigit())
    remedy = "Text must be a transition matrix, a power spectrum or an ARPA model."
    values = Sheet(sheet.name, header, rows, lines).numbers(range(named, sheet.width), remedy)
    return Numbers(sheet.name, values, lines, header, [row[0].strip() for row in rows] if named else None)
