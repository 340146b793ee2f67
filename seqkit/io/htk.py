"""HTK's parameter files: a header of 12 bytes, then frames, which may be compressed and followed by a checksum."""

import struct
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io.cursor import damaged
from seqkit.io.files import AnyPath, display_name, open_input, open_output

EXTENSIONS = (".htk", ".mfc", ".mfcc", ".plp", ".fbk", ".fbank", ".fea")
TICKS = 10_000_000  # in a second: HTK's unit of time is 100 ns

_BASES = (
    "WAVEFORM",
    "LPC",
    "LPREFC",
    "LPCEPSTRA",
    "LPDELCEP",
    "IREFC",
    "MFCC",
    "FBANK",
    "MELSPEC",
    "USER",
    "DISCRETE",
    "PLP",
)
_FLAGS = {letter: 64 << bit for bit, letter in enumerate("ENDACZK0VT")}
_SHORT = ("WAVEFORM", "IREFC", "DISCRETE")  # stored as 16-bit integers
_LARGEST = 32767
_MODULUS = 36897  # of the checksum


class HtkHeader(NamedTuple):
    rows: int  # frames, and four more if they are compressed
    period: int  # in ticks
    width: int  # bytes in a row
    code: int
    order: str  # of bytes: HTK's own is ">", and "<" comes of NATURALWRITEORDER

    @property
    def base(self) -> str:
        return _BASES[self.code % 64]

    @property
    def kind(self) -> str:
        """Such as MFCC_D_A_0."""
        return "_".join([self.base, *filter(self.has, _FLAGS)])

    def has(self, flag: str) -> bool:
        return bool(self.code & _FLAGS[flag])


class HtkMatrix(np.ndarray):
    """Frames that still know their file's header. `np.asarray` gives the plain matrix."""

    header: HtkHeader | None = None


def htk_header(start: bytes) -> HtkHeader | None:
    """The header of a file that begins with these 12 bytes or more, or None if it is no HTK file.

    There is no signature. But the counts have zero bytes, which text has not, and Kaldi's are marked.
    """
    if len(start) < 12 or start.startswith(b"\0B") or b" \0B" in start[:12]:
        return None
    for order in "><":
        header = HtkHeader(*struct.unpack_from(order + "IIhH", start), order)  # type: ignore[call-arg]
        sized = header.rows < 2**28 and header.width > 0 and header.width % 2 == 0
        if sized and 0 < header.period <= TICKS and header.code % 64 < len(_BASES):
            return header
    return None


def read_htk(path: AnyPath) -> np.ndarray:
    """The (frames, columns) float32 matrix of a parameter file, with its columns in the file's order."""
    with open_input(path) as file:
        try:
            return np.asarray(decode_htk(file.read()))
        except InputError as error:
            raise InputError(f"{display_name(path)}: {error}") from None


def write_htk(path: AnyPath, matrix: np.ndarray, kind: str = "USER", frame_shift: float = 0.01) -> None:
    """`kind` is as in HTK, where _C compresses and _K adds a checksum. `frame_shift` is in seconds."""
    data = encode_htk(matrix, kind, frame_shift)
    with open_output(path) as file:
        file.write(data)


