"""Every form of table as a run of entries, each loaded on demand and checked to be what the caller wants."""

import io
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import IO, Any, NamedTuple

import numpy as np

from seqkit.errors import InputError, Tally, UtteranceError, log
from seqkit.io import htk
from seqkit.io.archives import key_of_file, open_npz, read_npy, read_whole, scan_archive
from seqkit.io.audio import EXTENSIONS, Recording, Wave
from seqkit.io.compression import Compressed
from seqkit.io.cursor import Cursor, damaged
from seqkit.io.files import display_name, open_input
from seqkit.io.guard import note_input
from seqkit.io.objects import KINDS, Kind, Posterior, kind_of, read_object
from seqkit.io.pipes import command_output, read_pipe
from seqkit.io.scp import duplicate, locate, parse_scp, read_scp, select
from seqkit.io.specifiers import Source, parse_source
from seqkit.io.text import decode_lines

_ADVICE = {
    ("audio", "matrix"): "compute features first, for example with `seqkit feats mfcc`",
    ("tokens", "matrix"): "if this file lists paths, write scp: before its name",
    ("tokens", "audio"): "if this file lists paths, write scp: before its name",
}


class TableEntry(NamedTuple):
    """An entry's methods are safe to call from any thread, so a pool can share the reading."""

    key: str
    where: str
    fetch: Callable[[], Any]  # gives the object as it is stored
    permissive: bool = False

    def load(self, convert: Callable[[Any], Any]) -> Any:
        """`convert` of the stored object. Failure is an `UtteranceError` under Kaldi's `p` option, else it stops."""
        try:
            return convert(self.fetch())
        except InputError as error:
            if self.permissive:
                raise UtteranceError(f"{self.where}: {error}") from None
            raise InputError(f"{self.where}: '{self.key}': {str(error).removeprefix(self.where + ': ')}") from None

    def read(self, channel: int | None = None) -> Wave:
        """One channel of an entry that is audio."""
        return self.load(lambda item: checked(item, "audio").read(channel))


def table_entries(source: Source, kind: Kind | None = None, double: bool = False) -> Iterator[TableEntry]:
    """The entries in their order. `kind` and `double` say how to take text, as in `read_object`."""
    if source.form == "ark":
        with open_source(source) as stream:
            for key, where, _, item in scan_source(stream, source, kind, double):
                yield TableEntry(key, where, partial(_same, item), source.permissive)
            while stream.read(2**16):  # so that a command is not cut off
                pass
    elif source.form == "scp":
        if source.command:
            with read_pipe(source.path) as stream:
                script = parse_scp(decode_lines(stream, source_name(source)), source_name(source))
        else:
            script = read_scp(source.path)
        if not script:
            log.warning("%s is empty", source_name(source))
        for key, (value, where) in script.items():
            yield TableEntry(key, where, partial(load_value, value, kind, double), source.permissive)
    elif source.form == "npz":
        bundle, seen = open_npz(source.path), set()  # closes itself when the last entry is dropped
        for member in bundle.namelist():
            if member in seen:
                raise duplicate(member, source.path, source.path)
            seen.add(member)
            yield TableEntry(member.removesuffix(".npy"), source.path, partial(read_npy, bundle, member))
    elif source.form == "audio":
        yield TableEntry(key_of_file(source.path), source.path, partial(Recording, source.path))
    else:
        yield from _folder_entries(source.path, kind)


def _folder_entries(folder: str, kind: Kind | None) -> Iterator[TableEntry]:
    """HTK's users keep features beside their audio, so the kind that is wanted chooses, and otherwise audio."""
    if kind == "matrix" or (kind is None and not find_files(folder, EXTENSIONS)):
        paths = find_files(folder, htk.EXTENSIONS)
        yield from (TableEntry(key, path, partial(_load_file, path)) for key, path in paths.items())
        if paths:
            return
    yield from (TableEntry(key, path, partial(Recording, path)) for key, path in find_audio(folder).items())


def _load_file(path: str) -> Any:
    with open_input(path) as file:
        return htk.decode_htk(file.read())


def chosen_entries(
    spec: str, kind: Kind | None, include: list[str] | None, exclude: Iterable[str], first: int | None, tally: Tally
) -> Generator[TableEntry, None, None]:
    """The `first` entries that are included and not excluded. `tally` skips the included keys that are absent."""
    dropped = set(exclude)
    missing = dict.fromkeys(key for key in include or () if key not in dropped)
    count, last = 0, None
    for entry in table_entries(parse_source(spec, kind), kind):
        last = entry.key
        if entry.key in missing or (include is None and entry.key not in dropped):
            missing.pop(entry.key, None)
            yield entry
            if (count := count + 1) == first:
                return
    if last and not count:
        sample = f", and the list such as '{include[0]}'" if include else ""
        raise InputError(f"no entry was chosen: {spec} has keys such as '{last}'{sample}")
    for key in missing:
        tally.skip(key, f"it is not in {spec}")


