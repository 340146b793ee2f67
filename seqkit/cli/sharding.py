"""The options of the commands that can spread their work over jobs. They become a `Shards(jobs, cmd, folder)`."""

from typing import Annotated

import typer

Jobs = Annotated[
    int, typer.Option("--jobs", min=1, metavar="N", help="Split the work into N jobs. One job already uses all cores.")
]
Cmd = Annotated[
    str | None,
    typer.Option("--cmd", metavar="CMD", help="What starts the jobs: 'seqkit run --slurm --mem 4G', or a queue.pl."),
]
