"""One Kaldi object, binary or text: a matrix, a vector, integers, a posterior, tokens or a recording."""

import io
import re
import struct
from typing import Any, Literal, TypeAlias

import numpy as np

from seqkit.errors import InputError
from seqkit.io.audio import Recording, Wave
from seqkit.io.compression import FORMS, Compressed, read_compressed
from seqkit.io.cursor import Cursor, damaged
from seqkit.io.decimals import format_rows, parse_rows
from seqkit.io.signatures import AUDIO
from seqkit.io.wav import encode_wav, is_placeholder

Kind: TypeAlias = Literal["matrix", "vector", "integers", "posterior", "tokens", "audio"]
KINDS = {
    "matrix": "a matrix",
    "vector": "a vector",
    "integers": "a list of integers",
    "posterior": "a posterior",
    "tokens": "a line of words",
    "audio": "audio",
}
BINARY = b"\0B"
NEWLINE = re.compile(rb"\n")

_WORTH_A_KERNEL = 1000  # bytes of text
_BARE_RETURN = "lines end in a bare carriage return; convert them with `tr '\\r' '\\n'`"
_BLANKS = b" \t\n\r\v\f\x1c\x1d\x1e\x1f\x85\xa0;"  # to numpy, which reads bytes as Latin-1
_ARRAYS = {b"FM ": ("<f4", 2), b"DM ": ("<f8", 2), b"FV ": ("<f4", 1), b"DV ": ("<f8", 1)}
_CELL = np.dtype([("size", "u1"), ("value", "<i4")])  # a binary number follows its size in bytes
_CLOSE = re.compile(rb"\]")  # one byte is found many times as fast as any of a set
_OPENS = re.compile(rb"\[(\s|\]|$)")  # unlike the word [noise]
_INTEGERS = re.compile(rb"((0|-?[1-9]\d{0,8})(\s+|$))*+")  # only those that are written back as they were


class Posterior(list[list[tuple[int, float]]]):
    """For each frame, pairs of an index and its weight."""


def kind_of(item: Any) -> Kind:
    if isinstance(item, np.ndarray):
        return "matrix" if item.ndim == 2 else "integers" if item.dtype.kind in "iub" else "vector"
    if isinstance(item, Compressed):
        return "matrix"
    if isinstance(item, Recording | Wave):
        return "audio"
    return "posterior" if isinstance(item, Posterior) else "tokens"


def read_object(cursor: Cursor, kind: Kind | None = None, double: bool = False) -> Any:
    """The object at the cursor, as it is stored: a `Compressed` matrix is not expanded, nor a `Recording` decoded.

    Binary data says what it is. Text may not, so there `kind` decides, and its numbers are float64 if `double`.
    """
    start = cursor.peek(2)
    if start == BINARY:
        return _read_binary(cursor)
    if start == b"RI" and AUDIO.match(head := cursor.peek(12)):
        size = int.from_bytes(head[4:8], "little")
        return Recording("the audio", data=cursor.rest() if is_placeholder(size) else cursor.array(8 + size).tobytes())
    if start == b"\xd6\xfd":
        raise InputError(
            "this is a binary lattice or graph; convert lattices with Kaldi's `lattice-copy ark:X ark,t:Y`"
        )
    if not start and kind in ("matrix", "vector", "audio"):
        raise damaged("it ends where an object should begin")
    return _read_text(cursor, kind, np.float64 if double else np.float32)


def _read_binary(cursor: Cursor) -> Any:
    if cursor.peek(3) == b"\0B\4":
        return _read_integers(cursor)
    form = cursor.take(5)[2:]
    if form in _ARRAYS:
        dtype, dimensions = _ARRAYS[form]
        fields = struct.unpack("<" + "bi" * dimensions, cursor.take(5 * dimensions))
        shape = fields[1::2]
        if fields[0] != 4 or fields[-2] != 4 or min(shape) < 0:
            raise damaged("the size of a matrix or vector is unreadable")
        count = shape[0] * shape[1] if dimensions == 2 else shape[0]
        return cursor.array(count * int(dtype[2])).view(dtype).reshape(shape if count else (0,) * dimensions)
    if form in (b"CM2", b"CM3"):
        form += cursor.take(1)
    if form in FORMS:
        return read_compressed(cursor, form)
    raise InputError(
        f"this is damaged, or a Kaldi object that seqkit does not read (it begins {form + cursor.peek(14)!r}). "
        "It reads matrices, vectors, integers, posteriors, tokens and audio"
    )


