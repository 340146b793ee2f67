"""From a lexicon to a pronunciation model: align letters with phones, then estimate n-grams of the pairs."""

import logging
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from seqkit import defaults
from seqkit.corpus.lexicon import MARKER, Lexicon
from seqkit.errors import InputError
from seqkit.g2p.alignment import Spellings, align
from seqkit.g2p.letters import case_matters, spell
from seqkit.g2p.model import FIRST_GRAPHONE, MAX_LETTERS, G2pModel, count_stresses, reverse_words
from seqkit.io.sentences import BOS, EOS
from seqkit.lm.kneser_ney import train_on_tokens
from seqkit.lm.ngram import UNKNOWN_SPELLINGS, NgramModel
from seqkit.lm.pruning import prune
from seqkit.lm.training_text import EOS_ID
from seqkit.native.threads import ordered_map

log = logging.getLogger(__name__)

MAX_WIDTH = 8  # phones for one letter
MAX_PHONES = 200  # in a word; with MAX_LETTERS, this keeps an alignment's nodes below 2**16

Entry = tuple[str, Sequence[str]]  # a word and its phones


def lexicon_entries(lexicon: Lexicon) -> list[Entry]:
    """The pronunciations to learn from: not those of noises and of markers such as <UNK>."""
    noises, names = set(lexicon.noises), np.array(lexicon.phones, object)
    phones, first = names[lexicon.pron_phones].tolist(), lexicon.first_phone.tolist()
    words = np.repeat(np.array(lexicon.words, object), np.diff(lexicon.first_pron)).tolist()
    entries = ((word, phones[start:stop]) for word, start, stop in zip(words, first, first[1:], strict=False))
    return [(word, said) for word, said in entries if noises.isdisjoint(said) and not MARKER.fullmatch(word)]


def train(entries: Iterable[Entry], *, order: int = defaults.G2P_ORDER, size: int | None = None) -> G2pModel:
    """Learn from (word, phones) pairs. A word may come several times. `size` is the most n-grams to keep."""
    entries = list(entries)
    cased = case_matters([word for word, _ in entries])
    words, prons = _usable(entries, cased)
    letters, phones = sorted(set("".join(words))), sorted(set(chain.from_iterable(prons)))
    spelled, said = _flatten(words, letters), _flatten(prons, phones)
    # Most scripts need two phones for a letter at most. Syllabaries need more, and so do a few abbreviations.
    needed = -(-np.diff(said[1]) // np.diff(spelled[1]))
    widths = np.maximum(needed, max(2, int(np.quantile(needed, 0.99))))
    path, pairs = align(Spellings(*spelled, *said, widths))
    graphones = [(letters[letter], tuple(phones[phone] for phone in run)) for letter, run in pairs]

    tokens = np.insert(FIRST_GRAPHONE + path, spelled[1][1:], EOS_ID).astype(np.int32)
    names = [UNKNOWN_SPELLINGS[0], BOS, EOS, *map(str, range(len(graphones)))]

    def estimate(tokens: np.ndarray) -> NgramModel:
        model = train_on_tokens(tokens, names, order, _discounts)
        return model if size is None else prune(model, size=max(size // 2, len(names)))

    forward, backward = ordered_map(estimate, [tokens, reverse_words(tokens)])
    stresses = np.add.reduceat(np.array([count_stresses([phone]) for phone in phones])[said[0]], said[1][:-1])
    return G2pModel(graphones, forward, backward, _stress_scores(stresses), cased)


def _usable(entries: list[Entry], cased: bool) -> tuple[list[str], list[tuple[str, ...]]]:
    """The distinct spellings and pronunciations that can be aligned, sorted."""
    kept, left_out = set(), []
    for word, phones in entries:
        letters = spell(word, cased)
        if len(letters) <= MAX_LETTERS and 0 < len(phones) <= min(MAX_PHONES, MAX_WIDTH * len(letters)):
            kept.add((letters, tuple(phones)))
        else:
            left_out.append(word)
    limits = f"at most {MAX_LETTERS} letters and {MAX_PHONES} phones, and 1 to {MAX_WIDTH} phones for each letter"
    if not kept:
        raise InputError(f"the lexicon has no word to learn pronunciations from: one that is no noise, with {limits}")
    if left_out:
        log.warning("left out %d entries, such as '%.40s': a word needs %s", len(left_out), left_out[0], limits)
    pairs = sorted(kept)
    return [letters for letters, _ in pairs], [phones for _, phones in pairs]


def _flatten(rows: Sequence[Sequence[str]], symbols: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The ids of all rows' symbols, and where each row starts, (rows + 1,)."""
    ids = {symbol: index for index, symbol in enumerate(symbols)}
    return np.fromiter(map(ids.__getitem__, chain.from_iterable(rows)), np.int64), np.cumsum([0, *map(len, rows)])


def _discounts(histogram: np.ndarray, order: int) -> np.ndarray:
    """Fixed ones, chosen on held-out words. They beat the estimates from counts, for small lexicons above all."""
    return np.array([0, 0.8, 1.4, 2.0])


def _stress_scores(stresses: np.ndarray) -> list[float]:
    """The log10 shares of words with 0, 1, and more primary stresses. All 0 unless one stress a word is the rule."""
    counts = np.bincount(np.minimum(stresses, 2), minlength=3)
    return np.log10((counts + 0.5) / (counts.sum() + 1.5)).tolist() if counts[1] > 0.8 * counts.sum() else [0.0] * 3
