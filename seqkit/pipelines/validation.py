"""Validating a corpus whole, with its features and language model, which `seqkit.corpus` cannot read by itself."""

from seqkit.corpus import validation
from seqkit.errors import MAX_SKIPPED
from seqkit.frontend.store import read_features
from seqkit.io.files import AnyPath


def validate(
    folder: AnyPath, *, lexicon: AnyPath | None = None, quick: bool = False, max_skipped: float = MAX_SKIPPED
) -> validation.Validation:
    """Every problem of a data directory or a corpus. With `quick`, only the headers of the audio are read."""
    return validation.validate(
        folder,
        lexicon=lexicon,
        quick=quick,
        max_skipped=max_skipped,
        check_features=read_features,
        read_lm_words=_lm_words,
    )


def _lm_words(path: str) -> list[str]:
    from seqkit.lm.ngram import read_ngram

    return read_ngram(path).words
