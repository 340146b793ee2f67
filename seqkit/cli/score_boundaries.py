"""`seqkit score boundaries`, which `score` registers."""

import os
from typing import Annotated

import typer

from seqkit.cli.common import Json, report
from seqkit.errors import log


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
    from seqkit.scoring.boundaries import compare_boundaries, read_labelled

    true, found = read_labelled(ref, ref_tier or tier), read_labelled(hyp, tier)
    if not any(map(os.path.isdir, (ref, hyp))) and any(path.lower().endswith(".textgrid") for path in (ref, hyp)):
        names = [{name for name, _ in side} for side in (true, found)]
        if len(names[0]) == len(names[1]) == 1:  # one recording each, whatever its files are called
            found = {(min(names[0]), speaker): spans for (_, speaker), spans in found.items()}
    figures = compare_boundaries(true, found)
    if missing := figures["missing_recordings"]:
        log.warning("%s lacks %d of the recordings in %s; their labels count as unpaired", hyp, missing, ref)
    report(figures, as_json)
