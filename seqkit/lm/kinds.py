"""Language models of any kind, behind `seqkit.lm.scoring.LanguageModel`. To add a kind, add it to `READERS`."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from seqkit.errors import InputError
from seqkit.io.arpa import load_arpa
from seqkit.io.files import AnyPath, display_name, open_input
from seqkit.io.models import ModelFile, is_model, load_model
from seqkit.io.sentences import EOS
from seqkit.io.vocabulary import Vocabulary
from seqkit.lm import ngram
from seqkit.lm.scoring import LanguageModel

# For each kind of model file, the newest version that we read, and how.
READERS: dict[str, tuple[int, Callable[[ModelFile], LanguageModel]]] = {ngram.KIND: (ngram.VERSION, ngram.unpack_ngram)}


def read_language_model(path: AnyPath) -> LanguageModel:
    """Read ARPA, or a model file of one of the kinds in `READERS`."""
    name = display_name(path)
    with open_input(path) as file:
        if not is_model(file.peek(9)):  # type: ignore[attr-defined]
            return ngram.from_arpa(load_arpa(file, name), name)
        stored = load_model(file, name)
    if stored.kind not in READERS:
        raise InputError(f"{name} is of kind '{stored.kind}', not a language model; check the arguments' order")
    version, read = READERS[stored.kind]
    if not 1 <= stored.version <= version:
        raise InputError(f"{name} has format version {stored.version}, and this seqkit reads up to {version}; upgrade")
    return read(stored)


class Interpolation:
    """The weighted mean of several models' probabilities for each word, computed as it is needed.

    As in `seqkit.lm.mixing`, a model gives nothing to a word that only others know. If one of the models scores whole
    sentences, the mean is of the sentences' probabilities.
    """

    def __init__(self, models: Sequence[LanguageModel], weights: Sequence[float]) -> None:
        shares = np.array(weights, np.float64)
        if len(shares) != len(models) or not (shares > 0).all() or not abs(shares.sum() - 1) < 0.011:
            raise InputError(f"give {len(models)} weights, one for each model, that are above 0 and sum to 1")
        self.models, self.log_shares = models, np.log(shares / shares.sum())
        self.whole_sentences = any(getattr(model, "whole_sentences", False) for model in models)
        indexes = [word_ids(model) for model in models]
        unknown = ngram.UNKNOWN_SPELLINGS
        self.words = list(dict.fromkeys(unknown[0] if w in unknown else w for index in indexes for w in index))
        self.eos = self.words.index(EOS)
        self.unknown = self.words.index(unknown[0]) if unknown[0] in self.words else -1
        # The last entry is where token -1 looks.
        self._own_ids = [np.array([*(index.get(w, -1) for w in self.words), -1], np.int32) for index in indexes]

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words)

    def logprobs(self, tokens: np.ndarray) -> np.ndarray:
        parts = np.empty((len(self.models), len(tokens)))
        for part, model, ids in zip(parts, self.models, self._own_ids, strict=True):
            own = ids[tokens]
            part[:] = np.log(10) * model.logprobs(own)
            if not self.whole_sentences:
                part[(own < 0) & (tokens >= 0)] = -np.inf
        places: np.ndarray | slice = slice(None)
        if self.whole_sentences:
            places = np.flatnonzero(tokens == self.eos)
            parts = np.add.reduceat(parts, np.append(0, places[:-1] + 1), axis=1)
        parts += self.log_shares[:, None]
        peak, logprobs = parts.max(axis=0), np.zeros(len(tokens))
        logprobs[places] = (peak + np.log(np.exp(parts - peak).sum(axis=0))) / np.log(10)
        return logprobs


def word_ids(model: LanguageModel) -> dict[str, int]:
    """The id of each of a model's words, with its unknown word under every spelling."""
    index = {word: number for number, word in enumerate(model.vocabulary.words())}
    return index | dict.fromkeys(ngram.UNKNOWN_SPELLINGS if model.unknown >= 0 else (), model.unknown)
