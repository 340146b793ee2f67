"""Lines of UTF-8 text, as editors on any system save them."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO

from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name, open_input, open_output
from seqkit.io.signatures import misplaced

MAX_LINE = 1 << 27  # bytes


def read_lines(path: AnyPath) -> Iterator[tuple[int, str]]:
    """The lines of a file or `-` that are not blank, stripped, each with its number from 1."""
    with open_input(path) as file:
        yield from decode_lines(raw_lines(file), display_name(path))


def raw_lines(file: IO[bytes]) -> Iterator[bytes]:
    """A stream's lines. One that never ends is cut, so that `decode_line` can refuse it before memory runs out."""
    return iter(partial(file.readline, MAX_LINE + 1), b"")


def decode_lines(lines: Iterable[bytes], name: str) -> Iterator[tuple[int, str]]:
    """`read_lines` for a stream that is already open. `name` stands for it in messages."""
    for number, raw in enumerate(lines, 1):
        if line := decode_line(raw, name, number):
            yield number, line


def decode_line(raw: bytes, name: str, number: int) -> str:
    """One line, without a byte-order mark (joined files have several) or white space at its ends."""
    if len(raw) > MAX_LINE:
        raise InputError(f"{name}:{number}: this line has over {MAX_LINE >> 20} MB; check that the file is text")
    try:
        line = raw.decode().removeprefix("\ufeff").strip()
    except UnicodeDecodeError:
        line = None
    if line is None or "\0" in line:
        if finding := misplaced(raw, "text"):
            raise InputError(f"{name}: {finding}")
        raise InputError(
            f"{name}:{number}: this is not UTF-8 text. If it is text in another encoding, convert it, "
            "for example with `iconv -f latin1 -t utf-8` or `iconv -f utf-16 -t utf-8`."
        )
    if "\r" in line:
        raise InputError(f"{name}:{number}: lines end in a bare carriage return; convert them with `tr '\\r' '\\n'`")
    return line


def write_lines(path: AnyPath, lines: Iterable[str]) -> None:
    with open_output(path) as file:
        file.writelines(f"{line}\n".encode() for line in lines)
