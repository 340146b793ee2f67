"""Training a random field on a text: its features, the iterations, their record, and checkpoints."""

import dataclasses
import logging
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from seqkit.errors import InputError
from seqkit.io.files import AnyPath
from seqkit.io.sentences import read_sentences
from seqkit.lm.checkpoints import Checkpoints, digest_of
from seqkit.lm.common_words import CommonText
from seqkit.lm.trf.approximation import Approximation, State
from seqkit.lm.trf.features import extract
from seqkit.lm.trf.lengths import length_shares, length_terms
from seqkit.lm.trf.model import FROM_TRAINING, LONGEST, TrfModel, write_trf
from seqkit.lm.trf.options import L2_SENTENCES, TrfOptions
from seqkit.lm.trf.templates import TYPES, lay_out, templates_of
from seqkit.lm.trie import LN10
from seqkit.native import threads

log = logging.getLogger(__name__)

MAX_TOKENS = 20_000_000  # each takes about 1.5 kB

_REPORTS = 100  # in a run
_REPORTS_A_MESSAGE = 5
_SHORTEST_STRETCH = 10  # iterations


class Report(NamedTuple):
    """On the iterations since the last report. The losses rest on training's normalisers, so show only the trend."""

    iteration: float
    loss: float  # nats for each word and sentence end of the text
    dev_loss: float  # the same for the held-out text, or NaN
    jumps_accepted: float  # as a share
    classes_accepted: float
    length_distance: float  # total variation between the lengths drawn and pi0. It grows if zeta lags the weights
    words_drawn: float


def check_options(options: TrfOptions) -> None:
    if not options.features or not set(options.features) <= set(TYPES):
        raise InputError(f"--features is '{'+'.join(options.features)}'; choose among {', '.join(TYPES)}, as in w+c+ws")
    if not 0 < options.learning_rate <= 1:
        raise InputError(f"--learning-rate is {options.learning_rate}; it must be above 0 and at most 1")
    if options.l2 is not None and not 1e-12 <= options.l2 <= 1e3:
        raise InputError(f"--l2 is {options.l2}; it must be from 1e-12 to 1000, or some weights would grow for ever")
    if not 1 <= options.max_words <= LONGEST:
        raise InputError(f"--max-words is {options.max_words}; it must be from 1 to {LONGEST}")


def check_size(text: CommonText) -> None:
    if len(text.tokens) > MAX_TOKENS:
        raise InputError(f"the text has {len(text.tokens)} words, and a random field takes {MAX_TOKENS}; use a part")


def train_trf(
    text: CommonText,
    classes: np.ndarray,
    options: TrfOptions,
    output: AnyPath | None = None,
    *,
    dev: AnyPath | None = None,
    keyed: bool | None = None,
    watch: Callable[[list[Report]], None] = lambda reports: None,
) -> TrfModel:
    """Train a model, given each word's class from 0, and write it to `output`.

    Checkpoints are kept beside `output`, and a run with the same inputs goes on from the last. `watch` is shown the
    reports so far at each checkpoint, and at the end. They include the loss on the text `dev`.
    """
    check_options(options)
    check_size(text)
    # A run of any length begins with the same iterations.
    settings = dataclasses.replace(options, num_iters=0)
    checkpoints = Checkpoints(output, digest_of(settings, text.tokens, text.lengths, classes))

    text = text._replace(lengths=_cut(text.lengths, options.max_words))
    model, search = _start(text, classes, options)
    held_out = [] if dev is None else [block.tokens for block in read_sentences(dev, model.vocabulary, keyed=keyed)]

    reports = _resume(checkpoints, search, options.num_iters)
    with ThreadPoolExecutor(threads.count()) as pool:  # one for the whole run, as an iteration takes milliseconds
        for stretch in _stretches(int(reports[-1].iteration) if reports else 0, options.num_iters):
            sampling = _iterate(search, stretch, pool.map if threads.count() > 1 else map)
            model.log_z[:] = search.log_z()
            reports.append(Report(stretch[-1], *_losses(model, search.mean, text.lengths, held_out), *sampling))
            if len(reports) % _REPORTS_A_MESSAGE == 0 or stretch[-1] == options.num_iters:
                _log(reports[-1], options.num_iters)
            if checkpoints.due and stretch[-1] < options.num_iters:
                checkpoints.save({}, {**search.state._asdict(), "reports": np.array(reports)})
                watch(reports)
    log.info("drew %d words in all", sum(report.words_drawn for report in reports))
    if output is not None:
        write_trf(output, model)
    checkpoints.remove()
    watch(reports)
    return model


