"""Groups pieces that sound alike, and adapts to each group.

One folder or one long recording may hold many speakers, and one speaker many sessions. So whatever is said to be one
speaker is divided by its mean spectrum, until each voice has a minute or two: enough for a transform of its own.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkit.acoustic import adaptation
from seqkit.acoustic.model import AcousticModel
from seqkit.features.cmvn import cmvn_stats
from seqkit.features.matrices import apply_transform
from seqkit.frontend.chain import FrontEnd
from seqkit.markov.mixtures import scorer
from seqkit.markov.statistics import Occupancy, mean_and_variance
from seqkit.pipelines.aligning.pieces import Listener, Piece
from seqkit.pipelines.aligning.tape import Tape
from seqkit.ragged import offsets
from seqkit.search.fitting import LAX, Fitter

_MOST_SECONDS = 120.0  # of one voice
_ANCHORED = 0.3  # the least `Piece.anchored` of a piece that counts as speech


class Voice(NamedTuple):
    members: list[int]  # the pieces
    speech: list[int]  # those of them that are mostly speech
    cmvn: np.ndarray = np.empty(0)
    transform: np.ndarray | None = None

    def frames(self, raw: np.ndarray, front_end: FrontEnd) -> np.ndarray:
        frames = front_end.apply(raw, self.cmvn)
        return frames if self.transform is None else apply_transform(frames, self.transform)


def find_voices(tape: Tape, pieces: Sequence[Piece]) -> list[Voice]:
    """Of the pieces that have both frames and words, and are not too long to align."""
    speakers: dict[tuple[str, int], list[int]] = {}
    for i, piece in enumerate(pieces):
        if piece.can_be_aligned(tape):
            speakers.setdefault((piece.passage.speaker, piece.channel), []).append(i)
    return [voice for members in speakers.values() for voice in _voices(tape, pieces, members)]


def _voices(tape: Tape, pieces: Sequence[Piece], members: list[int]) -> list[Voice]:
    # A piece with few anchors may be mostly music. It goes with its neighbour, and has no say.
    speech = [i for i in members if pieces[i].anchored >= _ANCHORED] or members
    stats, loud = map(np.array, zip(*(_statistics(tape, tape[pieces[i].rows]) for i in speech), strict=True))
    count = stats[:, 0, -1]
    variance = mean_and_variance(np.hstack([count.sum(), *stats.sum(axis=0)[:, :-1]]))[1]
    groups = _divide(loud / np.sqrt(np.maximum(variance, 1e-6)), count * tape.shift)
    voices = [Voice([], [speech[k] for k in group]) for group in groups]
    voice_of = {i: voice for voice in voices for i in voice.speech}
    current = voice_of[speech[0]]
    for i in members:
        current = voice_of.get(i, current)
        current.members.append(i)
    return voices


def _statistics(tape: Tape, raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """CMVN statistics, and the mean of the louder frames, which says more of the speaker than of the pauses."""
    near = raw[tape.near_speech(raw)]
    return cmvn_stats(near), near[near[:, 0] >= near[:, 0].mean(dtype=np.float64)].mean(axis=0)


def _divide(points: np.ndarray, seconds: np.ndarray) -> list[np.ndarray]:
    """Bisecting k-means, started along the principal axis. Returns the members of each group."""
    done, waiting = [], [np.arange(len(points))]
    while waiting:
        group = waiting.pop()
        own, weight = points[group], seconds[group]
        if weight.sum() <= _MOST_SECONDS or len(group) == 1:
            done.append(group)
            continue
        own = own - np.average(own, axis=0, weights=weight)
        side = own @ np.linalg.eigh((own.T * weight) @ own)[1][:, -1] > 0
        for _ in range(10):
            if side.all() or not side.any():  # all alike
                side = np.arange(len(group)) < len(group) // 2
                break
            one, other = (np.average(own[half], axis=0, weights=weight[half]) for half in (side, ~side))
            side = (own - (one + other) / 2) @ (one - other) > 0
        waiting += [group[side], group[~side]]
    return done


class Adapting:
    """fMLLR from a first alignment. It uses only the speech that the transcript accounts for."""

    def __init__(self, model: AcousticModel, listener: Listener, fitter: Fitter) -> None:
        self._fitter = fitter
        self._listener, self._is_speech = listener, np.append(~model.noise_pdfs, False)
        self._adapter = adaptation.adapter(model)._replace(model=scorer(model.unadapted or model.mixtures))

    def adapted(self, voice: Voice, pieces: Sequence[Piece]) -> tuple[Voice, Fitter]:
        """The voice with its transform, and what aligns it."""
        tape, front_end, fitter = self._listener.tape, self._listener.front_end, self._listener.fitter
        voice = voice._replace(cmvn=self._listener.cmvn(np.concatenate([tape[pieces[i].rows] for i in voice.speech])))
        parts = [voice.frames(tape[pieces[i].rows], front_end) for i in voice.members]
        edges, frames = offsets([len(part) for part in parts]), np.concatenate(parts)
        fitter = fitter.for_sound(frames)
        pdf = np.full(edges[-1], fitter.background, np.int32)
        for i, part, start in zip(voice.members, parts, edges, strict=False):
            if path := fitter.fit(part, pieces[i].entries, LAX):
                pdf[start : start + len(part)] = path.pdf
        frame = np.flatnonzero(self._is_speech[pdf]).astype(np.int32)
        stats = self._adapter.statistics(frames, frames, Occupancy(frame, pdf[frame], np.ones(len(frame), np.float32)))
        transform = self._adapter.transform(stats)
        return voice._replace(transform=transform), self._fitter.for_sound(apply_transform(frames[::7], transform))
