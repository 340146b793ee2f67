"""`seqkit lattice`: search, rescore and convert word lattices."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from seqkit import defaults
from seqkit.cli.arguments import Hyp
from seqkit.cli.common import Json, MaxSkipped, bar, bundled, group, is_stdout, only_given, report
from seqkit.errors import MAX_SKIPPED, log

if TYPE_CHECKING:
    from seqkit.search.lattice_files import LatticeFile

app = group("Search, rescore and convert word lattices: seqkit's own, HTK SLF, or Kaldi's text form.")

Opener = Callable[[str], "LatticeFile"]
Lattices = Annotated[str, typer.Argument(metavar="LATTICES", help="A file, a folder, - or 'ark:COMMAND |'.")]
Out = Annotated[str, typer.Argument(metavar="OUT", help="X.slf or FOLDER/ gets SLF, X.txt Kaldi's form, others ours.")]
Format = Annotated[
    Literal["seqkit", "slf", "kaldi"] | None, typer.Option(help="The format of OUT. [default: by its name]")
]
Mbr = Annotated[bool, typer.Option(help="Take the words with the fewest expected errors, not the best path's.")]


def _opener(
    lm_weight: Annotated[
        float | None,
        typer.Option(
            "--lm-weight",
            "--inv-acoustic-scale",
            min=0,
            help=f"Weight of the LM. [default: the lattice's own, or {defaults.LM_WEIGHT:g}]",
        ),
    ] = None,
    acoustic_scale: Annotated[float | None, typer.Option(min=1e-6, help="1 / --lm-weight, as in Kaldi.")] = None,
    word_penalty: Annotated[
        float | None,
        typer.Option(
            "--word-penalty",
            "--word-ins-penalty",
            help="Cost of each word, in natural logs of the LM. [default: the lattice's own, or 0]",
        ),
    ] = None,
    words: Annotated[
        str | None,
        typer.Option("--words", "--word-symbol-table", metavar="FILE", help="words.txt, for lattices in Kaldi's form."),
    ] = None,
    frame_shift: Annotated[
        float, typer.Option(min=0.001, max=1, help="Step between the frames of Kaldi's lattices, in seconds.")
    ] = defaults.KALDI_FRAME_SHIFT,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> Opener:
    if acoustic_scale and lm_weight is not None:
        raise typer.BadParameter("give --lm-weight or --acoustic-scale, not both")
    from seqkit.search.lattice_files import LatticeFile

    weights = only_given(lm_weight=1 / acoustic_scale if acoustic_scale else lm_weight, word_penalty=word_penalty)
    return lambda spec: LatticeFile(spec, words, weights, frame_shift, max_skipped, bar("Lattices"))


@app.command()
@bundled("opened", _opener)
def best(
    opened: Opener,
    lattices: Lattices,
    hyp: Hyp = "-",
    mbr: Mbr = False,
    tune: Annotated[str | None, typer.Option(metavar="REF", help="Use the weights with fewest errors on REF.")] = None,
    write_config: Annotated[
        str | None, typer.Option(metavar="FILE", help="Save the tuned weights for --config.")
    ] = None,
) -> None:
    """Write the best word string of each lattice, perhaps after tuning the weights on held-out references.

    Example: seqkit lattice best --tune dev/text --write-config tuned.conf dev.lat dev.hyp
    """
    if tune:
        opened(lattices).tune(tune, hyp, mbr=mbr, config=write_config)
    elif write_config:
        raise typer.BadParameter("--write-config saves tuned weights, so it needs --tune REF")
    else:
        opened(lattices).best(hyp, mbr=mbr)


@app.command()
@bundled("opened", _opener)
def nbest(
    opened: Opener,
    lattices: Lattices,
    out: Annotated[str, typer.Argument(metavar="OUT", help="The N-best lists, as tab-separated text.")] = "-",
    count: Annotated[
        int, typer.Option("--count", "-n", "--n", min=1, max=100_000, help="Word strings for each utterance.")
    ] = 10,
) -> None:
    """List the best distinct word strings of each lattice, with their scores in natural logs.

    Example: seqkit lattice nbest --count 100 test.lat test.nbest.tsv
    """
    opened(lattices).nbest(out, count)


@app.command()
@bundled("opened", _opener)
def ctm(
    opened: Opener,
    lattices: Lattices,
    out: Annotated[str, typer.Argument(metavar="OUT", help="The words with their times, as CTM.")] = "-",
    mbr: Mbr = True,
    segments: Annotated[
        str | None, typer.Option(metavar="FILE", help="Name recordings and their times, and not utterances.")
    ] = None,
) -> None:
    """Write words with their times and confidences. Kaldi's lattices need its lattice-align-words first.

    Example: seqkit lattice ctm test.lat test.ctm
    """
    opened(lattices).ctm(out, mbr=mbr, segments=segments)


@app.command()
@bundled("opened", _opener)
def rescore(
    opened: Opener,
    lm: Annotated[str, typer.Argument(metavar="LM", help="An n-gram model of any order: ARPA or binary.")],
    lattices: Lattices,
    out: Out,
    old_lm: Annotated[str | None, typer.Option(metavar="LM", help="The LM inside Kaldi's graph costs.")] = None,
    format: Format = None,
) -> None:
    """Replace the LM scores with those of another n-gram model, exactly.

    Example: seqkit lattice rescore 4gram.arpa.gz test.lat test.4gram.lat
    """
    from seqkit.lm.ngram import read_ngram

    opened(lattices).rescore(read_ngram(lm), out, old_lm=read_ngram(old_lm) if old_lm else None, format=format)


@app.command()
@bundled("opened", _opener)
def prune(
    opened: Opener,
    lattices: Lattices,
    out: Out,
    beam: Annotated[
        float, typer.Option(min=0, help="How far behind the best a path may be, in natural logs of the LM.")
    ] = 4.0,
    format: Format = None,
) -> None:
    """Keep the arcs of the paths that lie within a beam of the best.

    Example: seqkit lattice prune --beam 4 test.lat small.lat
    """
    opened(lattices).prune(out, beam, format=format)


@app.command()
@bundled("opened", _opener)
def oracle(
    opened: Opener,
    lattices: Lattices,
    ref: Annotated[str, typer.Argument(metavar="REF", help="References: Kaldi text, or a data directory.")],
    hyp: Annotated[str | None, typer.Argument(metavar="HYP", help="Write the closest word strings here.")] = None,
    as_json: Json = False,
) -> None:
    """Print the lowest word error rate that any choice of paths reaches. The weights only break ties.

    Example: seqkit lattice oracle test.lat data/test/text
    """
    from seqkit.scoring.reports import figures, summary

    errors = opened(lattices).oracle(ref, hyp)
    if is_stdout(hyp):
        log.info("%s", summary(errors)[0])
    else:
        report(figures(errors), as_json, "\n".join(summary(errors)))


@app.command()
@bundled("opened", _opener)
def copy(
    opened: Opener,
    lattices: Lattices,
    out: Out,
    format: Format = None,
) -> None:
    """Convert lattices between formats. Weights that are given are stored with them.

    Example: seqkit lattice copy --words words.txt 'ark:lattice-copy ark:lat.1 ark,t:- |' test.lat
    """
    opened(lattices).copy(out, format=format)
