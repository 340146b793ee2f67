"""`seqkit lm classes`, `train-trf` and `normalize`, which `lm` registers."""

import re
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from seqkit.cli.arguments import NewModel
from seqkit.cli.common import Json, Seed, report
from seqkit.cli.lm_arguments import Keys, Texts, Vocab
from seqkit.errors import log
from seqkit.io.guard import check_output, check_outputs
from seqkit.lm.trf.options import (
    AIS_CHAINS,
    AIS_STEPS,
    L2_SENTENCES,
    MAX_CLASSES,
    MAX_PASSES,
    MIN_COUNT,
    NUM_CLASSES,
    TrfOptions,
)

if TYPE_CHECKING:
    import numpy as np

    from seqkit.lm.common_words import CommonText


MinCount = Annotated[int, typer.Option(min=1, help="Rarer words count as the unknown word.")]


def classes(
    texts: Texts,
    out: Annotated[str, typer.Argument(metavar="OUT", help="The classes: on each line a word and its class.")],
    num_classes: Annotated[int, typer.Option(min=1, max=MAX_CLASSES, help="Classes to make.")] = NUM_CLASSES,
    num_iters: Annotated[int, typer.Option(min=1, help="The most passes over the words.")] = MAX_PASSES,
    min_count: MinCount = MIN_COUNT,
    vocab: Vocab = None,
    keys: Keys = None,
) -> None:
    """Cluster words by the company they keep, with the exchange algorithm.

    Example: seqkit lm classes --num-classes 200 corpus.txt classes.txt
    """
    from seqkit.lm.class_file import check_replaceable, write_classes
    from seqkit.lm.common_words import read_common_text
    from seqkit.lm.slips import refuse_models

    check_outputs(out)
    refuse_models([*texts, out])
    check_replaceable(out)
    text = read_common_text(texts, min_count, vocab=vocab, keyed=keys)
    write_classes(out, text, _cluster(text, num_classes, num_iters))


def train_trf(
    texts: Texts,
    out: NewModel,
    features: Annotated[
        str, typer.Option(metavar="TYPES", help="Feature types, among w, c, ws, cs, wsh, csh and cpw.")
    ] = "+".join(TrfOptions.features),
    classes: Annotated[
        str | None, typer.Option(metavar="FILE", help="Word classes from `lm classes`. [default: make them]")
    ] = None,
    num_classes: Annotated[
        int | None, typer.Option(min=1, max=MAX_CLASSES, help=f"Classes to make. [default: {NUM_CLASSES}]")
    ] = None,
    num_iters: Annotated[int, typer.Option(min=1, help="Updates of the weights.")] = TrfOptions.num_iters,
    num_samples: Annotated[
        int, typer.Option(min=1, max=10_000, help="Sentences drawn for each update (K).")
    ] = TrfOptions.num_samples,
    num_chains: Annotated[
        int, typer.Option(min=1, help="Markov chains that draw them. More threads than this stay idle.")
    ] = TrfOptions.num_chains,
    learning_rate: Annotated[
        float, typer.Option(show_default="1/3001", help="The weights' first gain.")
    ] = TrfOptions.learning_rate,
    decay_after: Annotated[
        int, typer.Option(min=1, help="The iteration after which gains fall as 1/t (t0).")
    ] = TrfOptions.decay_after,
    l2: Annotated[
        float | None, typer.Option(help=f"Penalty on squared weights (mu). [default: {L2_SENTENCES} / sentences]")
    ] = TrfOptions.l2,
    max_words: Annotated[int, typer.Option(help="Cut longer sentences into pieces.")] = TrfOptions.max_words,
    min_count: MinCount = MIN_COUNT,
    vocab: Vocab = None,
    keys: Keys = None,
    dev: Annotated[str | None, typer.Option(metavar="TEXT", help="Held-out text whose loss is reported too.")] = None,
    plot: Annotated[str | None, typer.Option(metavar="IMAGE", help="Draw the progress in X.png or X.svg.")] = None,
    seed: Seed = TrfOptions.seed,
) -> None:
    """Train a trans-dimensional random field, which scores whole sentences.

    If it is interrupted, the same command goes on from its last checkpoint.

    Example: seqkit lm train-trf --plot progress.png corpus.txt trf.mdl
    """
    from seqkit.lm.class_file import classes_of, read_classes
    from seqkit.lm.common_words import read_common_text
    from seqkit.lm.slips import check_training
    from seqkit.lm.trf import training

    if classes and num_classes:
        raise typer.BadParameter("give either --classes or --num-classes")
    types = tuple(re.findall(r"[^+,\s]+", features.lower()))
    options = TrfOptions(types, num_iters, num_samples, num_chains, learning_rate, decay_after, l2, max_words, seed)
    training.check_options(options)
    check_outputs(out, plot)
    check_training(texts, out)
    watch = _plotter(plot)
    labels = read_classes(classes) if classes else None
    text = read_common_text(texts, min_count, vocab=vocab, keyed=keys)
    training.check_size(text)
    numbers = classes_of(text, labels) if labels else _cluster(text, num_classes or NUM_CLASSES, MAX_PASSES)
    training.train_trf(text, numbers, options, out, dev=dev, keyed=keys, watch=watch)


def normalize(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model from `lm train-trf`.")],
    out: Annotated[str, typer.Argument(metavar="OUT", help="The same with measured normalisers.")],
    num_chains: Annotated[int, typer.Option(min=2, max=10**6, help="Chains for each length.")] = AIS_CHAINS,
    num_steps: Annotated[
        int, typer.Option(min=4, max=10**7, help="Sweeps in each chain. Too few flatter the model.")
    ] = AIS_STEPS,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Measure a random field's normalisers by annealed importance sampling, which its perplexity needs.

    Example: seqkit lm normalize trf.mdl measured.mdl
    """
    from seqkit.lm.slips import check_training
    from seqkit.lm.trf.model import read_trf, write_trf

    if out == "-":
        raise typer.BadParameter("OUT must be a file, as the figures go to standard output")
    check_training([], out)
    field = read_trf(model)
    check_output(out)
    measured = field.normalized(num_chains, num_steps, seed)
    write_trf(out, measured)
    report(measured.notes, as_json)


def _plotter(image: str | None) -> Callable[[list], None]:
    """What draws the progress. A name that will not do is refused now, and not after the training."""
    if not image:
        return lambda reports: None
    from seqkit.plots.drawing import image_format
    from seqkit.plots.trf_progress import draw_progress

    image_format(image)
    check_output(image)
    return partial(draw_progress, path=image)


def _cluster(text: "CommonText", num_classes: int, num_iters: int) -> "np.ndarray":
    from seqkit.lm.classes import cluster

    found = cluster(text, num_classes, num_iters)
    log.info(
        "put %d words in %d classes in %d passes", len(text.words), found.classes.max() + 1, len(found.objectives) - 1
    )
    return found.classes
