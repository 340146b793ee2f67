"""The folders of `nbest segments` and `nbest examples`: segment vectors in archives, and text that describes them."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.adaptation import open_transforms
from seqkit.acoustic.model import AcousticModel
from seqkit.errors import InputError, Tally
from seqkit.features.matrices import apply_transform
from seqkit.frontend.inputs import FeatureSet
from seqkit.io.files import AnyPath, open_output
from seqkit.io.nbest import read_nbest
from seqkit.io.tables import write_table
from seqkit.native.threads import ordered_map
from seqkit.rescoring.segments import Path, Segmenter, imposed, segment_vectors, wrong_segments

log = logging.getLogger(__name__)

VECTORS, PATHS = "vectors.ark", "paths.tsv"
PATHS_HEADER = "utterance\twords\taligned\tphones\trows"

Hypotheses = Mapping[str, list[str]]  # each utterance's word strings


class Aligned(NamedTuple):
    key: str
    frames: np.ndarray
    paths: list[Path]  # of its hypotheses
    truth: np.ndarray | None  # the reference's segments, if they were asked for


def read_hypotheses(path: AnyPath) -> dict[str, list[str]]:
    """The distinct word strings of each N-best list, by rank."""
    found = {}
    for lists in read_nbest(path):
        strings = lists.strings(np.lexsort((lists.ranks, lists.owner)))
        for key, start, stop in zip(lists.keys, lists.first, lists.first[1:], strict=False):
            found[key] = list(dict.fromkeys(strings[start:stop]))
    return found


def input_of(model: AcousticModel, features: FeatureSet, transforms: str | None) -> Callable[[int], np.ndarray]:
    """From an utterance's number to the frames that the model sees, adapted by its speaker's matrix in a table."""
    transform_of = open_transforms(model, transforms)

    def frames(index: int) -> np.ndarray:
        prepared, speaker = features.prepared(index, model.front_end), features.speakers[features.speaker[index]]
        return apply_transform(prepared, transform_of(speaker)) if transform_of else prepared

    return frames


def align_lists(
    segmenter: Segmenter,
    keys: list[str],
    frames_of: Callable[[int], np.ndarray],
    hypotheses: Hypotheses,
    references: Mapping[str, list[str]] | None,
    tally: Tally,
) -> Iterator[Aligned]:
    """Align the hypotheses, and any references, of those utterances in `keys` that `hypotheses` has."""
    if hypotheses.keys().isdisjoint(keys):
        raise InputError(f"no key is in both: the data has '{keys[0]}', and the lists '{next(iter(hypotheses), '')}'")
    for key in sorted(hypotheses.keys() - set(keys) - tally.keys):
        tally.skip(key, "it has no audio or features")
    texts = {(key, string): string.split() for key, strings in hypotheses.items() for string in strings}
    words = segmenter.lexicon.encode(texts) if texts else {}
    truths = segmenter.lexicon.encode(references or {})

    def aligned(index: int) -> Aligned:
        key, frames = keys[index], frames_of(index)
        own = [words[key, string] for string in hypotheses[key]]
        paths = segmenter.paths(frames, [*own, truths[key]] if key in truths else own)
        return Aligned(key, frames, paths[: len(own)], paths[-1].segments if key in truths else None)

    for found in ordered_map(aligned, [index for index, key in enumerate(keys) if key in hypotheses]):
        if references is not None and (found.truth is None or not len(found.truth)):
            tally.skip(found.key, "its transcript is missing, or does not fit its frames; try a wider --retry-beam")
        elif references is None and not any(len(path.segments) for path in found.paths):
            tally.skip(found.key, "none of its hypotheses fits its frames; try a wider --retry-beam")
        else:
            tally.done += 1
            yield found
    tally.check()


def write_segments(
    folder: AnyPath, utterances: Iterator[Aligned], hypotheses: Hypotheses, phones: list[str], segmentation: str
) -> None:
    """Write a vector for each distinct span of an utterance, and each hypothesis's phones with their vectors' rows.

    `segmentation` is "own", or "first" or "reference" for all of a list to take that one's spans.
    """
    used = distinct = 0
    unwritten = dict(hypotheses)
    with open_output(os.path.join(folder, PATHS)) as text, write_table(os.path.join(folder, VECTORS)) as table:
        text.write(f"{PATHS_HEADER}\n".encode())
        for key, frames, paths, truth in utterances:
            each = [path.segments for path in paths]
            if segmentation != "own":
                model = truth if truth is not None else next(filter(len, each))
                each = [imposed(segments, model) if len(segments) else segments for segments in each]
            spans, rows = np.unique(np.concatenate(each)[:, 1:], axis=0, return_inverse=True)
            table[key] = segment_vectors(frames, spans)
            parts = np.split(rows.ravel(), np.cumsum(list(map(len, each)))[:-1])
            for string, path, segments, own in zip(unwritten.pop(key), paths, each, parts, strict=True):
                names, places = " ".join(phones[p] for p in segments[:, 0].tolist()), " ".join(map(str, own.tolist()))
                text.write(f"{key}\t{string}\t{path.loglike:.4f}\t{names}\t{places}\n".encode())
            used, distinct = used + len(rows), distinct + len(spans)
        for key, strings in unwritten.items():  # so that scoring can tell those skipped from those of other lists
            text.writelines(f"{key}\t{string}\t-inf\t\t\n".encode() for string in strings)
    log.info("the hypotheses have %d segments, of which %d are distinct", used, distinct)


def write_examples(folder: AnyPath, utterances: Iterator[Aligned], phones: list[str], *, negatives: bool) -> None:
    """Write the references' segments for `classify train` and, with `negatives`, the wrong ones of the hypotheses."""
    files = [(VECTORS, "labels"), ("negatives.ark", "negative-labels")][: 1 + negatives]
    counts = [0, 0]
    with ExitStack() as stack:
        tables = [stack.enter_context(write_table(os.path.join(folder, name))) for name, _ in files]
        labels = [stack.enter_context(open_output(os.path.join(folder, name))) for _, name in files]
        for key, frames, paths, truth in utterances:
            assert truth is not None
            wrong = wrong_segments(np.concatenate([truth, *(path.segments for path in paths)]), truth)
            for kind, segments in enumerate((truth, wrong)):
                if len(segments):
                    tables[kind][key] = segment_vectors(frames, segments[:, 1:])
                    labels[kind].write(f"{key} {' '.join(phones[p] for p in segments[:, 0].tolist())}\n".encode())
                    counts[kind] += len(segments)
    log.info("%d examples, and %d negative ones", *counts)
