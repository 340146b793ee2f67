"""One step of training, with PyTorch. As in `seqkit.nets.training`, threads take a batch's parts, not a product's."""

import functools
from collections.abc import Mapping
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seqkit.lm.rnn.batches import Part
from seqkit.lm.rnn.design import Design
from seqkit.nets import optimiser
from seqkit.nets.optimiser import Parameter
from seqkit.nets.training import Hardware, cross_entropy


class _Gradients(NamedTuple):
    """Of the summed loss of one part."""

    layers: dict[str, Tensor]
    groups: list[tuple[slice, Tensor, Tensor]]  # rows, and the gradients of the table and bias there, as outputs
    rows: Tensor  # (tokens,) that were read
    inputs: Tensor  # (tokens, width): the table's gradient there
    loss: float


class Trainer:
    def __init__(
        self,
        design: Design,
        state: Mapping[str, np.ndarray],
        rows: np.ndarray,
        dropout: float,
        on: Hardware,
        pool: Executor,
    ) -> None:
        """`state` has (3, ...) for each weight: its value and the optimiser's two running means. `rows` is the text."""
        self.design, self.rows, self.dropout, self.on, self.pool = design, rows, dropout, on, pool
        self.parameters = {name: Parameter(*torch.tensor(state[name], device=on.device)) for name in design.shapes()}
        self.working = {name: self._working_copy(name) for name in self.parameters}

    def weights(self) -> dict[str, np.ndarray]:
        return {name: parameter.value.cpu().numpy().copy() for name, parameter in self.parameters.items()}

    def state(self) -> dict[str, np.ndarray]:
        return {name: torch.stack(parameter).cpu().numpy() for name, parameter in self.parameters.items()}

    def step(self, batch: list[Part], rate: float, step: int, seed: int) -> np.ndarray:
        """Learn from one batch. Returns its summed loss, and its number of tokens."""
        rngs = [np.random.default_rng([seed, step, i, 1]) for i in range(len(batch))]
        parts = list(self.pool.map(self._gradients, batch, rngs))
        tokens = sum(int(part.lengths.sum()) for part in batch)

        def update(name: str) -> Tensor:
            gradient = self._summed(name, parts)
            if gradient.ndim == 2 and name != "table":
                optimiser.muon(self.parameters[name], gradient, rate, self.design.width, self.on.dtype)
            else:
                optimiser.adam(self.parameters[name], gradient, rate, step)
            return self._working_copy(name)

        self.working = dict(zip(self.parameters, self.pool.map(update, self.parameters), strict=True))
        return np.array([sum(part.loss for part in parts), tokens])

    def _working_copy(self, name: str) -> Tensor:
        return self.parameters[name].value.to(self.on.dtype, copy=True)

    def _summed(self, name: str, parts: list[_Gradients]) -> Tensor:
        """One weight's gradient. Neither optimiser minds its scale."""
        if name in parts[0].layers:
            return functools.reduce(Tensor.add_, (part.layers[name].float() for part in parts))
        total = torch.zeros_like(self.parameters[name].value)
        for part in parts:
            for rows, of_table, of_bias in part.groups:
                total[rows] += of_table if name == "table" else of_bias
            if name == "table":
                total.index_add_(0, part.rows, part.inputs.float())
        return total

    def _gradients(self, part: Part, rng: np.random.Generator) -> _Gradients:
        places, real = part.places()
        read = self._tensor(self.rows[places - 1])  # the text ends with </s>, which the first sentence reads too
        inputs = self.working["table"][read].requires_grad_()
        layers = {name: weight.detach().requires_grad_() for name, weight in self.working.items() if "." in name}
        x = self._dropped(inputs, rng)
        rest = torch.zeros_like(x[:1].detach())
        for layer in range(self.design.layers):
            bias = layers[f"{layer}.bias"]
            weights = [layers[f"{layer}.input"], layers[f"{layer}.recurrent"], bias, torch.zeros_like(bias)]
            x = self._dropped(torch.lstm(x, (rest, rest), weights, True, 1, 0.0, True, False, False)[0], rng)
        outputs = x.flatten(0, 1).index_select(0, self._tensor(np.flatnonzero(real)))
        error, groups, loss = self._output_gradients(outputs.detach(), self.rows[places[real]])
        of_inputs, *of_layers = torch.autograd.grad(outputs, [inputs, *layers.values()], error)
        by_name = dict(zip(layers, of_layers, strict=True))
        return _Gradients(by_name, groups, read.flatten(), of_inputs.flatten(0, 1), loss)

    def _output_gradients(
        self, outputs: Tensor, targets: np.ndarray
    ) -> tuple[Tensor, list[tuple[slice, Tensor, Tensor]], float]:
        """The gradient by `outputs`, those by each group's weights, and the loss. Autograd would fill whole tables."""
        of_outputs, groups, loss = torch.zeros_like(outputs), [], 0.0
        for rows, places, chosen in self.design.choices(targets):
            table, index = self.working["table"][rows], self._tensor(places)
            x = outputs[index]
            error, cost = cross_entropy(functional.linear(x, table, self.working["bias"][rows]), self._tensor(chosen))
            of_outputs[index] += error @ table
            groups.append((rows, error.T @ x, error.sum(dim=0)))
            loss += cost
        return of_outputs, groups, loss

    def _dropped(self, x: Tensor, rng: np.random.Generator) -> Tensor:
        """Dropout of (time, sentences, width), with one mask for all of a sentence (Gal and Ghahramani, 2016)."""
        kept = rng.random(x.shape[1:], np.float32) >= self.dropout
        return x * torch.from_numpy(kept / np.float32(1 - self.dropout)).to(*self.on)

    def _tensor(self, indexes: np.ndarray) -> Tensor:
        return torch.from_numpy(indexes).to(self.on.device, torch.int64)
