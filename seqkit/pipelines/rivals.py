"""What a thread or a job does with one chunk in discriminative training: make its lattices, and gather statistics."""

from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.model import Hmms
from seqkit.acoustic.topology import UNALIGNED, segments
from seqkit.discriminative import objectives
from seqkit.discriminative.building import Utterances, build_lattice
from seqkit.discriminative.state_lattice import StateLattice
from seqkit.discriminative.unigram import Unigram
from seqkit.markov.mixtures import Scorer, log_likelihoods
from seqkit.markov.statistics import Occupancy, accumulate, entry_log_likelihoods
from seqkit.pipelines.chunks import Chunk, Folders
from seqkit.pipelines.payloads import read_payload, write_payload
from seqkit.pipelines.shards import task
from seqkit.search.decoder import Decoder, SearchOptions
from seqkit.search.lattice import Weights
from seqkit.search.network import Network

_BATCH_FRAMES = 2048  # short utterances share a lattice, of about this length
_LEAST_OCCUPANCY = 1e-3  # cells with less are most of a lattice, and next to nothing of the statistics


class Search(NamedTuple):
    folders: Folders
    hmms: Hmms
    is_noise: np.ndarray
    model: Scorer
    unigram: Unigram
    network: Network
    scale: float
    options: SearchOptions


class _Batch(NamedTuple):
    start: int  # frames of the chunk
    stop: int
    phones: int  # of speech, in the reference
    lattice: StateLattice


def _lattice_file(folders: Folders, chunk: Chunk) -> Path:
    """With the alignment that it depends on, which a checkpoint keeps."""
    return folders.labels / f"{chunk.number}.lattices"


@task
def make_lattices(search: Search, chunk: Chunk) -> None:
    """Write a chunk's lattices, unless an interrupted run has done so."""
    if (path := _lattice_file(search.folders, chunk)).exists():
        return
    assert chunk.transcripts is not None
    frames, labels = chunk.frames(search.folders.adapted), chunk.labels(search.folders.labels)
    decoder, batches = Decoder(search.network, Weights(1 / search.scale), search.options, 1 / search.scale), []
    for first, last in _batches(chunk.first_frame, labels):
        start, stop = chunk.first_frame[[first, last]].tolist()
        edges, loglikes = chunk.first_frame[first : last + 1] - start, log_likelihoods(search.model, frames[start:stop])
        decoded = [decoder.decode([loglikes[a:b]]).lattice for a, b in pairwise(edges)]
        said = Utterances(edges, chunk.transcripts.part(first, last), labels[start:stop], loglikes)
        phones = int((~search.is_noise[segments(said.labels, edges).triphones.phone]).sum())
        lattice = build_lattice(search.hmms, search.is_noise, search.unigram, said, decoded)
        batches.append(_Batch(start, stop, phones, lattice))
    write_payload(path, batches)


def _batches(first_frame: np.ndarray, labels: np.ndarray) -> Iterator[tuple[int, int]]:
    """Ranges of neighbouring utterances, leaving out those that have no alignment."""
    batch = np.where(labels[first_frame[:-1]] == UNALIGNED, -1, first_frame[:-1] // _BATCH_FRAMES)
    cuts = np.flatnonzero(np.diff(batch, prepend=-2, append=-2)).tolist()
    return ((first, last) for first, last in pairwise(cuts) if batch[first] >= 0)


class Pass(NamedTuple):
    folders: Folders
    model: Scorer
    scale: float
    boost: float | None  # None for MPE


class Gathered(NamedTuple):
    numerator: np.ndarray  # (gaussians, 1 + 2 dim)
    denominator: np.ndarray
    objective: float
    units: int  # frames for MMI, phones for MPE

    def plus(self, other: "Gathered") -> "Gathered":
        return Gathered._make(ours + theirs for ours, theirs in zip(self, other, strict=True))  # type: ignore[operator]


@task
def gather(work: Pass, chunk: Chunk) -> Gathered:
    frames, total, units = chunk.frames(work.folders.adapted), 0.0, 0
    found = [Occupancy(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0, np.float32))]
    for start, stop, phones, lattice in read_payload(_lattice_file(work.folders, chunk)):
        loglikes = entry_log_likelihoods(work.model, frames[start:stop], lattice.frame, lattice.pdf)
        if work.boost is None:
            objective, weight = objectives.mpe(lattice, loglikes, work.scale)
            units += phones
        else:
            objective, weight = objectives.mmi(lattice, loglikes, work.scale, work.boost)
            units += stop - start
        total += objective
        cells = np.flatnonzero(abs(weight) > _LEAST_OCCUPANCY)
        found.append(Occupancy(lattice.frame[cells] + start, lattice.pdf[cells], weight[cells].astype(np.float32)))
    signed = Occupancy(*map(np.concatenate, zip(*found, strict=True)))
    size_only = signed._replace(weight=abs(signed.weight))
    numerator, _ = accumulate(work.model, frames, size_only.where(signed.weight > 0))
    denominator, _ = accumulate(work.model, frames, size_only.where(signed.weight < 0))
    return Gathered(numerator, denominator, total, units)
