"""The arguments and options that the commands for acoustic models have in common."""

import re
from typing import Annotated

import typer

Data = Annotated[str, typer.Argument(metavar="DATA", help="A data directory, with or without features.")]
LexiconPath = Annotated[str, typer.Argument(metavar="LEXICON", help="Pronunciations: a file, or a Kaldi dict folder.")]
Model = Annotated[str, typer.Argument(metavar="MODEL", help="An acoustic model.")]
NewModel = Annotated[str, typer.Argument(metavar="OUT", help="The model to write.")]
Alignments = Annotated[str, typer.Argument(metavar="ALIGNMENTS", help="A table from `seqkit hmm align`.")]

Beam = Annotated[float, typer.Option(min=0.01, help="Alignment beam, at Kaldi's acoustic scale of 0.1.")]
RetryBeam = Annotated[float, typer.Option(min=0, help="Beam of a second try, for utterances that the first one loses.")]
NormVars = Annotated[bool, typer.Option(help="Normalise each speaker's variances as well as means.")]
Splice = Annotated[int, typer.Option(min=0, max=50, help="Frames joined on each side; 0 for deltas instead.")]
Dim = Annotated[int, typer.Option(min=1, help="Dimensions kept.")]
Transforms = Annotated[
    str | None, typer.Option(metavar="TABLE", help="Each speaker's fMLLR matrix, as from `seqkit transform fmllr`.")
]


def parse_columns(columns: str, hint: str = "") -> list[int]:
    """The numbers in a list such as 0,24-22,3-12."""
    chosen: list[int] = []
    for part in columns.split(","):
        if not (match := re.fullmatch(r" *([0-9]{1,5})(?:-([0-9]{1,5}))? *", part)):
            raise typer.BadParameter(f"'{columns}' is no list of columns, such as 0,24-22,3-12{hint}")
        first, last = int(match[1]), int(match[2] or match[1])
        chosen += range(first, last + 1) if first <= last else range(first, last - 1, -1)
    return chosen
