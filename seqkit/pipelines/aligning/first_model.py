"""Monophones from long recordings alone, where a flat start would never find its footing.

Vowels are loud and sibilants hiss in every language. From a point where recording and transcript are known to meet,
models of that much can follow them for half a minute. Baum-Welch on that stretch gives better models, which follow
them further. The start is such a point, unless there is music or talk that nobody wrote down; so we also try the end,
and the pauses near both, until a model prefers the transcript to a decoy on speech that it has not been trained on.
"""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.model import AcousticModel, flat_start
from seqkit.acoustic.topology import STATES
from seqkit.acoustic.updates import variance_floor
from seqkit.corpus.lexicon import Lexicon
from seqkit.corpus.phone_marks import is_sibilant, is_vowel
from seqkit.features.cmvn import cmvn_stats
from seqkit.frontend.chain import FrontEnd
from seqkit.markov.emissions import from_mixtures
from seqkit.markov.mixtures import single_gaussians
from seqkit.markov.statistics import Occupancy, accumulate, add_by_class, mean_and_variance
from seqkit.markov.trellis import Graph, forward_backward
from seqkit.native.threads import ordered_map
from seqkit.pipelines.aligning.pieces import Piece
from seqkit.pipelines.aligning.tape import Tape, percentiles
from seqkit.pipelines.aligning.vocabulary import Vocabulary
from seqkit.ragged import offsets
from seqkit.search.detours import WordGraph
from seqkit.search.fitting import BEAM, Fitter

QUIET, VOWEL, SIBILANT, OTHER = range(CLASSES := 4)

_RECORDINGS = 8  # the most that are heard
_SECONDS, _WORDS = 180, 900  # from each end of each
# A horizon says how much of an opening is heard, in multiples of `_TRIAL_SECONDS`.
_TRIAL_SECONDS = 90
_TRIAL = (1 / 3, 1 / 3, 1 / 3, 1 / 2, 2 / 3)  # the horizon of each iteration of a trial
_FURTHER = (1, 1.5, 2, 2.5)  # the horizons by which the best trial goes on
_PAUSES, _PAUSE_SECONDS = 16, 60  # how many are tried at each end, and how far in they may lie
_SCALE, _BEAM = 0.15, 25.0  # of forward-backward: the weight of the log-likelihoods, and its beam
_PAUSE_COST = 2.0  # nats, for leaving a word for a pause
_PRIOR_FRAMES = 30  # of its class, in each state
_PLAUSIBLE, _CONVINCING = 0.45, 0.7  # how much better than the decoy the transcript must fit, in each frame


class _Opening(NamedTuple):
    """One end of a recording. At the far end, time runs backwards."""

    frames: np.ndarray
    words: np.ndarray  # in the transcript's order
    backwards: bool
    leeway: int = 1  # it starts within so many words of that end

    def graph(self, fitter: Fitter) -> WordGraph:
        """The transcript's graph, with its arcs turned round if `backwards`. A path may end anywhere."""
        graph, label, word = fitter.graph(self.words)
        source = np.repeat(np.arange(len(word), dtype=np.int32), np.diff(graph.first_arc))
        weight = graph.weight - _PAUSE_COST * ((word[source] >= 0) & (word[graph.target] < 0))
        source, target = (graph.target, source) if self.backwards else (source, graph.target)
        order = np.argsort(source, kind="stable")
        depth = len(self.words) - ~word if self.backwards else ~word  # for a pause, the words between it and this end
        initial = np.where((word < 0) & (depth < self.leeway), 0, -np.inf)
        first_arc = offsets(np.bincount(source)).astype(np.int32)
        graph = Graph(graph.pdf, initial, np.zeros(len(word)), first_arc, target[order], weight[order])
        return WordGraph(graph, label, word)


