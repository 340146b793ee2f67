"""Pairs the frames of synthetic and natural speech, given as recordings or as vocoder parameters, and scores them."""

import logging
import math
import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.frontend.extraction import Audio, audio_of
from seqkit.io.archives import key_of_file
from seqkit.io.audio import Recording, Wave
from seqkit.io.entries import TableEntry, checked, table_entries
from seqkit.io.files import display_name
from seqkit.io.specifiers import parse_source
from seqkit.native.threads import ordered_map
from seqkit.scoring.distortion import mel_cepstral_distortion, pitch_errors, warp
from seqkit.synthesis.analysis import AnalysisOptions, analyze
from seqkit.synthesis.melcepstrum import log_energy
from seqkit.synthesis.parameters import MAX_SHIFT, Parameters

log = logging.getLogger(__name__)

SILENCE = 40.0  # dB under an utterance's loudest frame
_TOLERANCE = 2  # frames by which two utterances may differ without warping

Pair = tuple[Parameters, Parameters]  # the reference and the hypothesis, frame for frame


def distortion_figures(pairs: Iterable[Pair], *, keep_silence: bool = False) -> dict[str, Any]:
    """The mean mel-cepstral distortion in dB over all pairs of frames in which the reference is not silent."""
    parts = []
    for ref, hyp in pairs:
        level = 10 / math.log(10) * log_energy(ref.mcep, ref.rate)
        parts.append(mel_cepstral_distortion(ref.mcep, hyp.mcep)[keep_silence | (level > level.max() - SILENCE)])
    distortions = np.concatenate(parts)
    return {"mcd": float(distortions.mean()), "frames": len(distortions), "utterances": len(parts)}


def pitch_figures(pairs: Iterable[Pair]) -> dict[str, Any]:
    tracks = [(ref.f0, hyp.f0) for ref, hyp in pairs]
    ref, hyp = np.concatenate(tracks, axis=1)
    return pitch_errors(ref, hyp) | {"frames": len(ref), "utterances": len(tracks)}


def paired(ref: str, hyp: str, tally: Tally, *, dtw: bool = True) -> Iterator[Pair]:
    """Each utterance of the table `hyp` beside that of `ref`. Two single recordings need not have the same name."""
    waiting, unmatched = {entry.key: entry for entry in _entries(hyp, tally)}, list[str]()
    alone = len(waiting) == 1 and _is_whole_file(next(iter(waiting.values())), hyp)

    def matches() -> Iterator[tuple[Audio, Audio]]:
        for entry in _entries(ref, tally):
            single = alone and _is_whole_file(entry, ref)
            if single or entry.key in waiting:
                yield entry, waiting.popitem()[1] if single else waiting.pop(entry.key)
            else:
                unmatched.append(entry.key)

    def attempt(entries: tuple[Audio, Audio]) -> tuple[str, Pair | UtteranceError]:
        try:
            return entries[1].key, _aligned(*_comparable(*entries), dtw)
        except UtteranceError as error:
            return entries[1].key, error

    for key, outcome in ordered_map(attempt, matches()):
        if isinstance(outcome, UtteranceError):
            tally.skip(key, outcome)
        else:
            tally.done += 1
            yield outcome
    if waiting and unmatched and not tally.done + tally.skipped:
        raise InputError(f"no key is in both: {ref} has such as '{unmatched[0]}', and {hyp} '{next(iter(waiting))}'")
    for key in waiting:
        tally.skip(key, f"it is not in {ref}")
    if unmatched:
        log.warning("%d references, such as '%s', have no hypothesis and are left out", len(unmatched), unmatched[0])
    tally.check()


def _entries(spec: str, tally: Tally) -> Iterable[Audio]:
    return audio_of(spec, tally.max_skipped) if os.path.isdir(spec) else table_entries(parse_source(spec))


def _is_whole_file(entry: Audio, spec: str) -> bool:
    return entry.where == display_name(spec) and entry.key == key_of_file(entry.where)


def _load(entry: Audio) -> Wave | Parameters:
    if not isinstance(entry, TableEntry):
        return entry.read()

    def convert(item: Any) -> Wave | np.ndarray:
        return item.read() if isinstance(item, Recording) else checked(item, "matrix", np.float32)

    item = entry.load(convert)
    try:
        return item if isinstance(item, Wave) else Parameters.of(item)
    except InputError as error:
        raise type(error)(f"{entry.where}: '{entry.key}': {error}") from None


def _comparable(ref: Audio, hyp: Audio) -> Pair:
    """Audio is analysed as its partner was. Two recordings meet at the lower of their rates."""
    items = [_load(ref), _load(hyp)]
    options = AnalysisOptions(sample_frequency=min(item.rate for item in items))
    for item in items:
        if isinstance(item, Parameters):
            shift = float(np.clip(1000 * (item.shift + 0.5) / item.rate, 1, 1000 * MAX_SHIFT))  # samples round down
            options = AnalysisOptions(sample_frequency=options.sample_frequency, frame_shift=shift, order=item.order)
    first, second = (item if isinstance(item, Parameters) else analyze(item, options) for item in items)
    if (first.rate, first.order) != (second.rate, second.order):
        raise InputError(
            f"'{hyp.key}' has order {second.order} at {second.rate} Hz, and its reference order {first.order} at "
            f"{first.rate} Hz; analyse both with the same --sample-frequency and --order"
        )
    return first, second


def _aligned(ref: Parameters, hyp: Parameters, dtw: bool) -> Pair:
    if dtw:
        ref_frames, hyp_frames = warp(ref.mcep, hyp.mcep)
    elif abs(len(ref.mcep) - len(hyp.mcep)) <= _TOLERANCE:
        ref_frames = hyp_frames = np.arange(min(len(ref.mcep), len(hyp.mcep)))
    else:
        raise UtteranceError(f"it has {len(hyp.mcep)} frames and its reference {len(ref.mcep)}; leave out --no-dtw")
    return ref.at(ref_frames), hyp.at(hyp_frames)
