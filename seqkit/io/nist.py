"""NIST's transcripts: trn (words, then the key in brackets) and STM (timed segments), and their notation."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from seqkit.errors import InputError
from seqkit.io.ctm import ALT, ALT_BEGIN, ALT_END

Form = Literal["text", "trn", "stm", "ctm"]
Lines = Iterable[tuple[int, str]]  # as from `read_lines`

_TIME = rb"\s+(?:-?(?:\d++\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\*)"
_SHAPES: dict[Form, re.Pattern[bytes]] = {
    "ctm": re.compile(rb"\S+\s+\S+(" + _TIME * 2 + rb")(?:\s+\S+){1,4}"),
    "stm": re.compile(rb"\S+\s+\S+\s+\S+(" + _TIME * 2 + rb")(?:\s.*)?"),
}
_KEY_LAST = re.compile(rb"\(([^\s()]+)( +-?[\d.]+)?\)$")  # Sphinx puts a score after the key
_SAMPLE = 100  # lines that tell a file's form


class Segment(NamedTuple):
    recording: str
    channel: str
    speaker: str
    start: float  # seconds
    end: float
    words: str | None  # as from `spell_out`; None for a stretch that is not scored


def form_of(name: str, content: bytes) -> Form:
    """A transcript file's form, by its extension or else by its first lines."""
    head = [line.strip() for line in content.removeprefix(b"\xef\xbb\xbf").split(b"\n", _SAMPLE)[:_SAMPLE]]
    lines = [line for line in head if line and not line.startswith(b";;")]
    forms: tuple[Form, ...] = "trn", "stm", "ctm"
    for form in forms:
        if name.lower().removesuffix(".gz").endswith(f".{form}"):
            return form
    # Kaldi's text may hold numbers or end in "(laughs)" too, but has no comments and never repeats a key.
    not_text = len({line.split(None, 1)[0] for line in lines}) < len(lines) or head[0].startswith(b";;")
    keys = [match[1] for line in lines if (match := _KEY_LAST.search(line, max(len(line) - 500, 0)))]
    if keys and len(keys) == len(lines) and (not_text or all(re.search(rb"[\d_-]", key) for key in keys)):
        return "trn"
    for form, shape in _SHAPES.items():
        times = [match[1] for line in lines if (match := shape.fullmatch(line))]
        if times and len(times) == len(lines) and (not_text or any(b"." in pair for pair in times)):
            return form
    return "text"


def parse_trn(lines: Lines, name: str) -> Iterator[tuple[int, str, str]]:
    """Each line's number, key and words, the last as from `spell_out`."""
    for number, line in lines:
        if not line.startswith(";;"):
            words, bracket, key = line.rpartition("(")
            if not (bracket and key.endswith(")") and (fields := key[:-1].split())):
                raise InputError(
                    f"{name}:{number}: a trn line ends with its key in brackets, as in `hello there (utt1)`; "
                    f"found `{line[-80:]}`"
                )
            yield number, fields[0], spell_out(words, name, number)


def parse_stm(lines: Lines, name: str) -> Iterator[Segment]:
    for number, line in lines:
        if line.startswith(";;"):
            continue
        try:
            recording, channel, speaker, begins, ends, *rest = line.split(None, 5)
            start, end = float(begins), float(ends)
        except ValueError:
            start = end = math.nan
        if not (math.isfinite(start + end) and start <= end):
            raise InputError(
                f"{name}:{number}: an STM line has a recording, a channel, a speaker, a start and a later end in "
                f"seconds, and words, such as `call1 A ann 0.5 2.0 hello there`; found `{line[:80]}`"
            )
        words = re.sub(r"^<\S*>(?!\S)", "", rest[0]) if rest else ""  # labels such as <o,f0,male>
        ignored = "IGNORE_TIME_SEGMENT_IN_SCORING" in words.upper()
        yield Segment(recording, channel, speaker, start, end, None if ignored else spell_out(words, name, number))


def spell_out(words: str, name: str, number: int) -> str:
    """Write `{a/b}` with the marks that CTM has for it. Outside braces, a slash belongs to its word."""
    if "{" not in words and "}" not in words:
        return words
    parts, depth = [], 0
    for part in re.split(r"([{}])", words):
        depth += (part == "{") - (part == "}")
        if depth < 0:
            break
        marked = {"{": ALT_BEGIN, "}": ALT_END}.get(part, part)
        parts.append(marked.replace("/", f" {ALT} ") if depth else marked)
    if depth:
        raise InputError(f"{name}:{number}: the braces do not match; write alternatives as `{{ one / won / @ }}`")
    return " ".join(parts)
