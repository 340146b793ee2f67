"""Our own lattice archive: binary records that each stand alone, so archives stream, and `cat` joins them."""

import struct
import zlib
from collections.abc import Iterator
from typing import IO

import numpy as np

from seqkit.errors import InputError
from seqkit.io.cursor import Cursor
from seqkit.io.word_graph import MAX_SCORE, WordGraph

MAGIC = b"\x89SQKLAT\n"
VERSION = 1
MAX_BYTES = 2**32  # of one lattice: some 150 million arcs

# A record is the lead, the header and a body, all little-endian. The body holds the seven columns, four bytes a value,
# and then the key and the words that the lattice uses, as UTF-8 with newlines between them.
_LEAD = struct.Struct("<8sII")  # magic, version, CRC-32 of header and body
_HEADER = struct.Struct("<IIIIddd")  # nodes, arcs, bytes of text, merged, frame shift, LM weight, word penalty


def write_record(file: IO[bytes], graph: WordGraph) -> None:
    text = "\n".join([graph.key, *graph.words]).encode()
    sizes = len(graph.columns[0]), len(graph.columns[1]), len(text)
    header = _HEADER.pack(*sizes, graph.merged, graph.frame_shift, graph.lm_weight, graph.word_penalty)
    record = b"".join([header, *(column.data for column in graph.columns), text])
    file.write(_LEAD.pack(MAGIC, VERSION, zlib.crc32(record)))
    file.write(record)


def read_records(file: IO[bytes], name: str) -> Iterator[WordGraph]:
    place = "at its start"
    while start := file.read(_LEAD.size + _HEADER.size):
        graph = _read_record(file, start, name)
        if graph is None:
            raise InputError(f"{name} is cut off or damaged {place}; copy it again, or make it anew")
        yield graph
        place = f"after the lattice of '{graph.key}'"


def _read_record(file: IO[bytes], start: bytes, name: str) -> WordGraph | None:
    if len(start) < _LEAD.size + _HEADER.size or not start.startswith(MAGIC):
        return None
    _, version, checksum = _LEAD.unpack_from(start)
    if version != VERSION:
        raise InputError(f"{name} has lattices of format version {version}, and this seqkit reads {VERSION}; upgrade")
    nodes, arcs, letters, merged, frame_shift, lm_weight, word_penalty = _HEADER.unpack_from(start, _LEAD.size)
    numbers = 4 * (nodes + 6 * arcs)
    if numbers + letters > MAX_BYTES:
        return None
    try:
        body = Cursor(file).array(numbers + letters)
    except InputError:
        return None
    if zlib.crc32(body.data, zlib.crc32(start[_LEAD.size :])) != checksum:
        return None
    key, *words = body[numbers:].tobytes().decode(errors="replace").split("\n")
    time = np.ndarray(nodes, np.int32, body)
    links = np.ndarray((3, arcs), np.int32, body, 4 * nodes)
    scores = np.ndarray((3, arcs), np.float32, body, 4 * (nodes + 3 * arcs))
    in_range = 0 < frame_shift < MAX_SCORE and 0 <= lm_weight <= MAX_SCORE and abs(word_penalty) <= MAX_SCORE
    if links[2].max(initial=-1) >= len(words) or not in_range:
        return None
    columns = time, links[0], links[1], links[2], scores[0], scores[1], scores[2]
    return WordGraph(key, words, columns, frame_shift, lm_weight, word_penalty, bool(merged))
