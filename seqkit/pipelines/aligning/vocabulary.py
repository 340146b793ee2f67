"""The words of the transcripts and how they are said: by the lexicon, by a guess, or by their letters."""

import logging
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.model import AcousticModel
from seqkit.acoustic.topology import SILENCE
from seqkit.corpus.lexicon import APOSTROPHES, Lexicon, read_lexicon
from seqkit.corpus.lexicon_text import read_pronunciations
from seqkit.corpus.phone_marks import attach_marks, letters_of, shared_phones
from seqkit.corpus.typed_text import NOISE, Reader, Word, sounds_in
from seqkit.errors import InputError, some
from seqkit.io.files import AnyPath
from seqkit.io.guard import may_replace
from seqkit.io.text import read_lines, write_lines
from seqkit.ragged import offsets

log = logging.getLogger(__name__)

NOISE_PHONE = "spn"  # as a tier shows it
_HEADER = [
    ";;; Guesses at the words that the lexicon lacks. Correct them here and run again: no line is ever replaced.",
    ";;; A word behind ;;; had no guess, and matches any sound. To mend that, remove the ;;; and add its phones.",
]


@dataclass(frozen=True)
class Spelling:
    """Where pronunciations come from."""

    lexicon: str | None  # None for the letters of each word
    extra: Sequence[str] = ()  # lexicons whose words replace those of the first
    guesses: str | None = None  # a lexicon that is read if it exists, and to which new guesses are added
    g2p: str | None = None  # the model that guesses; by default one is trained on the lexicon
    also_letters: str = ""  # marks that are never punctuation

    def guessing_in(self, folder: AnyPath) -> "Spelling":
        """With a file of guesses: in `folder`, unless one is named. It is never one that is also given to be read."""
        path = self.guesses or os.path.join(folder, "guessed.dict")
        if os.path.realpath(path) in [os.path.realpath(given) for given in (self.lexicon, *self.extra) if given]:
            return replace(self, guesses=None)
        may_replace(path)
        return replace(self, guesses=path)


class Pronunciation(NamedTuple):
    phones: list[str]
    logprob: float = 0.0
    where: str = ""  # the line that the user wrote it on


class Text(NamedTuple):
    """A passage's words. A hyphenated one may be said as several entries."""

    labels: list[str]
    entry: np.ndarray  # (parts,) int32
    word: np.ndarray  # (parts,) into `labels`


