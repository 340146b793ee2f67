"""The options that choose a model's input and its projection, for `seqkit transform` and the stages of `seqkit hmm`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from seqkit import defaults
from seqkit.cli.arguments import parse_columns
from seqkit.cli.common import bundled

if TYPE_CHECKING:
    from seqkit.pipelines.projections import Input, Projection
    from seqkit.transforms.kernel_pca import KernelOptions

Smoothing = Annotated[
    float, typer.Option(min=0, max=1e9, help="HLDA: frames of the pooled covariance added to each class's.")
]


def input_options(
    norm_means: Annotated[
        bool | None, typer.Option(help="Subtract each speaker's mean. [default: as in PREVIOUS, or else yes]")
    ] = None,
    norm_vars: Annotated[
        bool | None, typer.Option(help="Normalise each speaker's variances too. [default: as in PREVIOUS, or else no]")
    ] = None,
    columns: Annotated[
        str | None, typer.Option(metavar="LIST", help="Read only these columns of the features, e.g. 13-25.")
    ] = None,
) -> "Input":
    from seqkit.pipelines.projections import Input

    return Input(norm_means, norm_vars, None if columns is None else tuple(parse_columns(columns)))


def kernel_options(
    kernel: Annotated[
        Literal["poly", "rbf"], typer.Option(help="Kernel PCA: (gamma x.y + coef0)^degree, or exp(-gamma |x-y|^2).")
    ] = "poly",
    gamma: Annotated[float | None, typer.Option(help="The kernel's scale. [default: 1 / dimensions]")] = None,
    degree: Annotated[int, typer.Option(min=1, max=10, help="The polynomial's degree.")] = defaults.DEGREE,
    coef0: Annotated[float, typer.Option(min=0, help="The polynomial's constant.")] = defaults.COEF0,
    landmarks: Annotated[
        int | None, typer.Option(min=2, max=10_000, help="Frames to compare with. [default: 500; all of up to 2000]")
    ] = None,
    max_frames: Annotated[
        int, typer.Option(min=2, help="Frames sampled to estimate kernel PCA.")
    ] = defaults.KPCA_MAX_FRAMES,
    standardise: Annotated[bool, typer.Option(help="Give the kernel columns of mean 0 and variance 1.")] = True,
) -> "KernelOptions":
    from seqkit.similarity.vectors import Kernel
    from seqkit.transforms.kernel_pca import KernelOptions

    return KernelOptions(Kernel(kernel, gamma, degree, coef0), landmarks, max_frames, standardise)


@bundled("kernel_pca", kernel_options)
def projection_options(
    kernel_pca: "KernelOptions",
    projection: Annotated[Literal["lda", "hlda", "pca", "kpca"], typer.Option(help="How to project.")] = "lda",
    mllt: Annotated[bool, typer.Option(help="Rotate the result to suit diagonal Gaussians.")] = True,
    smoothing: Smoothing = defaults.HLDA_SMOOTHING,
) -> "Projection":
    from seqkit.pipelines.projections import Projection

    return Projection(projection, mllt, smoothing, kernel_pca)
