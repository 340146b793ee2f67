"""From a data directory and N-best lists to the folders of segment vectors that the SVM/HMM hybrid needs."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from seqkit import defaults
from seqkit.acoustic.model import AcousticModel
from seqkit.corpus.lexicon import Lexicon
from seqkit.errors import MAX_SKIPPED, InputError, Tally
from seqkit.frontend.inputs import open_features
from seqkit.io.tables import read_tokens
from seqkit.rescoring.segment_store import (
    Aligned,
    Hypotheses,
    align_lists,
    input_of,
    read_hypotheses,
    write_examples,
    write_segments,
)
from seqkit.rescoring.segments import Segmenter
from seqkit.search.aligner import Beams


class Speech(NamedTuple):
    """A data directory, and what aligns it."""

    model: AcousticModel
    lexicon: Lexicon
    data: str
    transforms: str | None = None  # a table with each speaker's fMLLR matrix
    beams: Beams = Beams(retry_beam=defaults.SEGMENTS_RETRY_BEAM)
    max_skipped: float = MAX_SKIPPED


def make_segments(speech: Speech, nbest: str, out: str, segmentation: str = "own") -> None:
    """A vector for each phone of each hypothesis. `write_segments` explains `segmentation`."""
    hypotheses = read_hypotheses(nbest)
    references = _references(speech.data) if segmentation == "reference" else None
    with _aligned(speech, hypotheses, references) as found:
        write_segments(out, found, hypotheses, speech.model.phones, segmentation)


def make_examples(speech: Speech, out: str, negatives: str | None = None) -> None:
    """A labelled vector for each phone of the transcripts, and for each wrong one in the N-best lists `negatives`."""
    references, lists = _references(speech.data), read_hypotheses(negatives) if negatives else {}
    if lists and lists.keys().isdisjoint(references):
        raise InputError(f"{negatives} has keys such as '{next(iter(lists))}', and none of those of {speech.data}")
    with _aligned(speech, {key: lists.get(key, []) for key in references}, references) as found:
        write_examples(out, found, speech.model.phones, negatives=bool(negatives))


@contextmanager
def _aligned(
    speech: Speech, hypotheses: Hypotheses, references: dict[str, list[str]] | None
) -> Iterator[Iterator[Aligned]]:
    model, segmenter = speech.model, Segmenter(speech.model, speech.lexicon, speech.beams)
    with Tally(speech.max_skipped) as tally, open_features(speech.data, model.front_end.source, tally) as features:
        frames_of = input_of(model, features, speech.transforms)
        yield align_lists(segmenter, features.keys, frames_of, hypotheses, references, tally)


def _references(data: str) -> dict[str, list[str]]:
    if not os.path.isfile(path := os.path.join(data, "text")):
        raise InputError(f"{path} does not exist; give a data directory with transcripts")
    return dict(read_tokens(path))
