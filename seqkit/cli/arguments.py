"""The arguments and options that the commands for speech have in common."""

import re
from typing import Annotated, Literal

import typer

Audio = Annotated[str, typer.Argument(metavar="AUDIO", help="A file, a folder, or e.g. scp:wav.scp.")]
Feats = Annotated[str, typer.Argument(metavar="FEATS", help="Features, e.g. scp:feats.scp or ark:-.")]
NewTable = Annotated[str, typer.Argument(metavar="OUT", help="The table to write, e.g. ark:out.ark or ark,t:-.")]
NewFolder = Annotated[str, typer.Argument(metavar="OUT", help="The folder to write.")]
NewSpeech = Annotated[str, typer.Argument(metavar="OUT", help="A folder for KEY.wav, one x.wav or -, or e.g. ark:-.")]
NewImage = Annotated[str, typer.Argument(metavar="OUT", help="The picture: X.png or X.svg.")]
Hyp = Annotated[str, typer.Argument(metavar="HYP", help="The words to write, as Kaldi text.")]
Data = Annotated[str, typer.Argument(metavar="DATA", help="A data directory, with or without features.")]
LexiconPath = Annotated[str, typer.Argument(metavar="LEXICON", help="Pronunciations: a file, or a Kaldi dict folder.")]
Model = Annotated[str, typer.Argument(metavar="MODEL", help="An acoustic model.")]
NewModel = Annotated[str, typer.Argument(metavar="OUT", help="The model to write.")]
Alignments = Annotated[str, typer.Argument(metavar="ALIGNMENTS", help="A table from `seqkit hmm align`.")]

Utt2Spk = Annotated[str | None, typer.Option("--utt2spk", metavar="TABLE", help="Go by speaker, e.g. ark:utt2spk.")]
Key = Annotated[str | None, typer.Option("--key", metavar="KEY", help="The utterance. [default: the first]")]
Filter = Annotated[
    Literal["world", "mlsa"], typer.Option(help="The vocoder's: one for each period, or SPTK's recursive one.")
]
Leaves = Annotated[int | None, typer.Option(min=1, help="Tied states. [default: by the amount of data]")]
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
