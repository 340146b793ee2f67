"""Finds the words of a long transcript that are surely in place in its recording.

The idea of such anchors is Moreno and others' (1998). They recognise the whole recording; we follow the transcript one
window at a time, and look through all of it only where the trail is lost.
"""

import functools
from collections.abc import Callable, Iterator

import numpy as np

from seqkit.acoustic.topology import STATES
from seqkit.markov.emissions import from_mixtures
from seqkit.markov.trellis import Graph, viterbi
from seqkit.search.detours import DETOUR_COST, WordGraph
from seqkit.search.fitting import PAUSED, SLIP, UNTRANSCRIBED, Fitter, Path

_WINDOW_SECONDS, _WINDOW_WORDS = 30.0, 200
_OVERLAP_SECONDS = 2.0  # the end of a window, where the best path may yet change
_STEADY_SECONDS = 5.0  # of words in one run, which show that the trail is not lost
_LEAP = 30  # words
_SURE = 300.0  # the gain of a run of anchors, less its detours. Chance seldom gives as much
_DETOUR = DETOUR_COST + 30  # with the ways into the background and out again
_PROBE_SECONDS, _PROBE_WORDS, _PROBE_BEAM = 4.0, 1000, 100.0

# `before` and `after` reach into the pauses beside the word. `detour` is the frames of background just before it.
ANCHOR = np.dtype([*((name, int) for name in ("word", "before", "start", "end", "after", "detour")), ("gain", float)])

Read = Callable[[range, range], np.ndarray]  # some frames as the model sees them, normalised by the mean of others
Runs = list[np.ndarray]  # of anchors with no more than a slip of words between them


def find_anchors(fitter: Fitter, read: Read, frames: int, words: np.ndarray) -> np.ndarray:
    """`ANCHOR`s, in order of both time and transcript."""
    return np.concatenate([np.zeros(0, ANCHOR), *_heaviest_chain(list(_Tracker(fitter, read, frames, words).runs()))])


