"""The context of each phone in its syllable, word, phrase and sentence, and the questions that trees ask of it.

The features follow those of HTS (Tokuda, Zen and Black, 2002), less the ones that need a tagger. Counts and places
start at 1, and 0 stands for what is absent: the syllable of a silence, or the word before the first.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.tree import Questions
from seqkit.synthesis.text.reader import Reader, Word
from seqkit.synthesis.text.tokens import MARKS
from seqkit.synthesis.text.usage import CLASSES, CONTENT

VALUES = 64  # every feature but a phone is below this
_MOST = 20  # larger counts are not told apart

_PHONES = ("phone", "previous phone", "next phone", "second previous phone", "second next phone")
_OF_PHONE = ("phone in syllable", "phones left in syllable", "phone in word", "phones left in word", "syllable part")
_OF_SYLLABLE = (
    *("stress", "accent", "phones in syllable", "vowel", "syllable in word", "syllables left in word"),
    *("syllable in phrase", "syllables left in phrase", "accents before", "accents after"),
    *("syllables since accent", "syllables until accent"),
)
_OF_WORD = (
    *("word class", "syllables in word", "word in phrase", "words left in phrase"),
    *("syllables in phrase", "phrase in sentence", "phrases left in sentence", "mark"),
)
_NEAR_SYLLABLE, _NEAR_WORD = 3, 2  # so many of the first features of each are also given for the neighbours
FEATURES = (
    *_PHONES,
    *_OF_PHONE,
    *_OF_SYLLABLE,
    *(f"{side} {name}" for side in ("previous", "next") for name in _OF_SYLLABLE[:_NEAR_SYLLABLE]),
    *_OF_WORD,
    *(f"{side} {name}" for side in ("previous", "next") for name in _OF_WORD[:_NEAR_WORD]),
)
_NAMED = {
    "syllable part": ("none", "onset", "nucleus", "coda"),
    "stress": ("none", *map(str, range(10))),  # or tone
    "accent": ("none", "no", "yes"),
    "word class": CLASSES,
    "mark": ("none", *MARKS),
}


class _Syllable(NamedTuple):
    word: int  # in its phrase
    place: int  # in its word, from 0
    places: range  # of its phones in the word
    stress: int
    accent: bool  # the main stress of a content word


def contexts(reader: Reader, words: Sequence[Word]) -> np.ndarray:
    """(phones, len(FEATURES)) int32 for one or more words, with a silence at each end and after each `pause`."""
    phrases = list(_phrases(words))
    rows: list[tuple[int, ...]] = []  # the phone, the number of its syllable and word, and its own features
    syllable_rows: list[tuple[int, ...]] = [(0,) * len(_OF_SYLLABLE)]
    word_rows: list[tuple[int, ...]] = [(0,) * len(_OF_WORD)]

    def add_silence() -> None:  # it takes the numbers of what came before it
        rows.append((0, len(syllable_rows) - 1, len(word_rows) - 1, *(0,) * len(_OF_PHONE)))

    add_silence()
    for number, phrase in enumerate(phrases):
        syllables = _syllables(reader, phrase)
        sizes = np.bincount([syllable.word for syllable in syllables]).tolist()
        for at, syllable in enumerate(syllables):
            word, places = phrase[syllable.word], syllable.places
            nucleus = next((n for n in places if word.phones[n] in reader.phonology.vowels), places[0])
            for n in places:
                own = (*_place(n - places[0], len(places)), *_place(n, len(word.phones)), 2 + _sign(n - nucleus))
                rows.append((word.phones[n], len(syllable_rows), len(word_rows) + syllable.word, *own))
            syllable_rows.append(
                (
                    *(1 + syllable.stress, 1 + syllable.accent, len(places), word.phones[nucleus]),
                    *_place(syllable.place, sizes[syllable.word]),
                    *_place(at, len(syllables)),
                    *_accents(syllables, at),
                )
            )
        of_phrase = (len(syllables), *_place(number, len(phrases)), 1 + phrase[-1].mark)
        for at, word in enumerate(phrase):
            word_rows.append((reader.word_class(word), sizes[at], *_place(at, len(phrase)), *of_phrase))
        if phrase[-1].pause or number == len(phrases) - 1:
            add_silence()
    return _join(np.array(rows), np.array([*syllable_rows, syllable_rows[0]]), np.array([*word_rows, word_rows[0]]))


def _phrases(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    start = 0
    for end, word in enumerate(words, 1):
        if word.pause or word.mark or end == len(words):
            yield words[start:end]
            start = end


def _syllables(reader: Reader, phrase: Sequence[Word]) -> list[_Syllable]:
    found = []
    for number, word in enumerate(phrase):
        for place, places in enumerate(reader.phonology.syllables(word.phones)):
            stress = max(word.stress[places.start : places.stop])
            found.append(_Syllable(number, place, places, stress, stress == 1 and reader.word_class(word) == CONTENT))
    return found


def _place(index: int, count: int) -> tuple[int, int]:
    """From the start and from the end."""
    return index + 1, count - index


def _sign(value: int) -> int:
    return (value > 0) - (value < 0)


def _accents(syllables: list[_Syllable], at: int) -> tuple[int, ...]:
    """One more than the accents near by on each side, and the distance to the nearest."""
    before = [step for step in range(1, min(at, _MOST) + 1) if syllables[at - step].accent]
    after = [step for step, syllable in enumerate(syllables[at + 1 : at + 1 + _MOST], 1) if syllable.accent]
    return 1 + len(before), 1 + len(after), min(before, default=0), min(after, default=0)


def _join(rows: np.ndarray, syllables: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Give each phone the features of its syllable and word. Their tables begin and end with a row of zeros."""
    spoken, padded = rows[:, 0] > 0, np.pad(rows[:, 0], 2)
    columns = [np.stack([padded[2 + step :][: len(rows)] for step in (0, -1, 1, -2, 2)], axis=1), rows[:, 3:]]
    for table, number, near in ((syllables, rows[:, 1], _NEAR_SYLLABLE), (words, rows[:, 2], _NEAR_WORD)):
        columns += [table[number * spoken], table[number - spoken, :near], table[number + 1, :near]]
    joined = np.concatenate(columns, axis=1, dtype=np.int32)
    joined[:, FEATURES.index("mark")] = words[rows[:, 2], _OF_WORD.index("mark")]  # it sets the length of a pause
    return np.where([_is_phone(name) for name in FEATURES], joined, joined.clip(max=_MOST))


