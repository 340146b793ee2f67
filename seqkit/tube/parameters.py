"""What an analysis finds in a recording, and its form in a table."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.io.files import AnyPath
from seqkit.io.tables import read_records
from seqkit.tube import model
from seqkit.tube.channel import response
from seqkit.tube.options import MAX_RATE, MAX_SHIFT, MIN_RATE

# A row of the matrix. Gains are on the 16-bit scale. What describes the voice is 0 in unvoiced frames.
ROW = np.dtype(
    [
        ("voicing", "f4"),  # 1 or 0
        ("f0", "f4"),  # Hz
        ("delay", "f4"),  # ms from the frame's centre to the nearest pulse
        ("glottal_formant", "f4"),  # Hz
        ("glottal_bandwidth", "f4"),  # Hz
        ("glottal_tilt", "f4"),  # Hz, its corner
        ("voiced_gain", "f4"),
        ("breath_gain", "f4"),
        ("breathiness", "f4"),  # the breath's share of the power
        ("evidence", "f4"),  # nats by which voice explains the frame better than breath alone
        ("cepstrum", "f4", model.ORDER),
        ("length", "f4"),  # ms, of the frame that was fitted
        ("shared", "f4", 4),  # the weights of shared modulation
        ("phasors", "f4", 2),  # c0 and delta of random phasors
        ("polarity", "f4"),  # 1 or -1
        ("lead", "f4"),  # Hz: the corner of the recording's phase lead
        ("timing", "f4", 3),  # the sample rate; in samples, the frame shift and the centre of the first frame
    ]
)
COLUMNS = ROW.itemsize // 4
MIN_F0, MAX_F0 = 20.0, 2000.0  # Hz, that stored parameters may have
_GLOTTIS = (
    ("glottal_formant", model.FORMANT, 1),
    ("glottal_bandwidth", model.DAMPING, 2),
    ("glottal_tilt", model.TILT, 1),
)
_SILENT = 1e-12  # stands for a gain of 0 under a log


class Parameters(NamedTuple):
    """One recording. `frames["f0"]` is a column by its name in `ROW`."""

    frames: np.ndarray  # (frames,) of ROW

    @property
    def voiced(self) -> np.ndarray:
        return (self.frames["voicing"] > 0.5) & (self.frames["f0"] > 0)

    @property
    def f0(self) -> np.ndarray:
        """(frames,) in Hz, and 0 where there is no voicing."""
        return np.where(self.voiced, self.frames["f0"], 0).astype(np.float64)

    @property
    def rate(self) -> int:
        """Of the recording, in Hz."""
        return int(self.frames["timing"][0, 0])

    @property
    def shift(self) -> float:
        """Seconds between frames."""
        return float(self.frames["timing"][0, 1]) / self.rate

    @property
    def times(self) -> np.ndarray:
        """The frames' centres, in seconds."""
        return float(self.frames["timing"][0, 2]) / self.rate + self.shift * np.arange(len(self.frames))

    def vectors(self) -> np.ndarray:
        """(frames, model.SIZE): the inverse of `set_vectors`."""
        frames, vectors = self.frames, model.prior_means(self.f0)
        vectors[:, model.PHASE] = vectors[:, model.PITCH] * frames["delay"] * (model.RATE / 1000)
        for name, place, width in _GLOTTIS:
            given = frames[name] > 0  # a frame that was made voiced by hand gets the usual shape
            vectors[given, place] = np.log(model.radians(frames[name][given].clip(1, 1e6) / width))
        vectors[:, model.VOICE] = np.log(frames["voiced_gain"].clip(_SILENT))
        vectors[:, model.BREATH] = np.log(frames["breath_gain"].clip(_SILENT))
        vectors[:, model.CEPSTRUM :] = frames["cepstrum"]
        return vectors

    def amplitudes(self, vectors: np.ndarray) -> np.ndarray:
        """(frames, harmonics) as the recording would have them: within its band, and with its polarity and lead."""
        f0 = model.hertz(vectors[:, model.PITCH])
        alpha = model.amplitudes(vectors, model.count_harmonics(f0, model.top_of(self.rate)))
        signs, hertz = np.where(self.frames["polarity"] < 0, -1, 1), np.outer(f0, np.arange(1, alpha.shape[1] + 1))
        return alpha * response(signs[:, None], self.frames["lead"][:, None], hertz)

    def matrix(self) -> np.ndarray:
        """(frames, COLUMNS) float32."""
        return np.ascontiguousarray(self.frames).view(np.float32).reshape(-1, COLUMNS)

    @staticmethod
    def of(matrix: np.ndarray) -> "Parameters":
        """The inverse of `matrix`, checked."""
        if not matrix.size:
            raise UtteranceError("its matrix is empty")
        if matrix.shape[1] != COLUMNS or not _is_timing(matrix[:, -3:]):
            raise InputError(
                f"these are not the tube's parameters, whose {COLUMNS} columns end with the sample rate, the frame "
                "shift and the first centre. Make them with `seqkit tube analyze`, and store them without compression"
            )
        parameters = Parameters(np.array(matrix, np.float32, order="C").view(ROW)[:, 0])
        f0, frames = parameters.f0[parameters.voiced], parameters.frames
        if len(wrong := f0[(f0 < MIN_F0) | (f0 > MAX_F0)]):
            raise InputError(f"it has an F0 of {wrong[0]:g} Hz, outside {MIN_F0:g} to {MAX_F0:g} Hz; mend column 1")
        if min(frames["voiced_gain"].min(), frames["breath_gain"].min()) < 0 or np.abs(frames["cepstrum"]).max() > 50:
            raise InputError("it has negative gains or cepstra over 50, as no sound does; undo any normalisation first")
        return parameters


def set_vectors(frames: np.ndarray, vectors: np.ndarray, lag: np.ndarray) -> None:
    """Fill the columns that hold the model's own parameters. Each was fitted `lag` samples after its frame's centre."""
    frames["breath_gain"], frames["cepstrum"] = np.exp(vectors[:, model.BREATH]), vectors[:, model.CEPSTRUM :]
    frames["voicing"] = voiced = vectors[:, model.PITCH] > 0
    vectors = vectors[voiced]
    w0 = vectors[:, model.PITCH]
    phase = (vectors[:, model.PHASE] + w0 * lag[voiced] + np.pi) % (2 * np.pi) - np.pi
    frames["f0"][voiced], frames["delay"][voiced] = model.hertz(w0), phase / w0 * (1000 / model.RATE)
    frames["voiced_gain"][voiced] = np.exp(vectors[:, model.VOICE])
    for name, place, width in _GLOTTIS:
        frames[name][voiced] = width * model.hertz(np.exp(vectors[:, place]))


def _is_timing(columns: np.ndarray) -> bool:
    rate, shift, centre = columns[0]
    within = MIN_RATE <= rate <= MAX_RATE and rate / 2000 <= shift <= MAX_SHIFT * rate / 1000 and 0 <= centre <= rate
    return bool(within and (columns == columns[0] // 1).all())


def read_parameters(spec: AnyPath, tally: Tally | None = None) -> Iterator[tuple[str, Parameters]]:
    """The entries of a table. Empty ones are left out with a warning, and counted in `tally` if one is given."""
    return read_records(spec, Parameters.of, "seqkit tube analyze", tally)
