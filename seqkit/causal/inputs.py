"""Symbols, or numbers in bins, from lines of text or from one column of a spreadsheet."""

import logging

import numpy as np

from seqkit.causal.alphabet import Alphabet, Sequences
from seqkit.causal.bins import Bins, quantise, read_numbers
from seqkit.causal.text import read_symbols
from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.io.long_sheets import read_long_sheet
from seqkit.io.spreadsheet import Sheet, read_sheet

log = logging.getLogger(__name__)


def read_data(path: AnyPath, bins: Bins | None = None, column: str | None = None) -> Sequences:
    """A file in any layout. Given a model's alphabet as `bins`, it holds numbers if that model's data did."""
    if isinstance(bins, Alphabet) and bins.edges is None:
        bins = None
    if column:
        return read_column(path, column, bins)
    return read_numbers(path, bins) if bins else read_symbols(path)


def read_column(path: AnyPath, column: str, bins: Bins | None = None) -> Sequences:
    """`column` is a name, or a number from 1. Without `bins`, a cell is a symbol. Missing values part sequences."""
    if bins:
        sheet = read_long_sheet(path, titles=[column])
        present = sheet.present([index := sheet.column(column)])
        values = sheet.subset(np.flatnonzero(present)).numbers([index], "Mend or remove the row.")[:, 0]
        return quantise(_runs(sheet, values, present), bins)
    sheet = read_sheet(path, header=not column.isdecimal())
    index = sheet.column(column)
    cells = np.array(["_".join(row[index].split()) for row in sheet.rows])  # white space would part a symbol
    if not sheet.header and len(cells) > 1 and not cells[0].isdecimal() and cells[0] not in cells[1:]:
        log.info("%s: '%s' never comes again, so it is taken for the column's name", sheet.name, cells[0])
        sheet, cells = sheet.subset(np.arange(1, len(cells))), cells[1:]
    present = sheet.present([index], words=True)
    return Sequences.of(_runs(sheet, cells[present], present))


def _runs(sheet: Sheet, values: np.ndarray, present: np.ndarray) -> list[np.ndarray]:
    """The `values` of the rows that are `present`, cut wherever one is not."""
    if not present.any():
        raise InputError(f"{sheet.name}: this column is empty; see --column")
    if not present.all():
        line = sheet.lines[int(present.argmin())]
        log.warning("%s: %d rows lack a value, as line %d does; each parts a sequence", sheet.name, sum(~present), line)
    return np.split(values, np.flatnonzero(np.diff(np.flatnonzero(present)) > 1) + 1)
