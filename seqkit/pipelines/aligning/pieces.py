"""From passages to pieces that are short enough to align at once, each on the channel where its speaker is clearest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from seqkit.corpus.documents import Document, Passage
from seqkit.features.cmvn import cmvn_stats
from seqkit.frontend.chain import FrontEnd
from seqkit.markov.mixtures import log_likelihoods
from seqkit.pipelines.aligning.tape import MIX, Sound, Tape, percentiles
from seqkit.pipelines.aligning.vocabulary import Text
from seqkit.search.anchors import find_anchors
from seqkit.search.cuts import find_cuts
from seqkit.search.fitting import LAX, Fitter

_MOST_SECONDS, _MOST_WORDS = 45.0, 250  # of a piece that is aligned at once
_TRIAL_SECONDS = 90.0  # of each speaker, on each channel
_MOSTLY_LOUD = 0.5  # running speech has more than this share of loud frames, and a list of words less
_DEAD = 0.1  # a channel with less than this share of the best one's prominence holds no speech
_AS_GOOD = 0.9  # the share of the best channel's gain at which another still competes on loudness


class Piece(NamedTuple):
    passage: Passage
    text: Text  # of the whole passage
    parts: range  # of `text.entry`
    channel: int
    track: range  # the rows of that channel on the tape
    frames: range  # of the recording
    sure: bool = True  # false where cutting found the transcript to be wrong
    anchored: float = 1.0  # the share of the frames where cutting found its words

    @property
    def rows(self) -> range:
        return self.track[self.frames.start : self.frames.stop]

    @property
    def entries(self) -> np.ndarray:
        return self.text.entry[self.parts.start : self.parts.stop]

    def is_long(self, tape: Tape) -> bool:
        return len(self.rows) * tape.shift > _MOST_SECONDS or len(self.parts) > _MOST_WORDS

    def can_be_aligned(self, tape: Tape) -> bool:
        return bool(self.rows and self.parts) and not self.is_long(tape)


@dataclass(frozen=True)
class Listener:
    """A model that has yet to adapt to anyone."""

    tape: Tape
    front_end: FrontEnd
    fitter: Fitter

    def frames(self, rows: range, voice: range) -> np.ndarray:
        """Normalised by the mean of the rows `voice`."""
        return self.front_end.apply(self.tape[rows], self.cmvn(self.tape[voice]))

    def cmvn(self, raw: np.ndarray) -> np.ndarray:
        """The statistics of the speech and the pauses near it.

        In a list of words the pauses would outweigh the speech, so the model chooses how much of them to keep.
        """
        near, loud = self.tape.near_speech(raw), self.tape.near_speech(raw, margin=0)
        if loud.sum() > _MOSTLY_LOUD * near.sum():
            return cmvn_stats(raw[near])

        def fit(stats: np.ndarray) -> float:
            sample = self.front_end.apply(raw, stats)[loud][:: -(-loud.sum() // 64)]
            return float(log_likelihoods(self.fitter.model, sample).max(axis=1).mean())

        return max(cmvn_stats(raw[near]), cmvn_stats(raw[self.tape.near_speech(raw, margin=0.05)]), key=fit)

    def cut(self, piece: Piece) -> list[Piece]:
        """A whole passage as it is, or if it is long, in parts."""
        if not piece.is_long(self.tape):
            return [piece]

        def read(*spans: range) -> np.ndarray:
            return self.frames(*(piece.rows[span.start : span.stop] for span in spans))

        anchors = find_anchors(self.fitter, read, len(piece.rows), piece.entries)
        return [
            piece._replace(parts=parts, frames=piece.frames[frames.start : frames.stop], sure=sure, anchored=anchored)
            for frames, parts, sure, anchored in find_cuts(anchors, len(piece.rows), len(piece.parts), self.tape.shift)
        ]

    def gain(self, pieces: list[Piece]) -> float:
        """How much better than the background the first of these pieces fit their words."""
        total, left = 0.0, self.fitter.frames_in(_TRIAL_SECONDS)
        for whole in pieces:
            for piece in self.cut(whole):
                if piece.can_be_aligned(self.tape):
                    frames = self.frames(piece.rows, piece.rows)
                    path = self.fitter.for_sound(frames).fit(frames, piece.entries, LAX)
                    total += float(path.gain[path.word >= 0].sum()) if path else 0.0
            if (left := left - len(whole.rows)) < 0:
                break
        return total


def passages_of(
    tape: Tape, document: Document, sound: Sound, texts: Iterable[Text], listener: Listener | None
) -> Iterator[Piece]:
    """A piece for each passage, tier by tier. Without a `listener`, channels are chosen by loudness alone."""
    for _, tier in groupby(zip(document.passages, texts, strict=True), lambda pair: pair[0].tier):
        pairs = list(tier)
        choices = [[_whole(tape, sound, channel, *pair) for pair in pairs] for channel in sound.tracks]
        if len(choices) > 1:
            ranked = sorted(((_prominence(tape, pieces), pieces) for pieces in choices), key=lambda pair: -pair[0])
            choices = [pieces for above, pieces in ranked if above >= _DEAD * ranked[0][0]] or choices
        if len(choices) > 1 and listener:
            gains = [listener.gain(pieces) for pieces in choices]
            least = max(gains) - (1 - _AS_GOOD) * abs(max(gains))
            choices = [pieces for pieces, gain in zip(choices, gains, strict=True) if gain >= least]
        yield from choices[0]


def _whole(tape: Tape, sound: Sound, channel: int, passage: Passage, text: Text) -> Piece:
    track = sound.tracks[channel := channel if passage.channel is None else passage.channel]
    stop = None if passage.end is None else tape.frame_at(passage.end)
    frames = range(len(track))[tape.frame_at(passage.start) : stop]
    return Piece(passage, text, range(len(text.entry)), channel, track, frames)


def _prominence(tape: Tape, pieces: list[Piece]) -> float:
    """How far most of the speech stands above its channel's floor. The gain of the channel does not enter into it."""
    level = tape[pieces[0].track][:, 0]
    own = np.concatenate([level[piece.frames.start : piece.frames.stop] for piece in pieces])
    if not len(own):
        return 0.0
    above = np.mean(percentiles(own, 0.5, 0.6, 0.7, 0.8, 0.9)) - percentiles(level, 0.02)[0]
    return float(above) * (0.98 if pieces[0].channel == MIX else 1)  # a tie goes to a single channel
