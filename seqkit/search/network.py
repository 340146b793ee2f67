"""The search network: the lexical tree under every LM history, made only where the search goes, and then remembered.

A node is a history and a spot. A spot is a branch of the tree, a pronunciation (before its last phone, or in one
variant of it), a pause, or the start. A token's score includes its node's look-ahead, so an arc weighs the difference.
"""

import logging
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.topology import SILENCE
from seqkit.corpus.lexicon import Lexicon
from seqkit.errors import InputError
from seqkit.lm.ngram import NgramModel, Trie, step
from seqkit.lm.trie import LN10
from seqkit.native import kernel
from seqkit.native.casts import signed, unsigned
from seqkit.ragged import gather
from seqkit.search.lattice import Weights
from seqkit.search.lexical_tree import LexicalTree, build_tree
from seqkit.search.lookahead import Successors, list_successors, look_ahead
from seqkit.search.units import Units

log = logging.getLogger(__name__)

PAUSE_SPOT, START_SPOT = -1, -2  # branches are spots from 0, and the ranks follow them
NO_HMM = -1  # of a node that takes no time
UNSEEN = -1
_PAUSE_LOOKAHEAD = -2.0  # about the log probability of the likeliest word, which is all that a pause knows
MIN_OVERLAP = 0.2  # of the smaller of the two vocabularies

# `detail` is the left class at a root, the HMM at another branch, and at a pronunciation its variant or else -1 - fan.
_KEY = [("history", np.int32), ("spot", np.int32), ("detail", np.int32), ("hmm", np.int32), ("lookahead", np.float32)]
NODE = np.dtype([*_KEY, ("first_arc", np.int32), ("end_arc", np.int32), ("slot", np.uint32)])
ARC = np.dtype([*_KEY, ("weight", np.float32), ("pdf", np.int32), ("node", np.int32)])  # the key is its target's


class Network(NamedTuple):
    """All that a search reads. It is never written, so threads share it."""

    tree: LexicalTree
    trie: Trie
    successors: Successors
    word: np.ndarray  # (ranks,) int32 word of the LM
    logprob: np.ndarray  # (ranks,) float32 of the pronunciation
    roots: np.ndarray  # the phones that begin a word
    start: int  # the history at the start of a sentence
    eos: int
    pause: float  # log probabilities, between any two words
    no_pause: float
    columns: int  # of the log-likelihoods
    most_arcs: int  # that leave any node


def build_network(units: Units, lexicon: Lexicon, lm: NgramModel) -> Network:
    """The words are those of `lm` that `lexicon` has. Its phones must be numbered as `units` has them."""
    word, entry = _shared_words(lexicon, lm)
    first_pron, pron = gather(lexicon.first_pron, entry)
    first_phone, phones = gather(lexicon.first_phone, pron)
    tree, order = build_tree(units, first_phone, lexicon.pron_phones[phones])
    word, logprob = np.repeat(word, np.diff(first_pron))[order], lexicon.pron_logprob[pron[order]]
    count = len(units.left_context)
    roots = np.flatnonzero(tree.high[:count] > tree.low[:count])
    most_arcs = max(int((np.diff(tree.first_child) + tree.ending - tree.low).max()), count + 1)
    successors = list_successors(lm.trie, tree, word)
    rest = (lm.start, lm.eos, *units.pause_weights, units.columns, most_arcs)
    return Network(tree, lm.trie, successors, word, logprob, roots, *rest)


