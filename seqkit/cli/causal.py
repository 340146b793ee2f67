"""`seqkit causal`: causal states, chains and context trees for streams of symbols."""

from typing import Annotated, Any

import typer

from seqkit.causal.options import DEFAULTS, MAX_BINS, MAX_LENGTH, MAX_SAMPLE, USED_BY, Kind, Options
from seqkit.cli.arguments import NewModel
from seqkit.cli.common import Json, Seed, group, is_stdout, only_given, report
from seqkit.errors import MAX_SKIPPED, InputError
from seqkit.io.guard import check_outputs

app = group("Find the causal states of a stream of symbols.")

Symbols = Annotated[
    str,
    typer.Argument(metavar="SYMBOLS", help="A sequence a line: symbols parted by white space, or else characters."),
]
Trained = Annotated[str, typer.Argument(metavar="MODEL", help="From `seqkit causal train`.")]
Source = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model, or a process as text: lines of FROM TO SYMBOL PROBABILITY.")
]
Out = Annotated[str, typer.Argument(metavar="OUT", help="The text to write.")]
Noise = Annotated[float, typer.Option(min=0, max=1, help="The probability that a symbol is replaced by another.")]
MaxLength = Annotated[
    int | None,
    typer.Option(min=0, max=MAX_LENGTH, metavar="L", help="The longest history. [default: from the data, at most 8]"),
]
Bins = Annotated[
    int | None, typer.Option(min=2, max=MAX_BINS, metavar="K", help="Read real numbers, into K equally filled bins.")
]
Column = Annotated[
    str | None,
    typer.Option("--column", metavar="COLUMN", help="Read this column of a CSV file: a name, or a number from 1."),
]
Significance = Annotated[
    float | None, typer.Option(help=f"cssr, rcs: the chance of any false split. [default: {DEFAULTS.significance}]")
]
MinProb = Annotated[
    float | None, typer.Option(min=0, max=1, help="cssr, rcs: take rarer steps for noise, e.g. 0.05. [default: off]")
]
MaxStates = Annotated[
    int | None, typer.Option(min=1, help=f"cssr, rcs: give up above so many states. [default: {DEFAULTS.max_states}]")
]
Cutoff = Annotated[
    float | None, typer.Option(min=0, help="vlmm: the nats that a context must gain. [default: (K - 1) / 2 ln N]")
]
_KINDS = "CSSR, robust causal states, a chain of order L, a variable-length Markov model, or context-tree weighting."
_RESOLUTION = f"rcs: ignore differences in total variation below this. [default: {DEFAULTS.resolution}]"


@app.command()
def train(
    symbols: Symbols,
    out: NewModel,
    kind: Annotated[Kind | None, typer.Option(help=f"{_KINDS} [default: cssr; with --resolution, rcs]")] = None,
    max_length: MaxLength = None,
    bins: Bins = None,
    column: Column = None,
    significance: Significance = None,
    resolution: Annotated[float | None, typer.Option(min=0, max=1, help=_RESOLUTION)] = None,
    min_prob: MinProb = None,
    max_states: MaxStates = None,
    cutoff: Cutoff = None,
    as_json: Json = False,
) -> None:
    """Learn a model of a symbol stream. Prints its states, and its entropy rate in bits a symbol.

    Example: seqkit causal train --max-length 6 symbols.txt causal.mdl
    """
    from seqkit.causal import storage, training
    from seqkit.causal.inputs import read_data

    check_outputs(out)
    kind = kind or ("cssr" if resolution is None else "rcs")
    given = _given(
        [kind],
        significance=significance,
        resolution=resolution,
        min_prob=min_prob,
        max_states=max_states,
        cutoff=cutoff,
    )
    model = training.train(read_data(symbols, bins, column), Options(kind, max_length, **given))
    storage.save(out, model)
    if not is_stdout(out):
        sizes = {"alphabet": len(model.alphabet), "max_length": model.max_length}
        unexplained = {name: value for name, value in model.notes.items() if name == "unexplained"}
        report(sizes | model.figures() | unexplained, as_json)


