"""`seqkit nbest`: import N-best lists, add scores to them, tune the scores' weights, and choose."""

from typing import TYPE_CHECKING, Annotated

import typer

from seqkit.cli import nbest_segments
from seqkit.cli.arguments import Hyp
from seqkit.cli.common import Json, MaxSkipped, group, is_stdout, numbers, report
from seqkit.cli.lm_arguments import Mix
from seqkit.errors import MAX_SKIPPED, log
from seqkit.io.guard import check_outputs

if TYPE_CHECKING:
    from seqkit.rescoring.columns import Scorer

app = group("Import, rescore and choose from N-best lists.")

Lists = Annotated[str, typer.Argument(metavar="NBEST", help="N-best lists, as tab-separated text; or -.")]
Ref = Annotated[str, typer.Argument(metavar="REF", help="References: Kaldi's `text`, a data directory, an MLF or trn.")]


@app.command("import")
def import_(
    lists: Annotated[
        str, typer.Argument(metavar="LISTS", help="Rows of key, rank, scores and words; Kaldi's lists; or an MLF.")
    ],
    out: Annotated[str, typer.Argument(metavar="OUT", help="The lists in our form.")] = "-",
    words: Annotated[str | None, typer.Option(metavar="FILE", help="Kaldi's words.txt.")] = None,
    acoustic_cost: Annotated[
        str | None, typer.Option(metavar="FILE", help="The acoustic costs, from Kaldi's nbest-to-linear.")
    ] = None,
    graph_cost: Annotated[
        str | None, typer.Option("--graph-cost", "--lm-cost", metavar="FILE", help="The graph costs, from the same.")
    ] = None,
) -> None:
    """Convert other tools' lists, or put the rows of ours in order. Kaldi's costs are found beside its words.

    Example: seqkit nbest import --words graph/words.txt archives.1/words dev.nbest.tsv
    """
    from seqkit.rescoring.importing import KaldiFiles, import_lists

    files = KaldiFiles(*(spec and _plain_path(spec) for spec in (words, acoustic_cost, graph_cost)))
    check_outputs(out)
    log.info("%d lists, with %d hypotheses", *import_lists(_plain_path(lists), out, files))


@app.command()
def score(
    nbest: Lists,
    out: Annotated[str, typer.Argument(metavar="OUT", help="The lists with more columns.")] = "-",
    lm: Annotated[
        list[str] | None, typer.Option("--lm", metavar="LM", help="A language model. Several are interpolated.")
    ] = None,
    mix: Mix = None,
    classifier: Annotated[
        str | None, typer.Option(metavar="FILE", help="A classifier of phones, from `seqkit classify train`.")
    ] = None,
    segments: Annotated[
        str | None, typer.Option(metavar="DIR", help="What --classifier classifies, from `seqkit nbest segments`.")
    ] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="The new column's name. [default: lm, or if taken lm2...]"),
    ] = None,
) -> None:
    """Add each hypothesis's natural log probability as a column, and its count of unknown words as NAME_oov.

    A classifier adds its summed log posteriors, with NAME_segments and NAME_aligned.

    Example: seqkit nbest score --lm 4gram.arpa.gz dev.nbest.tsv dev.scored.tsv
    """
    from seqkit.io.nbest import read_nbest
    from seqkit.rescoring.columns import add_columns

    if name is not None and not (name.replace("-", "_").replace(".", "_").isidentifier() or name.isalnum()):
        raise typer.BadParameter("a column's name has letters, digits, dots, - and _", param_hint="--name")
    check_outputs(out)
    scorers = [_language_scorer(lm, mix)] if lm else []
    if classifier or segments:
        scorers.append(nbest_segments.scorer(classifier, segments))
    if not scorers:
        raise typer.BadParameter("give a model to score with, such as --lm lm.arpa.gz")
    add_columns(read_nbest(nbest, together=False), scorers, out, name=name)


