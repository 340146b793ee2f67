"""Writing tables, whole or not at all."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from typing import IO, Any

import numpy as np

from seqkit.errors import InputError, log
from seqkit.io import compression, mlf
from seqkit.io.archives import FAILED, write_npy
from seqkit.io.audio import Recording, Wave
from seqkit.io.files import AnyPath, first_bytes, open_output, settle
from seqkit.io.guard import is_audio, is_stream
from seqkit.io.objects import BINARY, KINDS, Posterior, encode_object, kind_of
from seqkit.io.pipes import write_pipe
from seqkit.io.scp import homes_of, locate, parse_scp
from seqkit.io.specifiers import Target, parse_target
from seqkit.io.text import decode_lines, read_lines

_KEY = re.compile(r"[^\s\0-\x1f\ud800-\udfff]+")

Put = Callable[[str, Any], None]


class TableWriter:
    """Takes `out[key] = item`: a matrix, a vector of floats or integers, words, a `Posterior` or a `Wave`.

    float64 is stored as Kaldi's double, and other floats as float32.
    """

    def __init__(self, put: Put, compress: int) -> None:
        self._put = put
        self._compress = compress
        self._keys: set[str] = set()

    def __len__(self) -> int:
        return len(self._keys)

    def __setitem__(self, key: str, item: Any) -> None:
        if not _KEY.fullmatch(key):
            raise InputError(f"{key!r} cannot be a key, which must be UTF-8 text without white space; rename it")
        if key in self._keys:
            raise InputError(f"the key '{key}' comes twice; a table holds each key once")
        if isinstance(item, str):
            item = item.split()
        elif not isinstance(item, np.ndarray | compression.Compressed | Recording | Wave | Posterior):
            item = list(item) if all(isinstance(word, str) for word in item) else np.asarray(item)
        try:
            if isinstance(item, np.ndarray):
                if item.ndim not in (1, 2) or item.dtype.kind not in "fiub":
                    raise InputError(f"an array of {item.dtype} with shape {item.shape} is no matrix or vector")
                if self._compress and item.ndim == 2 and item.size:
                    item = compression.compress(item, self._compress)
            self._put(key, item)
        except InputError as error:
            raise InputError(f"cannot write '{key}': {error}") from None
        self._keys.add(key)


@contextmanager
def write_table(spec: AnyPath, *, compress: int = 0, text: bool = False, flush: bool = False) -> Iterator[TableWriter]:
    """Open a table for writing. Files appear when the block ends without an error; until then the earlier ones stand.

    `compress` is Kaldi's compression method for matrices, 1 to 7, or 0 for none. `text` and `flush` are the
    specifier's `t` and `f`.
    """
    target = parse_target(spec)
    target = target._replace(text=text or target.text, flush=flush or target.flush)
    if compress and (target.text or target.form == "npz"):
        raise InputError(f"only a binary archive can be compressed, and '{spec}' is not one")
    with {"ark": _archive, "scp": _listed_files, "npz": _npz, "mlf": _mlf}[target.form](target) as put:
        yield TableWriter(put, int(compress))


def save_matrix(path: AnyPath, matrix: np.ndarray, *, text: bool = False) -> None:
    """Write a file of one matrix, such as Kaldi's `final.mat`. A name in .txt gets text, as for a table."""
    with open_output(path) as file:
        file.writelines(encode_object(np.asarray(matrix), text or os.fspath(path).endswith((".txt", ".txt.gz"))))


def _open(path: str, command: bool, outdates: str | None = None) -> AbstractContextManager[IO[bytes]]:
    return write_pipe(path) if command and path.startswith("|") else open_output(path, outdates=outdates)


def _is_stream(path: str, command: bool) -> bool:
    return is_stream(path) or (command and path.startswith("|"))


