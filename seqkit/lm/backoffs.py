"""Back-off weights that make every context's probabilities sum to one, after its n-grams were changed."""

import numpy as np

from seqkit.lm.trie import LN10, Trie, children, lower_logprob, sweep
from seqkit.native import kernel

LEAST_MASS = 1e-6  # float32 logs cannot tell less than this from nothing


@kernel
def probability(logprob: float) -> float:
    return np.exp(LN10 * logprob)


@kernel
def listed_mass(trie: Trie, context: int, bos: int) -> tuple[float, float]:
    """The probability of the words listed after `context`: there, and after its suffix. <s> is never predicted."""
    here = below = 0.0
    start, stop = children(trie, context)
    for node in range(start, stop):
        if trie.word[node] != bos:
            here += probability(trie.logprob[node])
            below += probability(lower_logprob(trie, context, node))
    return here, below


def normalize(trie: Trie, bos: int) -> None:
    """Set all back-offs. Where none can do, since no word or no probability is left, scale the listed n-grams."""
    sweep(_normalize, trie, bos)


@kernel
def _normalize(trie: Trie, first: int, last: int, bos: int) -> None:
    for context in range(first, last):
        here, below = listed_mass(trie, context, bos)
        closed = context == 0 or 1 - below < LEAST_MASS
        left = 0.0 if closed else max(1 - here, LEAST_MASS)
        trie.backoff[context] = 0.0 if closed else np.log10(left / (1 - below))
        if closed or left == LEAST_MASS:
            start, stop = children(trie, context)
            for node in range(start, stop):
                if trie.word[node] != bos:
                    trie.logprob[node] += np.log10((1 - left) / here)