def _shared_words(lexicon: Lexicon, lm: NgramModel) -> tuple[np.ndarray, np.ndarray]:
    """The words of the LM that can be spoken, and the lexicon's entry for each."""
    special = (lm.bos, lm.eos, lm.unknown)
    found = [None if w in special else lexicon.find(word) for w, word in enumerate(lm.words)]
    if lm.unknown >= 0:
        found[lm.unknown] = lexicon.unknown if lexicon.unknown >= 0 else None
    word = np.array([w for w, entry in enumerate(found) if entry is not None and w != lm.unknown], np.int32)
    spoken, listed = len(lexicon.words) - (lexicon.unknown >= 0), len(lm.words) - 2 - (lm.unknown >= 0)
    if len(word) < max(MIN_OVERLAP * min(spoken, listed), 1):
        ours, theirs = (", ".join(words[len(words) // 2 :][:5]) for words in (lexicon.words, lm.words))
        raise InputError(
            f"{lexicon.source} ({spoken} words) and the language model ({listed}) have only {len(word)} in common. "
            f"The lexicon has words such as {ours}, and the model {theirs}. Are they for one language and spelling?"
        )
    if unlisted := spoken - len({found[w] for w in word.tolist()} - {lexicon.unknown}):
        log.info("%d of the lexicon's %d words are not in the language model, so cannot be output", unlisted, spoken)
    if len(word) < listed:
        log.info("%d of the language model's %d words are not in the lexicon", listed - len(word), listed)
    word = np.flatnonzero([entry is not None for entry in found]).astype(np.int32)
    return word, np.array([entry for entry in found if entry is not None])


class Cache(NamedTuple):
    """The part of the network that one thread has met. What it holds changes the time of a search, never its result."""

    nodes: np.ndarray  # NODE records
    arcs: np.ndarray  # ARC records
    table: np.ndarray  # (twice the nodes, a power of two) open-addressed hash of nodes
    used: np.ndarray  # nodes and arcs


def empty_cache(nodes: int) -> Cache:
    """`nodes` is a power of two."""
    table = np.full(2 * nodes, UNSEEN, np.int32)
    return Cache(np.empty(nodes, NODE), np.empty(4 * nodes, ARC), table, np.zeros(2, np.int64))


@kernel
def has_room(network: Network, cache: Cache) -> bool:
    """Whether one more node can be expanded and all its arcs followed."""
    return cache.used[0] + network.most_arcs < len(cache.nodes) and cache.used[1] + network.most_arcs < len(cache.arcs)


@kernel
def find_node(cache: Cache, history: int, spot: int, detail: int, hmm: int, lookahead: float) -> int:
    mask = len(cache.table) - 1
    at = ((history * 0x2545F491 + spot) * 0x3C6EF372FE94F82B + detail) * 0x5851F42D4C957F2D >> 32 & mask
    while cache.table[unsigned(at)] != UNSEEN:
        index = cache.table[unsigned(at)]
        node = cache.nodes[unsigned(index)]
        if node.history == history and node.spot == spot and node.detail == detail:
            return index
        at = (at + 1) & mask
    cache.table[at] = index = cache.used[0]
    cache.used[0] += 1
    node = cache.nodes[index]
    node.history, node.spot, node.detail, node.hmm, node.lookahead = history, spot, detail, hmm, lookahead
    node.first_arc, node.slot = UNSEEN, 0
    return index


@kernel
def expand(network: Network, weights: Weights, cache: Cache, index: int) -> None:
    """Make the arcs of a node."""
    tree, node = network.tree, cache.nodes[index]
    history, spot, detail, branches = signed(node.history), signed(node.spot), signed(node.detail), len(tree.low)
    node.first_arc = first = cache.used[1]
    if spot < 0:
        if spot == START_SPOT:
            _add_pause(network, cache, history)
        for root in network.roots:
            _add_root(network, weights, cache, history, root, 0, network.no_pause if spot == START_SPOT else 0.0)
    elif spot < branches:
        _expand_branch(network, cache, history, spot, detail)
    elif detail < 0:
        for variant in range(tree.first_variant[-1 - detail], tree.first_variant[-detail]):
            best = _after_word(network, weights, history, variant)
            _add_arc(network, cache, (history, spot, variant, signed(tree.variant_hmm[variant])), 0.0, best)
    else:
        for right in tree.right[tree.first_right[detail] : tree.first_right[detail + 1]]:
            if right == SILENCE:
                _add_pause(network, cache, history)
            if tree.high[right] > tree.low[right]:
                _add_root(network, weights, cache, history, right, tree.last_class[spot - branches], network.no_pause)
    node.end_arc = cache.used[1]
    for arc in cache.arcs[first : node.end_arc]:
        arc.lookahead *= weights.lm_weight
        arc.weight = weights.lm_weight * arc.weight + (np.float64(arc.lookahead) - node.lookahead)


@kernel
def _expand_branch(network: Network, cache: Cache, history: int, branch: int, detail: int) -> None:
    tree, roots = network.tree, network.tree.first_child[0]
    for child in range(tree.first_child[branch], tree.first_child[branch + 1]):
        kept, paid, best = look_ahead(network.trie, tree, network.successors, history, child)
        hmm = signed(tree.first_hmm[detail, child - roots] if branch < roots else tree.hmm[child])
        _add_arc(network, cache, (kept, signed(child), hmm, hmm), paid, best)
    for rank in range(tree.low[branch], tree.ending[branch]):
        logprob, following = step(network.trie, history, network.word[rank])
        fan = tree.fan[rank] + (detail if branch < roots else 0)
        key = (signed(following), len(tree.low) + rank, -1 - fan, NO_HMM)
        _add_arc(network, cache, key, LN10 * logprob + network.logprob[rank], 0.0)


@kernel
def _after_word(network: Network, weights: Weights, history: int, variant: int) -> float:
    """The best that can follow a variant of a last phone. A variant that commits to unlikely first phones pays now."""
    tree, best = network.tree, -np.inf
    for right in tree.right[tree.first_right[variant] : tree.first_right[variant + 1]]:
        if right == SILENCE:
            return max(network.pause, network.no_pause) + _PAUSE_LOOKAHEAD
        _, paid, ahead = look_ahead(network.trie, tree, network.successors, history, right)
        best = max(best, network.no_pause - weights.word_penalty + paid + ahead)
    return best


@kernel
def _add_pause(network: Network, cache: Cache, history: int) -> None:
    _add_arc(network, cache, (history, PAUSE_SPOT, 0, network.tree.pause_hmm), network.pause, _PAUSE_LOOKAHEAD)


@kernel
def _add_root(
    network: Network, weights: Weights, cache: Cache, history: int, root: int, left_class: int, cost: float
) -> None:
    kept, paid, best = look_ahead(network.trie, network.tree, network.successors, history, root)
    key = (kept, signed(root), signed(left_class), NO_HMM)
    _add_arc(network, cache, key, cost - weights.word_penalty + paid, best)


@kernel
def _add_arc(network: Network, cache: Cache, key: tuple[int, int, int, int], cost: float, lookahead: float) -> None:
    """`cost` and `lookahead` are plain log probabilities, which `expand` weights. An impossible arc is left out."""
    if cost + lookahead > -1e30:
        arc = cache.arcs[cache.used[1]]
        cache.used[1] += 1
        arc.history, arc.spot, arc.detail, arc.hmm = key
        arc.weight, arc.lookahead, arc.node = cost, lookahead, UNSEEN
        arc.pdf = NO_HMM if arc.hmm == NO_HMM else signed(network.tree.hmms[arc.hmm].pdf[0])