@contextmanager
def _archive(target: Target) -> Iterator[Put]:
    streamed = _is_stream(target.path, target.command)
    if target.script:
        _check_pair(target, target.script, streamed)
    elif not streamed and (earlier := _own_index(target.path)):
        log.info("%s points into %s, so it is written anew too", earlier, target.path)
        target = target._replace(path=os.path.abspath(target.path), script=earlier)
    position, binary, worded = 0, False, False
    lines: list[bytes] = []

    def put(key: str, item: Any) -> None:
        nonlocal position, binary, worded
        head, body = encode_object(item, target.text)
        binary, worded = binary or head[:2] == BINARY or kind_of(item) == "audio", worded or kind_of(item) == "tokens"
        if binary and worded:
            raise InputError("the table mixes words with numbers; if all of it is words, pass --kind tokens")
        wordless = kind_of(item) == "tokens" and not item and not target.script  # its line is just the key
        label = key.encode() + (b"" if wordless else b" ")
        archive.write(label + head)
        archive.write(body)
        if target.flush:
            archive.flush()
        if target.script:
            lines.append(b"%b%b:%d\n" % (label, os.fsencode(target.path), position + len(label)))
            position += len(label) + len(head) + len(body)

    # Both drafts are complete, then the old index goes, then the archive and the new index take their names.
    # Killed at any point, we leave an index with its own archive or none.
    with ExitStack() as stack:
        index = stack.enter_context(_open(target.script, target.command)) if target.script else None
        in_file = target.script and not _is_stream(target.script, target.command)
        with _open(target.path, target.command, target.script if in_file else None) as archive:
            try:
                yield put
            except BaseException:
                if streamed and binary:
                    with suppress(OSError):
                        archive.write(FAILED)
                        archive.flush()
                raise
            if index and in_file:
                index.writelines(lines)
                settle(index)
        if index and not in_file:  # its reader may open the archive at once
            index.writelines(lines)


def _check_pair(target: Target, index: str, streamed: bool) -> None:
    if streamed or target.path.endswith(".gz") or re.search(r"^\s|[\r\n]", target.path):
        raise InputError(f"an scp file cannot point into '{target.path}'; write the archive to a plain file")
    if os.path.realpath(index) == os.path.realpath(target.path):
        raise InputError(f"the archive and its index are both '{index}'; give them different names")
    if not target.command and os.path.exists(target.path) and not _indexes(index, target.path):
        raise InputError(
            f"writing {index} would also replace {target.path}, which does not belong to it. "
            f"Choose another name, or name both: ark,scp:{target.path},{index}"
        )


def _indexes(index: str, archive: str) -> bool:
    """Whether the first line of an scp file points into an archive of this name."""
    if not os.path.isfile(index):
        return False
    for _, line in decode_lines(first_bytes(index, 8192).split(b"\n"), index):
        return os.path.basename(locate(line.split(None, 1)[-1]).source) == os.path.basename(archive)
    return os.path.getsize(archive) == 0


def _own_index(archive: str) -> str | None:
    """X.scp, if it lies beside X.ark and all of it points there. Left as it is, it would point at other entries."""
    index = archive.removesuffix(".ark") + ".scp"
    if not (archive.endswith(".ark") and os.path.isfile(archive) and os.path.isfile(index)):
        return None
    with suppress(InputError, OSError):
        lines = decode_lines(first_bytes(index, -1).split(b"\n"), index)
        sources = {locate(entry.value).source for entry in parse_scp(lines, index, homes_of(index)).values()}
        if sources and all(os.path.samefile(source, archive) for source in sources):
            return index
    return None


@contextmanager
def _listed_files(target: Target) -> Iterator[Put]:
    """Kaldi's `scp:` output: an existing script names a file or `| command` for each key."""
    if not os.path.exists(target.path) and target.path != "-":
        raise InputError(
            f"as an output, scp:{target.path} must exist and name a file for each key. "
            f"To write an archive and its index, use ark,scp:X.ark,{target.path}"
        )
    script = parse_scp(read_lines(target.path), target.path)

    def put(key: str, item: Any) -> None:
        if key not in script:
            if target.permissive:
                return
            raise InputError(f"{target.path} names no file for it; add a line, or pass such keys over with scp,p:")
        value, where = script[key]
        if value.endswith("|") or locate(value) != (value, None, "") or (kind_of(item) != "audio" and is_audio(value)):
            raise InputError(f"{where}: '{value}' is an input; to write an archive and its index, use ark,scp:X,Y")
        with _open(value, True) as file:
            file.writelines(encode_object(item, target.text))

    yield put


@contextmanager
def _npz(target: Target) -> Iterator[Put]:
    import zipfile

    with open_output(target.path) as file, zipfile.ZipFile(file, "w") as bundle:
        yield lambda key, item: write_npy(
            bundle, key, item.expand() if isinstance(item, compression.Compressed) else item
        )


@contextmanager
def _mlf(target: Target) -> Iterator[Put]:
    def put(key: str, item: Any) -> None:
        if (kind := kind_of(item)) not in ("tokens", "integers"):
            raise InputError(f"an MLF holds words, and this is {KINDS[kind]}; write to an archive")
        file.write(mlf.mlf_entry(key, (mlf.Label((str(word),)) for word in item)).encode())

    with open_output(target.path) as file:
        file.write(f"{mlf.HEADER}\n".encode())
        yield put
