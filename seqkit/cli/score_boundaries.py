"""`seqkit score boundaries`, which `score` registers."""

from typing import Annotated

import typer

from seqkit.cli.common import Json, report


def boundaries(
    ref: Annotated[str, typer.Argument(metavar="REF", help="True times: a TextGrid, a folder of them, or a CTM file.")],
    hyp: Annotated[str, typer.Argument(metavar="HYP", help="The times to judge, in any of those forms.")],
    tier: Annotated[str, typer.Option(metavar="NAME", help="The tier of the TextGrids, such as words.")] = "phones",
    ref_tier: Annotated[str | None, typer.Option(metavar="NAME", help="If REF calls it something else.")] = None,
    as_json: Json = False,
) -> None:
    """Measure how far the boundaries of phones or words lie from the true ones.

    Example: seqkit score boundaries --tier words corrected work/aligned
    """
    from seqkit.scoring.boundaries import score_boundaries

    report(score_boundaries(ref, hyp, tier, ref_tier), as_json)
