"""Pronunciation lexicons, as flat arrays."""

import logging
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import TypeVar

import numpy as np

from seqkit.corpus.lexicon_text import SENTENCE_MARKS, Pronunciations, read_dict_folder, read_pronunciations
from seqkit.errors import InputError, some
from seqkit.io.files import AnyPath, display_name

log = logging.getLogger(__name__)
Key = TypeVar("Key")

MIN_KNOWN = 0.2  # with a smaller share of known words, the lexicon is for another language or spelling
APOSTROPHES = re.compile("[’‘ʼʻ`´′＇]")
MARKER = re.compile(r"<.+>|\[.+\]|\{.+\}|\+\+.+\+\+|!sil", re.IGNORECASE)  # how corpora spell what is not a word


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Words and their pronunciations.

    Word w has the pronunciations first_pron[w]:first_pron[w + 1], and pronunciation p has the phones
    pron_phones[first_phone[p]:first_phone[p + 1]]. Neither range is ever empty.
    """

    words: list[str]  # sorted by bytes
    phones: list[str]  # the optional silence, then the rest sorted by bytes
    noises: list[str]  # the phones that are not speech, silence included
    unknown: int  # the word that stands for all that are not listed
    first_pron: np.ndarray  # (words + 1,) int32
    first_phone: np.ndarray  # (prons + 1,) int32
    pron_phones: np.ndarray  # int32
    pron_logprob: np.ndarray  # (prons,) float32, natural log
    source: str = "the lexicon"
    pron_line: np.ndarray | None = field(default=None, repr=False)  # (prons,) line in `source`; 0 if we added it

    def find(self, word: str) -> int | None:
        """The index of `word`, or of the one entry that differs only in case, Unicode form or kind of apostrophe."""
        return self._spellings.find(word)

    def pronunciations(self, word: int) -> list[list[str]]:
        """The phones of each way to say the word with this index."""
        return [self._spell(pron) for pron in range(self.first_pron[word], self.first_pron[word + 1])]

    def missing(self, transcripts: Iterable[list[str]]) -> Counter[str]:
        """The words that `find` does not find, with their counts."""
        counts = Counter(chain.from_iterable(transcripts))
        return Counter({w: n for w, n in counts.items() if w not in SENTENCE_MARKS and self.find(w) is None})

    def check_coverage(self, transcripts: Iterable[list[str]], listed: int | None = 10) -> str | None:
        """Describe the missing words, naming the commonest `listed`. Raises `InputError` if hardly any is known."""
        transcripts = list(transcripts)
        if not (missing := self.missing(transcripts)):
            return None
        total = sum(word not in SENTENCE_MARKS for words in transcripts for word in words)
        hopeless = missing.total() > (1 - MIN_KNOWN) * total
        counted = [f"{word} ({count})" for word, count in missing.most_common()]
        names = some(counted) if hopeless else some(counted, listed or len(counted))
        summary = f"{missing.total()} of {total} words in the transcripts are not in {self.source}"
        if hopeless:
            sample = ", ".join(self.words[:: max(1, len(self.words) // 5)][:6])
            raise InputError(
                f"{summary}: {names}. It has words such as {sample}. Is it for this language and spelling, "
                "and are the transcripts split into words?"
            )
        return f"{summary}, and count as {self.words[self.unknown]}: {names}"

    def encode(self, transcripts: Mapping[Key, list[str]]) -> dict[Key, np.ndarray]:
        """Word indices (int32) for each transcript, without <s> and </s>. Missing words become `unknown`."""
        found = {word: self.find(word) for word in set(chain.from_iterable(transcripts.values())) - SENTENCE_MARKS}
        if None in found.values():
            log.warning("%s. `seqkit data validate` lists them all.", self.check_coverage(transcripts.values()))
        ids = {word: self.unknown if index is None else index for word, index in found.items()}
        return {key: np.array([ids[w] for w in words if w in ids], np.int32) for key, words in transcripts.items()}

    def for_phones(self, phones: list[str]) -> "Lexicon":
        """This lexicon with the phone numbers of a model, whose first phone is its silence."""
        position = {self.phones[0]: 0} | {phone: index for index, phone in enumerate(phones)}
        pron_phones = np.array([position.get(phone, -1) for phone in self.phones], np.int32)[self.pron_phones]
        problems = []
        for pron in sorted(set(np.searchsorted(self.first_phone, np.flatnonzero(pron_phones < 0), "right") - 1)):
            line = None if self.pron_line is None else self.pron_line[pron]
            if line == 0:  # the unknown word that we added: no fault of the user's, and silence has to do for it
                pron_phones[self.first_phone[pron]] = 0
                continue
            word = self.words[np.searchsorted(self.first_pron, pron, "right") - 1]
            lacking = " ".join(dict.fromkeys(phone for phone in self._spell(pron) if phone not in position))
            problems.append((line or 0, f"{self.source}{f':{line}' if line else ''}: '{word}' has {lacking}"))
        if problems:
            raise InputError(
                "\n".join(["the lexicon has phones that the model lacks:", *(text for _, text in sorted(problems))])
                + f"\nRespell or remove these words, or train with this lexicon. The model has: {' '.join(phones)}"
            )
        noises = [phone for phone in phones if phone == phones[0] or phone in self.noises]
        return replace(self, phones=list(phones), noises=noises, pron_phones=pron_phones)

    def _spell(self, pron: int) -> list[str]:
        return [self.phones[phone] for phone in self.pron_phones[self.first_phone[pron] : self.first_phone[pron + 1]]]

    @cached_property
    def _spellings(self) -> "Spellings":
        return Spellings(self.words)


class Spellings:
    """Finds words in a list: as they stand, or else whatever their case, Unicode form and kind of apostrophe."""

    def __init__(self, words: Sequence[str], index: Mapping[str, int] | None = None) -> None:
        self.words = words
        self._index = index or dict(zip(words, range(len(words)), strict=True))

    def find(self, word: str) -> int | None:
        """None if no entry fits, or if several fit equally well."""
        found = self._index.get(word)
        if found is None:  # Polish and polish may both be listed, so keep the case as long as it helps
            found = self._by_form.get(_plain(word))
        return self._by_letters.get(caseless(word)) if found is None else found

    @cached_property
    def _by_form(self) -> dict[str, int | None]:
        return _unambiguous(map(_plain, self.words))

    @cached_property
    def _by_letters(self) -> dict[str, int | None]:
        return _unambiguous(map(caseless, self.words))


def read_lexicon(path: AnyPath) -> Lexicon:
    """Read lexicon.txt, lexiconp.txt, CMUdict, or a Kaldi dict folder."""
    silence, noises = None, list[str]()
    if os.path.isdir(path):
        path, silence, noises = read_dict_folder(path)
    return _build(read_pronunciations(path), display_name(path), silence, noises)


def _build(listed: Pronunciations, source: str, silence: str | None, noises: list[str]) -> Lexicon:
    spellings, prons, logprobs, lines = listed
    if not spellings:
        raise InputError(f"{source} holds no words; a lexicon has a word and its phones on each line")
    used = set(chain.from_iterable(prons))
    silence = silence or next((phone for phone in ("SIL", "sil", "<sil>", "<SIL>") if phone in used), "SIL")
    markers = {word for word in spellings if word[0] in "<[{+!" and MARKER.fullmatch(word)}
    if not noises:
        noises = [phone for phone in used if phone.upper() in ("SIL", "SPN", "NSN")]
        # A phone that only markers such as [laughter] use is a noise too.
        own = {phone for word, pron in zip(spellings, prons, strict=True) if word in markers for phone in pron}
        if own := own.difference(noises):
            noises += own.difference(*(p for word, p in zip(spellings, prons, strict=True) if word not in markers))
    unknown = min((word for word in markers if word.upper() == "<UNK>"), default=None)
    if unknown is None:
        unknown, noise = "<UNK>", "spn" if "spn" in noises else "SPN"
        spellings, prons, noises = [*spellings, unknown], [*prons, [noise]], [*noises, noise]
        logprobs, lines = [*logprobs, 0.0], [*lines, 0]
        used.add(noise)
    phones = [silence, *sorted(used - {silence})]

    words, first_pron, kept = _group(spellings, prons)
    prons = [prons[row] for row in kept]
    first_phone = np.cumsum(np.fromiter(chain([0], map(len, prons)), np.int32), dtype=np.int32)
    phone_ids = {phone: index for index, phone in enumerate(phones)}
    return Lexicon(
        words=words,
        phones=phones,
        noises=[phone for phone in phones if phone == silence or phone in noises],
        unknown=words.index(unknown),
        first_pron=np.array(first_pron, np.int32),
        first_phone=first_phone,
        pron_phones=np.fromiter(map(phone_ids.__getitem__, chain.from_iterable(prons)), np.int32, first_phone[-1]),
        pron_logprob=np.array(logprobs, np.float32)[kept],
        source=source,
        pron_line=np.array(lines, np.int32)[kept],
    )


def _group(spellings: list[str], prons: list[list[str]]) -> tuple[list[str], list[int], list[int]]:
    """Sort rows by word and drop repeats. Returns the words, where each one's rows start, and those rows."""
    words: list[str] = []
    starts: list[int] = []
    kept: list[int] = []
    seen: set[tuple[str, ...]] = set()
    word = ""
    for row in sorted(range(len(spellings)), key=spellings.__getitem__):
        if spellings[row] != word:
            word = spellings[row]
            words.append(word)
            starts.append(len(kept))
        else:
            seen.add((word, *prons[kept[-1]]))
            if (word, *prons[row]) in seen:
                continue
        kept.append(row)
    return words, [*starts, len(kept)], kept


def _plain(word: str) -> str:
    return word if word.isascii() and "`" not in word else unicodedata.normalize("NFKD", APOSTROPHES.sub("'", word))


def caseless(word: str) -> str:
    return _plain(_plain(word).casefold())


def _unambiguous(forms: Iterable[str]) -> dict[str, int | None]:
    """The position of each form, or None for one that occurs twice."""
    found: dict[str, int | None] = {}
    for index, form in enumerate(forms):
        found[form] = None if form in found else index
    return found
