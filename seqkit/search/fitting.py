"""Fits a transcript that may be imperfect to a stretch of speech, up to a minute or so."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.background import Background, background
from seqkit.acoustic.model import AcousticModel, Hmms
from seqkit.acoustic.topology import STATES, UNALIGNED
from seqkit.corpus.lexicon import Lexicon
from seqkit.markov.emissions import Emissions, emission, from_mixtures
from seqkit.markov.mixtures import Mixtures, Scorer
from seqkit.markov.trellis import viterbi
from seqkit.native import kernel
from seqkit.search.aligner import ACOUSTIC_SCALE
from seqkit.search.detours import WordGraph, with_detours, word_graph
from seqkit.search.transcripts import spell

PAUSED, UNTRANSCRIBED = -1, -2  # in place of a word
BEAM = 150.0  # in unscaled log-likelihoods
STRICT, LAX = 120.0, 300.0  # the misfit at which detours are tried: for the result, and on the way to it
SLIP = 2  # so few words in a row are always given a place, however badly they fit
_HANDICAP = 1.0  # of the background, in each frame: the benefit of the doubt goes to the transcript
_DECOY_SECONDS, _DECOY_GAIN = 8, -0.7  # the most that wrong words may gain in a frame
_PHONE_FRAMES = (5, 16)  # the least and most that phones take on average, in 10 ms
_SMALL = 60_000  # words times frames, below which a wide beam costs little
_LEAST_UNTRANSCRIBED = 15  # frames


class Path(NamedTuple):
    """Each field is (frames,)."""

    state: np.ndarray
    label: np.ndarray
    pdf: np.ndarray
    word: np.ndarray  # a position in the transcript, PAUSED or UNTRANSCRIBED
    gain: np.ndarray  # the log-likelihood of the state, less that of the background

    def runs(self) -> tuple[np.ndarray, np.ndarray]:
        """The stretches of one `word`: its value in each, and their edges, (stretches + 1,)."""
        edges = np.append(np.flatnonzero(np.diff(self.word, prepend=UNTRANSCRIBED - 1)), len(self.word))
        return self.word[edges[:-1]], edges

    @property
    def misfit(self) -> float:
        """How much its worst stretch loses to the background."""
        total = np.append(0, np.cumsum(self.gain))
        return float((np.maximum.accumulate(total) - total).max())


@dataclass(frozen=True)
class Fitter:
    """`frames` are (frames, dim) as the model sees them, and `words` are indices into the lexicon."""

    hmms: Hmms
    model: Scorer  # with the background as its last pdf
    lexicon: Lexicon  # its unknown word is the silence phone, and so matches any sound
    frame_shift: float  # seconds
    rival: Background

    @classmethod
    def of(cls, model: AcousticModel, mixtures: Mixtures, lexicon: Lexicon) -> "Fitter":
        rival = background(model, mixtures)
        return cls(model.hmms(), rival.model, lexicon, model.front_end.frame_shift, rival)

    def for_sound(self, frames: np.ndarray) -> "Fitter":
        """With a background that is a fair rival on frames like these."""
        return replace(self, model=self.rival.levelled(frames, _HANDICAP))

    @property
    def background(self) -> int:
        return len(self.hmms.stay)

    def frames_in(self, seconds: float) -> int:
        return max(round(seconds / self.frame_shift), 1)

    def wary(self, frames: np.ndarray, words: np.ndarray) -> "Fitter":
        """With a background that beats words that were not said, even under a model that tells little apart."""
        sample = frames[: self.frames_in(_DECOY_SECONDS)]
        decoy = self.search(sample, _open_ended(self.graph(words[::-1][: 6 * _DECOY_SECONDS])), BEAM / 2)
        if decoy is None or (spoken := decoy.word >= 0).mean() < 0.3:
            return self
        constant = self.model.constant.copy()
        constant[self.rival.coarse :] += max(decoy.gain[spoken].mean() - _DECOY_GAIN, 0)
        return replace(self, model=self.model._replace(constant=constant))

    def graph(self, words: np.ndarray, weight: float = 1.0) -> WordGraph:
        return word_graph(self.hmms, spell(self.lexicon, [words]), weight)

    def fit(self, frames: np.ndarray, words: np.ndarray, tolerance: float = STRICT) -> Path | None:
        """A path of whole phones. It leaves out words that were not said. None if there are too few frames for any."""
        forced = self._force(frames, words, np.arange(len(words)), BEAM)
        if (forced and forced.misfit < tolerance) or len(frames) < STATES:
            return forced
        beam = 3 * BEAM if len(words) * len(frames) < _SMALL else 1.2 * BEAM
        rough = self.search(frames, with_detours(self.graph(words), self.background), beam)
        for lenient in (True, False) if rough else ():
            kept = self._kept(rough, words, lenient)  # type: ignore[arg-type]
            if forced and np.array_equal(kept, np.arange(len(words))):
                return forced
            if path := self._force(frames, words, kept, 2 * BEAM) or self._force(frames, words, kept, 10 * BEAM):
                return path
        return forced

    def follow(self, frames: np.ndarray, words: np.ndarray) -> Path | None:
        """The best path from the start of `words` to wherever the frames end, with detours if it needs them."""
        plain = self.graph(words)
        if (path := self.search(frames, _open_ended(plain), BEAM)) and path.misfit < LAX:
            return path
        return self.search(frames, _open_ended(with_detours(plain, self.background)), BEAM)

    def search(self, frames: np.ndarray, graph: WordGraph, beam: float) -> Path | None:
        source = from_mixtures(self.model, frames)
        (total,), state = viterbi(graph.graph, source, beam=beam)
        if total == -np.inf:
            return None
        label, pdf, gain = graph.label[state], graph.graph.pdf[state], np.empty(len(frames))
        _gains(source, pdf, self.background, gain)
        word = np.where(label == UNALIGNED, UNTRANSCRIBED, np.maximum(graph.word[state], PAUSED))
        return Path(state, label, pdf, word, gain)

    def _force(self, frames: np.ndarray, words: np.ndarray, kept: np.ndarray, beam: float) -> Path | None:
        """The best path through all that `kept` lists: positions in `words`, and UNTRANSCRIBED for any sound."""
        chosen = np.append(words, [self.lexicon.unknown] * 2)[kept]
        path = self.search(frames, self.graph(chosen, 1 / ACOUSTIC_SCALE), beam)
        return path and path._replace(word=np.append(kept, PAUSED)[path.word])

    def _kept(self, rough: Path, words: np.ndarray, lenient: bool) -> np.ndarray:
        """What a path with detours came by. If `lenient`, also words it passed over that may well have been said.

        A word that was misheard, or said in an odd way, is better placed with a low confidence than left out.
        """
        lexicon, (visited, edges) = self.lexicon, rough.runs()
        phones = np.diff(lexicon.first_phone)[lexicon.first_pron[words]] * 0.01 / self.frame_shift
        kept, expected, spare = list[int](), 0, 0
        for word, frames in zip([*visited.tolist(), len(words)], [*np.diff(edges).tolist(), 0], strict=True):
            if word < 0:
                spare += frames * (word == UNTRANSCRIBED)
                continue
            passed = list(range(expected, word))
            least, most = np.multiply(_PHONE_FRAMES, phones[passed].sum())
            other = [UNTRANSCRIBED] * (spare >= _LEAST_UNTRANSCRIBED)
            if lenient and passed and (len(passed) <= SLIP or least <= spare <= most):
                kept += other + passed + other if spare > most + self.frames_in(0.5) else passed
            else:
                kept += other
            kept.append(word)
            expected, spare = word + 1, 0
        return np.array(kept[:-1], np.int64)


def _open_ended(graph: WordGraph) -> WordGraph:
    return graph._replace(graph=graph.graph._replace(final=np.zeros(len(graph.label))))


@kernel
def _gains(source: Emissions, pdf: np.ndarray, background: int, gain: np.ndarray) -> None:
    for t in range(len(gain)):
        gain[t] = emission(source, t, pdf[t]) - emission(source, t, background)
