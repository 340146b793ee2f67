"""Polarity, and the path of the pitch. The correlation tracker proposes pitches, and the model weighs them."""

from typing import NamedTuple

import numpy as np

from seqkit.features.nccf import VOICING, Candidates, choose
from seqkit.tube.fitting import fit_unvoiced, fit_voiced
from seqkit.tube.model import PITCH, RATE, SIZE, hertz
from seqkit.tube.signal import Signal
from seqkit.tube.spectra import frame_sizes

_RIVALS, _BEAM = 3, 0.3  # a frame's best candidates are fitted, if they score within so much of its first
_VOTERS = 24  # frames that are asked about polarity at a time
_SURE = 4.0  # standard errors by which their mean vote must stand off from 0
# Evidence is in nats for each `_SPAN` samples, so that a long frame has no more say than a short one.
_SPAN = 384
_THRESHOLD = 15.0  # at which voice and breath are equally likely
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


def polarity_votes(signal: Signal, centres: np.ndarray, f0: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """Add to `votes` until they are `decided`. Each is the nats by which a voiced frame fits better than its negative.

    The glottal pulse is not symmetric, and its gain is positive, so only one sign fits well.
    """
    voiced = np.flatnonzero(f0)
    rounds = -(-len(voiced) // _VOTERS)
    for first in range(rounds):
        if decided(votes):
            break
        asked = voiced[first::rounds]
        for places, frames in signal.by_size(centres[asked], frame_sizes(f0[asked])):
            both = frames._replace(spectra=np.concatenate([frames.spectra, -frames.spectra]))
            upright, inverted = fit_voiced(both, np.tile(f0[asked[places]], 2)).costs.reshape(2, -1)
            votes = np.append(votes, inverted - upright)
    return votes


def decided(votes: np.ndarray) -> bool:
    return len(votes) >= _VOTERS // 2 and abs(votes.mean()) > _SURE * votes.std() / np.sqrt(len(votes))


def track(signal: Signal, exact: np.ndarray, found: Candidates, shift: float) -> Track:
    """Fit the candidates of frames that are `shift` samples apart, and find the best path through them."""
    centres, count = np.rint(exact).astype(np.int64), len(exact)
    least = np.maximum(np.sort(found.scores[:, 1:])[:, -_RIVALS], found.scores.max(axis=1) - _BEAM)
    tried = (found.f0 > 0) & (found.scores >= least[:, None])
    frame, f0 = np.nonzero(tried)[0], found.f0[tried]
    sizes, vectors, evidence = frame_sizes(f0, shift), np.zeros((len(f0), SIZE)), np.zeros(len(f0))
    for places, frames in signal.by_size(centres[frame], sizes):
        fit = fit_voiced(frames, f0[places])
        vectors[places], evidence[places] = fit.vectors, fit_unvoiced(frames).costs - fit.costs

    fitted = Candidates(np.zeros(tried.shape), np.full(tried.shape, -np.inf))
    fitted.f0[tried], fitted.scores[:, 0] = hertz(vectors[:, PITCH]), found.scores[:, 0]
    leading = (found.scores == found.scores.max(axis=1, keepdims=True))[tried]
    fitted.scores[tried] = _scores(found.scores[tried], evidence * _SPAN / sizes, leading)
    chosen = (np.arange(tried.shape[1]) == choose(fitted, 1000 * shift / RATE)[:, None])[tried]

    best = Track(exact, centres, shift, np.zeros(count), np.zeros((count, SIZE)), np.zeros(count))
    np.maximum.at(best.evidence, frame, evidence)
    for whole, part in zip((best.start, best.vectors, best.evidence), (f0, vectors, evidence), strict=True):
        whole[frame[chosen]] = part[chosen]
    return best


def _scores(correlations: np.ndarray, evidence: np.ndarray, leading: np.ndarray) -> np.ndarray:
    """On the scale of `correlations`. Echoes and codecs blur the phase, and then the model's word counts for less."""
    typical = np.sort(evidence[leading])[leading.sum() // 2] if leading.any() else _TRUSTED
    trust = min(max(typical / _TRUSTED, 0), 1)
    of_model = np.arcsinh(evidence / _KNEE) - np.arcsinh(trust * _THRESHOLD / _KNEE)
    return correlations + trust * (_WEIGHT * of_model - (1 - _CORRELATION) * (correlations - VOICING))
