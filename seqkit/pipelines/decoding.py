"""Recognition: from features or from another model's log-likelihoods to lattices, in as many passes as it takes."""

import dataclasses
import functools
import logging
import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.hybrid import Hybrid
from seqkit.acoustic.model import AcousticModel
from seqkit.corpus.lexicon import Lexicon
from seqkit.errors import Tally
from seqkit.features.matrices import apply_transform
from seqkit.frontend.chain import FrontEnd
from seqkit.frontend.inputs import FeatureSet, open_features
from seqkit.frontend.source import FeatureSource
from seqkit.io.files import AnyPath
from seqkit.io.table_writer import write_table
from seqkit.jobs.batches import batched
from seqkit.lm.ngram import NgramModel
from seqkit.markov.mixtures import Scorer, scorer
from seqkit.pipelines.scratch import home_of, scratch_for
from seqkit.pipelines.shards import Shards, task
from seqkit.pipelines.streams import Stream, log_likelihoods, net_stream
from seqkit.ragged import batch_edges, offsets
from seqkit.search import lattice
from seqkit.search.decoder import BEAM_SCALE, Decoded, Decoder, SearchOptions
from seqkit.search.lattice import NO_WORD, Lattice, Weights
from seqkit.search.network import Network, build_network
from seqkit.search.transcripts import spell
from seqkit.search.units import TiedStates, Units

log = logging.getLogger(__name__)

_BATCH_FRAMES = 2000  # of one work item
_HELD_VALUES = 1 << 26  # log-likelihoods that wait in memory for a thread or a job


class Hypothesis(NamedTuple):
    key: str
    words: list[str]
    lattice: Lattice  # its words index `Recogniser.words`


@dataclasses.dataclass(frozen=True)
class _Search:
    network: Network
    weights: Weights
    options: SearchOptions
    scale: float

    @functools.cached_property
    def _idle(self) -> list[Decoder]:
        return []

    def run(self, blocks: Iterable[np.ndarray]) -> tuple[np.ndarray, Decoded]:
        """The best words, and the lattice."""
        try:
            decoder = self._idle.pop()
        except IndexError:
            decoder = Decoder(self.network, self.weights, self.options, self.scale)
        decoded = decoder.decode(blocks)
        self._idle.append(decoder)
        words = decoded.lattice.word[lattice.best_path(decoded.lattice, self.weights)]
        return words[words != NO_WORD], decoded


