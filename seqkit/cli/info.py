"""`seqkit info`: describe a file. To add a kind of file, add a function to `_DESCRIBERS`."""

import os
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from seqkit.cli.common import Json, report, single

app = single()

Figures = dict[str, Any]


@app.command()
def info(
    path: Annotated[str, typer.Argument(metavar="FILE", help="A model, table, audio file or data directory.")],
    as_json: Json = False,
) -> None:
    """Say what a file is and what it holds.

    Example: seqkit info exp/tri/final.mdl
    """
    figures = next(found for describe in _DESCRIBERS if (found := describe(path)))
    report(figures, as_json, "\n".join(_outline(figures)))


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
    from seqkit.io.files import open_input
    from seqkit.io.models import is_model, read_model

    if not os.path.isfile(path):
        return None
    with open_input(path) as file:
        start = file.read(64)
    if not is_model(start) and b"<TransitionModel>" not in start:  # `read_model` has advice for Kaldi's
        return None
    model = read_model(path)
    arrays = {name: f"{array.dtype} {array.shape}" for name, array in sorted(model.arrays.items())}
    return {"kind": model.kind, "version": model.version, "info": model.info, "arrays": arrays}


def _table(path: str) -> Figures:
    from seqkit.io.summaries import measure_table, summarise

    return summarise(measure_table(path))


_DESCRIBERS = (_data_directory, _model, _table)  # each gives None for a file that is not its kind


def _outline(figures: Figures, indent: str = "") -> Iterator[str]:
    width = max(map(len, figures), default=0) + 2
    for name, value in figures.items():
        if isinstance(value, dict):
            yield indent + name
            yield from _outline(value, indent + "  ")
        else:
            yield f"{indent}{name:<{width}}{_brief(value)}"


def _brief(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_brief, value[:12])) + (f", ... ({len(value)} in all)" if len(value) > 12 else "")
    return f"{value:.6g}" if isinstance(value, float) else str(value)
