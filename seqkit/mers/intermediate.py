"""The intermediate-state model. Dividing its templates' variances by alpha does the same to every mixture of them."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.mers.hidden import sampling_judge
from seqkit.mers.problem import Options, Problem, Result, narrowing_cost
from seqkit.series.base import SeriesModel
from seqkit.series.options import MAX_LENGTH


class IntermediateProblem(Problem):
    kind, unit = "an intermediate-state model", "sample"
    methods, options = ("mers", "temperature"), ("duration_alpha",)
    approximation = (
        "outputs are simplified given the path, whose steps get only a temperature, from --duration-alpha; rates "
        "include the hidden path, and bound those of the outputs from above"
    )

    def __init__(self, model: Any, options: Options = Options()) -> None:
        self.model, self.duration_alpha = model, options.duration_alpha or 1.0

    def simplify(self, method: str, setting: float) -> Result:
        return self._result(setting, self.duration_alpha)

    def unchanged(self) -> Result:
        return self._result(1.0, 1.0)

    def _result(self, alpha: float, duration_alpha: float) -> Result:
        given, new = self.model.axis, copy.copy(self.model)
        new.axis = axis = given._replace(variance=given.variance / alpha, motion=given.motion * duration_alpha)
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            visits = axis.visits()
        if not visits.sum() < MAX_LENGTH:
            raise InputError("with this --duration-alpha the path would stand still; bring it closer to 1")
        steps, shares = axis.steps(), visits / visits.sum()
        outputs = np.log(2 * np.pi * np.e * axis.outputs()[1]).sum(axis=1) / 2
        entropy = shares @ (outputs - np.sum(np.exp(steps) * steps, axis=1))
        divergence = shares @ np.sum(np.exp(steps) * (steps - given.steps()), axis=1) + new.dim * narrowing_cost(alpha)
        return Result(new, entropy, divergence, {"samples_per_sequence": float(visits.sum())})

    def write(self, path: AnyPath, model: SeriesModel) -> None:
        model.save(path)

    def judge(self, clean: Any) -> Callable[[SeriesModel], float]:
        return sampling_judge(self.model, clean.model, ends=True)
