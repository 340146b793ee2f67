"""Kernel PCA (Schölkopf, Smola and Müller, 1998), with Nyström's approximation (Williams and Seeger, 2001).

A frame becomes its kernel values with some landmark frames, and the components are an affine function of those. With
every training frame as a landmark that is the exact method, so one algorithm serves for both.
"""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.errors import InputError
from seqkit.io.files import AnyPath, first_bytes
from seqkit.io.models import is_model, read_model, write_model
from seqkit.native.threads import ordered_map, single_threaded_blas
from seqkit.similarity.vectors import Kernel
from seqkit.transforms.pca import centring, leading, mean_and_covariance, principal_axes, whitening

KIND, VERSION = "kernel PCA", 1
EXACT_FRAMES = 2000  # so few frames are all landmarks
LANDMARKS = 500
_BLOCK = 512  # frames whose kernel values stay in the processor's cache


class KernelOptions(NamedTuple):
    kernel: Kernel = Kernel()
    landmarks: int | None = None  # None for all frames up to EXACT_FRAMES, and else LANDMARKS
    max_frames: int = defaults.KPCA_MAX_FRAMES  # the size of the random sample whose covariance is taken
    standardise: bool = True  # first give each column zero mean and unit variance


@dataclass(frozen=True, eq=False)
class KernelMap:
    """From a frame to its kernel values with the landmarks."""

    kernel: Kernel
    mean: np.ndarray  # (n,) float32, subtracted from each frame
    scale: np.ndarray  # (n,) float32, which then multiplies it
    landmarks: np.ndarray  # (landmarks, n) float32, already scaled

    def values(self, frames: np.ndarray) -> np.ndarray:
        """(frames, landmarks), in the precision of `frames`."""
        return self.kernel.gram((frames - self.mean) * self.scale, self.landmarks.astype(frames.dtype, copy=False))

    def project(self, frames: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        """(frames, dim) float32: the (dim, landmarks + 1) affine `matrix` of each frame's kernel values."""
        if frames.shape[1] != len(self.mean):
            raise InputError(f"it has {frames.shape[1]} dimensions, but the kernel PCA is for {len(self.mean)}")
        out, weights = np.empty((len(frames), len(matrix)), np.float32), matrix[:, :-1].T.copy()
        with single_threaded_blas(), np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(frames), _BLOCK):
                out[start : start + _BLOCK] = self.values(frames[start : start + _BLOCK]) @ weights + matrix[:, -1]
        if not np.isfinite(out).all():
            raise InputError("the kernel's values are too large for float32; lower --degree or --gamma")
        return out

    def store(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        return asdict(self.kernel), {"mean": self.mean, "scale": self.scale, "landmarks": self.landmarks}

    @classmethod
    def restore(cls, info: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> "KernelMap":
        """The inverse of `store`. Raises ValueError, KeyError or TypeError on nonsense."""
        mean, scale, landmarks = parts = [np.array(arrays[name], np.float32) for name in ("mean", "scale", "landmarks")]
        if not (mean.shape == scale.shape == landmarks.shape[1:] and mean.ndim == 1 and landmarks.size):
            raise ValueError("the landmarks have the wrong shape")
        if not all(np.isfinite(part).all() for part in parts):
            raise ValueError("the landmarks are not finite")
        try:
            return cls(Kernel(**info), mean, scale, landmarks)
        except InputError as error:
            raise ValueError(error) from None


def sample_frames(blocks: Iterable[np.ndarray], size: int, rng: "np.random.Generator") -> np.ndarray:
    """Up to `size` rows of the blocks, drawn evenly and in random order. One pass, holding about twice as many."""
    held: list[tuple[np.ndarray, np.ndarray]] = []  # a lot is drawn for each frame, and the lowest ones win
    count, limit = 0, 1.0

    def winners() -> tuple[np.ndarray, np.ndarray]:
        lots, frames = (np.concatenate(column) for column in zip(*held, strict=True))
        order = np.argsort(lots, kind="stable")[:size]
        return lots[order], frames[order]

    for block in blocks:
        lots = rng.random(len(block))
        held.append((lots[lots < limit], block[lots < limit]))
        count += len(held[-1][0])
        if count > 2 * size:
            held[:] = [winners()]
            count, limit = size, held[0][0][-1]
    if count < 2:
        raise InputError("a transform needs two frames or more")
    return winners()[1]


def kernel_pca(
    blocks: Iterable[np.ndarray], dim: int, options: KernelOptions | None = None, seed: int = 0
) -> tuple[KernelMap, np.ndarray]:
    """The map for (frames, n) blocks, and the matrix with which `KernelMap.project` gives `dim` components."""
    options = options or KernelOptions()
    frames = sample_frames(blocks, options.max_frames, np.random.default_rng(seed))
    mean, scale = np.zeros(frames.shape[1], np.float32), np.ones(frames.shape[1], np.float32)
    if options.standardise or options.kernel.kind == "rbf":  # distances stay as they are, and round less
        mean[:] = frames.mean(axis=0, dtype=np.float64)
    if options.standardise:
        deviation = frames.std(axis=0, dtype=np.float64)
        np.divide(1, deviation, out=scale, where=deviation > 1e-6 * abs(mean) + 1e-20)
    chosen = frames[: options.landmarks or (len(frames) if len(frames) <= EXACT_FRAMES else LANDMARKS)]
    mapping = KernelMap(options.kernel, mean, scale, ((chosen - mean) * scale).astype(np.float32))

    with single_threaded_blas():
        gram = mapping.values(chosen.astype(np.float64))
        if not abs(gram).max() < 1e30:
            raise InputError("the kernel's values are too large for float32; lower --degree or --gamma")
        # An orthonormal basis of the landmarks' span, less the directions that float32 kernel values cannot resolve.
        basis = whitening(gram, 1e-7)
        parts = np.array_split(frames, -(-len(frames) // (4 * _BLOCK)))
        centre, covariance = mean_and_covariance(ordered_map(lambda part: mapping.values(part.astype(float)), parts))
        axes = principal_axes(basis @ covariance @ basis.T, 1e-10)[1] if len(basis) else basis
        return mapping, centring(leading(axes, dim) @ basis, centre)


def write_kernel_pca(path: AnyPath, mapping: KernelMap, matrix: np.ndarray) -> None:
    info, arrays = mapping.store()
    write_model(path, KIND, VERSION, info, arrays | {"projection": matrix})


def is_kernel_pca(spec: str) -> bool:
    """Whether `spec` names a model file, and so no matrix or table."""
    return is_model(first_bytes(spec))


def read_kernel_pca(path: AnyPath) -> tuple[KernelMap, np.ndarray]:
    file = read_model(path, KIND, VERSION)
    with file.parsing():
        mapping = KernelMap.restore(file.info, file.arrays)
    return mapping, file.array("projection", np.float32, None, len(mapping.landmarks) + 1).copy()
