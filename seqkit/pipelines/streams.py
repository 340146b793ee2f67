"""Multi-stream decoding: a weighted sum of several models' log-likelihoods for the same tied states."""

import functools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.hybrid import Hybrid
from seqkit.acoustic.model import AcousticModel
from seqkit.acoustic.systems import read_systems
from seqkit.errors import InputError
from seqkit.frontend.chain import FrontEnd
from seqkit.frontend.inputs import FeatureSet
from seqkit.markov.mixtures import Scorer, log_likelihood_blocks, scorer

_BLOCK = 128  # frames that all streams score before the search takes them


class Stream(NamedTuple):
    """A further model. The main one has what is left of a total weight of 1."""

    front_end: FrontEnd | None  # None for one that reads the main model's input, after any fMLLR
    model: Scorer | Hybrid
    weight: float


def net_stream(model: AcousticModel, hybrid: Hybrid, weight: float) -> Stream:
    """The network's part of a system that has this `weight`."""
    front_end = None if hybrid.adapted else FrontEnd(model.front_end.source, deltas=0)
    return Stream(front_end, hybrid, weight * (1 - hybrid.gmm_weight))


def read_streams(main: AcousticModel, paths: Sequence[str], weights: Sequence[float] = ()) -> tuple[Stream, ...]:
    """The models that are to be scored beside `main`. Without `weights`, all of them count the same."""
    weights = weights or [1 / (1 + len(paths))] * len(paths)
    if len(weights) != len(paths):
        raise InputError("give one --stream-weight for each --stream, or none")
    if not (all(weight >= 0 for weight in weights) and math.fsum(weights) <= 1):
        raise InputError("stream weights are shares: each is 0 or more, and MODEL gets what they leave of 1")
    streams = []
    for path, weight in zip(paths, weights, strict=True):
        model, hybrid, _ = read_systems(path)[0]
        trees = ((*each.tree.questions, each.tree.question, each.tree.child) for each in (model, main))
        if model.phones != main.phones or not all(map(np.array_equal, *trees)):
            raise InputError(f"{path} has other tied states than MODEL; train it from MODEL with --keep-tree")
        ours, theirs = main.front_end.source, model.front_end.source
        if ours.difference(theirs) or theirs.difference(ours):
            raise InputError(
                f"{path} reads other features than MODEL. Train all streams on one data directory of pasted features, "
                "each with its own --columns."
            )
        if hybrid.adapted if hybrid else model.unadapted:
            raise InputError(f"{path} is speaker-adapted, which only MODEL can be")
        if hybrid:
            streams.append(net_stream(model, hybrid._replace(gmm_weight=0.0), weight))
        else:
            streams.append(Stream(model.front_end, scorer(model.mixtures), weight))
    return tuple(streams)


def log_likelihoods(
    main: Scorer, frames: np.ndarray, streams: Sequence[Stream], features: FeatureSet, i: int
) -> Iterator[np.ndarray]:
    """Blocks of (frames, pdfs) for utterance `i`, which `main` sees as `frames`, with the `streams` mixed in."""
    if not streams:
        yield from log_likelihood_blocks(main, frames)
        return
    rest = Stream(None, main, 1 - math.fsum(stream.weight for stream in streams))
    counted, blocks = [stream for stream in (rest, *streams) if stream.weight > 0], []
    for front_end, model, _ in counted:
        seen = features.prepared(i, front_end) if front_end else frames
        if isinstance(model, Hybrid):
            blocks.append(model.log_likelihoods(seen, _BLOCK))
        else:
            blocks.append(log_likelihood_blocks(model, seen, _BLOCK))
    for parts in zip(*blocks, strict=True):
        for stream, part in zip(counted, parts, strict=True):
            part *= stream.weight
        yield functools.reduce(operator.iadd, parts)
