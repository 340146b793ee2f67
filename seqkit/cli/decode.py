"""`seqkit decode`: speech to words."""

from typing import Annotated

import typer

from seqkit import defaults
from seqkit.cli.common import AllowUpsample, Channel, MaxSkipped, bar, only_given, single
from seqkit.cli.sharding import Cmd, Jobs
from seqkit.errors import MAX_SKIPPED

app = single()

_CTC_MS = 1000 * defaults.CTC_FRAME_SHIFT


def _by_model(text: str, ours: float, ctc: float) -> str:
    return f"{text} [default: {ours:g}; CTC {ctc:g}]"


@app.command()
def decode(
    paths: Annotated[list[str], typer.Argument(metavar="MODEL LEXICON LM INPUT HYP")],
    lm_weight: Annotated[
        float | None,
        typer.Option(min=0, help=_by_model("Weight of the LM.", defaults.LM_WEIGHT, defaults.CTC_LM_WEIGHT)),
    ] = None,
    word_penalty: Annotated[
        float | None, typer.Option(help="Cost of each word, in natural logs of the LM. [default: 0]")
    ] = None,
    beam: Annotated[
        float | None,
        typer.Option(
            min=0.01, help=_by_model("The search's beam: wider is slower and surer.", defaults.BEAM, defaults.CTC_BEAM)
        ),
    ] = None,
    max_active: Annotated[int, typer.Option(min=1, help="Most HMMs kept in a frame.")] = defaults.MAX_ACTIVE,
    min_active: Annotated[
        int | None,
        typer.Option(
            min=0, help=_by_model("Fewest HMMs kept in a frame.", defaults.MIN_ACTIVE, defaults.CTC_MIN_ACTIVE)
        ),
    ] = None,
    lattices: Annotated[str | None, typer.Option(metavar="FILE", help="Write word lattices too.")] = None,
    lattice_beam: Annotated[
        float, typer.Option(min=0, max=100, help="How far behind the best a lattice's paths may be.")
    ] = defaults.LATTICE_BEAM,
    loglikes: Annotated[bool, typer.Option(help="INPUT is a table of log-likelihoods of MODEL's tied states.")] = False,
    priors: Annotated[
        str | None, typer.Option(metavar="FILE", help="INPUT is a table of log posteriors: divide by these priors.")
    ] = None,
    ctc: Annotated[
        str | None, typer.Option(metavar="TOKENS", help="INPUT is a CTC model's output; give no MODEL.")
    ] = None,
    blank: Annotated[str | None, typer.Option(metavar="TOKEN", help="The CTC blank. [default: by its name]")] = None,
    frame_shift: Annotated[
        float | None,
        typer.Option(min=0.01, help=f"Step between the rows of a table, in ms. [default: MODEL's; CTC {_CTC_MS:g}]"),
    ] = None,
    stream: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="A further model of the same states; may be repeated.")
    ] = None,
    stream_weight: Annotated[
        list[float] | None, typer.Option(metavar="W", help="Each --stream's share of 1. [default: equal with MODEL's]")
    ] = None,
    gmm_weight: Annotated[
        float | None, typer.Option(min=0, max=1, help="A hybrid model's share for its Gaussians. [default: its own]")
    ] = None,
    channel: Channel = None,
    allow_upsample: AllowUpsample = False,
    max_skipped: MaxSkipped = MAX_SKIPPED,
    jobs: Jobs = 1,
    cmd: Cmd = None,
) -> None:
    """Recognise speech. A speaker-adapted model runs its extra passes by itself.

    \b
    MODEL    from `seqkit hmm`. One from `hmm combine` has its own LM weights and word penalties
    LEXICON  pronunciations: a file, or a Kaldi dict folder
    LM       an n-gram model: ARPA, gzipped or not, or from `seqkit lm copy`
    INPUT    a data directory, an audio file, a folder of them, or a table
    HYP      output: a line for each utterance, its key and then its words

    Example: seqkit decode exp/tri/final.mdl lexicon.txt lm.arpa.gz data/test test.hyp
    """
    if len(paths) != (4 if ctc else 5):
        raise typer.BadParameter(
            f"give {'' if ctc else 'MODEL '}LEXICON LM INPUT HYP; there are {len(paths)} arguments"
        )
    if (stream or stream_weight or gmm_weight is not None) and (ctc or loglikes or priors):
        raise typer.BadParameter("--stream and --gmm-weight need audio or features as INPUT")
    if lattices == paths[-1]:
        raise typer.BadParameter("--lattices and HYP need a place each")
    if blank and not ctc:
        raise typer.BadParameter("--blank needs --ctc")
    from seqkit.pipelines.shards import Shards
    from seqkit.pipelines.transcribing import Transcriber

    *_, lexicon, lm, source, hyp = paths
    weights = only_given(lm_weight=lm_weight, word_penalty=word_penalty)
    search = only_given(beam=beam, lattice_beam=lattice_beam, max_active=max_active, min_active=min_active)
    job = Transcriber(lexicon, lm, hyp, lattices, weights, search, Shards(jobs, cmd), max_skipped, bar("Decoding"))
    seconds = frame_shift and frame_shift / 1000
    if ctc:
        job.ctc(ctc, source, blank=blank, priors=priors, frame_shift=seconds)
    elif loglikes or priors:
        job.loglikes(paths[0], source, priors=priors, frame_shift=seconds)
    else:
        job.speech(
            paths[0],
            source,
            streams=stream or (),
            stream_weights=stream_weight or (),
            gmm_weight=gmm_weight,
            channel=channel,
            allow_upsample=allow_upsample,
        )
