"""From text to words with their phones and stress. A `Reader` is built once for a voice, and stored in its file."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from seqkit.corpus import typed_text
from seqkit.corpus.lexicon import caseless, read_lexicon
from seqkit.corpus.phone_marks import letters_of
from seqkit.errors import InputError, UtteranceError, some
from seqkit.io.files import AnyPath
from seqkit.io.models import ModelFile, fits
from seqkit.io.text import read_lines
from seqkit.synthesis.text import english, usage
from seqkit.synthesis.text.dictionary import Dictionary, cmudict_files
from seqkit.synthesis.text.phonetics import Phonology, learn_phonology
from seqkit.synthesis.text.tokens import COMMA, STOP, Token, is_letter, sentence_spans, tokens

if TYPE_CHECKING:
    from seqkit.g2p import G2pModel

log = logging.getLogger(__name__)

_G2P_SIZE = 400_000  # n-grams
_LONGEST = 60  # letters that are said as one word
_FUNCTION_SHARE = 0.004  # of running words: outside English, a commoner word counts as a function word
_LETTER_SHARE = 0.005  # of a lexicon's words: a symbol that is in more of them is a letter
_NOTHING = "there is nothing in it that this voice can say"


class Word(NamedTuple):
    text: str
    phones: tuple[int, ...]  # never empty
    stress: tuple[int, ...]  # of each phone; 0 for consonants
    mark: int = 0  # the punctuation after it, as an index of `tokens.MARKS`
    pause: bool = False  # whether a silence follows


@dataclass(frozen=True)
class Reader:
    phonology: Phonology
    dictionary: Dictionary
    guesser: "Callable[[], G2pModel] | None"  # loads on first use; None where letters are the phones
    english: bool
    function_words: dict[str, int]  # with their `usage.CLASSES`
    letters: str = ""  # symbols that are part of words
    notice: str = ""  # the lexicon's licence

    @property
    def phones(self) -> list[str]:
        return self.phonology.phones

    def read(self, text: str) -> list[Word]:
        """The words of one utterance. Warns of what it leaves out, and raises `UtteranceError` if that is all."""
        return self._paragraphs([text])[0]

    def sentences(self, text: str) -> list[list[Word]]:
        """The same for prose of any length, in sentences of at most `tokens.MAX_WORDS`. A blank line ends one."""
        found = []
        for words in self._paragraphs(re.split(r"\n\s*\n", text)):
            classes = [usage.CONTENT, *map(self.word_class, words)]
            opening = [classes[at] == usage.CONTENT != own for at, own in enumerate(classes[1:])]
            for span in sentence_spans([word.mark for word in words], opening):
                *body, last = words[span]
                found.append([*body, last._replace(mark=last.mark or COMMA, pause=True)])
        return found

    def variants(self, word: Word) -> list[Word]:
        """`word`, and then its other pronunciations in the lexicon."""
        listed = map(self.phonology.encode, self.dictionary.find(word.text))
        others = (word._replace(phones=phones, stress=stress) for phones, stress in listed if phones)
        distinct: dict[tuple[int, ...], Word] = {}
        for variant in (word, *others):
            distinct.setdefault(variant.phones, variant)
        return list(distinct.values())

    def word_class(self, word: Word) -> int:
        return self.function_words.get(caseless(word.text), usage.CONTENT)

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """JSON for a model file's `info["text"]`, and arrays whose names begin with `text.`."""
        g2p, arrays = self.guesser().pack("text.g2p.") if self.guesser else (None, {})
        info = {"phonology": asdict(self.phonology), "g2p": g2p, "words": len(self.dictionary)}
        info |= {name: getattr(self, name) for name in ("english", "function_words", "letters", "notice")}
        return info, arrays | {"text.lexicon": self.dictionary.text}

    @staticmethod
    def unpack(file: ModelFile) -> "Reader":
        @cache
        def guesser() -> "G2pModel":
            from seqkit.g2p import G2pModel

            model = G2pModel.unpack(file, info["g2p"], "text.g2p.")
            if not phonology.symbols.keys() >= set(model.phones):
                raise file.damaged("it guesses phones that the voice lacks")
            return model

        with file.parsing():
            info = file.info["text"]
            phonology, dictionary = Phonology(**info["phonology"]), Dictionary(file.array("text.lexicon", "u1", None))
            if not fits(info["phonology"], {"phones": [str], "vowels": [int], "onsets": [[int]]}):
                raise ValueError("its phones are unreadable")
            classes = {str(word): range(len(usage.CLASSES))[n] for word, n in info["function_words"].items()}
            if not all(-1 <= phone < len(phonology.phones) and 0 <= n <= 9 for phone, n in phonology.symbols.values()):
                raise ValueError("its lexicon's phones are not the voice's")
            settings = bool(info["english"]), classes, str(info["letters"]), str(info["notice"])
            return Reader(phonology, dictionary, guesser if info["g2p"] else None, *settings)

    def _paragraphs(self, texts: list[str]) -> list[list[Word]]:
        """The words of each text that has any."""
        paragraphs = [self._tokens(text) for text in texts]
        said = self._pronounce(list(dict.fromkeys(token.text for paragraph in paragraphs for token in paragraph)))
        found = [words for paragraph in paragraphs if (words := self._words(paragraph, said))]
        lost = [text for text, choices in said.items() if not choices]
        shown = some([f"'{text[:30]}'" for text in lost], 5)
        advice = "write numbers and symbols as words, in the voice's script"
        if not found:
            raise UtteranceError(f"{_NOTHING} ({shown}); {advice}" if lost else f"{_NOTHING}: it has no words")
        if lost:
            log.warning("left out %s, which this voice cannot say; %s", shown, advice)
        return found

    def _tokens(self, text: str) -> list[Token]:
        found, shouted = [], text.isupper()
        for token in tokens(english.normalize(text) if self.english else text, self.letters):
            pieces = (token.text[start : start + _LONGEST] for start in range(0, len(token.text), _LONGEST))
            *body, last = (name for piece in pieces for part in self._parts(piece) for name in self._say(part, shouted))
            found += [*(Token(part, 0) for part in body), Token(last, token.mark)]
        return found

    def _parts(self, text: str) -> list[str]:
        """A token without its quotes, or the words of an unlisted compound or of a script without spaces."""
        return [part for word in self._splitter.words(text) for part in word.parts] or [text]

    @cached_property
    def _splitter(self) -> typed_text.Reader:
        knows = (lambda text: bool(self._listed(text))) if self.guesser else None
        return typed_text.Reader(knows, self.letters.__contains__)

    def _say(self, text: str, shouted: bool) -> list[str]:
        """In English an unlisted XKCD is said as letters, and an unlisted CamelCase as its words."""
        if not self.english or not re.fullmatch("[A-Za-z]{2,}", text) or self._listed(text):
            return [text]
        if not re.search("(?i)[aeiouy]", text) or (text.isupper() and len(text) <= 4 and not shouted):
            return english.spelled(text).split()
        humps = re.split("(?<=[a-z])(?=[A-Z])", text)
        return [name for hump in humps for name in self._say(hump, shouted)] if humps[1:] else humps

    def _pronounce(self, texts: list[str]) -> dict[str, list[list[str]]]:
        """The ways to say each, of which there may be none."""
        said = {text: self._listed(text) for text in texts}
        unlisted = [text for text in texts if not said[text]]
        for text, (phones, strange) in zip(unlisted, self._guess(unlisted), strict=True):
            said[text] = [phones]
            if phones and (shown := " ".join(sorted(set(strange) - {"'"}))):
                log.warning("said '%s' without %s, which this voice cannot say", text, shown)
        return {text: [own for own in choices if self.phonology.encode(own)[0]] for text, choices in said.items()}

    def _guess(self, texts: list[str]) -> Iterator[tuple[list[str], list[str]]]:
        """The phones of each unlisted word, and the letters that had to be passed over."""
        if texts and self.guesser:
            for text, guesses in zip(texts, self.guesser().guess(texts), strict=True):
                yield list(guesses[0].phones) if guesses else [], self.guesser().unreadable(text)
        elif texts:
            from seqkit.g2p.letters import stand_in

            known = self.phonology.symbols
            for text in texts:
                parts = [(c, [c] if c in known else list(stand_in(c, known))) for c in _letters(text)]
                yield [part for _, own in parts for part in own], [c for c, own in parts if not own]

    def _listed(self, text: str) -> list[list[str]]:
        found = self.dictionary.find(text)
        if not found and self.english:  # café, naïve
            found = self.dictionary.find("".join(c for c in caseless(text) if not unicodedata.combining(c)))
        if not found and self.english and text.lower().endswith("'s"):
            found = [[*stem, *usage.possessive(stem[-1])] for stem in self.dictionary.find(text[:-2])[:1]]
        return [own for own in found if self.phonology.symbols.keys() >= set(own)]

    def _words(self, paragraph: list[Token], said: dict[str, list[list[str]]]) -> list[Word]:
        kept: list[Token] = []
        for token in paragraph:
            if said[token.text]:
                kept.append(token)
            elif kept:
                kept[-1] = Token(kept[-1].text, max(kept[-1].mark, token.mark))
        words = []
        for at, (text, mark) in enumerate(kept):
            choices, mark = said[text], max(mark, STOP) if at == len(kept) - 1 else mark
            if self.english and len(choices) > 1:
                before = kept[at - 1].text.lower() if at and not kept[at - 1].mark else ""
                after = "" if mark else kept[at + 1].text
                vowel = bool(after) and said[after][0][0][-1].isdigit()
                suited = [own for own in choices if usage.preference(text.lower(), own, before, after.lower(), vowel)]
                choices = suited or choices
            words.append(Word(text, *self.phonology.encode(choices[0]), mark, mark > 0))
        return words