def _read_integers(cursor: Cursor) -> np.ndarray | Posterior:
    """A list of integers, or a posterior. They begin alike, but a posterior goes on past its count."""

    def cells(count: int) -> np.ndarray:
        if count < 0:
            raise damaged(f"a list of {count} numbers")
        found = cursor.array(5 * count).view(_CELL)
        if (found["size"] != 4).any():
            raise damaged("a list of numbers is unreadable")
        return found["value"].copy()

    frames = int.from_bytes(cursor.take(7)[3:], "little", signed=True)
    if frames and cursor.peek(1) != b"\4":
        raise damaged("a count stands alone; if this is a table of single numbers, write it as text, with ark,t:")
    first = cells(frames)
    if cursor.peek(1) != b"\4":
        return first
    numbers, starts, at = first.tolist(), [], 0
    for frame in range(frames):  # each is a count, then as many pairs
        if numbers[at] < 0:
            raise damaged("a posterior is unreadable")
        starts.append(at)
        at += 1 + 2 * numbers[at]
        if at + (frame < frames - 1) > len(numbers):  # each frame to come has at least its count
            numbers += cells(at + frames - 1 - frame - len(numbers)).tolist()
    weights = np.array(numbers, np.int32).view(np.float32).tolist()
    return Posterior(
        [(numbers[i], weights[i + 1]) for i in range(at + 1, at + 1 + 2 * numbers[at], 2)] for at in starts
    )


def _read_text(cursor: Cursor, kind: Kind | None, dtype: type) -> Any:
    line = cursor.until(NEWLINE).strip()
    if b"\r" in line:
        raise InputError(_BARE_RETURN)
    numeric = kind in ("matrix", "vector")
    try:
        if kind != "tokens" and (_OPENS.match(line) or (numeric and re.match(rb"\[[-+.\d]", line))):
            if line.count(b"[") > 1 or kind == "posterior":
                return _parse_posterior(line)
            if b"]" not in line:
                line += cursor.until(_CLOSE) + cursor.take(1) + cursor.until(NEWLINE).rstrip()
            if not line.endswith(b"]"):
                raise ValueError("something other than a line end follows the numbers")
            if kind == "integers" and b"\n" not in line:  # as kaldiio writes them
                return np.array(line[1:-1].split(), np.int32)
            return _parse_array(line[1:-1], kind, dtype)
        if not line and kind == "posterior":
            return Posterior()
        if kind != "tokens" and _INTEGERS.fullmatch(line):
            return np.array(line.split(), np.int32)
        if kind == "integers" and re.fullmatch(rb"[-+\d\s]*", line):
            return np.array(line.split(), np.int32)
    except (ValueError, OverflowError) as error:
        raise InputError(f"the numbers cannot be read: {str(error).partition('; use')[0][:200]}") from None
    return split_tokens(line)


def split_tokens(line: bytes) -> list[str]:
    if b"\r" in line.strip():
        raise InputError(_BARE_RETURN)
    try:
        if b"\0" not in line:
            return line.decode().split()
    except UnicodeDecodeError:
        pass
    raise not_a_table()


def not_a_table() -> InputError:
    return InputError(
        "this is neither a Kaldi table nor UTF-8 text, or it is damaged. If it is text in another encoding, "
        "convert it, for example with `iconv -f latin1 -t utf-8` or `iconv -f utf-16 -t utf-8`."
    )


