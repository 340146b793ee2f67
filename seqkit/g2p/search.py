"""Beam search for the likeliest graphones of words, one letter at a time."""

from typing import NamedTuple

import numpy as np

from seqkit.lm.ngram import NgramModel
from seqkit.lm.training_text import EOS_ID
from seqkit.lm.trie import Trie, children, step
from seqkit.native import kernel


class Paths(NamedTuple):
    """Some ways to say each of several words. A path has a graphone for each letter, and then </s>."""

    found: np.ndarray  # (words,) how many paths each has
    tokens: np.ndarray  # int32, all paths in turn
    scores: np.ndarray  # (paths,) log10


class _Beam(NamedTuple):
    """The paths that end at one letter, best first."""

    score: np.ndarray
    state: np.ndarray  # of the n-gram model
    token: np.ndarray
    parent: np.ndarray  # the path at the letter before


def search(model: NgramModel, choices: np.ndarray, lengths: np.ndarray, width: int, beam: float) -> Paths:
    """Find up to `width` paths for each word, none more than `beam` (log10) behind the best at any letter.

    `choices` is (letters of all words, 2): the range of each letter's graphones, which is never empty.
    """
    room = width * (len(choices) + len(lengths))
    paths = Paths(np.zeros(len(lengths), np.int64), np.empty(room, np.int32), np.empty(width * len(lengths)))
    tokens = int(_search(model.trie, model.start, choices, lengths, width, float(beam), paths))
    return Paths(paths.found, paths.tokens[:tokens], paths.scores[: paths.found.sum()])


@kernel
def _search(
    trie: Trie, start: int, choices: np.ndarray, lengths: np.ndarray, width: int, beam: float, out: Paths
) -> int:
    shape = (lengths.max() + 1, width)
    score, state = np.zeros(shape), np.full(shape, start)
    token, parent = np.zeros(shape, np.int64), np.zeros(shape, np.int64)
    seen = np.zeros(trie.first_child[1], np.bool_)
    letter = paths = tokens = 0
    for word in range(len(lengths)):
        length, alive = lengths[word], 1
        for i in range(1, length + 1):
            ahead, size = _Beam(score[i], state[i], token[i], parent[i]), 0
            low, high = choices[letter, 0], choices[letter, 1]
            for path in range(alive):
                size = _extend(trie, state[i - 1, path], score[i - 1, path], path, low, high, beam, seen, ahead, size)
            while score[i, size - 1] < score[i, 0] - beam:
                size -= 1
            alive, letter = size, letter + 1
        out.found[word] = alive
        for last in range(alive):
            out.scores[paths] = score[length, last] + step(trie, state[length, last], EOS_ID)[0]
            out.tokens[tokens + length], path = EOS_ID, last
            for i in range(length, 0, -1):
                out.tokens[tokens + i - 1], path = token[i, path], parent[i, path]
            paths, tokens = paths + 1, tokens + length + 1
    return tokens


@kernel
def _extend(
    trie: Trie,
    context: int,
    score: float,
    path: int,
    low: int,
    high: int,
    beam: float,
    seen: np.ndarray,
    ahead: _Beam,
    size: int,
) -> int:
    """Offer `ahead` the graphones low:high after one path, and return its new size.

    A letter's graphones are neighbours in the trie, so one walk down the back-offs finds them all, the likeliest early.
    """
    for token in range(low, high):
        seen[token] = False
    while score > _threshold(ahead, size, beam):
        node, stop = children(trie, context)
        end = stop
        while node < end:
            middle = (node + end) >> 1
            node, end = (middle + 1, end) if trie.word[middle] < low else (node, middle)
        while node < stop and trie.word[node] < high:
            token, total = trie.word[node], score + trie.logprob[node]
            if not seen[token] and total > _threshold(ahead, size, beam):
                size = _insert(ahead, size, total, node, token, path)
            seen[token] = True
            node += 1
        if context == 0:
            break
        score, context = score + trie.backoff[context], trie.suffix[context]
    return size


@kernel
def _threshold(ahead: _Beam, size: int, beam: float) -> float:
    if size == 0:
        return -np.inf
    return max(ahead.score[0] - beam, ahead.score[size - 1] if size == len(ahead.score) else -np.inf)


@kernel
def _insert(ahead: _Beam, size: int, score: float, state: int, token: int, parent: int) -> int:
    size = min(size + 1, len(ahead.score))
    at = size - 1
    while at > 0 and ahead.score[at - 1] < score:
        ahead.score[at], ahead.state[at] = ahead.score[at - 1], ahead.state[at - 1]
        ahead.token[at], ahead.parent[at] = ahead.token[at - 1], ahead.parent[at - 1]
        at -= 1
    ahead.score[at], ahead.state[at], ahead.token[at], ahead.parent[at] = score, state, token, parent
    return size