def _is_phone(feature: str) -> bool:
    return feature in _PHONES or feature == "vowel"


def questions(reader: Reader, phone_sets: np.ndarray | None = None) -> tuple[Questions, list[str]]:
    """The built-in questions and their names. `phone_sets`, (sets, phones) bool, adds classes found from data."""
    phones = reader.phones
    classes = {name: {phone} for phone, name in enumerate(phones)} | reader.phonology.classes()
    for row in () if phone_sets is None else phone_sets:
        members = np.flatnonzero(row).tolist()
        classes[f"one of {' '.join(phones[phone] for phone in members)}"] = set(members)
    asked: list[tuple[int, str, set[int]]] = []
    for column, feature in enumerate(FEATURES):
        names = _NAMED.get(feature.removeprefix("previous ").removeprefix("next "))
        if feature == "vowel":
            sets = {name: members.intersection(reader.phonology.vowels) for name, members in classes.items()}
        elif _is_phone(feature):
            sets = classes
        elif names:
            sets = {name: {value} for value, name in enumerate(names)}
        else:
            sets = {str(value): {value} for value in range(4)}
            sets |= {f"at most {most}": set(range(1, most + 1)) for most in (2, 3, 4, 5, 6, 8, 10, 13, 16)}
        asked += [(column, f"{feature} is {name}", members) for name, members in sets.items()]
    return gather(asked, len(phones))


def gather(asked: list[tuple[int, str, set[int]]], phones: int) -> tuple[Questions, list[str]]:
    """Questions from their column, name and values, in the order of columns. Empty ones and repeats are dropped."""
    distinct: dict[tuple[int, frozenset[int]], str] = {}
    for column, name, values in asked:
        if values:
            distinct.setdefault((column, frozenset(values)), name)
    members = np.zeros((len(distinct), max(VALUES, phones)), bool)
    for row, (_, chosen) in zip(members, distinct, strict=True):
        row[list(chosen)] = True
    return Questions(np.array([column for column, _ in distinct], np.int32), members), list(distinct.values())