def _same(item: Any) -> Any:
    return item


def source_name(source: Source) -> str:
    return f"`{source.path}`" if source.command else display_name(source.path)


def open_source(source: Source) -> AbstractContextManager[IO[bytes]]:
    return read_pipe(source.path) if source.command else open_input(source.path)


def scan_source(stream: IO[bytes], source: Source, kind: Kind | None, double: bool) -> Iterator[Any]:
    """`scan_archive`, except that under Kaldi's `p` option damage ends the archive."""
    try:
        yield from scan_archive(stream, source_name(source), kind, double)
    except InputError as error:
        if not source.permissive:
            raise
        log.warning("left out the rest of the archive: %s", error)


def find_audio(folder: str) -> dict[str, str]:
    """`find_files` for audio, of which there must be some."""
    if not (paths := find_files(folder, EXTENSIONS)):
        raise InputError(f"{folder} holds no audio files (.wav, .flac, .sph and the like), nor a wav.scp or feats.scp")
    return paths


def find_files(folder: str, extensions: tuple[str, ...]) -> dict[str, str]:
    """The files in and below a folder, by key, sorted."""
    paths: dict[str, str] = {}
    for path in walk_files(folder, extensions):
        if paths.setdefault(key := key_of_file(path), path) != path:
            raise duplicate(key, paths[key], path)
    return dict(sorted(paths.items()))  # the order of code points is that of UTF-8's bytes


def walk_files(folder: str, extensions: tuple[str, ...]) -> Iterator[str]:
    """The paths of such files in and below a folder. Hidden files and folders are passed over."""

    def fail(error: OSError) -> None:
        raise error

    visited = {os.path.realpath(folder)}
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        below = {os.path.realpath(os.path.join(parent, name)): name for name in sorted(folders) if name[0] != "."}
        folders[:] = [name for real, name in below.items() if real not in visited]
        visited.update(below)
        for name in sorted(names):
            if name[0] != "." and name.lower().endswith(extensions):
                yield os.path.join(parent, name)


def load_value(value: str, kind: Kind | None = None, double: bool = False) -> Any:
    """The stored object that an scp value names."""
    source, offset, part = locate(value)
    if offset is None and (kind == "audio" or source.lower().endswith(EXTENSIONS)):
        return Recording.at(value)
    try:
        if offset is not None:
            with open(source, "rb", buffering=0) as file:
                note_input(file)
                file.seek(offset)
                if not (cursor := Cursor(file, offset)).peek(1):
                    raise damaged("the file ends before this offset")
                item = read_object(cursor, kind, double)
        elif source.endswith("|"):
            item = read_whole(Cursor(io.BytesIO(command_output(source))), "its output", kind, double)
            item = item._replace(piped=True) if isinstance(item, Recording) else item
        else:
            with open_input(source) as stream:
                item = read_whole(Cursor(stream), source, kind, double)
        if part:
            item = item.expand() if isinstance(item, Compressed) else item
            if not isinstance(item, np.ndarray):
                raise InputError(f"a range cannot cut {KINDS[kind_of(item)]}")
            item = select(item, part)
    except OSError as error:
        raise InputError(f"{source}: {error.strerror or error}") from None
    except InputError as error:
        stale = "" if offset is None else ". If the archive was written anew, its scp file must be too"
        raise InputError(f"{value}: {str(error).rstrip('.')}{stale}" if not source.endswith("|") else error) from None
    return item


def checked(item: Any, kind: Kind | None = None, dtype: Any = None) -> Any:
    """A stored object, refused if it is of another `kind` or not finite. Given a `dtype`, it is expanded to that."""
    found = kind_of(item)
    if kind not in (None, found):
        if kind == "posterior" and found == "integers" and not item.any():
            return Posterior([] for _ in item)  # in binary, frames without pairs look like zeros
        advice = _ADVICE.get((found, str(kind)), "check the order of the arguments")
        raise InputError(f"found {KINDS[found]} where {KINDS[str(kind)]} is needed; {advice}")
    if isinstance(item, Compressed):
        return item if dtype is None else item.expand().astype(dtype, copy=False)  # finite, as its header is
    if found in ("matrix", "vector"):
        item = np.asarray(item)  # without an HTK file's header
        if dtype is not None and item.dtype != dtype:
            with np.errstate(over="ignore", invalid="ignore"):
                item = item.astype(dtype)
        if not np.isfinite(item).all():
            at = np.argwhere(~np.isfinite(item))[0]
            place = "frame {}, column {}".format(*at) if item.ndim == 2 else f"element {at[0]}"
            what = "NaN" if np.isnan(item[tuple(at)]) else "infinite"
            raise InputError(f"{place} (counted from 0) is {what}; check the program that computed it")
    elif found == "posterior":
        for frame, pairs in enumerate(item):
            if not all(abs(weight) < 3.4e38 for _, weight in pairs):
                raise InputError(f"frame {frame} (counted from 0) has a weight that is NaN or infinite")
    return item