class _Tracker:
    def __init__(self, fitter: Fitter, read: Read, frames: int, words: np.ndarray) -> None:
        self._fitter, self._read, self._frames, self._words = fitter, read, range(frames), words
        seconds = _WINDOW_SECONDS, _OVERLAP_SECONDS, _STEADY_SECONDS
        self._size, self._overlap, self._steady = map(fitter.frames_in, seconds)
        self._probe = _Probe(fitter, words)

    def runs(self) -> Iterator[np.ndarray]:
        """In order of time. A passage that is said twice, or out of turn, breaks the order of words."""
        start = word = reached = 0
        voice = self._frames[: self._size]  # the last steady run. Its mean is safe from any music in the window
        while start < len(self._frames) - self._overlap:
            window = self._frames[start : start + self._size]
            found = self._follow(window, voice, word)
            steady = self._steady_part(found) or self._recover(window, voice, word)
            found = _continuing(found, word)
            if steady:
                voice = range(steady[-1]["start"][0], steady[-1]["end"][-1])
                frame, first = int(steady[0]["start"][0]), int(steady[0]["word"][0])
                found = [run for run in found if run["end"][-1] <= frame]
                if first > word + SLIP and frame - reached > self._steady and not found:  # look back as well
                    behind = range(max(reached, frame - self._size // 2), frame)
                    found = self._follow(behind, voice, max(word, first - _WINDOW_WORDS // 2), first)
                found += steady
            yield from found
            if found:
                reached, word = int(found[-1]["end"][-1]), int(found[-1]["word"][-1]) + 1
            start = reached if steady else max(reached, start + self._size - 3 * self._overlap)

    def _recover(self, window: range, voice: range, word: int) -> Runs:
        """Perhaps the speaker has changed, or else the place in the transcript."""
        if voice != window and (steady := self._steady_part(self._follow(window, window, word))):
            return steady
        for part in (window[: self._size // 2], window[self._size // 2 :]):
            if len(part) > self._steady and len(self._words) > _LEAP:
                frame, guess = self._probe.locate(self._read(part, part), word)
                ahead = self._frames[part[frame] : part[frame] + self._size]
                for mean_of in (ahead[: self._size // 3], voice):
                    if steady := self._steady_part(self._follow(ahead, mean_of, guess)):
                        return steady
        return []

    def _follow(self, window: range, voice: range, word: int, stop: int | None = None) -> Runs:
        """With a word to `stop` before, the window is known to end there."""
        if not len(words := self._words[word : stop or word + _WINDOW_WORDS]):
            return []
        frames = self._read(window, voice)
        path = self._fitter.for_sound(frames).wary(frames, words).follow(frames, words)
        usable = len(window) - self._overlap * (stop is None and window.stop < len(self._frames))
        return _sure_runs(path, usable, self._fitter.frames_in(0.5), window.start, word) if path else []

    def _steady_part(self, runs: Runs) -> Runs:
        """Up to the last run that is too long to be a phrase that merely recurs."""
        long = [i for i, run in enumerate(runs) if (run["end"] - run["start"]).sum() >= self._steady]
        return runs[: long[-1] + 1] if long else []


def _continuing(runs: Runs, word: int) -> Runs:
    """Those that go on from `word` without a leap. A short run is not trusted any further."""
    kept = []
    for run in runs:
        if run["word"][0] - word <= _LEAP:
            kept.append(run)
            word = run["word"][-1]
    return kept


def _sure_runs(path: Path, usable: int, margin: int, first_frame: int, first_word: int) -> Runs:
    """Of each stretch of the path that passes over no more than a slip of words, the part with the greatest gain."""
    visited, edges = path.runs()
    lengths, at = np.diff(edges), np.flatnonzero((visited >= 0) & (edges[1:] <= usable))
    pauses = np.append(np.where(visited == PAUSED, np.minimum(lengths // 2, margin), 0), 0)
    found = np.zeros(len(at), ANCHOR)
    found["word"] = visited[at] + first_word
    found["start"], found["end"] = edges[at] + first_frame, edges[at + 1] + first_frame
    found["before"], found["after"] = found["start"] - pauses[at - 1], found["end"] + pauses[at + 1]
    found["detour"] = np.diff(np.cumsum(lengths * (visited == UNTRANSCRIBED))[at], prepend=0)
    found["gain"] = np.add.reduceat(path.gain, edges[:-1])[at]
    runs = []
    for run in np.split(found, np.flatnonzero(np.diff(found["word"]) > SLIP + 1) + 1):
        # Words picked one by one out of other speech can gain much by chance, and so pay for their detours.
        total = np.append(0, np.cumsum(run["gain"] - _DETOUR * (run["detour"] > 0)))
        stop = int((total - np.minimum.accumulate(total)).argmax())
        start = int(total[: stop + 1].argmin())
        if total[stop] - total[start] >= _SURE:
            runs.append(run[start:stop])
    return runs


def _heaviest_chain(runs: Runs) -> Runs:
    """The runs of greatest total gain whose words are in order. One that repeats a few words gives those up."""
    last, total, before = np.array([-1, *(run["word"][-1] for run in runs)]), np.zeros(len(runs) + 1), [0]
    for i, run in enumerate(runs, 1):
        ahead = np.append(np.cumsum(run["gain"][::-1])[::-1], -np.inf)  # the gain from each of its words on
        totals = total[:i] + ahead[np.searchsorted(run["word"], last[:i], "right")]
        before.append(int(totals.argmax()))
        total[i] = totals.max()
    chain, i = [], int(total.argmax())
    while i:
        chain.append(runs[i - 1][runs[i - 1]["word"] > last[before[i]]])
        i = before[i]
    return chain[::-1]


class _Probe:
    """Finds where in the whole transcript a few seconds of speech fit best."""

    def __init__(self, fitter: Fitter, words: np.ndarray) -> None:
        self._fitter, self._words = fitter, words

    @functools.cached_property
    def _parts(self) -> list[tuple[int, Graph, np.ndarray]]:
        """Graphs that may be entered at any phone and left anywhere, with their first word and their states' words."""

        def opened(first: int, plain: WordGraph) -> tuple[int, Graph, np.ndarray]:
            initial = np.where(plain.label % STATES == 0, 0, -np.inf)
            graph = Graph(*map(np.copy, plain.graph._replace(initial=initial, final=np.zeros(len(initial)))))
            return first, graph, np.maximum(plain.word, ~plain.word).astype(np.int16)

        firsts = range(0, len(self._words), _PROBE_WORDS)
        return [opened(i, self._fitter.graph(self._words[i : i + _PROBE_WORDS + _LEAP])) for i in firsts]

    def locate(self, frames: np.ndarray, expected: int) -> tuple[int, int]:
        """The frame where a few seconds with few pauses begin, and the word there."""
        loud = frames[:, 0] >= np.median(frames[:, 0])
        size, total = min(self._fitter.frames_in(_PROBE_SECONDS), len(loud)), np.append(0, np.cumsum(loud))
        start = int((total[size:] - total[:-size]).argmax())
        start += int(loud[start:].argmax())
        source, best = from_mixtures(self._fitter.model, frames[start : start + size]), (-np.inf, expected)
        for first, graph, word in self._parts:
            (score,), state = viterbi(graph, source, beam=_PROBE_BEAM)
            found = first + int(word[state[0]])
            # Of two places with the same words, the nearer one ahead is likelier.
            distance = np.log1p(abs(found - expected)) + 5 * (found < expected - _LEAP)
            best = max(best, (score - distance, found))
        return start, best[1]
