"""The graph of a transcript that may be wrong, with ways round its words and round sounds that it leaves out.

Junction j lies before word j. Each has a pause, and with detours also a state of background. From that state a path
may hop to a later junction's, and so pass over words. Costs are in natural logs, against unscaled log-likelihoods.
"""

from typing import NamedTuple

import numpy as np

from seqkit.acoustic.model import Hmms
from seqkit.acoustic.topology import PAUSE, PLACES, SILENCE, STATES, UNALIGNED
from seqkit.markov.trellis import Graph
from seqkit.ragged import offsets
from seqkit.search.transcripts import Transcripts, compile_graphs

DETOUR_COST = 40.0  # of leaving the transcript from a pause
_ABRUPT_COST = 15.0  # more, for leaving or rejoining it without one
_FRAME_COST = 0.6  # in the background; about what a word's transitions cost
_HOPS = {1: 6.0, 8: 22.0, 64: 70.0}  # words passed over, and the cost


class WordGraph(NamedTuple):
    graph: Graph
    label: np.ndarray  # (states,) as in an alignment; UNALIGNED on a detour
    word: np.ndarray  # (states,) the word that a state is part of, or ~j at junction j


def word_graph(hmms: Hmms, text: Transcripts, weight: float) -> WordGraph:
    """The graph of one utterance. Within a word, the silence phone stands for any sound: the pdf after the model's."""
    graph, _, label = compile_graphs(hmms, text, weight)
    phone, place = np.divmod(label // STATES, PLACES)
    pause = place == PAUSE
    graph.pdf[(phone == SILENCE) & ~pause] = len(hmms.stay)
    junction = len(text.first_pron) - np.cumsum(pause & (label % STATES == 0))  # the graph is built from its end
    return WordGraph(graph, label, np.where(pause, ~junction, junction - 1))


def with_detours(plain: WordGraph, background: int) -> WordGraph:
    graph, states = plain.graph, len(plain.label)
    source = np.repeat(np.arange(states), np.diff(graph.first_arc))
    pause = np.flatnonzero(plain.word < 0)[::-STATES] - (STATES - 1)  # the first state of each junction's
    junctions = np.arange(len(pause))
    detour, here, there = states + junctions, plain.word[source], plain.word[graph.target]
    ending, beginning = (here >= 0) & (there < 0), (here < 0) & (there >= 0)
    arcs = [
        (source, graph.target, graph.weight),
        (source[ending], detour[~there[ending]], graph.weight[ending] - DETOUR_COST - _ABRUPT_COST),
        (detour[~here[beginning]], graph.target[beginning], graph.weight[beginning] - _ABRUPT_COST),
        (pause + STATES - 1, detour, -DETOUR_COST),
        (detour, pause, 0.0),
        (detour, detour, -_FRAME_COST),
        *((detour[:-words], detour[words:], -cost) for words, cost in _HOPS.items()),
    ]
    source, target, weight = map(np.concatenate, zip(*(np.broadcast_arrays(*arc) for arc in arcs), strict=True))
    order = np.argsort(source, kind="stable")

    # A recording may start or stop in the midst of its transcript, at a cost that levels off.
    passed = np.minimum(junctions * _HOPS[1], _HOPS[64])
    initial, final = np.append(graph.initial, -DETOUR_COST - passed), np.append(graph.final, -passed[::-1])
    initial[pause[1:]], final[pause[:-1] + STATES - 1] = initial[detour[1:]], final[detour[:-1]] - DETOUR_COST
    joined = Graph(
        np.append(graph.pdf, np.full(len(detour), background, np.int32)),
        initial,
        final,
        offsets(np.bincount(source)).astype(np.int32),
        target[order].astype(np.int32),
        weight[order],
    )
    label = np.append(plain.label, np.full(len(detour), UNALIGNED, np.int32))
    return WordGraph(joined, label, np.append(plain.word, ~junctions))
