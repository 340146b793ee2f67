"""NIST's time-marked words (CTM): recording, channel, start, duration, word and confidence."""

from collections.abc import Iterable, Iterator


def ctm_lines(key: str, words: Iterable[tuple[str, float, float, float]]) -> Iterator[str]:
    """A line for each word, start, end and confidence. Times are in seconds."""
    for word, start, end, confidence in words:
        start, end = round(start, 3), round(end, 3)  # first, so that words that touch do not come to overlap
        yield f"{key} 1 {start:.3f} {end - start:.3f} {word} {confidence:.3f}"
