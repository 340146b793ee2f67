"""The weights under which a hypothesis's columns add up, and their file: on each line a name and a number."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath, display_name
from seqkit.io.nbest import Nbest
from seqkit.io.sentences import BOS, EOS
from seqkit.io.text import read_lines, write_lines

Weights = Mapping[str, float]  # for columns, and for "words" (their number) and "rank"

_ENTRY = re.compile(r"(.+?)(?<![\s=:,])[\s=:,]++(\S++)")


def read_weights(spec: AnyPath) -> dict[str, float]:
    """From a file, or from a list such as `acoustic=1,lm=15,words=-2`."""
    if "=" in str(spec) and not os.path.exists(spec):
        entries = [("--weights", part.strip()) for part in str(spec).split(",")]
    else:
        entries = [(f"{display_name(spec)}:{number}", line) for number, line in read_lines(spec) if line[0] != "#"]
    weights: dict[str, float] = {}
    for where, text in entries:
        name, value = "", math.nan
        if match := _ENTRY.fullmatch(text):
            with suppress(ValueError):
                name, value = match[1], float(match[2])
        if not abs(value) < 1e100:
            raise InputError(f"{where}: expected a column's name and its weight, such as `lm 0.3`; found `{text[:80]}`")
        if name in weights:
            raise InputError(f"{where}: '{name}' already has a weight")
        weights[name] = value
    if not weights:
        raise InputError(f"{display_name(spec)} holds no weights; make them with `seqkit nbest tune`")
    return weights


def write_weights(path: AnyPath, weights: Weights) -> None:
    write_lines(path, (f"{name}\t{weight!r}" for name, weight in weights.items()))


def features(lists: Nbest, names: Sequence[str]) -> np.ndarray:
    """(rows, names): these columns, where "words" is their number, sentence marks aside."""
    columns = dict(zip(lists.layout.columns, lists.scores.T, strict=True)) | {"rank": lists.ranks}
    if "words" in names:
        ids, ends, vocabulary = lists.words
        marks = [number for number, word in enumerate(vocabulary.words()) if word in (BOS, EOS)]
        columns["words"] = np.diff(ends - np.searchsorted(np.flatnonzero(np.isin(ids, marks)), ends))
    if missing := [name for name in names if name not in columns]:
        raise InputError(
            f"the lists have no column '{missing[0]}', but {', '.join(lists.layout.columns) or 'only words'}. "
            "Score them with the same commands as the lists on which the weights were tuned."
        )
    return np.column_stack([columns[name] for name in names]).astype(np.float64)


def totals(lists: Nbest, weights: Weights) -> np.ndarray:
    """(rows,): the weighted sums. Higher is better."""
    # No matrix product: it may round equal rows differently, and so break a tie.
    return (features(lists, list(weights)) * np.array(list(weights.values()))).sum(axis=1)
