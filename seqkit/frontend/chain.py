"""What a model records about its input: which features it reads, and what is done to them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from seqkit.errors import InputError
from seqkit.features.cmvn import apply_cmvn
from seqkit.features.matrices import MAX_CONTEXT, add_deltas, apply_transform, splice
from seqkit.frontend.source import FeatureSource


@dataclass(frozen=True, eq=False)
class FrontEnd:
    """Normalisation by speaker; then splicing if `splice` is set, or else deltas; then a projection, if any."""

    source: FeatureSource
    norm_vars: bool = False
    deltas: int = 2  # the order; 0 for none
    splice: int = 0  # frames on each side
    projection: np.ndarray | None = None  # (dim, n) or, with an offset, (dim, n + 1)

    @property
    def unprojected_dim(self) -> int:
        return self.source.dim * (2 * self.splice + 1 if self.splice else self.deltas + 1)

    @property
    def dim(self) -> int:
        return self.unprojected_dim if self.projection is None else len(self.projection)

    @property
    def frame_shift(self) -> float:
        """In seconds."""
        return self.source.frame_shift

    def apply(self, raw: np.ndarray, cmvn_stats: np.ndarray) -> np.ndarray:
        """From (frames, source.dim) and the speaker's statistics to (frames, dim), contiguous float32."""
        if raw.shape[1:] != (self.source.dim,):
            raise InputError(f"the features have shape {raw.shape}, but {self.source.dim} dimensions are needed")
        frames = apply_cmvn(raw, cmvn_stats, norm_vars=self.norm_vars)
        if self.splice:
            frames = splice(frames, self.splice, self.splice)
        elif self.deltas:
            frames = add_deltas(frames, self.deltas)
        return frames if self.projection is None else apply_transform(frames, self.projection)

    def store(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The JSON and the arrays for a model file."""
        info = {
            "source": self.source.store(),
            "norm_vars": self.norm_vars,
            "deltas": self.deltas,
            "splice": self.splice,
        }
        arrays = {} if self.projection is None else {"projection": self.projection.astype(np.float32)}
        return info | {"projected": bool(arrays)}, arrays

    @classmethod
    def restore(cls, info: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> "FrontEnd":
        """The inverse of `store`. Raises ValueError, KeyError or TypeError on nonsense."""
        matrix = arrays["projection"] if info["projected"] else None
        chain = cls(FeatureSource.restore(info["source"]), info["norm_vars"], info["deltas"], info["splice"], matrix)
        if type(chain.norm_vars) is not bool or not all(
            type(reach) is int and 0 <= reach <= MAX_CONTEXT for reach in (2 * chain.deltas, chain.splice)
        ):
            raise ValueError("the front end's options are out of range")
        if matrix is not None and not (
            matrix.ndim == 2 and matrix.size and matrix.shape[1] - chain.unprojected_dim in (0, 1)
        ):
            raise ValueError("the projection does not fit the features")
        if matrix is not None and not np.isfinite(matrix).all():
            raise ValueError("the projection is not finite")
        return chain
