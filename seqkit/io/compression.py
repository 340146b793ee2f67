"""Kaldi's three lossy forms of a matrix.

All begin with the least value, the range and the shape. CM2 and CM3 then hold the rows as 16- or 8-bit steps over that
range. CM holds four 16-bit quantiles of each column (0, 25, 75 and 100%), then the columns, a byte to each value:
codes 0-64, 64-192 and 192-255 are spread evenly between those quantiles.
"""

import struct
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io.cursor import Cursor, damaged
from seqkit.native import kernel

FORMS = (b"CM ", b"CM2 ", b"CM3 ")
_HEADER = struct.Struct("<ffii")
_STEPS: dict[bytes, np.dtype] = {b"CM2 ": np.dtype("<u2"), b"CM3 ": np.dtype("u1")}
# Kaldi's --compression-method: the form, and the least value and range where they are fixed.
_METHODS = {
    2: (b"CM ", None),
    3: (b"CM2 ", None),
    4: (b"CM2 ", (-32768.0, 65535.0)),
    5: (b"CM3 ", None),
    6: (b"CM3 ", (0.0, 255.0)),
    7: (b"CM3 ", (0.0, 1.0)),
}


class Compressed(NamedTuple):
    form: bytes
    least: float
    extent: float
    shape: tuple[int, int]
    data: np.ndarray  # uint8, as in the file

    def header(self) -> bytes:
        return self.form + _HEADER.pack(self.least, self.extent, *self.shape)

    def expand(self) -> np.ndarray:
        """The float32 matrix."""
        if self.form in _STEPS:
            steps = _STEPS[self.form]
            matrix = self.data.view(steps).reshape(self.shape).astype(np.float32)
            matrix *= np.float32(self.extent / np.iinfo(steps).max)
            matrix += np.float32(self.least)
            return matrix
        matrix = np.empty(self.shape, np.float32)
        _expand_columns(self.least, self.extent, *self._columns(), matrix)
        return matrix

    def _columns(self) -> tuple[np.ndarray, np.ndarray]:
        """CM's quantiles (columns, 4) and codes (columns, rows)."""
        rows, columns = self.shape
        return self.data[: 8 * columns].view("<u2").reshape(columns, 4), self.data[8 * columns :].reshape(columns, rows)


def read_compressed(cursor: Cursor, form: bytes) -> Compressed | np.ndarray:
    """What follows the name of the form."""
    least, extent, rows, columns = _HEADER.unpack(cursor.take(_HEADER.size))
    if rows == columns == 0:
        if cursor.peek(4) == bytes(4):  # Kaldi writes four bytes too many for an empty matrix
            cursor.take(4)
        return np.empty((0, 0), np.float32)
    if rows <= 0 or columns <= 0 or not (abs(least) + abs(extent) < 3.4e38):
        raise damaged(f"a compressed matrix of {rows} x {columns}, from {least:g} over a range of {extent:g}")
    return Compressed(form, least, extent, (rows, columns), cursor.array(_size(form, rows, columns)))


def compress(matrix: np.ndarray, method: int = 1) -> Compressed:
    """Compress a finite matrix that is not empty. Method 1 takes CM above eight rows, and else CM2."""
    form, fixed = _METHODS[method if method != 1 else 2 if len(matrix) > 8 else 3]
    low, high = float(matrix.min()), float(matrix.max())
    if not max(-low, high) < 1e38:
        raise InputError("its values are too large to compress")
    least, extent = fixed or (low, high - low if high > low else 1 + abs(low))
    if fixed and not least <= low <= high <= least + extent:
        raise InputError(
            f"its values run from {low:g} to {high:g}, but compression method {method} holds only "
            f"{least:g} to {least + extent:g}; use method 1"
        )
    least, extent = float(np.float32(least)), max(float(np.float32(extent)), 1e-30)
    rows, columns = matrix.shape
    packed = Compressed(form, least, extent, (rows, columns), np.empty(_size(form, rows, columns), np.uint8))
    if form in _STEPS:
        packed.data.view(_STEPS[form])[:] = _steps(matrix, least, extent, np.iinfo(_STEPS[form]).max).ravel()
    else:
        by_column = np.array(matrix.T, np.float32, order="C")
        _compress_columns(least, extent, by_column, np.sort(by_column), *packed._columns())
    return packed


def _size(form: bytes, rows: int, columns: int) -> int:
    return rows * columns * _STEPS[form].itemsize if form in _STEPS else (8 + rows) * columns


def _steps(matrix: np.ndarray, least: float, extent: float, top: int) -> np.ndarray:
    share = (matrix.astype(np.float32, copy=False) - np.float32(least)) / np.float32(extent)
    return np.minimum((share * np.float32(top)).astype(np.float64) + 0.499, top)


@kernel
def _knots(least: float, extent: float, quantiles: np.ndarray) -> tuple:
    base, step = np.float32(least), np.float32(extent) * np.float32(1 / 65535)
    return (
        base + step * np.float32(quantiles[0]),
        base + step * np.float32(quantiles[1]),
        base + step * np.float32(quantiles[2]),
        base + step * np.float32(quantiles[3]),
    )


@kernel
def _expand_columns(least: float, extent: float, quantiles: np.ndarray, codes: np.ndarray, matrix: np.ndarray) -> None:
    values = np.empty(256, np.float32)
    for column in range(len(codes)):
        p0, p25, p75, p100 = _knots(least, extent, quantiles[column])
        for code in range(65):
            values[code] = p0 + (p25 - p0) * np.float32(code) * (1 / 64)
        for code in range(1, 129):
            values[64 + code] = p25 + (p75 - p25) * np.float32(code) * (1 / 128)
        for code in range(1, 64):
            values[192 + code] = p75 + (p100 - p75) * np.float32(code) * (1 / 63)
        for row in range(codes.shape[1]):
            matrix[row, column] = values[codes[column, row]]


@kernel
def _compress_columns(
    least: float, extent: float, columns: np.ndarray, ordered: np.ndarray, quantiles: np.ndarray, codes: np.ndarray
) -> None:
    rows = columns.shape[1]
    ranks = (0, rows // 4, 3 * (rows // 4), rows - 1) if rows >= 5 else (0, 1, 2, 3)
    for column in range(len(columns)):
        below = -1
        for i in range(4):  # the quantiles must rise strictly, so each leaves room for those above it
            share = (ordered[column, min(ranks[i], rows - 1)] - np.float32(least)) / np.float32(extent)
            below = min(max(int(np.float64(share * np.float32(65535)) + 0.499), below + 1), 65532 + i)
            quantiles[column, i] = below
        p0, p25, p75, p100 = _knots(least, extent, quantiles[column])
        values, out = columns[column], codes[column]
        for row in range(rows):
            value = values[row]
            low = p0 if value < p25 else p25 if value < p75 else p75
            high = p25 if value < p25 else p75 if value < p75 else p100
            first = np.float32(0 if value < p25 else 64 if value < p75 else 192)
            span = np.float32(64 if value < p25 else 128 if value < p75 else 63)
            share = (value - low) / max(high - low, np.float32(1e-37))
            out[row] = np.int32(first) + np.int32(min(max(share * span + np.float32(0.5), np.float32(0)), span))
