"""`seqkit tube`: the probabilistic acoustic tube, from speech to parameters and back."""

from typing import Annotated, Any

import typer

from seqkit.cli.arguments import Audio, Key, NewImage, NewSpeech
from seqkit.cli.common import (
    AllowUpsample,
    Channel,
    MaxSkipped,
    Seed,
    as_usage,
    group,
    one_stdout,
    progress,
)
from seqkit.cli.feature_options import with_options
from seqkit.errors import MAX_SKIPPED, Tally
from seqkit.io.guard import check_outputs
from seqkit.tube.options import Modulation, Polarity, Request, TubeOptions

app = group("Fit the probabilistic acoustic tube: pitch, glottal closures, voice and breath.")


@app.command()
@with_options(TubeOptions)
def analyze(
    audio: Audio,
    output: Annotated[str, typer.Argument(metavar="OUT", help="The parameters, e.g. params.ark or ark,t:-.")],
    closures: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write each key and its glottal closures, in seconds.")
    ] = None,
    cepstra: Annotated[
        str | None, typer.Option(metavar="TABLE", help="Write the vocal tract's cepstra alone, as features.")
    ] = None,
    voiced: Annotated[
        str | None, typer.Option(metavar="OUT", help="Write the voice: a folder for KEY.wav, one x.wav, or a table.")
    ] = None,
    breath: Annotated[str | None, typer.Option(metavar="OUT", help="Write the audio less the voice.")] = None,
    enhanced: Annotated[
        str | None, typer.Option(metavar="OUT", help="Write the audio without its background noise.")
    ] = None,
    modulation: Annotated[
        Modulation, typer.Option(help="Within a frame: none (PAT2), one for all harmonics, or random (PAT3).")
    ] = Request.modulation,
    polarity: Annotated[Polarity, typer.Option(help="Positive if closures point down.")] = Request.polarity,
    channel: Channel = None,
    allow_upsample: AllowUpsample = False,
    max_skipped: MaxSkipped = MAX_SKIPPED,
    *,
    given: dict[str, Any],
) -> None:
    """Write a matrix for each recording, with a row for each frame of the features.

    \b
    Columns: 0 voicing, 1 F0 (Hz), 2 group delay (ms), 3-5 glottal formant, bandwidth
    and tilt (Hz), 6 voiced gain, 7 breath gain, 8 breathiness, 9 evidence of voice,
    10-35 the vocal tract's cepstrum, 36 length fitted (ms), 37-42 modulation,
    43 polarity, 44 phase lead (Hz), 45 sample rate, 46 frame shift and 47 the first
    frame's centre (samples).

    Example: seqkit tube analyze --closures closures.txt corpus/wav params.ark
    """
    with as_usage():
        options = TubeOptions(**given)
    places = {name: out for name, out in (("voiced", voiced), ("breath", breath), ("enhanced", enhanced)) if out}
    outputs = [output, cepstra, closures, *places.values()]
    check_outputs(*outputs)
    one_stdout(*outputs)
    from seqkit.frontend.extraction import Extraction, audio_of
    from seqkit.pipelines.tube import Outputs, fit_all, sparing, write_fits

    job, tally = Extraction(options, channel, allow_upsample), Tally(max_skipped)
    request = Request(modulation=modulation, polarity=polarity, parts=tuple(places))
    fits = fit_all(sparing(audio_of(audio, max_skipped), places.values()), job, request, tally)
    write_fits(progress(fits, "Fitting"), Outputs(output, cepstra, closures, places), tally)


@app.command()
def synthesize(
    parameters: Annotated[str, typer.Argument(metavar="PARAMETERS", help="From `tube analyze`, e.g. params.ark.")],
    output: NewSpeech,
    pitch_scale: Annotated[float, typer.Option(min=0.25, max=4, help="Factor on F0.")] = 1.0,
    breath_scale: Annotated[
        float, typer.Option(min=0, max=100, help="Factor on the amplitude of the breath in voiced frames.")
    ] = 1.0,
    keep_phase: Annotated[
        bool, typer.Option("--keep-phase", help="Put the pulses where they were found, to copy the waveform.")
    ] = False,
    seed: Seed = 0,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Make speech from the parameters alone. An utterance that would clip is scaled down.

    Example: seqkit tube synthesize --pitch-scale 1.3 --breath-scale 0.5 params.ark higher
    """
    if keep_phase and pitch_scale != 1:
        raise typer.BadParameter("give --keep-phase or --pitch-scale, not both")
    from functools import partial

    from seqkit.io.wave_output import write_each
    from seqkit.tube import waveform
    from seqkit.tube.parameters import read_parameters

    tally = Tally(max_skipped)
    speak = partial(
        waveform.synthesize, pitch_scale=pitch_scale, breath_scale=breath_scale, keep_phase=keep_phase, seed=seed
    )
    write_each(speak, progress(read_parameters(parameters, tally), "Synthesising"), output, tally)


@app.command()
def plot(
    audio: Annotated[str, typer.Argument(metavar="AUDIO", help="What was analysed.")],
    parameters: Annotated[str, typer.Argument(metavar="PARAMETERS", help="From `tube analyze`, e.g. params.ark.")],
    image: NewImage,
    key: Key = None,
    time: Annotated[
        float | None, typer.Option(min=0, help="The frame to draw, in seconds. [default: the most surely voiced]")
    ] = None,
    channel: Channel = None,
) -> None:
    """Draw the fit around one frame: pitch, waveform and closures, spectrum, vocal tract and glottis.

    Example: seqkit tube plot --key utt1 --time 1.25 corpus/wav params.ark fit.png
    """
    from seqkit.plots.drawing import image_format
    from seqkit.plots.tube_fit import draw_fit, read_fit

    image_format(image)
    draw_fit(*read_fit(audio, parameters, key, channel), image, time)
