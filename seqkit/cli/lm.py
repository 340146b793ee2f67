"""`seqkit lm`: train, mix, prune and query language models."""

import logging
import os
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from seqkit.cli.common import Json, Seed, group, report
from seqkit.errors import InputError

if TYPE_CHECKING:
    from seqkit.lm.ngram import NgramModel

log = logging.getLogger(__name__)
app = group("Train, mix, prune and query language models.")
T = TypeVar("T")

Model = Annotated[str, typer.Argument(metavar="LM", help="A model: ARPA, gzipped or not, or seqkit's binary form.")]
Output = Annotated[str, typer.Argument(metavar="OUT", help="The new model: ARPA, or .gz for gzip, or .bin for binary.")]
Text = Annotated[str, typer.Argument(metavar="TEXT", help="One sentence a line.")]
Lines = Annotated[str, typer.Argument(metavar="OUT", help="Where to write.")]
Keys = Annotated[
    bool | None, typer.Option("--keys/--no-keys", help="Each line of text begins with a key, as in Kaldi's `text`.")
]
Binary = Annotated[bool | None, typer.Option("--binary/--no-binary", help="Choose the form, whatever OUT's name.")]

_BINARY_BYTES = 100  # what it takes to build the binary form, for each n-gram


@app.command()
def train(
    texts: Annotated[list[str], typer.Argument(metavar="TEXT...", help="Texts with one sentence a line.")],
    out: Output,
    order: Annotated[int, typer.Option("--order", "-o", min=1, help="Words in the longest n-grams.")] = 3,
    prune: Annotated[
        str,
        typer.Option(
            metavar="COUNTS", help="Drop n-grams seen this often or less: a count for each order, e.g. 0,0,1."
        ),
    ] = "0",
    vocab: Annotated[
        str | None, typer.Option(metavar="FILE", help="A word list or lexicon. Other words become the unknown word.")
    ] = None,
    keys: Keys = None,
    memory: Annotated[
        str, typer.Option(metavar="SIZE", help="The most to use, e.g. 500M. Disk takes the rest.")
    ] = "2G",
    temp_dir: Annotated[str | None, typer.Option(metavar="DIR", help="For the rest. [default: $TMPDIR]")] = None,
) -> None:
    """Estimate an n-gram model with interpolated modified Kneser-Ney smoothing.

    Example: seqkit lm train --order 4 --vocab lexicon.txt corpus.txt lm.arpa.gz
    """
    from seqkit.io.arpa_writer import write_arpa
    from seqkit.lm.kneser_ney import MIN_MEMORY, KneserNeyOptions, estimate
    from seqkit.lm.ngram import is_binary_name
    from seqkit.lm.training_text import read_word_list

    thresholds, limit = _numbers(prune, int, "--prune"), _size(memory)
    options = KneserNeyOptions(order, thresholds, read_word_list(vocab) if vocab else None, keys, limit, temp_dir)
    if temp_dir and not os.path.isdir(temp_dir):
        raise InputError(f"--temp-dir={temp_dir} is not a folder")
    named_as_model = is_binary_name(out) or re.search(r"\.(arpa|lm)(\.gz)?$", out)
    if not named_as_model and _holds_model(out) is False:  # as after `lm train *.txt`
        raise InputError(f"{out} exists and is no language model. Name the output last, or remove that file.")
    _refuse_models(texts)
    with estimate(texts, options) as result:
        if not is_binary_name(out):
            write_arpa(out, *result)
            _log_counts(result.counts)
        elif max(_BINARY_BYTES, 8 * (order + 2)) * sum(result.counts) > limit // 2 - MIN_MEMORY // 4:
            raise InputError(
                f"the binary form of {sum(result.counts)} n-grams is built in memory, and does not fit in "
                f"--memory={memory}. Raise that, or write ARPA and convert it with `seqkit lm copy`."
            )
        else:
            _write(out, result.model())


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
    from seqkit.lm.ngram import read_ngram

    if len(models) < 2:
        raise typer.BadParameter("give two or more models, and then the output")
    if (tune is None) == (weights is None):
        raise typer.BadParameter("give either --tune TEXT, or --weights such as 0.7,0.3")
    shares = _numbers(weights, float, "--weights") if weights else []
    parts = [read_ngram(path) for path in models]
    if tune:
        shares = mixing.tune_weights(parts, tune, keyed=keys)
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


