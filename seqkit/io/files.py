"""Opening files: `-` is the standard stream, gzip is transparent, and an output appears whole or not at all."""

import os
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader
from typing import IO, cast

from seqkit.errors import InputError
from seqkit.io import guard
from seqkit.native.locks import lock

AnyPath = str | os.PathLike[str]

_BUFFER = 1 << 18  # bytes: several matrices to each system call


def display_name(path: AnyPath) -> str:
    return "standard input" if path == "-" else os.fspath(path)


@contextmanager
def open_input(path: AnyPath) -> Iterator[IO[bytes]]:
    """Open a file or `-` for reading bytes, through gzip if its content is that."""
    guard.take_input(path)
    with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
        guard.note_input(file)
        with _unpacked(file, path) as content:
            yield content


def first_bytes(path: AnyPath, count: int = 64) -> bytes:
    """How a file begins, to tell its kind. Nothing for what is absent, or is a stream that can be read only once."""
    if path == "-" or not os.path.isfile(path):
        return b""
    with open(path, "rb") as file, _unpacked(file, path) as content:
        return content.read(count)


@contextmanager
def _unpacked(file: BufferedReader, path: AnyPath) -> Iterator[IO[bytes]]:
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
    guard.check_output(path)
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


@contextmanager
def output_folder(folder: AnyPath) -> Iterator[Callable[[str, str], IO[bytes]]]:
    """Gives a function that opens the file for a key and an extension.

    The files move into the folder when the block ends without an error. Others that are there stay.
    """
    from tempfile import TemporaryDirectory

    def create(key: str, extension: str) -> IO[bytes]:
        if os.sep in key or key.startswith("."):
            raise InputError(f"the key '{key}' cannot name a file, with a slash or a leading full stop; rename it")
        return open(os.path.join(drafts, key + extension), "xb")  # some file systems ignore case

    guard.check_folder(folder)
    os.makedirs(folder, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder) as drafts:
        yield create
        for name in os.listdir(drafts):
            os.replace(os.path.join(drafts, name), os.path.join(folder, name))


def draft_of(path: AnyPath) -> str:
    """Where an output lies until it is whole. The name is fixed, so a rerun takes over what a killed run left."""
    folder, name = os.path.split(os.path.realpath(path))
    return os.path.join(folder, f".{name}.partial")


def settle(file: IO[bytes]) -> None:
    """Bring out any error in what was written so far, and leave the file open and locked."""
    file.flush()
    os.close(os.dup(file.fileno()))  # NFS reports a full disk on close


@contextmanager
def _open_plain(path: AnyPath, outdates: AnyPath | None) -> Iterator[IO[bytes]]:
    if path in ("-", "/dev/stdout"):
        guard.take_stdout()
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as file:
            yield file
    else:
        with _replacing(path, outdates) as draft:
            yield draft


@contextmanager
def _replacing(path: AnyPath, outdates: AnyPath | None) -> Iterator[IO[bytes]]:
    target, draft = os.path.realpath(path), draft_of(path)
    os.makedirs(os.path.dirname(target), exist_ok=True)
    with open(_claim(draft, target), "wb", buffering=_BUFFER) as file:
        try:
            file.truncate(0)
            with suppress(FileNotFoundError):
                os.chmod(draft, stat.S_IMODE(os.stat(target).st_mode) | stat.S_IWUSR)
            yield file
            settle(file)
            guard.check_replacement(path, draft)
            if outdates is not None and os.path.isfile(outdates):
                guard.check_output(outdates)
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
            raise InputError(
                f"{target} is already being written, by this command or another; choose another name, or wait"
            )
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), os.stat(draft)):
                return descriptor
        os.close(descriptor)  # its last holder renamed it just now
