"""Writing scores, states and samples, in forms that the commands read back."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from seqkit.classifiers.inputs import is_table
from seqkit.errors import InputError
from seqkit.io.audio import EXTENSIONS, Wave, write_wav
from seqkit.io.spreadsheet import write_rows
from seqkit.io.tables import write_table
from seqkit.series.classes import SeriesClassifier
from seqkit.series.data import Data
from seqkit.series.tasks import Model, Scores


def write_scores(path: str, scores: Scores, model: Model) -> None:
    """CSV with a row for each key."""
    names = model.classes if isinstance(model, SeriesClassifier) else ["log_likelihood"]
    rows = zip(scores.keys, scores.samples.tolist(), *scores.loglikes.T.tolist(), strict=True)
    write_rows(path, [["sequence", "samples", *names], *rows], ",")


def write_by_sample(out: str, data: Data, parts: list[np.ndarray]) -> None:
    """Write something for each sample: by key, or else a line for each row of the input, with NA for one skipped."""
    if is_table(out) or data.rows is None:
        with write_table(out, text=not is_table(out)) as table:
            for first, stop in zip(data.units, [*data.units[1:], len(parts)], strict=True):
                table[data.keys[first]] = np.concatenate(parts[first:stop])
        return
    values = np.concatenate(parts).reshape(len(data.rows), -1)
    rows = [["NA"] * values.shape[1]] * data.size
    for row, cells in zip(data.rows.tolist(), _cells(values, "%.7g"), strict=True):
        rows[row] = cells
    write_rows(out, rows, _separator(out))


def write_samples(out: str, samples: Mapping[str, np.ndarray], notes: dict[str, Any]) -> None:
    """Write (samples, dim) arrays or paths: as a table, as a recording, or in a form that `read_data` reads back."""
    first, words = next(iter(samples.values())), notes.get("symbols")
    if is_table(out):
        with write_table(out) as table:
            for key, values in samples.items():
                table[key] = [words[int(code)] for code in values[:, 0]] if words else values
    elif out.lower().endswith(EXTENSIONS):
        if "rate" not in notes or len(samples) > 1 or not out.lower().endswith(".wav"):
            raise InputError("audio is written as one WAV file, from a model that was trained on audio")
        write_wav(out, Wave(first[:, 0], notes["rate"]))
    else:
        write_rows(out, _sample_rows(samples, notes, as_csv=_separator(out) == ","), _separator(out))


def _sample_rows(samples: Mapping[str, np.ndarray], notes: dict[str, Any], as_csv: bool) -> Iterator[list[str]]:
    """CSV has titles, and names its sequences if there are several. In plain text a blank line parts them."""
    words, named = notes.get("symbols"), as_csv and len(samples) > 1
    if as_csv:
        dim = next(iter(samples.values()))[0].size
        titles = notes.get("columns", {}).get("names") or [f"x{d + 1}" for d in range(dim)]
        yield ["sequence", *titles] if named else titles
    for number, (key, values) in enumerate(samples.items()):
        if number and not named:
            yield []
        for row in [[words[int(code)]] for code in values[:, 0]] if words else _cells(values, "%.12g"):
            yield [key, *row] if named else row


def _cells(values: np.ndarray, form: str) -> list[list[str]]:
    return [[form % value for value in row] for row in values.reshape(len(values), -1).tolist()]


def _separator(path: str) -> str:
    return "," if path.lower().removesuffix(".gz").endswith(".csv") else " "
