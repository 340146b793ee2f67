"""Cuts prose into words, each with the punctuation that follows it, and gathers words into sentences."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from seqkit.corpus.lexicon import APOSTROPHES

MARKS = ("nothing", "comma", "stop", "exclamation", "question")
COMMA, STOP = 1, 2
MAX_WORDS = 40  # in a sentence; a longer one is cut

_MARKS = (",;:—–―()[]{}…、，；：،؛（）", ".。।॥۔։።｡．", "!！", "?？؟")
_MARK_OF = {character: mark for mark, characters in enumerate(_MARKS, 1) for character in characters}


class Token(NamedTuple):
    text: str
    mark: int  # the strongest punctuation after it, as an index of MARKS


def tokens(text: str, letters: str = "") -> list[Token]:
    """The words of `text`. Any other symbol but punctuation is a word of its own, unless it is one of `letters`."""
    text = re.sub(r"--+|(?<!\S)-(?!\S)|(?<!\.)\.\.\.++(?= *[a-z])", "—", APOSTROPHES.sub("'", text).replace("‐", "-"))
    text = re.sub(r"(?<=\w)[.:](?=[a-z\d])", " ", text)  # inside a name such as notes.txt
    found: list[Token] = []
    for piece in text.translate({ord(c): _stand_in(c) for c in set(text).difference(letters)}).split():
        if piece in _MARK_OF:
            if found:
                found[-1] = Token(found[-1].text, max(found[-1].mark, _MARK_OF[piece]))
        elif piece.strip("'-"):
            found.append(Token(piece, 0))
    return found


def _stand_in(character: str) -> str:
    category = unicodedata.category(character)
    if category[0] in "LMN" or character in "'-":
        return character
    if character in _MARK_OF or category[0] == "S":
        return f" {character} "
    return "" if category == "Cf" and character != "\u200b" else " "  # soft hyphens and joiners part nothing


def is_letter(character: str) -> bool:
    """Whether a lexicon may use it as a letter, as Buckwalter's Arabic does $ and >."""
    return character not in _MARK_OF


def sentence_spans(marks: Sequence[int], may_open: Sequence[bool]) -> Iterator[slice]:
    """The sentences among words with these marks. A long one is cut at a comma, or before a word that may open one."""
    start = 0
    while start < len(marks):
        ends = range(start + 1, min(start + MAX_WORDS, len(marks)) + 1)
        end = next((end for end in ends if marks[end - 1] >= STOP or end == len(marks)), None)
        if end is None:
            end = max(ends[MAX_WORDS // 4 :], key=lambda end: (marks[end - 1], may_open[end], end))
        yield slice(start, end)
        start = end
