"""From text as people type it to words: capitals, punctuation, hyphens, notes, and scripts without spaces."""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seqkit.corpus.lexicon import APOSTROPHES, MARKER, Lexicon
from seqkit.corpus.lexicon_text import SENTENCE_MARKS

NOISE = "<UNK>"  # the spelling of whatever matches any sound

_NOTE = re.compile(r"(?<![A-Za-z])(\[[^][]{0,300}]|<[^<>]{0,300}>|\{[^{}]{0,300}}|\(\([^()]{0,300}\)\))")
_ASIDE = re.compile(r"\W*?(\(\w+\)|\*\w+\*)\W*")  # (laughs) is a note, and (sic) may be read out
_SPEAKER = re.compile(r"^(\w[\w.]{0,20}(?: \w{1,20})?):\s", re.MULTILINE)
_HYPHENS = "-‐‑–_=+·"  # inside a word, they part what one interval shows
_SPOKEN_SIGNS = "&%+=§@€$£°"
_UNSPACED = re.compile("[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff]")
_IDEOGRAPH = re.compile("([\u3400-\u9fff\uf900-\ufaff])")
_INVISIBLE = re.compile("[\u00ad\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_LONGEST = 200  # characters; a longer token without spaces is no word


class Word(NamedTuple):
    label: str  # as typed, without the punctuation round it
    parts: tuple[str, ...]  # the spellings that are said, one after another
    may_be_noise: bool = False


class Reader:
    """Parts text into words. `knows` says whether a spelling is listed, and `is_letter` whether a mark is a letter."""

    def __init__(self, knows: Callable[[str], bool] | None, is_letter: Callable[[str], bool]) -> None:
        self._knows, self._has_lexicon = knows or (lambda word: False), knows is not None
        self._is_letter = functools.cache(lambda c: unicodedata.category(c)[0] in "LMN" or is_letter(c))
        self._token = functools.cache(self._token_words)

    def words(self, text: str) -> list[Word]:
        text = text.replace("\u200b", " ")
        if not self._is_letter(":"):
            turns = Counter(_SPEAKER.findall(text))  # a name that opens several lines says who speaks
            text = _SPEAKER.sub(lambda turn: "" if turns[turn[1]] > 1 else turn[0], text)
        if not self._has_lexicon:  # there an apostrophe is a letter, and only a pair of curly ones is not
            text = re.sub(r"(?<!\w)‘([^‘\n]{1,500}?)’(?!\w)", r"“\1”", text)
        found = []
        for i, piece in enumerate(_NOTE.split(text)):  # every second piece is a note
            if i % 2 and not self._is_letter(piece[0]):
                note = " ".join(piece.split())
                if note not in SENTENCE_MARKS:
                    found.append(Word(note, (note if self._knows(note) else NOISE,)))
            else:
                found += [word for token in piece.split() for word in self._token(token)]
        return found

    def _token_words(self, token: str) -> list[Word]:
        letters = [i for i, character in enumerate(token) if self._is_letter(character)]
        if not any(token[i].isalnum() for i in letters):
            sign = token if self._knows(token) else token.strip(".,;:!?")
            return [Word(sign, (sign,))] if sign and (self._knows(sign) or sign in _SPOKEN_SIGNS) else []
        start, stop = letters[0], letters[-1] + 1
        for label in _readings(token, start, stop):
            if self._knows(spelling := _INVISIBLE.sub("", label)):
                aside = _ASIDE.fullmatch(token)
                return [Word(aside[1] if aside else label, (spelling,), bool(aside))]
        core = token[start:stop]
        if pieces := self._split(core, lambda marks: marks[0] not in _HYPHENS + "'" or marks[:2] == "--"):
            return [word for piece in pieces for word in self._token(piece)]
        if _UNSPACED.search(core):
            return [Word(piece, (piece,)) for piece in self._segmented(core)]
        aside = _ASIDE.fullmatch(token)
        return [Word(aside[1] if aside else core, self._parts(_INVISIBLE.sub("", core)), bool(aside))]

    def _split(self, core: str, parts_words: Callable[[str], bool]) -> list[str]:
        """The pieces between such runs of marks as `parts_words` picks, or nothing if there is no such run."""
        shape = "".join("a" if self._is_letter(c) or unicodedata.category(c) == "Cf" else "-" for c in core)
        edges = [0]
        for run in re.finditer("-+", shape):
            number = re.fullmatch(r"\d[.,:]\d", core[run.start() - 1 : run.end() + 1])
            if not number and parts_words(APOSTROPHES.sub("'", core[run.start() : run.end()])):
                edges += run.span()
        return [core[a:b] for a, b in zip(edges[::2], [*edges[1::2], len(core)], strict=True)] if edges[1:] else []

    def _parts(self, core: str) -> tuple[str, ...]:
        if len(core) > _LONGEST:
            return (NOISE,)
        if pieces := self._split(core, lambda marks: marks != "'"):
            if self._knows(joined := "".join(pieces)):
                return (joined,)
            return tuple(part for piece in pieces for word in self._token(piece) for part in word.parts) or (NOISE,)
        if (mark := APOSTROPHES.search(core.replace("'", "’"))) and not self._is_letter(core[mark.start()]):
            if self._knows(bare := core[: mark.start()] + core[mark.end() :]):
                return (bare,)
            for at in mark.span()[::-1]:  # l'homme, and then dog's
                if self._knows(core[:at]) and self._knows(core[at:]):
                    return core[:at], core[at:]
        return (core,)

    def _segmented(self, text: str) -> list[str]:
        """The fewest listed words that spell `text`, with the fewest characters left over."""
        if not self._has_lexicon:
            return [piece for piece in _IDEOGRAPH.split(text) if piece]
        best = [(0, 0, False)]  # for each prefix: the cost, where its last piece starts, and whether that is listed
        for stop in range(1, len(text) + 1):
            listed = [(best[i][0] + 1, i, True) for i in range(max(stop - 20, 0), stop) if self._knows(text[i:stop])]
            cost, start, was_listed = best[-1]
            best.append(min([*listed, (cost + 10, stop - 1 if was_listed else start, False)]))
        edges = [len(text)]
        while edges[-1]:
            edges.append(best[edges[-1]][1])
        return [text[start:stop] for stop, start in pairwise(edges)][::-1]


def _readings(token: str, start: int, stop: int) -> list[str]:
    """What to look up for a token whose letters are start:stop. 'em is not em, but `no.` is rather `no`."""
    before, after = (APOSTROPHES.sub("'", marks) for marks in (token[:start][-1:], token[stop:][:1]))
    wide = start - (before in ("'", "-")), stop + (after in ("'", "-"))
    spans = [wide, (wide[0], stop), (start, wide[1]), (start, stop), (start, stop + 1)]
    if before == after == "'":  # quoted
        spans = [wide, (start, stop), *spans]
    trimmed = [token[a:b] for a, b in dict.fromkeys(spans)]
    return [token, *trimmed] if MARKER.fullmatch(token) else [*trimmed, token]


def sounds_in(lexicon: Lexicon, mark: str) -> bool:
    """Whether the lexicon uses a punctuation mark as a letter, as for a glottal stop, and not as English does in it's.

    It does if the mark has phones of its own, or if words sound different with and without it.
    """
    kinds = APOSTROPHES.pattern[1:-1] + "'" if mark == "'" or APOSTROPHES.match(mark) else re.escape(mark)
    pattern = re.compile(f"[{kinds}]")
    marked = [i for i, word in enumerate(lexicon.words) if pattern.search(word) and not MARKER.fullmatch(word)]
    marked = [i for i in marked if re.search(r"\w", lexicon.words[i])]
    if len(marked) < (5 if mark in '.,;-"()' else 1):  # these need more proof than Mr. and e-mail
        return False
    word_of_phone = np.repeat(np.arange(len(lexicon.words)), np.diff(lexicon.first_phone[lexicon.first_pron]))
    in_marked = np.isin(word_of_phone, marked)
    uses, marked_uses = (np.bincount(lexicon.pron_phones, w, len(lexicon.phones)) for w in (None, in_marked))
    with_own = word_of_phone[in_marked & (marked_uses > 0.6 * uses)[lexicon.pron_phones]]
    if len(np.unique(with_own)) >= 0.8 * len(marked):
        return True
    pairs = [(i, lexicon.find(pattern.sub("", lexicon.words[i]))) for i in marked[:: -(-len(marked) // 500)]]
    differ = [
        all(said not in lexicon.pronunciations(bare) for said in lexicon.pronunciations(i))
        for i, bare in pairs
        if bare is not None
    ]
    return mark not in ".,-" and bool(differ) and sum(differ) > 0.8 * len(differ)
