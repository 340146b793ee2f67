"""Features that have a network's output beside them."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from seqkit.features.cmvn import apply_cmvn
from seqkit.frontend.source import FeatureSource
from seqkit.frontend.warped_source import restore_source
from seqkit.io.models import prefixed, within
from seqkit.nets.tandem import Tandem


@dataclass(frozen=True)
class TandemSource(FeatureSource):
    """The columns of `base`, and then the tandem stream.

    It travels from a data directory into every model trained there, which can then run the network on new audio.
    """

    base: FeatureSource = field(kw_only=True)
    tandem: Tandem = field(kw_only=True, compare=False)
    checksum: int = field(kw_only=True)  # tells networks apart

    @classmethod
    def beside(cls, base: FeatureSource, tandem: Tandem) -> "TandemSource":
        checksum = 0
        for _, array in sorted(tandem.store()[1].items()):
            checksum = zlib.crc32(array.tobytes(), checksum)
        return cls(base.dim + tandem.dim, base.options, base=base, tandem=tandem, checksum=checksum)

    def apply(self, raw: np.ndarray, cmvn_stats: np.ndarray) -> np.ndarray:
        """From (frames, base.dim) and the speaker's statistics to (frames, dim)."""
        return np.hstack([raw, self.tandem.apply(net_input(raw, cmvn_stats))])

    def difference(self, wanted: FeatureSource) -> str | None:
        if not isinstance(wanted, TandemSource):
            return "they have a tandem stream, which the model was trained without"
        if self.checksum != wanted.checksum:
            return "their tandem stream is not the one that is needed"
        return self.base.difference(wanted.base)

    def store(self) -> dict[str, Any]:
        return {"kind": "tandem", "dim": self.dim, "base": self.base.store(), "tandem": self.tandem.store()[0]}

    def arrays(self) -> dict[str, np.ndarray]:
        return prefixed("tandem", self.tandem.store()[1]) | prefixed("base", self.base.arrays())


def net_input(raw: np.ndarray, cmvn_stats: np.ndarray) -> np.ndarray:
    """What a network reads that does without fMLLR: the raw features, less the speaker's mean."""
    return apply_cmvn(raw, cmvn_stats)


def without_tandem(source: FeatureSource) -> FeatureSource:
    """The features that come straight from the audio."""
    return without_tandem(source.base) if isinstance(source, TandemSource) else source


def restore_any_source(info: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> FeatureSource:
    """The inverse of any source's `store` and `arrays`. Raises ValueError, KeyError or TypeError on nonsense."""
    if "tandem" not in info:
        return restore_source(info)
    base = restore_any_source(info["base"], within("base", arrays))
    tandem = Tandem.restore(info["tandem"], within("tandem", arrays))
    if tandem.net.design.dim != base.dim:
        raise ValueError("the network does not fit the features")
    return TandemSource.beside(base, tandem)
