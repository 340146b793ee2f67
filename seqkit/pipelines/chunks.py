"""What a thread or a job does with one chunk of a corpus. Frames and alignments stay in files between passes."""

import mmap
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqkit.acoustic import adaptation, tying
from seqkit.acoustic.adaptation import Adapter
from seqkit.acoustic.model import Hmms
from seqkit.acoustic.tree import Tree
from seqkit.acoustic.updates import Statistics, aligned_occupancy
from seqkit.features.matrices import apply_transform
from seqkit.frontend.chain import FrontEnd
from seqkit.frontend.inputs import FeatureSet
from seqkit.io.files import open_output
from seqkit.markov.mixtures import Scorer
from seqkit.markov.statistics import Occupancy, accumulate, add_by_class
from seqkit.pipelines.shards import task
from seqkit.search import aligner
from seqkit.search.transcripts import Transcripts
from seqkit.transforms.constrained import RowStatistics
from seqkit.transforms.lda import ClassStatistics


class Chunk(NamedTuple):
    """Neighbouring utterances, in order of speaker. Its file in any of the folders below has its number as a name."""

    number: int
    first_frame: np.ndarray  # (utterances + 1,)
    speaker: np.ndarray  # (utterances,)
    shared_speakers: list[int]  # those who go on in another chunk
    transcripts: Transcripts | None
    unstored: tuple[FeatureSet, FrontEnd] | None = None  # what its frames are made from, if they are in no file

    def speakers(self) -> list[tuple[int, slice]]:
        """Each speaker, and that speaker's frames."""
        speakers, first = np.unique(self.speaker, return_index=True)
        edges = self.first_frame[[*first, -1]].tolist()
        return list(zip(speakers.tolist(), map(slice, edges, edges[1:]), strict=True))

    def write(self, folder: Path, arrays: Iterable[np.ndarray]) -> None:
        with open_output(folder / str(self.number)) as file:
            file.writelines(array.data for array in arrays)

    def frames(self, folder: Path) -> np.ndarray:
        if self.unstored:
            features, front_end = self.unstored
            frames = np.empty((self.first_frame[-1], front_end.dim), np.float32)
            for i, (start, stop) in enumerate(pairwise(self.first_frame.tolist())):
                frames[start:stop] = features.prepared(i, front_end)
            return frames
        with open(folder / str(self.number), "rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        return np.frombuffer(data, np.float32).reshape(self.first_frame[-1], -1)

    def labels(self, folder: Path) -> np.ndarray:
        return np.fromfile(folder / str(self.number), np.int32).reshape(self.first_frame[-1])


class Folders(NamedTuple):
    frames: Path  # what the front end gave
    adapted: Path  # the same under each speaker's transform, or that very folder
    labels: Path


class Speech(NamedTuple):
    """Finds the pdfs of the frames that are aligned to speech."""

    tree: Tree
    is_noise: np.ndarray

    def occupancy(self, chunk: Chunk, folders: Folders) -> Occupancy:
        labels = chunk.labels(folders.labels)
        return adaptation.speech_only(self.is_noise, labels, aligned_occupancy(self.tree, labels, chunk.first_frame)[0])


@task
def prepare(shared: tuple[Path, FrontEnd], item: tuple[Chunk, FeatureSet]) -> None:
    (folder, front_end), (chunk, features) = shared, item
    chunk.write(folder, (features.prepared(i, front_end) for i in range(len(features.keys))))


@task
def adapt(shared: tuple[Folders, np.ndarray], chunk: Chunk) -> None:
    folders, transforms = shared
    frames, edges = chunk.frames(folders.frames), chunk.first_frame.tolist()
    utterances = zip(chunk.speaker, edges, edges[1:], strict=False)
    chunk.write(folders.adapted, (apply_transform(frames[a:b], transforms[speaker]) for speaker, a, b in utterances))


@task
def pool(folders: Folders, chunk: Chunk) -> np.ndarray:
    """The statistics of all frames as one class."""
    frames = chunk.frames(folders.adapted)
    table = np.zeros((1, 1 + 2 * frames.shape[1]))
    add_by_class(table, frames, np.zeros(len(frames), np.int64))
    return table


class Pass(NamedTuple):
    folders: Folders
    hmms: Hmms
    model: Scorer
    align: str | None = None  # "evenly" or "viterbi" write new labels; "baum-welch" neither reads nor writes any
    beams: aligner.Beams = aligner.Beams()
    gather: str | None = None  # statistics of the "adapted" or the "unadapted" frames


@task
def run_pass(work: Pass, chunk: Chunk) -> tuple[np.ndarray | None, Statistics | None]:
    """Align, gather statistics, or both. Returns each utterance's log-likelihood and the statistics."""
    frames, loglike = chunk.frames(work.folders.adapted), None
    if work.align is None:
        labels = chunk.labels(work.folders.labels)
    else:
        assert chunk.transcripts is not None
        problem = (work.hmms, work.model, frames, chunk.first_frame, chunk.transcripts, work.beams)
        if work.align == "baum-welch":
            occupancy, visits, loglike = aligner.expect(*problem)
            total = float(loglike[np.isfinite(loglike)].sum())
            return loglike, Statistics(accumulate(work.model, frames, occupancy)[0], visits, total)
        if work.align == "evenly":
            labels, loglike = aligner.align_evenly(chunk.transcripts, chunk.first_frame)
        else:
            labels, loglike = aligner.align(*problem)
        chunk.write(work.folders.labels, [labels])
    if work.gather is None:
        return loglike, None
    occupancy, visits = aligned_occupancy(work.hmms.tree, labels, chunk.first_frame)
    observed = chunk.frames(work.folders.frames) if work.gather == "unadapted" else None
    table, total = accumulate(work.model, frames, occupancy, observed)
    return loglike, Statistics(table, visits, total)


@task
def contexts(shared: tuple[Folders, np.ndarray], chunk: Chunk) -> tying.ContextStatistics:
    folders, is_noise = shared
    frames, labels = chunk.frames(folders.adapted), chunk.labels(folders.labels)
    return tying.context_statistics(is_noise, frames, labels, chunk.first_frame)


@task
def classes(shared: tuple[Folders, Speech, FrontEnd], item: tuple[Chunk, FeatureSet]) -> ClassStatistics:
    """For LDA. Spliced frames are wide and needed once, so they are never stored."""
    (folders, speech, front_end), (chunk, features) = shared, item
    occupancy, pdf = speech.occupancy(chunk, folders), np.full(chunk.first_frame[-1], -1)
    pdf[occupancy.frame] = occupancy.pdf
    stats = ClassStatistics.empty(speech.tree.leaves, front_end.dim)
    for i, pdfs in enumerate(np.split(pdf, chunk.first_frame[1:-1])):
        stats.add(features.prepared(i, front_end), pdfs)
    return stats


@task
def speech_frames(
    shared: tuple[Folders, Speech, FrontEnd, int], item: tuple[Chunk, FeatureSet]
) -> tuple[np.ndarray, np.ndarray]:
    (folders, speech, front_end, stride), (chunk, features) = shared, item
    frame, pdf, _ = speech.occupancy(chunk, folders).where(slice(None, None, stride))
    own = np.split(frame, np.searchsorted(frame, chunk.first_frame[1:-1]))
    return np.concatenate([features.prepared(i, front_end)[t - chunk.first_frame[i]] for i, t in enumerate(own)]), pdf


@task
def scatter(shared: tuple[Folders, Speech, Scorer, np.ndarray, int], chunk: Chunk) -> tuple[np.ndarray, np.ndarray]:
    """For MLLT, from every `stride`th frame of speech."""
    folders, speech, model, precision, stride = shared
    frames, occupancy = chunk.frames(folders.adapted), speech.occupancy(chunk, folders).where(slice(None, None, stride))
    return accumulate(model, frames, occupancy)[0], adaptation.precision_scatter(model, precision, frames, occupancy)


@task
def fmllr(
    shared: tuple[Folders, Speech, Adapter, np.ndarray], chunk: Chunk
) -> list[tuple[int, np.ndarray | RowStatistics]]:
    """Each speaker's transform, or for one who goes on in another chunk, the statistics so far."""
    folders, speech, adapter, strides = shared
    frames, adapted = chunk.frames(folders.frames), chunk.frames(folders.adapted)
    occupancy = speech.occupancy(chunk, folders)
    found: list[tuple[int, np.ndarray | RowStatistics]] = []
    for speaker, stretch in chunk.speakers():
        start, stop = np.searchsorted(occupancy.frame, [stretch.start, stretch.stop])
        own = occupancy.where(slice(start, stop, strides[speaker]))
        stats = adapter.statistics(frames, adapted, own)
        found.append((speaker, stats if speaker in chunk.shared_speakers else adapter.transform(stats)))
    return found
