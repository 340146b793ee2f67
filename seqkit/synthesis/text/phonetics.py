"""What the names of phones tell: their stress, their classes, and where syllables part."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

from seqkit.corpus.phone_marks import is_vowel

SILENCE = "sil"

_IPA_STRESS = {"ˈ": 1, "ˌ": 2}
_NUMBERED = re.compile(r"(.*\D)([0-9])")
_RARE_ONSET = 0.0005  # of words: such clusters come from foreign names

_ARPABET = dict(
    pair.split(":")
    for pair in "AA:ɑ AE:æ AH:ʌ AO:ɔ AW:aʊ AX:ə AY:aɪ EH:ɛ ER:ɝ EY:eɪ IH:ɪ IY:i OW:oʊ OY:ɔɪ UH:ʊ UW:u B:b CH:tʃ D:d "  # noqa: SIM905
    "DH:ð F:f G:g HH:h JH:dʒ K:k L:l M:m N:n NG:ŋ P:p R:ɹ S:s SH:ʃ T:t TH:θ V:v W:w Y:j Z:z ZH:ʒ".split()
)
# Each class by the IPA letters with which its phones begin.
_VOWELS = {"front": "iyɪʏeøɛœæ", "central": "ɨʉɘɵəɜɞɐʌaɝɚ", "back": "ɯuʊɤoɔɑɒ"}
_VOWELS |= {"high": "iyɪʏɨʉɯuʊ", "mid": "eøɛœɘɵəɜɞʌɝɚɤoɔ", "low": "æɐaɑɒ", "rounded": "yʏøœʉɵɞuʊoɔɒ", "lax": "ɪʏɛæʌəʊɐ"}
_MANNERS = {"stop": "pbtdʈɖcɟkgɡqɢʔ", "nasal": "mɱnɳɲŋɴ", "fricative": "ɸβfvθðszʃʒʂʐɕʑçʝxɣχʁħʕhɦ"}
_MANNERS |= {"liquid": "lɫɭʎrɾɽʀɹɻ", "glide": "jwɥʋɰ"}
_PLACES = {"labial": "pbmɱɸβfvwʋ", "dental": "θð", "alveolar": "tdnszlɫrɾɹ", "palatal": "ʃʒʂʐɕʑçʝʈɖɳɭɽɻcɟɲʎjɥ"}
_PLACES |= {"velar": "kgɡŋxɣɰqɢɴχʁʀ", "glottal": "ʔħʕhɦ"}
_OTHERS = {"sibilant": "szʃʒʂʐɕʑ", "voiceless": "ptʈckqʔɸfθsʃʂɕçxχħh", "rhotic": "rɾɽʀɹɻɝɚ", "lateral": "lɫɭʎ"}


@dataclass(frozen=True)
class Phonology:
    phones: list[str]  # without stress; the first is silence
    vowels: list[int]
    onsets: list[list[int]]  # the clusters of two or more consonants that may begin a syllable
    symbols: dict[str, list[int]]  # each as the lexicon has it: its phone, or -1 for a bare mark, and its stress

    def encode(self, symbols: Iterable[str]) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The phones, and the stress of each. IPA's mark at the start of a syllable goes to its vowel."""
        phones, stresses, pending = [], [], 0
        for phone, stress in map(self.symbols.__getitem__, symbols):
            pending = stress or pending
            if phone >= 0:
                phones.append(phone)
                stresses.append(pending if phone in self._vowels else 0)
                pending -= stresses[-1]
        return tuple(phones), tuple(stresses)

    def syllables(self, phones: Sequence[int]) -> list[range]:
        """The places of each syllable's phones. A syllable takes the longest onset with which words can begin."""
        starts = [0]
        for before, nucleus in pairwise(at for at, phone in enumerate(phones) if phone in self._vowels):
            start = before + 1
            while start < nucleus - 1 and tuple(phones[start:nucleus]) not in self._onsets:
                start += 1
            starts.append(start)
        return [range(*span) for span in pairwise([*starts, len(phones)])]

    def classes(self) -> dict[str, set[int]]:
        """Natural classes. Those beyond vowels and consonants need ARPAbet, IPA, or letters that resemble it."""
        ipa = dict(enumerate(_as_ipa(self.phones)))
        vowels, consonants = self._vowels, set(range(1, len(ipa))) - self._vowels

        def starting(table: dict[str, str], among: set[int], at: int = 0) -> dict[str, set[int]]:
            return {name: {phone for phone in among if ipa[phone][at] in own} for name, own in table.items()}

        shapes, manners = starting(_VOWELS, vowels), starting(_MANNERS, consonants)
        # An affricate has the place of its release, and a diphthong meets the next phone with its end.
        places, ends = starting(_PLACES, consonants, -1), starting(_VOWELS, vowels, -1)
        found = {"vowel": vowels, "consonant": consonants} | shapes | manners | places
        found |= starting(_OTHERS, vowels | consonants, -1) | {f"ending {name}": ends[name] for name in ends}
        found["diphthong"] = {phone for phone in vowels if len(ipa[phone]) > 1}
        found["affricate"] = manners["stop"] & found["sibilant"]
        found["obstruent"] = manners["stop"] | manners["fricative"]
        found["approximant"] = manners["liquid"] | manners["glide"]
        found["sonorant consonant"] = found["approximant"] | manners["nasal"]
        found["sonorant"] = found["sonorant consonant"] | vowels
        found["voiceless or silent"] = found["voiceless"] | {0}
        found["closure"] = manners["stop"] | manners["nasal"]
        for name in ("stop", "fricative", "obstruent"):
            found[f"voiced {name}"] = found[name] - found["voiceless"]
            found[f"voiceless {name}"] = found[name] & found["voiceless"]
            found |= {f"{place} {name}": found[name] & places[place] for place in places}
        return found

    @cached_property
    def _vowels(self) -> set[int]:
        return set(self.vowels)

    @cached_property
    def _onsets(self) -> set[tuple[int, ...]]:
        return set(map(tuple, self.onsets))


