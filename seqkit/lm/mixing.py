"""Linear interpolation of n-gram models into one back-off model."""

from collections.abc import Sequence

import numpy as np

from seqkit.lm.backoffs import normalize, probability
from seqkit.lm.building import build_trie, list_ngrams, sort_distinct
from seqkit.lm.interpolation import checked_shares
from seqkit.lm.ngram import UNKNOWN_SPELLINGS, NgramModel
from seqkit.lm.trie import Trie, children, step, sweep
from seqkit.native import kernel
from seqkit.native.threads import ordered_map


def mix(models: Sequence[NgramModel], weights: Sequence[float]) -> NgramModel:
    """List every model's n-grams with their weighted mean probability, and back off for the rest.

    A model gives nothing to a word that it lacks, and in a context reads it as its unknown word.
    """
    shares = checked_shares(weights, len(models))
    words, own_ids = _joint_vocabulary(models)
    trie = _union(models, own_ids)
    probs = np.zeros(len(trie.word))
    for model, ids, share in zip(models, own_ids, shares, strict=True):
        sweep(_add_probs, trie, model.trie, ids, model.unknown, share, np.zeros(len(probs), np.int32), probs)
    trie.logprob[1:] = np.log10(probs[1:].clip(1e-99, 1))
    normalize(trie, models[0].bos)
    return NgramModel(words, trie)


def _joint_vocabulary(models: Sequence[NgramModel]) -> tuple[list[str], list[np.ndarray]]:
    """All words, the first model's first, and for each model its own id of each, or -1."""
    joint = dict.fromkeys(word for model in models for word in model.words)
    for spelling in [word for word in joint if word in UNKNOWN_SPELLINGS][1:]:
        del joint[spelling]
    return list(joint), [np.array([model.index.get(word, -1) for word in joint], np.int32) for model in models]


def _union(models: Sequence[NgramModel], own_ids: list[np.ndarray]) -> Trie:
    """A trie of all the models' n-grams. Its numbers mean nothing yet."""
    blocks: list[list[np.ndarray]] = [[] for _ in range(max(model.order for model in models))]
    for model, ids in zip(models, own_ids, strict=True):
        joint_ids = np.empty(len(model.words), np.int32)
        joint_ids[ids[ids >= 0]] = np.flatnonzero(ids >= 0)
        for rows in list_ngrams(model.trie):
            for column in rows.T[:-2]:
                column[:] = joint_ids[column]
            blocks[rows.shape[1] - 3].append(rows)
    orders = (np.concatenate(blocks.pop(0)) for _ in range(len(blocks)))
    return build_trie(list(ordered_map(lambda rows: sort_distinct(rows, len(own_ids[0]))[0], orders)))


@kernel
def _add_probs(
    union: Trie,
    first: int,
    last: int,
    trie: Trie,
    own_ids: np.ndarray,
    unknown: int,
    weight: float,
    states: np.ndarray,
    probs: np.ndarray,
) -> None:
    """Add to `probs` the weighted probability that one model gives to each n-gram, and note its state after it."""
    for context in range(first, last):
        start, stop = children(union, context)
        for node in range(start, stop):
            word = own_ids[union.word[node]]
            if word >= 0 or unknown >= 0:
                logprob, states[node] = step(trie, states[context], word if word >= 0 else unknown)
                if word >= 0:
                    probs[node] += weight * probability(logprob)
