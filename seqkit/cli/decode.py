"""`seqkit decode`: speech to words."""

from typing import Annotated

import typer

from seqkit.cli.common import AllowUpsample, Channel, MaxSkipped, progress, single
from seqkit.cli.sharding import Cmd, Jobs
from seqkit.errors import MAX_SKIPPED, Tally

app = single()


@app.command()
def decode(
    paths: Annotated[list[str], typer.Argument(metavar="MODEL LEXICON LM INPUT HYP")],
    lm_weight: Annotated[float | None, typer.Option(min=0, help="Weight of the LM. [default: 15; CTC 0.75]")] = None,
    word_penalty: Annotated[
        float | None, typer.Option(help="Cost of each word, in natural logs of the LM. [default: 0]")
    ] = None,
    beam: Annotated[
        float | None, typer.Option(min=0.01, help="Wider is slower and surer. [default: 13; CTC 15]")
    ] = None,
    max_active: Annotated[int, typer.Option(min=1, help="Most HMMs kept in a frame.")] = 4000,
    min_active: Annotated[
        int | None, typer.Option(min=0, help="Fewest HMMs kept in a frame. [default: 200; CTC 5]")
    ] = None,
    lattices: Annotated[str | None, typer.Option(metavar="FILE", help="Write word lattices too.")] = None,
    lattice_beam: Annotated[float, typer.Option(min=0, max=100, help="How far behind their paths may be.")] = 6.0,
    loglikes: Annotated[bool, typer.Option(help="INPUT is a table of log-likelihoods of MODEL's tied states.")] = False,
    priors: Annotated[
        str | None, typer.Option(metavar="FILE", help="It holds log posteriors: divide by these.")
    ] = None,
    ctc: Annotated[
        str | None, typer.Option(metavar="TOKENS", help="INPUT is a CTC model's output; give no MODEL.")
    ] = None,
    blank: Annotated[str | None, typer.Option(metavar="TOKEN", help="The CTC blank. [default: by its name]")] = None,
    frame_shift: Annotated[
        float | None, typer.Option(min=0.01, help="Of log-likelihoods, in ms. [default: the model's; CTC 20]")
    ] = None,
    stream: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="A further model of the same states; may be repeated.")
    ] = None,
    stream_weight: Annotated[
        list[float] | None, typer.Option(metavar="W", help="Each one's share of 1. [default: equal with MODEL's]")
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
    from seqkit.acoustic.systems import read_systems
    from seqkit.corpus.lexicon import read_lexicon
    from seqkit.lm.ngram import read_ngram
    from seqkit.pipelines import outside
    from seqkit.pipelines.combination import recogniser_for
    from seqkit.pipelines.shards import Shards
    from seqkit.pipelines.streams import read_streams
    from seqkit.search.ctc import read_tokens
    from seqkit.search.decoder import SearchOptions

    *_, lexicon, lm, source, hyp = paths
    given = {"lm_weight": lm_weight, "word_penalty": word_penalty}
    weights = {name: value for name, value in given.items() if value is not None}
    usual = outside.CTC_OPTIONS if ctc else SearchOptions()
    min_active = usual.min_active if min_active is None else min_active
    options = SearchOptions(beam or usual.beam, lattice_beam, max_active, min_active)
    shards, tally = Shards(jobs, cmd), Tally(max_skipped)
    if ctc:
        tokens, shift = read_tokens(ctc), 0.02
        chosen = outside.CTC_WEIGHTS._replace(**weights)
        recogniser = outside.ctc_recogniser(tokens, read_lexicon(lexicon), read_ngram(lm), chosen, options, blank)
    else:
        systems = read_systems(paths[0], gmm_weight)
        model, shift = systems[0].model, systems[0].model.front_end.frame_shift
        recogniser = recogniser_for(systems, read_lexicon(lexicon), read_ngram(lm), weights, options)
    if ctc or loglikes or priors:
        table = outside.read_outputs(source, recogniser.columns, tally, ctc=bool(ctc), priors=priors)
        table = outside.ctc_outputs(table, tokens, blank) if ctc else table
        found, shift = recogniser.decode_loglikes(table, shards, hyp), frame_shift / 1000 if frame_shift else shift
    else:
        streams = read_streams(model, stream or (), stream_weight or ())
        found = recogniser.decode(
            source, tally, shards, hyp, channel=channel, allow_upsample=allow_upsample, streams=streams
        )
    recogniser.write(progress(found, "Decoding"), hyp, lattices, shift, tally)
