"""Monophones from long recordings alone, where a flat start would never find its footing.

Vowels are loud and sibilants hiss in every language. Models of that much can follow a transcript for half a minute.
Baum-Welch on that stretch gives better models, which follow it further, and so on for a few minutes.
"""

import dataclasses
import functools
from collections.abc import Sequence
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
from seqkit.markov.trellis import forward_backward
from seqkit.native.threads import ordered_map
from seqkit.pipelines.aligning.pieces import Listener, Piece
from seqkit.pipelines.aligning.tape import Tape, percentiles
from seqkit.pipelines.aligning.vocabulary import Vocabulary
from seqkit.search.fitting import Fitter

QUIET, VOWEL, SIBILANT, OTHER = range(CLASSES := 4)

_STARTS = (0, 45, 120, 240, 420)  # seconds. A recording may open with music, or with talk that nobody wrote down
_HORIZONS = (30, 30, 30, 45, 60, 90, 120, 180, 180, 180)  # seconds heard of each recording, in each iteration
_BUDGET = 480  # seconds heard of all of them
_SCALE, _BEAM, _PAUSE_COST = 0.15, 25.0, 2.0
_PRIOR_FRAMES = 30  # of its class, in each state
_CONVINCING = 0.5  # the share of the openings that a model must be able to follow


class _Opening(NamedTuple):
    piece: Piece  # the stretch that is heard, with more words than it can hold
    frames: np.ndarray
    leeway: int  # it starts at one of the first so many words


def first_model(tape: Tape, pieces: Sequence[Piece], vocabulary: Vocabulary, lexicon: Lexicon) -> AcousticModel:
    """`pieces` are whole passages, the long ones first, and `lexicon` has the phones of the model."""
    chosen, best = pieces[: _BUDGET // _HORIZONS[0]], (-1.0, None)
    seconds = min(_HORIZONS[-1], _BUDGET / max(sum(piece.is_long(tape) for piece in chosen), 1))
    for start in _STARTS:
        if openings := [found for piece in chosen if (found := _opening(tape, piece, start, seconds))]:
            model = _train(tape, chosen, openings, vocabulary, lexicon)
            listener = Listener(tape, model.front_end, Fitter.of(model, model.mixtures, vocabulary.for_model(model)))
            cuts = [cut for opening in openings if opening.piece.is_long(tape) for cut in listener.cut(opening.piece)]
            share = sum(len(cut.rows) for cut in cuts if cut.sure) / max(sum(len(cut.rows) for cut in cuts), 1)
            if (best := max(best, (share, model), key=lambda pair: pair[0]))[0] >= _CONVINCING:
                break
    assert best[1] is not None
    return best[1]


def _opening(tape: Tape, piece: Piece, start: float, seconds: float) -> _Opening | None:
    first, count = round(start / tape.shift), round(seconds / tape.shift)
    if first and len(piece.rows) < first + count // 4:
        return None
    expected = len(piece.parts) * first / len(piece.rows)
    word, leeway = max(int(0.6 * expected) - 100, 0), int(0.8 * expected) + 160 * piece.is_long(tape) + 1
    piece = piece._replace(
        frames=piece.frames[first : first + count], parts=piece.parts[word:][: leeway + 6 * int(seconds)]
    )
    raw = tape[piece.rows]
    raw = raw[tape.near_speech(raw)]
    return _Opening(piece, FrontEnd(tape.source).apply(raw, cmvn_stats(raw)), leeway)


def _train(
    tape: Tape, pieces: Sequence[Piece], openings: list[_Opening], vocabulary: Vocabulary, lexicon: Lexicon
) -> AcousticModel:
    frames = np.concatenate([opening.frames for opening in openings])
    sounds, by_class = _sort_frames(frames), np.zeros((CLASSES, 1 + 2 * frames.shape[1]))
    add_by_class(by_class, frames, sounds)
    by_class += 1e-6 * by_class.sum(axis=0)  # so that no class is empty
    floor, (mean, variance) = variance_floor(by_class), mean_and_variance(by_class.sum(axis=0))
    flat = flat_start(FrontEnd(tape.source), lexicon.phones, lexicon.noises, mean, np.maximum(variance, floor))
    kinds = [QUIET, *(VOWEL if is_vowel(p) else SIBILANT if is_sibilant(p) else OTHER for p in lexicon.phones[1:])]
    kind, entries = np.repeat(kinds, STATES), vocabulary.for_model(flat)

    # The phones of the transcripts share out the time that is not quiet.
    phones = sum(np.diff(entries.first_phone)[entries.first_pron[piece.entries]].sum() for piece in pieces)
    sounding = np.sum(sounds != QUIET) / sum(len(opening.piece.rows) for opening in openings)
    stay = 1 - STATES * phones / max(sounding * sum(len(piece.rows) for piece in pieces), 1)
    self_loop = np.where(kind == QUIET, 0.9, np.clip(stay, 0.5, 0.85)).astype(np.float32)

    def estimate(stats: np.ndarray) -> AcousticModel:
        table = stats + _PRIOR_FRAMES * (by_class / by_class[:, :1])[kind]
        mean, variance = mean_and_variance(table)
        variance[STATES:] = np.average(variance[STATES:], axis=0, weights=table[STATES:, 0])
        mixtures, counts = single_gaussians(mean, np.maximum(variance, floor)), stats[:, 0].astype(np.float32)
        return dataclasses.replace(flat, mixtures=mixtures, self_loop=self_loop, counts=counts)

    model = estimate(np.zeros((flat.pdfs, by_class.shape[1])))
    for seconds in _HORIZONS:
        gather = functools.partial(_statistics, Fitter.of(model, model.mixtures, entries), seconds)
        model = estimate(functools.reduce(np.add, ordered_map(gather, openings))[: flat.pdfs])
    return model


def _sort_frames(frames: np.ndarray) -> np.ndarray:
    """A class for each frame, from its level (c0) and from how its spectrum leans towards low frequencies (c1)."""
    level, lean = frames[:, 0], frames[:, 1]
    low, high = percentiles(level, 0.05, 0.95)
    sound = level >= low + 0.3 * (high - low)
    kind = np.where(sound, OTHER, QUIET)
    kind[sound & (lean < percentiles(lean[sound], 0.12)[0])] = SIBILANT
    kind[(kind == OTHER) & (level > percentiles(level[sound], 0.55)[0])] = VOWEL
    return kind


def _statistics(fitter: Fitter, seconds: float, opening: _Opening) -> np.ndarray:
    """Over all paths that start within the leeway, wherever they end."""
    frames = opening.frames[: fitter.frames_in(seconds)]
    graph, _, word = fitter.graph(opening.piece.entries)
    pausing = (np.repeat(word, np.diff(graph.first_arc)) >= 0) & (word[graph.target] < 0)
    initial = np.where((word < 0) & (~word < opening.leeway), 0, -np.inf)
    graph = graph._replace(weight=graph.weight - _PAUSE_COST * pausing, initial=initial, final=np.zeros(len(word)))
    _, found = forward_backward(graph, from_mixtures(fitter.model, frames), beam=_BEAM, min_weight=1e-3, scale=_SCALE)
    occupancy = Occupancy(found.frame, graph.pdf[found.state], found.weight.astype(np.float32))
    return accumulate(fitter.model, frames, occupancy)[0]
