"""Passes over a corpus. Each maps over the same fixed chunks and adds up their results in order, so the outcome is the
same on any number of threads or jobs."""

import dataclasses
import functools
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from seqkit.acoustic import adaptation, tying
from seqkit.acoustic.model import AcousticModel, flat_start
from seqkit.acoustic.topology import UNALIGNED
from seqkit.acoustic.updates import Statistics, aligned_occupancy, variance_floor
from seqkit.corpus.lexicon import Lexicon
from seqkit.errors import InputError, Tally
from seqkit.frontend.chain import FrontEnd
from seqkit.frontend.inputs import FeatureSet
from seqkit.markov.mixtures import Mixtures, scorer
from seqkit.markov.statistics import mean_and_variance
from seqkit.pipelines import chunks
from seqkit.pipelines.chunks import Chunk, Folders, Speech
from seqkit.pipelines.shards import Shards
from seqkit.ragged import offsets
from seqkit.search.aligner import Beams
from seqkit.search.transcripts import Transcripts
from seqkit.transforms.constrained import RowStatistics
from seqkit.transforms.lda import ClassStatistics, lda

MAX_CHUNKS = 256  # and so the most jobs that a pass can use
_MLLT_FRAMES = 500_000  # enough for one matrix; a larger corpus is sampled
_FMLLR_FRAMES = 40_000  # and likewise for one speaker


