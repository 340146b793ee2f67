"""Letters as phones, and the marks of tone and stress that phones may differ by and still share a model."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

_VOWELS = "aeiouyæøœɐɑɒɔəɘɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏıαεηιουωаеиоуыэюяіє"
# Digits and Chao's letters, with X-SAMPA's and GlobalPhone's ways of attaching them; then the marks of stress.
_MARKS = re.compile(r"""(_T?)?[0-9⁰¹²³⁴-⁹₀-₉]+$|_[TBHMLRF]$|[˥-˩꜀-ꜟ↗↘ˈˌ]|^['"%](?=\w)""")
# Grave, acute, circumflex, macron, double acute, caron, double grave and the contours. On consonants they are no tones.
_TONES = re.compile("[\u0300-\u0302\u0304\u030b\u030c\u030f\u1dc4-\u1dc9]")
_LONE_MARK = re.compile("[˥-˩꜀-ꜟ↗↘ˈˌ]+")
_MOST_VARIANTS = 16  # a base with more is no phone, but the start of numbered names such as p1 to p40


def shared_phones(phones: Iterable[str]) -> dict[str, str]:
    """Each phone without its tone and stress."""
    bases = {phone: _without_marks(phone) for phone in phones}
    variants = Counter(bases.values())
    numbered = {base for base, count in variants.items() if count > _MOST_VARIANTS and 2 * count > len(bases)}
    return {phone: phone if base in numbered else base for phone, base in bases.items()}


def _without_marks(phone: str) -> str:
    base = unicodedata.normalize("NFD", _MARKS.sub("", phone) or phone)
    if any(letter in _VOWELS or letter == "\u0329" for letter in base.lower()):  # or marked as syllabic
        base = _TONES.sub("", base)
    return unicodedata.normalize("NFC", base)


def attach_marks(phones: list[str]) -> list[str]:
    """Join a mark that stands alone, and so takes no time, to its phone: stress to the next and tone to the last."""
    joined: list[str] = []
    waiting = ""
    for phone in phones:
        if not _LONE_MARK.fullmatch(phone):
            joined.append(waiting + phone)
            waiting = ""
        elif joined and phone[0] not in "ˈˌ":
            joined[-1] += phone
        else:
            waiting += phone
    return joined or phones


def letters_of(word: str) -> list[str]:
    """The grapheme clusters of a word, in lower case: each letter with the marks and tone digits that go with it."""
    letters: list[str] = []
    for character in unicodedata.normalize("NFC", word.lower()):
        after_vowel = bool(letters) and _without_marks(letters[-1]) in _VOWELS
        kind = unicodedata.category(character)
        if letters and (kind[0] == "M" or kind == "No" or (character in "012345" and after_vowel)):
            letters[-1] += character
        elif kind != "Cf":
            letters.append(character)
    return attach_marks(letters)


def is_vowel(phone: str) -> bool:
    """A guess from its first letter, which serves for IPA, ARPAbet, and the Latin, Greek and Cyrillic alphabets."""
    return unicodedata.normalize("NFD", _without_marks(phone).lower())[0] in _VOWELS + "@"


def is_sibilant(phone: str) -> bool:
    """Likewise a guess."""
    return unicodedata.normalize("NFD", phone.lower()).startswith(
        (*"szʃʒɕʑʂʐσςζсзшжцчщß", "ch", "jh", "ts", "tʃ", "dʒ")
    )
