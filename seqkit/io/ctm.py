"""NIST's time-marked words (CTM): recording, channel, start, duration, word and perhaps confidence."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name
from seqkit.io.text import read_lines


class Span(NamedTuple):
    label: str
    start: float  # seconds
    end: float


def ctm_lines(key: str, words: Iterable[tuple[Any, ...]]) -> Iterator[str]:
    """A line for each word, start, end and perhaps confidence. Times are in seconds."""
    for word, start, end, *confidence in words:
        start, end = round(start, 3), round(end, 3)  # first, so that words that touch do not come to overlap
        yield f"{key} 1 {start:.3f} {end - start:.3f} {word}" + "".join(f" {value:.3f}" for value in confidence)


def read_ctm(path: AnyPath) -> Iterator[tuple[str, str, Span]]:
    """The recording, channel and span of each line."""
    for number, line in read_lines(path):
        if line.startswith(";;"):
            continue
        try:
            key, channel, begin, length, label, *_ = line.split()
            if begin == length == "*":  # sclite's <ALT> marks
                continue
            start, duration = float(begin), float(length)
        except ValueError:
            start = duration = math.nan
        if not (math.isfinite(start + duration) and duration >= 0):
            raise InputError(
                f"{display_name(path)}:{number}: a CTM line has a key, a channel, a start and a duration in seconds, "
                f"and a label, such as `utt1 1 0.25 0.40 HELLO`; found `{line[:80]}`"
            )
        yield key, channel, Span(label, start, start + duration)
