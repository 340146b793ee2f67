"""Cuts a long recording and its transcript into pieces that belong together, at the pauses between anchors."""

from typing import NamedTuple

import numpy as np

from seqkit.search.anchors import ANCHOR
from seqkit.search.fitting import SLIP

_PIECE_SECONDS = (3.0, 15.0)
_GAP_WORDS = 30  # more than these between two anchors are a piece of their own
_DOUBTFUL_SECONDS = (3.0, 0.5)  # between two anchors, and of background among them


class Cut(NamedTuple):
    frames: range
    words: range
    sure: bool  # every word and sound in it is accounted for
    anchored: float  # the share of its frames that lie in anchors


def find_cuts(anchors: np.ndarray, frames: int, words: int, frame_shift: float) -> list[Cut]:
    """Pieces that cover all the frames and words, in order. Only a wide gap between anchors makes a long one."""
    ends = np.array([(-1, 0, 0, 0, 0, 0, 0), (words, frames, frames, frames, frames, 0, 0)], ANCHOR)
    anchors = np.concatenate([ends[:1], anchors, ends[1:]])
    last, following = anchors[:-1], anchors[1:]
    missed, between = following["word"] - last["word"] - 1, following["start"] - last["end"]
    shortest, longest, far, noisy = np.divide([*_PIECE_SECONDS, *_DOUBTFUL_SECONDS], frame_shift)
    doubts = (last["end"] + following["start"])[(missed > SLIP) | (between > far) | (following["detour"] > noisy)] / 2

    # Each place to cut is a frame, a word and a merit: the length of its pause, or infinity beside a wide gap.
    places = [(0, 0, 0.0)]
    for a, b, lost, apart in zip(last, following, missed.tolist(), between.tolist(), strict=True):
        if (wide := lost > _GAP_WORDS or apart > longest) or lost or b["before"] > a["after"] + 1:
            pauses = (np.inf, np.inf) if wide else (a["after"] - a["end"], b["start"] - b["before"])
            middle = min(a["after"], b["start"])
            places += [(middle, a["word"] + 1, pauses[0]), (max(b["before"], middle), b["word"], pauses[1])]
        else:
            places.append(((a["end"] + b["start"]) // 2, b["word"], apart / 2))
    frame, word, merit = np.array([*places, (frames, words, np.inf)]).T
    covered = np.cumsum(anchors["end"] - anchors["start"])[np.searchsorted(anchors["end"], frame, "right") - 1]

    cuts, at = [], 0
    while at < len(frame) - 1:
        first, stop = np.searchsorted(frame, frame[at] + [shortest, longest], "right")
        stop = max(stop, at + 2)
        if len(forced := np.flatnonzero(merit[at + 1 : stop] == np.inf)):
            to = at + 1 + forced[0]
        else:
            to = (first := min(first, stop - 1)) + merit[first:stop].argmax()
        span, parts = range(int(frame[at]), int(frame[to])), range(int(word[at]), int(word[to]))
        sure = np.searchsorted(doubts, span.start) == np.searchsorted(doubts, span.stop, "right")
        if span or parts:
            cuts.append(Cut(span, parts, bool(sure), (covered[to] - covered[at]) / max(len(span), 1)))
        at = to
    return cuts
