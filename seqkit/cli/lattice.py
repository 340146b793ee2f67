"""seqkit lattice: search, rescore and convert word lattices."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, TypeVar

import typer

from seqkit import defaults
from seqkit.cli.arguments import Hyp
from seqkit.cli.common import Json, MaxSkipped, bundled, group, progress, report
from seqkit.errors import MAX_SKIPPED, Tally, log

if TYPE_CHECKING:
    from seqkit.search.lattice_table import Entry

app = group("Search, rescore and convert word lattices: seqkit's own, HTK SLF, or Kaldi's text form.")
R = TypeVar("R")


Lattices = Annotated[str, typer.Argument(metavar="LATTICES", help="A file, a folder, - or 'ark:COMMAND |'.")]
Out = Annotated[str, typer.Argument(metavar="OUT", help="X.slf or FOLDER/ gets SLF, X.txt Kaldi's form, others ours.")]
Format = Annotated[Literal["seqkit", "slf", "kaldi"] | None, typer.Option(help="Of OUT. [default: by its name]")]
Mbr = Annotated[bool, typer.Option(help="Take the words with the fewest expected errors, not the best path's.")]


class _Reader(NamedTuple):
    words: str | None
    weights: dict[str, float]  # those that replace the lattices' own
    frame_shift: float
    max_skipped: float

    def map(self, function: "Callable[[Entry], R]", lattices: str) -> Iterator[tuple[str, R]]:
        """Each key with its result. After the last, this fails if too many lattices were skipped."""
        from seqkit.search.lattice_table import read_lattices
        from seqkit.search.lattice_tasks import map_entries

        with Tally(self.max_skipped) as tally:
            entries = read_lattices(lattices, words=self.words, frame_shift=self.frame_shift, tally=tally)
            if self.weights:
                entries = (entry._replace(weights=entry.weights._replace(**self.weights)) for entry in entries)
            yield from progress(map_entries(function, entries, tally), "Lattices")

    def rewrite(
        self,
        function: "Callable[[Entry], Entry]",
        lattices: str,
        out: str,
        form: str | None,
        check: Callable = lambda: None,
    ) -> None:
        from seqkit.search.lattice_table import write_lattices

        with write_lattices(out, form=form, words=self.words) as table:
            for _, entry in self.map(function, lattices):
                table.add(*entry)
            check()


def _reader(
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
        float, typer.Option(min=0.001, max=1, help="Of Kaldi's lattices, in seconds.")
    ] = defaults.KALDI_FRAME_SHIFT,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> _Reader:
    if acoustic_scale and lm_weight is not None:
        raise typer.BadParameter("give --lm-weight or --acoustic-scale, not both")
    weights = {"lm_weight": 1 / acoustic_scale if acoustic_scale else lm_weight, "word_penalty": word_penalty}
    given = {name: value for name, value in weights.items() if value is not None}
    return _Reader(words, given, frame_shift, max_skipped)


@app.command()
@bundled("reader", _reader)
def best(
    reader: _Reader,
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
    from seqkit.io.tables import write_table
    from seqkit.io.text import write_lines
    from seqkit.search.lattice_tasks import best_words

    if write_config and not tune:
        raise typer.BadParameter("--write-config saves tuned weights, so it needs --tune REF")
    with write_table(hyp, text=True) as table:
        if tune:
            from seqkit.io.tables import read_tokens
            from seqkit.search.tuning import Tuner

            tuner = Tuner(dict(read_tokens(tune)), mbr=mbr)
            weights, found = tuner.choose(dict(reader.map(tuner.sweep, lattices)))
            if write_config:
                write_lines(write_config, [f"--lm-weight={weights[0]:g}", f"--word-penalty={weights[1]:g}"])
        for key, string in found.items() if tune else reader.map(lambda entry: best_words(entry, mbr), lattices):
            table[key] = string


@app.command()
@bundled("reader", _reader)
def nbest(
    reader: _Reader,
    lattices: Lattices,
    out: Annotated[str, typer.Argument(metavar="OUT", help="The N-best lists, as tab-separated text.")] = "-",
    count: Annotated[
        int, typer.Option("--count", "-n", "--n", min=1, max=100_000, help="Word strings for each utterance.")
    ] = 10,
) -> None:
    """List the best distinct word strings of each lattice, with their scores in natural logs.

    Example: seqkit lattice nbest --count 100 test.lat test.nbest.tsv
    """
    from seqkit.io.files import open_output
    from seqkit.io.nbest import nbest_header, nbest_rows
    from seqkit.search.lattice_tasks import NBEST_COLUMNS, nbest_list

    with open_output(out) as file:
        file.write(nbest_header(NBEST_COLUMNS).encode())
        for _, rows in reader.map(lambda entry: nbest_rows(entry.key, *nbest_list(entry, count)), lattices):
            file.write(rows.encode())


@app.command()
@bundled("reader", _reader)
def ctm(
    reader: _Reader,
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
    from seqkit.corpus.recording_times import RecordingTimes
    from seqkit.io.ctm import ctm_lines
    from seqkit.io.text import write_lines
    from seqkit.search.lattice_tasks import timed_words

    from_kaldi = False

    def timed(entry: "Entry") -> list:
        nonlocal from_kaldi
        if entry.merged:
            from_kaldi = True
        return timed_words(entry, mbr)

    found = reader.map(timed, lattices)
    if segments:
        write_lines(out, RecordingTimes(segments).ctm_lines(found))
    else:
        write_lines(out, (line for key, words in found for line in ctm_lines(key, words)))
    if from_kaldi:
        log.info("these lattices come from Kaldi, so times are those of words only if lattice-align-words has run")


@app.command()
@bundled("reader", _reader)
def rescore(
    reader: _Reader,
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
    from seqkit.search.lattice_tasks import Rescorer

    rescorer = Rescorer(read_ngram(lm), read_ngram(old_lm) if old_lm else None)
    reader.rewrite(rescorer, lattices, out, format, rescorer.check_words)


@app.command()
@bundled("reader", _reader)
def prune(
    reader: _Reader,
    lattices: Lattices,
    out: Out,
    beam: Annotated[float, typer.Option(min=0, help="In natural logs of the LM.")] = 4.0,
    format: Format = None,
) -> None:
    """Keep the arcs of the paths that lie within a beam of the best.

    Example: seqkit lattice prune --beam 4 test.lat small.lat
    """
    from seqkit.search import lattice

    def pruned(entry: "Entry") -> "Entry":
        return entry._replace(lattice=lattice.prune(entry.lattice, entry.weights, beam))

    reader.rewrite(pruned, lattices, out, format)


@app.command()
@bundled("reader", _reader)
def oracle(
    reader: _Reader,
    lattices: Lattices,
    ref: Annotated[str, typer.Argument(metavar="REF", help="References: Kaldi text, or a data directory.")],
    hyp: Annotated[str | None, typer.Argument(metavar="HYP", help="Write the closest word strings here.")] = None,
    as_json: Json = False,
) -> None:
    """Print the lowest word error rate that any choice of paths reaches. The weights only break ties.

    Example: seqkit lattice oracle test.lat data/test/text
    """
    from seqkit.io.tables import read_tokens, write_table
    from seqkit.scoring.reports import figures, summary
    from seqkit.scoring.transcripts import Text
    from seqkit.scoring.wer import word_errors
    from seqkit.search.lattice_tasks import oracle_words, reference_of

    references = dict(read_tokens(ref))
    with ExitStack() as stack:
        table = stack.enter_context(write_table(hyp, text=True)) if hyp else None
        found = dict(reader.map(lambda entry: oracle_words(entry, reference_of(entry, references)), lattices))
        errors = word_errors(Text.of(ref, references), Text.of(lattices, found))
        if table is not None:
            for key, string in found.items():
                table[key] = string
    if hyp and hyp.rpartition(":")[2] == "-":  # standard output is taken
        log.info("%s", summary(errors)[0])
    else:
        report(figures(errors), as_json, "\n".join(summary(errors)))


@app.command()
@bundled("reader", _reader)
def copy(
    reader: _Reader,
    lattices: Lattices,
    out: Out,
    format: Format = None,
) -> None:
    """Convert lattices between formats. Weights that are given are stored with them.

    Example: seqkit lattice copy --words words.txt 'ark:lattice-copy ark:lat.1 ark,t:- |' test.lat
    """
    reader.rewrite(lambda entry: entry, lattices, out, format)
