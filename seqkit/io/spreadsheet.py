"""Rows and columns of text, as spreadsheets, R and pandas save them: parted by tabs, semicolons, commas or spaces."""

import csv
import io
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import dropwhile

import numpy as np

from seqkit.errors import InputError, log
from seqkit.io.files import AnyPath, display_name, open_input, open_output
from seqkit.io.signatures import AUDIO, MODEL, misplaced

_NUMBER = re.compile(r"[-+−]?(\d[\d.,' \xa0]*|[.,]\d+)([eE][-+−]?\d+)?%?")
_MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "inf", "-inf", "--undefined--"))
_ALSO_SYMBOLS = frozenset(("none", "?", "-"))
_SUMMARIES = frozenset(("total", "totals", "grand total", "sum", "mean", "average"))
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_RANGE = re.compile(r"(\d{1,9}) *- *(\d{1,9})?")
_RARE = 5  # times rarer than a label that is spelt almost alike
_LEAVE_OUT = "Mend or remove the row, or leave the column out with --columns."


class UnevenRowsError(InputError):
    """For a caller who knows what else such a file may be."""


@dataclass(frozen=True)
class Sheet:
    """Columns are indexed from 0 here, but numbered from 1 for the user."""

    name: str
    header: list[str] | None
    rows: Sequence[list[str]]  # all as long, and never none
    lines: Sequence[int]  # of each row in the file

    @property
    def width(self) -> int:
        return len(self.rows[0])

    def named(self, name: str) -> int | None:
        """The column with this heading, in another letter case if need be."""
        for form in (str, _folded):
            found = [column for column, title in enumerate(self.header or ()) if form(title) == form(name)]
            if len(found) > 1:
                raise InputError(f"{self.name} has {len(found)} columns called '{name}'; give numbers, or rename them")
            if found:
                return found[0]
        return None

    def first_named(self, names: Iterable[str]) -> int | None:
        return next((column for column in map(self.named, names) if column is not None), None)

    def present(self, columns: Sequence[int], *, words: bool = False) -> np.ndarray:
        """(rows,) whether a row has a value in all these columns, and no blank, NA or the like.

        In columns of `words`, such marks as `none` and `-` are values too.
        """
        found, missing = np.ones(len(self.rows), bool), _MISSING - _ALSO_SYMBOLS if words else _MISSING
        for column in columns:
            cells = [row[column] for row in self.rows]
            marks = {cell for cell in cells if not cell[-1:].isdigit()}
            if marks := {mark for mark in marks if _folded(mark) in missing and "inf" not in _folded(mark)}:
                found &= [cell not in marks for cell in cells]
        return found

    def subset(self, rows: np.ndarray) -> "Sheet":
        kept = rows.tolist()
        return Sheet(self.name, self.header, [self.rows[row] for row in kept], [self.lines[row] for row in kept])

    def select(self, wanted: str) -> list[int]:
        """The columns in a list of names, numbers and ranges, such as `F1,F2,7-9,12-`."""
        columns: list[int] = []
        for part in [wanted] if wanted in (self.header or ()) else map(str.strip, wanted.split(",")):
            if span := _RANGE.fullmatch(f"{part}-{part}" if part.isdecimal() else part):
                first, last = int(span[1]), int(span[2] or self.width)
                if not 1 <= first <= last <= self.width:
                    raise InputError(f"{self.name} has no column {part}; they are numbered from 1 to {self.width}")
                columns += range(first - 1, last)
            elif (column := self.named(part)) is not None:
                columns.append(column)
            else:
                known = f"it has {', '.join(self.header)}" if self.header else "it has no header, so give numbers"
                raise InputError(f"{self.name} has no column '{part}'; {known}")
        return columns

    def column(self, wanted: str) -> int:
        """The one column with this name or number."""
        if len(found := self.select(wanted)) != 1:
            raise InputError(f"'{wanted}' names several columns, where one is needed")
        return found[0]

    def labels(self, column: int) -> list[str]:
        labels = [unicodedata.normalize("NFC", " ".join(row[column].split())) for row in self.rows]
        if "" in labels:
            raise InputError(f"{self._place(labels.index(''), column)} is empty; fill it in, or remove the row")
        usual: dict[str, tuple[str, int]] = {}
        for label, count in Counter(labels).most_common():
            other, more = usual.setdefault(_folded(label).rstrip("."), (label, count))
            if more >= _RARE * count:
                place = self._place(labels.index(label), column)
                log.warning("%s has '%s', which counts apart from '%s'; is it mistyped?", place, label, other)
        return labels

    def numbers(self, columns: Sequence[int], remedy: str = _LEAVE_OUT) -> np.ndarray:
        """(rows, columns) float64, all finite."""
        cells = [row[column] for row in self.rows for column in columns]
        plain = "\0".join(cells).replace("−", "-").replace("_", "?")  # `float` would take 1_0
        if "," in plain:
            # A comma is a decimal mark unless points are, or it could part thousands wherever it stands.
            marked = [index for index, cell in enumerate(cells) if "," in cell and _is_number(cell)]
            if marked and ("." in plain or all(_THOUSANDS.fullmatch(cells[index].strip()) for index in marked)):
                row, column = divmod(marked[0], len(columns))
                raise InputError(
                    f"{self._place(row, columns[column])} has '{cells[marked[0]]}', whose comma may mark decimals or "
                    "thousands; save all numbers with a decimal point and no thousands separator"
                )
            plain = plain.replace(",", ".")
        values = np.fromiter(map(_float, plain.split("\0")), np.float64, len(cells)).reshape(-1, len(columns))
        if len(bad := np.argwhere(~np.isfinite(values))):
            row, column = bad[0, 0], columns[bad[0, 1]]
            found = self.rows[row][column]
            raise InputError(f"{self._place(row, column)} has '{found:.40}', which is not a number. {remedy}")
        return values

    def _place(self, row: int, column: int) -> str:
        title = f" ({self.header[column]})" if self.header else ""
        return f"{self.name}:{self.lines[row]}: column {column + 1}{title}"


