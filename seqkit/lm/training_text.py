"""The text and vocabulary from which an n-gram model is estimated."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name
from seqkit.io.sentences import BOS, EOS, read_sentences
from seqkit.io.text import read_lines
from seqkit.io.vocabulary import Vocabulary
from seqkit.lm.ngram import UNKNOWN_SPELLINGS
from seqkit.lm.scratch import Queue, Scratch

log = logging.getLogger(__name__)

UNKNOWN_ID, BOS_ID, EOS_ID = range(3)
MAX_TOKENS = 2**31 - 1  # counts are int32

_BYTES_A_WORD = 300  # of the vocabulary: its table and strings, and every array that words index
_PIECE = 1 << 16  # tokens
_NO_WORD = re.compile(r"<eps>|#\d+|;;;.*|</?s>")
_VARIANT = re.compile(r"(?<=.)\(\d+\)$")


class TrainingText(NamedTuple):
    vocabulary: Vocabulary  # the unknown word, <s>, </s>, and then the rest
    frequencies: np.ndarray  # (words,) int64; <s> and </s> occur once in each sentence
    tokens: Iterator[np.ndarray]  # int32 ids, with </s> after each sentence and no <s>
    reserved: int  # bytes to set aside for the vocabulary


def read_word_list(path: AnyPath) -> list[str]:
    """The first column of a word list, Kaldi's words.txt, a lexicon or a dict folder's lexicon."""
    if os.path.isdir(path):
        from seqkit.corpus.lexicon_text import read_dict_folder

        path = read_dict_folder(path)[0]
    firsts = (line.split(None, 1)[0] for _, line in read_lines(path))
    if not (words := [_VARIANT.sub("", word) for word in firsts if not _NO_WORD.fullmatch(word)]):
        raise InputError(f"{display_name(path)} holds no words; a vocabulary has a word at the start of each line")
    return list(dict.fromkeys(words))


def read_training_text(
    texts: Sequence[AnyPath], words: Sequence[str] | None, keyed: bool | None, memory: int, scratch: Scratch
) -> TrainingText:
    """Read `texts` once, within `memory` bytes. If `words` is given, all others become the unknown word."""
    seen = Vocabulary([UNKNOWN_SPELLINGS[0], BOS, EOS, *UNKNOWN_SPELLINGS[1:]])
    frequencies, queue, total, reserved = np.zeros(0, np.int64), Queue(scratch), 0, 0
    for path in texts:
        for sentences in read_sentences(path, seen, add=True, keyed=keyed, longest_line=memory // 32):
            reserved = _BYTES_A_WORD * (len(seen) + len(words or ())) + 4 * len(seen.table.letters)
            if reserved > 0.7 * memory:
                raise InputError(
                    f"{display_name(path)}: {len(seen)} different words by line {sentences.numbers[-1]} are too many "
                    "for this --memory; raise it"
                )
            if (total := total + len(sentences.tokens)) > MAX_TOKENS:
                raise InputError(f"a model is trained on at most {MAX_TOKENS} words; train several, and mix them")
            if len(frequencies) < len(seen):
                frequencies = np.pad(frequencies, (0, 2 * len(seen) - len(frequencies)))
            np.add.at(frequencies, sentences.tokens, 1)
            for start in range(0, len(sentences.tokens), _PIECE):
                queue.put(sentences.tokens[start : start + _PIECE])
    frequencies = frequencies[: len(seen)]
    if frequencies[EOS_ID] == total:
        raise InputError(f"{display_name(texts[0])} has no words besides keys and sentence marks")
    vocabulary, ids = _final_vocabulary(seen.words(), frequencies, words)
    frequencies = np.bincount(ids, frequencies, len(vocabulary)).astype(np.int64)
    frequencies[BOS_ID] = frequencies[EOS_ID]
    return TrainingText(vocabulary, frequencies, (ids[tokens] for tokens in queue), reserved)


def _final_vocabulary(
    seen: list[str], frequencies: np.ndarray, fixed: Sequence[str] | None
) -> tuple[Vocabulary, np.ndarray]:
    """The model's vocabulary, and the id in it of each word that was seen."""
    used = [word for word in UNKNOWN_SPELLINGS if word in (fixed or ())]
    used += [word for word in UNKNOWN_SPELLINGS if frequencies[seen.index(word)]]
    marks = [(used or UNKNOWN_SPELLINGS)[0], BOS, EOS]
    first = len(UNKNOWN_SPELLINGS) + 2  # the first ordinary word
    ids = np.full(len(seen), UNKNOWN_ID, np.int32)
    ids[[BOS_ID, EOS_ID]] = BOS_ID, EOS_ID
    if fixed is None:
        words = seen[first:]
        ids[first:] = len(marks) + np.arange(len(words))
    else:
        words = [word for word in dict.fromkeys(fixed) if word not in seen[:first]]
        found = _look_up(seen[first:], frequencies[first:], words)
        ids[first:] = np.where(found < 0, UNKNOWN_ID, len(marks) + found)
    return Vocabulary(marks + words), ids


def _look_up(seen: list[str], frequencies: np.ndarray, words: list[str]) -> np.ndarray:
    """The place in `words` of each word that was seen, or -1. Spellings match as they do in a lexicon."""
    from seqkit.corpus.lexicon import MIN_KNOWN, Spellings

    found = np.array([-1 if place is None else place for place in map(Spellings(words).find, seen)], np.int32)
    if len(missing := np.flatnonzero(found < 0)):
        lost, total = frequencies[missing].sum(), frequencies.sum()
        commonest = missing[np.argsort(-frequencies[missing], kind="stable")[:5]]
        summary = f"{lost} of {total} words in the text are not in the vocabulary, such as "
        summary += ", ".join(f"{seen[word]} ({frequencies[word]})" for word in commonest)
        if lost > (1 - MIN_KNOWN) * total:
            raise InputError(f"{summary}. Is the vocabulary for this language and spelling?")
        log.info("%s; they count as the unknown word", summary)
    return found
