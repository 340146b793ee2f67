"""`seqkit lm score`, `perplexity` and `sample`, which `lm` registers. They take models of any kind."""

from typing import TYPE_CHECKING, Annotated

import typer

from seqkit import defaults
from seqkit.cli.common import Json, Seed, numbers, report
from seqkit.cli.lm_arguments import Keys, Mix, Text
from seqkit.errors import log

if TYPE_CHECKING:
    from seqkit.lm.scoring import LanguageModel


Model = Annotated[str, typer.Argument(metavar="LM", help="An n-gram, recurrent or random field model.")]
Others = Annotated[
    list[str] | None, typer.Option("--lm", metavar="LM", help="Another model, to interpolate. May be repeated.")
]
Lines = Annotated[str, typer.Argument(metavar="OUT", help="The text to write.")]


def score(lm: Model, text: Text, out: Lines = "-", others: Others = None, mix: Mix = None, keys: Keys = None) -> None:
    """Print each line's number (or key), log10 probability and count of unknown words.

    Example: seqkit lm score --keys lm.arpa.gz data/dev/text
    """
    from seqkit.io.text import write_lines
    from seqkit.lm.scoring import score_lines
    from seqkit.lm.slips import refuse_models

    refuse_models([out])
    model = _read([lm, *(others or ())], mix, [text])
    write_lines(out, map("%s\t%.6f\t%d".__mod__, score_lines(model, text, keyed=keys)))


def perplexity(
    lm: Model,
    text: Text,
    others: Others = None,
    mix: Mix = None,
    tune: Annotated[str | None, typer.Option(metavar="TEXT", help="Held-out text on which to tune the shares.")] = None,
    keys: Keys = None,
    as_json: Json = False,
) -> None:
    """Report a model's perplexity on a text, with and without the unknown words.

    Example: seqkit lm perplexity --lm rnn.mdl --tune dev.txt lm.arpa.gz test.txt
    """
    from seqkit.lm import scoring
    from seqkit.lm.interpolation import Interpolation, tune_weights

    if tune and (mix or not others):
        raise typer.BadParameter("--tune takes the place of --mix, and needs a second model from --lm")
    model, tuned = _read([lm, *(others or ())], mix, [text, tune] if tune else [text]), {}
    if tune and isinstance(model, Interpolation):
        model = Interpolation(model.models, tune_weights(model.models, tune, keyed=keys))
        tuned = {"mix": ",".join(f"{share:.4g}" for share in model.shares)}
    result = scoring.perplexity(model, text, keyed=keys)
    if result.oov > result.words / 2:
        log.warning("most words are unknown to the model; do the two agree in language and letter case?")
    figures = result._asdict() | tuned | scoring.notes_of(model)
    if result.perplexity is None and not as_json:
        figures["perplexity"] = "undefined, as the model has no unknown word"
    if result.perplexity_without_oov is None and not as_json:
        del figures["perplexity_without_oov"]
    report(figures, as_json)


def sample(
    lm: Model,
    out: Lines = "-",
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="Sentences to draw.")] = 10,
    max_words: Annotated[
        int, typer.Option(min=1, help="Cut a sentence off at this length.")
    ] = defaults.SAMPLE_MAX_WORDS,
    length: Annotated[
        int | None, typer.Option(min=1, max=1000, help="Draw among the sentences of just so many words. N-grams only.")
    ] = None,
    others: Others = None,
    mix: Mix = None,
    seed: Seed = 0,
) -> None:
    """Draw random sentences from a model.

    Example: seqkit lm sample --count 5 lm.arpa.gz
    """
    from itertools import islice

    from seqkit.io.text import write_lines
    from seqkit.lm import sampling
    from seqkit.lm.slips import refuse_models

    refuse_models([out])
    if length is None:
        sentences = sampling.sample(_read([lm, *(others or ())], mix, []), seed=seed, max_words=max_words)
    elif others or mix:
        raise typer.BadParameter("--length takes one n-gram model; join several with `seqkit lm mix` first")
    else:
        from seqkit.lm.ngram import read_ngram
        from seqkit.mers.sentences import sample_of_length

        sentences = sample_of_length(read_ngram(lm), length, count, seed=seed)
    write_lines(out, map(" ".join, islice(sentences, count)))


def _read(paths: list[str], mix: str | None, texts: list[str]) -> "LanguageModel":
    from seqkit.lm.kinds import read_interpolated
    from seqkit.lm.slips import refuse_models

    refuse_models(texts)
    return read_interpolated(paths, numbers(mix, float, "--mix"))
