"""Transforms estimated from a model, a data directory and a table of its alignments."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.acoustic import adaptation
from seqkit.acoustic.model import AcousticModel
from seqkit.errors import MAX_SKIPPED, Tally
from seqkit.io.files import AnyPath
from seqkit.pipelines.opening import aligned_passes, use_input
from seqkit.pipelines.passes import Passes


class Estimator(NamedTuple):
    """Each method makes its own pass over the data, as in `Estimator(model, "exp/train", "ali.ark").lda()`."""

    model: AcousticModel
    data: AnyPath
    alignments: str
    beside: AnyPath | None = None  # the file near which temporary ones go; None for among the system's
    max_skipped: float = MAX_SKIPPED

    def lda(self, splice: int = defaults.SPLICE, dim: int = defaults.DIM) -> np.ndarray:
        """The matrix that best parts the states, from frames spliced `splice` each way or, for 0, with deltas."""
        with self._passes() as passes:
            projection = passes.lda(self.model, splice, dim).projection
        assert projection is not None
        return projection

    def hlda(
        self,
        splice: int = 0,
        dim: int = defaults.HLDA_DIM,
        *,
        smoothing: float = defaults.HLDA_SMOOTHING,
        num_iters: int = defaults.HLDA_ITERS,
    ) -> np.ndarray:
        """As `lda`, but each state has its own covariance."""
        from seqkit.pipelines.projections import hlda_of

        with self._passes() as passes:
            return hlda_of(passes, self.model, self.model.front_end.unprojected(splice), dim, smoothing, num_iters)

    def mllt(self) -> tuple[AcousticModel, np.ndarray]:
        """The model with its input rotated to suit diagonal Gaussians, and that rotation."""
        with self._passes() as passes:
            use_input(passes, self.model, None)
            rotation = passes.mllt(self.model)
        return adaptation.rotated(self.model, rotation), rotation.astype(np.float32)

    def fmllr(self, transforms: str | None = None) -> dict[str, np.ndarray]:
        """Each speaker's (dim, dim + 1) matrix. `transforms` is a table with an earlier estimate, to improve on."""
        with self._passes() as passes:
            if transforms:
                use_input(passes, self.model, transforms)
            else:
                passes.use(self.model.front_end)
            found, features = passes.fmllr(self.model, None if transforms else self.model.unadapted), passes.features
            return {features.speakers[speaker]: found[speaker] for speaker in sorted(set(features.speaker.tolist()))}

    def mllr(self, transforms: str | None = None) -> AcousticModel:
        """The model with its means moved to fit the data as a whole."""
        with self._passes() as passes:
            use_input(passes, self.model, transforms)
            stats = passes.accumulate(self.model)
        return dataclasses.replace(self.model, mixtures=adaptation.mllr(self.model, stats.gaussians))

    @contextmanager
    def _passes(self) -> Iterator[Passes]:
        with (
            Tally(self.max_skipped) as tally,
            aligned_passes(self.data, self.alignments, self.model, tally, self.beside) as passes,
        ):
            yield passes
