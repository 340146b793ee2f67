"""Weight updates: Muon (Jordan et al., 2024) for the hidden layers' matrices, and Adam for the rest.

Muon steps along the momentum with all its singular values set to one. Like the natural gradient in Kaldi's networks,
that learns in far fewer passes than Adam alone, which is what makes a CPU enough.
"""

from typing import NamedTuple

import torch
from torch import Tensor

_MOMENTUM, _SQUARES = 0.9, 0.99  # the share of each running mean that a step keeps
_DECAY = 0.1  # of the matrices, for a learning rate of one
_QUINTIC = (3.4445, -4.7750, 2.0315)  # iterating it sends all of (0, 1] to about 1
_WARM_UP, _COOL_DOWN = 0.03, 0.7  # the shares of the run over which the learning rate rises and falls


class Parameter(NamedTuple):
    """Float32 tensors of one shape, changed in place."""

    value: Tensor
    momentum: Tensor
    squares: Tensor


def scheduled(step: int, steps: int) -> float:
    """The learning rate at a step from 1 to `steps`, as a share of its peak."""
    done = (step - 0.5) / steps
    return min(done / _WARM_UP, 1, (1 - done) / _COOL_DOWN)


def adam(parameter: Parameter, gradient: Tensor, rate: float, step: int) -> None:
    """`step` counts from 1."""
    value, momentum, squares = parameter
    momentum.lerp_(gradient, 1 - _MOMENTUM)
    squares.lerp_(gradient.square(), 1 - _SQUARES)
    spread = (squares / (1 - _SQUARES**step)).sqrt_().add_(1e-8)
    if value.ndim == 2:
        value.mul_(1 - rate * _DECAY)
    value.addcdiv_(momentum, spread, value=-rate / (1 - _MOMENTUM**step))


def muon(parameter: Parameter, gradient: Tensor, rate: float, rows: int, dtype: torch.dtype) -> None:
    """The matrix is treated as slices of `rows`, which costs much less than the whole."""
    value, momentum, _ = parameter
    momentum.lerp_(gradient, 1 - _MOMENTUM)
    size = 0.2 * max(rows, value.shape[1]) ** 0.5  # makes the step as long as Adam's typically is
    value.mul_(1 - rate * _DECAY)
    for part, direction in zip(value.split(rows), gradient.lerp(momentum, _MOMENTUM).split(rows), strict=True):
        part.sub_(orthogonalised(direction, dtype), alpha=rate * size)


def orthogonalised(matrix: Tensor, dtype: torch.dtype) -> Tensor:
    """Roughly U V' for `matrix` = U S V', by Newton and Schulz's iteration in `dtype`."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T, dtype).T
    x, (a, b, c) = (matrix / (matrix.norm() + 1e-20)).to(dtype), _QUINTIC
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x
