"""Files of word classes: on each line a word and its class."""

import logging
import re
from collections.abc import Mapping

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name, first_bytes
from seqkit.io.guard import check_output
from seqkit.io.text import read_lines, write_lines
from seqkit.lm.common_words import CommonText
from seqkit.lm.ngram import UNKNOWN_SPELLINGS

log = logging.getLogger(__name__)

_OURS = re.compile(rb"\S+\t\d+")
_BROWN = re.compile(r"(?P<label>[01]+)\s+(?P<word>\S+)\s+\d+")
_SRILM = re.compile(r"(?P<label>\S+)\s+[\d.]+(?:[eE][-+]?\d+)?\s+(?P<word>\S+)")
_PLAIN = re.compile(r"(?P<word>\S+)\s+(?P<label>\S+)")


def check_replaceable(path: AnyPath) -> None:
    """Refuse an output that holds something other than our classes, as after `lm classes *.txt`."""
    check_output(path)
    lines = first_bytes(path, 1 << 12).splitlines()
    if not str(path).startswith("/dev/") and not all(map(_OURS.fullmatch, lines[:-1] or lines)):
        raise InputError(f"{path} exists and holds no word classes. Name the output last, or remove that file.")


def write_classes(path: AnyPath, text: CommonText, classes: np.ndarray) -> None:
    """Write class by class. The rare words are in the class of the unknown word."""
    labels = [*classes.tolist(), *[int(classes[text.unknown])] * len(text.rare)]
    rows = sorted(zip([*text.words, *text.rare], labels, strict=True), key=lambda row: row[1])
    write_lines(path, (f"{word}\t{label}" for word, label in rows))


def read_classes(path: AnyPath) -> dict[str, str]:
    """Each word's class, from a file of ours or of mkcls, the paths of Brown clustering, or SRILM's classes."""
    name, lines = display_name(path), list(read_lines(path))
    if not lines:
        raise InputError(f"{name} holds no classes; make them with `seqkit lm classes`")
    form = next((form for form in (_BROWN, _SRILM) if form.fullmatch(lines[0][1])), _PLAIN)
    labels: dict[str, str] = {}
    for number, line in lines:
        if not (match := form.fullmatch(line)):
            raise InputError(
                f"{name}:{number}: '{line[:60]}' is not a word and its class, as `seqkit lm classes` writes"
            )
        if labels.setdefault(match["word"], match["label"]) != match["label"]:
            raise InputError(f"{name}:{number}: '{match['word']}' already has another class; a word may have only one")
    return labels


def classes_of(text: CommonText, labels: Mapping[str, str]) -> np.ndarray:
    """Number the classes of a text's words from 0. Words that `labels` lacks share one more class."""
    from seqkit.corpus.lexicon import MIN_KNOWN, Spellings

    listed = list(labels)
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels.values()))}
    places = list(map(Spellings(listed).find, text.words))
    classes = np.array([len(numbers) if place is None else numbers[labels[listed[place]]] for place in places])
    missing = [word for word, place in enumerate(places) if place is None and text.words[word] not in UNKNOWN_SPELLINGS]
    if missing:
        summary = f"{len(missing)} of the text's {len(places)} words have no class, such as '{text.words[missing[0]]}'"
        if np.bincount(text.tokens)[missing].sum() > (1 - MIN_KNOWN) * len(text.tokens):
            raise InputError(f"{summary}. Is each line a word and then its class, and are they for this language?")
        log.warning("%s; they share a new one", summary)
    return np.unique(classes, return_inverse=True)[1]
