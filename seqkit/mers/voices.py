"""MERS of a voice. Given the states, its trajectories are Gaussian, so their covariance is divided by alpha.

That changes what `seqkit voice say --temperature 1` draws, and leaves the likeliest trajectory where it was.
"""

import dataclasses

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.mers.problem import Options, Problem, Result, narrowing_cost
from seqkit.synthesis.trajectories import WINDOWS
from seqkit.synthesis.voice import ACOUSTIC, Voice, write_voice

_MAX_LOG_VARIANCE = 30  # as `read_voice` allows
_FREQUENCIES = 32
_LEAVES = 2000  # of each stream, for the entropy rate


class VoiceProblem(Problem):
    kind, unit = "a voice", "frame"
    methods, options = ("mers", "temperature"), ("duration_alpha",)
    approximation = "only the trajectories given the states are simplified; rates are for a voiced frame of a mean leaf"

    def __init__(self, voice: Voice, options: Options = Options()) -> None:
        self.voice, self.duration_alpha = voice, options.duration_alpha or 1.0
        if voice.geometric and self.duration_alpha != 1:
            raise InputError("this voice is a plain HMM, whose durations have no variance; leave out --duration-alpha")
        tables = [voice.streams[name].table for name in ACOUSTIC]
        self.dim = sum(table.shape[2] // WINDOWS for table in tables)
        self.entropy_rate = sum(_entropy_rate(table[:: 1 + len(table) // _LEAVES, 1]) for table in tables)

    def simplify(self, method: str, setting: float) -> Result:
        return Result(setting, self.entropy_rate - self.dim * np.log(setting) / 2, self.dim * narrowing_cost(setting))

    def write(self, path: AnyPath, model: float) -> None:
        streams = {}
        for name, stream in self.voice.streams.items():
            table = stream.table.copy()
            table[:, 1] -= np.log(model if name in ACOUSTIC else self.duration_alpha)
            if np.abs(table[:, 1]).max() >= _MAX_LOG_VARIANCE:
                raise InputError(f"with this alpha the {name} variances would be out of range; bring it closer to 1")
            streams[name] = stream._replace(table=table)
        write_voice(path, dataclasses.replace(self.voice, streams=streams))


def _entropy_rate(log_variance: np.ndarray) -> float:
    """Of a trajectory that stays in one leaf, averaged over the leaves, which are the rows."""
    angle = np.pi * (np.arange(_FREQUENCIES) + 0.5) / _FREQUENCIES
    response = np.array([np.ones(_FREQUENCIES), np.sin(angle) ** 2, (2 - 2 * np.cos(angle)) ** 2])  # of each window
    precision = np.exp(-log_variance).reshape(len(log_variance), WINDOWS, -1).transpose(0, 2, 1) @ response
    return float(np.log(2 * np.pi * np.e / precision).mean(axis=(0, 2)).sum() / 2)
