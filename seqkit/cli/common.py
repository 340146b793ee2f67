"""What the command modules share: how they are declared, common options, progress and reports."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, Literal, TypeVar

import typer

T = TypeVar("T")

Json = Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of the random numbers.")]
MaxSkipped = Annotated[float, typer.Option(min=0, max=1, help="Fail if a larger share of utterances is skipped.")]
Device = Annotated[
    str, typer.Option(metavar="NAME", help="As PyTorch names it: cpu, cuda:1, mps. auto takes CUDA if it is there.")
]
Precision = Annotated[
    Literal["auto", "float32", "bfloat16"], typer.Option(help="auto takes bfloat16 where the hardware has it.")
]


def single() -> typer.Typer:
    """The `app` of a module with one command, such as `seqkit decode`."""
    return typer.Typer(add_completion=False, rich_markup_mode=None)


def group(summary: str) -> typer.Typer:
    """The `app` of a module with verbs, such as `seqkit feats mfcc`."""
    app = single()
    app.callback(help=summary, no_args_is_help=True)(lambda: None)
    return app


def bundled(
    name: str, build: Callable[..., Any], omitted: Iterable[str] = ()
) -> Callable[[Callable[..., T]], Callable[..., T]]:
    """Options that several commands share: the parameters of `build`, whose result is the argument `name`.

    The command's `omitted` parameters become no options, and keep their defaults.
    """

    def decorate(command: Callable[..., T]) -> Callable[..., T]:
        shared = inspect.signature(build).parameters
        own = [p for p in inspect.signature(command).parameters.values() if p.name not in (name, *omitted)]
        parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *shared.values())]

        @functools.wraps(command)
        def run(**given: Any) -> T:
            bundle = build(**{option: given.pop(option) for option in shared})
            return command(**given, **{name: bundle})

        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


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


def keep_inputs(inputs: Iterable[str | None], outputs: Iterable[str | None]) -> None:
    """Refuse an output that is also an input or another output. Either may be a path or a table's specifier."""
    import os
    import re

    def files(specs: Iterable[str | None]) -> list[str]:
        paths = [re.sub(r"^[\w,]*(ark|scp)[\w,]*:", "", spec) for spec in specs if spec]
        return [os.path.realpath(path) for path in paths if path != "-" and not path.startswith("/dev/")]

    taken = files(inputs)
    for path in files(outputs):
        if path in taken:
            raise typer.BadParameter(f"{path} would be overwritten, as it is named twice; choose another output")
        taken.append(path)