@app.command()
def tune(
    nbest: Lists,
    ref: Ref,
    out: Annotated[str, typer.Argument(metavar="OUT", help="The weights: on each line a column and its weight.")] = "-",
    columns: Annotated[str | None, typer.Option(metavar="A,B", help="Use only these columns. [default: all]")] = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
    as_json: Json = False,
) -> None:
    """Find weights for the columns and for the number of words that give few errors. Tune on held-out lists.

    Example: seqkit nbest tune dev.scored.tsv data/dev/text weights.txt
    """
    from seqkit.rescoring import judging, tuning
    from seqkit.rescoring.weights import write_weights

    if as_json and out == "-":
        raise typer.BadParameter("with --json, give OUT a file")
    check_outputs(out)
    wanted = [name.strip() for name in columns.split(",")] if columns else None
    tuned = tuning.tune(judging.judge_files(nbest, ref, max_skipped), wanted)
    write_weights(out, tuned.weights)
    errors = {"first_best_": tuned.first_best_errors, "": tuned.errors, "oracle_": tuned.oracle_errors}
    rates = {f"{kind}wer": 100 * count / max(tuned.words, 1) for kind, count in errors.items()}
    text = "%WER {wer:.2f} [ {errors} / {words} ], from {first_best_wer:.2f}; the oracle has {oracle_wer:.2f}"
    _report(rates | tuned._asdict(), as_json, text.format(**rates, **tuned._asdict()), out)


@app.command()
def best(
    nbest: Lists,
    hyp: Hyp = "-",
    weights: Annotated[
        str | None,
        typer.Option("--weights", metavar="WEIGHTS", help="A file, or such as score=1,lm=0.3. [default: take rank 1]"),
    ] = None,
    mbr: Annotated[bool, typer.Option("--mbr", help="Take the hypothesis with the fewest expected errors.")] = False,
    scale: Annotated[
        float, typer.Option(min=0, max=1e6, help="For --mbr: posteriors follow exp(scale * total).")
    ] = 1.0,
) -> None:
    """Write the hypothesis of each list that has the highest weighted sum of columns.

    Example: seqkit nbest best --weights weights.txt test.scored.tsv test.hyp
    """
    from seqkit.io.nbest import read_nbest
    from seqkit.io.text import write_lines
    from seqkit.rescoring.choosing import best_strings
    from seqkit.rescoring.weights import read_weights

    if mbr and not weights:
        raise typer.BadParameter("--mbr needs --weights, to turn the scores into posteriors")
    check_outputs(hyp)
    chosen = best_strings(read_nbest(nbest), read_weights(weights) if weights else None, mbr=mbr, scale=scale)
    write_lines(hyp, (f"{key} {words}".rstrip() for key, words in chosen))


@app.command()
def oracle(
    nbest: Lists,
    ref: Ref,
    hyp: Annotated[str | None, typer.Argument(metavar="HYP", help="Write the closest hypotheses here.")] = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
    as_json: Json = False,
) -> None:
    """Print the lowest word error rate that any choice from the lists reaches, and that of their first ranks.

    Example: seqkit nbest oracle dev.nbest.tsv data/dev/text
    """
    from seqkit.io.text import write_lines
    from seqkit.rescoring import judging
    from seqkit.scoring.reports import figures, rate_line

    check_outputs(hyp)
    found = judging.oracle(judging.judge_files(nbest, ref, max_skipped))
    if hyp:
        write_lines(hyp, (f"{key} {words}".rstrip() for key, words in found.strings.items()))
    extra = {"first_best_wer": found.first_best.wer, "first_best_errors": found.first_best.errors}
    text = f"{rate_line(found.oracle)} oracle\n{rate_line(found.first_best)} first best"
    _report(figures(found.oracle) | extra | {"hypotheses": found.hypotheses}, as_json, text, hyp)


app.command()(nbest_segments.segments)
app.command()(nbest_segments.examples)


def _language_scorer(paths: list[str], mix: str | None) -> "Scorer":
    from seqkit.lm.kinds import read_interpolated
    from seqkit.rescoring.columns import LanguageScorer

    return LanguageScorer(read_interpolated(paths, numbers(mix, float, "--mix"), rescoring=True))


def _report(figures: dict, as_json: bool, text: str, out: str | None) -> None:
    if is_stdout(out):
        log.info("%s", text)
    else:
        report(figures, as_json, text)


def _plain_path(spec: str) -> str:
    return spec.removeprefix("ark:").removeprefix("ark,t:")