def learn_phonology(pronunciations: Sequence[Sequence[str]]) -> Phonology:
    """From a lexicon's pronunciations. A final digit is stress or tone, where the phone also comes with another."""
    listed = sorted({symbol for symbols in pronunciations for symbol in symbols})
    numbered = {symbol: match for symbol in listed if (match := _NUMBERED.fullmatch(symbol))}
    forms = Counter(match[1] for match in numbered.values())
    parsed, nuclei = {}, set()
    for symbol in listed:
        if (match := numbered.get(symbol)) and (forms[match[1]] > 1 or match[1] in _ARPABET):
            parsed[symbol] = "AX" if symbol == "AH0" else match[1], int(match[2])  # a schwa, whatever CMUdict calls it
            nuclei.add(parsed[symbol][0])
        else:
            parsed[symbol] = symbol.strip("ˈˌ."), max(_IPA_STRESS.get(letter, 0) for letter in symbol)
    phones = [SILENCE, *sorted({name for name, _ in parsed.values()} - {"", SILENCE})]
    nuclei |= {phone for phone, ipa in zip(phones, _as_ipa(phones), strict=True) if is_vowel(ipa) or _has_vowel(phone)}
    vowels = [number for number, phone in enumerate(phones) if phone in nuclei]
    symbols = {symbol: [phones.index(name) if name else -1, stress] for symbol, (name, stress) in parsed.items()}

    consonants = {symbol for symbol, (phone, _) in symbols.items() if phone not in vowels}
    openings = Counter(tuple(takewhile(consonants.__contains__, said)) for said in pronunciations)
    common = [opening for opening, count in openings.items() if count >= _RARE_ONSET * len(pronunciations)]
    onsets = {tuple(symbols[symbol][0] for symbol in opening if symbols[symbol][0] >= 0) for opening in common}
    return Phonology(phones, vowels, sorted(list(onset) for onset in onsets if len(onset) > 1), symbols)


def _as_ipa(phones: list[str]) -> list[str]:
    """The letters of each phone, without diacritics."""
    is_arpabet = sum(phone.upper() in _ARPABET and len(phone) > 1 for phone in phones) >= min(5, len(phones) / 3)
    spelled = [_ARPABET.get(phone.upper(), phone) if is_arpabet else phone for phone in phones]
    bases = [unicodedata.normalize("NFD", phone.lower()) if phone != "ç" else phone for phone in spelled]
    return ["".join(c for c in base if unicodedata.category(c) not in ("Mn", "Lm")) or base for base in bases]


def _has_vowel(letters: str) -> bool:
    """For scripts whose vowels Unicode names as such, and for syllabaries."""
    names = " ".join(unicodedata.name(letter, "") for letter in letters)
    return bool(re.search("VOWEL|JUNGSEONG|SYLLAB|HIRAGANA|KATAKANA", names))