def first_model(tape: Tape, pieces: Sequence[Piece], vocabulary: Vocabulary, lexicon: Lexicon) -> AcousticModel | None:
    """`pieces` are long passages, and `lexicon` has the phones of the model. None if no trial is plausible."""
    pieces = pieces[:: -(-len(pieces) // _RECORDINGS)]
    learner = _Learner(tape, pieces, vocabulary, lexicon)
    best: tuple[float, AcousticModel | None, Sequence[_Opening]] = (_PLAUSIBLE, None, [])
    for openings in zip(*(_openings(tape, piece) for piece in pieces), strict=True):
        trial = learner.train(learner.broad, openings, _TRIAL)
        contrasts = [learner.contrast(trial, opening, _TRIAL[-1], 1) for opening in openings]
        if max(contrasts) > best[0]:
            best = max(contrasts), trial, list(compress(openings, np.greater(contrasts, _PLAUSIBLE)))
        if best[0] >= _CONVINCING:
            break
    _, model, followed = best
    for heard, ahead in pairwise(_FURTHER):  # until a fault in the transcript throws it off
        if model and followed:
            model = learner.train(model, followed, (heard, heard))
            followed = [opening for opening in followed if learner.contrast(model, opening, heard, ahead) > _PLAUSIBLE]
    return model


def _heard(tape: Tape, rows: range) -> np.ndarray:
    raw = tape[rows]
    raw = raw[tape.near_speech(raw)]
    return FrontEnd(tape.source).apply(raw, cmvn_stats(raw))


def _openings(tape: Tape, piece: Piece) -> Iterator[_Opening]:
    """The likeliest first."""
    reach = round((_SECONDS + _PAUSE_SECONDS) / tape.shift)
    head = _Opening(_heard(tape, piece.rows[:reach]), piece.entries[:_WORDS], False)
    ends = head, _Opening(_heard(tape, piece.rows[-reach:])[::-1].copy(), piece.entries[-_WORDS:], True)
    yield from ends
    yield from (end._replace(leeway=leeway) for leeway in (10, 50) for end in ends)  # a title that was not read out
    starts = []  # for each end, the middles of its longest pauses
    for end in ends:
        quiet = _sort_frames(end.frames)[: min(round(_PAUSE_SECONDS / tape.shift), len(end.frames) // 3)] == QUIET
        first, stop = np.flatnonzero(np.diff(quiet, prepend=False, append=False)).reshape(-1, 2).T
        starts.append(np.resize(((first + stop) // 2)[np.argsort(first - stop, kind="stable")], _PAUSES))
    for pair in zip(*starts, strict=True):
        yield from (end._replace(frames=end.frames[start:]) for end, start in zip(ends, pair, strict=True))


def _sort_frames(frames: np.ndarray) -> np.ndarray:
    """A class for each frame, from its level (c0) and from how its spectrum leans towards low frequencies (c1)."""
    level, lean = frames[:, 0], frames[:, 1]
    low, high = percentiles(level, 0.05, 0.95)
    sound = level >= low + 0.3 * (high - low)
    kind = np.where(sound, OTHER, QUIET)
    kind[sound & (lean < percentiles(lean[sound], 0.12)[0])] = SIBILANT
    kind[(kind == OTHER) & (level > percentiles(level[sound], 0.55)[0])] = VOWEL
    return kind


class _Learner:
    """Models of one Gaussian a state, each drawn towards the broad class of its phone."""

    def __init__(self, tape: Tape, pieces: Sequence[Piece], vocabulary: Vocabulary, lexicon: Lexicon) -> None:
        front_end, samples = FrontEnd(tape.source), [piece.rows[: round(_SECONDS / tape.shift)] for piece in pieces]
        by_class = np.zeros((CLASSES, 1 + 2 * front_end.dim))
        for frames in (_heard(tape, rows) for rows in samples):
            add_by_class(by_class, frames, _sort_frames(frames))
        by_class += 1e-6 * by_class.sum(axis=0)  # so that none is empty
        kinds = [QUIET, *(VOWEL if is_vowel(p) else SIBILANT if is_sibilant(p) else OTHER for p in lexicon.phones[1:])]
        kind, (mean, variance) = np.repeat(kinds, STATES), mean_and_variance(by_class.sum(axis=0))
        self._floor, self._prior = variance_floor(by_class), _PRIOR_FRAMES * (by_class / by_class[:, :1])[kind]
        flat = flat_start(front_end, lexicon.phones, lexicon.noises, mean, np.maximum(variance, self._floor))
        self._entries = entries = vocabulary.for_model(flat)

        # The phones of the transcripts share out the time that is not quiet.
        phones = sum(np.diff(entries.first_phone)[entries.first_pron[piece.entries]].sum() for piece in pieces)
        sounding = by_class[VOWEL:, 0].sum() / sum(map(len, samples)) * sum(len(piece.rows) for piece in pieces)
        stay = np.where(kind == QUIET, 0.9, np.clip(1 - STATES * phones / sounding, 0.5, 0.85)).astype(np.float32)
        self.broad = self._estimate(dataclasses.replace(flat, self_loop=stay), np.zeros_like(self._prior))
        self._trial = round(_TRIAL_SECONDS / tape.shift)

    def train(self, model: AcousticModel, openings: Sequence[_Opening], horizons: Sequence[float]) -> AcousticModel:
        for horizon in horizons:
            gather = functools.partial(self._statistics, Fitter.of(model, model.mixtures, self._entries), horizon)
            model = self._estimate(model, functools.reduce(np.add, ordered_map(gather, openings))[: model.pdfs])
        return model

    def contrast(self, model: AcousticModel, opening: _Opening, start: float, stop: float) -> float:
        """Between two horizons, the transcript's gain in each frame, less that of its words out of order."""
        fitter, frames = Fitter.of(model, model.mixtures, self._entries), self._up_to(stop, opening)
        unseen, decoy = len(self._up_to(start, opening)), opening._replace(words=opening.words[::-1])
        if unseen == len(frames):
            return 0.0
        true = fitter.search(frames, opening.graph(fitter), BEAM)
        false = fitter.search(frames[unseen:], decoy.graph(fitter), BEAM)
        return float(true.gain[unseen:].mean() - false.gain.mean()) if true and false else 0.0

    def _up_to(self, horizon: float, opening: _Opening) -> np.ndarray:
        return opening.frames[: int(horizon * min(self._trial, len(opening.frames))) + 1]

    def _statistics(self, fitter: Fitter, horizon: float, opening: _Opening) -> np.ndarray:
        frames = self._up_to(horizon, opening)
        graph, source = opening.graph(fitter).graph, from_mixtures(fitter.model, frames)
        _, found = forward_backward(graph, source, beam=_BEAM, min_weight=1e-3, scale=_SCALE)
        occupancy = Occupancy(found.frame, graph.pdf[found.state], found.weight.astype(np.float32))
        return accumulate(fitter.model, frames, occupancy)[0]

    def _estimate(self, model: AcousticModel, stats: np.ndarray) -> AcousticModel:
        mean, variance = mean_and_variance(table := stats + self._prior)
        # All the states of speech, which follow those of silence, share one variance.
        variance[STATES:] = np.average(variance[STATES:], axis=0, weights=table[STATES:, 0])
        mixtures = single_gaussians(mean, np.maximum(variance, self._floor))
        return dataclasses.replace(model, mixtures=mixtures, counts=stats[:, 0].astype(np.float32))
