"""Relative-entropy pruning of a back-off model (Stolcke, 1998)."""

import numpy as np

from seqkit.errors import InputError
from seqkit.lm.backoffs import LEAST_MASS, listed_mass, normalize, probability
from seqkit.lm.ngram import NgramModel
from seqkit.lm.trie import Trie, children, lower_logprob, sweep
from seqkit.native import kernel


def prune(model: NgramModel, *, threshold: float = 0.0, size: int | None = None) -> NgramModel:
    """Drop the n-grams whose loss alone would raise perplexity by a share below `threshold`, and all beyond `size`.

    Unigrams stay, and so do the prefix and suffix of whatever stays.
    """
    trie, words = model.trie, len(model.words)
    if not threshold >= 0:
        raise InputError("the threshold must be 0 or more, such as 1e-7")
    if size is not None and size < words:
        raise InputError(f"the model's {words} unigrams always stay, so the size must be at least that")
    worth = np.full(len(trie.word), np.inf)
    sweep(_relative_entropies, trie, model.bos, model.eos, np.ones(len(worth)), worth)
    _protect_parts(trie, worth)
    keep = worth >= np.log1p(threshold)
    if size is not None:
        keep[np.argsort(-worth, kind="stable")[1 + size :]] = False  # in a tie, lower orders come first
    before = np.zeros(len(keep) + 1, np.int32)  # which is a kept node's new number
    np.cumsum(keep, out=before[1:])
    kept = np.flatnonzero(keep)
    first_child = before[trie.first_child[np.append(kept, len(keep))]]
    pruned = Trie(first_child, trie.word[kept], trie.logprob[kept], trie.backoff[kept], before[trie.suffix[kept]])
    normalize(pruned, model.bos)
    return NgramModel(model.words, pruned)


@kernel
def _relative_entropies(
    trie: Trie, first: int, last: int, bos: int, eos: int, marginal: np.ndarray, worth: np.ndarray
) -> None:
    """Each n-gram's `marginal` probability and, above the unigrams, the nats between the model with and without it."""
    for context in range(first, last):
        here, below = listed_mass(trie, context, bos)
        left, left_below = max(1 - here, 0.0), max(1 - below, 0.0)
        start, stop = children(trie, context)
        for node in range(start, stop):
            word = trie.word[node]
            if context == 0:  # sentences start as often as they end
                marginal[node] = probability(trie.logprob[1 + eos if word == bos else node])
            elif word == bos:
                marginal[node] = worth[node] = 0.0
            else:
                p = max(probability(trie.logprob[node]), 1e-99)
                lower = max(probability(lower_logprob(trie, context, node)), 1e-99)
                marginal[node] = marginal[context] * p
                new_backoff = (left + p) / (left_below + lower)
                loss = p * np.log(p / (new_backoff * lower))
                if min(left, left_below) > LEAST_MASS:
                    loss += left * np.log(left / left_below / new_backoff)
                worth[node] = marginal[context] * max(loss, 0.0)


@kernel
def _protect_parts(trie: Trie, worth: np.ndarray) -> None:
    """Make every n-gram worth as much as those of which it is the prefix or suffix."""
    for node in range(len(worth) - 1, 0, -1):
        start, stop = children(trie, node)
        for longer in range(start, stop):
            worth[node] = max(worth[node], worth[longer])
        worth[trie.suffix[node]] = max(worth[trie.suffix[node]], worth[node])