class Vocabulary:
    """Entries are numbered as `read` meets them. Entry 0 matches any sound."""

    def __init__(self, spelling: Spelling) -> None:
        self.spelling = spelling
        self.main = read_lexicon(spelling.lexicon) if spelling.lexicon is not None else None
        self._lexicons = [*map(read_lexicon, reversed(spelling.extra)), *filter(None, [self.main])]
        self._reader = Reader((lambda word: self._find(word) is not None) if self.main else None, self._is_letter)
        self.names, self.said = [NOISE], [[Pronunciation([NOISE_PHONE])]]
        self.unknown: dict[int, str] = {}  # the entries that no lexicon has, as they were first typed
        self._entries = {NOISE: 0}
        self._parts: dict[Word, list[int]] = {}
        self._counts = Counter[int]()

    def read(self, text: str) -> Text:
        words = self._reader.words(text)
        for word in words:
            if word not in self._parts:
                self._parts[word] = [self._entry(part, word.may_be_noise) for part in word.parts]
        parts = [self._parts[word] for word in words]
        self._counts.update(entries := list(chain.from_iterable(parts)))
        owner = np.repeat(np.arange(len(words)), np.array([len(part) for part in parts], int))
        return Text([word.label for word in words], np.array(entries, np.int32), owner)

    def complete(self) -> None:
        """Give the unknown words their pronunciations, once all the text has been read."""
        if self.unknown and self.main:
            counts = Counter({word: self._counts[entry] for entry, word in self.unknown.items()})
            guessed = self._guesses(self.main, {_key(word): word for word, _ in counts.most_common()})
            for entry, word in self.unknown.items():
                self.said[entry] = (guessed.get(_key(word), []) + self.said[entry]) or self.said[0]
            shown, total = some([word for word, _ in counts.most_common()]), self._counts.total()
            advice = f". Check their pronunciations in {self.spelling.guesses}" if self.spelling.guesses else ""
            log.warning("%d of %d words are not in the lexicon: %s%s", counts.total(), total, shown, advice)

    @property
    def phones(self) -> list[str]:
        """All that the lexicons and the entries use."""
        used = (phone for said in self.said for pron in said for phone in pron.phones)
        return sorted({*used, *(phone for lexicon in self._lexicons for phone in lexicon.phones)})

    @property
    def noises(self) -> set[str]:
        return {NOISE_PHONE, *(phone for lexicon in self._lexicons for phone in lexicon.noises)}

    def for_model(self, model: AcousticModel) -> Lexicon:
        """The entries in the model's phones, or else in those without tone and stress. Its words are not sorted."""
        index, shared = {phone: i for i, phone in enumerate(model.phones)}, shared_phones(self.phones)
        number = {phone: index.get(phone, index.get(shared[phone])) for phone in shared}
        heard = np.bincount(model.pdf_phones, model.counts) > 0  # silence stands in for a noise that was never trained
        number |= {phone: SILENCE for phone in self.noises if not heard[number.get(phone) or SILENCE]}
        number[NOISE_PHONE] = SILENCE
        prons = list(chain.from_iterable(self.said))
        lacking = {pron.where: [phone for phone in pron.phones if number[phone] is None] for pron in prons}
        problems = [f"{where} has {' '.join(phones)}" for where, phones in lacking.items() if where and phones]
        absent = sorted({phone for pron in prons for phone in pron.phones if number[phone] is None})
        if problems or 2 * len(absent) > len(number):
            raise InputError(
                "\n".join(["the words have phones that the model lacks:", *(sorted(problems)[:20] or [some(absent)])])
                + f"\nRespell them, or train on these words with align.sh. The model has: {' '.join(model.phones)}"
            )
        if absent:
            log.warning("the model lacks %s, which will match any sound", some(absent))
        return Lexicon(
            words=self.names,
            phones=model.phones,
            noises=model.noises,
            unknown=0,
            first_pron=offsets([len(said) for said in self.said]).astype(np.int32),
            first_phone=offsets([len(pron.phones) for pron in prons]).astype(np.int32),
            pron_phones=np.array([number[phone] or SILENCE for pron in prons for phone in pron.phones], np.int32),
            pron_logprob=np.array([pron.logprob for pron in prons], np.float32),
        )

    def _is_letter(self, mark: str) -> bool:
        if mark in self.spelling.also_letters:
            return True
        return sounds_in(self.main, mark) if self.main else mark == "'" or bool(APOSTROPHES.match(mark))

    def _find(self, word: str) -> tuple[Lexicon, int] | None:
        for lexicon in self._lexicons:
            for form in (word, word.lower()):  # POLISH, where both Polish and polish are listed
                if (found := lexicon.find(form)) is not None:
                    return lexicon, found
        return None

    def _entry(self, spelling: str, may_be_noise: bool) -> int:
        found = None if spelling == NOISE else self._find(spelling)
        if spelling == NOISE or (found and found[1] == found[0].unknown):
            return 0
        name = found[0].words[found[1]] if found else _key(spelling)
        if (name := f"({name})" if may_be_noise else name) not in self._entries:
            said = _listed(*found) if found else []
            if not found and self.main:
                self.unknown[len(self.names)] = spelling
            elif not found:  # a number has no letters to go by
                said = [Pronunciation(letters_of(_key(spelling)))] if any(map(str.isalpha, spelling)) else self.said[0]
            self._entries[name] = len(self.names)
            self.names.append(name)
            self.said.append(said + self.said[0] if may_be_noise else said)
        return self._entries[name]

    def _guesses(self, lexicon: Lexicon, words: dict[str, str]) -> dict[str, list[Pronunciation]]:
        """By key. Those in the file of guesses stand, and the rest are added to it."""
        path = self.spelling.guesses
        lines = [line for _, line in read_lines(path)] if path and os.path.exists(path) else []
        found = self._earlier_guesses(path, lexicon) if path and lines else {}
        tried = set(lines)
        if not (new := [key for key in words if key not in found and f";;; {key}" not in tried]):
            return found
        guessed = dict(zip(new, _guess(lexicon, self.spelling.g2p, [words[key] for key in new]), strict=True))
        self._check_script(lexicon, {key for key, phones in guessed.items() if not phones})
        if path:
            added = (f"{key}\t{' '.join(phones)}" if phones else f";;; {key}" for key, phones in guessed.items())
            write_lines(path, [*(lines or _HEADER), *added])
        return found | {key: [Pronunciation(attach_marks(phones))] for key, phones in guessed.items() if phones}

    def _earlier_guesses(self, path: str, lexicon: Lexicon) -> dict[str, list[Pronunciation]]:
        """By key. A phone that neither a lexicon nor the guessing model has is a slip of the hand."""
        known = {NOISE_PHONE, *(phone for listed in self._lexicons for phone in listed.phones)}
        if self.spelling.g2p:
            from seqkit.g2p import read_g2p

            known.update(read_g2p(self.spelling.g2p).phones)
        found: dict[str, list[Pronunciation]] = {}
        for word, phones, logprob, line in zip(*read_pronunciations(path), strict=True):
            if strange := [phone for phone in phones if phone not in known]:
                raise InputError(
                    f"{path}:{line}: '{word}' has {' '.join(strange)}, which {lexicon.source} does not use. "
                    "Correct the line, or remove it to have the word guessed again."
                )
            found.setdefault(_key(word), []).append(Pronunciation(attach_marks(phones), logprob))
        return found

    def _check_script(self, lexicon: Lexicon, unguessed: set[str]) -> None:
        """Stop if most of the text can be neither looked up nor guessed."""
        lost = {entry: word for entry, word in self.unknown.items() if _key(word) in unguessed}
        if 2 * sum(self._counts[entry] for entry in lost) > max(self._counts.total(), 20):
            raise InputError(
                f"most words of the transcripts have letters or digits that {lexicon.source} lacks, so they cannot be "
                f"guessed: {some(list(lost.values()))}. Give a lexicon in this script, or use --letters."
            )


