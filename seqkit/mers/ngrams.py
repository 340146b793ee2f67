"""MERS of a back-off n-gram model. The result is a back-off model again, with the same n-grams.

    new p(w | h) = p(w | h)^alpha mu(next(h, w)) / (nu mu(h))        new bow(h) = bow(h)^alpha mu(h') / mu(h)

In sentence mode nu is 1, and a sentence's probability becomes proportional to the power alpha of the one it had. In
stationary mode the text is endless, and </s> leads to the start of the next sentence. Each mode's rates are counted
by what it is optimal for: sentences, or tokens.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from seqkit.errors import InputError, log
from seqkit.io.files import AnyPath
from seqkit.lm.building import list_ngrams
from seqkit.lm.ngram import NgramModel, write_ngram
from seqkit.lm.trie import LN10, Trie, children, longest_match, parents
from seqkit.markov.chains import Chain, stationary
from seqkit.mers.backoff import Layout, lay_out, natural_logs, with_suffixes
from seqkit.mers.graph import advance, log_product
from seqkit.mers.perron import leading_vector, path_sums
from seqkit.mers.problem import Options, Problem, Result
from seqkit.native import kernel

_MAX_PASSES, _TOLERANCE = 150, 1e-8  # for the share of time in each context
_LONGEST = 1e6  # tokens; beyond this, a mean length is lost in that tolerance
_MAX_LOG = 9999  # as far as ARPA files are written
_MAX_DRIFT = 1e-4  # of a context's sum from one, once the logs are float32


class Logs(NamedTuple):
    """The natural logs of each node of a trie."""

    logprob: np.ndarray
    backoff: np.ndarray


class NgramProblem(Problem):
    kind = "an n-gram model"
    methods, options = ("mers", "temperature"), ("mode",)

    def __init__(self, model: NgramModel, options: Options = Options()) -> None:
        self.model, self.sentences = with_suffixes(model), options.mode != "stationary"
        self.unit = "sentence" if self.sentences else "token"
        self.layout = lay_out(self.model, sentences=self.sentences)
        self.start = int(self.layout.state[1 + model.bos])
        self.given, self._share, drift = self._normalised(Logs(*natural_logs(self.model.trie)))
        if drift > 0.01:
            log.warning("the model's probabilities do not sum to one in every context; they were rescaled first")

    def simplify(self, method: str, setting: float) -> Result:
        if setting == 1:
            return self._result(self.given, self._share)
        raised, u = Logs(setting * self.given.logprob, setting * self.given.backoff), None
        if method == "mers":
            graph, weight = self.layout.graph, self.layout.weights(*raised)
            u = path_sums(graph, weight, setting) if self.sentences else leading_vector(graph, weight)
        return self._result(*self._normalised(raised, u)[:2])

    def _normalised(self, logs: Logs, u: np.ndarray | None = None) -> tuple[Logs, np.ndarray, float]:
        """Weigh each word by exp(u) of the state after it, and make each context sum to one.

        Also gives the share of each arc, and how far from zero the log of a sum was.
        """
        trie, (graph, _, context, state, after) = self.model.trie, self.layout
        u = np.zeros(graph.states) if u is None else u
        sums, share = log_product(graph, self.layout.weights(*logs), u)
        logprob = np.minimum(logs.logprob + u[after] - sums[state[self._parent]], 0)
        backoff = np.zeros(len(logprob))
        backoff[context] = logs.backoff[context] + sums[state[trie.suffix[context]]] - sums[: len(context)]
        return Logs(logprob, backoff), share, float(np.abs(sums).max())

    @cached_property
    def _parent(self) -> np.ndarray:
        return parents(self.model.trie)

    def _result(self, logs: Logs, share: np.ndarray) -> Result:
        uses = _uses(self.layout, share, self.start)
        entropy, tokens = _cost(uses, logs), _sentence_length(self.model, uses)
        divergence, details = _cost(uses, self.given) - entropy, {"words_per_sentence": tokens - 1}
        if not self.sentences:
            return Result(logs, entropy, divergence, details)
        if tokens == np.inf:
            raise InputError("sentences would hardly ever end; bring alpha closer to 1, or use --mode stationary")
        details["entropy_per_token"] = entropy / np.log(2)
        return Result(logs, tokens * entropy, tokens * divergence, details)

    def build(self, logs: Logs) -> NgramModel:
        """A result's model, to score or sample with."""
        old = self.model.trie
        logprob, backoff = ((values / LN10).clip(-_MAX_LOG, _MAX_LOG).astype(np.float32) for values in logs)
        trie = old._replace(logprob=np.where(old.word == self.model.bos, old.logprob, logprob), backoff=backoff)
        if not self._normalised(Logs(*natural_logs(trie)))[2] < _MAX_DRIFT:
            raise InputError(
                "with this alpha the back-off weights are too large for the seven digits of an n-gram file, and its "
                "probabilities would not sum to one; choose a smaller alpha"
            )
        return NgramModel(self.model.words, trie)

    def write(self, path: AnyPath, model: Logs) -> None:
        write_ngram(path, self.build(model))

    def judge(self, clean: Any) -> Callable[[Logs], float]:
        """The clean model is given our n-grams too, so that its use of each of them can be counted."""
        theirs, ours = clean.build(clean.given), self.model
        own_id = np.array([ours.index.get(word, -1) for word in theirs.words])
        if (own_id < 0).any():
            raise InputError(
                f"the model lacks the reference's word '{theirs.words[own_id.argmin()]}', so the divergence is "
                "infinite; train both with the same --vocab"
            )
        their_id = np.array([theirs.index.get(word, -1) for word in ours.words], np.int32)
        ngrams = [their_id[rows[:, :-2]] for rows in list_ngrams(ours.trie)]
        union = with_suffixes(theirs, [ids[(ids >= 0).all(axis=1)] for ids in ngrams])
        layout = lay_out(union, sentences=False, contexts=np.ones(len(union.trie.word), bool))
        logs = Logs(*natural_logs(union.trie))
        share = log_product(layout.graph, layout.weights(*logs), np.zeros(layout.graph.states))[1]
        uses = _uses(layout, share, int(layout.state[1 + union.bos]))
        entropy, tokens = _cost(uses, logs), _sentence_length(union, uses) if self.sentences else 1
        return lambda new: tokens * (_cost(uses, _restated(ours.trie, new, union.trie, own_id)) - entropy)


