"""The options of `seqkit series`: how DATA is read, and those that the kinds of model declare."""

import dataclasses
import inspect
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from seqkit.cli.common import Channel, MaxSkipped, bundled, only_given
from seqkit.cli.sheet_options import Header, LabelColumn
from seqkit.errors import MAX_SKIPPED
from seqkit.series.kinds import KINDS
from seqkit.series.options import MAX_GAP

if TYPE_CHECKING:
    from seqkit.series.data import Reading


def _column(help: str) -> Any:
    return typer.Option(metavar="COLUMN", help=f"CSV: {help}")


def _reading(
    columns: Annotated[
        str | None, typer.Option(metavar="LIST", help="CSV: what to model, by name or from 1, e.g. x,y or 2-4.")
    ] = None,
    label_column: LabelColumn = None,
    sequence_column: Annotated[str | None, _column("the name of each row's sequence.")] = None,
    group_column: Annotated[str | None, _column("speakers or the like, whose sequences may share names.")] = None,
    time_column: Annotated[str | None, _column("times, dates or row numbers. [default: detected]")] = None,
    max_gap: Annotated[
        float, typer.Option(min=1, help="CSV: a step in time so many times the usual one is not yet a gap.")
    ] = MAX_GAP,
    header: Header = None,
    labels: Annotated[str | None, typer.Option(metavar="FILE", help="Table: each key with its class.")] = None,
    channel: Channel = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> "Reading":
    given = dict(locals())
    from seqkit.series.data import Reading

    return Reading(**given)


def _given(**options: Any) -> dict[str, Any]:
    return only_given(**options)


def _model_parameters() -> list[inspect.Parameter]:
    """An option for each name that any kind declares. Its default is left to the kind."""
    declared: dict[str, dict[str, dataclasses.Field]] = {}
    for name, kind in KINDS.items():
        for field in dataclasses.fields(kind.options):
            declared.setdefault(field.name, {})[name] = field
    parameters = []
    for name, fields in declared.items():
        first, defaults = next(iter(fields.values())), dict[Any, list[str]]()
        for user, field in fields.items():
            shown = ("off", "on")[field.default] if isinstance(field.default, bool) else field.default
            defaults.setdefault(shown, []).append(user)
        listed = [
            f"{value} for {', '.join(users)}" if users != list(KINDS) else str(value)
            for value, users in defaults.items()
        ]
        choices = tuple(dict.fromkeys(c for field in fields.values() for c in field.metadata["rule"].choices))
        form: Any = Literal[choices] if choices else type(first.default)
        option = typer.Option(help=f"{first.metadata['rule'].help} [default: {'; '.join(listed)}]")
        annotation = Annotated[form | None, option]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    return parameters


_given.__signature__ = inspect.Signature(_model_parameters())  # type: ignore[attr-defined]
with_model_options = bundled("options", _given)
with_reading = bundled("reading", _reading)
