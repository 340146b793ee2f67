"""`seqkit transform`: linear transforms, estimated from a model, data and their alignment."""

from typing import Annotated

import typer

from seqkit.cli.arguments import Alignments, Data, Dim, Model, NewModel, Splice, Transforms
from seqkit.cli.common import MaxSkipped, group
from seqkit.errors import MAX_SKIPPED, Tally

app = group("Estimate feature and model transforms.")

NewMatrix = Annotated[str, typer.Argument(metavar="MATRIX", help="Output, as a Kaldi matrix file.")]


@app.command()
def lda(
    model: Model,
    data: Data,
    alignments: Alignments,
    out: NewMatrix,
    splice: Splice = 3,
    dim: Dim = 40,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Find the projection of normalised, spliced features that best parts the model's states.

    Example: seqkit transform lda tri.mdl exp/train ark:ali.ark lda.mat
    """
    from seqkit.acoustic.model import read_acoustic_model
    from seqkit.io.tables import save_matrix
    from seqkit.pipelines.steps import aligned_passes

    hmms = read_acoustic_model(model)
    with Tally(max_skipped) as tally, aligned_passes(data, alignments, hmms, tally, out) as passes:
        front_end = passes.lda(hmms, splice, dim)
    save_matrix(out, front_end.projection)


@app.command()
def mllt(
    model: Model,
    data: Data,
    alignments: Alignments,
    out: NewModel,
    matrix: Annotated[str | None, typer.Option(metavar="FILE", help="Write the rotation by itself too.")] = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Rotate a model's input so that diagonal Gaussians fit it better. Re-estimate the model afterwards.

    Example: seqkit transform mllt 4.mdl exp/train ark:ali.ark 4-rotated.mdl
    """
    from seqkit.acoustic.adaptation import rotated
    from seqkit.acoustic.model import read_acoustic_model, write_acoustic_model
    from seqkit.io.tables import save_matrix
    from seqkit.pipelines.steps import aligned_passes, use_input

    hmms = read_acoustic_model(model)
    if hmms.unadapted:
        raise typer.BadParameter("MLLT comes before speaker-adaptive training; give the model from before that")
    with Tally(max_skipped) as tally, aligned_passes(data, alignments, hmms, tally, out) as passes:
        use_input(passes, hmms, None)
        rotation = passes.mllt(hmms)
    if matrix:
        save_matrix(matrix, rotation.astype("float32"))
    write_acoustic_model(out, rotated(hmms, rotation))


@app.command()
def fmllr(
    model: Model,
    data: Data,
    alignments: Alignments,
    out: Annotated[str, typer.Argument(metavar="TRANSFORMS", help="Output: a matrix for each speaker.")],
    transforms: Annotated[str | None, typer.Option(metavar="TABLE", help="An earlier estimate, to improve on.")] = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Find for each speaker the affine transform of the model's input that fits the model best.

    Example: seqkit transform fmllr lda.mdl exp/train ark:ali.ark ark:fmllr.ark
    """
    from seqkit.acoustic.model import read_acoustic_model
    from seqkit.io.tables import write_table
    from seqkit.pipelines.steps import aligned_passes, use_input

    hmms = read_acoustic_model(model)
    with (
        write_table(out) as table,
        Tally(max_skipped) as tally,
        aligned_passes(data, alignments, hmms, tally, out) as passes,
    ):
        if transforms:
            use_input(passes, hmms, transforms)
        else:
            passes.use(hmms.front_end)
        found = passes.fmllr(hmms, None if transforms else hmms.unadapted)
        for speaker in sorted(set(passes.features.speaker.tolist())):
            table[passes.features.speakers[speaker]] = found[speaker]


@app.command()
def mllr(
    model: Model,
    data: Data,
    alignments: Alignments,
    out: NewModel,
    transforms: Transforms = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Move a model's means to fit DATA as a whole: one speaker, or one kind of recording.

    Example: seqkit transform mllr tri.mdl data/anna ark:anna.ali anna.mdl
    """
    import dataclasses

    from seqkit.acoustic import adaptation
    from seqkit.acoustic.model import read_acoustic_model, write_acoustic_model
    from seqkit.pipelines.steps import aligned_passes, use_input

    hmms = read_acoustic_model(model)
    with Tally(max_skipped) as tally, aligned_passes(data, alignments, hmms, tally, out) as passes:
        use_input(passes, hmms, transforms)
        stats = passes.accumulate(hmms)
    write_acoustic_model(out, dataclasses.replace(hmms, mixtures=adaptation.mllr(hmms, stats.gaussians)))
