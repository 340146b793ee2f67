"""Maximum-likelihood statistics of an acoustic model, their file, and the update that follows from them."""

import dataclasses
import zlib
from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.acoustic.model import AcousticModel
from seqkit.acoustic.topology import STATES, UNALIGNED, pdfs_of, segments
from seqkit.acoustic.tree import Tree
from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.io.models import ModelFile, read_model, write_model
from seqkit.markov import estimation
from seqkit.markov.statistics import Occupancy, mean_and_variance
from seqkit.native.threads import ordered_map

KIND, VERSION = "acoustic statistics", 1
VARIANCE_FLOOR = 0.05  # as a share of the variance of all frames


class Statistics(NamedTuple):
    gaussians: np.ndarray  # (gaussians, 1 + 2 dim) float64: count, sum of x, sum of x ** 2
    visits: np.ndarray  # (pdfs,) float64 times that a state was entered
    loglike: float

    @property
    def frames(self) -> float:
        return float(self.gaussians[:, 0].sum())

    def add(self, other: "Statistics") -> "Statistics":
        """The sum, in the place of these."""
        gaussians, visits = self.gaussians, self.visits
        gaussians += other.gaussians
        visits += other.visits
        return Statistics(gaussians, visits, self.loglike + other.loglike)


def aligned_occupancy(
    tree: Tree, labels: np.ndarray, first_frame: np.ndarray | None = None
) -> tuple[Occupancy, np.ndarray]:
    """The pdf of every aligned frame, and the visits to each pdf."""
    phones = segments(labels, first_frame)
    pdfs = pdfs_of(tree, phones.triphones).ravel()
    frame = np.flatnonzero(labels != UNALIGNED).astype(np.int32)
    occupancy = Occupancy(frame, np.repeat(pdfs, phones.duration.ravel()), np.ones(len(frame), np.float32))
    return occupancy, np.bincount(pdfs, minlength=tree.leaves).astype(np.float64)


def variance_floor(stats: np.ndarray) -> np.ndarray:
    """(dim,) the least variance, from any table of statistics that covers the data. Positive for a constant column."""
    return np.maximum(VARIANCE_FLOOR * mean_and_variance(stats.sum(axis=0))[1], 1e-6)


def update(
    model: AcousticModel,
    stats: Statistics,
    *,
    min_count: float = defaults.MIN_GAUSSIAN_OCCUPANCY,
    remove: bool = True,
    smoothing: float = 0,
) -> AcousticModel:
    """Re-estimate transitions, and mixtures as `estimation.reestimate` does. States without data stay as they are."""
    floor = variance_floor(stats.gaussians)
    mixtures = estimation.reestimate(
        model.mixtures, stats.gaussians, floor, min_count=min_count, remove=remove, smoothing=smoothing
    )
    counts = estimation.pdf_counts(model.mixtures, stats.gaussians)
    loop = np.where(counts >= 5, np.clip(1 - stats.visits / np.maximum(counts, 5), 0.01, 0.99), model.self_loop)
    return dataclasses.replace(
        model, mixtures=mixtures, self_loop=loop.astype(np.float32), counts=counts.astype(np.float32)
    )


def mix_up(model: AcousticModel, gaussians: int, rng: "np.random.Generator") -> AcousticModel:
    """Split Gaussians until there are this many, or one for every 20 frames of a state.

    As in Kaldi, a state's share goes by the fourth root of its frames. Pauses hold all kinds of sound, and get more.
    """
    claims = model.counts.astype(np.float64) ** 0.25
    claims[model.tree.child[:STATES]] *= 1.5
    sizes = estimation.share_out(claims, gaussians, np.diff(model.mixtures.first), model.counts // 20)
    return dataclasses.replace(model, mixtures=estimation.split(model.mixtures, sizes, rng))


def identity(model: AcousticModel) -> int:
    """A checksum that ties statistics to the model that gathered them."""
    return zlib.crc32(model.mixtures.mean.tobytes(), zlib.crc32(model.mixtures.first.tobytes()))


def write_statistics(path: AnyPath, stats: Statistics, model_identity: int) -> None:
    if not np.isfinite(stats.gaussians).all():
        raise InputError("the statistics overflow; check the scale of the features, and of any transforms")
    info = {"model": model_identity, "frames": stats.frames, "loglike": stats.loglike}
    write_model(path, KIND, VERSION, info, {"gaussians": stats.gaussians, "visits": stats.visits})


def sum_statistics(paths: list[AnyPath], model: AcousticModel | None = None) -> tuple[Statistics, int]:
    """Add up files of statistics, which must all come from one model. Returns its `identity` too."""
    total, origin = None, None if model is None else identity(model)
    shape: tuple = (None, None) if model is None else (len(model.mixtures.weight), 1 + 2 * model.mixtures.dim)
    pdfs = None if model is None else model.pdfs
    for file in ordered_map(_read_statistics, paths):
        with file.parsing():
            source, loglike = int(file.info["model"]), float(file.info["loglike"])
        if origin not in (None, source):
            raise InputError(f"{file.name} was gathered with another model; run `seqkit hmm accumulate` again")
        part = Statistics(file.array("gaussians", np.float64, *shape), file.array("visits", np.float64, pdfs), loglike)
        total = total.add(part) if total else Statistics(part.gaussians.copy(), part.visits.copy(), loglike)
        origin, shape, pdfs = source, part.gaussians.shape, len(part.visits)
    assert total is not None and origin is not None
    return total, origin


def _read_statistics(path: AnyPath) -> ModelFile:
    file = read_model(path, KIND, VERSION)
    if not all(np.isfinite(array).all() for array in file.arrays.values()):
        raise file.damaged("it holds numbers that are not finite")
    return file
