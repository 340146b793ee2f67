"""Fits transcripts to frames: evenly, by the best path, or over all paths. Each function takes many utterances.

`frames` is (frames, dim) for all of them end to end, and `first_frame`, (utterances + 1,), says where each begins.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.acoustic.model import Hmms
from seqkit.acoustic.topology import PAUSE, SILENCE, STATES, UNALIGNED, label_of, place_in_word
from seqkit.markov import emissions
from seqkit.markov.mixtures import Scorer
from seqkit.markov.statistics import Occupancy
from seqkit.markov.trellis import Graph, forward_backward, viterbi
from seqkit.native import kernel
from seqkit.ragged import batch_edges
from seqkit.search.transcripts import Transcripts, compile_graphs

ACOUSTIC_SCALE = 0.1  # Kaldi's: beams and the lexicon's probabilities count ten times against log-likelihoods
_BATCH_FRAMES = 1 << 17


class Beams(NamedTuple):
    beam: float = defaults.ALIGN_BEAM
    retry_beam: float = defaults.RETRY_BEAM  # for the utterances that the first one loses


class Alignment(NamedTuple):
    labels: np.ndarray  # (frames,) int32, UNALIGNED throughout an utterance that no path fits
    loglike: np.ndarray  # (utterances,) of the path, transitions and lexicon included; -inf where there is none


def align_evenly(transcripts: Transcripts, first_frame: np.ndarray) -> Alignment:
    """The flat start: each word's shortest pronunciation, a pause at each end, and the same time in every state."""
    result = Alignment(np.full(first_frame[-1], UNALIGNED, np.int32), np.zeros(len(first_frame) - 1))
    _spread(transcripts, first_frame, result)
    return result


@kernel
def _spread(text: Transcripts, first_frame: np.ndarray, result: Alignment) -> None:
    units = np.empty(len(text.phone) + 2, np.int32)
    for utterance in range(len(first_frame) - 1):
        units[0], count = label_of(SILENCE, PAUSE, 0), 1
        for word in range(text.first_word[utterance], text.first_word[utterance + 1]):
            start, length = 0, len(text.phone) + 1
            for pron in range(text.first_pron[word], text.first_pron[word + 1]):
                if text.first_phone[pron + 1] - text.first_phone[pron] < length:
                    start, length = text.first_phone[pron], text.first_phone[pron + 1] - text.first_phone[pron]
            for i in range(length):
                units[count + i] = label_of(text.phone[start + i], place_in_word(i, length), 0)
            count += length
        units[count] = units[0]
        labels = result.labels[first_frame[utterance] : first_frame[utterance + 1]]
        chosen = units[: count + 1] if STATES * (count + 1) <= len(labels) else units[1:count]
        if not 0 < STATES * len(chosen) <= len(labels):
            result.loglike[utterance] = -np.inf
            continue
        for t in range(len(labels)):
            state = t * STATES * len(chosen) // len(labels)
            labels[t] = chosen[state // STATES] + state % STATES


def align(
    hmms: Hmms, model: Scorer, frames: np.ndarray, first_frame: np.ndarray, transcripts: Transcripts, beams: Beams
) -> Alignment:
    """The likeliest path through each utterance's transcript."""
    result = Alignment(np.full(len(frames), UNALIGNED, np.int32), np.empty(len(first_frame) - 1))
    for utterances, stretch, graph, label, spans in _batches(hmms, transcripts, first_frame):
        source = emissions.from_mixtures(model, frames[stretch])
        totals, path = viterbi(graph, source, spans, beams.beam / ACOUSTIC_SCALE)
        if (lost := totals == -np.inf).any() and beams.retry_beam > beams.beam:
            totals[lost], retried = viterbi(graph, source, spans[lost], beams.retry_beam / ACOUSTIC_SCALE)
            path = np.maximum(path, retried)
        result.labels[stretch], result.loglike[utterances] = np.where(path < 0, UNALIGNED, label[path]), totals
    return result


class Expectation(NamedTuple):
    occupancy: Occupancy
    visits: np.ndarray  # (pdfs,) expected times that a state was entered
    loglike: np.ndarray  # (utterances,) over all paths in the beam; -inf where there is none


def expect(
    hmms: Hmms, model: Scorer, frames: np.ndarray, first_frame: np.ndarray, transcripts: Transcripts, beams: Beams
) -> Expectation:
    """The posterior of every state at every frame, for Baum-Welch."""
    found, visits, loglike = [], np.zeros(len(hmms.stay)), np.full(len(first_frame) - 1, -np.inf)
    for utterances, stretch, graph, _, spans in _batches(hmms, transcripts, first_frame):
        source, totals = emissions.from_mixtures(model, frames[stretch]), loglike[utterances]
        for beam in sorted({beams.beam, max(beams)}):
            lost = totals == -np.inf
            totals[lost], posteriors = forward_backward(graph, source, spans[lost], beam / ACOUSTIC_SCALE, 1e-7)
            pdf = graph.pdf[posteriors.state]
            found.append((posteriors.frame + np.int32(stretch.start), pdf, posteriors.weight.astype(np.float32)))
            loops = posteriors.arc_count[graph.first_arc[:-1]]
            visits += np.bincount(pdf, posteriors.weight, len(visits)) - np.bincount(graph.pdf, loops, len(visits))
    return Expectation(Occupancy(*map(np.concatenate, zip(*found, strict=True))), visits, loglike)


def _batches(
    hmms: Hmms, transcripts: Transcripts, first_frame: np.ndarray
) -> Iterator[tuple[slice, slice, Graph, np.ndarray, np.ndarray]]:
    """Graphs for some minutes of speech at a time: the utterances, their frames, the graph, its labels and spans."""
    for start, stop in pairwise(batch_edges(first_frame, _BATCH_FRAMES)):
        graph, first_state, label = compile_graphs(hmms, transcripts.part(start, stop), 1 / ACOUSTIC_SCALE)
        first = first_frame[start : stop + 1] - first_frame[start]
        spans = np.stack([first[:-1], first[1:], first_state[:-1], first_state[1:]], axis=1)
        yield slice(start, stop), slice(first_frame[start], first_frame[stop]), graph, label, spans
