"""The demo's words and grammar. A word's class settles which classes may follow, so a bigram describes it exactly."""

import math
from collections.abc import Iterator

import numpy as np

START, END = "<s>", "</s>"

CLASSES = {
    "please": {"PLEASE": "P L IY Z"},
    "verb": {"MOVE": "M UW V", "SHOW": "SH OW", "SEND": "S EH N D", "PUSH": "P UH SH", "TURN": "T ER N"},
    "article": {"THE": "DH AH | DH IY", "MY": "M AY", "THAT": "DH AE T"},
    "size": {"BIG": "B IH G", "SMALL": "S M AO L", "THIN": "TH IH N"},
    "colour": {"RED": "R EH D", "GREEN": "G R IY N", "BLUE": "B L UW", "YELLOW": "Y EH L OW", "GREY": "G R EY"},
    "thing": {
        "BOX": "B AA K S",
        "BALL": "B AO L",
        "BOOK": "B UH K",
        "SHIP": "SH IH P",
        "SHEEP": "SH IY P",
        "VAN": "V AE N",
        "CAR": "K AA R",
    },
    "way": {"LEFT": "L EH F T", "RIGHT": "R AY T", "UP": "AH P", "AWAY": "AH W EY"},
    "call": {"CALL": "K AO L", "PHONE": "F OW N"},
    "digit": {
        "ZERO": "Z IH R OW | Z IY R OW",
        "ONE": "W AH N",
        "TWO": "T UW",
        "THREE": "TH R IY",
        "FOUR": "F AO R",
        "FIVE": "F AY V",
        "SIX": "S IH K S",
        "SEVEN": "S EH V AH N",
        "EIGHT": "EY T",
        "NINE": "N AY N",
    },
}

FOLLOWERS = {
    START: {"please": 0.2, "verb": 0.55, "call": 0.25},
    "please": {"verb": 0.7, "call": 0.3},
    "verb": {"article": 1.0},
    "article": {"size": 0.4, "colour": 0.4, "thing": 0.2},
    "size": {"colour": 0.6, "thing": 0.4},
    "colour": {"thing": 1.0},
    "thing": {"way": 0.7, END: 0.3},
    "way": {END: 1.0},
    "call": {"digit": 1.0},
    "digit": {"digit": 0.72, END: 0.28},
}

PRONUNCIATIONS = {
    word: [way.split() for way in ways.split("|")] for words in CLASSES.values() for word, ways in words.items()
}

_MEMBERS = {START: [START], END: [END]} | {name: list(words) for name, words in CLASSES.items()}
_UNGRAMMATICAL = 0.01  # the probability that the language model leaves for other words


def sentence(rng: np.random.Generator) -> list[str]:
    words, state = [], START
    while (state := rng.choice(list(FOLLOWERS[state]), p=list(FOLLOWERS[state].values()))) != END:
        words.append(_MEMBERS[state][rng.integers(len(_MEMBERS[state]))])
    return words


def lexicon_lines() -> list[str]:
    return sorted(" ".join([word, *phones]) for word, ways in PRONUNCIATIONS.items() for phones in ways)


def arpa_lines() -> Iterator[str]:
    """The grammar as a bigram model that backs off to equally likely words."""
    size = len(PRONUNCIATIONS) + 1
    unigrams, bigrams = [f"{-math.log10(size):.6f}\t{END}"], []
    for name, followers in FOLLOWERS.items():
        after = {word: share / len(_MEMBERS[then]) for then, share in followers.items() for word in _MEMBERS[then]}
        backoff = math.log10(_UNGRAMMATICAL / (1 - len(after) / size))
        for word in _MEMBERS[name]:
            unigrams.append(f"{-99 if word == START else -math.log10(size):.6f}\t{word}\t{backoff:.6f}")
            bigrams += [f"{math.log10(p * (1 - _UNGRAMMATICAL)):.6f}\t{word} {then}" for then, p in after.items()]
    yield from ["\\data\\", f"ngram 1={len(unigrams)}", f"ngram 2={len(bigrams)}", ""]
    yield from ["\\1-grams:", *unigrams, "", "\\2-grams:", *bigrams, "", "\\end\\"]
