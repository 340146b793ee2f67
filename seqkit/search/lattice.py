"""The word lattice: the likely word strings of one utterance, with their times and scores."""

from typing import NamedTuple

import numpy as np

NO_WORD = -1  # on arcs for silence, and on those that end the sentence


class Lattice(NamedTuple):
    """An acyclic graph whose nodes are in topological order: every path runs from node 0 to the last node.

    Arcs are sorted by source. Scores are natural logs, unscaled, and a path's total is the sum over its arcs of
    acoustic + lm_weight * (lm + lexical - word_penalty * (word != NO_WORD)).
    """

    time: np.ndarray  # (nodes,) int32, in frames
    source: np.ndarray  # (arcs,) int32
    target: np.ndarray  # (arcs,) int32
    word: np.ndarray  # (arcs,) int32 index into a list of words that is kept beside the lattice, or NO_WORD
    acoustic: np.ndarray  # (arcs,) float32 log-likelihood, HMM transitions included
    lm: np.ndarray  # (arcs,) float32 log probability; that of </s> is on the arcs into the last node
    lexical: np.ndarray  # (arcs,) float32 log probability of the pronunciation, and of pausing or not