def _uses(layout: Layout, share: np.ndarray, start: int) -> Logs:
    """How often each node's probability and back-off are used, for each token of an endless text."""
    graph, contexts = layout.graph, len(layout.context)
    mass = np.zeros(graph.states)
    mass[start] = 1
    for _ in range(_MAX_PASSES):
        moved, through = advance(graph, share, mass)
        moved[start] += moved[contexts:].sum()
        moved[contexts:] = 0
        if np.abs(moved - mass).sum() < _TOLERANCE:
            break
        mass = 0.2 * mass + 0.8 * moved
    else:  # a sharp model goes round in circles, and has few arcs that matter
        used = share > 1e-30
        target = np.where((graph.target >= contexts) & (graph.target < graph.states), start, graph.target)
        chain = Chain(graph.nodes, graph.sources()[used], target[used].astype(np.int64), share[used])
        through = stationary(chain, np.arange(graph.nodes) == start)
        through /= through[:contexts].sum()
    nodes = len(layout.state)
    counts = np.bincount(layout.label + nodes, through.repeat(np.diff(graph.first_arc)) * share, 2 * nodes)
    counts[nodes] = 0
    return Logs(counts[nodes:], counts[nodes:0:-1])


def _sentence_length(model: NgramModel, uses: Logs) -> float:
    """The mean number of tokens, with </s>."""
    ends = float(uses.logprob[model.trie.word == model.eos].sum())
    return max(1 / ends, 1.0) if ends > 1 / _LONGEST else np.inf


def _cost(uses: Logs, logs: Logs) -> float:
    return -float(uses.logprob @ logs.logprob + uses.backoff @ logs.backoff)


def _restated(trie: Trie, logs: Logs, wider: Trie, word_id: np.ndarray) -> Logs:
    """The model with these `logs`, on the nodes of a trie that has its n-grams and more. `word_id` maps to ours."""
    result = Logs(np.zeros(len(wider.word)), np.zeros(len(wider.word)))
    _restate(trie._replace(logprob=logs.logprob, backoff=logs.backoff), wider, word_id, result)
    return result


@kernel
def _restate(trie: Trie, wider: Trie, word_id: np.ndarray, result: Logs) -> None:
    match = np.zeros(len(wider.word), np.int64)  # the longest of our n-grams that each ends in
    for context in range(len(wider.word)):
        start, stop = children(wider, context)
        for node in range(start, stop):
            result.logprob[node], match[node] = longest_match(trie, match[context], word_id[wider.word[node]])
            if match[node] != match[wider.suffix[node]]:
                result.backoff[node] = trie.backoff[match[node]]
