"""Reading language models of any kind. To add a kind, follow `scoring.LanguageModel` and add a line to `READERS`."""

import importlib
from collections.abc import Sequence

from seqkit.errors import InputError
from seqkit.io.arpa import load_arpa
from seqkit.io.files import AnyPath, display_name, open_input
from seqkit.io.models import is_model, load_model
from seqkit.lm import ngram
from seqkit.lm.interpolation import Interpolation
from seqkit.lm.scoring import LanguageModel

# For each kind of model file, the module that has its VERSION, and the function there that unpacks it.
READERS = {
    "ngram": ("seqkit.lm.ngram", "unpack_ngram"),
    "trf": ("seqkit.lm.trf.model", "unpack_trf"),
    "rnn": ("seqkit.lm.rnn.model", "unpack_rnn"),
}


def read_language_model(path: AnyPath) -> LanguageModel:
    """Read ARPA, or a model file of one of the kinds in `READERS`."""
    name = display_name(path)
    with open_input(path) as file:
        if not is_model(file.peek(9)):  # type: ignore[attr-defined]
            return ngram.from_arpa(load_arpa(file, name), name)
        stored = load_model(file, name)
    if stored.kind not in READERS:
        raise InputError(f"{name} is of kind '{stored.kind}', not a language model; check the arguments' order")
    home, unpack = READERS[stored.kind]
    module = importlib.import_module(home)
    stored.expect(stored.kind, module.VERSION)
    return getattr(module, unpack)(stored)


def read_interpolated(
    paths: Sequence[AnyPath], weights: Sequence[float] | None = None, *, rescoring: bool = False
) -> LanguageModel:
    """One model, or the interpolation of several: by default with equal weights."""
    models = [read_language_model(path) for path in paths]
    if rescoring:
        models = [model.for_rescoring() if hasattr(model, "for_rescoring") else model for model in models]
    weights = list(weights or [1 / len(models)] * len(models))
    return models[0] if len(models) == 1 and weights == [1] else Interpolation(models, weights)
