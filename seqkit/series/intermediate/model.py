"""The intermediate-state HMM as a kind of series model. Its `states` are templates; its paths are of grid states."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from seqkit.errors import InputError
from seqkit.markov import trellis
from seqkit.series.base import SeriesModel, Shapes, checked_path, map_all, sample_length
from seqkit.series.intermediate import training
from seqkit.series.intermediate.axis import Axis
from seqkit.series.intermediate.options import IntermediateOptions
from seqkit.series.options import GaussianOptions
from seqkit.series.outputs import varying
from seqkit.series.sequences import Sequences, quantisation_steps

_WIDEST = 100  # a template's variance, over that of all the data


class IntermediateHMM(IntermediateOptions, SeriesModel):
    """Example: `IntermediateHMM(states=6).fit(values, lengths).sample(mean_only=True)`."""

    kind = "intermediate"
    means: np.ndarray  # (states, dim)
    variances: np.ndarray  # (states, dim)
    motion: np.ndarray  # (states, 2)
    varies: np.ndarray  # (dim,) 0 for a column that was constant in training, and stays so in samples

    @property
    def shortest(self) -> int:
        return self.states  # a step passes one template at most

    @property
    def axis(self) -> Axis:
        return Axis(self.means, self.variances, self.motion, self.resolution)

    @axis.setter
    def axis(self, axis: Axis) -> None:
        self.means, self.variances, self.motion, self.resolution = axis
        self.states, self.dim = axis.mean.shape

    def shapes(self) -> Shapes:
        sizes = (self.states, self.dim)
        return {"means": sizes, "variances": sizes, "motion": (self.states, 2), "varies": (self.dim,)}

    def check(self) -> None:
        if not hasattr(self, "varies"):  # a model that was set up by hand
            self.varies = np.ones(self.dim)
        super().check()
        if self.variances.min() < 1e-250 or np.abs(self.motion).max() > 1e9:
            raise InputError("'variances' must be above zero, and 'motion' within a billion of it")

    def sample(
        self,
        length: int | None = None,
        *,
        seed: int = 0,
        path: ArrayLike | None = None,
        mean_only: bool = False,
        output_noise: bool | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """A new sequence and its grid states. It crosses the whole axis, in `length` samples if that is given.

        Under `mean_only` it glides at the mean speed and, unless `output_noise` says otherwise, has no noise.
        """
        self.check()
        axis, rng = self.axis, np.random.default_rng(seed)
        if path is not None:
            positions = axis.positions[checked_path(path, axis.size, length)]
        elif mean_only:
            positions = axis.mean_positions(self._checked_length(length, 1))
        else:
            positions = axis.positions[axis.draw_path(rng, self._checked_length(length, self.shortest))]
        values, variance = axis.outputs(positions)
        if output_noise or (output_noise is None and not mean_only):
            values += np.sqrt(variance) * rng.standard_normal(values.shape)
        return np.where(self.varies, values, self.means[0]), (positions * self.resolution).astype(np.int64)

    def _start(self, data: Sequences, rng: np.random.Generator) -> None:
        self._check_size(data.lengths.max())
        centre = data.values.mean(axis=0)
        axis = training.begin(data.split(data.values - centre), self.states, self.resolution, self._limits(data))
        self._adopt(axis, centre, data)

    def _improve(self, data: Sequences) -> float:
        self._check_size(data.lengths.max())
        centre, limits = data.values.mean(axis=0), self._limits(data)
        axis, sequences = self.axis._replace(mean=self.means - centre), data.split(data.values - centre)
        loglike = -np.inf
        for _ in range(self.num_iters):
            stats = training.expect(axis, sequences)
            axis = training.update_motion(training.update_outputs(axis, stats, limits), stats)
            gain, loglike = stats.loglike - loglike, float(stats.loglike)
            self.history.append(loglike)
            if self.tolerance and gain < self.tolerance * len(data.values):
                break
        self._adopt(axis, centre, data)
        return loglike

    def _adopt(self, centred: Axis, centre: np.ndarray, data: Sequences) -> None:
        self.varies = varying(data.values) * 1.0
        self.axis = centred._replace(mean=np.where(self.varies, centred.mean + centre, data.values[0]))

    def _limits(self, data: Sequences) -> np.ndarray:
        """(2, dim) the least and the most variance. The least is never below the noise of rounding to a grid."""
        variance = np.maximum(data.values.var(axis=0), 1e-200)
        least = np.maximum(self.variance_floor * variance, quantisation_steps(data.values) ** 2 / 12)
        limits = [least, np.maximum(least, _WIDEST * variance)]
        return np.where(varying(data.values), limits, GaussianOptions.variance_floor)

    def _score(self, data: Sequences) -> np.ndarray:
        totals_only = partial(trellis.forward_backward, min_weight=np.inf)
        return self._apply(data, lambda *given: totals_only(*given)[0])

    def _predict(self, data: Sequences) -> np.ndarray:
        return self._apply(data, lambda *given: trellis.viterbi(*given)[1]).astype(np.int64)

    def _posteriors(self, data: Sequences) -> np.ndarray:
        return self._apply(data, lambda *given: training.posteriors(*given)[1])

    def _apply(self, data: Sequences, recursion: Callable[..., np.ndarray]) -> np.ndarray:
        """Run `recursion(graph, emissions, spans)` over batches of the sequences, and join its results."""
        self._check_size(data.lengths.max())
        axis, graph = self.axis, self.axis.graph()
        batches = training.batches(axis, data.split())
        return np.concatenate(list(map_all(lambda batch: recursion(graph, *training.emissions(axis, batch)), batches)))

    def _check_size(self, length: float) -> None:
        if not length <= (most := trellis.MAX_TOKENS // (self.states * self.resolution)):
            raise InputError(
                f"a sequence would have {length:.0f} samples, but with these --states and --resolution {most} is the "
                "most. Lower them, or use shorter sequences"
            )

    def _checked_length(self, length: int | None, least: int) -> int | None:
        with np.errstate(all="ignore"):  # a position that stands still has no mean duration
            self._check_size(self.axis.visits().sum() if length is None else sample_length(length))
        if length is not None and length < least:
            raise InputError(f"the length is {length}, but this model takes {least} samples or more to reach its end")
        return length
