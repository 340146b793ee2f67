"""A network in the place of a model's Gaussians: Bourlard and Morgan (1994)."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from seqkit.acoustic.model import AcousticModel
from seqkit.io.models import prefixed, within
from seqkit.nets.net import Net, checked
from seqkit.nets.tandem import STREAMS, stream_width

# Posteriors are less sharp than the Gaussians' likelihoods. Scaled by this, they suit the same beams and LM weights.
SCALE = 1.5
GMM_WEIGHT = 0.4


class Hybrid(NamedTuple):
    """A classifier of the tied states of an `AcousticModel`, which stays beside it to align and to adapt."""

    net: Net
    log_priors: np.ndarray  # (pdfs,) float32
    adapted: bool  # whether it reads the Gaussians' input after fMLLR, and not the raw features less their mean
    gmm_weight: float  # the share of the Gaussians in a state's score
    decorrelations: dict[str, np.ndarray]  # for each tandem stream, from the training data; none if `adapted`

    def log_likelihoods(self, frames: np.ndarray, size: int) -> Iterator[np.ndarray]:
        """Scaled log posteriors over priors, (frames, pdfs), `size` frames at a time."""
        for block in self.net.log_posteriors(frames, size):
            block -= self.log_priors
            block *= SCALE
            yield block

    def store(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The JSON and the arrays for a model file."""
        design, weights = self.net.store()
        info = {"net": design, "adapted": self.adapted, "gmm_weight": self.gmm_weight}
        return info, weights | {"log_priors": self.log_priors} | prefixed("pca", self.decorrelations)

    @classmethod
    def restore(cls, info: Mapping[str, Any], arrays: Mapping[str, np.ndarray], model: AcousticModel) -> "Hybrid":
        """The inverse of `store`. Raises ValueError, KeyError or TypeError unless it is sound and fits `model`."""
        net, adapted, weight = Net.restore(info["net"], arrays), bool(info["adapted"]), float(info["gmm_weight"])
        dim = model.front_end.dim if adapted else model.front_end.source.dim
        fits = (net.design.dim, net.design.classes) == (dim, model.pdfs) and (model.unadapted or not adapted)
        if not (fits and 0 <= weight <= 1):
            raise ValueError("its network does not fit its Gaussians")
        stored = within("pca", arrays)
        decorrelations = {
            stream: checked(stored, stream, (len(stored[stream]), stream_width(net, stream) + 1))
            for stream in (() if adapted else STREAMS)
        }
        return cls(net, checked(arrays, "log_priors", (model.pdfs,)), adapted, weight, decorrelations)
