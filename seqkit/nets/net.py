"""A trained network, run with numpy."""

import importlib.util
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.nets.design import FORMS, STRIDE, Design, Operations, forward, windows

EPSILON = 1e-5  # added to a variance
MAX_BLOCKS = 100
_SPAN = 2048  # frames that go through the layers together
_OUTPUTS = 256  # and through the wide last one


def _affine(x: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    y = x @ weight.T
    y += bias
    return y


def _standardise(x: np.ndarray) -> np.ndarray:
    x = x - x.mean(axis=1, keepdims=True)
    x /= np.sqrt(np.einsum("ij,ij->i", x, x) / x.shape[1] + EPSILON)[:, None]
    return x


_NUMPY = Operations(
    affine=_affine,
    rectify=lambda x: np.maximum(x, 0, out=x),
    standardise=_standardise,
    join=np.hstack,
    pad=lambda x, frames: np.pad(x, [(frames, frames), (0, 0)]),
)


@dataclass(frozen=True, eq=False)
class Net:
    design: Design
    weights: dict[str, np.ndarray] = field(repr=False)  # float32, as `shapes` lists them
    coarse: np.ndarray = field(repr=False)  # (classes,) int32: the coarse class of each

    def bottleneck(self, frames: np.ndarray) -> np.ndarray:
        """From (frames, dim) to the last hidden layer, (frames, width)."""
        frames = (frames - self.weights["mean"]) * self.weights["scale"]
        context, out = self.design.context, np.empty((len(frames), self.design.width), np.float32)
        for start in range(0, len(frames), _SPAN):
            centres = np.arange(max(start - context, 0), min(start + _SPAN + context, len(frames)))
            x = windows(self.design, frames, centres).reshape(len(centres), -1)
            hidden, _ = forward(self.design, self.weights, x, _NUMPY, STRIDE)
            out[start : start + _SPAN] = hidden[start - centres[0] :][:_SPAN]
        return out

    def log_posteriors(self, frames: np.ndarray, size: int = _OUTPUTS) -> Iterator[np.ndarray]:
        """(frames, classes), `size` frames at a time."""
        hidden = self.bottleneck(frames)
        for start in range(0, len(hidden), size):
            block = _affine(hidden[start : start + size], self.weights["output.weight"], self.weights["output.bias"])
            block -= block.max(axis=1, keepdims=True)
            block -= np.log(np.exp(block).sum(axis=1, keepdims=True))
            yield block

    def store(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The JSON and the arrays for a model file."""
        return self.design._asdict(), self.weights | {"coarse": self.coarse}

    @classmethod
    def restore(cls, info: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> "Net":
        """The inverse of `store`. Raises ValueError, KeyError or TypeError on nonsense."""
        design = Design(**info)
        positive = all(type(size) is int and size > 0 for size in design[1:])
        if design.form not in FORMS or not positive or design.blocks > MAX_BLOCKS:
            raise ValueError("the network's sizes are out of range")
        weights = {name: checked(arrays, name, shape) for name, shape in shapes(design).items()}
        coarse = checked(arrays, "coarse", (design.classes,), np.int32)
        if not 0 <= coarse.min() <= coarse.max() < design.coarse_classes <= design.classes:
            raise ValueError("the network's classes are out of range")
        return cls(design, weights, coarse)


class Progress(NamedTuple):
    """All that is needed to go on training after an epoch."""

    epoch: int
    net: Net
    moments: dict[str, np.ndarray]  # (2, ...) for each weight: the optimiser's running means
    loss: float  # cross-entropy a frame during that epoch, in natural logs


def require_torch() -> None:
    if importlib.util.find_spec("torch") is None:
        raise InputError("training a network needs PyTorch; install it with: pip install 'seqkit[neural]'")


def shapes(design: Design) -> dict[str, tuple[int, ...]]:
    """Of all that a network holds. Frames are normalised by `mean` and `scale` before the first layer."""
    found: dict[str, tuple[int, ...]] = {"mean": (design.dim,), "scale": (design.dim,)}
    for name, (outputs, inputs) in design.layers().items():
        found |= {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}
    return found


def checked(
    arrays: Mapping[str, np.ndarray], name: str, shape: tuple[int, ...], dtype: type = np.float32
) -> np.ndarray:
    """An aligned copy of a stored array. Raises ValueError or KeyError unless it is sound."""
    array = arrays[name]
    if array.dtype != dtype or array.shape != shape or not (np.abs(array) < 1e12).all():
        raise ValueError(f"the network's '{name}' has the wrong shape, or values that would overflow")
    return array.copy()
