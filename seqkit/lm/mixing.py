"""Linear interpolation of n-gram models into one back-off model."""

from collections.abc import Sequence

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.io.sentences import read_sentences
from seqkit.io.vocabulary import Vocabulary
from seqkit.lm.backoffs import normalize, probability
from seqkit.lm.building import build_trie, list_ngrams, sort_distinct
from seqkit.lm.ngram import UNKNOWN_SPELLINGS, NgramModel
from seqkit.lm.trie import Trie, children, step
from seqkit.native import kernel

_MAX_ITERATIONS, _TOLERANCE = 1000, 1e-7


def mix(models: Sequence[NgramModel], weights: Sequence[float]) -> NgramModel:
    """List every model's n-grams with their weighted mean probability, and back off for the rest.

    A model gives nothing to a word that it lacks, and in a context reads it as its unknown word.
    """
    shares = np.array(weights, np.float64)
    if len(shares) != len(models) or not (shares > 0).all() or not abs(shares.sum() - 1) < 0.011:
        raise InputError(f"give {len(models)} weights, one for each model, that are above 0 and sum to 1")
    words, own_ids = _joint_vocabulary(models)
    trie = _union(models, own_ids)
    probs = np.zeros(len(trie.word))
    for model, ids, share in zip(models, own_ids, shares / shares.sum(), strict=True):
        _add_probs(trie, model.trie, ids, model.unknown, share, probs)
    trie.logprob[1:] = np.log10(probs[1:].clip(1e-99, 1))
    normalize(trie, models[0].bos)
    return NgramModel(words, trie)


def tune_weights(models: Sequence[NgramModel], text: AnyPath, *, keyed: bool | None = False) -> list[float]:
    """The weights under which the interpolated models find a held-out text likeliest, by expectation-maximisation."""
    words, own_ids = _joint_vocabulary(models)
    unknown = next((words.index(word) for word in UNKNOWN_SPELLINGS if word in words), -1)
    tokens = np.concatenate([block.tokens for block in read_sentences(text, Vocabulary(words), keyed=keyed)])
    tokens[tokens < 0] = unknown
    probs = np.empty((len(models), len(tokens)))
    for row, model, ids in zip(probs, models, own_ids, strict=True):
        own = np.where(tokens < 0, -1, ids[tokens])
        row[:] = np.where(own < 0, 0, 10 ** model.logprobs(own).clip(-99, 0))
    probs = probs[:, tokens >= 0]
    weights = np.full(len(models), 1 / len(models))
    for _ in range(_MAX_ITERATIONS):
        before, weights = weights, weights * (probs @ (1 / (weights @ probs))) / probs.shape[1]
        if np.abs(weights - before).max() < _TOLERANCE:
            break
    weights = weights.clip(1e-6)  # so that no model's words become impossible
    return (weights / weights.sum()).tolist()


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
            rows[:, :-2] = joint_ids[rows[:, :-2]]
            blocks[rows.shape[1] - 3].append(rows)
    return build_trie([sort_distinct(np.concatenate(blocks.pop(0)), len(own_ids[0]))[0] for _ in range(len(blocks))])


@kernel
def _add_probs(union: Trie, trie: Trie, own_ids: np.ndarray, unknown: int, weight: float, probs: np.ndarray) -> None:
    """Add to `probs` the weighted probability that one model gives to each n-gram of the union."""
    states = np.zeros(len(probs), np.int32)
    for context in range(len(probs)):
        start, stop = children(union, context)
        for node in range(start, stop):
            word = own_ids[union.word[node]]
            if word >= 0 or unknown >= 0:
                logprob, states[node] = step(trie, states[context], word if word >= 0 else unknown)
                if word >= 0:
                    probs[node] += weight * probability(logprob)
