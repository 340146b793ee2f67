"""The options for CSV files that `seqkit classify` and `seqkit series` share."""

from typing import Annotated

import typer

LabelColumn = Annotated[str | None, typer.Option(metavar="COLUMN", help="CSV: the classes, by name or from 1.")]
Header = Annotated[
    bool | None, typer.Option("--header/--no-header", help="CSV: the first row names the columns. [default: detected]")
]
