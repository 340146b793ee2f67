"""Opening files: `-` is the standard stream, gzip is transparent, and an output appears whole or not at all."""

import os
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, cast

from seqkit.errors import InputError
from seqkit.native.locks import lock

AnyPath = str | os.PathLike[str]


def display_name(path: AnyPath) -> str:
    return "standard input" if path == "-" else os.fspath(path)


@contextmanager
def open_input(path: AnyPath) -> Iterator[IO[bytes]]:
    """Open a file or `-` for reading bytes, through gzip if its content is that."""
    with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
        if file.peek(2)[:2] != b"\x1f\x8b":
            yield file
            return
        import gzip

        try:
            with gzip.open(file) as unpacked:
                yield cast(IO[bytes], unpacked)
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{display_name(path)}: the gzip data is cut off or damaged ({error})") from None


@contextmanager
def open_output(path: AnyPath, *, outdates: AnyPath | None = None) -> Iterator[IO[bytes]]:
    """Open a file or `-` for writing bytes, through gzip if its name ends in `.gz`.

    A regular file is written beside its place and renamed when the block ends without an error; until then the earlier
    file stands. Missing folders are made, a symlink is followed, and a FIFO or device is written directly.
    `outdates` names a file that describes the earlier one, such as its index. It is removed just before the rename.
    """
    try:
        with _open_plain(path, outdates) as file:
            if not os.fspath(path).endswith(".gz"):
                yield file
                return
            import gzip

            with gzip.GzipFile("", "wb", 4, file, mtime=0) as packed:
                yield cast(IO[bytes], packed)
    except OSError as error:
        if error.filename is None:  # a failed write does not say where
            error.filename = "standard output" if path == "-" else os.fspath(path)
        raise


def settle(file: IO[bytes]) -> None:
    """Bring out any error in what was written so far, and leave the file open and locked."""
    file.flush()
    os.close(os.dup(file.fileno()))  # NFS reports a full disk on close


@contextmanager
def _open_plain(path: AnyPath, outdates: AnyPath | None) -> Iterator[IO[bytes]]:
    if path in ("-", "/dev/stdout"):
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as file:
            yield file
    else:
        with _replacing(os.path.realpath(path), outdates) as draft:
            yield draft


@contextmanager
def _replacing(target: str, outdates: AnyPath | None) -> Iterator[IO[bytes]]:
    folder, name = os.path.split(target)
    os.makedirs(folder, exist_ok=True)
    # The name is fixed, so a rerun takes over the draft that a killed run left, and none pile up.
    draft = os.path.join(folder, f".{name}.partial")
    with open(_claim(draft, target), "wb") as file:
        try:
            file.truncate(0)
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode) | stat.S_IWUSR)
            yield file
            settle(file)
            if outdates is not None and os.path.isfile(outdates):
                os.unlink(os.path.realpath(outdates))
            os.replace(draft, target)
        except BaseException:
            with suppress(FileNotFoundError):
                os.unlink(draft)
            raise


def _claim(draft: str, target: str) -> int:
    """Open and lock the draft."""
    while True:
        try:
            descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_NOFOLLOW, 0o666)
        except OSError as error:
            error.filename = target
            raise
        if not lock(descriptor, wait=False):
            os.close(descriptor)
            raise InputError(f"{target} is already being written; wait for that command, or choose another name")
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), os.stat(draft)):
                return descriptor
        os.close(descriptor)  # its last holder renamed it just now
