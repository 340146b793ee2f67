"""A trained random field as a language model, and its file.

p(l, x) = pi_l exp(s(x)) / Z_l
"""

import dataclasses
from collections.abc import Iterator
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from seqkit import defaults
from seqkit.io.files import AnyPath
from seqkit.io.models import ModelFile, prefixed, read_model, write_model
from seqkit.io.sentences import EOS
from seqkit.io.vocabulary import Vocabulary
from seqkit.lm.ngram import UNKNOWN_LOGPROB, UNKNOWN_SPELLINGS
from seqkit.lm.trf.annealing import Annealer, is_enumerable
from seqkit.lm.trf.features import Features
from seqkit.lm.trf.lengths import fit_line, length_terms
from seqkit.lm.trf.templates import EDGE, TYPES, lay_out, templates_of
from seqkit.lm.trie import LN10
from seqkit.native.threads import ordered_map

KIND, VERSION = "trf", 1
LONGEST = 1000  # words in a training sentence

FROM_TRAINING = "the training estimate, which flatters the model; `seqkit lm normalize` measures them"
_SAMPLING_STEPS = 300
_LARGEST = 1e6  # of a weight or a log normaliser


@dataclasses.dataclass(frozen=True, eq=False)
class TrfModel:
    words: list[str]  # class by class, without </s>
    classes: np.ndarray  # (words,) uint16, rising
    rare_words: int  # how many the unknown word stands for
    features: Features
    weights: np.ndarray  # (features,) float32
    shares: np.ndarray  # (lengths,) pi, from length 1
    log_z: np.ndarray  # (lengths,)
    notes: dict[str, Any]  # on where `log_z` came from

    whole_sentences = True

    @property
    def eos(self) -> int:
        return len(self.words)

    @cached_property
    def unknown(self) -> int:
        return next((number for number, word in enumerate(self.words) if word in UNKNOWN_SPELLINGS), -1)

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary([*self.words, EOS])

    def logprobs(self, tokens: np.ndarray) -> np.ndarray:
        """Each sentence's log10 probability, on its `eos`. A word outside the vocabulary (-1) has a charge.

        Such a word is one of the rare words that the unknown word stands for, all as likely. A model without an unknown
        word scores it as one that has no features, and charges what an n-gram model would.
        """
        if len(tokens) and not -1 <= tokens.min() <= tokens.max() <= self.eos:
            raise ValueError("a token is not a word id of this model")
        ends, outside = np.flatnonzero(tokens == self.eos), tokens < 0
        lengths = np.diff(ends, prepend=-1) - 1
        words = np.where(outside, self.unknown if self.unknown >= 0 else self.eos, tokens)[tokens != self.eos]
        grid = lay_out(words, lengths, np.append(self.classes, self.classes[-1] + 1))
        logprobs = outside * (UNKNOWN_LOGPROB if self.unknown < 0 else -np.log10(max(self.rare_words, 1)))
        scores = self.features.scores(self.weights, grid) + length_terms(lengths, self.shares, self.log_z)
        logprobs[ends] = scores / LN10
        return logprobs

    def for_rescoring(self) -> "TrfModel":
        """With log Z on a straight line. The noise in its estimates would favour some lengths for no reason."""
        intercept, slope = fit_line(self.log_z, self.shares)
        line = intercept + slope * np.arange(1, len(self.log_z) + 1)
        return dataclasses.replace(
            self, log_z=line, notes={"normalisers": f"a line through {self.notes['normalisers']}"}
        )

    def normalized(self, num_chains: int, num_steps: int, seed: int = 0) -> "TrfModel":
        """With log Z measured by annealed importance sampling.

        A run of a quarter of the steps is made too. Too short a run puts log Z too low, so if the notes show that it
        still rose, a longer run would raise the perplexity further.
        """
        annealer, longest = Annealer(self.features, self.weights, self.classes), len(self.shares)
        full = annealer.estimate(longest, num_chains, num_steps, seed)
        if is_enumerable(len(self.words), longest):
            return dataclasses.replace(self, log_z=full.log_z, notes={"normalisers": "exact"})
        brief = annealer.estimate(longest, num_chains, max(num_steps // 4, 1), seed)
        tokens = self.shares @ np.arange(2, longest + 2)
        notes = {
            "normalisers": f"annealed importance sampling, {num_chains} chains of {num_steps} steps",
            "log_weight_spread": float(self.shares @ full.spread),
            "perplexity_over_quarter_run": float(np.exp(self.shares @ (full.log_z - brief.log_z) / tokens)),
        }
        return dataclasses.replace(self, log_z=full.log_z, notes=notes)

    def sample(self, *, seed: int = 0, max_words: int = defaults.SAMPLE_MAX_WORDS) -> Iterator[list[str]]:
        """An endless stream of sentences, each from an annealed chain of its own, and cut off at `max_words`."""
        annealer = Annealer(self.features, self.weights, self.classes)

        def draw(number: int) -> list[str]:
            random = np.random.default_rng([seed, number])
            length = 1 + random.choice(len(self.shares), p=self.shares)
            return [self.words[word] for word in annealer.run(length, _SAMPLING_STEPS, random)[0][:max_words]]

        return ordered_map(draw, count())


def write_trf(path: AnyPath, model: TrfModel) -> None:
    info = {
        "types": [name for name, templates in TYPES.items() if templates[0] in model.features.keys],
        "features": model.features.count,
        "words": len(model.words),
        "classes": int(model.classes[-1]) + 1,
        "rare_words": model.rare_words,
        "notes": model.notes,
    }
    arrays = {name: getattr(model, name) for name in ("classes", "weights", "shares", "log_z")}
    arrays["spellings"] = np.frombuffer(model.vocabulary.spellings(), np.uint8)
    write_model(path, KIND, VERSION, info, arrays | prefixed("keys", model.features.keys))


def read_trf(path: AnyPath) -> TrfModel:
    return unpack_trf(read_model(path, KIND, VERSION))


def unpack_trf(file: ModelFile) -> TrfModel:
    """The model that `write_trf` stored, checked."""
    with file.parsing():
        spellings = file.array("spellings", np.uint8, None).tobytes()
        *words, end, rest = spellings.decode().split("\n")
        if (end, rest) != (EOS, "") or len({*words, EOS} - {""}) <= len(words) or set(spellings) & set(b" \t\r"):
            raise file.damaged("its words are not distinct words")
        classes = file.array("classes", np.uint16, len(words))
        if not 0 < len(words) < EDGE - 1 or classes[0] != 0 or (np.diff(classes) > 1).any():
            raise file.damaged("its classes are out of order")
        keys = {name: file.array(f"keys.{name}", np.uint64, None) for name in templates_of(file.info["types"])}
        if any((own[1:] <= own[:-1]).any() for own in keys.values()):
            raise file.damaged("its features are out of order")
        features = Features(keys)
        weights, shares = file.array("weights", np.float32, features.count), file.array("shares", np.float64, None)
        log_z = file.array("log_z", np.float64, len(shares))
        if not all(-_LARGEST < array.min() <= array.max() < _LARGEST for array in (weights, log_z)):
            raise file.damaged("its weights or normalisers are out of range")
        if not (len(shares) <= LONGEST and shares.min() >= 0 and abs(shares.sum() - 1) < 1e-9):
            raise file.damaged("the shares of its lengths do not sum to 1")
        if not 0 <= file.info["rare_words"] < 2**32:
            raise file.damaged("its number of rare words is out of range")
        notes = {"normalisers": str(file.info["notes"]["normalisers"])} | file.info["notes"]
        # Writable weights, like those of training, so that the same machine code serves both.
        return TrfModel(words, classes, int(file.info["rare_words"]), features, weights.copy(), shares, log_z, notes)