class Recogniser:
    """A lexicon and an LM, ready to search. `model` is ours, perhaps with a `hybrid`, or the `Units` of a CTC model."""

    def __init__(
        self,
        model: AcousticModel | Units,
        lexicon: Lexicon,
        lm: NgramModel,
        weights: Weights = Weights(),
        options: SearchOptions = SearchOptions(),
        *,
        beam_scale: float = BEAM_SCALE,
        hybrid: Hybrid | None = None,
    ) -> None:
        self.model, self.hybrid, self.words, self.weights = model, hybrid, lm.words, weights
        if isinstance(model, AcousticModel):
            lexicon, model = lexicon.for_phones(model.phones), TiedStates(model.hmms())
        self._lexicon, self._unknown = lexicon, lm.unknown
        self._search = _Search(build_network(model, lexicon, lm), weights, options, beam_scale)

    @property
    def columns(self) -> int:
        """The width of the log-likelihoods that it searches."""
        return self._search.network.columns

    def decode(
        self,
        source: AnyPath,
        tally: Tally | None = None,
        shards: Shards = Shards(),
        beside: AnyPath | None = None,
        *,
        channel: int | None = None,
        allow_upsample: bool = False,
        streams: tuple[Stream, ...] = (),
    ) -> Iterator[Hypothesis]:
        """Decode a data directory, audio or features, adapting to each speaker first if the model was trained that way.

        Temporary files go `beside` that output file if there are jobs to see them.
        """
        assert isinstance(self.model, AcousticModel)
        wanted = self.model.front_end.source
        with open_speech(source, wanted, tally, shards, beside, channel, allow_upsample) as (features, folder):
            yield from self.decode_features(features, folder, shards, streams)

    def decode_features(
        self, features: FeatureSet, scratch: Path, shards: Shards = Shards(), streams: tuple[Stream, ...] = ()
    ) -> Iterator[Hypothesis]:
        """Decode features that fit the model, in their order. Any jobs must see the folder `scratch`."""
        model, hybrid, shards = self.model, self.hybrid, dataclasses.replace(shards, folder=scratch)
        assert isinstance(model, AcousticModel)
        if hybrid:
            streams = (*streams, net_stream(model, hybrid, 1 - math.fsum(stream.weight for stream in streams)))
        adapts = model.unadapted and (not hybrid or hybrid.adapted or hybrid.gmm_weight)
        transforms = self._adapt(model, features, scratch, shards) if adapts else None
        work = _Work(self._search, scorer(model.mixtures), model.front_end, features, transforms, True, streams)
        return self._hypotheses(zip(features.keys, work.over(shards), strict=True))

    def decode_loglikes(
        self, table: Iterable[tuple[str, np.ndarray]], shards: Shards = Shards(), beside: AnyPath | None = None
    ) -> Iterator[Hypothesis]:
        """Decode keyed (frames, `columns`) matrices of log-likelihoods."""
        shards = dataclasses.replace(shards, folder=home_of(beside)) if beside else shards
        for group in batched(table, lambda item: item[1].size, _HELD_VALUES if shards.remote else _HELD_VALUES // 8):
            keys, matrices = zip(*group, strict=True)
            found = shards.map(_decode_matrix, self._search, matrices, [len(matrix) for matrix in matrices])
            yield from self._hypotheses(zip(keys, found, strict=True))

    def write(
        self, found: Iterable[Hypothesis], path: AnyPath, lattices: str | None, frame_shift: float, tally: Tally
    ) -> None:
        """Write the words as Kaldi `text`, sorted by key, and perhaps the lattices. `frame_shift` is in seconds."""
        said = {}
        with write_table(path, text=True) as text, ExitStack() as stack:
            if lattices:
                from seqkit.search.lattice_table import write_lattices

                table = stack.enter_context(write_lattices(lattices))
            with tally:
                for key, words, graph in found:
                    tally.done += 1
                    said[key] = words
                    if lattices:
                        table.add(key, graph, self.words, frame_shift, self.weights)
            for key in sorted(said):
                text[key] = said[key]

    def _adapt(self, model: AcousticModel, features: FeatureSet, scratch: Path, shards: Shards) -> np.ndarray:
        """Each speaker's fMLLR transform, from a quick search without any and another with the first estimate."""
        from seqkit.pipelines.passes import Passes
        from seqkit.search.aligner import Beams

        options, transforms = self._search.options, None
        for mixtures in (model.unadapted, model.mixtures):
            assert mixtures is not None
            quick = SearchOptions(0.6 * options.beam, 0.0, -(-options.max_active // 3), options.min_active // 4)
            search = dataclasses.replace(self._search, options=quick)
            work = _Work(search, scorer(mixtures), model.front_end, features, transforms, False)
            said = [np.array([self._entry(word) for word in words], np.int32) for words, _ in work.over(shards)]
            passes = Passes(features, spell(self._lexicon, said), scratch, shards)
            passes.use(model.front_end, transforms)
            passes.align(model, Beams(), mixtures=mixtures)
            transforms = passes.fmllr(model, mixtures)
        assert transforms is not None
        return transforms

    def _entry(self, word: int) -> int | None:
        return self._lexicon.unknown if word == self._unknown else self._lexicon.find(self.words[word])

    def _hypotheses(self, results: Iterable[tuple[str, tuple[np.ndarray, Decoded]]]) -> Iterator[Hypothesis]:
        for key, (words, decoded) in results:
            if not decoded.complete:
                log.warning(
                    "'%s' seems to end inside a word, which is left out; a wider --beam may find an ending", key
                )
            yield Hypothesis(key, lattice.spell(words, self.words), decoded.lattice)


@contextmanager
def open_speech(
    input: AnyPath,
    source: FeatureSource,
    tally: Tally | None,
    shards: Shards,
    beside: AnyPath | None,
    channel: int | None,
    allow_upsample: bool,
) -> Iterator[tuple[FeatureSet, Path]]:
    """The features to decode, and a folder for temporary files."""
    with (
        scratch_for(beside if shards.remote else None) as folder,
        open_features(
            input, source, tally or Tally(), scratch=folder, channel=channel, allow_upsample=allow_upsample
        ) as features,
    ):
        yield features, folder


class _Work(NamedTuple):
    search: _Search
    model: Scorer
    front_end: FrontEnd
    features: FeatureSet
    transforms: np.ndarray | None
    lattices: bool
    streams: tuple[Stream, ...] = ()

    def over(self, shards: Shards) -> Iterator:
        first = offsets(self.features.frames)
        cuts = batch_edges(first, _BATCH_FRAMES)
        for batch in shards.map(_decode_features, self, list(pairwise(cuts)), np.diff(first[cuts]).tolist()):
            yield from batch


@task
def _decode_features(work: _Work, utterances: tuple[int, int]) -> list[tuple[np.ndarray, Decoded | None]]:
    found = []
    for i in range(*utterances):
        frames = work.features.prepared(i, work.front_end)
        if work.transforms is not None:
            frames = apply_transform(frames, work.transforms[work.features.speaker[i]])
        words, decoded = work.search.run(log_likelihoods(work.model, frames, work.streams, work.features, i))
        found.append((words, decoded if work.lattices else None))
    return found


@task
def _decode_matrix(search: _Search, loglikes: np.ndarray) -> tuple[np.ndarray, Decoded]:
    return search.run([loglikes])
