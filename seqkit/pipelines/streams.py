"""Multi-stream decoding: a weighted sum of several models' log-likelihoods for the same tied states."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.model import AcousticModel, read_acoustic_model
from seqkit.errors import InputError
from seqkit.frontend.chain import FrontEnd
from seqkit.frontend.inputs import FeatureSet
from seqkit.markov.mixtures import Scorer, log_likelihood_blocks, scorer


class Stream(NamedTuple):
    """A further model. The main one has what is left of a total weight of 1."""

    front_end: FrontEnd
    model: Scorer
    weight: float


def read_streams(main: AcousticModel, paths: Sequence[str], weights: Sequence[float] = ()) -> tuple[Stream, ...]:
    """The models that are to be scored beside `main`. Without `weights`, all of them count the same."""
    weights = weights or [1 / (1 + len(paths))] * len(paths)
    if len(weights) != len(paths):
        raise InputError("give one --stream-weight for each --stream, or none")
    if not (all(weight >= 0 for weight in weights) and math.fsum(weights) <= 1):
        raise InputError("stream weights are shares: each is 0 or more, and MODEL gets what they leave of 1")
    streams = []
    for path, weight in zip(paths, weights, strict=True):
        model = read_acoustic_model(path)
        trees = ((*each.tree.questions, each.tree.question, each.tree.child) for each in (model, main))
        if model.phones != main.phones or not all(map(np.array_equal, *trees)):
            raise InputError(f"{path} has other tied states than MODEL; train it from MODEL with --keep-tree")
        ours, theirs = main.front_end.source, model.front_end.source
        if ours.difference(theirs) or theirs.difference(ours):
            raise InputError(
                f"{path} reads other features than MODEL. Train all streams on one data directory of pasted features, "
                "each with its own --columns."
            )
        if model.unadapted:
            raise InputError(f"{path} is speaker-adapted, which only MODEL can be")
        streams.append(Stream(model.front_end, scorer(model.mixtures), weight))
    return tuple(streams)


def mixed(
    blocks: Iterable[np.ndarray], streams: Sequence[Stream], features: FeatureSet, i: int
) -> Iterator[np.ndarray]:
    """The main model's `log_likelihood_blocks` of utterance `i`, with those of the `streams` mixed in."""
    others = [log_likelihood_blocks(stream.model, features.prepared(i, stream.front_end)) for stream in streams]
    for total, *parts in zip(blocks, *others, strict=True):
        total *= 1 - math.fsum(stream.weight for stream in streams)
        for stream, part in zip(streams, parts, strict=True):
            part *= stream.weight
            total += part
        yield total
