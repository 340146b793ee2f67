"""What a model records about its input: which features it reads, and what is done to them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seqkit.errors import InputError
from seqkit.features.cmvn import apply_cmvn
from seqkit.features.matrices import MAX_CONTEXT, add_deltas, apply_transform, splice
from seqkit.frontend.source import FeatureSource
from seqkit.frontend.tandem_source import restore_any_source
from seqkit.transforms.kernel_pca import KernelMap


@dataclass(frozen=True, eq=False)
class FrontEnd:
    """In order: normalisation by speaker; a choice of columns; splicing if `splice` is set, or else deltas; a kernel's
    values, for kernel PCA; and a projection."""

    source: FeatureSource
    norm_vars: bool = False
    deltas: int = 2  # the order; 0 for none
    splice: int = 0  # frames on each side
    projection: np.ndarray | None = None  # (dim, n) or, with an offset, (dim, n + 1)
    norm_means: bool = True
    columns: tuple[int, ...] | None = None  # of the source; None for all
    kernel: KernelMap | None = None  # needs a projection with an offset

    @property
    def unprojected_dim(self) -> int:
        width = len(self.columns) if self.columns else self.source.dim
        return width * (2 * self.splice + 1 if self.splice else self.deltas + 1)

    @property
    def dim(self) -> int:
        return self.unprojected_dim if self.projection is None else len(self.projection)

    @property
    def frame_shift(self) -> float:
        """In seconds."""
        return self.source.frame_shift

    def unprojected(self, splice: int) -> "FrontEnd":
        """The same normalised columns, spliced `splice` each way or, for 0, with deltas."""
        return replace(self, deltas=0 if splice else 2, splice=splice, projection=None, kernel=None)

    def apply(self, raw: np.ndarray, cmvn_stats: np.ndarray) -> np.ndarray:
        """From (frames, source.dim) and the speaker's statistics to (frames, dim), contiguous float32."""
        if raw.shape[1:] != (self.source.dim,):
            raise InputError(f"the features have shape {raw.shape}, but {self.source.dim} dimensions are needed")
        if self.norm_means:
            frames = apply_cmvn(raw, cmvn_stats, norm_vars=self.norm_vars)
        else:
            frames = np.ascontiguousarray(raw, np.float32)
        if self.columns:
            frames = frames.take(self.columns, axis=1)
        if self.splice:
            frames = splice(frames, self.splice, self.splice)
        elif self.deltas:
            frames = add_deltas(frames, self.deltas)
        if self.projection is None:
            return frames
        return self.kernel.project(frames, self.projection) if self.kernel else apply_transform(frames, self.projection)

    def store(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The JSON and the arrays for a model file."""
        info = {
            "source": self.source.store(),
            "norm_means": self.norm_means,
            "norm_vars": self.norm_vars,
            "deltas": self.deltas,
            "splice": self.splice,
            "projected": self.projection is not None,
        }
        arrays = {} if self.projection is None else {"projection": self.projection.astype(np.float32)}
        if self.columns:
            info["columns"] = list(self.columns)
        if self.kernel:
            info["kernel"], landmarks = self.kernel.store()
            arrays |= landmarks
        return info, arrays | self.source.arrays()

    @classmethod
    def restore(cls, info: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> "FrontEnd":
        """The inverse of `store`. Raises ValueError, KeyError or TypeError on nonsense."""
        chain = cls(
            restore_any_source(info["source"], arrays),
            info["norm_vars"],
            info["deltas"],
            info["splice"],
            arrays["projection"] if info["projected"] else None,
            info.get("norm_means", True),
            tuple(info["columns"]) if "columns" in info else None,
            KernelMap.restore(info["kernel"], arrays) if "kernel" in info else None,
        )
        chain._check()
        return chain

    def _check(self) -> None:
        limits = [(2 * self.deltas, MAX_CONTEXT), (self.splice, MAX_CONTEXT)]
        limits += [(column, self.source.dim - 1) for column in self.columns or ()]
        in_range = all(type(value) is int and 0 <= value <= most for value, most in limits)
        if not in_range or {type(self.norm_means), type(self.norm_vars)} != {bool}:
            raise ValueError("the front end's options are out of range")
        matrix, widths = self.projection, [self.unprojected_dim, self.unprojected_dim + 1]
        if self.kernel:
            if matrix is None or len(self.kernel.mean) != self.unprojected_dim:
                raise ValueError("the kernel does not fit the features")
            widths = [len(self.kernel.landmarks) + 1]
        if matrix is not None and not (matrix.ndim == 2 and matrix.size and matrix.shape[1] in widths):
            raise ValueError("the projection does not fit the features")
        if matrix is not None and not np.isfinite(matrix).all():
            raise ValueError("the projection is not finite")
