"""From the decoder's word lattices and an alignment to a lattice of states."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.model import Hmms
from seqkit.acoustic.topology import PAUSE, SILENCE, STATES, nearness, pdf_of, place_in_word, segments
from seqkit.discriminative.accuracy import TimedPhones, compare
from seqkit.discriminative.competitors import Competitors, Words, aligned_words, correct_arcs, covers_noise, join
from seqkit.discriminative.state_lattice import StateLattice
from seqkit.discriminative.unigram import Unigram
from seqkit.native import kernel
from seqkit.native.casts import signed, unsigned
from seqkit.ragged import gather, offsets
from seqkit.search.lattice import NO_WORD, Lattice
from seqkit.search.transcripts import Transcripts


class Utterances(NamedTuple):
    """Some that follow one another, all of them aligned."""

    first_frame: np.ndarray  # (utterances + 1,)
    text: Transcripts
    labels: np.ndarray  # (frames,)
    loglikes: np.ndarray  # (frames, pdfs) float32


class _Runs(NamedTuple):
    first: np.ndarray  # (arcs + 1,) STATES for each phone
    pdf: np.ndarray  # (runs,) int32
    start: np.ndarray  # (runs,) int32 frame
    stop: np.ndarray


def build_lattice(
    hmms: Hmms, is_noise: np.ndarray, unigram: Unigram, said: Utterances, decoded: Sequence[Lattice]
) -> StateLattice:
    """One lattice for all of `said`, from the decoder's for each under `unigram`. It holds the aligned path too."""
    if said.loglikes.shape != (said.first_frame[-1], len(hmms.stay)) or len(said.labels) != len(said.loglikes):
        raise ValueError("the log-likelihoods do not fit the utterances and the model")
    if [lattice.time.max() for lattice in decoded] != np.diff(said.first_frame).tolist():
        raise ValueError("the lattices are not those of these utterances")
    aligned = segments(said.labels, said.first_frame)
    reference = aligned_words(aligned, unigram)
    graphs = [reference, *map(Words.of, decoded, said.first_frame)]
    rivals = join(graphs, said.first_frame, unigram, hmms.context)
    correct = correct_arcs(rivals.lattice, reference, said.text, unigram)
    keep = correct | ~covers_noise(rivals.lattice, reference, unigram, is_noise)
    rivals, correct = rivals.where(keep), correct[keep]

    words, arcs = rivals.lattice, len(rivals.left)
    spellings = np.append(unigram.first_phone, len(unigram.phone) + 1)  # and that of a pause
    first_phone, members = gather(spellings, np.where(words.word == NO_WORD, len(unigram.logprob), words.word))
    phone = np.append(unigram.phone, np.int32(SILENCE))[members]
    runs = _Runs(STATES * first_phone, *np.empty((3, STATES * len(phone)), np.int32))
    _align(hmms, rivals, phone, said.loglikes, runs)

    spoken = TimedPhones(aligned.triphones.phone, aligned.start, aligned.start + aligned.duration.sum(axis=1))
    found = TimedPhones(phone, runs.start[::STATES], runs.stop[STATES - 1 :: STATES])
    errors, accuracy = (np.add.reduceat(part, first_phone[:arcs]) for part in compare(found, spoken, is_noise))
    errors[correct] = 0
    return StateLattice(words, correct, errors, accuracy, runs.first, *_cells(runs, len(said.labels)))


@kernel
def _align(hmms: Hmms, rivals: Competitors, phone: np.ndarray, loglikes: np.ndarray, runs: _Runs) -> None:
    """Fill `runs` with the best path through each arc's states, and give the arc the score of its transitions."""
    words, most_states, most_cells = rivals.lattice, 0, 0
    for arc in range(len(words.word)):
        states = runs.first[arc + 1] - runs.first[arc]
        most_states = max(most_states, states)
        most_cells = max(most_cells, states * (words.time[words.target[arc]] - words.time[words.source[arc]]))
    score, entered = np.empty(most_states + 1), np.empty(most_cells, np.bool_)
    for arc in range(len(words.word)):
        first, last = runs.first[arc], runs.first[arc + 1]
        own, pdf = phone[first // STATES : last // STATES], runs.pdf[first:last]
        for i in range(len(own)):
            left = own[i - 1] if i else rivals.left[arc]
            right = own[i + 1] if i + 1 < len(own) else rivals.right[arc]
            place = PAUSE if words.word[arc] == NO_WORD else place_in_word(i, len(own))
            for k in range(STATES):
                pdf[STATES * i + k] = pdf_of(hmms.tree, left, own[i], right, place, nearness(i, len(own)), k)
        start, t = signed(words.time[words.source[arc]]), signed(words.time[words.target[arc]])
        _best_entries(hmms, pdf, loglikes[start:t], score, entered)
        transitions = 0.0
        for state in range(len(pdf) - 1, -1, -1):
            runs.stop[first + state] = t
            t -= 1
            while t > start + state and not entered[(t - start) * len(pdf) + state]:
                transitions += hmms.stay[pdf[state]]
                t -= 1
            transitions += hmms.leave[pdf[state]]
            runs.start[first + state] = t
        words.acoustic[arc] = transitions


@kernel
def _best_entries(hmms: Hmms, pdf: np.ndarray, loglikes: np.ndarray, score: np.ndarray, entered: np.ndarray) -> None:
    """Viterbi along a chain: `entered`, (frames * states,), says if the best path to a state has just entered it."""
    frames, states = len(loglikes), len(pdf)
    score[:states] = -np.inf
    score[0] = 0.0
    for t in range(1, frames):
        row, low = loglikes[t], max(states - frames + t, 0)  # earlier states could no longer reach the end
        arriving = score[low - 1] + hmms.leave[pdf[low - 1]] if low else -np.inf
        for state in range(unsigned(low), unsigned(min(t + 1, states))):
            own = unsigned(pdf[state])
            staying, leaving = score[state] + hmms.stay[own], score[state] + hmms.leave[own]
            entered[unsigned(t * states) + state] = arriving > staying
            score[state], arriving = max(arriving, staying) + row[own], leaving


def _cells(runs: _Runs, frames: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The cells at which each run starts and stops, and the frame and pdf of each cell."""
    low = runs.pdf.astype(np.int64) * frames + runs.start
    order, length = np.argsort(low), runs.stop - runs.start
    low = low[order]
    reach = np.maximum.accumulate(low + length[order])
    opens = np.flatnonzero(np.append(True, low[1:] > reach[:-1]))  # the runs that begin a stretch of cells
    size = reach[np.append(opens[1:], 0) - 1] - low[opens]
    skipped = low[opens] - offsets(size)[:-1]
    start = np.empty(len(low), np.uint32)
    start[order] = low - np.repeat(skipped, np.diff(opens, append=len(low)))
    pdf, frame = np.divmod(np.arange(size.sum()) + np.repeat(skipped, size), frames)
    return start, start + length.astype(np.uint32), frame.astype(np.int32), pdf.astype(np.int32)
