"""What a file is and what it holds. To add a kind of file, add a function to `_DESCRIBERS`.

Each imports its reader only when the file is its own.
"""

import os
from typing import Any

from seqkit.errors import InputError, Tally
from seqkit.io.files import first_bytes
from seqkit.io.guard import is_audio
from seqkit.io.signatures import ARPA, LATTICES, TEXT_LATTICES

Figures = dict[str, Any]

_PREAMBLE = 1 << 16  # bytes within which a text format shows itself


def describe(path: str) -> Figures:
    """The figures of a model, a table, lattices, audio, a TextGrid or a data directory."""
    return next(found for describer in _DESCRIBERS if (found := describer(path)))


def _data_directory(path: str) -> Figures | None:
    from seqkit.corpus.datadir import is_data_dir, read_data_dir

    if not is_data_dir(path):
        return None
    data = read_data_dir(path, max_skipped=1)
    return {
        "kind": "data directory",
        "utterances": len(data.keys),
        "speakers": len(set(data.speaker.values())),
        "recordings": len(data.recordings),
        "files": sorted(name for name in os.listdir(path) if not name.startswith(".")),
    }


def _model(path: str) -> Figures | None:
    from seqkit.io.models import is_model, read_model

    start = first_bytes(path)
    if not is_model(start) and b"<TransitionModel>" not in start:  # `read_model` has advice for Kaldi's
        return None
    model = read_model(path)
    arrays = {name: f"{array.dtype} {array.shape}" for name, array in sorted(model.arrays.items())}
    headline = {name: model.info.get(name) for name in ("states", "entropy_rate") if model.kind == "causal"}
    return {"kind": model.kind, "version": model.version, **headline, "info": model.info, "arrays": arrays}


def _lattices(path: str) -> Figures | None:
    if not (LATTICES.match(start := first_bytes(path, _PREAMBLE)) or TEXT_LATTICES.search(start)):
        return None
    from seqkit.search.lattice_table import read_lattices
    from seqkit.search.lattice_tasks import summarise

    return {"kind": "lattices", **summarise(read_lattices(path, tally=Tally()))}


def _arpa(path: str) -> Figures | None:
    if not ARPA.search(first_bytes(path, _PREAMBLE)):
        return None
    from seqkit.lm.ngram import read_ngram

    model = read_ngram(path)
    unknown = model.words[model.unknown] if model.unknown >= 0 else None
    return {"kind": "ARPA language model", "order": model.order, "ngrams": model.counts, "unknown_word": unknown}


def _table(path: str) -> Figures:
    from seqkit.io.summaries import measure_table, summarise

    try:
        return summarise(measure_table(path))
    except InputError as error:
        if not os.path.isfile(path) or is_audio(path):
            raise
        raise InputError(f"this is no model, lattice or data directory, and it fails as a table: {error}") from None


def _textgrid(path: str) -> Figures | None:
    if not path.lower().endswith(".textgrid"):
        return None
    from seqkit.io.textgrid import read_textgrid

    grid = read_textgrid(path)
    return {"kind": "TextGrid", "seconds": grid.end - grid.start, "tiers": [tier.name for tier in grid.tiers]}


# Each gives None for a file of another kind.
_DESCRIBERS = (_data_directory, _textgrid, _model, _lattices, _arpa, _table)
