"""The path of the pitch. The correlation tracker proposes pitches, and the model weighs them."""

from typing import NamedTuple

import numpy as np

from seqkit.features.nccf import VOICING, Candidates, choose
from seqkit.tube.fitting import fit_unvoiced, fit_voiced
from seqkit.tube.model import PITCH, RATE, SIZE, hertz
from seqkit.tube.signal import Signal
from seqkit.tube.spectra import frame_sizes

_RIVALS, _BEAM = 3, 0.3  # a frame's best candidates are fitted, if they score within so much of its first
# Evidence is in nats for each `_SPAN` samples, so that a long frame has no more say than a short one.
_SPAN = 384
_THRESHOLD = 15.0  # at which voice and breath are equally likely
_SURE = 40.0  # for a frame's first candidate, that spares us its rivals
_TRUSTED = 40.0  # the median of a recording that the model fits well
_KNEE, _WEIGHT = 10.0, 0.4  # evidence counts by its log from here on, and so much
_CORRELATION = 0.2  # the weight that is left to correlations in such a recording


class Track(NamedTuple):
    """The chosen candidate of each frame."""

    exact: np.ndarray  # (frames,) the centres in samples, with fractions
    centres: np.ndarray  # (frames,) the nearest samples
    shift: float  # samples
    start: np.ndarray  # (frames,) Hz: the pitch from which its fit set out, or 0 for no voice
    vectors: np.ndarray  # (frames, SIZE) what it found
    evidence: np.ndarray  # (frames,) nats by which it beat breath alone; in unvoiced frames, the best candidate's


def track(signal: Signal, exact: np.ndarray, found: Candidates, shift: float) -> Track:
    """Fit the candidates of frames that are `shift` samples apart, and find the best path through them."""
    centres, frames = np.rint(exact).astype(np.int64), np.arange(len(exact))
    sizes, vectors = frame_sizes(found.f0, shift), np.zeros((*found.f0.shape, SIZE))
    evidence = np.full(found.f0.shape, -np.inf)

    def fit(wanted: np.ndarray) -> None:
        frame, candidate = np.nonzero(wanted)
        for places, batch in signal.by_size(centres[frame], sizes[wanted]):
            at = frame[places], candidate[places]
            voiced = fit_voiced(batch, found.f0[at])
            vectors[at], evidence[at] = voiced.vectors, fit_unvoiced(batch).costs - voiced.costs

    ranked, best = np.sort(found.scores[:, 1:]), found.scores.max(axis=1, keepdims=True)
    hopeful = (found.f0 > 0) & (found.scores >= np.maximum(ranked[:, [-_RIVALS]], best - _BEAM))
    fit(first := hopeful & (found.scores == ranked[:, -1:]))
    in_doubt = (evidence * _SPAN / sizes).max(axis=1, keepdims=True) < _SURE
    fit(hopeful & ~first & in_doubt)

    scores = _scores(found.scores, evidence * _SPAN / sizes, sizes)
    path = choose(Candidates(hertz(vectors[..., PITCH]), scores), 1000 * shift / RATE)
    shown = np.where(path > 0, evidence[frames, path], evidence.max(axis=1).clip(0))
    return Track(exact, centres, shift, found.f0[frames, path], vectors[frames, path], shown)


def _scores(correlations: np.ndarray, evidence: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """(frames, candidates) like each argument, on the scale of `correlations`.

    The model's word counts for less where it fits badly, as under echoes and codecs, and where frames are long, since
    they straddle the changes of a sound.
    """
    tried, trust = np.isfinite(evidence), 1.0
    if (leading := tried & (correlations == correlations.max(axis=1, keepdims=True))).any():
        trust = np.clip(_middle(evidence[leading]) / _TRUSTED, 0, 1) * min(_SPAN / _middle(sizes[leading]), 1)
    of_model = np.arcsinh(evidence[tried] / _KNEE) - np.arcsinh(trust * _THRESHOLD / _KNEE)
    scores = np.full(evidence.shape, -np.inf)
    scores[:, 0], own = correlations[:, 0], correlations[tried]
    scores[tried] = own + trust * (_WEIGHT * of_model - (1 - _CORRELATION) * (own - VOICING))
    return scores


def _middle(values: np.ndarray) -> float:
    return float(np.sort(values)[len(values) // 2])  # numpy's median is slow to import
