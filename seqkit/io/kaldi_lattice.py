"""Kaldi's text lattices, compact and plain, and the symbol table that names their words."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from typing import IO

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name
from seqkit.io.text import decode_line, read_lines
from seqkit.io.word_graph import WordGraph, exact, make_columns, number_words

log = logging.getLogger(__name__)

BINARY_MARK = b" \xd6\xfd\xb2\x7e"  # OpenFst's magic number, after the key
_END = -1  # stands for the node that follows every final state


def read_symbols(path: AnyPath) -> dict[str, str]:
    """Kaldi's words.txt, as a map from each number (in digits) to its word."""
    symbols: dict[str, str] = {}
    for number, line in read_lines(path):
        fields = line.rsplit(None, 1)
        if len(fields) != 2 or not fields[1].isdecimal():
            raise InputError(f"{display_name(path)}:{number}: expected a word and its number, as in Kaldi's words.txt")
        if symbols.setdefault(fields[1], fields[0]) != fields[0]:
            raise InputError(f"{display_name(path)}:{number}: {fields[1]} is also the number of '{symbols[fields[1]]}'")
    return symbols


def read_kaldi(
    lines: Iterable[bytes], name: str, symbols: Mapping[str, str] | None, frame_shift: float
) -> Iterator[WordGraph]:
    """The lattices of a text archive. Without `symbols`, their words stay as they are written."""
    warned = symbols is not None
    for draft in _drafts(lines, name):
        labels = list(draft.labels)
        if all(label.isdecimal() for label in labels):
            labels = [_look_up(label, symbols, draft.where) for label in labels]
            if not warned and len(labels) > 1:
                log.warning("the words in %s are numbers; pass --words words.txt to name them", name)
                warned = True
        else:  # "0" may be a word here, so arcs without one were given a label of their own
            labels[0] = "<eps>"
        yield draft.graph(labels, frame_shift)


def _look_up(label: str, symbols: Mapping[str, str] | None, where: str) -> str:
    if not label.strip("0"):
        return "<eps>"
    if symbols is not None and label not in symbols:
        raise InputError(f"{where}: word {label} is not in --words; give the words.txt of the decoding graph")
    return label if symbols is None else symbols[label]


class _Draft:
    """One lattice, as far as it has been read."""

    def __init__(self, key: str, where: str) -> None:
        self.key, self.where = key, where
        self.labels = {"00": 0}  # the first is for the arcs that stand for final weights
        self.arcs: list[tuple[int, int, int, float, float, int]] = []  # source, target, label, two costs, frames

    def add(self, fields: list[str]) -> None:
        """Take a final state, a compact arc (source target word weight), or a plain one, which has two labels."""
        count = len(fields)
        weight = fields.pop() if count in (2, 5) or (count == 4 and "," in fields[3]) else "0,0"
        graph, acoustic, *ids = weight.split(",")
        frames = ids[0].count("_") + 1 if ids and ids[0] else 0
        if len(fields) == 1:
            target, label = _END, 0
        else:
            target, label = int(fields[1]), self.labels.setdefault(fields[-1], len(self.labels))
            frames += len(fields) == 4 and fields[2] != "0"
        if count > 5 or len(ids) > 1 or not fields[0].isdecimal() or (count > 2 and target < 0):
            raise ValueError
        self.arcs.append((int(fields[0]), target, label, float(acoustic), float(graph), frames))

    def seems_whole(self) -> bool:
        return bool(self.arcs) and {arc[1] for arc in self.arcs} <= {_END, *(arc[0] for arc in self.arcs)}

    def graph(self, labels: list[str], frame_shift: float) -> WordGraph:
        arcs, end = self.arcs, _END
        finals = [arc for arc in arcs if arc[1] == _END]
        if len(finals) == 1 and not any(finals[0][3:]) and len(arcs) > 1:
            others = [arc for arc in arcs if arc[0] != finals[0][0]]
            if len(others) == len(arcs) - 1 and arcs[0] is not finals[0]:  # that state can be the end itself
                arcs, end = others, finals[0][0]
        states = dict.fromkeys(state for arc in arcs for state in arc[:2] if state != end)  # the start comes first
        node = {state: index for index, state in enumerate([*states, end])}
        words, word = number_words(labels)
        rows = [(node[s], node[t], word[label], -acoustic, -graph, 0.0) for s, t, label, acoustic, graph, _ in arcs]
        columns = make_columns([0] * len(node), rows, self.where)
        frames = np.array([arc[5] for arc in arcs], np.int32)
        return WordGraph(self.key, words, columns, frame_shift, merged=True, frames=frames)


def _drafts(lines: Iterable[bytes], name: str) -> Iterator[_Draft]:
    draft = None
    for number, raw in enumerate(lines, 1):
        fields = decode_line(raw, name, number).split()
        if draft and (not fields or (len(fields) == 1 and not fields[0].isdecimal())):
            yield draft
            draft = None
        if draft:
            try:
                draft.add(fields)
            except ValueError:
                raise InputError(
                    f"{name}:{number}: this is neither an arc nor a final state of a Kaldi lattice. If the file was "
                    "cut off here, copy it again."
                ) from None
        elif len(fields) == 1:
            draft = _Draft(fields[0], f"{name}:{number}")
        elif fields:
            raise InputError(
                f"{name}:{number}: expected an utterance's key on a line of its own. Lattices are read in "
                "seqkit's form, as HTK SLF, or in Kaldi's text form; check the order of the arguments."
            )
    if draft:  # Kaldi ends a lattice with an empty line, which an editor may have dropped
        if not draft.seems_whole():
            raise InputError(f"{draft.where}: the lattice of '{draft.key}' is cut off, or is none; copy the file again")
        yield draft


def write_kaldi(file: IO[bytes], graph: WordGraph, numbers: Mapping[str, str] | None) -> None:
    """Write a sorted graph as a compact lattice. Kaldi counts frames by transition ids, so each frame gets a 1."""
    for word in graph.words:
        if numbers is None and not (word.isascii() and word.isdecimal() and word.strip("0")):
            raise InputError(
                f"Kaldi's lattices hold numbers for words such as '{word}'; give `seqkit lattice` --words words.txt, "
                "or choose a name that does not end in .txt"
            )
        if numbers is not None and word not in numbers:
            raise InputError(f"'{word}', in the lattice of '{graph.key}', is not in --words; add it there")
    labels = [*(graph.words if numbers is None else (numbers[word] for word in graph.words)), "0"]
    time, source, target, word_ids, acoustic, lm, lexical = graph.columns
    frames = (time[target] - time[source]).tolist()
    ids = {count: "_".join("1" * count) for count in set(frames)}
    rows = zip(
        source.tolist(),
        target.tolist(),
        word_ids.tolist(),
        exact(-(lm + lexical)),
        exact(-acoustic),
        frames,
        strict=True,
    )
    arcs = "".join(f"{s}\t{t}\t{labels[w]}\t{cost},{a},{ids[count]}\n" for s, t, w, cost, a, count in rows)
    file.write(f"{graph.key} \n{arcs}{len(time) - 1}\n\n".encode())
