"""What a voice is trained on: timed labels joined with vocoder parameters, in stretches of bounded length."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.io.files import AnyPath
from seqkit.synthesis.labels import Labels, read_labels
from seqkit.synthesis.language import Language
from seqkit.synthesis.parameters import Parameters, read_parameters
from seqkit.synthesis.streams import STATES
from seqkit.synthesis.trajectories import defined, with_dynamics

MAX_FRAMES = 1200  # of a stretch, since scoring it takes its frames times its states
MAX_PHONE_FRAMES = 240  # a longer one is a wait, or a fault of the alignment, and loses its middle
MAX_MISMATCH = 0.25  # seconds between the ends of the labels and of the parameters


class Stretch(NamedTuple):
    """An utterance, or a part of a long one."""

    contexts: np.ndarray  # (phones, features) int32
    bounds: np.ndarray  # (phones + 1,) the first frame of each, and the end. Each has a frame for every state
    parameters: Parameters

    def static(self, stream: str) -> tuple[np.ndarray, np.ndarray]:
        """A stream's values, (frames, dim), and the frames that have one."""
        mcep, log_f0, voiced, bap, *_ = self.parameters
        if stream == "pitch":
            return log_f0[:, None], voiced
        return mcep if stream == "spectrum" else bap, np.ones(len(voiced), bool)

    def observed(self, stream: str) -> tuple[np.ndarray, np.ndarray | None]:
        """A stream's values with their dynamics, and for pitch which of those exist."""
        values, present = self.static(stream)
        return with_dynamics(values), defined(present) if stream == "pitch" else None


def read_corpus(language: Language, labels: AnyPath, parameters: AnyPath, max_skipped: float) -> list[Stretch]:
    """`make_corpus` from two tables."""
    with Tally(max_skipped) as tally:
        return make_corpus(dict(read_labels(labels, language, timed=True)), read_parameters(parameters, tally), tally)


def make_corpus(
    labels: Mapping[str, Labels], parameters: Iterable[tuple[str, Parameters]], tally: Tally
) -> list[Stretch]:
    """Join the two by key. Parameters without labels are not used, so one table can serve several sets."""
    corpus: list[Stretch] = []
    unmatched, first = dict(labels), None
    for key, found in parameters:
        first = first or (key, found)
        if unmatched.pop(key, None) is None:
            continue
        if corpus and analysis_of(found) != analysis_of(corpus[0].parameters):
            raise InputError(
                f"'{key}' has {analysis_of(found)}, but earlier recordings have {analysis_of(corpus[0].parameters)}. "
                "Analyse them all alike, with `seqkit vocoder analyze --sample-frequency` set to the lowest rate"
            )
        with tally.utterance(key):
            corpus += _cut(_timed(labels[key], found))
    if labels and first and len(unmatched) == len(labels):
        raise InputError(f"no key is in both: the labels have '{next(iter(labels))}', and the parameters '{first[0]}'")
    for key in unmatched:
        if key not in tally.keys:
            tally.skip(key, "it has labels, but no vocoder parameters")
    tally.check()
    return corpus


def analysis_of(parameters: Parameters) -> str:
    return f"{parameters.rate} Hz, a shift of {parameters.shift} samples and order {parameters.order}"


def _timed(labels: Labels, parameters: Parameters) -> Stretch:
    if labels.ends is None:
        raise InputError("training needs labels with times; each line of an HTS label file starts with its two")
    frames, phones, seconds = len(parameters.mcep), len(labels.ends), parameters.shift / parameters.rate
    if abs(labels.ends[-1] - frames * seconds) > MAX_MISMATCH:
        raise UtteranceError(f"its labels end at {labels.ends[-1]:.2f} s, but it lasts {frames * seconds:.2f} s")
    if frames < STATES * phones:
        raise UtteranceError(f"its {frames} frames are too few for {phones} phones, which take {STATES} each")
    # Bounds move just enough to leave each phone a frame for every state.
    least = STATES * np.arange(phones + 1)
    bounds = np.concatenate([[0], np.rint(labels.ends[:-1] / seconds), [frames]]).astype(np.int64)
    bounds = least + np.maximum.accumulate(bounds - least).clip(max=frames - least[-1])

    # Of a phone that is too long, the frames near its two ends are kept.
    lengths = np.diff(bounds)
    since, until = np.arange(frames) - bounds[:-1].repeat(lengths), bounds[1:].repeat(lengths) - np.arange(frames) - 1
    kept = np.minimum(since, until) < MAX_PHONE_FRAMES // 2
    bounds[1:] = lengths.clip(max=MAX_PHONE_FRAMES).cumsum()
    return Stretch(labels.contexts, bounds, parameters.at(kept))


def _cut(whole: Stretch) -> Iterator[Stretch]:
    """Parts of up to MAX_FRAMES. Each ends with a long phone, which will be a pause if there is one."""
    contexts, bounds, parameters = whole
    start = 0
    while start < len(contexts):
        stop = int(np.searchsorted(bounds, bounds[start] + MAX_FRAMES, "right")) - 1
        if stop < len(contexts):
            middle = (start + stop) // 2
            stop = middle + int(np.diff(bounds[middle : stop + 1]).argmax()) + 1
        frames = slice(bounds[start], bounds[stop])
        yield Stretch(contexts[start:stop], bounds[start : stop + 1] - bounds[start], parameters.at(frames))
        start = stop
