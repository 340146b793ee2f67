"""Tables of lattices: seqkit's own archives, HTK SLF and Kaldi's text form, in files, folders and pipes."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from itertools import chain
from typing import IO, NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.io import kaldi_lattice, lattice_archive, slf
from seqkit.io.files import AnyPath, display_name, open_input, open_output, output_folder
from seqkit.io.pipes import read_pipe, write_pipe
from seqkit.io.specifiers import parse_source, parse_target
from seqkit.io.word_graph import WordGraph
from seqkit.native import kernel
from seqkit.search.lattice import Lattice, Weights, arc_scores, first_arcs, own_words, prune

_IN_FOLDER = re.compile(r"[^.].*\.(slf|lat|htk)(\.gz)?|lat\..+", re.IGNORECASE)


class Entry(NamedTuple):
    """A lattice, and what is stored beside it."""

    key: str
    lattice: Lattice
    words: Sequence[str]
    frame_shift: float  # in seconds
    weights: Weights
    merged: bool = False  # `lattice.lm` is Kaldi's graph score, with transitions and pronunciations in it


def read_lattices(
    spec: AnyPath,
    *,
    words: AnyPath | None = None,
    frame_shift: float = defaults.KALDI_FRAME_SHIFT,
    tally: Tally | None = None,
) -> Iterator[Entry]:
    """Read lattices in whichever format the input holds. `words` (words.txt) and `frame_shift` are for Kaldi's.

    One that is empty, cyclic or without a whole path is skipped if there is a `tally`, and else raises.
    """
    symbols = None if words is None else kaldi_lattice.read_symbols(words)
    seen: dict[str, str] = {}
    for name, opened in _inputs(spec):
        with opened as file:
            for graph, ordered in _graphs(file, name, symbols, frame_shift):
                if graph.key in seen:
                    raise InputError(
                        f"'{graph.key}' has a lattice in {seen[graph.key]} and another in {name}; keep one"
                    )
                seen[graph.key] = name
                try:
                    lattice = Lattice._make(graph.columns) if ordered else put_in_order(graph)
                except UtteranceError as error:
                    if tally is None:
                        raise UtteranceError(f"{name}: '{graph.key}': {error}") from None
                    tally.skip(graph.key, error)
                    continue
                weights = Weights() if graph.lm_weight is None else Weights(graph.lm_weight, graph.word_penalty)
                yield Entry(graph.key, lattice, graph.words, graph.frame_shift, weights, graph.merged)


def _inputs(spec: AnyPath) -> list[tuple[str, AbstractContextManager[IO[bytes]]]]:
    if os.path.isdir(spec):
        paths = [os.path.join(spec, name) for name in sorted(os.listdir(spec)) if _IN_FOLDER.fullmatch(name)]
        if not paths:
            raise InputError(f"{spec} holds no lattices; in a folder they are named *.slf, *.lat, *.htk or lat.*")
        return [(path, open_input(path)) for path in paths]
    source = parse_source(spec)
    if source.form != "ark":
        raise InputError(f"'{spec}' is not an archive of lattices; give a file, a folder, - or 'ark:COMMAND |'")
    return [(display_name(source.path), read_pipe(source.path) if source.command else open_input(source.path))]


def _graphs(
    file: IO[bytes], name: str, symbols: dict[str, str] | None, frame_shift: float
) -> Iterator[tuple[WordGraph, bool]]:
    """Each lattice, and whether its format keeps nodes and arcs in order."""
    if file.peek(1)[:1] == lattice_archive.MAGIC[:1]:  # type: ignore[attr-defined]
        return ((graph, True) for graph in lattice_archive.read_records(file, name))
    head, first = [], b""
    while not first and (line := file.readline()):
        head.append(line)
        first = line.removeprefix(b"\xef\xbb\xbf").strip()
    if kaldi_lattice.BINARY_MARK in first:
        raise InputError(
            f"{name} holds Kaldi's binary lattices. Convert them with `lattice-copy ark:FILE ark,t:lat.txt`, or with "
            "`lattice-copy 'ark:gunzip -c FILE.gz |' ark,t:lat.txt`, and pass --words words.txt"
        )
    lines = chain(head, file)
    if slf.looks_like_slf(first):
        return ((graph, False) for graph in slf.read_slf(lines, name))
    return ((graph, False) for graph in kaldi_lattice.read_kaldi(lines, name, symbols, frame_shift))


def put_in_order(graph: WordGraph) -> Lattice:
    """Sort the nodes topologically and the arcs by source, and drop what lies on no whole path."""
    loose = Lattice._make(graph.columns)
    if not len(loose.source):
        raise UtteranceError("its lattice is empty")
    frames = np.zeros_like(loose.source) if graph.frames is None else graph.frames
    order = np.argsort(loose.source, kind="stable")
    loose = Lattice(loose.time, *(column[order] for column in loose[1:]))
    rank = np.empty_like(loose.time)
    if not _rank_nodes(loose, frames[order], rank):
        raise UtteranceError("its lattice has a cycle, so it is a grammar or is damaged")
    if (loose.time[loose.target] < loose.time[loose.source]).any():
        raise UtteranceError("an arc of its lattice ends before it begins")
    source, target = rank[loose.source], rank[loose.target]
    order = np.argsort(source, kind="stable")
    columns = (column[order] for column in (source, target, *loose[3:]))
    return prune(Lattice(loose.time[np.argsort(rank)], *columns), Weights(), np.inf)


@kernel
def _rank_nodes(graph: Lattice, frames: np.ndarray, rank: np.ndarray) -> bool:
    """Kahn's sort, with node 0 first and the last node last. Times follow from `frames`, if that is not all 0."""
    nodes, first, timing = len(graph.time), first_arcs(graph), frames.any()
    waiting = np.zeros(nodes, np.int32)
    for node in graph.target:
        waiting[node] += 1
    if waiting[0] or first[nodes - 1] < first[nodes]:
        return False
    waiting[-1] += 1
    queue, done, size = np.empty(nodes, np.int32), 0, 0
    for node in range(nodes):
        if not waiting[node]:
            queue[size] = node
            size += 1
    while done < size:
        node = queue[done]
        rank[node] = done
        done += 1
        for arc in range(first[node], first[node + 1]):
            target = graph.target[arc]
            if timing:
                graph.time[target] = max(graph.time[target], graph.time[node] + frames[arc])
            waiting[target] -= 1
            if not waiting[target]:
                queue[size] = target
                size += 1
    rank[-1] = nodes - 1
    return done == nodes - 1


