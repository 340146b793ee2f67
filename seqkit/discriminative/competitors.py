"""The words that compete with a transcript: the decoder's lattices and the aligned transcript, joined into one graph.

A unigram has no history, so one word may follow another wherever their times and phone contexts meet. A node is
therefore a time with the phones on either side. No path is in the graph twice, and every arc has one chain of states.
Several utterances in a row make one graph, since all paths pass through the node between two of them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.topology import BEGIN, PAUSE, SILENCE, SINGLE, STATES, Segments
from seqkit.discriminative.unigram import Unigram
from seqkit.ragged import gather, offsets
from seqkit.search.lattice import NO_WORD, Lattice
from seqkit.search.transcripts import PAUSE_PROBABILITY, Transcripts

_QUIET = 0  # the context that a pause gives, or the edge of an utterance. A word's phone p gives 1 + p


class Words(NamedTuple):
    """An acyclic graph of timed words and pauses, from node 0 to the last node."""

    time: np.ndarray  # (nodes,) in frames
    source: np.ndarray  # (arcs,)
    target: np.ndarray  # (arcs,)
    word: np.ndarray  # (arcs,) of the unigram, or NO_WORD

    @classmethod
    def of(cls, lattice: Lattice, start: int) -> "Words":
        """For an utterance that begins at frame `start`."""
        return cls(lattice.time + start, lattice.source, lattice.target, lattice.word)

    @property
    def middles(self) -> np.ndarray:
        """(arcs,) the frame halfway through each."""
        return (self.time[self.source] + self.time[self.target]) // 2


class Competitors(NamedTuple):
    lattice: Lattice  # without acoustic scores
    left: np.ndarray  # (arcs,) int32 phone before the word
    right: np.ndarray  # (arcs,) int32 phone after it

    def where(self, keep: np.ndarray) -> "Competitors":
        time, *columns = self.lattice
        return Competitors(Lattice(time, *(column[keep] for column in columns)), self.left[keep], self.right[keep])


def aligned_words(reference: Segments, unigram: Unigram) -> Words:
    """The one path of an alignment."""
    phone, place = reference.triphones.phone, reference.triphones.place
    opening = np.flatnonzero(np.isin(place, (BEGIN, SINGLE, PAUSE)))
    spoken, word = place[opening] != PAUSE, np.full(len(opening), NO_WORD, np.int32)
    word[spoken] = unigram.find(offsets(np.diff(opening, append=len(phone))[spoken]), phone[place != PAUSE])
    nodes = np.arange(len(opening) + 1)
    return Words(np.append(reference.start[opening], reference.duration.sum()), nodes[:-1], nodes[1:], word)


def join(graphs: Sequence[Words], first_frame: np.ndarray, unigram: Unigram, context: np.ndarray) -> Competitors:
    """All that `graphs` hold of the utterances which meet at `first_frame`. `context` is that of `Hmms`."""
    first_node = offsets([len(graph.time) for graph in graphs])
    time, source, target, word = (np.concatenate(column).astype(np.int64) for column in zip(*graphs, strict=True))
    shift = np.repeat(first_node[:-1], [len(graph.word) for graph in graphs])
    source, target = source + shift, target + shift
    # Each table of words gets a last entry for NO_WORD. Arcs that only end a sentence are too short for it.
    phones = np.append(np.diff(unigram.first_phone), 1)
    source, target, word = np.stack([source, target, word])[:, time[target] - time[source] >= STATES * phones[word]]
    opening, closing = (
        np.append(1 + context[unigram.phone[at]], _QUIET)[word]
        for at in (unigram.first_phone[:-1], unigram.first_phone[1:] - 1)
    )

    at_edge, kinds = np.isin(time, first_frame), len(context) + 1
    arc, left = _meetings(source, target, closing, at_edge, kinds)
    copy, right = _meetings(target[arc], source, opening, at_edge, kinds)
    arc, left = arc[copy], left[copy]
    source, target, word = source[arc], target[arc], word[arc]
    begins = (time[source] * kinds + left) * kinds + np.where(at_edge[source], _QUIET, opening[arc])
    ends = (time[target] * kinds + np.where(at_edge[target], _QUIET, closing[arc])) * kinds + right
    keys, nodes = np.unique(np.concatenate([begins, ends]), return_inverse=True)
    source, target = nodes.reshape(2, -1)

    order = np.lexsort((word, link := source * len(keys) + target))
    order = order[(np.diff(link[order], prepend=-1) != 0) | (np.diff(word[order], prepend=0) != 0)]
    word, left, right = word[order], left[order], right[order]
    # Every word is followed by a pause or by none, so a pause pays the difference.
    no_pause = math.log1p(-PAUSE_PROBABILITY)
    lexical = np.where(word == NO_WORD, math.log(PAUSE_PROBABILITY) - no_pause, no_pause)
    links = (array.astype(np.int32) for array in (keys // kinds**2, source[order], target[order], word))
    scores = (array.astype(np.float32) for array in (np.zeros(len(word)), np.append(unigram.logprob, 0)[word], lexical))
    neighbours = (np.where(side == _QUIET, SILENCE, side - 1).astype(np.int32) for side in (left, right))
    return Competitors(Lattice(*links, *scores), *neighbours)


def _meetings(
    wanted: np.ndarray, node: np.ndarray, context: np.ndarray, at_edge: np.ndarray, kinds: int
) -> tuple[np.ndarray, np.ndarray]:
    """Pair each index into the nodes `wanted` with each context there. Arc i gives `context[i]` at `node[i]`."""
    given = np.zeros((len(at_edge), kinds), bool)
    given[node, context] = True
    given[at_edge] = np.arange(kinds) == _QUIET
    first, members = gather(offsets(given.sum(axis=1)), wanted)
    return np.repeat(np.arange(len(wanted)), np.diff(first)), np.nonzero(given)[1][members]


def correct_arcs(lattice: Lattice, reference: Words, text: Transcripts, unigram: Unigram) -> np.ndarray:
    """(arcs,) bool. The paths of these arcs say the transcript, with any of its pronunciations, pauses and times.

    A word is correct if it covers the middle of that word in the reference and of no other; a pause, if it covers none.
    """
    middles = reference.middles[reference.word != NO_WORD]
    said = np.searchsorted(middles, lattice.time)
    token, covered, words = said[lattice.source], said[lattice.target] - said[lattice.source], len(unigram.logprob)
    allowed = np.repeat(np.arange(len(middles)), np.diff(text.first_pron)) * words
    allowed += unigram.find(text.first_phone, text.phone)
    fits = (covered == 1) & np.isin(token * words + lattice.word, allowed, kind="sort")
    return np.where(lattice.word == NO_WORD, covered == 0, fits)


def covers_noise(lattice: Lattice, reference: Words, unigram: Unigram, is_noise: np.ndarray) -> np.ndarray:
    """(arcs,) bool: whether an arc covers the middle of an unknown word or a noise in the reference.

    Such arcs make bad rivals. What a transcript has as unknown is mostly speech, so words that fit it are no errors,
    and they fit so much better than the noise model that they can make up half of all the statistics.
    """
    unknown = np.append(np.logical_and.reduceat(is_noise[unigram.phone], unigram.first_phone[:-1]), False)
    passed = np.searchsorted(reference.middles[unknown[reference.word]], lattice.time)
    return passed[lattice.target] > passed[lattice.source]
