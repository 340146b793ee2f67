"""Fitting a GPDM: where the latent points start, the bounds on the kernels, and L-BFGS."""

import math

import numpy as np

from seqkit.series.gpdm.objective import Problem, Unknowns, objective, standardised
from seqkit.series.gpdm.process import Process, predictor
from seqkit.series.gpdm.running import Machine, phases
from seqkit.series.sequences import windows

_PHASE_DEGREE = 7  # of the polynomial in time that stands for the average take
_SMOOTHING = 3  # frames
# The optimiser sees the `_parts` of the unknowns in one vector, and those that must be positive as logs.
_LOGGED = (False, True, *(True, True, True, False) * 2)


def begin(
    sequences: list[np.ndarray], latent_dim: int, order: int, inducing: int, left_to_right: bool
) -> tuple[Problem, Unknowns]:
    """The problem and a first guess, from standardised sequences. `inducing` is 0 for the dense form."""
    frames, lengths = np.concatenate(sequences), np.array([len(sequence) for sequence in sequences])
    problem = Problem(frames, lengths, order, np.zeros(latent_dim))
    if left_to_right:
        latents = _phase_start(frames, lengths, latent_dim)
        problem.drift[0] = problem.transitions(latents)[1][:, 0].mean()
        amplitude = 0.01
    else:
        latents = _history_start(sequences, latent_dim)
        amplitude = float(np.clip(problem.transitions(latents)[1].var(), 0.01, 10))

    def process(inputs: np.ndarray, amplitude: float, noise: float) -> Process:
        rows = np.linspace(0, len(inputs) - 1, inducing if inducing < len(inputs) else 0).astype(int)
        return Process(np.ones(inputs.shape[1]), amplitude, noise, inputs[rows])

    output, dynamics = process(latents, 1.0, 0.3), process(problem.transitions(latents)[0], amplitude, amplitude / 10)
    return problem, Unknowns(latents, np.ones(frames.shape[1]), output, dynamics)


def minimise(problem: Problem, start: Unknowns, num_iters: int) -> tuple[Unknowns, list[float]]:
    """Improve on `start`. Also returns the objective at the start and after each iteration."""
    from scipy.optimize import Bounds, minimize

    low, high = map(_packed, _bounds(start, left_to_right=bool(problem.drift.any())))
    whole, moving, history = _packed(start), low < high, [objective(problem, start)[0]]

    def unpacked(vector: np.ndarray) -> Unknowns:
        whole[moving] = vector
        return _unpacked(whole, start)

    def evaluate(vector: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = objective(problem, unpacked(vector))
        return value, np.concatenate([np.ravel(part) for part in _parts(gradient)])[moving]

    if not num_iters:  # scipy would make one all the same
        return start, history
    found = minimize(
        evaluate,
        whole[moving],
        jac=True,
        method="L-BFGS-B",
        bounds=Bounds(low[moving], high[moving]),
        callback=lambda intermediate_result: history.append(float(intermediate_result.fun)),
        options={"maxiter": num_iters},
    )
    return unpacked(found.x), history


def finish(problem: Problem, unknowns: Unknowns) -> Machine:
    """What scoring and sampling need. The machine's frames are the problem's times `unknowns.scales`."""
    latents = standardised(unknowns.free)
    output = predictor(unknowns.output, latents, problem.frames * unknowns.scales)
    dynamics = predictor(unknowns.dynamics, *problem.transitions(latents))
    return Machine(output, dynamics, problem.drift, latents, problem.lengths)


def _bounds(start: Unknowns, left_to_right: bool) -> tuple[Unknowns, Unknowns]:
    """The least and the most that each unknown may be. They do the work of priors."""

    def process(like: Process, gamma: float, amplitude: float, noise: float, inducing: float) -> Process:
        return Process(np.full_like(like.gamma, gamma), amplitude, noise, np.full_like(like.inducing, inducing))

    # The output's amplitude is fixed, since the scales stand in for it. The dynamics' noise tends to end on its lower
    # bound, which therefore sets how much samples vary.
    low = Unknowns(
        free=np.full_like(start.free, -np.inf),
        scales=np.full_like(start.scales, 1e-3),
        output=process(start.output, 1e-3, 1, 1e-3, -np.inf),
        dynamics=process(start.dynamics, 1e-3, 1e-6, 1e-4, -np.inf),
    )
    high = Unknowns(
        free=np.full_like(start.free, np.inf),
        scales=np.full_like(start.scales, 1e3),
        output=process(start.output, 100, 1, 10, np.inf),
        dynamics=process(start.dynamics, 100, 10, 1, np.inf),
    )
    if left_to_right:
        return low, high
    # With no takes to compare, free points would soak up the noise of the dynamics, and the model could follow no new
    # data. So they stay where they start. Nor could particles find an output that is much narrower than a step.
    low = low._replace(free=start.free, output=low.output._replace(noise=0.01))
    return low, high._replace(free=start.free, scales=np.ones_like(start.scales))


def _phase_start(frames: np.ndarray, lengths: np.ndarray, latent_dim: int) -> np.ndarray:
    """For takes of one thing: time is the first coordinate, and the others tell how the takes differ."""
    from scipy.ndimage import gaussian_filter1d

    phase = phases(lengths)
    powers = np.vander(2 * phase - 1, _PHASE_DEGREE + 1)
    residual = frames - powers @ np.linalg.lstsq(powers, frames)[0]
    takes = np.split(_components(residual, latent_dim - 1), np.cumsum(lengths)[:-1])
    smooth = np.concatenate([gaussian_filter1d(take, _SMOOTHING, axis=0, mode="nearest") for take in takes])
    return standardised(np.column_stack([phase, smooth]))


def _history_start(sequences: list[np.ndarray], latent_dim: int) -> np.ndarray:
    """For a series that runs on: principal components of each frame, with the last few if it has too few columns."""
    order = math.ceil(latent_dim / sequences[0].shape[1]) - 1
    stacked = np.concatenate([windows(frames, np.arange(len(frames)), order) for frames in sequences])
    stacked = stacked.reshape(len(stacked), -1)
    return standardised(_components(stacked - stacked.mean(axis=0), latent_dim))


def _components(values: np.ndarray, count: int) -> np.ndarray:
    """The leading left singular vectors. Noise stands in for those that the values are too few or too plain to have."""
    vectors, sizes, _ = np.linalg.svd(values, full_matrices=False)
    vectors = vectors[:, sizes > 1e-3 * np.sqrt(len(values))][:, :count]
    noise = np.random.default_rng(0).normal(size=(len(values), count - vectors.shape[1]))
    return np.hstack([vectors, noise])


def _parts(unknowns: Unknowns) -> list:
    return [unknowns.free, unknowns.scales, *unknowns.output, *unknowns.dynamics]


def _packed(unknowns: Unknowns) -> np.ndarray:
    pairs = zip(_parts(unknowns), _LOGGED, strict=True)
    return np.concatenate([np.ravel(np.log(part) if logged else part) for part, logged in pairs])


def _unpacked(vector: np.ndarray, like: Unknowns) -> Unknowns:
    pieces = np.split(vector, np.cumsum([np.size(part) for part in _parts(like)])[:-1])
    parts = [
        (np.exp(piece) if logged else piece).reshape(np.shape(part))
        for piece, part, logged in zip(pieces, _parts(like), _LOGGED, strict=True)
    ]
    return Unknowns(parts[0], parts[1], Process._make(parts[2:6]), Process._make(parts[6:]))
