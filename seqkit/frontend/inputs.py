"""Whatever a user gives as INPUT, as features that fit a model, with speakers and their CMVN statistics."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from seqkit.corpus.datadir import DataDir, is_data_dir, read_data_dir
from seqkit.errors import InputError, Tally, UtteranceError, log
from seqkit.features.cmvn import cmvn_stats
from seqkit.features.options import options_of
from seqkit.frontend.chain import FrontEnd
from seqkit.frontend.extraction import Audio, Extraction, at_rate, corpus_rate, extract
from seqkit.frontend.source import FeatureSource
from seqkit.frontend.store import ArchiveWriter, has_features, read_features
from seqkit.frontend.tandem_source import TandemSource
from seqkit.frontend.warped_source import MappedSource, warp_model_of
from seqkit.frontend.warping import Voices
from seqkit.io.entries import TableEntry, checked, load_value, table_entries
from seqkit.io.files import AnyPath
from seqkit.io.objects import kind_of
from seqkit.io.specifiers import parse_source
from seqkit.io.tables import load_matrix
from seqkit.native.threads import ordered_map

Matrices = Iterable[tuple[str, np.ndarray]]


@dataclass(frozen=True, eq=False)
class FeatureSet:
    """Utterances by number, sorted by speaker and then key. Their frames stay on disk until they are asked for."""

    source: FeatureSource
    keys: list[str]
    speakers: list[str]
    speaker: np.ndarray  # (utterances,) int32, into `speakers`
    frames: np.ndarray  # (utterances,) int64
    cmvn: np.ndarray  # (speakers, 2, source.dim + 1)
    values: list[str]  # where each utterance is stored, as in an scp file

    def raw(self, i: int) -> np.ndarray:
        """(frames, source.dim) float32. Any thread may call it."""
        matrix = load_matrix(self.values[i])
        if matrix.shape != (self.frames[i], self.source.dim):
            raise InputError(f"{self.values[i]} no longer holds the features of '{self.keys[i]}'; compute them again")
        return matrix

    def prepared(self, i: int, front_end: FrontEnd) -> np.ndarray:
        """What a model with this front end sees, (frames, front_end.dim)."""
        return front_end.apply(self.raw(i), self.cmvn[self.speaker[i]])

    def subset(self, indices: Sequence[int] | np.ndarray) -> "FeatureSet":
        """Some of the utterances. Speakers keep their numbers, and the statistics of all their speech."""
        chosen = np.asarray(indices, np.int64)
        keys, values = ([column[i] for i in chosen.tolist()] for column in (self.keys, self.values))
        return replace(self, keys=keys, values=values, speaker=self.speaker[chosen], frames=self.frames[chosen])


@contextmanager
def open_features(
    input: AnyPath,
    source: FeatureSource | None,
    tally: Tally,
    *,
    scratch: AnyPath | None = None,
    channel: int | None = None,
    allow_upsample: bool = False,
) -> Iterator[FeatureSet]:
    """The features of a data directory, of audio or of a table of matrices, refused unless they fit `source`.

    Those that are not yet stored go into a temporary archive in the folder `scratch`; with no `source` they are default
    MFCCs. Unusable utterances go to `tally.skip`, and counting the others as done is left to the caller.
    """
    name = os.fspath(input)
    data = read_data_dir(name, max_skipped=tally.max_skipped) if is_data_dir(name) else None
    if isinstance(source, TandemSource) and not (data and _holds(data, source)):
        with (
            open_features(
                name, source.base, tally, scratch=scratch, channel=channel, allow_upsample=allow_upsample
            ) as base,
            widened(base, source, scratch) as features,
        ):
            yield features
        return
    vtln = warp_model_of(source)
    if data and has_features(name) and not (vtln and vtln != warp_model_of(read_features(data).source)):
        yield _stored(data, source, tally)
        return
    entries: Iterable[Audio]
    entries, is_audio = (data.audio_entries(), True) if data else _table(name)
    if not is_audio:
        if vtln:
            raise InputError(
                f"{name} holds features, but the model warps each speaker's audio. Give the audio, or a data "
                "directory from `seqkit transform vtln --like MODEL`."
            )
        if source and source.options:
            log.warning(
                "a table does not say how its features were made, so only their width is checked. They must be the "
                "%s features that `seqkit info` shows for the model; audio or a data directory is safer",
                source.kind,
            )
        matrices = _loaded(entries, tally)  # type: ignore[arg-type]
    elif source and not source.options:
        raise InputError(
            f"{name} is audio, but the model was trained on features from another program, which seqkit cannot "
            "repeat. Compute them with that program, and give their data directory or table."
        )
    else:
        if not (options := source and source.options):
            entries = list(entries)
            source = FeatureSource.of(options := at_rate(options_of("mfcc", for_models=True), corpus_rate(entries)))
        _check_warped(name, None, source)
        warps = None
        if vtln:
            voices = Voices(entries := list(entries), data.speaker if data else None, channel, allow_upsample)
            warps = voices.by_utterance(voices.warps(vtln))
        matrices = extract(entries, Extraction(options, channel, allow_upsample, warps), tally)
    with _spooled(name, matrices, data.speaker if data else None, source, tally, scratch) as features:
        yield features


@contextmanager
def widened(features: FeatureSet, source: FeatureSource, scratch: AnyPath | None = None) -> Iterator[FeatureSet]:
    """`features` with whatever tandem streams `source` has beyond theirs, in a temporary archive in `scratch`."""
    if not isinstance(source, TandemSource) or not features.source.difference(source):
        yield features
        return
    speakers = {key: features.speakers[speaker] for key, speaker in zip(features.keys, features.speaker, strict=True)}
    with (
        widened(features, source.base, scratch) as base,
        _spooled("the network's output", tandem_matrices(base, source), speakers, source, Tally(), scratch) as wide,
    ):
        yield wide


def tandem_matrices(base: FeatureSet, source: TandemSource) -> Matrices:
    """The features of `source`, sorted by key, from those that its network reads."""

    def compute(i: int) -> tuple[str, np.ndarray]:
        return base.keys[i], source.apply(base.raw(i), base.cmvn[base.speaker[i]])

    return ordered_map(compute, sorted(range(len(base.keys)), key=base.keys.__getitem__))


def _holds(data: DataDir, source: TandemSource) -> bool:
    stored = read_features(data).source if has_features(data.folder) else None
    return stored is not None and not stored.difference(source)


@contextmanager
def _spooled(
    name: str,
    matrices: Matrices,
    speakers: Mapping[str, str] | None,
    source: FeatureSource | None,
    tally: Tally,
    scratch: AnyPath | None,
) -> Iterator[FeatureSet]:
    import tempfile

    if scratch:
        os.makedirs(scratch, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=scratch, prefix=".features-", suffix=".ark") as file:
        archive = ArchiveWriter(file, os.path.abspath(file.name))
        features = _gathered(name, _saved(matrices, archive), archive.values, speakers, source, tally)
        file.flush()
        yield features


def _stored(data: DataDir, wanted: FeatureSource | None, tally: Tally) -> FeatureSet:
    values, source, frames, cmvn = read_features(data)
    index = os.path.join(data.folder, "feats.scp")
    if wanted and (difference := (source or FeatureSource(wanted.dim)).difference(wanted)):
        raise InputError(
            f"the features in {data.folder} do not fit the model: {difference}. Compute them again with "
            "`seqkit data features`, or remove feats.scp to have them computed from the audio."
        )
    _check_warped(data.folder, source, wanted)
    keys = [key for key in data.keys if key in values]
    if not keys:
        found = f"has '{min(values)}'" if values else "is empty"
        raise InputError(f"no key is in both: {data.folder} has '{data.keys[0]}', and {index} {found}")
    for key in data.keys:
        if key not in values:
            tally.skip(key, f"it is not in {index}")
    if source and frames and cmvn and {data.speaker[key] for key in keys} == cmvn.keys():
        return _ordered(source, {key: frames[key] for key in keys}, values, data.speaker, cmvn)
    entries = (TableEntry(key, index, lambda key=key: load_value(values[key], "matrix")) for key in keys)  # type: ignore[misc]
    return _gathered(index, _loaded(entries, tally), values, data.speaker, source or wanted, tally)


def _check_warped(name: str, found: FeatureSource | None, wanted: FeatureSource | None) -> None:
    """A warp of 1 is a fair guess, as in the first pass of Kaldi's recipes, so this is no error."""
    if isinstance(wanted, MappedSource) and not (isinstance(found, MappedSource) or warp_model_of(found)):
        log.warning(
            "the model was trained with --vtln-map, but %s is not warped, so results will be worse. Give these "
            "speakers' factors to `seqkit data features --vtln-map`, or train on `seqkit transform vtln`",
            name,
        )


