"""`seqkit vocoder`: speech to parameters and back."""

from typing import Annotated, Literal

import typer

from seqkit.cli.common import MaxSkipped, Seed, group, progress
from seqkit.cli.feature_options import AllowUpsample, Channel
from seqkit.errors import MAX_SKIPPED, InputError, Tally
from seqkit.features.options import TRACKERS

app = group("Turn speech into vocoder parameters and back.")


@app.command()
def analyze(
    audio: Annotated[str, typer.Argument(metavar="AUDIO", help="A file, a folder, or e.g. scp:wav.scp.")],
    output: Annotated[str, typer.Argument(metavar="PARAMETERS", help="Output, e.g. params.ark or ark:-.")],
    sample_frequency: Annotated[
        int | None, typer.Option(metavar="HZ", help="Resample to this rate.  [default: the audio's]")
    ] = None,
    frame_shift: Annotated[float, typer.Option(help="Step between frames, in ms.")] = 5.0,
    order: Annotated[int, typer.Option(help="Mel-cepstral coefficients after c0.")] = 39,
    tracker: Annotated[str, typer.Option(metavar="NAME", help=f"Finds F0: one of {', '.join(TRACKERS)}.")] = "nccf",
    min_f0: Annotated[float, typer.Option(help="Lowest F0, in Hz.")] = 50.0,
    max_f0: Annotated[float, typer.Option(help="Highest F0, in Hz.")] = 600.0,
    channel: Channel = -1,
    allow_upsample: AllowUpsample = False,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Write a matrix for each recording: mel-cepstrum, log F0, voicing, five aperiodicities, rate and frame shift.

    Example: seqkit vocoder analyze corpus/wav params.ark
    """
    from seqkit.frontend.extraction import audio_of
    from seqkit.io.tables import write_table
    from seqkit.synthesis.analysis import AnalysisOptions, analyze_all

    try:
        options = AnalysisOptions(
            sample_frequency=sample_frequency,
            frame_shift=frame_shift,
            order=order,
            tracker=tracker,
            min_f0=min_f0,
            max_f0=max_f0,
        )
    except InputError as error:
        raise typer.BadParameter(str(error)) from None
    with write_table(output) as out, Tally(max_skipped) as tally:
        entries, chosen = audio_of(audio, max_skipped), None if channel < 0 else channel
        results = analyze_all(entries, options, tally, channel=chosen, allow_upsample=allow_upsample)
        for key, matrix in progress(results, "Analysing"):
            out[key] = matrix
            tally.done += 1


@app.command()
def synthesize(
    parameters: Annotated[str, typer.Argument(metavar="PARAMETERS", help="From `vocoder analyze`, e.g. params.ark.")],
    output: Annotated[str, typer.Argument(metavar="OUT", help="A folder for KEY.wav, one x.wav, or e.g. ark:-.")],
    method: Annotated[
        Literal["world", "mlsa"], typer.Option("--filter", help="A filter for each period, or SPTK's recursive one.")
    ] = "world",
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

    speak, tally = partial(waveform.synthesize, method=method, seed=seed), Tally(max_skipped)
    write_each(speak, progress(read_parameters(parameters, tally), "Synthesising"), output, tally)
