"""What the synthesiser aims for in each phone: round figures for a man's voice in American English."""

from typing import NamedTuple

Formants = tuple[float, float, float]
Band = tuple[float, float]  # centre and width, in Hz


class Target(NamedTuple):
    """A steady stretch of sound."""

    ms: float
    formants: Formants  # Hz
    voicing: float = 0.0  # amplitude of the glottal source
    damping: float = 1.0  # multiplies the formants' bandwidths
    hiss: float = 0.0  # amplitude of the noise made at a constriction
    band: Band = (4000, 2000)  # where that noise lies


def _vowel(ms: float, *formants: Formants) -> list[Target]:
    return [Target(ms / len(formants), each, voicing=1.0) for each in formants]


def _glide(formants: Formants) -> list[Target]:
    return [Target(75, formants, voicing=0.7)]


def _nasal(formants: Formants) -> list[Target]:
    return [Target(80, formants, voicing=0.55, damping=2.5)]


def _fricative(formants: Formants, hiss: float, band: Band, voiced: bool) -> list[Target]:
    return [Target(75, formants, 0.3, 2.0, hiss / 2, band) if voiced else Target(110, formants, hiss=hiss, band=band)]


def _stop(formants: Formants, band: Band, voiced: bool) -> list[Target]:
    """A closure, then a burst."""
    closure = Target(55, formants, voicing=0.2 * voiced, damping=3.0, band=band)
    return [closure, closure._replace(ms=15 if voiced else 40, hiss=0.2)]


_LIPS, _TEETH, _RIDGE, _PALATE, _VELUM = (
    (250, 900, 2200),
    (300, 1350, 2600),
    (270, 1700, 2700),
    (280, 1950, 2650),
    (260, 1900, 2250),
)

PHONES = {
    "IY": _vowel(130, (280, 2250, 3000)),
    "IH": _vowel(90, (400, 1950, 2550)),
    "EH": _vowel(100, (540, 1800, 2500)),
    "AE": _vowel(140, (680, 1700, 2400)),
    "AA": _vowel(140, (730, 1100, 2450)),
    "AO": _vowel(140, (570, 850, 2400)),
    "AH": _vowel(80, (620, 1220, 2400)),
    "UH": _vowel(90, (450, 1050, 2250)),
    "UW": _vowel(130, (310, 900, 2250)),
    "ER": _vowel(140, (480, 1350, 1700)),
    "AY": _vowel(180, (720, 1200, 2500), (420, 1950, 2550)),
    "EY": _vowel(160, (490, 1850, 2500), (330, 2200, 2750)),
    "OW": _vowel(160, (550, 1000, 2350), (400, 800, 2300)),
    "W": _glide((300, 620, 2200)),
    "Y": _glide((260, 2150, 3050)),
    "R": _glide((330, 1080, 1450)),
    "L": _glide((340, 1050, 2850)),
    "M": _nasal((260, 1000, 2150)),
    "N": _nasal((260, 1550, 2700)),
    "S": _fricative(_RIDGE, 0.35, (5500, 1200), voiced=False),
    "Z": _fricative(_RIDGE, 0.35, (5500, 1200), voiced=True),
    "SH": _fricative(_PALATE, 0.4, (2800, 800), voiced=False),
    "F": _fricative(_LIPS, 0.08, (1800, 4000), voiced=False),
    "V": _fricative(_LIPS, 0.08, (1800, 4000), voiced=True),
    "TH": _fricative(_TEETH, 0.07, (4800, 3500), voiced=False),
    "DH": _fricative(_TEETH, 0.07, (4800, 3500), voiced=True),
    "P": _stop(_LIPS, (900, 1200), voiced=False),
    "B": _stop(_LIPS, (900, 1200), voiced=True),
    "T": _stop(_RIDGE, (4000, 1500), voiced=False),
    "D": _stop(_RIDGE, (4000, 1500), voiced=True),
    "K": _stop(_VELUM, (2000, 500), voiced=False),
    "G": _stop(_VELUM, (2000, 500), voiced=True),
    "SIL": [Target(220, (500, 1500, 2500))],
}
