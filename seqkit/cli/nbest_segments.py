"""`seqkit nbest segments` and `examples`, which `nbest` registers: the phone segments of the SVM/HMM hybrid."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from seqkit import defaults
from seqkit.cli.arguments import Beam, Data, LexiconPath, Model, NewFolder, RetryBeam, Transforms
from seqkit.cli.common import MaxSkipped
from seqkit.errors import MAX_SKIPPED, InputError, Tally

if TYPE_CHECKING:
    from seqkit.rescoring.columns import Scorer
    from seqkit.rescoring.segment_store import Aligned, Hypotheses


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
    from seqkit.rescoring.segment_store import read_hypotheses, write_segments

    hypotheses = read_hypotheses(nbest)
    references = _references(data) if segmentation == "reference" else None
    with _aligned(model, lexicon, data, hypotheses, references, transforms, (beam, retry_beam), max_skipped) as found:
        write_segments(out, found[0], hypotheses, found[1], segmentation)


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
    from seqkit.rescoring.segment_store import read_hypotheses, write_examples

    references, lists = _references(data), read_hypotheses(negatives) if negatives else {}
    if lists and lists.keys().isdisjoint(references):
        raise InputError(f"{negatives} has keys such as '{next(iter(lists))}', and none of those of {data}")
    hypotheses = {key: lists.get(key, []) for key in references}
    with _aligned(model, lexicon, data, hypotheses, references, transforms, (beam, retry_beam), max_skipped) as found:
        write_examples(out, *found, negatives=bool(negatives))


def scorer(classifier: str | None, folder: str | None) -> "Scorer":
    """For `nbest score`."""
    from seqkit.classifiers.model import read_classifier
    from seqkit.rescoring.hybrid import SegmentScorer

    if not (classifier and folder):
        raise typer.BadParameter("--classifier and --segments go together; `seqkit nbest segments` makes the latter")
    return SegmentScorer(read_classifier(classifier), folder)


def _references(data: str) -> dict[str, list[str]]:
    from seqkit.io.tables import read_tokens

    if not os.path.isfile(path := os.path.join(data, "text")):
        raise InputError(f"{path} does not exist; give a data directory with transcripts")
    return dict(read_tokens(path))


@contextmanager
def _aligned(
    model_path: str,
    lexicon: str,
    data: str,
    hypotheses: "Hypotheses",
    references: dict[str, list[str]] | None,
    transforms: str | None,
    beams: tuple[float, float],
    max_skipped: float,
) -> "Iterator[tuple[Iterator[Aligned], list[str]]]":
    """The aligned utterances, and the model's phones."""
    from seqkit.acoustic.model import read_acoustic_model
    from seqkit.corpus.lexicon import read_lexicon
    from seqkit.frontend.inputs import open_features
    from seqkit.rescoring.segment_store import align_lists, input_of
    from seqkit.rescoring.segments import Segmenter
    from seqkit.search.aligner import Beams

    model = read_acoustic_model(model_path)
    segmenter = Segmenter(model, read_lexicon(lexicon), Beams(*beams))
    with Tally(max_skipped) as tally, open_features(data, model.front_end.source, tally) as features:
        frames_of = input_of(model, features, transforms)
        yield align_lists(segmenter, features.keys, frames_of, hypotheses, references, tally), model.phones
