"""From one table of features to another, a matrix at a time."""

from collections.abc import Callable, Container, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from seqkit import defaults
from seqkit.errors import MAX_SKIPPED, InputError, Progress, Tally, UtteranceError
from seqkit.features import matrices
from seqkit.io.tables import open_lookup, read_matrices, write_table

Change = Callable[[str, np.ndarray], np.ndarray]  # from a key and its matrix to another


class Rewriter(NamedTuple):
    """Each method writes to `out` what it makes of `feats`, as in `Rewriter("mfcc.ark", "deltas.ark").deltas()`."""

    feats: str
    out: str
    max_skipped: float = MAX_SKIPPED
    progress: Progress = iter

    def cmvn(
        self,
        lookup: Callable[[str], np.ndarray],
        *,
        norm_means: bool = True,
        norm_vars: bool = False,
        reverse: bool = False,
        skip_dims: Sequence[int] = (),
        skipped: Container[str] = (),
    ) -> None:
        """Normalise by the statistics that `lookup` has for each key. `seqkit.frontend.speakers` makes lookups."""
        from seqkit.features.cmvn import apply_cmvn

        def change(key: str, frames: np.ndarray) -> np.ndarray:
            return apply_cmvn(frames, lookup(key), norm_vars=norm_vars, reverse=reverse, skip=skip_dims)

        self.apply(change if norm_means else lambda _, frames: frames, skipped=skipped)

    def deltas(self, order: int = defaults.DELTA_ORDER, window: int = defaults.DELTA_WINDOW, truncate: int = 0) -> None:
        """Append time derivatives to the first `truncate` columns, or for 0 to all."""

        def change(_: str, frames: np.ndarray) -> np.ndarray:
            if truncate > frames.shape[1]:
                raise InputError(f"it has only {frames.shape[1]} columns; lower --truncate")
            return matrices.add_deltas(frames[:, : truncate or None], order, window)

        self.apply(change)

    def splice(self, left: int = defaults.CONTEXT, right: int = defaults.CONTEXT) -> None:
        self.apply(lambda _, frames: matrices.splice(frames, left, right), moves=True)

    def paste(self, others: Sequence[str], length_tolerance: int = 0) -> None:
        """Append the columns of `others`, whose keys may come in any order."""
        from seqkit.frontend.speakers import Partner

        partners = [Partner(spec, open_lookup(spec, "matrix", dtype="f4")) for spec in others]

        def change(key: str, frames: np.ndarray) -> np.ndarray:
            return matrices.paste([frames, *(partner[key] for partner in partners)], length_tolerance)

        self.apply(change, moves=True, expected=[key for partner in partners for key in partner.table])

    def select(self, columns: Sequence[int]) -> None:
        def change(_: str, frames: np.ndarray) -> np.ndarray:
            if max(columns) >= frames.shape[1]:
                raise InputError(f"it has no column {max(columns)}: there are {frames.shape[1]}, counted from 0")
            return frames.take(columns, axis=1)

        self.apply(change, moves=True)

    def transform(self, matrix: str, utt2spk: str | None = None) -> None:
        """`matrix` names one matrix, a table of them by utterance or by speaker, or a kernel PCA."""
        from seqkit.frontend.speakers import Speakers, matrix_lookup
        from seqkit.transforms.kernel_pca import is_kernel_pca, read_kernel_pca

        if is_kernel_pca(matrix):
            mapping, projection = read_kernel_pca(matrix)
            self.apply(lambda _, frames: mapping.project(frames, projection))
        else:
            lookup = matrix_lookup(matrix, Speakers(utt2spk))
            self.apply(lambda key, frames: matrices.apply_transform(frames, lookup(key)))

    def apply(
        self, change: Change, *, moves: bool = False, skipped: Container[str] = (), expected: Iterable[str] = ()
    ) -> None:
        """Write `change` of each matrix but those already `skipped`. One that only `moves` numbers cannot overflow.

        Keys that are `expected` and do not come count as skipped.
        """
        missing = set(expected)
        with write_table(self.out) as out, Tally(self.max_skipped) as tally:
            for key, frames in self.progress(read_matrices(self.feats, tally=tally)):
                if key in skipped:
                    continue
                missing.discard(key)
                try:
                    if not frames.size:
                        raise UtteranceError("its matrix is empty")
                    result = change(key, frames)
                    if not (moves or np.isfinite(result).all()):
                        raise InputError("the result is too large for float32; check the scale of the inputs")
                except UtteranceError as error:
                    tally.skip(key, error)
                except InputError as error:
                    raise InputError(f"{self.feats}: '{key}': {error}") from None
                else:
                    out[key] = result
                    tally.done += 1
            for key in sorted(missing - tally.keys):
                tally.skip(key, f"it is not in {self.feats}")
