"""The features of a data directory: Kaldi's files, and `features.json`, which says how and from what they were made.

feats.scp is removed before any other of these files is replaced, and it comes back last. So wherever it exists, the
rest belong to it.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from typing import IO, Any, NamedTuple

import numpy as np

from seqkit.corpus.datadir import DataDir, anchored, write_tables
from seqkit.errors import InputError, log
from seqkit.features.cmvn import cmvn_stats
from seqkit.frontend.audio_digest import audio_files, replaced_file, sampled_digest
from seqkit.frontend.source import FeatureSource
from seqkit.frontend.tandem_source import restore_any_source
from seqkit.io.files import AnyPath, draft_of, open_output, settle
from seqkit.io.models import read_model, write_model
from seqkit.io.objects import encode_object
from seqkit.io.tables import load_matrix, read_matrices, read_scp
from seqkit.io.text import read_lines

RECORD = "features.json"
NETWORK = "features.net"  # beside tandem features, the network that made them
_NETWORK_KIND, _VERSION = "tandem network", 1


class Stored(NamedTuple):
    values: dict[str, str]  # for `load_matrix`, by key
    source: FeatureSource | None = None  # None, like the rest, where another program made them
    frames: dict[str, int] | None = None
    cmvn: dict[str, np.ndarray] | None = None  # by speaker; None too where the speakers have changed since


class ArchiveWriter:
    """Writes matrices, and keeps the scp value of each."""

    def __init__(self, file: IO[bytes], path: str) -> None:
        self.values: dict[str, str] = {}
        self._file, self._path, self._position = file, path, 0

    def add(self, key: str, matrix: np.ndarray) -> None:
        label, (head, body) = f"{key} ".encode(), encode_object(matrix, False)
        self.values[key] = f"{self._path}:{self._position + len(label)}"
        self._position += self._file.write(label + head) + self._file.write(body)


def has_features(folder: AnyPath) -> bool:
    return os.path.exists(os.path.join(folder, "feats.scp"))


def is_copy(folder: AnyPath) -> bool:
    """Whether `write_features` took the folder's tables from another directory, so that they are no originals."""
    try:
        return _record(folder)["copied"] is True
    except (InputError, OSError, ValueError, KeyError, TypeError):
        return False


def _record(folder: AnyPath) -> Any:
    return json.loads("".join(line for _, line in read_lines(os.path.join(folder, RECORD))))


def write_features(
    folder: AnyPath, data: DataDir, source: FeatureSource, matrices: Iterable[tuple[str, np.ndarray]], *, in_place: bool
) -> None:
    """Make `folder` a data directory of the utterances in `matrices`, which come sorted by key.

    With `in_place`, the tables that the folder has stay as they are. If `matrices` raises, nothing changes.
    """
    folder = anchored(os.fspath(folder))
    if "\n" in folder or "\r" in folder:
        raise InputError(f"an scp file cannot name {folder!r}; choose a folder without a line break")

    def path(name: str) -> str:
        return os.path.join(folder, name)

    with open_output(path("feats.scp")) as index, ExitStack() as drafts:  # its lock keeps a second run out
        files = {
            name: drafts.enter_context(open_output(path(name)))
            for name in (RECORD, "utt2num_frames", "cmvn.scp", "cmvn.ark", "feats.ark")
        }
        feats, cmvn = (ArchiveWriter(files[name], path(name)) for name in ("feats.ark", "cmvn.ark"))
        frames: dict[str, int] = {}
        stats: dict[str, np.ndarray] = {}
        for key, matrix in matrices:
            feats.add(key, matrix)
            frames[key] = len(matrix)
            stats[data.speaker[key]] = cmvn_stats(matrix, stats.get(data.speaker[key]))
        for speaker in sorted(stats):
            cmvn.add(speaker, stats[speaker])
        for file, table in ((index, feats.values), (files["cmvn.scp"], cmvn.values), (files["utt2num_frames"], frames)):
            file.write(os.fsencode("".join(f"{key} {value}\n" for key, value in table.items())))
            settle(file)
        settle(files["feats.ark"])
        settle(files["cmvn.ark"])

        tables = (data if in_place or len(frames) == len(data.keys) else data.subset(frames)).tables()
        write_tables(
            folder, {name: table for name, table in tables.items() if not (in_place and os.path.exists(path(name)))}
        )
        digests = {
            "audio": _audio_digest(folder),
            "speakers": _speaker_digest(data, frames),
            "index": _digest(f"{key} {value}" for key, value in feats.values.items()),
            "recordings": sampled_digest(audio_files(folder)),
            "archive": sampled_digest([draft_of(path("feats.ark"))]),
        }
        record = {"version": _VERSION, "source": source.store(), "copied": not in_place, "digests": digests}
        files[RECORD].write(f"{json.dumps(record, indent=2)}\n".encode())
        settle(files[RECORD])
        with suppress(FileNotFoundError):
            os.unlink(os.path.realpath(path("feats.scp")))
        if arrays := source.arrays():
            write_model(path(NETWORK), _NETWORK_KIND, _VERSION, source.store(), arrays)


