"""Turns the fields of the feature options into command-line options, so that each is declared once."""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from seqkit.cli.common import as_usage, bundled
from seqkit.features.options import FrameOptions, MelOptions, Options, options_of

VtlnMap = Annotated[str | None, typer.Option(metavar="TABLE", help="Warp factors, by speaker or by utterance.")]

_METAVARS = {"sample_frequency": "HZ", "window_type": "NAME", "tracker": "NAME"}


def with_options(
    *kinds: type[FrameOptions], omitted: Sequence[str] = ()
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command the options of these kinds. Its parameter `given` gets those that the user set, by name."""
    declared: dict[str, list[tuple[str, Any]]] = {}
    for kind in kinds:
        for item in kind.settable():
            declared.setdefault(item.name, []).append((kind.kind, item))

    def parameter(name: str, kind: Any, option: Any) -> inspect.Parameter:
        return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=kind | None)

    # Kaldi's configuration files have this one. We always resample down.
    parameters = [parameter("allow_downsample", bool, typer.Option(None, hidden=True))]
    for name, uses in declared.items():
        item = uses[0][1]
        text = f"{item.metadata['help']}  [{_defaults(uses, len(kinds))}]"
        parameters.append(parameter(name, item.type, typer.Option(None, help=text, metavar=_METAVARS.get(name))))

    def given(**values: Any) -> dict[str, Any]:
        return {name: values[name] for name in declared if values[name] is not None}

    given.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return bundled("given", given, omitted)


def _defaults(uses: list[tuple[str, Any]], kinds: int) -> str:
    """An option's default, the kinds that have another, and which kinds take it unless most do."""
    shown = {
        kind: str(item.default).lower().removesuffix(".0").replace("none", "from the audio") for kind, item in uses
    }
    usual = shown[uses[0][0]]
    text = "default: " + ", ".join([usual, *(f"{value} for {kind}" for kind, value in shown.items() if value != usual)])
    return f"{', '.join(shown)}; {text}" if len(shown) < kinds - 2 or len(shown) == 1 < kinds else text


def build(kind: str, given: dict[str, Any], *, for_models: bool = False) -> Options:
    with as_usage():
        return options_of(kind, given, for_models=for_models)


def check_warp_map(vtln_map: str | None, options: Options, given: dict[str, Any]) -> None:
    if vtln_map and "vtln_warp" in given:
        raise typer.BadParameter("give --vtln-warp or --vtln-map, not both")
    if vtln_map and not any(isinstance(stream, MelOptions) for stream in options.streams):
        raise typer.BadParameter(f"--vtln-map warps a filterbank, and {options.kind} features have none")
