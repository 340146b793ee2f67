"""N-best lists from other tools: tab-separated rows, Kaldi's tables or linear lattices, and HTK's MLF."""

import logging
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise
from operator import itemgetter
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from seqkit.errors import InputError, UtteranceError
from seqkit.io import mlf
from seqkit.io.files import AnyPath, display_name, open_input, open_output
from seqkit.io.kaldi_lattice import read_symbols
from seqkit.io.nbest import load_nbest, repeated_rank
from seqkit.io.nbest_layout import Layout
from seqkit.io.text import decode_line, decode_lines, read_lines

log = logging.getLogger(__name__)

_HTK_MARKS = {"<s>", "</s>", "!ENTER", "!EXIT", "!NULL", "SENT-START", "SENT-END", "!SENT_START", "!SENT_END"}
_WORDS_FILE = re.compile(r"words[-_]text|words|text")
_KALDI_KEY = re.compile(r"\S+-\d+( |$|\t(?!\d+\t))")  # such as utt-1, unless a cell with a rank follows it
_KALDI_ARC = re.compile(r"\d+(\s+\d+\s+\S+(\s.*)?|\s+\S+,.*)?")  # or a final state, with or without its weight
_COST_FILES = {
    "acoustic": ("ac_cost", "ac-cost", "acoustic_cost", "acoustic-cost", "acwt"),
    "lm": ("lm_cost", "lm-cost", "graph_cost", "graph-cost", "lmwt.withlm", "lmwt"),
}


class Piece(NamedTuple):
    """Rows of one utterance."""

    layout: Layout
    key: str
    ranks: Sequence[int]
    text: bytes


class KaldiFiles(NamedTuple):
    """What goes with the words that nbest-to-linear wrote. Those not given are looked for beside them."""

    words: str | None = None  # words.txt
    acoustic: str | None = None
    lm: str | None = None


def import_lists(source: str, out: AnyPath, kaldi: KaldiFiles = KaldiFiles()) -> tuple[int, int]:
    """Write lists in our form, each utterance's rows together and by rank. Returns how many lists and rows."""
    path = _words_file(Path(source)) if Path(source).is_dir() else source
    name, places, rows = display_name(path), dict[str, list[tuple[int, int, bool]]](), 0
    with open_input(path) as file, tempfile.TemporaryFile() as spool:
        for layout, key, ranks, text in _pieces(file, path, kaldi):  # noqa: B007
            places.setdefault(key, []).append((spool.tell(), len(text), all(a < b for a, b in pairwise(ranks))))
            spool.write(text)
            rows += len(ranks)
        if not places:
            raise InputError(f"{name} holds no hypotheses; check its path, and the command that wrote it")
        with open_output(out) as target:
            target.write(layout.heading().encode())
            for key, parts in places.items():
                text = b"".join(_read_at(spool, offset, size) for offset, size, _ in parts)
                target.write(text if len(parts) == 1 and parts[0][2] else _by_rank(text, layout, key, name))
    return len(places), rows


def _read_at(file: IO[bytes], offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)


def _by_rank(text: bytes, layout: Layout, key: str, name: str) -> bytes:
    column = layout.names.index("rank")
    rows = sorted((int(float(line.split(b"\t")[column])), line) for line in text.split(b"\n")[:-1])
    for (rank, _), (following, _) in pairwise(rows):
        if rank == following:
            raise repeated_rank(name, key, rank)
    return b"".join(line + b"\n" for _, line in rows)


def _pieces(file: IO[bytes], path: str, kaldi: KaldiFiles) -> Iterator[Piece]:
    """Tell the form by the first lines."""
    name, head, seen = display_name(path), list[bytes](), list[str]()
    while len(seen) < 2 and (raw := file.readline(1 << 24)):
        head.append(raw)
        if b"\0B" in raw or b" \xd6\xfd\xb2\x7e" in raw:
            raise InputError(f"{name} is one of Kaldi's binary tables; write it as text, with ark,t:")
        seen += filter(None, [decode_line(raw, name, len(head))])
    lines = decode_lines(chain(head, file), name)
    if seen[:1] == [mlf.HEADER]:
        return _grouped(Layout.of(["score"]), _htk_rows(lines, name))
    if seen and _KALDI_KEY.match(seen[0]):
        if len(seen[0].split()) == 1 and _KALDI_ARC.fullmatch("".join(seen[1:])):
            return _grouped(Layout.of(list(_COST_FILES)), _lattice_rows(chain(head, file), name, kaldi))
        costs = {column: found for column in _COST_FILES if (found := getattr(kaldi, column) or _beside(path, column))}
        if not costs:
            log.warning("the lists will have no scores; give Kaldi's with --acoustic-cost and --graph-cost")
        return _grouped(Layout.of(list(costs)), _kaldi_rows(lines, path, kaldi.words, list(costs.values())))
    if any(kaldi):
        raise InputError(f"{name} is not in Kaldi's form, with keys such as utt-1, which these options are for")
    return _table_pieces(file, name, b"".join(head))


def _table_pieces(file: IO[bytes], name: str, start: bytes) -> Iterator[Piece]:
    for lists in load_nbest(file, name, start):
        text, ranks = lists.text(), lists.ranks.tolist()
        ends = [0, *(np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1).tolist()]
        for key, (first, last) in zip(lists.keys, pairwise(lists.first.tolist()), strict=True):
            yield Piece(lists.layout, key, ranks[first:last], text[ends[first] : ends[last]])