def read_features(data: DataDir) -> Stored:
    """What the directory holds. Raises `InputError` if its audio has changed since the features were made."""
    folder = data.folder
    index, record_path = os.path.join(folder, "feats.scp"), os.path.join(folder, RECORD)
    again = f"compute them again with `seqkit data features {folder} {folder}` and the options they need"
    lines = [line for _, line in read_lines(index)]
    if not os.path.exists(record_path) or not any("/feats.ark:" in line for line in lines):
        return Stored({key: entry.value for key, entry in read_scp(index).items()})
    try:
        record = _record(folder)
        if record["version"] != _VERSION:
            raise InputError(f"{record_path} is from another release of seqkit; {again}")
        arrays = read_model(os.path.join(folder, NETWORK), _NETWORK_KIND).arrays if "tandem" in record["source"] else {}
        source = restore_any_source(record["source"], arrays)
        audio, speakers, listed = (record["digests"][name] for name in ("audio", "speakers", "index"))
        counts = (line.split() for _, line in read_lines(os.path.join(folder, "utt2num_frames")))
        frames = {key: int(count) for key, count in counts}
    except (ValueError, KeyError, TypeError, FileNotFoundError) as error:
        raise InputError(f"{folder}: {RECORD} or utt2num_frames is damaged ({error}); {again}") from None
    if audio != _audio_digest(folder):
        raise InputError(f"{folder}: the features are older than wav.scp or segments, which have changed; {again}")
    # The folder's own archive, even after a move or a copy: the one that feats.scp names may have been rewritten.
    archive = os.path.abspath(os.path.join(folder, "feats.ark"))
    values = {line.partition(" ")[0]: f"{archive}:{line.rpartition(':')[2]}" for line in lines}
    if listed != _digest(lines) or frames.keys() != values.keys():
        raise InputError(f"{folder}: feats.scp or utt2num_frames was changed after the features were made; {again}")
    made = os.path.getmtime(record_path)
    if changed := replaced_file(folder, record["digests"].get("recordings"), made):
        raise InputError(f"{folder}: the features are older than their audio, such as {changed}; {again}")
    if record["digests"].get("archive") not in (None, sampled_digest([archive])):
        raise InputError(f"{archive} is missing, or was changed after the features were made; {again}")
    statistics = os.path.join(folder, "cmvn.ark")
    current = os.path.exists(statistics) and speakers == _speaker_digest(data, values)
    return Stored(values, source, frames, dict(read_matrices(statistics, dtype=np.float64)) if current else None)


def write_with_features(outputs: Mapping[str, DataDir], sources: Sequence[DataDir]) -> None:
    """Write directories that were cut or joined from `sources`, each with its own copy of their features, if any."""
    stored = [read_features(data) for data in sources if has_features(data.folder)]
    values = {key: value for part in stored for key, value in part.values.items()}
    kinds = [part.source or FeatureSource(_first_dim(part.values)) for part in stored]
    alike = len(stored) == len(sources) and not any(a.difference(b) for a in kinds for b in kinds)
    if stored and not alike:
        if not all(data.recordings for data in outputs.values()):
            raise InputError("the directories' features differ, and there is no wav.scp to compute them again from")
        log.warning("left out the features, which not all the inputs have alike; run `seqkit data features`")
    for folder, data in outputs.items():
        if alike and any(key in values for key in data.keys):
            write_features(folder, data, kinds[0], _copies(data, values, kinds[0].dim), in_place=False)
        else:
            stale = dict.fromkeys(("feats.scp", "cmvn.scp", "utt2num_frames"))
            write_tables(folder, {**data.tables(), **stale})


def _first_dim(values: Mapping[str, str]) -> int:
    return next((matrix.shape[1] for matrix in map(load_matrix, values.values()) if matrix.size), 0)


def _copies(data: DataDir, values: Mapping[str, str], dim: int) -> Iterator[tuple[str, np.ndarray]]:
    for key in data.keys:
        if key not in values or not (matrix := load_matrix(values[key])).size:
            log.warning("skipped '%s': it has no features", key)
        elif matrix.shape[1] != dim:
            raise InputError(f"{values[key]}: '{key}' has {matrix.shape[1]} dimensions, and earlier utterances {dim}")
        else:
            yield key, matrix


def _audio_digest(folder: str) -> str:
    paths = [os.path.join(folder, name) for name in ("wav.scp", "segments")]
    return _digest(line for path in paths if os.path.exists(path) for _, line in read_lines(path))


def _speaker_digest(data: DataDir, keys: Iterable[str]) -> str:
    return _digest(f"{key} {data.speaker.get(key)}" for key in keys)


def _digest(lines: Iterable[str]) -> str:
    """Sorting a table, or saving it with other line ends, does not change this."""
    return hashlib.sha256("\n".join(sorted(lines)).encode(errors="surrogateescape")).hexdigest()