def chunk_count(frames: int) -> int:
    """Each chunk has a copy of the statistics to clear and add, so they are few: eight for every three hours."""
    return min(8 * -(-frames // (1 << 20)), MAX_CHUNKS)


class Passes:
    """A corpus in chunks, with its current frames and alignment in files under `folder`, which all jobs must see."""

    def __init__(self, features: FeatureSet, transcripts: Transcripts | None, folder: Path, shards: Shards) -> None:
        self.features, self.folder, self.shards = features, folder, shards
        self.frames = int(features.frames.sum())
        self.loglike = np.zeros(len(features.keys))  # of each utterance at its last alignment; -inf if that failed
        self.kept: Path | None = None  # an alignment that a checkpoint needs
        self.folders = Folders(folder / "none", folder / "none", folder / "none")
        self._front_end: FrontEnd | None = None

        first = offsets(features.frames)
        middles = (first[:-1] + first[1:]) // 2
        chunk_of = middles * chunk_count(self.frames) // self.frames
        cuts = np.flatnonzero(np.diff(chunk_of, prepend=-1, append=-1)).tolist()
        self._utterances = list(map(range, cuts, cuts[1:]))
        self._chunks = [
            _chunk(number, part, first, features.speaker, transcripts) for number, part in enumerate(self._utterances)
        ]

    def use(self, front_end: FrontEnd, transforms: np.ndarray | None = None) -> None:
        """Have later passes read the output of `front_end`, under each speaker's transform if there are any."""
        if front_end is not self._front_end:
            self._renew("frames", "adapted")
            self._front_end = front_end
            self._chunks = [chunk._replace(unstored=None) for chunk in self._chunks]
            list(self.map(chunks.prepare, (self.folders.frames, front_end), with_features=True))
        if transforms is None:
            self._replace(adapted=self.folders.frames)
        else:
            self._renew("adapted")
            list(self.map(chunks.adapt, (self.folders, transforms)))

    def use_once(self, front_end: FrontEnd) -> None:
        """`use`, where only one pass follows. That makes the frames as it goes, and so is spared their files."""
        self._front_end = None
        self._chunks = [chunk._replace(unstored=(features, front_end)) for chunk, features in self._with_features()]

    def flat_model(self, front_end: FrontEnd, lexicon: Lexicon, *, once: bool = False) -> AcousticModel:
        """Later passes read the output of `front_end`. `once` says that there are none."""
        (self.use_once if once else self.use)(front_end)
        table = functools.reduce(np.add, self.map(chunks.pool, self.folders))
        mean, variance = mean_and_variance(table[0])
        return flat_start(front_end, lexicon.phones, lexicon.noises, mean, np.maximum(variance, variance_floor(table)))

    def align(
        self, model: AcousticModel, beams: Beams, *, how: str = "viterbi", mixtures: Mixtures | None = None
    ) -> None:
        """`how` is "viterbi" or "evenly". `mixtures` stand in for the model's own."""
        self._pass(model, mixtures or model.mixtures, how, beams, None)

    def align_from_scratch(self, model: AcousticModel, beams: Beams) -> np.ndarray | None:
        """Prepare the frames and align them, adapting first if the model needs that. Returns any transforms."""
        self.use(model.front_end)
        self.align(model, beams, mixtures=model.unadapted)
        if model.unadapted is None:
            return None
        transforms = self.fmllr(model, model.unadapted)
        self.use(model.front_end, transforms)
        self.align(model, beams)
        return transforms

    def accumulate(
        self, model: AcousticModel, *, align: str | None = None, beams: Beams | None = None, unadapted: bool = False
    ) -> Statistics:
        """Statistics under the current alignment, or a new one: `align` is "evenly", "viterbi" or "baum-welch"."""
        stats = self._pass(model, model.mixtures, align, beams or Beams(), "unadapted" if unadapted else "adapted")
        assert stats is not None
        return stats

    def tie_states(self, model: AcousticModel, leaves: int) -> AcousticModel:
        return tying.tie_states(model, tying.merge(self.map(chunks.contexts, (self.folders, model.is_noise))), leaves)

    def lda(self, model: AcousticModel, splice: int, dim: int) -> FrontEnd:
        """A front end that splices, and then projects in the way that best parts the model's pdfs."""
        front_end = model.front_end.unprojected(splice)
        parts = self.map(chunks.classes, (self.folders, _speech(model), front_end), with_features=True)
        stats = ClassStatistics(*functools.reduce(_add, parts))
        _require_speech(stats.table[:, 0].sum())
        return dataclasses.replace(front_end, projection=np.array(lda(stats, dim), np.float32, order="C"))

    def speech_frames(
        self, model: AcousticModel, front_end: FrontEnd, stride: int = 1
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Chunk by chunk, the output of `front_end` at every `stride`th frame of speech, and the model's pdfs there."""
        return self.map(chunks.speech_frames, (self.folders, _speech(model), front_end, stride), with_features=True)

    def mllt(self, model: AcousticModel) -> np.ndarray:
        stride = -(-self.frames // _MLLT_FRAMES)
        shared = (self.folders, _speech(model), scorer(model.mixtures), 1 / model.mixtures.variance, stride)
        stats, scatter = functools.reduce(_add, self.map(chunks.scatter, shared))
        _require_speech(stats[:, 0].sum())
        return adaptation.mllt(model.mixtures, stats, scatter)

    def fmllr(self, model: AcousticModel, posteriors_from: Mixtures | None = None) -> np.ndarray:
        """(speakers, dim, dim + 1): the transforms of the front end's output that suit `model` best."""
        adapter, dim = adaptation.adapter(model), model.mixtures.dim
        if posteriors_from:
            adapter = adapter._replace(model=scorer(posteriors_from))
        transforms = np.tile(np.eye(dim, dim + 1, dtype=np.float32), (len(self.features.speakers), 1, 1))
        strides = np.ceil(np.bincount(self.features.speaker, self.features.frames) / _FMLLR_FRAMES).astype(int)
        unfinished: dict[int, RowStatistics] = {}
        for part in self.map(chunks.fmllr, (self.folders, _speech(model), adapter, strides)):
            for speaker, found in part:
                if isinstance(found, RowStatistics):
                    unfinished[speaker] = unfinished[speaker].plus(found) if speaker in unfinished else found
                else:
                    transforms[speaker] = found
        for speaker, stats in unfinished.items():
            transforms[speaker] = adapter.transform(stats)
        return transforms

    def alignments(self) -> Iterator[tuple[str, np.ndarray]]:
        """The key and labels of each utterance that is aligned."""
        for chunk, utterances in zip(self._chunks, self._utterances, strict=True):
            parts = np.split(chunk.labels(self.folders.labels), chunk.first_frame[1:-1])
            yield from (
                (self.features.keys[i], labels)
                for i, labels in zip(utterances, parts, strict=True)
                if labels[0] != UNALIGNED
            )

    def labelled_frames(self, model: AcousticModel) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """For each chunk, its current frames, mapped from their file, and the model's pdf at each: -1 if unaligned."""
        pdfs = [np.full(chunk.first_frame[-1], -1, np.int32) for chunk in self._chunks]
        for chunk, pdf in zip(self._chunks, pdfs, strict=True):
            occupancy, _ = aligned_occupancy(model.tree, chunk.labels(self.folders.labels), chunk.first_frame)
            pdf[occupancy.frame] = occupancy.pdf
        return [chunk.frames(self.folders.adapted) for chunk in self._chunks], pdfs

    def set_alignments(self, labels: Mapping[str, np.ndarray]) -> None:
        """`labels` has one for each frame of each utterance."""
        self._renew("labels")
        for chunk, utterances in zip(self._chunks, self._utterances, strict=True):
            chunk.write(self.folders.labels, (np.array(labels[self.features.keys[i]], np.int32) for i in utterances))

    def count(self, tally: Tally) -> None:
        """Enter the outcome of the last alignment."""
        lost = np.flatnonzero(self.loglike == -np.inf)
        tally.done += len(self.loglike) - len(lost)
        for i in lost:
            tally.skip(
                self.features.keys[i],
                f"no alignment fits its {self.features.frames[i]} frames. Check that the transcript is its own and "
                "not too long (a phone takes 3 frames or more), or raise --retry-beam",
            )

    def map(self, task: Callable, shared: Any, *, with_features: bool = False) -> Iterator[Any]:
        """`task(shared, chunk)` for each chunk in order, or `task(shared, (chunk, its features))`."""
        items: list = self._with_features() if with_features else self._chunks
        return self.shards.map(task, shared, items, [float(chunk.first_frame[-1]) for chunk in self._chunks])

    def _with_features(self) -> list[tuple[Chunk, FeatureSet]]:
        parts = (self.features.subset(np.array(part)) for part in self._utterances)
        return list(zip(self._chunks, parts, strict=True))

    def _pass(
        self, model: AcousticModel, mixtures: Mixtures, align: str | None, beams: Beams, gather: str | None
    ) -> Statistics | None:
        if align in ("evenly", "viterbi"):
            self._renew("labels")
        work, total = chunks.Pass(self.folders, model.hmms(), scorer(mixtures), align, beams, gather), None
        for (loglike, stats), utterances in zip(self.map(chunks.run_pass, work), self._utterances, strict=True):
            if loglike is not None:
                self.loglike[utterances.start : utterances.stop] = loglike
            total = total.add(stats) if total else stats
        if gather and not np.isfinite(self.loglike).any():
            self.count(tally := Tally())
            tally.check()
        return total

    def _renew(self, *kinds: str) -> None:
        """Point at a new, empty folder. No name is used twice, so the jobs of a killed run can spoil nothing."""
        self._replace(**dict.fromkeys(kinds, Path(tempfile.mkdtemp(prefix=f"{kinds[0]}-", dir=self.folder))))

    def _replace(self, **folders: Path) -> None:
        before, self.folders = self.folders, self.folders._replace(**folders)
        for folder in set(before) - {*self.folders, self.kept}:
            shutil.rmtree(folder, ignore_errors=True)


def _chunk(number: int, part: range, first: np.ndarray, speaker: np.ndarray, transcripts: Transcripts | None) -> Chunk:
    start, stop = part.start, part.stop
    shared = [int(speaker[cut]) for cut in (start, stop) if 0 < cut < len(speaker) and speaker[cut - 1] == speaker[cut]]
    own = None if transcripts is None else transcripts.part(start, stop)
    return Chunk(number, first[start : stop + 1] - first[start], speaker[start:stop], shared, own)


def _speech(model: AcousticModel) -> Speech:
    return Speech(model.tree, model.is_noise)


def _add(first: tuple, second: tuple) -> tuple:
    return tuple(a + b for a, b in zip(first, second, strict=True))


def _require_speech(frames: float) -> None:
    if not frames:
        raise InputError("no frame is aligned to speech; are the transcripts empty, or all their words unknown?")
