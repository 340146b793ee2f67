"""`seqkit nbest segments` and `examples`, which `nbest` registers: the phone segments of the SVM/HMM hybrid."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

from seqkit import defaults
from seqkit.cli.arguments import Beam, Data, LexiconPath, Model, NewFolder, RetryBeam, Transforms
from seqkit.cli.common import MaxSkipped
from seqkit.errors import MAX_SKIPPED
from seqkit.io.guard import check_folder

if TYPE_CHECKING:
    from seqkit.rescoring.columns import Scorer
    from seqkit.rescoring.segment_folders import Speech


def segments(
    model: Model,
    lexicon: LexiconPath,
    data: Data,
    nbest: Annotated[str, typer.Argument(metavar="NBEST", help="N-best lists of DATA's utterances; or -.")],
    out: NewFolder,
    segmentation: Annotated[
        Literal["own", "first", "reference"],
        typer.Option(help="Each hypothesis's own, that of its list's first, or the transcript's (an oracle)."),
    ] = "own",
    transforms: Transforms = None,
    beam: Beam = defaults.ALIGN_BEAM,
    retry_beam: RetryBeam = defaults.SEGMENTS_RETRY_BEAM,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Align each hypothesis, and make a vector of each phone, for `nbest score --classifier`.

    Example: seqkit nbest segments exp/tri/final.mdl lexicon.txt data/dev dev.nbest.tsv dev.segments
    """
    from seqkit.rescoring.segment_folders import make_segments

    check_folder(out)
    speech = _speech(model, lexicon, data, transforms, (beam, retry_beam), max_skipped)
    make_segments(speech, nbest, out, segmentation)


def examples(
    model: Model,
    lexicon: LexiconPath,
    data: Data,
    out: NewFolder,
    negatives: Annotated[
        str | None, typer.Option(metavar="NBEST", help="Lists of DATA, whose wrong segments become negative examples.")
    ] = None,
    transforms: Transforms = None,
    beam: Beam = defaults.ALIGN_BEAM,
    retry_beam: RetryBeam = defaults.SEGMENTS_RETRY_BEAM,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Align the transcripts, and make a labelled vector of each phone, for `classify train`.

    Example: seqkit nbest examples --negatives train.nbest.tsv exp/tri/final.mdl lexicon.txt data/train examples
    """
    from seqkit.rescoring.segment_folders import make_examples

    check_folder(out)
    speech = _speech(model, lexicon, data, transforms, (beam, retry_beam), max_skipped)
    make_examples(speech, out, negatives)


def scorer(classifier: str | None, folder: str | None) -> "Scorer":
    """For `nbest score`."""
    from seqkit.classifiers.model import read_classifier
    from seqkit.rescoring.hybrid import SegmentScorer

    if not (classifier and folder):
        raise typer.BadParameter("--classifier and --segments go together; `seqkit nbest segments` makes the latter")
    return SegmentScorer(read_classifier(classifier), folder)


def _speech(
    model: str, lexicon: str, data: str, transforms: str | None, beams: tuple[float, float], max_skipped: float
) -> "Speech":
    from seqkit.acoustic.model import read_acoustic_model
    from seqkit.corpus.lexicon import read_lexicon
    from seqkit.rescoring.segment_folders import Speech
    from seqkit.search.aligner import Beams

    return Speech(read_acoustic_model(model), read_lexicon(lexicon), data, transforms, Beams(*beams), max_skipped)
