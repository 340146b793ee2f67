"""The verbs of `seqkit feats` that make features from features."""

import re
from typing import TYPE_CHECKING, Annotated

import typer

from seqkit import defaults
from seqkit.cli.arguments import Feats, NewTable, Utt2Spk, parse_columns
from seqkit.cli.common import MaxSkipped, bar, only_given
from seqkit.errors import MAX_SKIPPED

if TYPE_CHECKING:
    from seqkit.frontend.rewriting import Rewriter


def cmvn(
    feats: Feats,
    out: Annotated[str | None, typer.Argument(metavar="OUT", help="The normalised features.")] = None,
    stats: Annotated[str | None, typer.Option(metavar="TABLE", help="Apply these: a table, or one matrix.")] = None,
    write_stats: Annotated[str | None, typer.Option(metavar="TABLE", help="Write the statistics of FEATS.")] = None,
    utt2spk: Utt2Spk = None,
    spk2utt: Annotated[
        str | None, typer.Option("--spk2utt", metavar="TABLE", help="Go by speaker, e.g. ark:spk2utt.")
    ] = None,
    pooled: Annotated[bool, typer.Option("--global", help="Pool all frames; the statistics are one matrix.")] = False,
    norm_means: Annotated[bool, typer.Option(help="Subtract the mean.")] = True,
    norm_vars: Annotated[bool, typer.Option(help="Divide by the standard deviation.")] = False,
    reverse: Annotated[bool, typer.Option(help="Undo the normalisation that --stats describes.")] = False,
    skip_dims: Annotated[str, typer.Option(metavar="I:J...", help="Columns to leave as they are, from 0.")] = "",
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Normalise each utterance or speaker, by --stats or else by statistics computed from FEATS.

    Example: seqkit feats cmvn --utt2spk ark:utt2spk --write-stats ark:cmvn.ark scp:feats.scp ark:normalised.ark
    """
    for wrong, message in (
        (not (out or write_stats), "give OUT, --write-stats or both"),
        (stats and write_stats, "give --stats or --write-stats, not both"),
        (utt2spk and spk2utt, "give --utt2spk or --spk2utt, not both"),
        (pooled and (utt2spk or spk2utt or stats), "--global goes with neither speakers nor --stats"),
        (norm_vars and not norm_means, "--norm-vars needs --norm-means"),
        (reverse and not stats, "--reverse needs --stats"),
        (not re.fullmatch(r"([0-9]{1,9}(:[0-9]{1,9})*)?", skip_dims), "--skip-dims takes numbers, such as 13:14:15"),
    ):
        if wrong:
            raise typer.BadParameter(message)
    from seqkit.frontend.speakers import Speakers, computed_stats, matrix_lookup

    speakers, columns = Speakers(utt2spk, spk2utt, pooled=pooled), [int(c) for c in skip_dims.split(":") if c]
    how = only_given(norm_means=norm_means, norm_vars=norm_vars, reverse=reverse, skip_dims=columns)
    if stats and out:
        _rewriter(feats, out, max_skipped).cmvn(matrix_lookup(stats, speakers), **how)
        return
    with computed_stats(feats, speakers, write_stats, max_skipped, keep=bool(out)) as (again, lookup, skipped):
        if out:
            _rewriter(again, out, max_skipped).cmvn(lookup, **how, skipped=skipped)


def deltas(
    feats: Feats,
    out: NewTable,
    delta_order: Annotated[
        int, typer.Option(min=0, max=10, help="1 adds slopes, 2 also their slopes.")
    ] = defaults.DELTA_ORDER,
    delta_window: Annotated[
        int, typer.Option(min=1, max=100, help="Frames on each side of a slope.")
    ] = defaults.DELTA_WINDOW,
    truncate: Annotated[int, typer.Option(min=0, help="First keep only this many columns; 0 keeps all.")] = 0,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Append time derivatives.

    Example: seqkit feats deltas ark:mfcc.ark ark:deltas.ark
    """
    _rewriter(feats, out, max_skipped).deltas(delta_order, delta_window, truncate)


def splice(
    feats: Feats,
    out: NewTable,
    left_context: Annotated[int, typer.Option(min=0, max=1000, help="Earlier frames to join.")] = defaults.CONTEXT,
    right_context: Annotated[int, typer.Option(min=0, max=1000, help="Later frames to join.")] = defaults.CONTEXT,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Join each frame with its neighbours.

    Example: seqkit feats splice --left-context 3 --right-context 3 ark:mfcc.ark ark:spliced.ark
    """
    _rewriter(feats, out, max_skipped).splice(left_context, right_context)


def paste(
    feats: Annotated[list[str], typer.Argument(metavar="FEATS...", help="Two or more tables, in any key order.")],
    out: NewTable,
    length_tolerance: Annotated[int, typer.Option(min=0, help="Frames that may be cut off a longer stream.")] = 0,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Put streams side by side, frame for frame.

    Example: seqkit feats paste --length-tolerance 2 ark:mfcc.ark ark:pitch.ark ark:both.ark
    """
    if len(feats) < 2:
        raise typer.BadParameter("give two or more inputs, and then the output")
    _rewriter(feats[0], out, max_skipped).paste(feats[1:], length_tolerance)


def select(
    columns: Annotated[str, typer.Argument(metavar="COLUMNS", help="From 0, ends included, e.g. 0,24-22,3-12.")],
    feats: Feats,
    out: NewTable,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Keep some columns, in the order given.

    Example: seqkit feats select 1-12 ark:mfcc.ark ark:no-energy.ark
    """
    _rewriter(feats, out, max_skipped).select(parse_columns(columns, "; it comes first"))


def transform(
    matrix: Annotated[str, typer.Argument(metavar="MATRIX", help="A matrix, a table of them, or a kernel PCA.")],
    feats: Feats,
    out: NewTable,
    utt2spk: Utt2Spk = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Multiply each frame by a matrix. One with a column more than the features has an offset there.

    Example: seqkit feats transform --utt2spk ark:utt2spk ark:fmllr.ark ark:lda.ark ark:adapted.ark
    """
    _rewriter(feats, out, max_skipped).transform(matrix, utt2spk)


def _rewriter(feats: str, out: str, max_skipped: float) -> "Rewriter":
    from seqkit.frontend.rewriting import Rewriter

    return Rewriter(feats, out, max_skipped, bar("Features"))
