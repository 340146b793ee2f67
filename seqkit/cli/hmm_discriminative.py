"""The stages of discriminative training under `seqkit hmm`."""

from typing import TYPE_CHECKING, Annotated

import typer

from seqkit import defaults
from seqkit.cli.arguments import Data, LexiconPath, NewModel
from seqkit.cli.common import bundled
from seqkit.cli.stages import read_inputs, stage_options

if TYPE_CHECKING:
    from seqkit.pipelines.discriminative import Denominator
    from seqkit.pipelines.schedule import Options

Previous = Annotated[str, typer.Argument(metavar="PREVIOUS", help="The model to improve. Its states and sizes stay.")]
Tau = Annotated[float, typer.Option(min=0, max=1e9, help="I-smoothing: frames that hold each Gaussian in place.")]
MeansOnly = Annotated[
    bool,
    typer.Option("--means-only/--all-parameters", help="What is updated. Variances and weights need much more speech."),
]


@bundled("shared", stage_options)
def _options(
    shared: "Options",
    num_iters: Annotated[int, typer.Option(min=1, help="Iterations.")] = defaults.DISCRIMINATIVE_ITERS,
) -> "Options":
    from dataclasses import replace

    return replace(shared, num_iters=num_iters)


def _denominator(
    acoustic_scale: Annotated[
        float, typer.Option(min=0.001, max=1, help="Weight of log-likelihoods against the LM.")
    ] = defaults.RIVALS_ACOUSTIC_SCALE,
    search_beam: Annotated[
        float, typer.Option(min=0.01, max=100, help="Beam of the search for rival words.")
    ] = defaults.RIVALS_BEAM,
    lattice_beam: Annotated[
        float, typer.Option(min=0, max=100, help="How far behind the best path rivals may be.")
    ] = defaults.RIVALS_LATTICE_BEAM,
    max_active: Annotated[
        int, typer.Option(min=1, help="Most HMMs kept in a frame of that search.")
    ] = defaults.RIVALS_MAX_ACTIVE,
) -> "Denominator":
    from seqkit.pipelines.discriminative import Denominator

    return Denominator(acoustic_scale, search_beam, lattice_beam, max_active)


@bundled("options", _options)
@bundled("denominator", _denominator)
def train_mmi(
    data: Data,
    lexicon: LexiconPath,
    previous: Previous,
    out: NewModel,
    options: "Options",
    denominator: "Denominator",
    boost: Annotated[
        float, typer.Option(min=0, max=10, help="Log weight that a rival gains for each wrong frame; 0 for plain MMI.")
    ] = defaults.MMI_BOOST,
    tau: Tau = defaults.MMI_TAU,
    means_only: MeansOnly = True,
) -> None:
    """Train a model further by boosted maximum mutual information.

    Example: seqkit hmm train-mmi exp/train lexicon.txt exp/sat/final.mdl exp/mmi/final.mdl
    """
    from seqkit.pipelines import discriminative

    words, model = read_inputs(lexicon, previous)
    update = discriminative.Update(tau, means_only)
    discriminative.train_mmi(data, words, model, out, options, denominator=denominator, update=update, boost=boost)


@bundled("options", _options)
@bundled("denominator", _denominator)
def train_mpe(
    data: Data,
    lexicon: LexiconPath,
    previous: Previous,
    out: NewModel,
    options: "Options",
    denominator: "Denominator",
    tau: Tau = defaults.MPE_TAU,
    means_only: MeansOnly = True,
) -> None:
    """Train a model further by minimum phone error.

    Example: seqkit hmm train-mpe exp/train lexicon.txt exp/sat/final.mdl exp/mpe/final.mdl
    """
    from seqkit.pipelines import discriminative

    words, model = read_inputs(lexicon, previous)
    update = discriminative.Update(tau, means_only)
    discriminative.train_mpe(data, words, model, out, options, denominator=denominator, update=update)