def decode_htk(data: bytes) -> HtkMatrix:
    """The frames of a whole file."""
    if not (header := htk_header(data)):
        raise InputError("this is not an HTK parameter file, or its header is damaged")
    if header.base in ("WAVEFORM", "DISCRETE") or header.has("V"):
        raise InputError(f"an HTK file of kind {header.kind} holds no plain features; convert it with HCopy")
    rows, _, width, _, order = header
    packed, size = header.has("C"), rows * width
    if len(data) != (promised := 12 + size + 2 * header.has("K")):
        raise damaged(f"its HTK header promises {promised} bytes, but there are {len(data)}")
    body = memoryview(data)[12 : 12 + size]
    if header.has("K") and struct.unpack(order + "H", data[-2:])[0] != _checksum(body, order):
        raise damaged("its HTK checksum does not match")
    stored = np.dtype(order + ("i2" if packed or header.base == "IREFC" else "f4"))
    if width % stored.itemsize or rows < 4 * packed:
        raise damaged("its HTK header does not fit its kind")
    frames = np.frombuffer(body, stored).reshape(rows, width // stored.itemsize)[4 * packed :].astype(np.float32)
    if packed:  # two float vectors take the room of the first four rows
        scale, offset = np.frombuffer(body[: 4 * width], order + "f4").reshape(2, -1)
        with np.errstate(all="ignore"):  # whoever uses the frames refuses what is not finite
            frames = (frames + offset) / scale
    elif header.base == "IREFC":
        frames /= _LARGEST
    matrix = (frames if frames.size else np.empty((0, 0), np.float32)).view(HtkMatrix)
    matrix.header = header
    return matrix


def encode_htk(matrix: np.ndarray, kind: str, frame_shift: float) -> bytes:
    """The bytes of a file, as in `write_htk`."""
    code, period = kind_code(kind), round(frame_shift * TICKS)
    with np.errstate(over="ignore"):
        matrix = np.asarray(matrix, np.float32)
    if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
        raise InputError("an HTK file needs a matrix of finite 32-bit numbers, with a frame or more")
    packed, columns = bool(code & _FLAGS["C"]), matrix.shape[1]
    if (width := columns * (2 if packed else 4)) > _LARGEST:
        raise InputError(f"an HTK frame cannot hold {columns} columns; write to an archive")
    streams = 1 + sum(bool(code & _FLAGS[flag]) for flag in "DAT")
    if (columns + bool(code & _FLAGS["N"])) % streams:
        raise InputError(f"{kind} has {streams} equal blocks of columns, but there are {columns}; name another kind")
    if not 0 < period <= TICKS:
        raise InputError(f"the frame shift is {frame_shift:g} s; it must lie between 100 ns and 1 s")
    body = _compressed(matrix) if packed else matrix.astype(">f4").tobytes()
    checksum = struct.pack(">H", _checksum(memoryview(body), ">")) if code & _FLAGS["K"] else b""
    return struct.pack(">IIhH", len(matrix) + 4 * packed, period, width, code) + body + checksum


def kind_code(kind: str) -> int:
    """The number of a kind that can be written, such as MFCC_0_D_A."""
    base, *flags = kind.upper().split("_")
    bases, letters = [name for name in _BASES if name not in _SHORT], [flag for flag in _FLAGS if flag != "V"]
    if base not in bases or not set(flags) <= set(letters):
        raise InputError(
            f"'{kind}' is no HTK kind that can be written. Take one of {', '.join(bases)}, "
            f"and then any of _{' _'.join(letters)}"
        )
    return _BASES.index(base) + sum(_FLAGS[flag] for flag in set(flags))


def _compressed(matrix: np.ndarray) -> bytes:
    """Each column spread over the 16-bit range: a stored s stands for (s + offset) / scale."""
    low, high = matrix.min(axis=0).astype(np.float64), matrix.max(axis=0).astype(np.float64)
    scale = (2 * _LARGEST / np.where(high - low > 1e-30, high - low, 2 * _LARGEST)).astype(np.float32)
    offset = (scale * (high + low) / 2).astype(np.float32)
    shorts = np.rint(matrix * scale.astype(np.float64) - offset).clip(-_LARGEST, _LARGEST)
    return np.array([scale, offset], ">f4").tobytes() + shorts.astype(">i2").tobytes()


def _checksum(body: memoryview, order: str) -> int:
    """HTK's c = (65536 c + u) mod m, over all 16-bit words u, is the remainder of one long number."""
    return int.from_bytes(np.frombuffer(body, order + "u2").astype(">u2").tobytes()) % _MODULUS
