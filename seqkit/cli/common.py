"""What the command modules share: how they are declared, common options, progress and reports."""

import functools
import inspect
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, Literal, TypeVar

import typer

from seqkit.errors import InputError, Progress

T = TypeVar("T")

Json = Annotated[bool, typer.Option("--json", help="Print the figures as one JSON object.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of the random numbers.")]
MaxSkipped = Annotated[float, typer.Option(min=0, max=1, help="Fail if a larger share of utterances is skipped.")]
Channel = Annotated[
    int | None,
    typer.Option(
        min=-1,
        callback=lambda value: None if value == -1 else value,  # Kaldi's way to name none
        help="Of the audio, from 0. [default: the first, with a warning if there are more]",
    ),
]
AllowUpsample = Annotated[bool, typer.Option(help="Take audio of a lower sample rate, which lacks the upper band.")]
LearningRate = Annotated[float, typer.Option(min=1e-6, max=1, help="The learning rate at its peak.")]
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


def bar(description: str) -> Progress:
    """For a library function that has the loop."""
    return functools.partial(progress, description=description)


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


def only_given(**options: Any) -> dict[str, Any]:
    """Those options that the user set."""
    return {name: value for name, value in options.items() if value is not None}


def numbers(text: str | None, kind: Callable[[str], T], option: str) -> list[T]:
    """The numbers in an option such as 0.7,0.3; none if it is not given."""
    try:
        return [kind(field) for field in re.findall(r"[^,\s]+", text) or [text]] if text else []
    except ValueError:
        raise typer.BadParameter(f"'{text}' is not a list of numbers parted by commas", param_hint=option) from None


@contextmanager
def as_usage() -> Iterator[None]:
    """Where the library checks options, its complaint is about usage and not about input."""
    try:
        yield
    except InputError as error:
        raise typer.BadParameter(str(error)) from None


def is_stdout(output: str | None) -> bool:
    return output is not None and output.rpartition(":")[2] in ("-", "/dev/stdout")


def one_stdout(*outputs: str | None, as_json: bool = False) -> None:
    if sum(map(is_stdout, outputs)) + as_json > 1:
        raise typer.BadParameter("only one output can go to standard output; name files for the others")
