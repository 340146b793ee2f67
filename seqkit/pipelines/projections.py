"""Choosing what a model sees: which columns, how they are normalised, and the projection that follows."""

import dataclasses
import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.acoustic.model import AcousticModel
from seqkit.errors import InputError
from seqkit.frontend.chain import FrontEnd
from seqkit.pipelines.passes import Passes
from seqkit.transforms import hlda
from seqkit.transforms.kernel_pca import KernelOptions, kernel_pca
from seqkit.transforms.pca import pca

log = logging.getLogger(__name__)

_FRAMES = 2_000_000  # enough for one matrix; a larger corpus is sampled


class Input(NamedTuple):
    """Changes to the start of a front end. None leaves a setting as it is."""

    norm_means: bool | None = None
    norm_vars: bool | None = None
    columns: tuple[int, ...] | None = None

    def of(self, front_end: FrontEnd) -> FrontEnd:
        """`front_end` itself if nothing changes. If not, one with deltas, since a projection would no longer fit."""
        wanted = {name: value for name, value in self._asdict().items() if value is not None}
        if self.norm_vars and self.norm_means is False:
            raise InputError("--norm-vars needs --norm-means")
        if self.norm_vars or self.norm_means is False:
            wanted["norm_means"] = wanted["norm_vars"] = bool(self.norm_vars)
        if self.columns and max(self.columns) >= front_end.source.dim:
            raise InputError(f"--columns names {max(self.columns)}, but there are {front_end.source.dim}, from 0")
        if all(getattr(front_end, name) == value for name, value in wanted.items()):
            return front_end
        return dataclasses.replace(front_end.unprojected(0), **wanted)


class Projection(NamedTuple):
    method: str = "lda"  # or "hlda", "pca" or "kpca"
    mllt: bool = True  # whether training goes on to rotate it
    smoothing: float = defaults.HLDA_SMOOTHING
    kernel: KernelOptions = KernelOptions()


def projected(
    passes: Passes, model: AcousticModel, projection: Projection, splice: int, dim: int, seed: int = 0
) -> FrontEnd:
    """The model's front end, newly projected to `dim` from frames spliced `splice` each way or, for 0, from deltas."""
    if projection.method == "lda":
        return passes.lda(model, splice, dim)
    front_end = model.front_end.unprojected(splice)
    if projection.method == "hlda":
        return dataclasses.replace(front_end, projection=hlda_of(passes, model, front_end, dim, projection.smoothing))
    blocks = (frames for frames, _ in _speech(passes, model, front_end))
    if projection.method == "pca":
        return dataclasses.replace(front_end, projection=pca(blocks, dim))
    if projection.method != "kpca":
        raise InputError(f"--projection is '{projection.method}'; choose lda, hlda, pca or kpca")
    mapping, matrix = kernel_pca(blocks, dim, projection.kernel, seed)
    # The components can be minute, and a model's variances have an absolute floor.
    matrix /= mapping.project(mapping.landmarks / mapping.scale + mapping.mean, matrix).std()
    return dataclasses.replace(front_end, kernel=mapping, projection=matrix)


def hlda_of(
    passes: Passes,
    model: AcousticModel,
    front_end: FrontEnd,
    dim: int,
    smoothing: float,
    num_iters: int = defaults.HLDA_ITERS,
) -> np.ndarray:
    """The HLDA of the output of `front_end`, with the model's pdfs as classes."""
    stats = hlda.ClassCovariances.empty(model.pdfs, front_end.dim)
    for frames, pdfs in _speech(passes, model, front_end):
        stats.add(frames, pdfs)
    matrix, objective = hlda.hlda(stats, dim, smoothing=smoothing, num_iters=num_iters)
    log.info("HLDA: log-likelihood %.3f a frame above LDA's", objective[-1] - objective[0])
    return matrix


def _speech(passes: Passes, model: AcousticModel, front_end: FrontEnd) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return passes.speech_frames(model, front_end, stride=-(-passes.frames // _FRAMES))
