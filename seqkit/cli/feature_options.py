"""Turns the fields of the feature options into command-line options, so that each is declared once."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any

import typer

from seqkit.errors import InputError
from seqkit.features.options import MelOptions, flag

Channel = Annotated[int, typer.Option(min=-1, help="Channel to use, from 0; -1 takes the first, with a warning.")]
AllowUpsample = Annotated[bool, typer.Option(help="Accept audio below the sample rate, which lacks the upper band.")]

_METAVARS = {"sample_frequency": "HZ", "window_type": "NAME"}


def with_options(*kinds: type[MelOptions]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options of these kinds. Its parameter `given` gets those that the user set, by field name."""
    declared: dict[str, list[tuple[str, Any]]] = {}
    for kind in kinds:
        for item in fields(kind):
            declared.setdefault(item.name, []).append((kind.kind, item))

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**values: Any) -> None:
            values.pop("allow_downsample")
            given = {name: value for name in declared if (value := values.pop(name)) is not None}
            command(**values, given=given)

        def parameter(name: str, kind: Any, option: Any) -> inspect.Parameter:
            return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=kind | None)

        parameters = [p for p in inspect.signature(command).parameters.values() if p.name != "given"]
        for name, uses in declared.items():
            item = uses[-1][1]
            shown = str(item.default).lower().removesuffix(".0")
            if len(uses) < len(kinds) or any(use.default != item.default for _, use in uses):
                shown = ", ".join(f"{str(use.default).lower().removesuffix('.0')} for {kind}" for kind, use in uses)
            text = f"{item.metadata['help']}  [default: {'from the audio' if item.default is None else shown}]"
            parameters.append(parameter(name, item.type, typer.Option(None, help=text, metavar=_METAVARS.get(name))))
        # Kaldi's configuration files have it. We always resample down.
        parameters.append(parameter("allow_downsample", bool, typer.Option(None, hidden=True)))
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {p.name: p.annotation for p in parameters}
        return run

    return decorate


def build(kind: type[MelOptions], given: dict[str, Any]) -> MelOptions:
    if foreign := sorted(given.keys() - {item.name for item in fields(kind)}):
        raise typer.BadParameter(f"{flag(foreign[0])} is not an option of --kind {kind.kind}")
    try:
        return kind(**given)
    except InputError as error:
        raise typer.BadParameter(str(error)) from None
