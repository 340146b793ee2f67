"""`seqkit hmm train-net` and `seqkit hmm combine`, which `hmm` registers."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from seqkit import defaults
from seqkit.cli.arguments import Data, LexiconPath, NewModel
from seqkit.cli.common import Device, Json, LearningRate, MaxSkipped, Precision, Seed, bundled, one_stdout, report
from seqkit.cli.stages import read_inputs, stage_options
from seqkit.errors import MAX_SKIPPED
from seqkit.io.guard import check_output, check_outputs

if TYPE_CHECKING:
    from seqkit.pipelines.schedule import Options

_BY_DATA = "[default: by the amount of data]"


@bundled("options", stage_options)
def train_net(
    data: Data,
    lexicon: LexiconPath,
    previous: Annotated[str, typer.Argument(metavar="PREVIOUS", help="The model whose tied states are learnt.")],
    out: NewModel,
    options: "Options",
    kind: Annotated[
        Literal["plain", "lcrc"], typer.Option(help="A time-delay network, or one of split left and right context.")
    ] = "plain",
    adapt: Annotated[
        bool, typer.Option(help="Read fMLLR features if PREVIOUS has them. Tandem features need --no-adapt.")
    ] = True,
    width: Annotated[int | None, typer.Option(min=4, max=2048, help=f"Units in the bottleneck. {_BY_DATA}")] = None,
    blocks: Annotated[int | None, typer.Option(min=1, max=100, help="Blocks of two layers. [default: 2 to 5]")] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help=f"Passes over every third frame. {_BY_DATA}")] = None,
    learning_rate: LearningRate = defaults.NET_LEARNING_RATE,
    device: Device = "auto",
    precision: Precision = "auto",
    seed: Seed = 0,
) -> None:
    """Train a neural network to tell tied states apart, for `seqkit decode` or `seqkit feats tandem`.

    It needs PyTorch: pip install 'seqkit[neural]'. Jobs share the alignment; the network is trained in this process.

    Example: seqkit hmm train-net exp/train lexicon.txt exp/sat/final.mdl exp/hybrid/final.mdl
    """
    from dataclasses import replace

    from seqkit.pipelines import neural

    net = neural.NetOptions(kind, adapt, width, blocks, epochs, learning_rate)
    words, model = read_inputs(lexicon, previous)
    neural.train_net(data, words, model, out, replace(options, seed=seed), net, device=device, precision=precision)


def combine(
    ref: Annotated[str, typer.Argument(metavar="REF", help="Transcripts of held-out speech, as Kaldi text.")],
    pairs: Annotated[
        list[str], typer.Argument(metavar="MODEL LATTICES...", help="Each model, and its lattices of that speech.")
    ],
    out: NewModel,
    max_systems: Annotated[
        int, typer.Option(min=1, max=5, help="The most systems that may vote. Each costs a decoding.")
    ] = defaults.MAX_SYSTEMS,
    hyp: Annotated[str | None, typer.Option(metavar="FILE", help="Write the winner's words for that speech.")] = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
    as_json: Json = False,
) -> None:
    """Make one model of the system, or the ROVER combination of systems, with the fewest errors on held-out speech.

    It holds their tuned LM weights and word penalties, and `seqkit decode` runs them all.

    Example: seqkit hmm combine dev/text mpe/final.mdl mpe/dev.lat hybrid/final.mdl hybrid/dev.lat best/final.mdl
    """
    if len(pairs) % 2:
        raise typer.BadParameter("each MODEL needs its LATTICES, and OUT comes last")
    check_output(out)
    check_outputs(hyp)
    one_stdout(out, hyp, "-")  # the table goes there
    from seqkit.acoustic.systems import write_systems
    from seqkit.io.tables import read_tokens, write_table
    from seqkit.pipelines.combination import choose, read_candidate

    candidates = list(map(read_candidate, pairs[::2], pairs[1::2]))
    systems, best, trials = choose(candidates, dict(read_tokens(ref)), max_systems, max_skipped)
    if hyp:
        with write_table(hyp, text=True) as table:
            for key, words in best.words.items():
                table[key] = words
    write_systems(out, systems)
    rows = [{"wer": trial.wer, "systems": [candidates[i].name for i in trial.members]} for trial in trials]
    lines = [
        f"{'*' if trial is best else ' '} {trial.wer:6.2f}  {' + '.join(candidates[i].name for i in trial.members)}"
        for trial in trials
    ]
    report({"best": rows[trials.index(best)], "trials": rows}, as_json, "\n".join(lines))
