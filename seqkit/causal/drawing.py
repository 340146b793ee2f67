"""Models as Graphviz DOT. Nodes are named by numbers, so that symbols appear only inside quoted labels."""

from collections.abc import Iterator

import numpy as np

from seqkit.causal.machine import Machine
from seqkit.causal.storage import Model
from seqkit.causal.trees import ContextTree
from seqkit.errors import InputError

MAX_EDGES = 100_000

_SHOWN = 60  # characters of a symbol
_FOLLOWERS = 4  # the likeliest symbols that a context lists
# Graphviz expands backslashes and HTML entities even inside quotes.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def draw(model: Model) -> Iterator[str]:
    """The lines of a DOT file."""
    edges = len(model.probability) if isinstance(model, Machine) else model.states - 1
    if edges > MAX_EDGES:
        raise InputError(f"{edges} edges are too many to draw; the limit is {MAX_EDGES}, so train a smaller model")
    yield "digraph model {"
    yield "  rankdir=LR;"
    yield from _machine(model) if isinstance(model, Machine) else _tree(model)
    yield "}"


def _machine(machine: Machine) -> Iterator[str]:
    """Each state with its share of the time, and each arc with its symbol and probability."""
    yield "  node [shape=circle];"
    for state, share in enumerate(machine.occupancy):
        yield f"  {state} {_label(str(state), f'{share:.1%}')};"
    symbols = machine.alphabet.names(machine.arcs.symbol)
    for source, target, probability, symbol in zip(*machine.chain[1:], symbols, strict=True):
        if probability:
            yield f"  {source} -> {target} {_label(f'{_short(symbol)} | {probability:.3g}')};"


def _tree(tree: ContextTree) -> Iterator[str]:
    """Each context with what follows it most often. An edge adds an older symbol."""
    contexts, names = tree.contexts, [*map(_short, tree.alphabet.symbols), "(the start)"]
    yield "  node [shape=box];"
    for context, total in enumerate(contexts.total):
        own = slice(*contexts.first[context : context + 2])
        symbols, counts = contexts.symbol[own], contexts.counts[own]
        likeliest = np.argsort(-counts, kind="stable")[:_FOLLOWERS]
        yield f"  {context} {_label(*(f'{names[symbols[i]]} | {counts[i] / total:.3g}' for i in likeliest))};"
    children = contexts.children
    for parent, child, symbol in zip(children.sources(), children.target, children.symbol, strict=True):
        yield f"  {parent} -> {child} {_label(names[symbol])};"


def _short(symbol: str) -> str:
    shown = "".join(c if c.isprintable() else f"U+{ord(c):04X}" for c in symbol[:_SHOWN])
    return shown + "..." * (len(symbol) > _SHOWN)


def _label(*lines: str) -> str:
    text = "\\n".join(line.translate(_ESCAPES) for line in lines)
    return f'[label="{text}"]'
