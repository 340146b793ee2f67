"""The header of an N-best file, and what is wrong with a row that does not fit it."""

import csv
import math
from collections.abc import Sequence
from typing import NamedTuple

from seqkit.errors import InputError

FIXED = "utterance", "rank", "words"

_OTHER_NAMES = dict.fromkeys(("utt", "utt_id", "utterance_id", "key", "id"), "utterance")
_OTHER_NAMES |= dict.fromkeys(("text", "hyp", "hypothesis"), "words") | {name: name for name in FIXED}


class Layout(NamedTuple):
    """The names of a file's columns in their order, and how its cells are parted."""

    names: tuple[str, ...]
    header: str = ""  # as it is written, if the file has one
    delimiter: str = "\t"
    quoted: bool = False  # whether cells may stand in quotes, as in CSV

    @classmethod
    def of(cls, columns: Sequence[str]) -> "Layout":
        return cls(("utterance", "rank", *columns, "words"))

    @classmethod
    def parse(cls, line: str, where: str) -> "Layout":
        """From a file's first line. With no header, that is a key, a rank, scores and words, parted by tabs."""
        delimiter = next((mark for mark in "\t;," if mark in line), "\t")
        quoted = delimiter != "\t" or line.startswith('"')
        cells = [cell.strip() for cell in cls((), "", delimiter, quoted).cells(line)]
        names = tuple(_OTHER_NAMES.get(cell.lower(), cell) for cell in cells)
        if all(name in names for name in FIXED):
            while not names[-1]:  # a spreadsheet's empty columns
                names = names[:-1]
            if bad := [name for name in names if not name or names.count(name) > 1]:
                raise InputError(
                    f"{where}: {f'two columns are called {bad[0]!r}' if bad[0] else 'a column has no name'}"
                )
            return cls(names, line, delimiter, quoted)
        if len(cells) > 2 and cells[1].isdecimal() and all(map(_is_score, cells[2:-1])):
            columns = [f"score{number if number > 1 else ''}" for number in range(1, len(cells) - 2)]
            return cls(cls.of(columns).names, "", delimiter, quoted)
        raise InputError(
            f"{where}: N-best lists begin with the header `utterance rank SCORE... words`, parted by tabs; found "
            f"`{line[:80]}`. Convert Kaldi's or HTK's lists with `seqkit nbest import`, and lattices with "
            "`seqkit lattice nbest`."
        )

    @property
    def columns(self) -> list[str]:
        """The names of the scores."""
        return [name for name in self.names if name not in FIXED]

    def cells(self, line: str) -> list[str]:
        try:
            return next(csv.reader([line], delimiter=self.delimiter), []) if self.quoted else line.split("\t")
        except csv.Error:
            return [line]

    def heading(self, added: Sequence[str] = ()) -> str:
        """The header to write, with more columns before the words."""
        words = self.names.index("words")
        return "\t".join([*self.names[:words], *added, *self.names[words:]]) + "\n"

    def fault(self, line: str) -> str:
        """Why a tab-separated row was refused."""
        cells = [cell.strip() for cell in line.rstrip().split("\t")]
        if len(self.names) - (self.names[-1] == "words") <= len(cells) <= len(self.names):
            for name, cell in zip(self.names, cells, strict=False):
                if name == "utterance" and len(cell.split()) != 1:
                    return f"the utterance is '{cell}', but a key is one word"
                if name == "rank" and not (cell.isascii() and cell.isdecimal() and _is_score(cell)):
                    return f"the rank is '{cell[:40]}', not a whole number"
                if name not in FIXED and not _is_score(cell):
                    return f"'{name}' is '{cell[:40]}', but a score is a number such as -12.5, finite and below 1e14"
        return f"found {len(cells)} cells, but the columns are {', '.join(self.names)}, parted by tabs"


def _is_score(cell: str) -> bool:
    try:
        return cell.isascii() and "_" not in cell and math.fabs(float(cell)) < 1e14
    except ValueError:
        return False
