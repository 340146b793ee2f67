"""`seqkit align`: the times of words and phones, as TextGrids."""

from typing import TYPE_CHECKING, Annotated

import typer

from seqkit.cli.align_options import reading_options, spelling_options, split_lexicon
from seqkit.cli.common import AllowUpsample, bundled, progress, single
from seqkit.io.guard import check_folder

if TYPE_CHECKING:
    from seqkit.pipelines.aligning.run import Reading
    from seqkit.pipelines.aligning.vocabulary import Spelling

app = single()


@app.command()
@bundled("reading", reading_options)
@bundled("spelling", spelling_options)
def align(
    paths: Annotated[list[str], typer.Argument(metavar="MODEL LEXICON INPUT OUT")],
    spelling: "Spelling",
    reading: "Reading",
    word_ctm: Annotated[str | None, typer.Option(metavar="FILE", help="Also write the words as CTM.")] = None,
    ctm: Annotated[str | None, typer.Option(metavar="FILE", help="Also write the phones as CTM.")] = None,
    csv: Annotated[str | None, typer.Option(metavar="FILE", help="Also write words and phones as CSV.")] = None,
    allow_upsample: AllowUpsample = False,
) -> None:
    """Find the times of words and phones. With no model yet, run `seqkit recipe align.sh FOLDER LEXICON WORK`.

    \b
    MODEL    an acoustic model, from align.sh or `seqkit hmm`
    LEXICON  pronunciations: a file, a Kaldi dict folder, or --letters
    INPUT    a folder of recordings with same-named .txt, .lab, .TextGrid or
             .eaf transcripts; one such recording; or a data directory
    OUT      gets NAME.TextGrid for each, report.tsv, gaps.tsv and guessed.dict

    Example: seqkit align --csv times.csv work/final.mdl lexicon.txt interviews aligned
    """
    from dataclasses import replace

    from seqkit.acoustic.model import read_acoustic_model
    from seqkit.pipelines.aligning.outputs import Outputs
    from seqkit.pipelines.aligning.run import align_folder

    spelling, (model, source, folder) = split_lexicon(spelling, paths, "MODEL LEXICON INPUT OUT")
    check_folder(folder)
    outputs = Outputs(folder, word_ctm=word_ctm, phone_ctm=ctm, table=csv, inputs=[model])
    align_folder(
        read_acoustic_model(model),
        spelling,
        source,
        outputs,
        replace(reading, allow_upsample=allow_upsample),
        lambda results, total: progress(results, "Aligning", total),
    )
