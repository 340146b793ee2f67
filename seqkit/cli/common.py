"""What the command modules share: how they are declared, common options, progress and reports."""

import sys
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypeVar

import typer

T = TypeVar("T")

Json = Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of the random numbers.")]
MaxSkipped = Annotated[float, typer.Option(min=0, max=1, help="Fail if a larger share of utterances is skipped.")]


def single() -> typer.Typer:
    """The `app` of a module with one command, such as `seqkit decode`."""
    return typer.Typer(add_completion=False, rich_markup_mode=None)


def group(summary: str) -> typer.Typer:
    """The `app` of a module with verbs, such as `seqkit feats mfcc`."""
    app = single()
    app.callback(help=summary, no_args_is_help=True)(lambda: None)
    return app


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """`items`, with a progress bar if standard error is a terminal."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total=total, console=Console(stderr=True), transient=True)


def report(figures: Mapping[str, Any], as_json: bool, text: str | None = None) -> None:
    """Print figures as one JSON object, or for people: `text`, or else a line for each."""
    if as_json:
        import json

        text = json.dumps(figures, ensure_ascii=False)
    elif text is None:
        width = max(map(len, figures)) + 2
        text = "\n".join(
            f"{name.replace('_', ' '):<{width}}{f'{value:.6g}' if isinstance(value, float) else value}"
            for name, value in figures.items()
        )
    print(text, flush=True)
