"""HTK's master label files (MLF). Words are quoted and escaped in the file, and nowhere else."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name
from seqkit.io.htk import TICKS
from seqkit.io.scp import duplicate
from seqkit.io.text import read_lines

HEADER = "#!MLF!#"

Lines = Iterable[tuple[int, str]]  # as from `read_lines`

# A quote that is never closed belongs to its word: scripts write 'EM as it is.
_FIELD = re.compile(r""""(?:\\.|[^\\"])*"(?!\S)|'(?:\\.|[^\\'])*'(?!\S)|(?P<bare>(?:\\.|\S)+)""")
_ESCAPE = re.compile(rb"\\([0-3][0-7][0-7]|.)")
_TIME = re.compile(r"\d{1,18}(\.0*)?", re.ASCII)
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_PATTERN = re.compile(r'".*\.(lab|rec)"')
_NEEDS_QUOTES = re.compile(r"""["'\d.+\-#/]""")  # at the start of a word, lest it be a string, a time or a full stop


class Label(NamedTuple):
    names: tuple[str, ...]  # its own, then those of the higher levels that begin with it: state, phone, word
    start: float | None = None  # seconds
    end: float | None = None


class Labelled(NamedTuple):
    line: int
    key: str  # the pattern's file name, without its extension
    labels: list[Label]


def is_mlf(start: bytes) -> bool:
    """Whether a file that begins with these bytes (ten or more) is an MLF."""
    return start[:64].removeprefix(b"\xef\xbb\xbf").lstrip().startswith(HEADER.encode())


def read_mlf(path: AnyPath) -> dict[str, list[Label]]:
    """The labels of each utterance, without scores. Of alternatives, parted by `///`, it gives the first."""
    return {key: labels for _, key, labels in parse_mlf(read_lines(path), display_name(path))}


def keyed_words(lines: Lines, name: str) -> Iterator[tuple[int, str, list[str]]]:
    """The line number, key and words of each entry of Kaldi's `text`, or of an MLF's highest level."""
    first = next(lines := iter(lines), None)
    if first and first[1] == HEADER:
        entries = list(parse_mlf(lines, name))
        top = max((len(label.names) for entry in entries for label in entry.labels), default=0)
        for number, key, labels in entries:
            yield number, key, " ".join([names[-1] for names, _, _ in labels if len(names) == top]).split()
    elif first:
        for number, line in chain([first], lines):
            key, *words = line.split()
            yield number, key, words


def parse_mlf(lines: Lines, name: str) -> Iterator[Labelled]:
    """`read_mlf` for numbered lines."""
    return (Labelled(number, key, found[0][0]) for number, key, found in parse_alternatives(lines, name))


def parse_alternatives(lines: Lines, name: str) -> Iterator[tuple[int, str, list[tuple[list[Label], float]]]]:
    """Each entry's line, key and alternatives: their labels, and the sum of the first score on each line."""
    seen: dict[str, int] = {}
    start, key = 0, ""
    found: list[tuple[list[Label], float]] = []
    for number, line in lines:
        try:
            if not found:
                if line != HEADER:
                    start, key, found = number, _key(line), [([], 0.0)]
            elif line == ".":
                yield start, key, found
                found = []
            elif line == "///":
                found.append(([], 0.0))
            elif line == HEADER or _PATTERN.fullmatch(line):
                raise InputError(f"the labels of '{key}' have no end; put a line with a full stop before this")
            else:
                (labels, total), (label, score) = found[-1], _label(line)
                labels.append(label)
                found[-1] = labels, total + score
        except InputError as error:
            raise InputError(f"{name}:{number}: {error}") from None
        if start == number and seen.setdefault(key, number) != number:
            raise duplicate(key, f"{name}:{seen[key]}", f"{name}:{number}")
    if found:
        raise InputError(
            f"{name}:{start}: the labels of '{key}' do not end in a line with a full stop; is the file cut off?"
        )


def mlf_entry(key: str, labels: Iterable[Label]) -> str:
    """The lines of one utterance. A file is `HEADER` on a line, and then these."""
    if re.search(r"[/*?]", key):
        raise InputError(f"an MLF cannot hold the key '{key}', as / * and ? have a meaning in its patterns; rename it")
    lines = [_quoted(f"*/{key}.lab", '"')]
    for names, start, end in labels:
        times = [str(round(time * TICKS)) for time in (start, end) if time is not None]
        lines.append(" ".join([*times, *map(_quoted, names)]))
    return "\n".join([*lines, ".\n"])


def _key(line: str) -> str:
    (pattern, _), *rest = _fields(line)
    if rest and rest[0][0] in ("->", "=>"):
        raise InputError("this sends HTK to a folder of label files; gather them with `HLEd -i`, and give that MLF")
    key = re.sub(r"\s", "_", re.sub(r"\.[^.]*$", "", pattern.rpartition("/")[2]))
    if rest or not key or "*" in key or "?" in key:
        raise InputError(f'found `{line}` where a pattern should name one utterance, such as "*/utt1.lab"')
    return key


def _label(line: str) -> tuple[Label, float]:
    """[start [end]] name [score], and then for each higher level a name [score]. Also the first score, or 0."""
    if line.isalpha():
        return Label((line,)), 0.0
    fields, times = _fields(line), list[float]()
    while len(times) < 2 and len(fields) > 1 and fields[0][1] and _TIME.fullmatch(fields[0][0]):
        times.append(float(fields.pop(0)[0]) / TICKS)
    names, scores, scored = list[str](), list[str](), True
    for text, bare in fields:
        scored = not scored and bare and bool(_NUMBER.fullmatch(text))
        (scores if scored else names).append(text)
    return Label(tuple(names), *times), float(scores[0]) if scores else 0.0


def _fields(line: str) -> list[tuple[str, bool]]:
    """Each string of a line, and whether it stood there with no quotes or escapes."""
    fields = []
    for match in _FIELD.finditer(line):
        text = match["bare"] or match[0][1:-1]
        if "\\" in text:
            raw = _ESCAPE.sub(lambda m: bytes([int(m[1], 8)]) if len(m[1]) == 3 else m[1], text.encode())
            try:
                text = raw.decode()
            except UnicodeDecodeError:
                raise InputError(
                    f"the octal escapes in {match[0]} are not UTF-8; have HTK write the file with NONUMESCAPES = T, "
                    "and convert it with `iconv`"
                ) from None
        fields.append((text, text == match[0]))
    return fields


def _quoted(word: str, quote: str = "") -> str:
    """Single quotes where they are needed, so that no label looks like a pattern."""
    quote = quote or ("'" if _NEEDS_QUOTES.match(word) else "")
    text = re.sub(rf"[\\{quote}]", r"\\\g<0>", word)
    return quote + re.sub(r"[\0- \x7f]", lambda match: f"\\{ord(match[0]):03o}", text) + quote
