"""Back-off n-gram models, and their files: ARPA, or a binary form that is memory-mapped."""

import functools
import os
from collections.abc import Iterable

import numpy as np

from seqkit.errors import InputError
from seqkit.io.arpa import MAX_ORDER, Arpa, load_arpa, weights
from seqkit.io.files import AnyPath, display_name, open_input
from seqkit.io.models import ModelFile, is_model, load_model, write_model
from seqkit.io.sentences import BOS, EOS
from seqkit.io.vocabulary import Vocabulary
from seqkit.lm.building import build_trie, list_ngrams, sort_distinct
from seqkit.lm.trie import Trie, children, is_sound, order_bounds, step
from seqkit.native import kernel
from seqkit.native.threads import ordered_map

__all__ = ["NgramModel", "Trie", "children", "read_ngram", "step", "write_ngram"]

UNKNOWN_SPELLINGS = ("<unk>", "<UNK>")
UNKNOWN_LOGPROB = -100.0  # of an unknown word, in a model that has no entry for it
KIND, VERSION = "ngram", 1

_RECENT = 1024
_OTHER_KINDS = {"rnn": "a recurrent language model", "trf": "a random field language model"}


class NgramModel:
    """A vocabulary and a trie. `bos`, `eos` and `unknown` are word ids, the last -1 if the model has no such word."""

    def __init__(self, words: list[str], trie: Trie) -> None:
        for array in trie:
            array.flags.writeable = False
        self.words, self.trie = words, trie
        self.index = dict(zip(words, range(len(words)), strict=True))
        self.bos, self.eos = self.index[BOS], self.index[EOS]
        self.unknown = next((self.index[word] for word in UNKNOWN_SPELLINGS if word in self.index), -1)
        if self.unknown >= 0:
            self.index.update(dict.fromkeys(UNKNOWN_SPELLINGS, self.unknown))
        self.counts: list[int] = np.diff(order_bounds(trie)).tolist()  # n-grams of each order
        self.order = len(self.counts)
        node = 1 + self.bos
        self.start = node if trie.backoff[node] or trie.first_child[node] < trie.first_child[node + 1] else 0

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    def logprobs(self, tokens: np.ndarray) -> np.ndarray:
        """The log10 probability of each token: sentences of word ids, each ending in `eos`, with -1 for unknown."""
        tokens = np.ascontiguousarray(tokens, np.int32)
        if len(tokens) and not -1 <= tokens.min() <= tokens.max() < len(self.words):
            raise ValueError("a token is not a word id of this model")
        logprobs = np.empty(len(tokens))
        _score(self.trie, self.start, self.eos, self.unknown, tokens, logprobs)
        return logprobs

    def score(self, words: Iterable[str]) -> float:
        """The log10 probability of one sentence, with its end and given its start."""
        tokens = [self.index.get(word, -1) for word in words if word not in (BOS, EOS)]
        return float(self.logprobs(np.array([*tokens, self.eos])).sum())


def read_ngram(path: AnyPath) -> NgramModel:
    """Read ARPA, gzipped or not, or our binary form, whichever the file holds."""
    name = display_name(path)
    with open_input(path) as file:
        if not is_model(file.peek(9)):  # type: ignore[attr-defined]
            return from_arpa(load_arpa(file, name), name)
        stored = load_model(file, name)
    if stored.kind in _OTHER_KINDS:
        raise InputError(
            f"{name} is {_OTHER_KINDS[stored.kind]}, but this command needs an n-gram model, as from `seqkit lm "
            "train`. To recognise with it, rescore lists: `seqkit lattice nbest`, then `seqkit nbest score --lm`. "
            "To interpolate it, pass --lm and --mix to that command, or to `seqkit lm score`, `perplexity` or `sample`."
        )
    stored.expect(KIND, VERSION)
    return unpack_ngram(stored)


def is_binary_name(path: AnyPath) -> bool:
    return os.fspath(path).endswith((".bin", ".mdl", ".safetensors"))


def write_ngram(path: AnyPath, model: NgramModel, *, binary: bool | None = None) -> None:
    """Write ARPA or the binary form. By default a name that ends in .bin, .mdl or .safetensors gets the latter."""
    if is_binary_name(path) if binary is None else binary:
        write_model(path, KIND, VERSION, {"ngrams": model.counts}, pack_ngram(model))
    else:
        from seqkit.io.arpa_writer import write_arpa

        write_arpa(path, model.vocabulary, model.counts, list_ngrams(model.trie))


