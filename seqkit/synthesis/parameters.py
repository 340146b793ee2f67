"""The vocoder's parameters, and their form in a table."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.io.files import AnyPath
from seqkit.io.tables import read_records

BANDS = 5  # of aperiodicity
MAX_ORDER = 127
MIN_RATE, MAX_RATE = 4000, 192_000  # Hz
MAX_SHIFT = 0.05  # seconds
_TAIL = 2 + BANDS + 2  # the columns after the mel-cepstrum


class Parameters(NamedTuple):
    """One utterance. Frame t is centred on sample t * shift + shift // 2."""

    mcep: np.ndarray  # (frames, order + 1) float32; c0 is a natural log of amplitude on the 16-bit scale
    log_f0: np.ndarray  # (frames,) float32, ln Hz; it runs straight across unvoiced frames
    voiced: np.ndarray  # (frames,) bool
    bap: np.ndarray  # (frames, BANDS) float32: the share of each band's power that is noise, in dB
    rate: int  # Hz
    shift: int  # samples

    @property
    def f0(self) -> np.ndarray:
        """(frames,) in Hz, and 0 where there is no voicing."""
        return np.where(self.voiced, np.exp(self.log_f0.clip(0, np.log(self.rate))), 0)

    @property
    def order(self) -> int:
        return self.mcep.shape[1] - 1

    def at(self, frames: np.ndarray | slice) -> "Parameters":
        """Some of the frames, by their numbers, a mask or a slice."""
        return Parameters(self.mcep[frames], self.log_f0[frames], self.voiced[frames], self.bap[frames], *self[-2:])

    def matrix(self) -> np.ndarray:
        """The fields side by side, as float32. With its rate and shift in it, a matrix needs no file beside it."""
        timing = np.broadcast_to([self.rate, self.shift], (len(self.mcep), 2))
        columns = [self.mcep, self.log_f0[:, None], self.voiced[:, None], self.bap, timing]
        return np.concatenate(columns, axis=1, dtype=np.float32)

    @staticmethod
    def of(matrix: np.ndarray) -> "Parameters":
        """The inverse of `matrix`. A voicing over 0.5 counts as voiced."""
        if not matrix.size:
            raise UtteranceError("its matrix is empty")
        if not 1 <= matrix.shape[1] - _TAIL - 1 <= MAX_ORDER or not _is_timing(matrix[:, -2:]):
            raise InputError(
                "these are not vocoder parameters, whose last two columns are the sample rate and the frame shift. "
                "Make them with `seqkit vocoder analyze`, and store them without compression"
            )
        mcep, rest = np.ascontiguousarray(matrix[:, :-_TAIL], np.float32), matrix[:, -_TAIL:].astype(np.float32)
        if np.abs(mcep).max() > 100:
            raise InputError("its mel-cepstra exceed 100, which no sound's do; undo any normalisation first")
        if np.abs(rest[:, :-2]).max() > 1e12:  # HTS writes -1e10 for an unvoiced frame
            raise InputError("its pitch or aperiodicity is far beyond any sound's; check the program that wrote it")
        log_f0, bap = rest[:, 0].copy(), rest[:, 2:-2].copy()
        return Parameters(mcep, log_f0, rest[:, 1] > 0.5, bap, int(rest[0, -2]), int(rest[0, -1]))


def _is_timing(columns: np.ndarray) -> bool:
    rate, shift = columns[0]
    return bool(MIN_RATE <= rate <= MAX_RATE and 1 <= shift <= MAX_SHIFT * rate and (columns == columns[0] // 1).all())


def read_parameters(spec: AnyPath, tally: Tally | None = None) -> Iterator[tuple[str, Parameters]]:
    """The entries of a table. Empty ones are left out with a warning, and counted in `tally` if one is given."""
    return read_records(spec, Parameters.of, "seqkit vocoder analyze", tally)
