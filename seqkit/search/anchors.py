"""Cuts a long recording and its transcript into pieces that belong together, at words that are surely in place.

The idea of such anchors is Moreno and others' (1998). They recognise the whole recording; we follow the transcript one
window at a time, and look through all of it only where the trail is lost.
"""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.topology import STATES
from seqkit.markov.emissions import from_mixtures
from seqkit.markov.trellis import Graph, viterbi
from seqkit.search.detours import DETOUR_COST, WordGraph
from seqkit.search.fitting import PAUSED, SLIP, UNTRANSCRIBED, Fitter, Path

WINDOW_SECONDS, WINDOW_WORDS = 30.0, 200
_OVERLAP_SECONDS = 2.0  # the end of a window, where the best path may yet change
_PIECE_SECONDS = (3.0, 15.0)
_GAP_WORDS = 30  # more than these between two anchors are a piece of their own
_SURE, _ON_TRACK = 120.0, 400.0  # gains: of a run of anchors, and of a window that needs no look elsewhere
_PROBE_SECONDS, _PROBE_WORDS, _PROBE_BEAM = 4.0, 1000, 60.0

# `before` and `after` reach into the pauses beside the word. `detour` is the frames of background just before it.
_ANCHOR = np.dtype(
    [(name, np.int64) for name in ("word", "before", "start", "end", "after", "detour")] + [("gain", float)]
)


class Cut(NamedTuple):
    frames: range
    words: range
    sure: bool  # every word and sound in it is accounted for


