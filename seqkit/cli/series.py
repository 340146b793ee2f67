"""`seqkit series`: train models of time series, score and decode with them, and draw from them."""

import inspect
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from seqkit.cli.arguments import NewModel
from seqkit.cli.common import Json, Seed, group, one_stdout, only_given, report
from seqkit.cli.series_options import with_model_options, with_reading
from seqkit.io.guard import check_output, check_outputs
from seqkit.series.kinds import KINDS, model_class
from seqkit.series.options import LENGTH, MAX_LENGTH, flag

if TYPE_CHECKING:
    from seqkit.series.data import Reading

app = group("Model time series: HMMs, autoregression, kernel densities and GPDMs.")

Data = Annotated[str, typer.Argument(metavar="DATA", help="A text or CSV file of numbers, a table, or audio.")]
Model = Annotated[str, typer.Argument(metavar="MODEL", help="From `seqkit series train`.")]
KindName: Any = Literal[tuple(KINDS)]


@app.command()
@with_reading
@with_model_options
def train(
    data: Data,
    out: NewModel,
    options: dict[str, Any],
    reading: "Reading",
    kind: Annotated[KindName, typer.Option(help="The kind of model.")] = "hmm",
    states_from: Annotated[
        str | None, typer.Option(metavar="FILE", help="A state for each sample, from which to start.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Train a model of one or many sequences. With labels, train one for each class.

    Example: seqkit series train --kind kde-hmm --order 2 --states 4 laser.txt laser.mdl
    """
    from seqkit.series import files, inputs, tasks

    check_output(out)
    _refuse_others(options, KINDS[kind].options, kind)
    design = model_class(kind)(**options)
    known = inputs.read_data(data, tasks.reading_for(design, reading))
    model = tasks.train(design, inputs.read_paths(states_from, known) if states_from else known)
    files.save(out, model)
    if out != "-":
        report(tasks.summary(model, known), as_json)


@app.command()
@with_reading
def score(
    model: Model,
    data: Data,
    reading: "Reading",
    out: Annotated[
        str | None, typer.Argument(metavar="OUT", help="Each key and its class. [default: standard output]")
    ] = None,
    scores: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write each sequence's log-likelihoods, as CSV.")
    ] = None,
    particles: Annotated[
        int | None, typer.Option(min=1, help="Particles in a GPDM's filter. [default: the model's]")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Seed of that filter. [default: the model's]")] = None,
    as_json: Json = False,
) -> None:
    """Give the log-likelihood of data. A model with classes classifies it, and given labels reports the error rate.

    Example: seqkit series score --json laser.mdl held-out.txt
    """
    from seqkit.io.text import write_lines
    from seqkit.series import files, inputs, tasks, writing

    check_outputs(out, scores)
    one_stdout(out, scores, as_json=as_json)
    loaded = files.load(model)
    changes = only_given(particles=particles, seed=seed)
    for member in files.members(loaded):
        _refuse_others(changes, type(member), member.kind)
        tasks.change_options(member, changes)
    found = tasks.score(loaded, inputs.read_data(data, tasks.reading_for(loaded, reading)))
    figures = found.figures()
    if found.predicted is None and out:
        raise typer.BadParameter(f"{model} has no classes to write; for each sequence's score, use --scores {out}")
    if found.predicted and not (out or found.labels or as_json or scores == "-"):
        out = "-"
    if scores:
        writing.write_scores(scores, found, loaded)
    if found.predicted and out:
        write_lines(out, map(" ".join, zip(found.keys, found.predicted, strict=True)))
    elif found.predicted and as_json:
        figures["predicted"] = dict(zip(found.keys, found.predicted, strict=True))
    if "-" not in (out, scores):
        report(figures, as_json)


@app.command()
def sample(
    model: Model,
    out: Annotated[str, typer.Argument(metavar="OUT", help="A text, CSV or WAV file, or a table.")] = "-",
    length: Annotated[
        int | None,
        typer.Option(min=1, max=MAX_LENGTH, help=f"Samples in each. [default: until the model ends, or {LENGTH}]"),
    ] = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, max=10**6, help="Sequences to draw.")] = 1,
    label: Annotated[str | None, typer.Option(metavar="CLASS", help="The class to draw from.")] = None,
    states_from: Annotated[str | None, typer.Option(metavar="FILE", help="Follow these paths of states.")] = None,
    write_states: Annotated[str | None, typer.Option(metavar="FILE", help="Write the states that were taken.")] = None,
    mean_only: Annotated[bool, typer.Option("--mean-only", help="Emit means, without noise.")] = False,
    output_noise: Annotated[
        bool | None, typer.Option(help="gpdm, intermediate: add each sample's noise to the drawn trajectory.")
    ] = None,
    start: Annotated[int | None, typer.Option(min=0, help="gpdm: begin as this training sequence did, from 0.")] = None,
    seed: Seed = 0,
) -> None:
    """Draw new sequences.

    Example: seqkit series sample --length 5000 laser.mdl new.txt
    """
    from seqkit.series import files, inputs, tasks, writing

    check_outputs(out, write_states)
    one_stdout(out, write_states)
    chosen = tasks.choose_class(files.load(model), label)
    choices = only_given(path=states_from, mean_only=mean_only or None, output_noise=output_noise, start=start)
    _refuse_others(choices, chosen.sample, chosen.kind)
    paths = inputs.read_paths(states_from) if states_from else None
    values, taken = tasks.draw(chosen, length, count, seed, paths, choices)
    writing.write_samples(out, values, chosen.notes)
    if write_states:
        writing.write_samples(write_states, taken, {})


@app.command()
@with_reading
def states(
    model: Model,
    data: Data,
    reading: "Reading",
    out: Annotated[str, typer.Argument(metavar="OUT", help="A text file or a table.")] = "-",
    posteriors: Annotated[str | None, typer.Option(metavar="FILE", help="Write each state's probability.")] = None,
) -> None:
    """Find the likeliest hidden states, counted from 0: a line for each row of a file, or for each key of a table.

    Example: seqkit series states --posteriors posteriors.csv laser.mdl laser.txt states.txt
    """
    from seqkit.series import files, inputs, tasks, writing

    check_outputs(out, posteriors)
    one_stdout(out, posteriors)
    loaded = files.load(model)
    known = inputs.read_data(data, tasks.reading_for(loaded, reading))
    paths = tasks.decode(loaded, known, "predict")
    if posteriors:
        writing.write_by_sample(posteriors, known, tasks.decode(loaded, known, "predict_proba"))
    writing.write_by_sample(out, known, paths)


def _refuse_others(given: dict[str, Any], taker: Any, kind: str) -> None:
    """An option that this kind does not take is a mistake, and is not passed over in silence."""
    for name in given:
        if name not in inspect.signature(taker).parameters:
            raise typer.BadParameter(f"{flag(name.replace('path', 'states_from'))} is not for a model of kind {kind}")
