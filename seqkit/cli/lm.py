"""`seqkit lm`: train, mix, prune and query language models."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from seqkit import defaults
from seqkit.cli import lm_queries, lm_rnn, lm_trf
from seqkit.cli.common import group, numbers
from seqkit.cli.lm_arguments import Keys, Texts, Vocab
from seqkit.errors import log

if TYPE_CHECKING:
    from seqkit.lm.ngram import NgramModel

app = group("Train, mix, prune and query language models.")

Model = Annotated[str, typer.Argument(metavar="LM", help="An n-gram model: ARPA, gzipped or not, or our binary form.")]
Output = Annotated[str, typer.Argument(metavar="OUT", help="The new model: ARPA, or .gz for gzip, or .bin for binary.")]
Binary = Annotated[bool | None, typer.Option("--binary/--no-binary", help="Choose the form, whatever OUT's name.")]


@app.command()
def train(
    texts: Texts,
    out: Output,
    order: Annotated[
        int, typer.Option("--order", "-o", min=1, help="Words in the longest n-grams.")
    ] = defaults.LM_ORDER,
    prune: Annotated[
        str,
        typer.Option(
            metavar="COUNTS", help="Drop n-grams seen this often or less: a count for each order, e.g. 0,0,1."
        ),
    ] = "0",
    vocab: Vocab = None,
    keys: Keys = None,
    memory: Annotated[
        str, typer.Option(metavar="SIZE", help="The most memory to use, e.g. 500M. Disk takes the rest.")
    ] = f"{defaults.LM_MEMORY >> 30}G",
    temp_dir: Annotated[
        str | None, typer.Option(metavar="DIR", help="The folder for what exceeds --memory. [default: $TMPDIR]")
    ] = None,
) -> None:
    """Estimate an n-gram model with interpolated modified Kneser-Ney smoothing.

    Example: seqkit lm train --order 4 --vocab lexicon.txt corpus.txt lm.arpa.gz
    """
    from seqkit.lm.kneser_ney import KneserNeyOptions, write_trained
    from seqkit.lm.slips import check_training
    from seqkit.lm.training_text import read_word_list

    thresholds, limit = numbers(prune, int, "--prune"), _size(memory)
    options = KneserNeyOptions(order, thresholds, read_word_list(vocab) if vocab else None, keys, limit, temp_dir)
    check_training(texts, out)
    _log_counts(write_trained(texts, out, options))


@app.command()
def mix(
    models: Annotated[list[str], typer.Argument(metavar="LM...", help="Two or more n-gram models.")],
    out: Output,
    tune: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Held-out text on which to tune the weights.")
    ] = None,
    weights: Annotated[str | None, typer.Option(metavar="W,W", help="Fixed weights that sum to 1.")] = None,
    keys: Keys = None,
    binary: Binary = None,
) -> None:
    """Interpolate n-gram models into one, with tuned or given weights.

    Example: seqkit lm mix --tune dev.txt books.arpa talks.arpa mixed.arpa
    """
    from seqkit.lm import mixing
    from seqkit.lm.interpolation import tune_weights
    from seqkit.lm.ngram import read_ngram

    if len(models) < 2:
        raise typer.BadParameter("give two or more models, and then the output")
    if (tune is None) == (weights is None):
        raise typer.BadParameter("give either --tune TEXT, or --weights such as 0.7,0.3")
    shares = numbers(weights, float, "--weights")
    parts = [read_ngram(path) for path in models]
    if tune:
        shares = tune_weights(parts, tune, keyed=keys)
        log.info("tuned --weights=%s", ",".join(f"{share:.4g}" for share in shares))
    _write(out, mixing.mix(parts, shares), binary)


@app.command()
def prune(
    lm: Model,
    out: Output,
    threshold: Annotated[
        float | None, typer.Option(min=0, help="Drop n-grams that change perplexity by a smaller share, e.g. 1e-7.")
    ] = None,
    size: Annotated[int | None, typer.Option(min=1, help="Keep at most this many n-grams of all orders.")] = None,
    binary: Binary = None,
) -> None:
    """Shrink an n-gram model by relative entropy.

    Example: seqkit lm prune --threshold 1e-7 big.arpa.gz small.arpa.gz
    """
    from seqkit.lm import pruning
    from seqkit.lm.ngram import read_ngram

    if threshold is None and size is None:
        raise typer.BadParameter("say how far to prune: --threshold 1e-7, or --size 1000000")
    _write(out, pruning.prune(read_ngram(lm), threshold=threshold or 0.0, size=size), binary)


@app.command()
def copy(lm: Model, out: Output, binary: Binary = None) -> None:
    """Convert between ARPA and the binary form, which opens much faster.

    Example: seqkit lm copy lm.arpa.gz lm.bin
    """
    from seqkit.lm.ngram import read_ngram

    _write(out, read_ngram(lm), binary)


def _write(path: str, model: "NgramModel", binary: bool | None = None) -> None:
    from seqkit.lm.ngram import write_ngram

    write_ngram(path, model, binary=binary)
    _log_counts(model.counts)


def _log_counts(counts: list[int]) -> None:
    log.info("wrote %s", ", ".join(f"{count} {order}-grams" for order, count in enumerate(counts, 1)))


def _size(text: str) -> int:
    if not (match := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([MGT])(?:I?B)?", text.upper())):
        raise typer.BadParameter(f"'{text}' is not a size such as 500M or 4G", param_hint="--memory")
    return int(float(match[1]) * 1024 ** (2 + "MGT".index(match[2])))


app.command()(lm_rnn.train_rnn)
app.command()(lm_trf.classes)
app.command()(lm_trf.train_trf)
app.command()(lm_trf.normalize)
app.command()(lm_queries.score)
app.command()(lm_queries.perplexity)
app.command()(lm_queries.sample)
