"""Training a network by cross-entropy, with PyTorch.

On a CPU each batch is cut into the same few parts, whose gradients come from our own threads and are added in order.
That keeps a part in the cache, and gives the same network on any number of threads.
"""

import dataclasses
import functools
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqkit.errors import InputError
from seqkit.native import threads
from seqkit.nets import optimiser
from seqkit.nets.design import Design, Operations, forward
from seqkit.nets.examples import UNLABELLED, Examples
from seqkit.nets.net import EPSILON, Net, Progress
from seqkit.nets.optimiser import Parameter

_PART = 16  # pieces that one thread takes at a time
_BATCH = (4, 64)  # the fewest and most pieces in a batch
_STEPS = 1000  # batches are made small enough for this many

_TORCH = Operations(
    affine=functional.linear,
    rectify=torch.relu_,
    standardise=lambda x: functional.layer_norm(x, x.shape[-1:], eps=EPSILON),
    join=lambda parts: torch.cat(parts, dim=-1),
    pad=lambda x, frames: functional.pad(x, (0, 0, frames, frames)),
)


class Hardware(NamedTuple):
    device: torch.device
    dtype: torch.dtype  # of the products; the weights themselves stay float32


def hardware(device: str = "auto", precision: str = "auto") -> Hardware:
    """A GPU if there is one, and bfloat16 only where the processor has instructions for it."""
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        place = torch.device(device)
        torch.ones(1, device=place).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0].partition(". ")[0]
        raise InputError(f"PyTorch cannot use --device={device} ({reason}); try cpu") from None
    if precision == "auto":
        on_cpu = place.type == "cpu" and getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
        on_gpu = place.type == "cuda" and torch.cuda.get_device_capability(place)[0] >= 8
        precision = "bfloat16" if on_cpu or on_gpu else "float32"
    return Hardware(place, getattr(torch, precision))


def untrained(design: Design, examples: Examples, seed: int) -> Progress:
    """Random weights, but for the outputs: those start at the classes' priors."""
    rng = np.random.default_rng(seed)
    weights = {}
    for name, (outputs, inputs) in design.layers().items():
        gain = 0 if name == "output" else 0.3 if name.endswith("back") else 1
        weights[f"{name}.weight"] = rng.standard_normal((outputs, inputs), np.float32) * (gain / inputs**0.5)
        weights[f"{name}.bias"] = np.zeros(outputs, np.float32)
    weights["output.bias"] = examples.log_priors()
    moments = {name: np.zeros((2, *weight.shape), np.float32) for name, weight in weights.items()}
    sample = np.concatenate(list(examples.sample()), dtype=np.float64)
    mean, scale = sample.mean(axis=0), (sample.var(axis=0) + EPSILON) ** -0.5
    weights |= {"mean": mean.astype(np.float32), "scale": scale.astype(np.float32)}
    return Progress(0, Net(design, weights, examples.coarse), moments, np.inf)