def read_sheet(path: AnyPath, header: bool | None = None, titles: Iterable[str] = ()) -> Sheet:
    """Read a table. By default the first row is a header if it has text above numbers, or one of `titles`."""
    return parse_sheet(sheet_text(path), display_name(path), header, titles)


def parse_sheet(text: str, name: str, header: bool | None = None, titles: Iterable[str] = ()) -> Sheet:
    delimiter, numbered = _rows(text, name)
    if numbered:
        usual = Counter(_filled(row) for _, row in numbered).most_common(1)[0][0]
        numbered = list(dropwhile(lambda item: _is_title(item[1], usual, delimiter == " "), numbered))
    if header is None and numbered:
        header = _is_header(numbered[0][1], [row for _, row in numbered[1:20]], set(map(_folded, titles)))
    if len(numbered) <= bool(header):
        raise InputError(f"{name} has no rows of data")
    width = _filled(numbered[0][1]) if header else usual
    for line, row in numbered:
        if _filled(row) > width or len(row) < width:
            raise UnevenRowsError(
                f"{name}:{line}: this row has {_filled(row)} cells, but {'the header has' if header else 'most have'} "
                f"{width}. A cell with the separator in it needs quotes."
            )
    lines, rows = [line for line, _ in numbered], [row[:width] for _, row in numbered]
    for column, cell in enumerate(rows[-1]):
        summary = _folded(cell).rstrip(":") in _SUMMARIES and any(map(_is_number, rows[-1]))
        if summary and len(rows) > 2 and cell not in rows[0] and all(row[column] != cell for row in rows[:-1]):
            raise InputError(f"{name}:{lines[-1]}: this row has '{cell}', so it seems a summary; remove it")
    if header:
        return Sheet(name, [" ".join(title.split()) for title in rows[0]], rows[1:], lines[1:])
    return Sheet(name, None, rows, lines)


def write_sheet(path: AnyPath, header: Sequence[str], values: np.ndarray) -> None:
    """Write numbers as CSV."""
    csv.writer(titles := io.StringIO(), lineterminator="\n").writerow(header)
    with open_output(path) as file:
        file.write(titles.getvalue().encode())
        np.savetxt(file, values, "%.7g", ",")


def write_rows(path: AnyPath, rows: Iterable[Iterable[object]], separator: str) -> None:
    """Write cells of any kind, in quotes where they need them."""
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    with open_output(path) as file:
        file.write(text.getvalue().encode())


def sheet_text(path: AnyPath) -> str:
    name = display_name(path)
    with open_input(path) as file:
        data = file.read()
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{name} is a workbook; save its sheet as CSV UTF-8")
    if MODEL.match(data) or AUDIO.match(data):
        raise InputError(f"{name}: {misplaced(data, 'text')}")
    try:
        text = data.decode("utf-16" if data.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}:{line}: this is not UTF-8 text; save it as CSV UTF-8, or use `iconv`") from None
    if "\0" in text:
        raise InputError(f"{name} is not text. If it is an archive, write ark:{name}")
    return text.replace("\n\ufeff", "\n")  # joined files have a byte-order mark each


def _rows(text: str, name: str) -> tuple[str, list[tuple[int, list[str]]]]:
    """The delimiter, and the rows that are not empty, each with its line number."""
    lines = io.StringIO(text, newline="").readlines()
    sample = [re.sub('"[^"]*"', "", line).strip() for line in lines[:200] if line.strip()]
    delimiter = next((mark for mark in "\t;,|" if 2 * sum(mark in line for line in sample) > len(sample)), " ")
    if delimiter == " ":
        lines = [line.strip().replace("\t", " ") + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        return delimiter, [(reader.line_num, row) for row in reader if _filled(row)]
    except csv.Error as error:
        raise InputError(f"{name}:{reader.line_num}: {error}; is a quotation mark left open?") from None


def _filled(row: list[str]) -> int:
    """The length of a row without the empty cells at its end."""
    length = len(row)
    while length and not row[length - 1].strip():
        length -= 1
    return length


def _is_title(row: list[str], usual: int, spaced: bool) -> bool:
    """Whether a row above the table is a caption, a comment or Excel's `sep=;`."""
    length, comment = _filled(row), " ".join(row).startswith("# ") and (row[0] != "#" or spaced)
    return comment or (length <= max(1, usual // 2) < usual and not any(map(_is_number, row)))


def _is_header(first: list[str], below: list[list[str]], titles: set[str]) -> bool:
    if any(_folded(cell) in titles and not _is_number(cell) for cell in first):
        return True
    numeric = [cell for cell, *rest in zip(first, *below, strict=False) if 2 * sum(map(_is_number, rest)) > len(rest)]
    filled = [cell for cell in numeric if _folded(cell) not in _MISSING]
    return 2 * sum(map(_is_number, filled)) < len(filled) if numeric else not any(map(_is_number, first))


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))


def _folded(title: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(title.split())).casefold()


def _float(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan
