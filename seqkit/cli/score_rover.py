"""`seqkit score rover`, which `score` registers."""

from typing import Annotated, Literal

import typer

from seqkit import defaults
from seqkit.cli.common import only_given
from seqkit.io.guard import check_outputs


def rover(
    systems: Annotated[list[str], typer.Argument(metavar="CTM...", help="Two or more systems, the best first.")],
    out: Annotated[str, typer.Argument(metavar="OUT", help="The combined CTM, or -.")],
    method: Annotated[
        Literal["count", "maxconf", "avgconf", "meanconf"],
        typer.Option("--method", "-m", help="Votes alone, or with the highest, summed or mean confidence."),
    ] = "count",
    alpha: Annotated[
        float | None,
        typer.Option("--alpha", "-a", min=0, max=1, help=f"Weight of the votes. [default: {defaults.ROVER_ALPHA}]"),
    ] = None,
    null_confidence: Annotated[
        float | None,
        typer.Option(
            "--null-confidence",
            "-c",
            min=0,
            max=1,
            help=f"The confidence of a vote for no word. [default: {defaults.ROVER_NULL_CONFIDENCE}]",
        ),
    ] = None,
    exact: Annotated[bool, typer.Option("--exact", help="Words that differ in case are different words.")] = False,
    text: Annotated[bool, typer.Option("--text", help="Write Kaldi's `text` in place of a CTM.")] = False,
) -> None:
    """Combine recognisers: align their words, and let them vote on each.

    Example: seqkit score rover --method maxconf sat.ctm mmi.ctm tandem.ctm combined.ctm
    """
    from seqkit.rescoring.rover import Voting, read_ctms, rover, write_combined

    if len(systems) < 2:
        raise typer.BadParameter("give two or more CTM files, and then OUT")
    if method == "count" and alpha not in (None, 1):
        raise typer.BadParameter("--alpha weighs votes against confidences, so choose a --method that uses them")
    check_outputs(out)
    voting = Voting(method, **only_given(alpha=alpha, null_confidence=null_confidence))
    write_combined(out, rover(read_ctms(systems), voting, ignore_case=not exact), text=text)