@app.command()
def score(lm: Model, text: Text, out: Lines = "-", keys: Keys = None) -> None:
    """Print each line's number (or key), log10 probability and count of unknown words.

    Example: seqkit lm score --keys lm.arpa.gz data/dev/text
    """
    from seqkit.io.text import write_lines
    from seqkit.lm.ngram import read_ngram
    from seqkit.lm.scoring import score_lines

    _check_query(lm, text, out)
    write_lines(out, map("%s\t%.6f\t%d".__mod__, score_lines(read_ngram(lm), text, keyed=keys)))


@app.command()
def perplexity(lm: Model, text: Text, keys: Keys = None, as_json: Json = False) -> None:
    """Report a model's perplexity on a text, with and without the unknown words.

    Example: seqkit lm perplexity lm.arpa.gz test.txt
    """
    from seqkit.lm import scoring
    from seqkit.lm.ngram import read_ngram

    _check_query(lm, text)
    result = scoring.perplexity(read_ngram(lm), text, keyed=keys)
    if result.oov > result.words / 2:
        log.warning("most words are unknown to the model; do the two agree in language and letter case?")
    figures = result._asdict()
    if result.perplexity is None and not as_json:
        figures["perplexity"] = "undefined, as the model has no unknown word"
    report(figures, as_json)


@app.command()
def sample(
    lm: Model,
    out: Lines = "-",
    count: Annotated[int, typer.Option("--count", "-n", min=1, max=2**62, help="Sentences to draw.")] = 10,
    max_words: Annotated[int, typer.Option(min=1, max=2**31, help="Cut a sentence off at this length.")] = 1000,
    seed: Seed = 0,
) -> None:
    """Draw random sentences from a model.

    Example: seqkit lm sample --count 5 lm.arpa.gz
    """
    from itertools import islice

    from seqkit.io.text import write_lines
    from seqkit.lm import sampling
    from seqkit.lm.ngram import read_ngram

    _refuse_models([out])
    write_lines(out, map(" ".join, islice(sampling.sample(read_ngram(lm), seed=seed, max_words=max_words), count)))


def _write(path: str, model: "NgramModel", binary: bool | None = None) -> None:
    from seqkit.lm.ngram import write_ngram

    write_ngram(path, model, binary=binary)
    _log_counts(model.counts)


def _log_counts(counts: list[int]) -> None:
    log.info("wrote %s", ", ".join(f"{count} {order}-grams" for order, count in enumerate(counts, 1)))


def _holds_model(path: str) -> bool | None:
    """Whether a file is a model. None if it is empty or absent, or is a stream, which can be read only once."""
    from seqkit.io.files import first_bytes
    from seqkit.io.models import is_model
    from seqkit.io.signatures import ARPA

    start = b"" if path.startswith("/dev/") else first_bytes(path, 1 << 16)
    return bool(is_model(start) or ARPA.search(start)) if start else None


def _refuse_models(texts: list[str]) -> None:
    if path := next(filter(_holds_model, texts), None):
        raise InputError(f"{path} is a language model, but text belongs there; check the arguments against --help")


def _check_query(lm: str, text: str, out: str = "-") -> None:
    if lm == text == "-":
        raise typer.BadParameter("LM and TEXT cannot both be standard input")
    _refuse_models([text, out])


def _numbers(text: str, kind: Callable[[str], T], option: str) -> list[T]:
    try:
        return [kind(field) for field in text.replace(",", " ").split()]
    except ValueError:
        raise typer.BadParameter(f"'{text}' is not a list of numbers parted by commas", param_hint=option) from None


def _size(text: str) -> int:
    if not (match := re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([MGT])(?:I?B)?", text.upper())):
        raise typer.BadParameter(f"'{text}' is not a size such as 500M or 4G", param_hint="--memory")
    return int(float(match[1]) * 1024 ** (2 + "MGT".index(match[2])))