def _parse_array(body: bytes, kind: Kind | None, dtype: type) -> np.ndarray:
    matrix = kind == "matrix" or b"\n" in body or b";" in body
    if not body.strip(_BLANKS):
        return np.empty((0, 0) if matrix else 0, dtype)
    rows = parse_rows(body) if dtype is np.float32 and len(body) > _WORTH_A_KERNEL else None
    if rows is None:  # numpy reads the rarer forms, rounds doubles exactly, and says what is wrong
        rows = np.loadtxt(io.BytesIO(body.replace(b";", b"\n")), dtype, comments=None, ndmin=2)
    return rows if matrix else rows[0]


def _parse_posterior(line: bytes) -> Posterior:
    *frames, rest = (frame.split() for frame in line.replace(b"[", b"[ ").split(b"]"))
    if rest or any(frame[:1] != [b"["] or len(frame) % 2 == 0 for frame in frames):
        raise ValueError("a posterior has the form [ index weight ... ] [ ... ]")
    return Posterior(
        list(zip(np.array(frame[1::2], np.int32).tolist(), map(float, frame[2::2]), strict=True)) for frame in frames
    )


def encode_object(item: Any, text: bool) -> tuple[bytes, Any]:
    """An object as Kaldi writes it: a header, and a buffer that spares large arrays a copy."""
    if isinstance(item, Compressed):
        return encode_object(item.expand(), text) if text else (BINARY + item.header(), item.data.data)
    if isinstance(item, np.ndarray):
        return _encode_integers(item, text) if kind_of(item) == "integers" else _encode_floats(item, text)
    if isinstance(item, Recording | Wave):
        if text:
            raise InputError("audio has no text form; leave out the `t` of the specifier")
        return b"", encode_wav(*(item.decode() if isinstance(item, Recording) else item))
    if isinstance(item, Posterior):
        if text:
            return b"", b"".join(b"[ %b] " % b"".join(b"%d %.7g " % pair for pair in frame) for frame in item) + b"\n"
        frames = (
            struct.pack("<bi", 4, len(frame)) + b"".join(struct.pack("<bibf", 4, i, 4, weight) for i, weight in frame)
            for frame in item
        )
        return BINARY + struct.pack("<bi", 4, len(item)), b"".join(frames)
    line = " ".join(item)
    if line.split() != list(item):
        raise InputError(f"a token is empty or holds white space: {item!r}")
    return b"", f"{line}\n".encode()


def _encode_integers(vector: np.ndarray, text: bool) -> tuple[bytes, Any]:
    cells = np.empty(len(vector), _CELL)
    cells["size"], cells["value"] = 4, vector
    if vector.dtype != np.int32 and (cells["value"] != vector).any():
        raise InputError("its integers do not fit in the 32 bits that Kaldi gives them")
    if text:
        return b"", b"%d " * len(vector) % tuple(vector.tolist()) + b"\n"
    return BINARY + struct.pack("<bi", 4, len(vector)), cells.tobytes()


def _encode_floats(array: np.ndarray, text: bool) -> tuple[bytes, Any]:
    double = array.dtype == np.float64
    shape = array.shape if array.size else (0,) * array.ndim  # Kaldi refuses 0 x 13
    if text and array.size and not double and np.isfinite(array).all():
        rows = format_rows(np.atleast_2d(array))
        return b" [", (rows if array.ndim == 2 else rows[2:]) + b"]\n"
    if text:
        row = b"%r " * shape[-1]
        template = b"\n  %b" % row * shape[0] if array.ndim == 2 and array.size else b" " + row
        return b" [", template % tuple(array.ravel().tolist()) + b"]\n"
    data = np.ascontiguousarray(array, "<f8" if double else "<f4").ravel().view(np.uint8).data
    if array.ndim == 2:
        return struct.pack("<5sbibi", b"\0BDM " if double else b"\0BFM ", 4, shape[0], 4, shape[1]), data
    return struct.pack("<5sbi", b"\0BDV " if double else b"\0BFV ", 4, shape[0]), data