def _start(text: CommonText, classes: np.ndarray, options: TrfOptions) -> tuple[TrfModel, Approximation]:
    """A model whose weights are 0, and the search that changes them in place."""
    by_class = np.argsort(classes, kind="stable")
    words, classes = [text.words[word] for word in by_class], classes[by_class].astype(np.uint16)
    grid = lay_out(np.argsort(by_class)[text.tokens], text.lengths, classes)
    features, moments = extract(templates_of(options.features), grid)
    if not features.count:
        raise InputError("the sentences are too short for any of these --features; add w")
    log.info("%d features of %d words in %d classes", features.count, len(words), classes[-1] + 1)
    shares, l2 = length_shares(text.lengths), options.l2 or L2_SENTENCES / len(text.lengths)
    search, notes = Approximation(features, moments, classes, shares, options, l2), {"normalisers": FROM_TRAINING}
    model = TrfModel(words, classes, len(text.rare), features, search.state.weights, shares, search.log_z(), notes)
    return model, search


def _losses(model: TrfModel, mean: np.ndarray, lengths: np.ndarray, held_out: list[np.ndarray]) -> tuple[float, float]:
    """On the training text, from its features' `mean` and its `lengths`, and on the blocks of a held-out one."""
    score = np.einsum("i,i", model.weights, mean, dtype=np.float64)
    loss = -(score + length_terms(lengths, model.shares, model.log_z).mean()) / (lengths.mean() + 1)
    return loss, -LN10 * np.concatenate(list(map(model.logprobs, held_out))).mean() if held_out else np.nan


def _cut(lengths: np.ndarray, longest: int) -> np.ndarray:
    """The lengths once each sentence of more than `longest` words is cut into equal pieces."""
    pieces = -(-lengths // longest)
    if cut := np.count_nonzero(pieces > 1):
        log.warning("cut %d sentences of more than %d words into pieces; see --max-words", cut, longest)
    place = np.arange(pieces.sum()) - np.repeat(np.cumsum(pieces) - pieces, pieces)
    return (np.repeat(lengths, pieces) + place) // np.repeat(pieces, pieces)


def _resume(checkpoints: Checkpoints, search: Approximation, num_iters: int) -> list[Report]:
    """Put the state of an earlier run into `search`, and return its reports."""
    if not (saved := checkpoints.load()):
        return []
    reports = list(map(Report._make, saved.array("reports", np.float64, None, len(Report._fields)).tolist()))
    state = State(*(saved.array(name, own.dtype, len(own)) for name, own in search.state._asdict().items()))
    if not (reports and 0 < reports[-1].iteration < num_iters and search.restore(state)):
        return []
    log.info("going on from the checkpoint at iteration %d", reports[-1].iteration)
    return reports


def _stretches(done: int, num_iters: int) -> Iterable[range]:
    size = min(max(num_iters // _REPORTS, _SHORTEST_STRETCH), 1000)
    return (range(start + 1, min(start + size, num_iters) + 1) for start in range(done, num_iters, size))


def _iterate(search: Approximation, iterations: range, spread: Callable) -> tuple[float, float, float, float]:
    """Do these iterations. Returns the last four fields of their report."""
    accepted, drawn = np.zeros(2), np.zeros(len(search.prior))
    for iteration in iterations:
        accepted += search.iterate(iteration, spread)
        drawn += np.bincount(search.state.lengths - 1, minlength=len(drawn))
    words = float(drawn @ np.arange(1, len(drawn) + 1))
    return accepted[0] / drawn.sum(), accepted[1] / words, np.abs(drawn / drawn.sum() - search.prior).sum() / 2, words


def _log(report: Report, num_iters: int) -> None:
    log.info(
        "iteration %d of %d: loss %.3f%s, jumps accepted %.2f, classes accepted %.2f, length distance %.2f",
        report.iteration,
        num_iters,
        report.loss,
        "" if np.isnan(report.dev_loss) else f", held out {report.dev_loss:.3f}",
        *report[3:6],
    )
