"""Sentences of a fixed length from a back-off model, drawn exactly. A simplified model favours short ones."""

from collections.abc import Iterator

import numpy as np

from seqkit.errors import InputError
from seqkit.lm.ngram import NgramModel
from seqkit.mers.backoff import lay_out, natural_logs, with_suffixes
from seqkit.mers.graph import Graph, log_product
from seqkit.native import kernel

_BATCH = 1 << 21  # words; each batch repeats the backward pass, of which only the states' values are kept


def sample_of_length(model: NgramModel, length: int, count: int, *, seed: int = 0) -> Iterator[list[str]]:
    """`count` draws from among the sentences of exactly `length` words, each in proportion to its probability."""
    model = with_suffixes(model)
    layout = lay_out(model, sentences=True)
    graph, start = layout.graph, layout.state[1 + model.bos]
    weight = layout.weights(*natural_logs(model.trie))

    # ending[k] is the log probability, from each state, of exactly k more tokens, the last of which is </s>.
    ending = np.full((length + 2, graph.states), -np.inf)
    ending[0, -1] = 0
    for k in range(length + 1):
        ending[k + 1, :-1] = log_product(graph, weight, ending[k])[0][:-1]
    if ending[-1, start] == -np.inf:
        raise InputError(f"the model has no sentence of {length} words")

    rng, batch = np.random.default_rng(seed), max(_BATCH // length, 1)
    for done in range(0, count, batch):
        uniform = rng.random((min(batch, count - done), length))  # by rows, so that more sentences begin with the same
        states, ngrams = np.full(len(uniform), start), np.empty((length, len(uniform)), np.int32)
        for place in range(length):
            share = log_product(graph, weight, ending[length - place])[1]
            _draw(graph, layout.label, share, uniform[:, place].copy(), states, ngrams[place])
        for words in model.trie.word[ngrams.T]:
            yield [model.words[word] for word in words.tolist()]


@kernel
def _draw(
    graph: Graph, label: np.ndarray, share: np.ndarray, uniform: np.ndarray, states: np.ndarray, ngrams: np.ndarray
) -> None:
    """Move each of `states` on by one word. What is left of a random number after one choice makes the next."""
    for i in range(len(states)):
        node, point = states[i], uniform[i]
        while True:
            chosen, within = graph.first_arc[node], 0.0
            for arc in range(graph.first_arc[node], graph.first_arc[node + 1]):
                if share[arc] > 0 and point >= 0:  # so that rounding cannot choose an impossible arc
                    chosen, within = arc, min(point / share[arc], 1.0)
                    point -= share[arc]
                if point < 0:
                    break
            node, point = graph.target[chosen], within
            if node < graph.states:
                break
        states[i], ngrams[i] = node, label[chosen]
