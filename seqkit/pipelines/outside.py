"""Decoding with other people's acoustic models: what they output, checked and turned into log-likelihoods."""

from collections.abc import Iterator

import numpy as np

from seqkit import defaults
from seqkit.corpus.lexicon import Lexicon
from seqkit.errors import InputError, Tally
from seqkit.io.tables import read_matrices
from seqkit.io.text import read_lines
from seqkit.lm.ngram import NgramModel
from seqkit.pipelines.decoding import Recogniser
from seqkit.search.ctc import are_probabilities, find_blank, find_separator, for_tokens, log_posteriors
from seqkit.search.decoder import SearchOptions
from seqkit.search.lattice import Weights

Outputs = Iterator[tuple[str, np.ndarray]]

CTC_WEIGHTS = Weights(defaults.CTC_LM_WEIGHT)
CTC_OPTIONS = SearchOptions(defaults.CTC_BEAM, min_active=defaults.CTC_MIN_ACTIVE)
_IMPOSSIBLE = -1e4  # as a log probability
_ENOUGH_FRAMES = 50  # to expect a blank among them


def ctc_recogniser(
    tokens: list[str],
    lexicon: Lexicon,
    lm: NgramModel,
    weights: Weights = CTC_WEIGHTS,
    options: SearchOptions = CTC_OPTIONS,
    blank: str | None = None,
) -> Recogniser:
    """For a CTC model with these `tokens` as its columns. Beams are plain differences of log probability here."""
    return Recogniser(*for_tokens(lexicon, tokens, blank), lm, weights, options, beam_scale=1.0)


def read_outputs(table: str, columns: int, tally: Tally, *, ctc: bool = False, priors: str | None = None) -> Outputs:
    """Log-likelihoods from a table of them, of a network's output with a file of `priors`, or of a CTC model's output.

    An output may be logits, log posteriors or posteriors.
    """
    log_priors = read_log_priors(priors, columns) if priors else None
    for key, matrix in read_matrices(table, tally=tally):
        if not matrix.size:
            tally.skip(key, "its matrix is empty")
            continue
        if matrix.shape[1] != columns:
            raise InputError(
                f"{table}: '{key}' has {matrix.shape[1]} columns, but there are {columns} "
                + ("tokens" if ctc else "tied states in the model (`seqkit hmm align --targets` numbers them)")
                + ". A matrix needs a row for each frame and a column for each of these."
            )
        matrix = log_posteriors(matrix) if ctc or priors or are_probabilities(matrix) else matrix
        yield key, matrix if log_priors is None else matrix - log_priors


def ctc_outputs(table: Outputs, tokens: list[str], blank: str | None = None) -> Outputs:
    """`table`, ready to search. It ends in an error if a token that was taken for the blank never acts as one.

    Words end in a separator, which many models leave out after the last. So one more frame offers it at no cost.
    """
    column, separator = find_blank(tokens, blank), find_separator(tokens)
    closing = np.full((int(separator >= 0), len(tokens)), _IMPOSSIBLE, np.float32)
    closing[:, [column, separator]] = 0
    wins = np.zeros(len(tokens), np.int64)
    for key, matrix in table:
        if not wins[column]:
            wins += np.bincount(matrix.argmax(axis=1), minlength=len(tokens))
        yield key, np.concatenate([matrix, closing])
    if not blank and not wins[column] and wins.sum() >= _ENOUGH_FRAMES:
        raise InputError(
            f"'{tokens[column]}' was taken for the blank, but no frame favours it; the commonest token is "
            f"'{tokens[wins.argmax()]}'. Check that the tokens are in the order of the columns, and pass --blank"
        )


def read_log_priors(path: str, columns: int) -> np.ndarray:
    """From a text vector of priors or counts, with or without Kaldi's brackets."""
    try:
        counts = np.array([word for _, line in read_lines(path) for word in line.strip("[]").split()], np.float64)
    except ValueError as error:
        raise InputError(f"{path} is not a list of numbers ({error}); `seqkit hmm align --priors` writes one") from None
    if len(counts) != columns or not (np.isfinite(counts) & (counts >= 0)).all() or not counts.any():
        raise InputError(
            f"{path} has {len(counts)} numbers; it needs {columns} priors or counts, none of them negative"
        )
    return np.log(np.where(counts > 0, counts / counts.sum(), 1)).astype(np.float32)  # an unseen state gets no boost
