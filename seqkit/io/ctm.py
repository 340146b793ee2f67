"""NIST's time-marked words (CTM): recording, channel, start, duration, word and perhaps confidence."""

import functools
import math
from collections.abc import Iterable, Iterator
from itertools import pairwise
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name
from seqkit.io.text import read_lines

ALT_BEGIN, ALT, ALT_END = ALT_MARKS = "<ALT_BEGIN>", "<ALT>", "<ALT_END>"  # lines around and between alternatives

W = TypeVar("W", bound=tuple[Any, ...])

_STRAY = 2.0  # seconds


class Span(NamedTuple):
    label: str
    start: float  # seconds
    end: float


class TimedWord(NamedTuple):
    label: str
    start: float  # seconds
    end: float
    confidence: float | None = None


def ctm_lines(key: str, words: Iterable[tuple[Any, ...]], channel: str = "1") -> Iterator[str]:
    """A line for each word, start, end and perhaps confidence. Times are in seconds."""
    for word, start, end, *confidence in words:
        start, end = round(start, 3), round(end, 3)  # first, so that words that touch do not come to overlap
        extra = f" {confidence[0]:.3f}" if confidence and confidence[0] is not None else ""
        yield f"{key} {channel} {start:.3f} {end - start:.3f} {word}{extra}"


def in_spoken_order(words: list[W]) -> list[W]:
    """(word, start, end, ...) sorted by start.

    ROVER's mean times overlap and stray a little, while its order is right. Such words stay as they are, as in SCTK.
    """
    ordered = sorted(words, key=itemgetter(1))
    if ordered == words or any(b[1] < a[1] - _STRAY for a, b in pairwise(words)):
        return ordered
    return words if any(b[1] < a[2] - 0.015 for a, b in pairwise(ordered)) else ordered  # more than rounding


def read_ctm(path: AnyPath) -> Iterator[tuple[str, str, Span]]:
    """The recording, channel and span of each line."""
    for key, channel, label, start, end, _ in parse_ctm(read_lines(path), display_name(path)):
        if label not in ALT_MARKS:
            yield key, channel, Span(label, start, end)


def parse_ctm(lines: Iterable[tuple[int, str]], name: str) -> Iterator[tuple[str, str, str, float, float, str]]:
    """The recording, channel, label, start, end and confidence (as written, or "") of lines from `read_lines`."""
    for number, line in lines:
        if line.startswith(";;"):
            continue
        try:
            key, channel, begin, length, label, *rest = line.split()
            if label[0] == "<" and label.upper() in ALT_MARKS:
                label, begin, length = label.upper(), "0", "0"
            start, duration = float(begin), float(length)
        except ValueError:
            start = duration = math.nan
        if not (math.isfinite(start + duration) and duration >= 0):
            raise InputError(
                f"{name}:{number}: a CTM line has a key, a channel, a start and a duration in seconds, "
                f"and a label, such as `utt1 1 0.25 0.40 HELLO`; found `{line[:80]}`"
            )
        yield key, channel, label, start, start + duration, rest[0] if rest else ""


def read_channels(path: AnyPath) -> dict[tuple[str, str], list[TimedWord]]:
    """The words of each recording and channel, with their confidences. Alternatives are refused."""
    name = display_name(path)
    channels: dict[tuple[str, str], list[TimedWord]] = {}
    confidence_of = functools.cache(_confidence)
    for key, channel, label, start, end, written in parse_ctm(read_lines(path), name):
        if label in ALT_MARKS:
            raise InputError(f"{name}: '{key}' has alternatives ({label}); keep one of each group")
        try:
            confidence = confidence_of(written)
        except ValueError:
            raise InputError(f"{name}: in '{key}', '{label}' is followed by '{written}', not by a confidence") from None
        channels.setdefault((key, channel), []).append(TimedWord(label, start, end, confidence))
    return channels


def _confidence(written: str) -> float | None:
    if written.upper() in ("", "NA", "<NA>"):
        return None
    if not math.isfinite(confidence := float(written)):
        raise ValueError(written)
    return confidence
