"""Joins a data directory's features, by key, with its transcripts or with an alignment."""

import os
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from seqkit.acoustic import topology
from seqkit.acoustic.model import AcousticModel
from seqkit.corpus.lexicon import Lexicon
from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.frontend.chain import FeatureSource
from seqkit.frontend.inputs import FeatureSet, open_features
from seqkit.io.files import AnyPath
from seqkit.io.tables import open_lookup, read_tokens
from seqkit.pipelines.passes import Passes
from seqkit.pipelines.shards import Shards
from seqkit.search.transcripts import Transcripts, spell


@contextmanager
def open_transcribed(
    data: AnyPath,
    lexicon: Lexicon,
    source: FeatureSource | None,
    tally: Tally,
    scratch: Path,
    choose: Callable[[np.ndarray], np.ndarray] | None = None,
) -> Iterator[tuple[FeatureSet, Transcripts]]:
    """The utterances that have both. `choose` picks some of them, given their numbers of frames."""
    path = Path(data, "text")
    if not path.exists():
        raise InputError(f"{path} does not exist; give a data directory with transcripts (see `seqkit data import`)")
    text = dict(read_tokens(path))
    with open_features(os.fspath(data), source, tally, scratch=scratch) as features:
        for key in sorted(text.keys() - set(features.keys) - tally.keys):
            tally.skip(key, f"it is in {path}, but has no audio or features")
        features = _having(features, text, str(path), tally)
        words = lexicon.encode({key: text[key] for key in features.keys})
        if choose:
            features = features.subset(choose(features.frames))
        yield features, spell(lexicon, [words[key] for key in features.keys])


@contextmanager
def open_aligned(data: AnyPath, alignments: str, model: AcousticModel, tally: Tally, scratch: Path) -> Iterator[Passes]:
    """Passes over the utterances that `alignments`, a table from `seqkit hmm align`, has."""
    labels = open_lookup(alignments, "integers")
    with open_features(os.fspath(data), model.front_end.source, tally, scratch=scratch) as features:
        features, usable = _having(features, labels, alignments, tally), []
        for i, key in enumerate(features.keys):
            with tally.utterance(key):
                _check_labels(labels[key], features.frames[i], model, f"{alignments}: '{key}'")
                usable.append(i)
        tally.check()
        passes = Passes(features.subset(np.array(usable)), None, scratch, Shards())
        passes.set_alignments(labels)
        yield passes


def _having(features: FeatureSet, table: Container[str], name: str, tally: Tally) -> FeatureSet:
    found = np.array([key in table for key in features.keys], bool)
    if not found.any():
        theirs = next(iter(table), None)  # type: ignore[call-overload]
        has = f"has keys such as '{theirs}'" if theirs else "is empty"
        raise InputError(f"no key is in both: the audio has '{features.keys[0]}', and {name} {has}")
    for i in np.flatnonzero(~found):
        tally.skip(features.keys[i], f"it is not in {name}")
    return features if found.all() else features.subset(np.flatnonzero(found))


def _check_labels(labels: np.ndarray, frames: int, model: AcousticModel, where: str) -> None:
    if len(labels) != frames:
        raise UtteranceError(f"it has {frames} frames, but its alignment has {len(labels)}")
    try:
        found = topology.segments(labels).triphones
        if labels.min() < 0 or found.phone.max() >= len(model.phones):
            raise ValueError("it has phones that the model lacks")
        if not topology.makes_words(found):
            raise ValueError("its phones do not make words")
    except ValueError as error:
        raise InputError(
            f"{where} is not an alignment for this model ({error}). Give the output of `seqkit hmm align`: "
            "neither pdfs nor Kaldi's transition ids will do."
        ) from None
