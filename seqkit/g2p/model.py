"""The pronunciation model, its guesses and its file."""

import math
from collections.abc import Iterable
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from seqkit.g2p.letters import spell, stand_in
from seqkit.g2p.search import Paths, search
from seqkit.io.files import AnyPath
from seqkit.io.models import ModelFile, read_model, write_model
from seqkit.lm.ngram import NgramModel, pack_ngram, unpack_ngram
from seqkit.lm.training_text import BOS_ID, EOS_ID
from seqkit.native.threads import ordered_map

KIND, VERSION = "g2p", 1
FIRST_GRAPHONE = EOS_ID + 1  # as a word of the n-gram models
MAX_LETTERS = 100  # in a word

WIDTH, BEAM = 16, 3.5  # of the search for one guess: paths, and log10
_BATCH = 1 << 14  # paths
_END = "\0"  # of a path's phones

Graphone = tuple[str, tuple[str, ...]]  # a letter and its phones


class Guess(NamedTuple):
    phones: tuple[str, ...]  # never empty
    probability: float  # among all pronunciations that the search found for the word


class G2pModel:
    """Two n-gram models of graphones, which are sorted by letter. One reads words from each end.

    `stress` is the log10 probability that a word has 0, 1, and 2 or more primary stresses, which n-grams cannot count.
    """

    def __init__(
        self, graphones: list[Graphone], forward: NgramModel, backward: NgramModel, stress: list[float], cased: bool
    ) -> None:
        self.graphones, self.forward, self.backward = graphones, forward, backward
        self.stress, self.cased = stress, cased
        self.phones = sorted({phone for _, phones in graphones for phone in phones})
        self._tokens: dict[str, tuple[int, int]] = {}  # the range of each letter's graphones
        for token, (letter, _) in enumerate(graphones, FIRST_GRAPHONE):
            self._tokens[letter] = self._tokens.get(letter, (token,))[0], token + 1
        said = [()] * FIRST_GRAPHONE + [phones for _, phones in graphones]
        self._stresses = np.array([count_stresses(phones) for phones in said])
        # With a character for each phone, a whole batch of paths is spelled out by one join.
        code = {phone: chr(number) for number, phone in enumerate(self.phones, 1)}
        self._codes = np.array(["".join(map(code.__getitem__, phones)) for phones in said], object)
        self._codes[EOS_ID] = _END

    def guess(self, words: Iterable[str], count: int = 1) -> list[list[Guess]]:
        """Up to `count` pronunciations for each word, the likeliest first.

        Letters that the model cannot read (see `unreadable`) are passed over. A word has no guess if it has no other
        letters, only silent ones, or more than `MAX_LETTERS`.
        """
        spellings, width = [self._spell(word) for word in words], max(WIDTH, 8 * count)
        size = max(1, _BATCH // width)
        batches = (spellings[start : start + size] for start in range(0, len(spellings), size))
        return list(chain.from_iterable(ordered_map(lambda batch: self._guess(batch, count, width), batches)))

    def unreadable(self, word: str) -> list[str]:
        """The letters of `word` that the model has not seen, even without their accents or in another case."""
        return [c for c in spell(word, self.cased) if c not in self._tokens and not stand_in(c, self._tokens)]

    def pack(self, prefix: str = "") -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The model as JSON and arrays. With a `prefix` to the arrays' names, it can be part of another file."""
        info = {
            "order": self.backward.order,
            "ngrams": sum(self.forward.counts) + sum(self.backward.counts),
            "letters": list(self._tokens),
            "phones": self.phones,
            "graphones": [[letter, *phones] for letter, phones in self.graphones],
            "stress": self.stress,
            "cased": self.cased,
        }
        return info, pack_ngram(self.forward, f"{prefix}forward.") | pack_ngram(self.backward, f"{prefix}backward.")

    @classmethod
    def unpack(cls, file: ModelFile, info: dict[str, Any], prefix: str = "") -> "G2pModel":
        """The model that `pack` gave this `info`, and whose arrays are in `file`."""
        forward, backward = unpack_ngram(file, f"{prefix}forward."), unpack_ngram(file, f"{prefix}backward.")
        with file.parsing():
            graphones = [(str(letter), tuple(map(str, phones))) for letter, *phones in info["graphones"]]
            stress, letters = [float(score) for score in info["stress"]], [letter for letter, _ in graphones]
            shape = (FIRST_GRAPHONE + len(graphones), BOS_ID, EOS_ID)
            if letters != sorted(letters) or any((len(m.words), m.bos, m.eos) != shape for m in (forward, backward)):
                raise ValueError("its graphones do not fit its n-grams")
            if len(stress) != 3 or not all(map(math.isfinite, stress)):
                raise ValueError("its stress scores are not three numbers")
            return cls(graphones, forward, backward, stress, bool(info["cased"]))

    def _spell(self, word: str) -> str:
        known = self._tokens
        letters = "".join([c if c in known else stand_in(c, known) for c in spell(word, self.cased)])
        return letters if len(letters) <= MAX_LETTERS else ""

    def _guess(self, spellings: list[str], count: int, width: int) -> list[list[Guess]]:
        lengths = np.array([len(letters) for letters in spellings])
        choices = np.array([self._tokens[c] for letters in spellings for c in reversed(letters)], np.int64)
        paths = search(self.backward, choices.reshape(-1, 2), lengths, width, BEAM + 2 * math.log10(count))
        ends = np.cumsum(np.repeat(lengths + 1, paths.found))
        starts, tokens = np.append(0, ends[:-1]), reverse_words(paths.tokens)
        scores = self._rescore(paths._replace(tokens=tokens), starts)
        scored = zip(scores.tolist(), "".join(self._codes[tokens].tolist()).split(_END)[:-1], strict=True)
        return [self._best(list(islice(scored, found)), count) for found in paths.found.tolist()]

    def _rescore(self, paths: Paths, starts: np.ndarray) -> np.ndarray:
        """The log10 score of each path, whose tokens begin at `starts`: the mean of both directions, and its stress."""
        forward = np.add.reduceat(self.forward.logprobs(paths.tokens), starts)
        stresses = np.add.reduceat(self._stresses[paths.tokens], starts)
        return (forward + paths.scores) / 2 + np.take(self.stress, stresses, mode="clip")

    def _best(self, paths: list[tuple[float, str]], count: int) -> list[Guess]:
        """Add up the paths of one word that give the same phones."""
        top, shares = max(paths)[0], dict[str, float]()
        for score, codes in paths:
            if codes:
                shares[codes] = shares.get(codes, 0) + 10 ** max(score - top, -300)
        total, likeliest = sum(shares.values()), sorted(shares, key=shares.__getitem__, reverse=True)[:count]
        return [Guess(tuple([self.phones[ord(c) - 1] for c in codes]), shares[codes] / total) for codes in likeliest]


def count_stresses(phones: Iterable[str]) -> int:
    """The phones with primary stress, as ARPAbet and IPA mark it."""
    return sum(phone.endswith("1") or "ˈ" in phone for phone in phones)


def reverse_words(tokens: np.ndarray) -> np.ndarray:
    """Words of graphones, each with its </s> after it, as they read from the other end."""
    ends = np.flatnonzero(tokens == EOS_ID)
    sizes = np.diff(ends, prepend=-1)
    mirror = np.repeat(2 * ends - sizes, sizes) - np.arange(len(tokens))
    mirror[ends] = ends
    return tokens[mirror]


def write_g2p(path: AnyPath, model: G2pModel) -> None:
    write_model(path, KIND, VERSION, *model.pack())


def read_g2p(path: AnyPath) -> G2pModel:
    file = read_model(path, KIND, VERSION)
    return G2pModel.unpack(file, file.info)
