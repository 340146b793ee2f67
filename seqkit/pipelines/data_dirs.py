"""Cutting and joining data directories on disk. Their features and labels go along."""

import os
from collections.abc import Mapping, Sequence

from seqkit.corpus import selection
from seqkit.corpus.datadir import DataDir, is_data_dir, read_data_dir, scan_data_dir, write_tables
from seqkit.corpus.findings import Findings
from seqkit.corpus.labels import label_tables
from seqkit.errors import MAX_SKIPPED, InputError
from seqkit.frontend.store import has_features, read_features, write_with_features
from seqkit.io.tables import load_matrix

Written = dict[str, DataDir]  # by folder


def subset(
    source: str,
    out: str,
    *,
    shortest: int | None = None,
    first: int | None = None,
    random: int | None = None,
    speakers: int | None = None,
    utt_list: str | None = None,
    spk_list: str | None = None,
    seed: int = 0,
    max_skipped: float = MAX_SKIPPED,
) -> Written:
    """Keep a number of utterances (`shortest`, `first` or `random`) or of `speakers`, or those that a file lists."""
    data = read_data_dir(source, max_skipped=max_skipped)
    by_speaker = data.utterances_by_speaker()
    if shortest:
        keys = selection.shortest(_lengths(data), shortest)
    elif first:
        keys = data.keys[:first]
    elif random:
        keys = selection.at_random(data.keys, random, seed)
    elif speakers:
        keys = [key for name in selection.at_random(by_speaker, speakers, seed) for key in by_speaker[name]]
    elif spk_list is not None:
        keys = [key for name in selection.listed(spk_list, by_speaker, max_skipped) for key in by_speaker[name]]
    elif utt_list is not None:
        keys = selection.listed(utt_list, data.keys, max_skipped)
    else:
        raise ValueError("say which utterances to keep")
    return _save({out: data.subset(keys)}, [data])


def split(source: str, out: str, parts: int, *, per_utt: bool = False, max_skipped: float = MAX_SKIPPED) -> Written:
    """Deal speakers, or with `per_utt` utterances, into `out`/1 to `out`/`parts`, of about equal duration."""
    data = read_data_dir(source, max_skipped=max_skipped)
    if is_data_dir(stale := os.path.join(out, str(parts + 1))):
        raise InputError(f"{stale} is left from a split into more parts, and would repeat utterances; remove those")
    dealt = selection.balanced(data, _lengths(data), parts, per_utt=per_utt)
    return _save({os.path.join(out, str(number)): piece for number, piece in enumerate(dealt, 1)}, [data])


def hold_out(
    source: str, out: str, count: int, *, per_utt: bool = False, seed: int = 0, max_skipped: float = MAX_SKIPPED
) -> Written:
    """Put `count` random speakers, or with `per_utt` utterances, in `out`/dev, and the rest in `out`/train."""
    data = read_data_dir(source, max_skipped=max_skipped)
    train, dev = selection.hold_out(data, count, seed, per_utt=per_utt)
    return _save({os.path.join(out, "train"): train, os.path.join(out, "dev"): dev}, [data])


def combine(sources: Sequence[str], out: str, *, max_skipped: float = MAX_SKIPPED) -> Written:
    """Join directories whose keys differ."""
    inputs = [read_data_dir(source, max_skipped=max_skipped) for source in sources]
    joined = selection.combine(inputs)
    # Kaldi's script takes OUT first, and a forgotten OUT looks the same: the last input would be lost.
    if is_data_dir(out) and set(joined.keys).isdisjoint(read_data_dir(out, max_skipped=1).keys):
        raise InputError(f"{out} holds other utterances, which would be lost. OUT comes last; remove it if it is meant")
    return _save({out: joined}, inputs)


def _lengths(data: DataDir) -> Mapping[str, float]:
    """Frames where the directory has features, which is quick and needs no audio, and else seconds."""
    if not has_features(data.folder):
        return selection.durations(data)
    stored = read_features(data)
    frames = stored.frames or {key: len(load_matrix(value)) for key, value in stored.values.items()}
    return {key: frames[key] for key in data.keys if frames.get(key)}


def _save(outputs: Mapping[str, DataDir], sources: Sequence[DataDir]) -> Written:
    for folder in filter(os.path.exists, outputs):
        if any(os.path.samefile(folder, source.folder) for source in sources):
            raise InputError(f"{folder} is an input, and would lose utterances; choose another OUT")
        keys = set(sources[0].keys)
        if len(sources) == 1 and is_data_dir(folder) and keys < set(scan_data_dir(folder, Findings()).keys):
            raise InputError(f"{folder} has all of DATA and more, which would be lost. OUT comes last; or remove it")
    labels = {folder: label_tables(data, sources, folder) for folder, data in outputs.items()}
    write_with_features(outputs, sources)
    for folder, tables in labels.items():
        write_tables(folder, tables)
    return dict(outputs)