def train(
    start: Progress, examples: Examples, epochs: int, learning_rate: float, seed: int, on: Hardware
) -> Iterator[Progress]:
    """The state after each further epoch, up to `epochs`."""
    with workers() as pool:
        trainer = _Trainer(start, examples, on, pool)
        for epoch in range(start.epoch, epochs):
            pieces = examples.pieces(np.random.default_rng([seed, epoch]))
            size = _BATCH[0] * int(np.clip(epochs * len(pieces) / _STEPS, *_BATCH) // _BATCH[0])
            batches = np.array_split(pieces, -(-len(pieces) // size))
            totals = np.zeros(2)
            for step, batch in enumerate(batches, epoch * len(batches) + 1):
                rate = learning_rate * optimiser.scheduled(step, epochs * len(batches))
                totals += trainer.step(batch, rate, step, seed)
            loss = totals[0] / max(totals[1], 1)
            if not np.isfinite(loss):
                raise InputError(f"training diverged in epoch {epoch + 1}; lower --learning-rate")
            yield trainer.progress(epoch + 1, loss)


@contextmanager
def workers() -> Iterator[Executor]:
    """Threads in place of PyTorch's own. They last for the whole run, since a step is too short to start new ones."""
    before = torch.get_num_threads()
    try:
        with (
            threads.single_threaded_blas(),
            ThreadPoolExecutor(threads.count(), initializer=torch.set_num_threads, initargs=(1,)) as pool,
        ):
            yield pool
    finally:
        torch.set_num_threads(before)


class _Trainer:
    def __init__(self, start: Progress, examples: Examples, on: Hardware, pool: Executor) -> None:
        self.net, self.examples, self.on, self.pool = start.net, examples, on, pool
        self.coarse = torch.tensor(examples.coarse, dtype=torch.int64, device=on.device)
        self.parameters = {
            name: Parameter(*(torch.tensor(array, device=on.device) for array in (start.net.weights[name], *moments)))
            for name, moments in start.moments.items()
        }
        self.working = {name: self._working_copy(name) for name in self.parameters}

    def step(self, batch: np.ndarray, rate: float, step: int, seed: int) -> np.ndarray:
        """Learn from one batch of pieces. Returns its summed loss, and the number of labelled frames."""
        parts = np.array_split(batch, -(-len(batch) // _PART) if self.on.device.type == "cpu" else 1)
        rngs = [np.random.default_rng([seed, step, i, 1]) for i in range(len(parts))]
        gradients, figures = zip(*self.pool.map(self._gradients, parts, rngs), strict=True)
        totals = np.sum(figures, axis=0)

        def update(name: str) -> Tensor:
            first, *others = (part[name] for part in gradients)
            gradient = functools.reduce(Tensor.add_, others, first.float()).div_(max(totals[1], 1))
            if gradient.ndim == 2 and not name.endswith("output.weight"):
                optimiser.muon(self.parameters[name], gradient, rate, self.net.design.width, self.on.dtype)
            else:
                optimiser.adam(self.parameters[name], gradient, rate, step)
            return self._working_copy(name)

        self.working = dict(zip(self.parameters, self.pool.map(update, self.parameters), strict=True))
        return totals

    def progress(self, epoch: int, loss: float) -> Progress:
        arrays = {name: torch.stack(parameter).cpu().numpy() for name, parameter in self.parameters.items()}
        net = dataclasses.replace(
            self.net, weights=self.net.weights | {name: stack[0] for name, stack in arrays.items()}
        )
        return Progress(epoch, net, {name: stack[1:] for name, stack in arrays.items()}, float(loss))

    def _working_copy(self, name: str) -> Tensor:
        return self.parameters[name].value.to(self.on.dtype, copy=True).requires_grad_()

    def _gradients(self, pieces: np.ndarray, rng: np.random.Generator) -> tuple[dict[str, Tensor], tuple[float, int]]:
        design, weights = self.net.design, self.working
        inputs, targets = self.examples.batch(design, pieces, self.net.weights["mean"], self.net.weights["scale"], rng)
        x, labels = torch.from_numpy(inputs).to(*self.on), torch.from_numpy(targets).to(self.on.device)
        hidden, halves = forward(design, weights, x, _TORCH, stride=1)
        known = labels != UNLABELLED
        labels = labels[known]
        outputs = [functional.linear(hidden[known], weights["output.weight"], weights["output.bias"])]
        error, loss = cross_entropy(outputs[0], labels)
        outputs += [logits[known] for logits in halves]
        errors = [error, *(cross_entropy(logits, self.coarse[labels])[0] for logits in outputs[1:])]
        found = torch.autograd.grad(outputs, list(weights.values()), errors)
        return dict(zip(weights, found, strict=True)), (loss, len(labels))


def cross_entropy(logits: Tensor, labels: Tensor) -> tuple[Tensor, float]:
    """The gradient by (frames, classes) logits, and the summed loss. Autograd would pass over them four times."""
    error, rows = logits.detach().softmax(dim=1), torch.arange(len(labels), device=labels.device)
    right = error[rows, labels]
    error[rows, labels] = right - 1
    return error, -float(right.float().clamp(min=1e-30).log().sum())