def new_reader(
    texts: Iterable[str], lexicon: AnyPath | None = None, letters: bool = False, english: bool | None = None
) -> Reader:
    """The reader for a voice with these transcripts: by CMUdict, by a `lexicon`, or with `letters` as the phones.

    English numbers and abbreviations are written out under CMUdict, or if `english` is set.
    """
    if lexicon is not None and letters:
        raise InputError("give --lexicon or --letters, not both")
    notice, texts = "", list(texts)
    if lexicon is None and not letters:
        lexicon, licence = cmudict_files()
        notice, english = "\n".join(line for _, line in read_lines(licence)), english is not False
    if lexicon is None:
        words = _running_words(texts, bool(english))
        spellings = [own for word in words if (own := [c for c in _letters(word) if c[0].isalpha()])]
        if not spellings:
            raise InputError("the transcripts hold no letters")
        classes = _function_words(words, bool(english))
        return Reader(learn_phonology(spellings), Dictionary.of([]), None, bool(english), classes)

    from seqkit import g2p

    listed = read_lexicon(lexicon)
    entries = g2p.lexicon_entries(listed)
    counts = Counter(c for word, _ in entries if not english and not word.isalpha() for c in set(word))
    symbols = "".join(sorted(c for c, n in counts.items() if n > _LETTER_SHARE * len(entries) and is_letter(c)))
    words = _running_words(texts, bool(english), symbols)
    splitter = typed_text.Reader(lambda word: listed.find(word) is not None, symbols.__contains__)
    # This stops a lexicon of the wrong language.
    listed.check_coverage(list(word.parts) for word in splitter.words(" ".join(words.elements())))
    model = g2p.train(entries, size=_G2P_SIZE)
    phonology, classes = learn_phonology([phones for _, phones in entries]), _function_words(words, bool(english))
    return Reader(phonology, Dictionary.of(entries), lambda: model, bool(english), classes, symbols, notice)


def _running_words(texts: list[str], is_english: bool, letters: str = "") -> Counter[str]:
    texts = [english.normalize(text) for text in texts] if is_english else texts
    return Counter(token.text.strip("'-") for text in texts for token in tokens(text, letters))


def _function_words(words: Counter[str], is_english: bool) -> dict[str, int]:
    if is_english:
        return usage.FUNCTION_WORDS
    counts, least = Counter(map(caseless, words.elements())), max(5, _FUNCTION_SHARE * words.total())
    return {word: usage.FUNCTION for word in sorted(counts) if counts[word] >= least}


def _letters(word: str) -> list[str]:
    """Hangul's syllables come apart, as there are too many for a voice to have met them all."""
    letters = letters_of(word)
    return [part for c in letters for part in (unicodedata.normalize("NFD", c) if "가" <= c <= "힣" else [c])]
