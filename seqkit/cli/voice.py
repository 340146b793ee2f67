"""`seqkit voice`: train a voice and make it speak; and then the pieces of both."""

from typing import TYPE_CHECKING, Annotated

import typer

from seqkit import defaults
from seqkit.cli import voice_steps
from seqkit.cli.arguments import Filter, NewSpeech
from seqkit.cli.common import MaxSkipped, bundled, group, progress
from seqkit.cli.voice_options import (
    Epochs,
    Hmm,
    NewVoice,
    VoicePath,
    clustering_options,
    controls_options,
    spelling_options,
)
from seqkit.errors import MAX_SKIPPED, Tally
from seqkit.io.guard import check_output, check_outputs

if TYPE_CHECKING:
    from seqkit.synthesis.clustering import Clustering
    from seqkit.synthesis.generation import Controls
    from seqkit.synthesis.labelling import Spelling

app = group("Train a synthetic voice, and make it speak.")


@app.command()
@bundled("options", clustering_options)
@bundled("spelling", spelling_options)
def train(
    data: Annotated[str, typer.Argument(metavar="DATA", help="One speaker: a data directory or a festvox folder.")],
    out: NewVoice,
    spelling: "Spelling",
    options: "Clustering",
    labels: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="A table from `voice labels`, with --language; or HTS labels with times."),
    ] = None,
    parameters: Annotated[str | None, typer.Option(metavar="TABLE", help="Use these, from `vocoder analyze`.")] = None,
    sample_frequency: Annotated[
        int | None,
        typer.Option(metavar="HZ", help="The voice's rate. [default: the recordings' lowest, at most 16000]"),
    ] = None,
    hmm: Hmm = False,
    mge_epochs: Epochs = defaults.MGE_EPOCHS,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Build a voice from recordings and transcripts. It labels and analyses them, unless it is given the results.

    Example: seqkit voice train cmu_us_slt_arctic voice.mdl
    """
    if labels and not (spelling.language or spelling.questions):
        raise typer.BadParameter("--labels needs their --language, or for HTS labels --questions")
    if parameters and sample_frequency:
        raise typer.BadParameter("--parameters have their own rate, so leave out --sample-frequency")
    from seqkit.synthesis import training
    from seqkit.synthesis.preparation import prepare
    from seqkit.synthesis.voice import write_voice

    check_output(out)
    language, corpus = prepare(
        data, spelling, labels=labels, parameters=parameters, rate=sample_frequency, max_skipped=max_skipped
    )
    write_voice(out, training.train(language, corpus, options, geometric=hmm, mge_epochs=mge_epochs))


@app.command()
@bundled("controls", controls_options)
def say(
    voice: VoicePath,
    text: Annotated[str, typer.Argument(metavar="TEXT", help="A Kaldi text file; prose, if OUT is one file; or -.")],
    out: NewSpeech,
    controls: "Controls",
    filter: Filter = "world",
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Speak. A voice that was trained on HTS labels takes a label file, or a folder of them, as its TEXT.

    Example: echo 'It costs $4.50, Dr. Smith.' | seqkit voice say voice.mdl - hello.wav
    """
    check_outputs(out)
    from seqkit.io.wave_output import is_one_wave, write_waves
    from seqkit.synthesis.speaking import read_script, speak
    from seqkit.synthesis.voice import read_voice

    speaker, prose = read_voice(voice), is_one_wave(out)
    with write_waves(out) as put, Tally(max_skipped) as tally:
        script = read_script(speaker, text, tally, prose=prose)
        for key, wave in speak(speaker, progress(script, "Speaking"), controls, filter):
            put(key, wave)


for step in ("labels", "init", "reestimate", "cluster", "mge", "generate"):
    app.command()(getattr(voice_steps, step))
