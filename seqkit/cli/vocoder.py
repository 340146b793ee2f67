"""`seqkit vocoder`: speech to parameters and back."""

from typing import Annotated

import typer

from seqkit import defaults
from seqkit.cli.arguments import Audio, Filter, NewSpeech
from seqkit.cli.common import AllowUpsample, Channel, MaxSkipped, Seed, as_usage, group, progress
from seqkit.errors import MAX_SKIPPED, Tally
from seqkit.features.options import TRACKERS

app = group("Turn speech into vocoder parameters and back.")


@app.command()
def analyze(
    audio: Audio,
    output: Annotated[str, typer.Argument(metavar="OUT", help="The parameters, e.g. params.ark or ark:-.")],
    sample_frequency: Annotated[
        int | None, typer.Option(metavar="HZ", help="Resample to this rate.  [default: the audio's]")
    ] = None,
    frame_shift: Annotated[float, typer.Option(help="Step between frames, in ms.")] = defaults.VOCODER_FRAME_SHIFT,
    order: Annotated[int, typer.Option(help="Mel-cepstral coefficients after c0.")] = defaults.VOCODER_ORDER,
    tracker: Annotated[str, typer.Option(metavar="NAME", help=f"Finds F0: one of {', '.join(TRACKERS)}.")] = "nccf",
    min_f0: Annotated[float, typer.Option(help="Lowest F0, in Hz.")] = defaults.VOCODER_MIN_F0,
    max_f0: Annotated[float, typer.Option(help="Highest F0, in Hz.")] = defaults.VOCODER_MAX_F0,
    channel: Channel = None,
    allow_upsample: AllowUpsample = False,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Write a matrix for each recording: mel-cepstrum, log F0, voicing, five aperiodicities, rate and frame shift.

    Example: seqkit vocoder analyze corpus/wav params.ark
    """
    from seqkit.frontend.extraction import audio_of
    from seqkit.io.tables import write_table
    from seqkit.synthesis.analysis import AnalysisOptions, analyze_all

    with as_usage():
        options = AnalysisOptions(
            sample_frequency=sample_frequency,
            frame_shift=frame_shift,
            order=order,
            tracker=tracker,
            min_f0=min_f0,
            max_f0=max_f0,
        )
    with write_table(output) as out, Tally(max_skipped) as tally:
        entries = audio_of(audio, max_skipped)
        results = analyze_all(entries, options, tally, channel=channel, allow_upsample=allow_upsample)
        for key, matrix in progress(results, "Analysing"):
            out[key] = matrix
            tally.done += 1


@app.command()
def synthesize(
    parameters: Annotated[str, typer.Argument(metavar="PARAMETERS", help="From `vocoder analyze`, e.g. params.ark.")],
    output: NewSpeech,
    filter: Filter = "world",
    seed: Seed = 0,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Make speech from vocoder parameters. An utterance that would clip is scaled down.

    Example: seqkit vocoder synthesize params.ark resynthesised
    """
    from functools import partial

    from seqkit.io.wave_output import write_each
    from seqkit.synthesis import waveform
    from seqkit.synthesis.parameters import read_parameters

    speak, tally = partial(waveform.synthesize, filter=filter, seed=seed), Tally(max_skipped)
    write_each(speak, progress(read_parameters(parameters, tally), "Synthesising"), output, tally)
