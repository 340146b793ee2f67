"""Reading DATA: a table, a recording, or a text or CSV file."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from seqkit.classifiers.inputs import is_table, read_labels
from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.io.audio import EXTENSIONS, Recording, Wave, resample
from seqkit.io.guard import is_audio
from seqkit.io.tables import audio_entries, read_table
from seqkit.series.data import Data, Reading, encode_words
from seqkit.series.sequences import as_sequences
from seqkit.series.sheets import read_rows


def read_data(spec: str, reading: Reading = Reading()) -> Data:
    recording = is_audio(spec) or (spec.lower().endswith(EXTENSIONS) and not is_table(spec))
    if not (recording or is_table(spec)):
        if reading.labels or reading.channel is not None:
            raise InputError(f"{spec} is read as text, which has no --labels or --channel; for an archive, write ark:")
        return read_rows(spec, reading)
    if reading.named_columns or reading.header is not None:
        raise InputError(f"the options about columns are for a text or CSV file, and {spec} is not one")
    tally = Tally(reading.max_skipped)
    if not recording:
        return _joined(spec, _entries(spec, reading, tally), reading, tally)
    key = "_".join(os.path.splitext(os.path.basename(spec))[0].split())
    data = _joined(spec, [(key, Recording(spec).read(reading.channel))], reading, tally)
    return data._replace(rows=np.arange(len(data.sequences.values)), size=len(data.sequences.values))


def read_paths(spec: str, data: Data | None = None) -> Data:
    """Sequences of states, as `series states` writes them. Given `data`, those of its samples."""
    paths = read_data(spec)
    if paths.sequences.values.shape[1] != 1:
        raise InputError(f"{spec} must hold a state for each sample: one on a line, or for a table give ark:{spec}")
    if data is None:
        return paths
    if paths.rows is None and data.rows is None:
        found = dict(zip(paths.keys, paths.sequences.split(), strict=True))
        for key, length in zip(data.keys, data.sequences.lengths, strict=True):
            if len(found.get(key, ())) != length:
                raise InputError(f"{spec} needs the key '{key}', with a state for each of its {length} samples")
        states = np.concatenate([found[key] for key in data.keys])
    elif paths.rows is not None and data.rows is not None and paths.size == data.size:
        states = np.full((data.size, 1), -1.0)
        states[paths.rows] = paths.sequences.values
        states = states[data.rows]
    elif len(states := paths.sequences.values) != len(data.sequences.values):
        raise InputError(f"{spec} has {len(states)} states, but the data has {len(data.sequences.values)} samples")
    return data._replace(sequences=data.sequences._replace(path=states[:, 0]))


def _entries(spec: str, reading: Reading, tally: Tally) -> Iterator[tuple[str, Any]]:
    if reading.channel is None:
        return read_table(spec, tally=tally)
    return ((entry.key, entry.read(reading.channel)) for entry in audio_entries(spec))


def _joined(spec: str, entries: Iterable[tuple[str, Any]], reading: Reading, tally: Tally) -> Data:
    known, items, notes = read_labels(reading.labels) if reading.labels else None, dict(entries), dict[str, Any]()
    if rates := {key: item.rate for key, item in items.items() if isinstance(item, Wave)}:
        lowest = min(rates, key=rates.__getitem__)
        rate = notes["rate"] = (reading.notes or {}).get("rate", rates[lowest])
        if rates[lowest] < rate:
            raise InputError(f"{spec}: '{lowest}' is {rates[lowest]} Hz, but the model is of audio at {rate} Hz")
        items |= {key: resample(items[key], rate).samples for key in rates}
    if reading.discrete and (worded := _as_words(items, reading)):
        codes = encode_words([word for words in worded.values() for word in words], reading, notes)
        items |= zip(worded, np.split(codes, np.cumsum([len(words) for words in worded.values()])), strict=False)

    kept: dict[str, np.ndarray] = {}
    for key, item in items.items():
        with tally.utterance(key):
            matrix = _matrix(f"{spec}: '{key}'", item, reading.shortest)
            if kept and matrix.shape[1] != (dim := next(iter(kept.values())).shape[1]):
                raise InputError(f"{spec}: '{key}' has {matrix.shape[1]} dimensions, but those before it have {dim}")
            if known is not None and not known.get(key):
                raise UtteranceError(f"it has no label in {reading.labels}")
            if known is not None and len(known[key]) == len(matrix) > 1:
                raise InputError(f"{reading.labels} labels each sample of '{key}'; for states, use --states-from")
            kept[key] = matrix
    tally.check()
    sequences = as_sequences(np.concatenate(list(kept.values())), [len(matrix) for matrix in kept.values()])
    return Data(sequences, list(kept), None if known is None else [" ".join(known[key]) for key in kept], notes)


def _as_words(items: dict[str, Any], reading: Reading) -> dict[str, list[str]]:
    """The entries of a table of words, or none. A line of numerals comes as numbers, but is words too."""
    worded = {key: item for key, item in items.items() if isinstance(item, list)}
    if worded or "symbols" in (reading.notes or ()):
        for key, item in items.items():
            if isinstance(item, np.ndarray) and item.size == len(item):
                worded[key] = [f"{number:.15g}" for number in item.ravel().tolist()]
    return worded


def _matrix(name: str, item: Any, shortest: int) -> np.ndarray:
    """(samples, dim). A vector is a sequence of numbers."""
    if isinstance(item, list) and all(isinstance(word, str) for word in item):
        try:
            item = np.array(item, np.float64)
        except ValueError:
            raise InputError(f"{name} holds words, which only a model with --emission discrete takes") from None
    if not isinstance(item, np.ndarray) or item.ndim not in (1, 2):
        raise InputError(f"{name} is not a matrix, a vector or audio")
    if len(item) < shortest or not item.size:
        raise UtteranceError(f"it has {len(item)} samples, and the model needs {shortest} or more")
    matrix = item.reshape(len(item), -1)
    if len(bad := np.argwhere(~np.isfinite(matrix))):
        raise InputError(f"{name} has NaN or infinity at frame {bad[0, 0]}, column {bad[0, 1]}")
    return matrix
