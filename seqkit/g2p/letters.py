"""The letters of a word, in any script."""

import re
import unicodedata
from collections.abc import Container, Sequence

from seqkit.corpus.lexicon import APOSTROPHES

_HANGUL = re.compile("[\uac00-\ud7a3]+")
_CASED_SHARE = 0.05  # ordinary spelling has a few words such as McCoy and iPod


def case_matters(words: Sequence[str]) -> bool:
    """Whether capitals are letters of their own, as in Buckwalter's Arabic. They then turn up inside many words."""
    mixed = sum(not (word.islower() or word.isupper() or word.istitle()) and word.lower() != word for word in words)
    return mixed > max(2, _CASED_SHARE * len(words))


def spell(word: str, cased: bool) -> str:
    """`word` with one code point for each letter, however it was typed. Hangul syllables come apart into letters."""
    if not cased:
        word = word.lower()
    if word.isascii():
        return word
    word = unicodedata.normalize("NFC", APOSTROPHES.sub("'", word))
    return _HANGUL.sub(lambda syllables: unicodedata.normalize("NFD", syllables[0]), word)


def stand_in(letter: str, known: Container[str]) -> str:
    """The known letters that come closest to one that is not: e for é, ss for ß, fi for ﬁ, or none."""
    for form in (letter, letter.casefold(), letter.upper()):
        if parts := [part for part in unicodedata.normalize("NFKD", form) if part in known]:
            return "".join(parts)
    return ""
