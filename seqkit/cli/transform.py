"""`seqkit transform`: transforms, estimated from features alone or from a model, data and their alignment."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from seqkit import defaults
from seqkit.cli.arguments import Alignments, Data, Dim, Feats, Model, NewModel, Splice, Transforms
from seqkit.cli.common import AllowUpsample, Channel, MaxSkipped, Seed, bundled, group
from seqkit.cli.feature_options import build, with_options
from seqkit.cli.projection_options import Smoothing, kernel_options
from seqkit.cli.sharding import Cmd, Jobs
from seqkit.errors import MAX_SKIPPED
from seqkit.features.options import KINDS
from seqkit.io.guard import check_folder, check_output, check_outputs, may_replace

if TYPE_CHECKING:
    from seqkit.pipelines.estimates import Estimator
    from seqkit.transforms.kernel_pca import KernelOptions

app = group("Estimate feature and model transforms.")

NewMatrix = Annotated[str, typer.Argument(metavar="OUT", help="The matrix to write, in Kaldi's form.")]


@app.command()
def pca(
    feats: Feats,
    out: NewMatrix,
    dim: Dim = defaults.DIM,
    normalize_variance: Annotated[bool, typer.Option(help="Scale each component to unit variance.")] = False,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Find the directions in which frames vary most. The matrix also removes their mean.

    Example: seqkit transform pca --dim 39 ark:pasted.ark pca.mat
    """
    from seqkit.io.tables import save_matrix
    from seqkit.transforms.frames import read_frames
    from seqkit.transforms.pca import pca

    save_matrix(out, pca(read_frames(feats, max_skipped), dim, normalize_variance=normalize_variance))


@app.command()
@bundled("options", kernel_options)
def kpca(
    feats: Feats,
    out: Annotated[str, typer.Argument(metavar="OUT", help="Output, for `seqkit feats transform`.")],
    options: "KernelOptions",
    dim: Dim = defaults.DIM,
    seed: Seed = 0,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Find principal components in a kernel's space: exactly for few frames, and through landmarks for many.

    Example: seqkit transform kpca --kernel poly --degree 2 --dim 32 ark:deltas.ark kpca.mdl
    """
    from seqkit.transforms.frames import read_frames
    from seqkit.transforms.kernel_pca import kernel_pca, write_kernel_pca

    write_kernel_pca(out, *kernel_pca(read_frames(feats, max_skipped), dim, options, seed))


@app.command()
def lda(
    model: Model,
    data: Data,
    alignments: Alignments,
    out: NewMatrix,
    splice: Splice = defaults.SPLICE,
    dim: Dim = defaults.DIM,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Find the projection of normalised, spliced features that best parts the model's states.

    Example: seqkit transform lda tri.mdl exp/train ark:ali.ark lda.mat
    """
    from seqkit.io.tables import save_matrix

    save_matrix(out, _estimator(model, data, alignments, out, max_skipped).lda(splice, dim))


@app.command()
def hlda(
    model: Model,
    data: Data,
    alignments: Alignments,
    out: NewMatrix,
    splice: Splice = 0,
    dim: Dim = defaults.HLDA_DIM,
    smoothing: Smoothing = defaults.HLDA_SMOOTHING,
    num_iters: Annotated[int, typer.Option(min=0, max=10_000, help="Iterations; 0 gives LDA.")] = defaults.HLDA_ITERS,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Find a projection as LDA does, but with a covariance for each state. Features have deltas unless spliced.

    Example: seqkit transform hlda --dim 39 tri.mdl exp/train ark:ali.ark hlda.mat
    """
    from seqkit.io.tables import save_matrix

    estimator = _estimator(model, data, alignments, out, max_skipped)
    save_matrix(out, estimator.hlda(splice, dim, smoothing=smoothing, num_iters=num_iters))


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
    from seqkit.acoustic.model import write_acoustic_model
    from seqkit.io.tables import save_matrix

    check_outputs(matrix)
    may_replace(model)
    check_output(out)
    estimator = _estimator(model, data, alignments, out, max_skipped)
    if estimator.model.unadapted:
        raise typer.BadParameter("MLLT comes before speaker-adaptive training; give the model from before that")
    rotated, rotation = estimator.mllt()
    if matrix:
        save_matrix(matrix, rotation)
    write_acoustic_model(out, rotated)


@app.command()
def fmllr(
    model: Model,
    data: Data,
    alignments: Alignments,
    out: Annotated[str, typer.Argument(metavar="OUT", help="A table with a matrix for each speaker.")],
    transforms: Annotated[str | None, typer.Option(metavar="TABLE", help="An earlier estimate, to improve on.")] = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Find for each speaker the affine transform of the model's input that fits the model best.

    Example: seqkit transform fmllr lda.mdl exp/train ark:ali.ark ark:fmllr.ark
    """
    from seqkit.io.tables import write_table

    estimator = _estimator(model, data, alignments, out, max_skipped)
    with write_table(out) as table:
        for speaker, matrix in estimator.fmllr(transforms).items():
            table[speaker] = matrix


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
    from seqkit.acoustic.model import write_acoustic_model

    may_replace(model)
    write_acoustic_model(out, _estimator(model, data, alignments, out, max_skipped).mllr(transforms))


@app.command()
@with_options(*KINDS.values())
def vtln(
    data: Annotated[str, typer.Argument(metavar="DATA", help="A data directory with audio.")],
    out: Annotated[str, typer.Argument(metavar="OUT", help="The data directory to write; it may be DATA.")],
    like: Annotated[
        str | None, typer.Option(metavar="PATH", help="Warp new speakers to suit an earlier OUT, or a model of one.")
    ] = None,
    kind: Annotated[
        str | None, typer.Option("--kind", metavar="KIND", help="As for `seqkit data features`. [default: mfcc]")
    ] = None,
    channel: Channel = None,
    allow_upsample: AllowUpsample = False,
    jobs: Jobs = 1,
    cmd: Cmd = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
    *,
    given: dict[str, Any],
) -> None:
    """Find each speaker's vocal tract length warp, and compute the features under it. OUT/spk2warp lists the warps.

    Models that are trained on OUT find new speakers' warps by themselves.

    Example: seqkit transform vtln corpus/train work/train
    """
    if "vtln_warp" in given:
        raise typer.BadParameter("the warps are what this command finds; leave out --vtln-warp")
    if like and (kind or given):
        raise typer.BadParameter("--like sets the kind of features and their options; leave those out")
    from seqkit.pipelines.shards import Shards
    from seqkit.pipelines.vtln import make_warped_features, read_warped_source

    check_folder(out)
    make_warped_features(
        data,
        out,
        read_warped_source(like) if like else build(kind or "mfcc", given, for_models=True),
        channel=channel,
        allow_upsample=allow_upsample,
        shards=Shards(jobs, cmd, Path(out)),
        max_skipped=max_skipped,
    )


def _estimator(model: str, data: str, alignments: str, out: str, max_skipped: float) -> "Estimator":
    from seqkit.acoustic.model import read_acoustic_model
    from seqkit.pipelines.estimates import Estimator

    return Estimator(read_acoustic_model(model), data, alignments, out, max_skipped)