def find_cuts(fitter: Fitter, read: Callable[[int, int], np.ndarray], frames: int, words: np.ndarray) -> list[Cut]:
    """Pieces that cover all the frames and words, in order. `read(start, stop)` gives frames as the model sees them."""
    anchors = np.concatenate([np.zeros(1, _ANCHOR), *_heaviest_chain(list(_runs(fitter, read, frames, words)))])
    anchors[0]["word"] = -1
    anchors = np.append(anchors, np.array((len(words), frames, frames, frames, frames, 0, 0), _ANCHOR))
    last, following = anchors[:-1], anchors[1:]
    missed, between = following["word"] - last["word"] - 1, following["start"] - last["end"]
    shortest, longest = map(fitter.frames_in, _PIECE_SECONDS)

    # Each place to cut is a frame, a word and a merit: the length of its pause, or infinity beside a wide gap.
    places = []
    for a, b, words_between, frames_between in zip(last, following, missed.tolist(), between.tolist(), strict=True):
        wide = words_between > _GAP_WORDS or frames_between > longest
        if wide or words_between or b["before"] > a["after"] + 1:
            paused = (np.inf, np.inf) if wide else (a["after"] - a["end"], b["start"] - b["before"])
            middle = min(a["after"], b["start"])
            places += [(middle, a["word"] + 1, paused[0]), (max(b["before"], middle), b["word"], paused[1])]
        else:
            places.append(((a["end"] + b["start"]) // 2, b["word"], frames_between / 2))
    frame, word, merit = np.array([(0, 0, 0), *places, (frames, len(words), np.inf)]).T
    doubtful = (missed > SLIP) | (between > fitter.frames_in(3)) | (following["detour"] > fitter.frames_in(0.5))
    doubts = (last["end"] + following["start"])[doubtful] / 2

    cuts, at = [], 0
    while at < len(frame) - 1:
        first, stop = np.searchsorted(frame, frame[at] + [shortest, longest], "right")
        stop = max(stop, at + 2)
        forced = np.flatnonzero(merit[at + 1 : stop] == np.inf)
        first = min(first, stop - 1)
        to = first + int(merit[first:stop].argmax())
        if len(forced) and (merit[to] == np.inf or at + 1 + forced[0] < to or stop == len(frame)):
            to = at + 1 + forced[0]
        sure = np.searchsorted(doubts, frame[at]) == np.searchsorted(doubts, frame[to], "right")
        if frame[to] > frame[at] or word[to] > word[at]:
            cuts.append(Cut(range(int(frame[at]), int(frame[to])), range(int(word[at]), int(word[to])), bool(sure)))
        at = to
    return cuts


def _runs(
    fitter: Fitter, read: Callable[[int, int], np.ndarray], frames: int, words: np.ndarray
) -> Iterator[np.ndarray]:
    """Runs of anchors in order of time. A passage that is said twice, or out of turn, breaks the order of words."""
    size, overlap = fitter.frames_in(WINDOW_SECONDS), fitter.frames_in(_OVERLAP_SECONDS)
    probe = _Probe(fitter, words)

    def follow(window: np.ndarray, start: int, word: int) -> list[np.ndarray]:
        path = fitter.follow(window, words[word : word + WINDOW_WORDS])
        usable = size - overlap if start + size < frames else size
        return _sure_runs(path, usable, fitter.frames_in(0.5), start, word) if path else []

    start = word = 0
    while start < frames:
        window = read(start, min(start + size, frames))
        found = follow(window, start, word)
        if _weight(found) < _ON_TRACK * len(window) / size and len(words) > _GAP_WORDS:
            found = max(found, follow(window, start, probe.locate(window, word)), key=_weight)
        yield from found
        if found:
            start, word = int(found[-1]["end"][-1]), int(found[-1]["word"][-1]) + 1
        else:
            start += size - 3 * overlap if start + size < frames else size


def _weight(runs: list[np.ndarray]) -> float:
    return sum(run["gain"].sum() for run in runs)


def _sure_runs(path: Path, usable: int, margin: int, first_frame: int, first_word: int) -> list[np.ndarray]:
    """Of each stretch of the path that passes over no more than a slip of words, the part with the greatest gain."""
    visited, edges = path.runs()
    lengths, at = np.diff(edges), np.flatnonzero((visited >= 0) & (edges[1:] <= usable))
    pauses = np.append(np.where(visited == PAUSED, np.minimum(lengths // 2, margin), 0), 0)
    found = np.zeros(len(at), _ANCHOR)
    found["word"], found["start"], found["end"] = visited[at] + first_word, *(edges[[at, at + 1]] + first_frame)
    found["before"], found["after"] = found["start"] - pauses[at - 1], found["end"] + pauses[at + 1]
    found["detour"] = np.diff(np.cumsum(lengths * (visited == UNTRANSCRIBED))[at], prepend=0)
    found["gain"] = np.add.reduceat(path.gain, edges[:-1])[at]
    runs = []
    for run in np.split(found, np.flatnonzero(np.diff(found["word"]) > SLIP + 1) + 1):
        # Words picked one by one out of other speech can gain a little by chance, and so pay for their detours.
        total = np.append(0, np.cumsum(run["gain"] - DETOUR_COST * (run["detour"] > 0)))
        stop = int((total - np.minimum.accumulate(total)).argmax())
        start = int(total[: stop + 1].argmin())
        if run["gain"][start:stop].sum() >= _SURE:
            runs.append(run[start:stop])
    return runs


def _heaviest_chain(runs: list[np.ndarray]) -> list[np.ndarray]:
    """The runs of greatest total gain whose words are in order."""
    last, total, before = np.array([-1, *(run["word"][-1] for run in runs)]), np.zeros(len(runs) + 1), [0]
    for i, run in enumerate(runs, 1):
        before.append(int(np.where(last[:i] < run["word"][0], total[:i], -1).argmax()))
        total[i] = total[before[i]] + run["gain"].sum()
    chain, i = [], int(total.argmax())
    while i:
        chain.append(runs[i - 1])
        i = before[i]
    return chain[::-1]


class _Probe:
    """Finds where in the whole transcript a few seconds of speech fit best."""

    def __init__(self, fitter: Fitter, words: np.ndarray) -> None:
        self._fitter, self._words = fitter, words

    @functools.cached_property
    def _parts(self) -> list[tuple[int, Graph, np.ndarray]]:
        """Graphs that may be entered at any phone and left anywhere, each with its first word and its states' words."""

        def opened(first: int, plain: WordGraph) -> tuple[int, Graph, np.ndarray]:
            initial = np.where(plain.label % STATES == 0, 0, -np.inf)
            graph = Graph(*map(np.copy, plain.graph._replace(initial=initial, final=np.zeros(len(initial)))))
            return first, graph, np.maximum(plain.word, ~plain.word).astype(np.int16)

        firsts = range(0, len(self._words), _PROBE_WORDS)
        return [opened(i, self._fitter.graph(self._words[i : i + _PROBE_WORDS + _GAP_WORDS])) for i in firsts]

    def locate(self, window: np.ndarray, expected: int) -> int:
        """A word at or somewhat before the start of the speech in `window`."""
        size = min(self._fitter.frames_in(_PROBE_SECONDS), len(window))
        moving = np.append(0, np.cumsum(window[:, 0] > np.median(window[:, 0])))
        start = int((moving[size:] - moving[:-size]).argmax())  # the seconds with the fewest pauses
        start += int((window[start:, 0] > np.median(window[:, 0])).argmax())
        source, best = from_mixtures(self._fitter.model, window[start : start + size]), (-np.inf, expected)
        for first, graph, word in self._parts:
            (total,), state = viterbi(graph, source, beam=_PROBE_BEAM)
            found = first + int(word[state[0]])
            # Of two places with the same words, the nearer one ahead is likelier.
            best = max(best, (total - np.log1p(abs(found - expected)) - 5 * (found < expected - _GAP_WORDS), found))
        return max(best[1] - 10 - 4 * round(start * self._fitter.frame_shift), 0)