@app.command()
def sweep(
    symbols: Symbols,
    kind: Annotated[
        list[str] | None, typer.Option(metavar="KIND", help="As in train; may be repeated. [default: cssr and rcs]")
    ] = None,
    max_length: MaxLength = None,
    dev: Annotated[
        str | None, typer.Option(metavar="FILE", help="Held-out symbols to score. [default: the last tenth of SYMBOLS]")
    ] = None,
    bins: Bins = None,
    column: Column = None,
    significance: Significance = None,
    resolution: Annotated[
        list[float] | None, typer.Option(min=0, max=1, help=f"May be repeated. {_RESOLUTION}")
    ] = None,
    min_prob: MinProb = None,
    max_states: MaxStates = None,
    cutoff: Cutoff = None,
    as_json: Json = False,
) -> None:
    """Tabulate states and held-out bits a symbol for histories of length 1 to L. Look for where both level off.

    Example: seqkit causal sweep --max-length 8 --kind cssr --kind ctw symbols.txt
    """
    from seqkit.causal import training
    from seqkit.causal.inputs import read_data

    kinds: list[Any] = [name for names in kind or ["cssr,rcs"] for name in names.split(",")]
    _given(kinds, resolution=resolution or None)
    given = _given(kinds, significance=significance, min_prob=min_prob, max_states=max_states, cutoff=cutoff)
    settings = [
        Options(name, max_length, resolution=value, **given)
        for name in kinds
        for value in (name == "rcs" and resolution) or [DEFAULTS.resolution]
    ]
    data = read_data(symbols, bins, column)
    parts = (data, read_data(dev, data.alphabet, column)) if dev else training.hold_out(data)
    rows = training.sweep(*parts, settings)
    header = f"{'kind':<10}{'L':>3}{'states':>9}{'entropy_rate':>14}{'held_out_bits':>15}"
    report({"rows": rows}, as_json, "\n".join([header, *map(_sweep_line, rows)]))


@app.command()
def score(
    model: Trained,
    symbols: Symbols,
    column: Column = None,
    max_unknown: Annotated[
        float, typer.Option(min=0, max=1, help="Fail if a larger share of symbols is not in the model's alphabet.")
    ] = MAX_SKIPPED,
    as_json: Json = False,
) -> None:
    """Say how many bits a symbol the model needs for these sequences.

    Example: seqkit causal score causal.mdl held-out.txt
    """
    from seqkit.causal import storage, training
    from seqkit.causal.inputs import read_data

    loaded = storage.load(model)
    report(training.score(loaded, read_data(symbols, loaded.alphabet, column), max_unknown), as_json)


@app.command()
def sample(
    model: Source,
    out: Out = "-",
    length: Annotated[int, typer.Option(min=1, max=MAX_SAMPLE, help="Symbols in each sequence.")] = 1000,
    count: Annotated[int, typer.Option("--count", "-n", min=1, help="Sequences to draw.")] = 1,
    noise: Noise = 0.0,
    seed: Seed = 0,
) -> None:
    """Draw sequences, one a line. A model of binned numbers gives the median of each bin.

    Example: seqkit causal sample --length 200 causal.mdl
    """
    import numpy as np

    from seqkit.causal.processes import add_noise
    from seqkit.io.text import write_lines
    from seqkit.pipelines.symbol_sources import read_symbol_source

    source, rng = read_symbol_source(model), np.random.default_rng(seed)
    drawn = (add_noise(source.sample(length, rng), len(source.alphabet), noise, rng) for _ in range(count))
    write_lines(out, map(source.alphabet.spell, drawn))


@app.command()
def draw(model: Trained, out: Out = "-") -> None:
    """Write a machine or a context tree in Graphviz's DOT language.

    Example: seqkit causal draw causal.mdl | dot -Tsvg >machine.svg
    """
    from seqkit.causal import drawing, storage
    from seqkit.io.text import write_lines

    write_lines(out, drawing.draw(storage.load(model)))


@app.command()
def learnable(model: Source, noise: Noise = 0.0, as_json: Json = False) -> None:
    """Test whether a process has infinitely many causal states, so that CSSR cannot learn it.

    MODEL may also be a discrete HMM from `seqkit series train`. The verdict is "infinite" or "inconclusive".

    Example: seqkit causal learnable --noise 0.01 causal.mdl
    """
    from seqkit.causal.learnability import check_learnable
    from seqkit.causal.trees import ContextTree
    from seqkit.pipelines.symbol_sources import read_symbol_source

    source = read_symbol_source(model)
    if isinstance(source, ContextTree):
        raise InputError(f"{model} is a context tree; this test needs a machine, of --kind cssr, rcs or chain")
    found = check_learnable(source, noise)
    report(found._asdict(), as_json, f"{found.verdict}: {found.reason}")


def _given(kinds: list[Any], **options: Any) -> dict[str, Any]:
    """The options that were set. One that none of the `kinds` would heed is refused."""
    given = only_given(**options)
    for name in given:
        if not set(kinds) & set(USED_BY[name]):
            raise typer.BadParameter(f"--{name.replace('_', '-')} is only for --kind {' or '.join(USED_BY[name])}")
    return given


def _sweep_line(row: dict[str, Any]) -> str:
    title = row["kind"] + (f":{row['resolution']:g}" if "resolution" in row else "")
    figures = row.get("error") or f"{row['states']:>7}{row['entropy_rate']:>14.4f}{row['held_out_bits']:>15.4f}"
    return f"{title:<10}{row['max_length']:>3}  {figures}"
