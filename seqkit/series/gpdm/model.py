"""The GPDM as a kind of series model: its defaults, its units and its parameters."""

import numpy as np

from seqkit.errors import InputError, log
from seqkit.native.threads import single_threaded_blas
from seqkit.series.base import SeriesModel, Shapes, map_all, sample_length
from seqkit.series.gpdm import running, training
from seqkit.series.gpdm.options import GpdmOptions
from seqkit.series.gpdm.process import LOG_2PI, Predictor
from seqkit.series.options import GaussianOptions
from seqkit.series.outputs import varying
from seqkit.series.sequences import Sequences

MAX_DENSE = 4000  # samples
MAX_CELLS = 1 << 26  # samples times inducing points: a few tables of 0.5 GB
_LONGEST_TAKE = 1000  # samples
_GRID = 4096  # steps in a standard deviation


class GPDM(GpdmOptions, SeriesModel):
    """Example: `GPDM().fit(values, lengths).sample(mean_only=True)`. Its states are points, (samples, latent dim)."""

    kind = "gpdm"
    centre: np.ndarray  # (dim,)
    unit: np.ndarray  # (dim,) the machine's frames are (values - centre) / unit, less the constant columns, with unit 0
    drift: np.ndarray  # these three are the machine's, as are the fields of its two predictors
    latents: np.ndarray
    lengths: np.ndarray

    @property
    def shortest(self) -> int:
        return self.order + 2

    @property
    def machine(self) -> running.Machine:
        output, dynamics = (
            Predictor._make(getattr(self, f"{part}_{name}") for name in Predictor._fields)
            for part in ("output", "dynamics")
        )
        return running.Machine(output, dynamics, self.drift, self.latents, self.lengths.astype(np.int64))

    def shapes(self) -> Shapes:
        shapes: Shapes = {"centre": (self.dim,), "unit": (self.dim,)}
        shapes |= {"drift": (None,), "latents": (None, None), "lengths": (None,)}
        for part in ("output", "dynamics"):
            shapes |= {f"{part}_{name}": (None, None) for name in ("centres", "weights", "explained")}
            shapes |= {f"{part}_gamma": (None,), f"{part}_variances": (2,)}
        return shapes

    def check(self) -> None:
        super().check()
        machine, latent_dim = self.machine, len(self.drift)
        if not (
            latent_dim
            and machine.output.fits(latent_dim, int(np.sum(self.unit > 0)))
            and machine.dynamics.fits(self.order * latent_dim, latent_dim)
            and len(machine.lengths)
            and 2 <= machine.lengths.min() <= machine.lengths.max() <= len(self.latents)
            and self.latents.shape == (machine.lengths.sum(), latent_dim)
        ):
            raise InputError("the parts of the GPDM do not fit each other")

    def sample(
        self,
        length: int | None = None,
        *,
        seed: int = 0,
        mean_only: bool = False,
        output_noise: bool = False,
        start: int | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """A new sequence and its latent points, which begin as those of training sequence `start` did.

        Under `mean_only` each step is the mean one. A left-to-right model runs to its end, and is then stretched to
        `length` if that is given.
        """
        self.check()
        machine, rng, wanted = self.machine, np.random.default_rng(seed), sample_length(length)
        if start is not None and not 0 <= start < len(machine.starts):
            raise InputError(f"--start is {start}, but the training sequences are 0 to {len(machine.starts) - 1}")
        if start is None and mean_only and machine.left_to_right:
            begin = machine.starts.mean(axis=0)
        else:
            begin = machine.starts[(0 if mean_only else rng.integers(len(machine.starts))) if start is None else start]
        most = 2 * machine.lengths.max() if machine.left_to_right else wanted
        points = running.trajectory(machine, begin, None if mean_only else rng, most)
        if machine.left_to_right and len(points) == most:
            log.warning("a sequence was cut off at %d samples, twice the longest in training, before its end", most)
        if machine.left_to_right and length:
            times = np.linspace(0, len(points) - 1, length)
            points = np.column_stack([np.interp(times, np.arange(len(points)), column) for column in points.T])

        values, varies = np.tile(self.centre, (len(points), 1)), self.unit > 0
        for first in range(0, len(points), 4096):
            mean, variance = machine.output(points[first : first + 4096])
            if output_noise:
                mean += np.sqrt(variance) * rng.standard_normal(mean.shape)
            values[first : first + 4096, varies] += mean * self.unit[varies]
        return values, points

    def _start(self, data: Sequences, rng: np.random.Generator) -> None:
        varies = varying(data.values)
        self.centre = np.where(varies, data.values.mean(axis=0), data.values[0])
        self.unit = np.where(varies, np.maximum(data.values.std(axis=0), 1e-100), 0)
        # The optimiser would blow the rounding errors of an offset up into another fit. On a grid there are none.
        frames = np.rint(self._in_units(data.values) * _GRID) / _GRID

        takes = self.topology == "left-to-right"
        if self.topology == "auto":
            takes = len(data.lengths) > 1 and bool(np.median(data.lengths) <= _LONGEST_TAKE)
        latent_dim = self.latent_dim or (3 if takes else min(3, frames.shape[1]))
        with single_threaded_blas():
            self._guess = training.begin(data.split(frames), latent_dim, self.order, self._points(data, takes), takes)

    def _points(self, data: Sequences, takes: bool) -> int:
        """The number of inducing points, or 0 for the dense form."""
        samples = len(data.values)
        if self.dense and self.inducing:
            raise InputError("the --dense form has no --inducing points; give one or the other")
        if self.dense and samples > MAX_DENSE:
            raise InputError(f"--dense takes up to {MAX_DENSE} samples, and there are {samples}; leave it out")
        if self.dense:
            return 0
        points = self.inducing or int(np.clip(np.median(data.lengths) // 2 if takes else 0, 50, 200))
        if samples * points > MAX_CELLS:
            raise InputError(f"{samples} samples are too many for {points} points; lower --inducing, or use fewer")
        return points

    def _improve(self, data: Sequences) -> float:
        if "_guess" not in vars(self):
            raise InputError("a GPDM has a latent point for each training sample, so it can only be trained afresh")
        problem, start = vars(self).pop("_guess")
        with single_threaded_blas():
            found, losses = training.minimise(problem, start, self.num_iters)
            machine = training.finish(problem, found)
        self.history = [-loss for loss in losses[1:]]
        self.unit[self.unit > 0] /= found.scales
        self.drift, self.latents, self.lengths = machine.drift, machine.latents, machine.lengths
        for part, predictor in (("output", machine.output), ("dynamics", machine.dynamics)):
            vars(self).update({f"{part}_{name}": array for name, array in predictor._asdict().items()})
        return -losses[-1]

    def _score(self, data: Sequences) -> np.ndarray:
        # A constant column has the narrow Gaussian that other kinds give it, so that scores can be compared.
        constant, variance = self.unit <= 0, GaussianOptions.variance_floor
        squares = (data.values - self.centre)[:, constant] ** 2 / variance
        rest = -np.sum(squares + np.log(variance) + LOG_2PI, axis=1) / 2 - np.log(self.unit[~constant]).sum()
        return np.array([total for total, _ in self._follow(data)]) + np.add.reduceat(rest, data.first[:-1])

    def _predict(self, data: Sequences) -> np.ndarray:
        return np.concatenate([track for _, track in self._follow(data)])

    def _posteriors(self, data: Sequences) -> np.ndarray:
        raise InputError("the state of a GPDM is a point and not one of a list, so it has no --posteriors")

    def _follow(self, data: Sequences) -> list[tuple[float, np.ndarray]]:
        machine = self.machine

        def follow(frames: np.ndarray) -> tuple[float, np.ndarray]:
            # Seeded anew, so that no sequence's score depends on the others.
            return running.follow(machine, frames, self.particles, np.random.default_rng(self.seed))

        with single_threaded_blas():
            return list(map_all(follow, data.split(self._in_units(data.values))))

    def _in_units(self, values: np.ndarray) -> np.ndarray:
        return (values - self.centre)[:, self.unit > 0] / self.unit[self.unit > 0]
