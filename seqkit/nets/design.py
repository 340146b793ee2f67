"""The two forms of network. They are written once, for numpy's arrays and for PyTorch's tensors.

`plain` is a time-delay network (Waibel et al., 1989; Peddinti, Povey and Khudanpur, 2015): a window of frames, and then
residual blocks that each look a little further to both sides. `lcrc` (Schwarz, Matějka and Černocký, 2006) has one
classifier for the left context and one for the right, and blocks that merge their log posteriors.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

FORMS = ("plain", "lcrc")
STRIDE = 3  # frames between a block's taps, so training can leave out the frames in between
_WINDOW = {"plain": 3, "lcrc": 25}  # frames on each side that the first layer sees
_COSINES = 11  # that describe the course of one feature over half an LCRC window
_SIDES = ("left", "right")

Array = Any  # numpy's or PyTorch's


class Design(NamedTuple):
    form: str
    dim: int  # of a frame
    width: int  # of the bottleneck that runs through all the blocks; their hidden layers are three times as wide
    blocks: int
    classes: int
    coarse_classes: int  # groups of them, such as phone states, which the halves of an LCRC network tell apart

    @property
    def window(self) -> int:
        return _WINDOW[self.form]

    @property
    def context(self) -> int:
        """The frames on each side that an output depends on."""
        return self.window + STRIDE * sum(map(self.reach, range(self.blocks)))

    def reach(self, block: int) -> int:
        """How many strides away a block's outer taps are; 0 if it has none."""
        return 0 if self.form == "lcrc" else 1 + block // 2 % 3

    def layers(self) -> dict[str, tuple[int, int]]:
        """The outputs and inputs of each affine layer, by name."""
        hidden, sizes = 3 * self.width, {}
        if self.form == "lcrc":
            for side in _SIDES:
                sizes[f"{side}.hidden"] = (hidden, _COSINES * self.dim)
                sizes[f"{side}.output"] = (self.coarse_classes, hidden)
            sizes["input"] = (self.width, 2 * self.coarse_classes)
        else:
            sizes["input"] = (self.width, (2 * self.window + 1) * self.dim)
        for block in range(self.blocks):
            sizes[f"{block}.hidden"] = (hidden, (3 if self.reach(block) else 1) * self.width)
            sizes[f"{block}.back"] = (self.width, hidden)
        return sizes | {"output": (self.classes, self.width)}


class Operations(NamedTuple):
    """What the two libraries spell differently. Arrays are (..., time, units)."""

    affine: Callable[[Array, Array, Array], Array]  # x, weight, bias
    rectify: Callable[[Array], Array]  # may overwrite its argument
    standardise: Callable[[Array], Array]  # each frame to zero mean and unit variance
    join: Callable[[list[Array]], Array]  # side by side
    pad: Callable[[Array, int], Array]  # with this many frames of zeros at both ends


def windows(design: Design, frames: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The first layer's view of (frames, dim) around each of `centres`: (centres, taps, dim). The ends repeat."""
    around = frames.take(centres[:, None] + np.arange(-design.window, design.window + 1), axis=0, mode="clip")
    return _half_cosines(design.window) @ around if design.form == "lcrc" else around


@functools.cache
def _half_cosines(window: int) -> np.ndarray:
    """(2 * _COSINES, 2 * window + 1): for each half, which has the centre too, half a Hamming window and then a DCT."""
    cosines = np.cos(np.pi * np.outer(np.arange(_COSINES), np.arange(window + 1) + 0.5) / (window + 1))
    left = np.pad(cosines * np.hamming(2 * window + 1)[: window + 1], [(0, 0), (0, window)])
    left /= np.linalg.norm(left, axis=1, keepdims=True)
    return np.concatenate([left, left[:, ::-1]]).astype(np.float32)


def forward(
    design: Design, weights: Mapping[str, Array], x: Array, ops: Operations, stride: int
) -> tuple[Array, list[Array]]:
    """From flattened `windows`, (..., time, inputs), to the bottleneck, and the logits of an LCRC network's halves.

    `stride` is the number of rows that make `STRIDE` frames.
    """

    def layer(name: str, x: Array) -> Array:
        return ops.affine(x, weights[f"{name}.weight"], weights[f"{name}.bias"])

    halves = []
    if design.form == "lcrc":
        middle = x.shape[-1] // 2
        for side, half in zip(_SIDES, (x[..., :middle], x[..., middle:]), strict=True):
            halves.append(layer(f"{side}.output", ops.rectify(layer(f"{side}.hidden", half))))
        x = ops.join([ops.standardise(logits) for logits in halves])  # the same as standardised log posteriors
    x = layer("input", x)
    for block in range(design.blocks):
        seen = ops.standardise(x)
        if gap := stride * design.reach(block):
            padded = ops.pad(seen, gap)
            seen = ops.join([padded[..., : -2 * gap, :], seen, padded[..., 2 * gap :, :]])
        x = x + layer(f"{block}.back", ops.rectify(layer(f"{block}.hidden", seen)))
    return ops.standardise(x), halves
