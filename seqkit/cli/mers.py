"""`seqkit mers`: minimum entropy rate simplification of a model, and its curve."""

import math
import sys
from collections.abc import Mapping
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from seqkit.cli.common import Json, bundled, group, is_stdout, numbers, one_stdout, report
from seqkit.errors import log
from seqkit.io.guard import check_output, check_outputs

if TYPE_CHECKING:
    from seqkit.mers.problem import Options

app = group("Sharpen a model by minimum entropy rate simplification.")

Model = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="A transition matrix or power spectrum as text; an n-gram model; a voice; a chain or machine from "
        "`seqkit causal`; or an AR model, HMM, HSMM, AR-HMM or intermediate-state model from `seqkit series`.",
    ),
]
Method = Literal["mers", "temperature", "threshold"]


def model_options(
    keep_variance: Annotated[
        bool, typer.Option("--keep-variance", help="AR models and spectra: raise the peaks as the valleys sink.")
    ] = False,
    mode: Annotated[
        Literal["sentence", "stationary"] | None,
        typer.Option(help="N-grams: simplify whole sentences, or an endless text. [default: sentence]"),
    ] = None,
    joint: Annotated[
        bool, typer.Option("--joint", help="Ergodic HMMs and AR-HMMs: simplify states and outputs together.")
    ] = False,
    duration_alpha: Annotated[
        float | None,
        typer.Option(metavar="A", help="An alpha for durations. Without it, left-to-right models keep theirs."),
    ] = None,
) -> "Options":
    from seqkit.mers.problem import Options

    return Options(keep_variance, mode, joint, duration_alpha)


@app.command()
@bundled("options", model_options)
def simplify(
    source: Model,
    out: Annotated[str, typer.Argument(metavar="OUT", help="The new model, of the same kind.")],
    options: "Options",
    alpha: Annotated[
        float | None, typer.Option(metavar="A", help="1 changes nothing, more sharpens, and less smooths.")
    ] = None,
    divergence: Annotated[
        float | None, typer.Option(metavar="BITS", min=0, help="Go as far as this divergence rate from MODEL.")
    ] = None,
    method: Annotated[Method, typer.Option(help="MERS, or one of its baselines.")] = "mers",
    threshold: Annotated[
        float | None, typer.Option(metavar="P", help="For --method threshold: drop smaller probabilities.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Lower a model's entropy rate as far as possible for a given divergence, so that rare behaviour fades.

    Example: seqkit mers simplify --alpha 1.5 chain.mdl sharper.mdl
    """
    name = "threshold" if method == "threshold" else "alpha"
    setting, misplaced = (threshold, alpha) if method == "threshold" else (alpha, threshold)
    if misplaced is not None or (setting is None) == (divergence is None):
        raise typer.BadParameter(f"--method {method} takes either --{name} or --divergence")
    from seqkit.mers import search
    from seqkit.mers.kinds import open_problem

    check_output(out)
    problem = open_problem(source, options)
    if setting is None:
        setting, after = search.reach(problem, method, divergence or 0)
    else:
        after = search.simplify(problem, method, setting)
    if "closed_classes" in after.details:
        log.warning("the chain is reducible; the rates are those of the closed classes, in which it ends up")
    figures = search.summary(problem, method, setting, problem.unchanged(), after)
    problem.write(out, after.model)
    with redirect_stdout(sys.stderr if is_stdout(out) else sys.stdout):
        report(_finite(figures) if as_json else figures, as_json)


@app.command()
@bundled("options", model_options)
def curve(
    source: Model,
    options: "Options",
    reference: Annotated[
        str | None, typer.Option(metavar="CLEAN", help="A clean model: add its divergence from each result.")
    ] = None,
    plot: Annotated[str | None, typer.Option(metavar="IMAGE", help="Draw the curves into X.png or X.svg.")] = None,
    method: Annotated[Method | None, typer.Option(help="Only this method. [default: all that the model has]")] = None,
    alphas: Annotated[
        str | None, typer.Option(metavar="A,A", help="The alphas to try. [default: 14 from 1 to 6]")
    ] = None,
    thresholds: Annotated[
        str | None, typer.Option(metavar="P,P", help="The thresholds to try. [default: 14 from 0 to 0.5]")
    ] = None,
    divergences: Annotated[
        str | None, typer.Option(metavar="BITS,BITS", help="In their place, take every method to these divergences.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Tabulate entropy rate against divergence, in bits, for MERS and its baselines.

    Example: seqkit mers curve --reference clean.mdl --plot curve.png noisy.mdl
    """
    if divergences and (alphas or thresholds):
        raise typer.BadParameter("--divergences takes the place of --alphas and --thresholds")
    check_outputs(plot)
    one_stdout(plot, "-")  # the table goes there
    from seqkit.mers import search
    from seqkit.mers.kinds import open_judge, open_problem

    powers = numbers(alphas, float, "--alphas") if alphas else search.ALPHAS
    levels = numbers(thresholds, float, "--thresholds") if thresholds else search.THRESHOLDS
    if divergences:
        powers = levels = numbers(divergences, float, "--divergences")
    if plot:
        from seqkit.plots.drawing import image_format

        image_format(plot)
    problem = open_problem(source, options)
    amounts = {name: levels if name == "threshold" else powers for name in ([method] if method else problem.methods)}
    judge = open_judge(problem, reference) if reference else None
    rows = search.curve(problem, amounts, by_divergence=bool(divergences), judge=judge)
    if plot:
        from seqkit.plots.curves import draw_tradeoff

        draw_tradeoff(rows, problem.unit, plot)
    log.info("rates are in bits a %s%s", problem.unit, f"; {problem.approximation}" if problem.approximation else "")
    figures = {
        "unit": f"bits a {problem.unit}",
        "approximation": problem.approximation,
        "points": [*map(_finite, rows)],
    }
    report(figures, as_json, _table(rows))


def _finite(figures: Mapping[str, Any]) -> dict[str, Any]:
    """JSON has no infinity, so null stands for it."""
    return {name: None if value == math.inf else value for name, value in figures.items()}


def _table(rows: list[dict[str, Any]]) -> str:
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = [[row.get(name, "-") for name in names] for row in rows]
    lines = [names, *([f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in row] for row in cells)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
