"""Numbers as text, for kernels: reading them, and printing rows of float32 as Kaldi does, with C's %.7g."""

import numpy as np

from seqkit.native import kernel
from seqkit.native.casts import unsigned

_WIDEST = len("-0.0001234567 ")
_POWERS = 10.0 ** np.arange(-60, 61)
_ZERO, _POINT, _MINUS, _PLUS, _E, _SPACE, _NEWLINE = b"0.-+e \n"
_I, _N, _F = b"inf"
_LOWER_CASE = 32
_EXACT_POWERS = np.array([10**n for n in range(23)], np.float64)


def parse_rows(text: bytes) -> np.ndarray | None:
    """Lines of equally many decimal numbers, as a float32 matrix. None if the text is anything else."""
    values, data = np.empty(len(text) // 2 + 1, np.float32), np.frombuffer(text + b"\n\n\n", np.uint8)
    shape = np.zeros(2, np.int64)
    return values[: shape.prod()].reshape(shape).copy() if _read_rows(data, values, shape) else None


@kernel
def _read_rows(data: np.ndarray, values: np.ndarray, shape: np.ndarray) -> bool:
    at, count, columns = 0, 0, 0
    while at < len(data):
        byte = data[at]
        if byte > _SPACE:
            value, at = read_number(data, at)
            if np.isnan(value):
                return False
            values[count] = value
            count, columns = count + 1, columns + 1
            continue
        if byte == _NEWLINE and columns:
            if shape[0] and columns != shape[1]:
                return False
            shape[0], shape[1], columns = shape[0] + 1, columns, 0
        elif byte != _SPACE and byte != _NEWLINE:
            return False
        at += 1
    return True


def format_rows(rows: np.ndarray) -> bytes:
    """A finite matrix as text. Each row follows a newline and two spaces, and a space follows each number."""
    text = np.empty(rows.size * _WIDEST + 3 * len(rows), np.uint8)
    values = np.array(rows, np.float32).astype(np.float64, order="C")
    return text[: int(_print_rows(values, values.view(np.int64), _POWERS, text))].tobytes()


@kernel
def _seven_digits(size: float, bits: int, powers: np.ndarray) -> tuple[int, int]:
    """The leading digits of a number that is not negative, and the power of ten of the first. `bits` are its own."""
    exponent = ((bits >> 52 & 2047) - 1023) * 1233 >> 12 if size else 0  # 1233 / 4096 is log10(2)
    exponent += size >= powers[61 + exponent]
    whole = int(np.rint(size * powers[66 - exponent]))
    return (whole // 10, exponent + 1) if whole >= 10**7 else (whole, exponent)


@kernel
def _print_rows(rows: np.ndarray, bits: np.ndarray, powers: np.ndarray, text: np.ndarray) -> int:
    at, ten = 0, unsigned(10)
    for t in range(len(rows)):
        text[at], text[at + 1], text[at + 2] = _NEWLINE, _SPACE, _SPACE
        at += 3
        for d in range(rows.shape[1]):
            text[unsigned(at)] = _MINUS
            at += bits[t, d] < 0
            whole, exponent = _seven_digits(abs(rows[t, d]), bits[t, d], powers)
            plain = -4 <= exponent < 7
            zeros = max(-exponent, 0) if plain else 0  # before the seven digits
            point = max(exponent, 0) if plain else 0  # the digit that it follows
            # All digits are written, needed or not: loops of a fixed length cost no mispredicted branch.
            for i in range(5):
                text[unsigned(at + i)] = _ZERO
            rest, last = unsigned(whole), point  # the last digit that is needed
            for i in range(7):
                place, digit, rest = zeros + 6 - i, rest % ten, rest // ten
                text[unsigned(at + place + (place > point))] = unsigned(_ZERO) + digit
                last = max(last, place if digit else 0)
            text[unsigned(at + point + 1)] = _POINT
            at += last + 1 + (last > point)
            if not plain:
                text[at], text[at + 1] = _E, _MINUS if exponent < 0 else _PLUS
                text[at + 2], text[at + 3] = _ZERO + abs(exponent) // 10, _ZERO + abs(exponent) % 10
                at += 4
            text[at] = _SPACE
            at += 1
    return at


@kernel
def _read_sign(data: np.ndarray, at: int) -> tuple[int, int]:
    byte = data[unsigned(at)]
    return (-1 if byte == _MINUS else 1), at + (byte == _MINUS) + (byte == _PLUS)


@kernel
def _read_digits(data: np.ndarray, at: int, value: float) -> tuple[float, int]:
    """`value` with the digits at `at` appended, and their end."""
    while _ZERO <= data[unsigned(at)] <= _ZERO + 9:
        value = 10 * value + (data[unsigned(at)] - _ZERO)
        at += 1
    return value, at


@kernel
def read_number(data: np.ndarray, at: int) -> tuple[float, int]:
    """The number at `at`, or NaN, and its end."""
    sign, start = _read_sign(data, at)
    value, at = _read_digits(data, start, 0.0)
    digits, decimals = at - start, 0
    if data[unsigned(at)] == _POINT:
        value, end = _read_digits(data, at + 1, value)
        decimals, at = end - at - 1, end
    exponent = 0.0
    if digits + decimals == 0:
        if data[at] | _LOWER_CASE != _I or data[at + 1] | _LOWER_CASE != _N or data[at + 2] | _LOWER_CASE != _F:
            return np.nan, at
        value, at = np.inf, at + 3
    elif data[unsigned(at)] | _LOWER_CASE == _E:
        direction, start = _read_sign(data, at + 1)
        exponent, at = _read_digits(data, start, 0.0)
        exponent = direction * exponent if at > start else np.nan
    if data[unsigned(at)] > _SPACE:
        return np.nan, at
    # One operation on exact numbers rounds correctly.
    shift = abs(exponent - decimals)
    power = _EXACT_POWERS[int(shift)] if shift < len(_EXACT_POWERS) else 10.0**shift
    return sign * (value / power if exponent < decimals else value * power), at
