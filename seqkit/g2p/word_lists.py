"""From a text's new words to the lines of a lexicon."""

import logging
from collections.abc import Iterator, Sequence

from seqkit.corpus.lexicon import MARKER, Lexicon
from seqkit.errors import InputError, some
from seqkit.g2p.model import MAX_LETTERS, G2pModel
from seqkit.io.files import AnyPath
from seqkit.io.text import read_lines

log = logging.getLogger(__name__)


def words_to_guess(path: AnyPath, known: Lexicon | None = None, *, keyed: bool = False) -> list[str]:
    """The distinct words of a text in their order, less markers such as [noise] and those that are `known`."""
    words = dict.fromkeys(word for _, line in read_lines(path) for word in line.split()[keyed:])
    return [word for word in words if not MARKER.fullmatch(word) and (known is None or known.find(word) is None)]


def guessed_lines(model: G2pModel, words: Sequence[str], count: int, *, probabilities: bool = False) -> Iterator[str]:
    """A line for each guess. Words that get none are named in a warning; if all are such, that is an error."""
    failed, partly_read = [], []
    for word, guesses in zip(words, model.guess(words, count), strict=True):
        if not guesses:
            failed.append(word)
        elif any(letter.isalnum() for letter in model.unreadable(word)):
            partly_read.append(word)
        for phones, probability in guesses:
            weight = f"{max(probability / guesses[0].probability, 1e-6):.6f}\t" if probabilities else ""
            yield f"{word}\t{weight}{' '.join(phones)}"
    if partly_read:
        log.warning("letters or digits that the model has never seen were passed over in %s", _some(partly_read))
    reason = f"a word needs a letter that the model can pronounce, and at most {MAX_LETTERS} in all"
    if failed and len(failed) == len(words):
        raise InputError(f"no guess for {_some(failed)}: {reason}. Is the model for this script?")
    if failed:
        log.warning("no guess for %s: %s", _some(failed), reason)
    log.info("%d words guessed, %d skipped", len(words) - len(failed), len(failed))


def _some(words: list[str]) -> str:
    return some([f"'{word:.40}'" for word in words], 20)
