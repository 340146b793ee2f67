"""What alignment finds in a recording: its words and phones in seconds, and where the transcript does not fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from seqkit.corpus.documents import Document
from seqkit.corpus.lexicon import Lexicon
from seqkit.pipelines.aligning.pieces import Piece
from seqkit.pipelines.aligning.tape import Tape, percentiles
from seqkit.pipelines.aligning.vocabulary import Vocabulary
from seqkit.search.fitting import PAUSED, UNTRANSCRIBED
from seqkit.search.timing import Phones, confidence

_LEAST_GAP = 0.3  # seconds of untranscribed sound that are worth a mention


class Timed(NamedTuple):
    label: str
    start: float  # seconds
    end: float
    confidence: float


class Spoken(NamedTuple):
    number: int  # among the speaker's words in the transcript, from 1
    word: Timed
    phones: list[Timed]


class Gap(NamedTuple):
    start: float
    end: float
    words: list[str]  # those that were not heard there; none for a sound that the transcript leaves out


@dataclass
class Speech:
    """All that one speaker says in a recording."""

    tier: str
    channel: int
    spoken: list[Spoken] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    typed: int = 0  # words in the transcript
    guessed: int = 0  # of those, the ones that the lexicon lacks

    @property
    def words(self) -> list[Timed]:
        return [item.word for item in self.spoken]

    @property
    def phones(self) -> list[Timed]:
        return [phone for item in self.spoken for phone in item.phones]


class Aligned(NamedTuple):
    document: Document
    seconds: float
    speakers: list[Speech]


class _Phone(NamedTuple):
    word: int  # of the passage, or UNTRANSCRIBED
    label: str
    start: float
    end: float
    gain: float


class Namer:
    """Turns the phones of pieces into words as they were typed, and phones as the lexicon writes them."""

    def __init__(self, tape: Tape, vocabulary: Vocabulary, lexicon: Lexicon) -> None:
        self._tape, self._is_unknown = tape, np.isin(np.arange(len(lexicon.words)), list(vocabulary.unknown))
        self._shown: dict[tuple[int, ...], list[str]] = {}  # by the entry and then its phones in the model
        prons = ((entry, pron) for entry, said in enumerate(vocabulary.said) for pron in said)
        phones, first = lexicon.pron_phones.tolist(), lexicon.first_phone.tolist()
        for (entry, pron), start, stop in zip(prons, first, first[1:], strict=False):
            self._shown.setdefault((entry, *phones[start:stop]), pron.phones)

    def speakers(self, seconds: float, found: Sequence[tuple[Piece, Phones | None]]) -> list[Speech]:
        """`found` has all the pieces of one recording, in order."""
        speakers: dict[str, Speech] = {}
        for _, group in groupby(found, lambda pair: id(pair[0].text)):
            pieces = list(group)
            passage, text, _, channel, *_ = pieces[0][0]
            speech = speakers.setdefault(passage.tier, Speech(passage.tier, channel))
            start, end = max(passage.start, 0), seconds if passage.end is None else min(passage.end, seconds)
            limits = {pieces[0][0].frames.start: start, pieces[-1][0].frames.stop: max(start, end)}
            _add(speech, text.labels, [phone for pair in pieces for phone in self._phones(*pair, limits)], start, end)
            speech.guessed += len(set(text.word[self._is_unknown[text.entry]].tolist()))
        return list(speakers.values())

    def _phones(self, piece: Piece, phones: Phones | None, limits: dict[int, float]) -> Iterator[_Phone]:
        """`limits` has the times of the passage's first and last edge, which need not fall on a frame's."""
        edges = piece.frames.start + (np.array([0, len(piece.frames)]) if phones is None else phones.edges)
        times = np.round(edges * self._tape.shift + self._tape.offset, 4).tolist()
        times[0], times[-1] = limits.get(piece.frames.start, times[0]), limits.get(piece.frames.stop, times[-1])
        if phones is None:
            if piece.frames and self._has_sound(piece):
                yield _Phone(UNTRANSCRIBED, "", times[0], times[-1], 0.0)
            return
        ids, gains, stop = phones.phone.tolist(), phones.gain.tolist(), 0
        for part, run in groupby(phones.word.tolist()):
            start, stop = stop, stop + len(list(run))
            if part == UNTRANSCRIBED:
                yield _Phone(UNTRANSCRIBED, "", times[start], times[stop], 0.0)
            elif part != PAUSED:
                word, entry = int(piece.text.word[piece.parts[part]]), int(piece.text.entry[piece.parts[part]])
                for i, label in enumerate(self._shown[entry, *ids[start:stop]], start):
                    yield _Phone(word, label, times[i], times[i + 1], gains[i])

    def _has_sound(self, piece: Piece) -> bool:
        """Whether a piece without an alignment is often half as far from the pauses around it as their speech is."""
        reach, (start, stop) = round(30 / self._tape.shift), (piece.frames.start, piece.frames.stop)
        sides = piece.track[max(start - reach, 0) : start], piece.track[stop : stop + reach]
        around = np.concatenate([self._tape[rows] for rows in (sides if any(sides) else [piece.rows])])
        low, high = percentiles(around[:, 0], 0.1, 0.9)
        pause = around[around[:, 0] <= low].mean(axis=0)
        speech = np.linalg.norm(around[around[:, 0] >= high] - pause, axis=1).mean()
        return bool((np.linalg.norm(self._tape[piece.rows] - pause, axis=1) > 0.5 * speech).mean() > 0.1)


def _add(speech: Speech, labels: list[str], phones: list[_Phone], start: float, end: float) -> None:
    """Enter one passage."""
    gaps: list[Gap] = []
    for sound in (phone for phone in phones if phone.word == UNTRANSCRIBED):
        gaps.append(Gap(gaps.pop().start if gaps and sound.start <= gaps[-1].end else sound.start, sound.end, []))
    gaps, expected = [gap for gap in gaps if gap.end - gap.start >= _LEAST_GAP], 0
    for word, group in groupby((phone for phone in phones if phone.word >= 0), lambda phone: phone.word):
        own = list(group)
        if word > expected:
            gaps.append(Gap(start, own[0].start, labels[expected:word]))
        timed = Timed(labels[word], own[0].start, own[-1].end, confidence([phone.gain for phone in own]))
        parts = [Timed(phone.label, phone.start, phone.end, confidence([phone.gain])) for phone in own]
        speech.spoken.append(Spoken(speech.typed + word + 1, timed, parts))
        expected, start = word + 1, timed.end
    if expected < len(labels):
        gaps.append(Gap(start, max(start, end), labels[expected:]))
    speech.gaps += sorted(gaps)
    speech.typed += len(labels)