def _table(spec: str) -> tuple[Iterable[TableEntry], bool]:
    """The entries of a table, and whether they are audio."""
    entries = table_entries(parse_source(spec))
    seen = []
    for entry in entries:
        try:
            item = entry.load(lambda item: item)
        except InputError:
            if not entry.permissive:
                raise
            seen.append(entry)
        else:  # it is not fetched twice, as it may be a command's output
            return chain(seen, [entry._replace(fetch=lambda: item)], entries), kind_of(item) == "audio"  # noqa: B023
    return seen, False


def _loaded(entries: Iterable[TableEntry], tally: Tally) -> Matrices:
    for entry in entries:
        try:
            yield entry.key, entry.load(lambda item: checked(item, "matrix", np.float32))
        except UtteranceError as error:
            tally.skip(entry.key, error)


def _saved(matrices: Matrices, archive: ArchiveWriter) -> Matrices:
    for key, matrix in matrices:
        archive.add(key, matrix)
        yield key, matrix


def _gathered(
    name: str,
    matrices: Matrices,
    values: Mapping[str, str],
    speakers: Mapping[str, str] | None,
    source: FeatureSource | None,
    tally: Tally,
) -> FeatureSet:
    """Pass once over the matrices for their lengths and statistics."""
    frames: dict[str, int] = {}
    speaker: dict[str, str] = {}
    cmvn: dict[str, np.ndarray] = {}
    for key, matrix in matrices:
        if not matrix.size:
            tally.skip(key, "its matrix is empty")
            continue
        source = source or FeatureSource(matrix.shape[1])
        if matrix.shape[1] != source.dim:
            raise InputError(
                f"{name}: '{key}' has {matrix.shape[1]} dimensions, but {source.dim} are needed. Give raw features: "
                "normalisation, deltas and splicing are applied here. To decode a network's output, pass --loglikes."
            )
        frames[key], speaker[key] = len(matrix), speakers[key] if speakers else key
        cmvn[speaker[key]] = cmvn_stats(matrix, cmvn.get(speaker[key]))
    if not (frames and source):
        raise InputError(f"{name} holds no usable utterance")
    return _ordered(source, frames, values, speaker, cmvn)


def _ordered(
    source: FeatureSource,
    frames: Mapping[str, int],
    values: Mapping[str, str],
    speaker: Mapping[str, str],
    cmvn: Mapping[str, np.ndarray],
) -> FeatureSet:
    keys, speakers = sorted(frames, key=lambda key: (speaker[key], key)), sorted(cmvn)
    number = {name: i for i, name in enumerate(speakers)}
    return FeatureSet(
        source,
        keys,
        speakers,
        np.array([number[speaker[key]] for key in keys], np.int32),
        np.array([frames[key] for key in keys], np.int64),
        np.stack([cmvn[name] for name in speakers]),
        [values[key] for key in keys],
    )