class LatticeWriter:
    def __init__(self, write: Callable[[WordGraph], None]) -> None:
        self._write = write

    def add(
        self,
        key: str,
        lattice: Lattice,
        words: Sequence[str],
        frame_shift: float,
        weights: Weights,
        merged: bool = False,
    ) -> None:
        """Store a lattice with those of `words` that it uses. `frame_shift` is in seconds."""
        arc_scores(lattice, weights)  # refuses a malformed one
        lattice, used = own_words(lattice)
        kinds = (np.int32,) * 4 + (np.float32,) * 3
        columns = tuple(np.ascontiguousarray(column, kind) for column, kind in zip(lattice, kinds, strict=True))
        self._write(WordGraph(key, [words[i] for i in used.tolist()], columns, frame_shift, *weights, merged))


@contextmanager
def write_lattices(spec: AnyPath, *, form: str | None = None, words: AnyPath | None = None) -> Iterator[LatticeWriter]:
    """Write lattices in `form`: "seqkit", "slf" or "kaldi", whose word numbers come from `words` (words.txt).

    By default X.slf gets SLF, a folder gets an SLF file for each key, `ark,t:` and X.txt get Kaldi's text form, and
    anything else gets ours. A name that ends in .gz is compressed.
    """
    path = os.fspath(spec)
    with ExitStack() as stack:
        if (path.endswith(os.sep) and not path.startswith("ark")) or os.path.isdir(path):
            if form not in (None, "slf"):
                raise InputError(f"{path} is a folder, which takes SLF only; name a file for --format={form}")
            create = stack.enter_context(output_folder(path))

            def write_own_file(graph: WordGraph) -> None:
                with create(graph.key, ".slf") as own:
                    slf.write_slf(own, graph)

            yield LatticeWriter(write_own_file)
            return
        target = parse_target(path)
        if target.form != "ark" or target.script:
            raise InputError(f"'{path}': lattices are written to a file, a folder, - or 'ark:| COMMAND', with no index")
        if form is None:
            form = "slf" if target.path.lower().endswith((".slf", ".slf.gz")) else "kaldi" if target.text else "seqkit"
        symbols = None if words is None or form != "kaldi" else kaldi_lattice.read_symbols(words)
        numbers = None if symbols is None else {word: number for number, word in symbols.items()}
        piped = target.command and target.path.startswith("|")
        file = stack.enter_context(write_pipe(target.path) if piped else open_output(target.path))
        writers: dict[str, Callable[[WordGraph], None]] = {
            "seqkit": lambda graph: lattice_archive.write_record(file, graph),
            "slf": lambda graph: slf.write_slf(file, graph),
            "kaldi": lambda graph: kaldi_lattice.write_kaldi(file, graph, numbers),
        }
        yield LatticeWriter(writers[form])
