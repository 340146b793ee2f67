"""The lines of a lexicon file, in the dialects of Kaldi, CMUdict, Sphinx and Montreal Forced Aligner."""

import math
import os
import re
from itertools import chain
from typing import NamedTuple

from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name, open_input
from seqkit.io.text import decode_lines, raw_lines, read_lines

SENTENCE_MARKS = frozenset(("<s>", "</s>"))

_FST_MAGIC = b"\xd6\xfd\xb2\x7e"
_INSTEAD = "Give the lexicon.txt that it was made from, or that file's folder (in Kaldi's recipes, data/local/dict)."
_VARIANT = re.compile(r"(.+)\(\d+\)")
_RESERVED = re.compile(r"<eps>|#\d+")
_NUMBER = re.compile(r"[-+]?(\d++[.,]?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


class Pronunciations(NamedTuple):
    """One item in each list for every line that holds a pronunciation."""

    words: list[str]
    phones: list[list[str]]
    logprobs: list[float]
    lines: list[int]


def read_dict_folder(folder: AnyPath) -> tuple[str, str | None, list[str]]:
    """A Kaldi dict folder's lexicon file, optional silence and non-speech phones."""

    def tokens(name: str) -> list[str]:
        path = os.path.join(folder, name)
        return [token for _, line in read_lines(path) for token in line.split()] if os.path.exists(path) else []

    paths = [os.path.join(folder, name) for name in ("lexiconp.txt", "lexicon.txt")]  # in Kaldi's order of preference
    if not (path := next(filter(os.path.exists, paths), None)):
        if any(os.path.exists(os.path.join(folder, name)) for name in ("L.fst", "words.txt")):
            raise InputError(f"{folder} is a Kaldi lang folder, whose lexicon is compiled. {_INSTEAD}")
        raise InputError(f"{folder} is a folder with no lexicon.txt or lexiconp.txt; give the lexicon file itself")
    silence = tokens("optional_silence.txt")
    if len(silence) > 1:
        raise InputError(f"{os.path.join(folder, 'optional_silence.txt')} names {len(silence)} phones; keep one")
    return path, silence[0] if silence else None, tokens("silence_phones.txt")


def read_pronunciations(path: AnyPath) -> Pronunciations:
    """Read a lexicon file. Raises one `InputError` that lists every bad line."""
    name = display_name(path)
    with open_input(path) as file:
        lines = raw_lines(file)
        if (first := next(lines, b"")).startswith(_FST_MAGIC):
            raise InputError(f"{name} is a compiled FST. {_INSTEAD}")
        numbered = [item for item in decode_lines(chain([first], lines), name) if not item[1].startswith(";;;")]
    rows = [line.split() for _, line in numbered]
    if comments := _comments(rows):
        numbered = [item for index, item in enumerate(numbered) if index not in comments]
        rows = [row for index, row in enumerate(rows) if index not in comments]
    words = [row.pop(0) for row in rows]
    if rows and all(len(row) == 1 and row[0].isdecimal() for row in rows):
        raise InputError(f"{name} is a table of symbols and their numbers, with no pronunciations. {_INSTEAD}")

    # Nearly all lines are a word and its phones. The distinct tokens show which need a closer look.
    symbols = set(chain.from_iterable(rows))
    numbers = set(filter(_NUMBER.fullmatch, symbols))
    fractions = {number for number in numbers if not number.isdecimal()}  # whole numbers are phones in X-SAMPA
    weighted = os.path.basename(name).startswith("lexiconp") or _starts_with_weights(rows, fractions)
    odd = fractions | {symbol for symbol in symbols if symbol[0] == "#" or symbol == "<eps>"}
    logprobs = [0.0] * len(rows)
    problems = []
    for index, (word, row) in enumerate(zip(words, rows, strict=True)):
        if word[-1] == ")" and (variant := _VARIANT.fullmatch(word)):
            words[index] = word = variant[1]
        if row and not weighted and word[0] not in "<#" and odd.isdisjoint(row):
            continue
        try:
            logprobs[index] = _trim(word, row, numbers if weighted else fractions, fractions, odd)
        except ValueError as problem:
            problems.append((numbered[index][0], str(problem)))
    problems += _phrases(numbered, rows, numbers)
    if problems:
        raise InputError("\n".join(f"{name}:{line}: {problem}" for line, problem in sorted(problems)))

    return Pronunciations(words, rows, logprobs, [number for number, _ in numbered])


def _comments(rows: list[list[str]]) -> set[int]:
    """The lines to pass over. One that starts with `#` is a word, such as #HASH-MARK, if mostly phones follow it."""
    marked = {index: row for index, row in enumerate(rows) if row[0][0] in "#<"}
    skipped = {index for index, row in marked.items() if row[0] in SENTENCE_MARKS}
    if hashed := {i: row[1:] for i, row in marked.items() if row[0][0] == "#" and not _RESERVED.fullmatch(row[0])}:
        phones = {phone for index, row in enumerate(rows) if index not in hashed for phone in row[1:]}
        skipped |= {index for index, rest in hashed.items() if 2 * sum(t in phones for t in rest) <= len(rest)}
    return skipped


def _starts_with_weights(rows: list[list[str]], fractions: set[str]) -> bool:
    """Whether a first token of `1` is a probability. It is where no line starts with anything but one."""
    starts = {row[0] for row in rows if row}
    return starts - fractions <= {"1"} or len(starts & fractions) > 0


def _trim(word: str, row: list[str], weights: set[str], fractions: set[str], odd: set[str]) -> float:
    """Leave only phones in `row`, and return the log probability. Raises `ValueError` for a bad line."""
    if _RESERVED.fullmatch(word):
        raise ValueError(f"'{word}' is one of Kaldi's graph symbols and cannot be a word; remove the line")
    probability = 1.0
    if row and row[0] in weights:
        text = row.pop(0)
        if "," in text or not 0 < (probability := float(text)) <= 1:
            raise ValueError(f"'{word}' has the probability {text}; write one above 0 and at most 1, such as 0.25")
        if len(row) > 3 and weights.issuperset(row[:3]) and not fractions.isdisjoint(row[:3]):
            del row[:3]  # the three columns about silence in lexiconp_silprob.txt
    if not odd.isdisjoint(row):
        for place, token in enumerate(row):
            if _RESERVED.fullmatch(token) or token in fractions:
                raise ValueError(f"'{word}' has '{token}' among its phones; remove it")
            if token[0] == "#":
                del row[place:]
    if not row:
        raise ValueError(f"'{word}' has no phones; put them after it, parted by spaces, or remove the line")
    return math.log(probability)


def _phrases(numbered: list[tuple[int, str]], rows: list[list[str]], numbers: set[str]) -> list[tuple[int, str]]:
    """Lines such as `NEW YORK<tab>N UW Y AO R K`, whose second word would pass for a phone."""
    suspects = {
        index: head
        for index, (_, line) in enumerate(numbered)
        if "\t" in line and len(head := line.partition("\t")[0].split()) > 1
        if head[1] not in numbers
    }
    if not suspects:
        return []
    phones = {phone for i, row in enumerate(rows) for phone in (row[len(suspects[i]) - 1 :] if i in suspects else row)}
    return [
        (numbered[index][0], f"'{' '.join(head)}' has a space in it; join its parts, in the transcripts too")
        for index, head in suspects.items()
        if head[1] not in phones and len(rows[index]) >= len(head)
    ]
