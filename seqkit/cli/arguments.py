"""The arguments and options that the commands for acoustic models have in common."""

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
Splice = Annotated[int, typer.Option(min=1, max=50, help="Frames joined on each side.")]
Dim = Annotated[int, typer.Option(min=1, help="Dimensions kept by LDA.")]
Transforms = Annotated[
    str | None, typer.Option(metavar="TABLE", help="Each speaker's fMLLR matrix, as from `seqkit transform fmllr`.")
]
