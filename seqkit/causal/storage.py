"""Machines and context trees as model files. Loading checks all that the kernels take on trust."""

import numpy as np

from seqkit.causal.alphabet import Alphabet
from seqkit.causal.machine import Arcs, Entries, Machine
from seqkit.causal.options import KINDS, TREES
from seqkit.causal.trees import Contexts, ContextTree
from seqkit.io.files import AnyPath
from seqkit.io.models import ModelFile, read_model, write_model

KIND, VERSION = "causal", 1

Model = Machine | ContextTree


def save(path: AnyPath, model: Model) -> None:
    if isinstance(model, Machine):
        arcs, arrays = model.arcs, model.entries._asdict()
        arrays |= {"probability": model.probability, "visits": model.visits, "unigram": model.unigram}
    else:
        arcs, arrays = model.contexts.children, model.contexts._asdict()
        del arrays["children"], arrays["total"]
    arrays |= {f"arcs.{name}": array for name, array in arcs._asdict().items()}
    info = {"method": model.kind, "max_length": model.max_length, **model.figures()}
    write_model(path, KIND, VERSION, info | model.alphabet.describe() | {"notes": model.notes}, arrays)


def load(path: AnyPath) -> Model:
    return from_file(read_model(path))


def from_file(file: ModelFile) -> Model:
    """`load`, for a file that is already open."""
    file.expect(KIND, VERSION)
    with file.parsing():
        alphabet = Alphabet.from_description(file.info)
        _require(file.info["method"] in KINDS, "its method is unknown")
        return _tree(file, alphabet) if file.info["method"] in TREES else _machine(file, alphabet)


def _machine(file: ModelFile, alphabet: Alphabet) -> Machine:
    arcs = _arcs(file, len(alphabet))
    states, histories = len(arcs.first) - 1, file.array("histories", np.int32, None, None)
    entries = Entries(histories, file.array("state", np.int32, len(histories)))
    probability = file.array("probability", np.float64, len(arcs.symbol))
    visits, unigram = file.array("visits", np.float64, states), file.array("unigram", np.float64, len(alphabet))
    _require(_below(histories, len(alphabet)) and _below(entries.state, states), "a history is out of range")
    _require(_below(visits, 2.0**63) and _below(unigram, 2.0**63) and visits.any(), "a count is out of range")
    sums = np.bincount(arcs.sources(), probability, states)
    _require(_below(probability, 2) and np.allclose(sums, 1), "a state's probabilities do not sum to 1")
    return Machine(alphabet, file.info["method"], arcs, probability, visits, entries, unigram, dict(file.info["notes"]))


def _tree(file: ModelFile, alphabet: Alphabet) -> ContextTree:
    children = _arcs(file, len(alphabet) + 1)
    first, symbol = file.array("first", np.int64, len(children.first)), file.array("symbol", np.int32, None)
    counts, weight = file.array("counts", np.int64, len(symbol)), file.array("weight", np.float64, len(first) - 1)
    _require(_spans(first, len(symbol), least=1) and _below(symbol, len(alphabet)), "a symbol is out of range")
    _require(_below(counts, 2**40) and np.all((weight >= 0) & (weight <= 1)), "a count or weight is out of range")
    _require(np.all(children.target > children.sources()), "the contexts form no tree")
    contexts = Contexts(children, first, symbol, counts, np.add.reduceat(counts, first[:-1]), weight)
    info = file.info
    return ContextTree(
        alphabet, info["method"], contexts, int(info["max_length"]), float(info["entropy_rate"]), dict(info["notes"])
    )


def _arcs(file: ModelFile, symbols: int) -> Arcs:
    first, symbol = file.array("arcs.first", np.int64, None), file.array("arcs.symbol", np.int32, None)
    target = file.array("arcs.target", np.int32, len(symbol))
    _require(_spans(first, len(symbol), least=0), "the arcs do not add up")
    _require(_below(symbol, symbols) and _below(target, len(first) - 1), "an arc is out of range")
    return Arcs(first, symbol, target)


def _spans(first: np.ndarray, size: int, least: int) -> bool:
    ends_fit = len(first) > 1 and first[0] == 0 and first[-1] == size
    return bool(ends_fit and _below(first, size + 1) and np.diff(first).min() >= least)


def _below(values: np.ndarray, limit: float) -> bool:
    return not values.size or bool(values.min() >= 0 and values.max() < limit)


def _require(holds: object, finding: str) -> None:
    if not holds:
        raise ValueError(finding)
