"""A file with a series model for each class. All are simplified by the same amount, and their rates are averaged."""

import numpy as np

from seqkit.io.files import AnyPath
from seqkit.mers.problem import Problem, Result
from seqkit.series.classes import SeriesClassifier


class ClassesProblem(Problem):
    def __init__(self, members: dict[str, Problem]) -> None:
        self.members, first = members, next(iter(members.values()))
        self.kind, self.unit, self.approximation = f"{first.kind} for each class", first.unit, first.approximation
        self.methods, self.options = first.methods, first.options

    def simplify(self, method: str, setting: float) -> Result:
        return self._joined([member.simplify(method, setting) for member in self.members.values()])

    def unchanged(self) -> Result:
        return self._joined([member.unchanged() for member in self.members.values()])

    def _joined(self, results: list[Result]) -> Result:
        model = SeriesClassifier({name: result.model for name, result in zip(self.members, results, strict=True)})
        return Result(model, *np.mean([(result.entropy_rate, result.divergence) for result in results], axis=0))

    def thresholds(self) -> np.ndarray:
        return np.concatenate([member.thresholds() for member in self.members.values()])

    def write(self, path: AnyPath, model: SeriesClassifier) -> None:
        model.save(path)
