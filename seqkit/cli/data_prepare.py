"""`seqkit data prepare`, which `data` registers."""

from typing import TYPE_CHECKING, Annotated

import typer

from seqkit.cli.align_options import reading_options, spelling_options, split_lexicon
from seqkit.cli.common import bundled
from seqkit.io.guard import check_folder

if TYPE_CHECKING:
    from seqkit.pipelines.aligning.run import Reading
    from seqkit.pipelines.aligning.vocabulary import Spelling


@bundled("reading", reading_options)
@bundled("spelling", spelling_options)
def prepare(
    paths: Annotated[list[str], typer.Argument(metavar="INPUT LEXICON OUT")],
    spelling: "Spelling",
    reading: "Reading",
    keep_marks: Annotated[
        bool, typer.Option("--keep-marks", help="Give each tone and stress of a phone a model of its own.")
    ] = False,
) -> None:
    """Make what `seqkit align` reads ready to train on: short utterances, their features, and OUT/lexicon.txt.

    Transcripts may be as people type them. Unknown words are guessed, and long recordings are cut at pauses.

    Example: seqkit data prepare interviews lexicon.txt work/data
    """
    from seqkit.pipelines.aligning.preparing import prepare_folder

    spelling, (source, out) = split_lexicon(spelling, paths, "INPUT LEXICON OUT")
    check_folder(out)
    prepare_folder(spelling, source, out, reading, keep_marks=keep_marks)
