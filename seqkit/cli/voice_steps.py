"""The pieces of `seqkit voice train` and `say`, for those who write their own schedule."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

import typer

from seqkit import defaults
from seqkit.cli.common import Json, MaxSkipped, Seed, bar, bundled, is_stdout, report
from seqkit.cli.voice_options import (
    Epochs,
    Hmm,
    LabelTable,
    NewVoice,
    ParameterTable,
    VoicePath,
    clustering_options,
    controls_options,
    spelling_options,
)
from seqkit.errors import MAX_SKIPPED, InputError, Tally
from seqkit.io.guard import check_output, check_outputs, may_replace

if TYPE_CHECKING:
    from seqkit.synthesis.clustering import Clustering
    from seqkit.synthesis.generation import Controls
    from seqkit.synthesis.labelling import Spelling


@bundled("spelling", spelling_options)
def labels(
    source: Annotated[
        str,
        typer.Argument(metavar="INPUT", help="A data directory or festvox folder, a Kaldi text file, or HTS labels."),
    ],
    out: Annotated[str, typer.Argument(metavar="OUT", help="The labels, e.g. labels.ark.")],
    spelling: "Spelling",
    write_language: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the front end, which `init` needs.")
    ] = None,
    aligner: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Align with this model. [default: train one on INPUT]")
    ] = None,
    write_aligner: Annotated[str | None, typer.Option(metavar="MODEL", help="Write the aligner.")] = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Write the context of each phone. Recordings are aligned, which gives their times, pronunciations and pauses.

    Example: seqkit voice labels --write-language language.mdl data/train labels.ark
    """
    if not (spelling.language or write_language):
        raise typer.BadParameter("labels belong to a language: give --language, or --write-language for a new one")
    check_outputs(out, write_language, write_aligner)
    from seqkit.acoustic.model import read_acoustic_model, write_acoustic_model
    from seqkit.io.tables import write_table
    from seqkit.synthesis import language
    from seqkit.synthesis.labelling import make_labels

    with write_table(out) as table:
        with Tally(max_skipped) as tally:
            made = make_labels(source, spelling, tally, read_acoustic_model(aligner) if aligner else None)
        for key, found in made.labels.items():
            table[key] = found.matrix()
        if write_aligner:
            if made.aligner is None:
                raise InputError(f"{source} holds no recordings, so there is no aligner to write")
            write_acoustic_model(write_aligner, made.aligner)
        if write_language:
            language.write_language(write_language, made.language)


def init(
    language: Annotated[str, typer.Argument(metavar="LANGUAGE", help="From `voice labels --write-language`.")],
    labels: LabelTable,
    parameters: ParameterTable,
    out: NewVoice,
    hmm: Hmm = False,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Make a voice of monophones from the labels' times.

    Example: seqkit voice init language.mdl labels.ark params.ark 0.mdl
    """
    check_outputs(out)
    from seqkit.synthesis.corpus import read_corpus
    from seqkit.synthesis.language import read_language
    from seqkit.synthesis.training import initialise
    from seqkit.synthesis.voice import write_voice

    reading = read_language(language)
    write_voice(out, initialise(reading, read_corpus(reading, labels, parameters, max_skipped), hmm))


def _step(step: Callable, path: str, labels: str, parameters: str, out: str, max_skipped: float, *options: Any) -> None:
    from seqkit.synthesis.corpus import read_corpus
    from seqkit.synthesis.training import check_fit
    from seqkit.synthesis.voice import read_voice, write_voice

    may_replace(path)
    check_output(out)
    voice = read_voice(path)
    corpus = read_corpus(voice.language, labels, parameters, max_skipped)
    check_fit(voice, corpus)
    write_voice(out, step(voice, corpus, *options))


def reestimate(
    voice: VoicePath,
    labels: LabelTable,
    parameters: ParameterTable,
    out: NewVoice,
    num_iters: Annotated[int, typer.Option(min=1, help="Iterations.")] = defaults.VOICE_ITERS,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Re-estimate all streams and durations by semi-Markov forward-backward.

    Example: seqkit voice reestimate 0.mdl labels.ark params.ark 1.mdl
    """
    from seqkit.synthesis import training

    _step(training.reestimate, voice, labels, parameters, out, max_skipped, num_iters)


@bundled("options", clustering_options)
def cluster(
    voice: VoicePath,
    labels: LabelTable,
    parameters: ParameterTable,
    out: NewVoice,
    options: "Clustering",
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Grow new decision trees for each stream and for durations, as far as description length allows.

    Example: seqkit voice cluster 1.mdl labels.ark params.ark 2.mdl
    """
    from seqkit.synthesis import training

    _step(training.cluster, voice, labels, parameters, out, max_skipped, options)


def mge(
    voice: VoicePath,
    labels: LabelTable,
    parameters: ParameterTable,
    out: NewVoice,
    epochs: Epochs = defaults.MGE_EPOCHS,
    seed: Seed = 0,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Train the spectrum and the pitch for minimum generation error. This is the last step.

    Example: seqkit voice mge 2.mdl labels.ark params.ark voice.mdl
    """
    from seqkit.synthesis.mge import train_mge

    _step(train_mge, voice, labels, parameters, out, max_skipped, epochs, seed)


@bundled("controls", controls_options)
def generate(
    voice: VoicePath,
    labels: LabelTable,
    out: Annotated[str, typer.Argument(metavar="OUT", help="The parameters for `vocoder synthesize`, e.g. ark:-.")],
    controls: "Controls",
    keep_times: Annotated[bool, typer.Option("--keep-times", help="Give each phone its label's length.")] = False,
    score_durations: Annotated[
        bool, typer.Option("--score-durations", help="Print how far the voice's phone lengths are from the labels'.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Generate vocoder parameters from labels.

    Example: seqkit voice generate voice.mdl labels.ark ark:- | seqkit vocoder synthesize ark:- speech
    """
    check_outputs(out)
    if (score_durations or as_json) and is_stdout(out):
        raise typer.BadParameter("the figures go to standard output, so write the parameters to a file")
    from seqkit.synthesis import generation
    from seqkit.synthesis.labels import read_labels
    from seqkit.synthesis.voice import read_voice

    speaker = read_voice(voice)
    given = dict(read_labels(labels, speaker.language, timed=keep_times or score_durations or as_json))
    generation.write_generated(speaker, given, out, controls, keep_times=keep_times, progress=bar("Generating"))
    if score_durations or as_json:
        report(generation.duration_errors(speaker, given.values()), as_json)
