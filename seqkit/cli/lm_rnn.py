"""`seqkit lm train-rnn`, which `lm` registers."""

from typing import Annotated

import typer

from seqkit.cli.arguments import NewModel
from seqkit.cli.common import Device, Json, LearningRate, Precision, Seed, report
from seqkit.cli.lm_arguments import Keys, Texts, Vocab
from seqkit.io.guard import check_outputs
from seqkit.lm.rnn.options import MAX_LAYERS, RnnOptions

_DEFAULT = RnnOptions()
_BY_DATA = "[default: by the amount of text]"


def train_rnn(
    texts: Texts,
    out: NewModel,
    dev: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Held-out text, to choose the epoch. [default: up to 2 % of TEXT]"),
    ] = None,
    vocab: Vocab = None,
    keys: Keys = None,
    min_count: Annotated[int, typer.Option(min=1, help="Rarer words share one vector.")] = _DEFAULT.min_count,
    max_vocab: Annotated[int, typer.Option(min=1, help="The most words with a vector each.")] = _DEFAULT.max_vocab,
    width: Annotated[
        int | None, typer.Option(min=4, max=4096, help=f"Units in the word vectors and layers. {_BY_DATA}")
    ] = None,
    layers: Annotated[int, typer.Option(min=1, max=MAX_LAYERS, help="LSTM layers.")] = _DEFAULT.layers,
    epochs: Annotated[int | None, typer.Option(min=1, max=10_000, help=f"Passes over the text. {_BY_DATA}")] = None,
    dropout: Annotated[float | None, typer.Option(min=0, max=0.9, help=f"The share dropped. {_BY_DATA}")] = None,
    learning_rate: LearningRate = _DEFAULT.learning_rate,
    device: Device = "auto",
    precision: Precision = "auto",
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Train a recurrent (LSTM) language model, for rescoring. If it is interrupted, the same command goes on.

    It needs PyTorch: pip install 'seqkit[neural]'. Using the model does not.

    Example: seqkit lm train-rnn --dev dev.txt corpus.txt rnn.mdl
    """
    from seqkit.lm.rnn import training
    from seqkit.lm.slips import check_training, refuse_models
    from seqkit.lm.training_text import read_word_list

    if out.endswith((".arpa", ".arpa.gz")):
        raise typer.BadParameter("a recurrent model has no ARPA form; name it such as rnn.mdl", param_hint="OUT")
    if as_json and out == "-":
        raise typer.BadParameter("with --json, give OUT a file")
    check_outputs(out)
    check_training(texts, out)
    refuse_models([dev] if dev else [])
    options = RnnOptions(width, layers, epochs, dropout, learning_rate, min_count, max_vocab, seed, device, precision)
    words = read_word_list(vocab) if vocab else None
    trained = training.train_rnn(texts, out, options, dev=dev, words=words, keyed=keys)
    if as_json:
        report({"best": trained.best._asdict(), "epochs": [epoch._asdict() for epoch in trained.epochs]}, as_json)
