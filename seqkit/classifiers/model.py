"""A trained kernel classifier, its outputs and its file.

All its two-class machines share one set of vectors, so each kernel value is worked out once, by matrix products.
"""

from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.io.models import fits, read_model, write_model
from seqkit.native.threads import ordered_map
from seqkit.similarity.vectors import Kernel

KIND, VERSION = "classifier", 1
LAYOUT = {"width": int, "numbers": [int], "names": ([str], None)}  # of the training data's columns, in the notes
_ROWS, _VECTORS = 256, 512  # a tile of kernel values that stays in the processor's cache


@dataclass(frozen=True, eq=False)
class Classifier:
    """One machine for each class against the rest or, if `paired`, for each class i against each later class j.

    Column k of `weights` is class k's machine. If `paired`, it is the machine of class k and the vector's own class.
    """

    classes: list[str]
    paired: bool
    kernel: Kernel
    mean: np.ndarray  # (dim,) subtracted from an example
    scale: np.ndarray  # (dim,) which then multiplies it
    vectors: np.ndarray  # (vectors, dim), already scaled
    first_vector: np.ndarray  # (classes + 1,) class k has the vectors first_vector[k]:first_vector[k + 1]
    weights: np.ndarray  # (vectors, classes)
    bias: np.ndarray  # (machines,)
    sigmoids: np.ndarray  # (2, machines) the slope and offset that turn a decision value into log odds
    notes: dict[str, Any] = field(default_factory=dict)  # how it was trained, and on which columns

    @property
    def machines(self) -> list[str]:
        if not self.paired:
            return self.classes
        return [f"{self.classes[i]} against {self.classes[j]}" for i, j in zip(*self._pairs, strict=True)]

    def decide(self, examples: np.ndarray) -> np.ndarray:
        """(examples, machines) decision values: above 0 for a machine's class, or the first of its pair."""
        if examples.ndim != 2 or examples.shape[1] != len(self.mean):
            raise InputError(f"the examples have {examples.shape[-1]} dimensions, but the model has {len(self.mean)}")
        blocks = (examples[start : start + _ROWS] for start in range(0, len(examples), _ROWS))
        values = np.concatenate([np.empty((0, len(self.bias))), *ordered_map(self._decide, blocks)])
        if not np.isfinite(values).all():
            raise InputError("the kernel's values overflow; are the examples on the scale of the training data?")
        return values

    def log_posteriors(self, decisions: np.ndarray) -> np.ndarray:
        """(examples, classes) natural logs. Each class is judged by its own machines, so they need not sum to one."""
        odds = decisions * self.sigmoids[0] + self.sigmoids[1]
        if not self.paired:
            return -np.logaddexp(0, -odds)
        # Price, Knerr, Personnaz and Dreyfus (1995): 1 / P(i) is the sum over j of the odds P(j) / P(i).
        (first, second), sides = self._pairs, np.eye(len(self.classes))
        ratios = np.exp(odds.clip(-300, 300))
        return -np.log1p((1 / ratios) @ sides[first] + ratios @ sides[second])

    def posteriors(self, decisions: np.ndarray) -> np.ndarray:
        """(examples, classes), each row summing to one."""
        logs = self.log_posteriors(decisions)
        shares = np.exp(logs - logs.max(axis=1, keepdims=True))
        return shares / shares.sum(axis=1, keepdims=True)

    def predict(self, examples: np.ndarray) -> np.ndarray:
        """(examples,) the index of the likeliest class."""
        return self.log_posteriors(self.decide(examples)).argmax(axis=1)

    @property
    def _pairs(self) -> tuple[np.ndarray, ...]:
        return np.triu_indices(len(self.classes), 1)

    def _decide(self, examples: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore", invalid="ignore"):
            scaled = (examples - self.mean) * self.scale
            if not self.paired:
                return self._weigh(scaled, 0, len(self.vectors)) + self.bias
            parts = np.stack([self._weigh(scaled, *span) for span in pairwise(self.first_vector.tolist())], axis=1)
            first, second = self._pairs
            return parts[:, first, second] + parts[:, second, first] + self.bias

    def _weigh(self, scaled: np.ndarray, start: int, stop: int) -> np.ndarray:
        """(examples, classes): the weighted sums of the kernel values with the vectors start:stop."""
        total = np.zeros((len(scaled), len(self.classes)))
        for first in range(start, stop, _VECTORS):
            tile = slice(first, min(first + _VECTORS, stop))
            total += self.kernel.gram(scaled, self.vectors[tile]) @ self.weights[tile]
        return total


def write_classifier(path: AnyPath, model: Classifier) -> None:
    info = {"classes": model.classes, "paired": model.paired, "kernel": asdict(model.kernel), "notes": model.notes}
    arrays = {name: value for name, value in vars(model).items() if isinstance(value, np.ndarray)}
    write_model(path, KIND, VERSION, info, arrays)


def read_classifier(path: AnyPath) -> Classifier:
    file = read_model(path, KIND, VERSION)
    with file.parsing():
        classes, paired = [str(name) for name in file.info["classes"]], bool(file.info["paired"])
        kernel, notes = Kernel(**file.info["kernel"]), dict(file.info["notes"])
    if not fits(notes.get("columns"), (LAYOUT, None)):
        raise file.damaged("its notes on the data's columns are unreadable")
    machines = len(classes) * (len(classes) - 1) // 2 if paired else len(classes)
    count, dim = file.array("vectors", np.float64, None, None).shape
    shapes = {"mean": [dim], "scale": [dim], "vectors": [count, dim], "weights": [count, len(classes)]}
    shapes |= {"bias": [machines], "sigmoids": [2, machines]}
    arrays = {name: file.array(name, np.float64, *shape) for name, shape in shapes.items()}
    first = file.array("first_vector", np.int64, len(classes) + 1)
    in_order = first[0] == 0 and first[-1] == count and (np.diff(first) >= 0).all()
    summable = all((np.abs(array) < 1e300).all() for array in arrays.values())
    if len(classes) < 2 or not dim or not in_order or not summable:
        raise file.damaged("its machines are out of range")
    return Classifier(classes, paired, kernel, first_vector=first, notes=notes, **arrays)
