"""Whatever emits symbols, from its file. It may be a model of `seqkit.causal` or of `seqkit.series`."""

from typing import Any

from seqkit.causal import storage
from seqkit.causal.alphabet import Alphabet
from seqkit.causal.learnability import MAX_CELLS
from seqkit.causal.processes import Process, parse_process
from seqkit.errors import InputError
from seqkit.io.files import display_name, open_input
from seqkit.io.models import is_model, load_model


def read_symbol_source(path: str) -> storage.Model | Process:
    """One of our models, a discrete HMM, or a process as text."""
    name = display_name(path)
    with open_input(path) as stream:
        if not is_model(stream.peek(64)):  # type: ignore[attr-defined]
            return parse_process(stream, name)
        file = load_model(stream, name)
    if file.kind != "series":
        return storage.from_file(file)
    from seqkit.series import files

    hmm: Any = files.load(path)
    if getattr(hmm, "kind", None) != "hmm" or hmm.emission != "discrete":
        raise InputError(f"{name} is no discrete HMM; of the series models, only that kind emits symbols")
    if hmm.states * hmm.probabilities.size > MAX_CELLS:  # it gets an arc for each symbol and pair of states
        raise InputError(f"{name} has too many states and symbols here; to draw from it, use `seqkit series sample`")
    words = hmm.notes.get("symbols")
    names = [words[int(symbol)] if words else f"{symbol:.15g}" for symbol in hmm.symbols]
    return Process.from_hmm(Alphabet.of(["_".join(one.split()) for one in names]), hmm.transitions, hmm.probabilities)
