"""`seqkit info`: describe a file."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer

from seqkit.cli.common import Json, report, single

app = single()


@app.command()
def info(
    path: Annotated[str, typer.Argument(metavar="FILE", help="A model, table, lattices, audio or data directory.")],
    as_json: Json = False,
) -> None:
    """Say what a file is and what it holds.

    Example: seqkit info exp/tri/final.mdl
    """
    from seqkit.pipelines.describing import describe

    figures = describe(path)
    report(figures, as_json, "\n".join(_outline(figures)))


def _outline(figures: dict[str, Any], indent: str = "") -> Iterator[str]:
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
