"""`seqkit hmm`: the whole stages of training, and then their pieces."""

from typing import TYPE_CHECKING, Annotated

import typer

from seqkit import defaults
from seqkit.cli import hmm_discriminative, hmm_net, hmm_steps
from seqkit.cli.arguments import Data, Dim, Leaves, LexiconPath, NewModel, Splice
from seqkit.cli.common import Seed, bundled, group
from seqkit.cli.projection_options import input_options, projection_options
from seqkit.cli.stages import read_inputs, stage_options

if TYPE_CHECKING:
    from seqkit.pipelines.projections import Input, Projection
    from seqkit.pipelines.schedule import Options

app = group("Train acoustic models, by whole stages or step by step.")

Previous = Annotated[str, typer.Argument(metavar="PREVIOUS", help="The model that gives the first alignment.")]


@bundled("shared", stage_options)
def _options(
    shared: "Options",
    gaussians: Annotated[
        int | None, typer.Option(min=1, help="Gaussians in all. [default: by the amount of data]")
    ] = None,
    num_iters: Annotated[int | None, typer.Option(min=1, help="Iterations. [default: 40 for mono, else 35]")] = None,
    baum_welch: Annotated[
        bool, typer.Option("--baum-welch/--viterbi", help="Sum over paths, or take the best.")
    ] = False,
    seed: Seed = 0,
) -> "Options":
    from dataclasses import replace

    return replace(shared, gaussians=gaussians, num_iters=num_iters, baum_welch=baum_welch, seed=seed)


@app.command()
@bundled("options", _options)
@bundled("input", input_options)
def train_mono(
    data: Data,
    lexicon: LexiconPath,
    out: NewModel,
    options: "Options",
    input: "Input",
    shortest: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Use the N shortest utterances; 0 for all. [default: an hour's]"),
    ] = None,
) -> None:
    """Train monophones from a flat start.

    Example: seqkit hmm train-mono exp/train lexicon.txt exp/mono/final.mdl
    """
    from seqkit.corpus.lexicon import read_lexicon
    from seqkit.pipelines import training

    training.train_mono(data, read_lexicon(lexicon), out, options, shortest=shortest, input=input)


@app.command()
@bundled("options", _options)
@bundled("input", input_options)
def train_tied(
    data: Data,
    lexicon: LexiconPath,
    previous: Previous,
    out: NewModel,
    options: "Options",
    input: "Input",
    leaves: Leaves = None,
    keep_tree: Annotated[
        bool, typer.Option(help="Keep the tied states of PREVIOUS, as a further stream must.")
    ] = False,
) -> None:
    """Train cross-word triphones, tied by a decision tree.

    Example: seqkit hmm train-tied exp/train lexicon.txt exp/mono/final.mdl exp/tri/final.mdl
    """
    if keep_tree and leaves:
        raise typer.BadParameter("give --keep-tree or --leaves, not both")
    from seqkit.pipelines import training

    words, model = read_inputs(lexicon, previous)
    training.train_tied(data, words, model, out, options, leaves=leaves, input=input, keep_tree=keep_tree)


@app.command()
@bundled("options", _options)
@bundled("input", input_options)
@bundled("method", projection_options)
def train_lda(
    data: Data,
    lexicon: LexiconPath,
    previous: Previous,
    out: NewModel,
    options: "Options",
    input: "Input",
    method: "Projection",
    leaves: Leaves = None,
    splice: Splice = defaults.SPLICE,
    dim: Dim = defaults.DIM,
) -> None:
    """Train triphones on spliced frames, with LDA or another projection, and MLLT.

    Example: seqkit hmm train-lda exp/train lexicon.txt exp/tri/final.mdl exp/lda/final.mdl
    """
    from seqkit.pipelines import training

    words, model = read_inputs(lexicon, previous)
    training.train_lda(
        data, words, model, out, options, leaves=leaves, splice=splice, dim=dim, input=input, projection=method
    )


@app.command()
@bundled("options", _options)
def train_sat(
    data: Data, lexicon: LexiconPath, previous: Previous, out: NewModel, options: "Options", leaves: Leaves = None
) -> None:
    """Train triphones that adapt to each speaker by fMLLR.

    Example: seqkit hmm train-sat exp/train lexicon.txt exp/lda/final.mdl exp/sat/final.mdl
    """
    from seqkit.pipelines import training

    words, model = read_inputs(lexicon, previous)
    training.train_sat(data, words, model, out, options, leaves=leaves)


app.command()(hmm_discriminative.train_mmi)
app.command()(hmm_discriminative.train_mpe)
app.command()(hmm_net.train_net)
app.command()(hmm_net.combine)

for step in (hmm_steps.init, hmm_steps.align, hmm_steps.accumulate, hmm_steps.sum_, hmm_steps.update, hmm_steps.tree):
    app.command(step.__name__.rstrip("_"))(step)