def _key(word: str) -> str:
    return unicodedata.normalize("NFC", APOSTROPHES.sub("'", word.lower()))


def _listed(lexicon: Lexicon, word: int) -> list[Pronunciation]:
    """The likeliest first, since of those that the model cannot tell apart the first is shown."""
    said = []
    for pron, phones in enumerate(lexicon.pronunciations(word), lexicon.first_pron[word]):
        line = "" if lexicon.pron_line is None else f":{lexicon.pron_line[pron]}"
        where = f"{lexicon.source}{line}: '{lexicon.words[word]}'"
        said.append(Pronunciation(attach_marks(phones), float(lexicon.pron_logprob[pron]), where))
    return sorted(said, key=lambda pron: -pron.logprob)


def _guess(lexicon: Lexicon, path: str | None, words: list[str]) -> Iterable[list[str]]:
    """The phones of each word; none for one with digits or the like, of which a guess would cover only a part."""
    from seqkit import g2p

    letters = set("".join(lexicon.words)) if path is None else None
    if letters and not any(c.isalpha() or c in letters for c in "".join(words)):  # spare the training
        return [[] for _ in words]
    model = g2p.read_g2p(path) if path else g2p.train(g2p.lexicon_entries(lexicon))
    readable = (not any(map(str.isalnum, model.unreadable(word))) for word in words)
    return [
        list(best[0].phones) if best and fit else [] for best, fit in zip(model.guess(words), readable, strict=True)
    ]
