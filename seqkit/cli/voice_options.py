"""The arguments and options that the commands of `seqkit voice` have in common."""

from typing import TYPE_CHECKING, Annotated

import typer

from seqkit import defaults
from seqkit.cli.common import Seed

if TYPE_CHECKING:
    from seqkit.synthesis.clustering import Clustering
    from seqkit.synthesis.generation import Controls
    from seqkit.synthesis.labelling import Spelling

VoicePath = Annotated[str, typer.Argument(metavar="VOICE", help="A voice, e.g. voice.mdl.")]
NewVoice = Annotated[str, typer.Argument(metavar="OUT", help="The voice to write.")]
LabelTable = Annotated[str, typer.Argument(metavar="LABELS", help="From `voice labels`, e.g. labels.ark.")]
ParameterTable = Annotated[str, typer.Argument(metavar="PARAMETERS", help="From `vocoder analyze`, e.g. params.ark.")]
Hmm = Annotated[bool, typer.Option("--hmm/--hsmm", help="Give states self-loops, or Gaussian durations.")]
Epochs = Annotated[int, typer.Option(min=0, help="Passes of minimum generation error training.")]


def spelling_options(
    lexicon: Annotated[
        str | None, typer.Option(metavar="FILE", help="Pronunciations, in place of English CMUdict's.")
    ] = None,
    letters: Annotated[bool, typer.Option("--letters", help="Take the letters for the phones.")] = False,
    english: Annotated[
        bool, typer.Option("--english", help="With --lexicon or --letters, read numbers and such in English.")
    ] = False,
    questions: Annotated[
        str | None, typer.Option(metavar="FILE", help="An HTS question file, for HTS labels in place of text.")
    ] = None,
    language: Annotated[
        str | None, typer.Option(metavar="FILE", help="Read as this voice or language file does.")
    ] = None,
) -> "Spelling":
    if sum(map(bool, (lexicon, letters, questions, language))) > 1:
        raise typer.BadParameter("give at most one of --lexicon, --letters, --questions and --language")
    if english and (questions or language):
        raise typer.BadParameter("--english goes with --lexicon or --letters")
    from seqkit.synthesis.labelling import Spelling

    return Spelling(language, lexicon, letters, english or None, questions)


def clustering_options(
    trees: Annotated[
        int, typer.Option(min=1, max=64, help="Decision trees for each state and stream; they are averaged.")
    ] = defaults.TREES,
    mdl_factor: Annotated[
        float, typer.Option(min=0, max=1000, help="Weight of a leaf's description length: more, fewer leaves.")
    ] = defaults.MDL_FACTOR,
    seed: Seed = 0,
) -> "Clustering":
    from seqkit.synthesis.clustering import Clustering

    return Clustering(trees, mdl_factor, seed)


def controls_options(
    rate: Annotated[float, typer.Option(min=0.25, max=4, help="Speaking rate: 2 is twice as fast.")] = 1.0,
    pitch: Annotated[float, typer.Option(min=-24, max=24, help="Shift of the pitch, in semitones.")] = 0.0,
    pitch_range: Annotated[
        float, typer.Option(min=0, max=4, help="Factor on the pitch's movements: 0 is a monotone.")
    ] = 1.0,
    global_variance: Annotated[
        float,
        typer.Option(min=0, max=2, help="Against over-smoothing: 0 for none; 1 gives the speaker's own variance."),
    ] = 1.0,
    postfilter: Annotated[float, typer.Option(min=0, max=1, help="Sharpening of the formants: 0 for none.")] = 0.0,
    temperature: Annotated[
        float, typer.Option(min=0, max=2, help="0 gives the likeliest trajectories, and 1 samples them.")
    ] = 0.0,
    seed: Seed = 0,
) -> "Controls":
    from seqkit.synthesis.generation import Controls

    return Controls(rate, pitch, pitch_range, global_variance, postfilter, temperature, seed)