Row = tuple[str, int, Sequence[float], Sequence[str]]  # key, rank, scores and words


def _grouped(layout: Layout, rows: Iterable[Row]) -> Iterator[Piece]:
    for key, group in groupby(rows, itemgetter(0)):
        ranks, lines = [], []
        for _, rank, scores, words in group:
            if not all(abs(score) < 1e14 for score in scores):
                raise InputError(f"rank {rank} of '{key}' has the scores {list(scores)}, which are not all finite")
            ranks.append(rank)
            lines.append("\t".join([key, str(rank), *(f"{x + 0.0:.12g}" for x in scores), " ".join(words)]) + "\n")
        yield Piece(layout, key, ranks, "".join(lines).encode())


def _htk_rows(lines: mlf.Lines, name: str) -> Iterator[Row]:
    """HVite -n parts its hypotheses with ///, and gives each label a log score."""
    scored = False
    for _, key, alternatives in mlf.parse_alternatives(lines, name):
        top = max((len(label.names) for labels, _ in alternatives for label in labels), default=0)
        for rank, (labels, score) in enumerate(alternatives, 1):
            words = " ".join(label.names[-1] for label in labels if len(label.names) == top).split()
            scored |= score != 0
            yield key, rank, [score], [word for word in words if word not in _HTK_MARKS]
    if not scored:
        log.warning("%s has no scores, so the column `score` is 0; run HVite without S in its -o option", name)


def _kaldi_rows(lines: mlf.Lines, path: str, symbols_file: str | None, cost_files: Sequence[str]) -> Iterator[Row]:
    name, costs, settled = display_name(path), [_Costs(file) for file in cost_files], symbols_file is not None
    symbols = read_symbols(symbols_file) if symbols_file else None
    for number, line in lines:
        key, *words = line.split()
        if words and not settled:
            symbols, settled = _symbols_beside(path) if all(map(str.isdecimal, words)) else None, True
        if symbols is not None:
            if absent := [word for word in words if word not in symbols]:
                raise InputError(f"{name}:{number}: word {absent[0]} is not in --words; give the graph's words.txt")
            words = [symbols[word] for word in words if word != "0"]
        yield *_split_key(key, f"{name}:{number}"), [-table.pop(key) for table in costs], words


def _lattice_rows(lines: Iterable[bytes], name: str, kaldi: KaldiFiles) -> Iterator[Row]:
    """lattice-to-nbest writes each hypothesis as a lattice with one path."""
    from seqkit.io.kaldi_lattice import read_kaldi
    from seqkit.search.lattice import Weights, best_path, spell
    from seqkit.search.lattice_table import put_in_order

    for graph in read_kaldi(lines, name, read_symbols(kaldi.words) if kaldi.words else None, 0.01):
        try:
            lattice = put_in_order(graph)
        except UtteranceError as error:
            raise InputError(f"{name}: '{graph.key}': {error}; is this the output of lattice-to-nbest?") from None
        path = best_path(lattice, Weights())
        if len(set(lattice.source.tolist())) < len(lattice.source):
            raise InputError(f"{name}: '{graph.key}' has several paths; list them with `seqkit lattice nbest`")
        scores = [round(float(column[path].sum(dtype=float)), 4) for column in (lattice.acoustic, lattice.lm)]
        yield *_split_key(graph.key, name), scores, spell(lattice.word[path], graph.words)


def _split_key(key: str, where: str) -> tuple[str, int]:
    if not (match := re.fullmatch(r"(.+)-([0-9]{1,9})", key)):
        raise InputError(f"{where}: the key '{key}' does not end in its rank, as Kaldi's utt-1 does")
    return match[1], int(match[2])


class _Costs:
    """A table of costs, read only as far ahead as its order differs from that of the words."""

    def __init__(self, path: str) -> None:
        self.name, self.lines, self.ahead = display_name(path), read_lines(path), dict[str, float]()

    def pop(self, key: str) -> float:
        while key not in self.ahead:
            number, line = next(self.lines, (0, ""))
            if not line:
                raise InputError(f"{self.name} has no cost for '{key}'; is it from the same run as the words?")
            try:
                other, cost = line.split()
                self.ahead[other] = float(cost)
            except ValueError:
                raise InputError(f"{self.name}:{number}: expected a key and a cost; found `{line[:80]}`") from None
        return self.ahead.pop(key)


def _words_file(folder: Path) -> str:
    found = [path for path in sorted(folder.iterdir()) if _WORDS_FILE.search(path.name) and path.name != "words.txt"]
    found = [path for path in found if path.name == "words_text"] or found
    if len(found) != 1:
        raise InputError(f"{folder} has {len(found)} files with `words` or `text` in their names; name the one to read")
    return str(found[0])


def _beside(path: str, column: str) -> str | None:
    """The file that is named as the words are, but for one of the usual names of this cost."""
    file = Path(path)
    for usual in _COST_FILES[column] if _WORDS_FILE.search(file.name) else ():
        if (other := file.with_name(_WORDS_FILE.sub(usual, file.name, count=1))).is_file():
            log.info("the column `%s` comes from %s", column, other)
            return str(other)
    return None


def _symbols_beside(path: str) -> dict[str, str] | None:
    table = Path(path).with_name("words.txt")
    if path == "-" or not table.is_file() or table.samefile(path):
        log.warning("the words in %s are numbers; pass --words words.txt to name them", display_name(path))
        return None
    log.info("the words are named by %s", table)
    return read_symbols(table)