def from_arpa(arpa: Arpa, name: str) -> NgramModel:
    """Build a model from n-grams in any order, using them up. `name` stands for them in messages."""
    words, ngrams = arpa
    for marker in (BOS, EOS):
        if marker not in words:
            raise InputError(f"{name} has no 1-gram for {marker}, so it cannot score sentences; add one, or retrain it")
    merged = _merge_unknown_words(words, ngrams)
    for order, (rows, repeats) in enumerate(ordered_map(lambda rows: sort_distinct(rows, len(words)), ngrams), 1):
        ngrams[order - 1] = rows
        if len(repeats := repeats[(repeats[:, :order] != merged).all(axis=1)]):
            spelled = " ".join(words[word] for word in repeats[0, :order])
            raise InputError(
                f"{name} lists the {order}-gram '{spelled}' twice; remove one, and lower the header's count"
            )
    del rows  # so that each order is freed as it goes into the trie
    return NgramModel(words, build_trie(ngrams))


def _merge_unknown_words(words: list[str], ngrams: list[np.ndarray]) -> int:
    """If both <unk> and <UNK> are listed, give the likelier one the other's n-grams. Returns its id, or else -1."""
    if not all(spelling in words for spelling in UNKNOWN_SPELLINGS):
        return -1
    unigrams = ngrams[0]
    dropped, kept = sorted(
        map(words.index, UNKNOWN_SPELLINGS), key=lambda word: weights(unigrams)[unigrams[:, 0] == word, 0].max()
    )
    renumbered = np.arange(len(words), dtype=np.int32)
    renumbered[dropped:] -= 1
    renumbered[dropped] = renumbered[kept]
    for rows in ngrams:
        rows[:, :-2] = renumbered[rows[:, :-2]]
    del words[dropped]
    return int(renumbered[kept])


def pack_ngram(model: NgramModel, prefix: str = "") -> dict[str, np.ndarray]:
    """The arrays of the binary form. With a `prefix` to their names they can be part of another model's file."""
    arrays = {"spellings": np.frombuffer(model.vocabulary.spellings(), np.uint8), **model.trie._asdict()}
    return {prefix + name: array for name, array in arrays.items()}


def unpack_ngram(file: ModelFile, prefix: str = "") -> NgramModel:
    """The model that `pack_ngram` stored, checked."""
    nodes = len(word := file.array(f"{prefix}word", np.int32, None))
    trie = Trie(
        file.array(f"{prefix}first_child", np.int32, nodes + 1),
        word,
        file.array(f"{prefix}logprob", np.float32, nodes),
        file.array(f"{prefix}backoff", np.float32, nodes),
        file.array(f"{prefix}suffix", np.int32, nodes),
    )
    words = unpack_words(file, prefix)
    with file.parsing():
        if nodes <= len(words) or not words or not is_sound(trie, len(words)):
            raise file.damaged("its arrays do not form a trie")
        model = NgramModel(words, trie)
    if model.order > MAX_ORDER:
        raise file.damaged(f"its order is above {MAX_ORDER}")
    return model


def unpack_words(file: ModelFile, prefix: str = "") -> list[str]:
    """The words of the array `spellings`, checked."""
    spellings = file.array(f"{prefix}spellings", np.uint8, None).tobytes()
    with file.parsing():
        words = spellings.decode().split("\n")[:-1]
    if len(set(words) - {""}) < len(words) or any(blank in spellings for blank in b" \t\r"):
        raise file.damaged("its words are not distinct words")
    return words


@kernel
def _score(trie: Trie, start: int, eos: int, unknown: int, tokens: np.ndarray, logprobs: np.ndarray) -> None:
    # The hypotheses of an N-best list take the same steps again and again, so recent ones are remembered.
    asked, answers, reached = np.full(_RECENT, -1), np.empty(_RECENT), np.empty(_RECENT, np.int64)
    state = start
    for i in range(len(tokens)):
        word = unknown if tokens[i] < 0 else tokens[i]
        if word < 0:
            logprobs[i], state = UNKNOWN_LOGPROB, 0
        else:
            question, slot = state << 32 | word, (state * 31 + word) & (_RECENT - 1)
            if asked[slot] != question:
                asked[slot] = question
                answers[slot], reached[slot] = step(trie, state, word)
            logprobs[i], state = answers[slot], reached[slot]
        if word == eos:
            state = start
