"""Which words are equal, and what the tokens of sclite's notation stand for."""

import logging
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from seqkit.io.ctm import ALT, ALT_BEGIN, ALT_END
from seqkit.scoring.edit import Ragged
from seqkit.scoring.networks import CLOSE, NO_WORD, OPEN, OPTIONAL, OR
from seqkit.scoring.transcripts import Spellings, respell

log = logging.getLogger(__name__)

_APOSTROPHES = str.maketrans("’‘ʼ´", "''''")
_SENTENCE_MARKS = ("<s>", "</s>")
_MARKS = {ALT_BEGIN: OPEN, ALT: OR, ALT_END: CLOSE, "@": NO_WORD}
_TAGS = re.compile(r"(?<=[^\\]);.*")


class Rules(NamedTuple):
    """How tokens become the units that are compared."""

    characters: bool = False
    ignore_case: bool = False
    exact: bool = False  # keep sentence marks, Unicode forms and kinds of apostrophe apart
    marked: bool = False  # read sclite's notation
    optional: bool = False  # a word in brackets may be left out

    def plain(self, text: str) -> str:
        text = text.casefold() if self.ignore_case else text
        return text if self.exact or text.isascii() else unicodedata.normalize("NFC", text).translate(_APOSTROPHES)

    def fitted(self, sides: list[Ragged], words: Spellings) -> "Rules":
        """These rules, but ignoring case if only one of references and hypotheses is written in capitals."""
        if self.exact or self.ignore_case or {_in_capitals(side, words) for side in sides} != {True, False}:
            return self
        log.info("only one side is written in capitals, so case is ignored")
        return self._replace(ignore_case=True)

    def applied(self, sides: list[Ragged], words: Spellings) -> tuple[list[Ragged], Spellings]:
        """The sides numbered anew, so that the units that count as equal have one number."""
        changes = self.characters or self.marked or self.optional or self.plain(words.text) != words.text
        if changes or any(mark in words.text for mark in _SENTENCE_MARKS):
            return respell(sides, words, self.units)
        return sides, words

    def units(self, word: str) -> Sequence[str | int]:
        """What stands for a token: spellings, and the marks of `networks`."""
        if self.marked:
            if word in _MARKS:
                return (_MARKS[word],)
            if ";" in word:
                word = _TAGS.sub("", word).replace("\\;", ";")
            word = word.removesuffix("*") or word  # it marks a mispronunciation
        if word in _SENTENCE_MARKS and not self.exact:
            return ()
        optional = self.optional and in_brackets(word)
        word = self.plain(word[1:-1] if optional else word)
        units = word if self.characters else (word,)
        return [item for unit in units for item in (OPTIONAL, unit)] if optional else units


def in_brackets(word: str) -> bool:
    return len(word) > 2 and word[0] == "(" and word[-1] == ")"


def _in_capitals(side: Ragged, vocabulary: Spellings) -> bool | None:
    """Whether words from all over this side are in capitals; None if they are mixed, or their script has none."""
    rows = range(0, len(side.start), len(side.start) // 30 + 1)
    words = [word for row in rows for word in vocabulary.spell(side.row(row)[:100]) if word[0] not in "<["]
    upper, lower = sum(map(str.isupper, words)), sum(word != word.upper() for word in words)
    return True if upper > 20 * lower else False if lower > upper else None


def fragment_pairs(words: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The reference and hypothesis words that match because one is a fragment: `fi-` or `-sh` of `fish`.

    Where both are fragments, the reference's must be part of the other. `-x-` counts as an ending.
    """
    endings = {word[1:]: index for index, word in enumerate(words) if len(word) > 1 and word[0] == "-"}
    beginnings = {word[:-1]: index for index, word in enumerate(words) if word[0] != "-" and word[-1] == "-"}
    fragments = {*endings.values(), *beginnings.values()}
    for index, word in enumerate(words if fragments else ()):
        for cut in range(len(word)):
            for fragment in (beginnings.get(word[: cut + 1]), endings.get(word[cut:])):
                if fragment is not None:
                    yield fragment, index
                    if index not in fragments:
                        yield index, fragment
