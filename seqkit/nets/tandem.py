"""A network's output as features for Gaussians: Hermansky, Ellis and Sharma (2000); Grézl et al. (2007)."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seqkit.nets.net import Net, checked

STREAMS = ("bottleneck", "posteriors")
_FLOOR = 1e-8  # of a posterior, so that its log has no long tail


@dataclass(frozen=True, eq=False)
class Tandem:
    net: Net
    stream: str  # one of STREAMS
    projection: np.ndarray = field(repr=False)  # (dim, width of the stream + 1): [A b], which decorrelates it

    @property
    def dim(self) -> int:
        return len(self.projection)

    def apply(self, frames: np.ndarray) -> np.ndarray:
        """From the network's input to (frames, dim) float32."""
        return correlated(self.net, self.stream, frames) @ self.projection[:, :-1].T + self.projection[:, -1]

    def store(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The JSON and the arrays for a model file."""
        design, weights = self.net.store()
        return {"stream": self.stream, "dim": self.dim, "net": design}, weights | {"projection": self.projection}

    @classmethod
    def restore(cls, info: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> "Tandem":
        """The inverse of `store`. Raises ValueError, KeyError or TypeError on nonsense."""
        net, stream = Net.restore(info["net"], arrays), info["stream"]
        return cls(net, stream, checked(arrays, "projection", (info["dim"], stream_width(net, stream) + 1)))


def stream_width(net: Net, stream: str) -> int:
    return {"bottleneck": net.design.width, "posteriors": net.design.coarse_classes}[stream]


def correlated(net: Net, stream: str, frames: np.ndarray) -> np.ndarray:
    """The bottleneck, or the log posteriors of the coarse classes: (frames, `stream_width`)."""
    if stream == "bottleneck":
        return net.bottleneck(frames)
    members = np.eye(net.design.coarse_classes, dtype=np.float32)[net.coarse]
    return np.concatenate([np.log(np.exp(block) @ members + _FLOOR) for block in net.log_posteriors(frames)])
