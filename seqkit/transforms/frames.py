"""The frames of a table, as the blocks from which PCA and kernel PCA are estimated."""

from collections.abc import Iterator

import numpy as np

from seqkit.errors import MAX_SKIPPED, InputError, Tally
from seqkit.io.tables import read_matrices


def read_frames(feats: str, max_skipped: float = MAX_SKIPPED) -> Iterator[np.ndarray]:
    """The matrices that are not empty, all of one width."""
    dim = 0
    with Tally(max_skipped) as tally:
        for key, frames in read_matrices(feats, tally=tally):
            if not frames.size:
                tally.skip(key, "its matrix is empty")
                continue
            if frames.shape[1] != (dim := dim or frames.shape[1]):
                raise InputError(f"{feats}: '{key}' has {frames.shape[1]} dimensions, and earlier utterances {dim}")
            tally.done += 1
            yield frames
