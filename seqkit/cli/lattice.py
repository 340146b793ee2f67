"""seqkit lattice: search, rescore and convert word lattices."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Literal, NamedTuple, TypeVar

import typer

from seqkit.cli.common import Json, MaxSkipped, group, progress, report
from seqkit.errors import MAX_SKIPPED, Tally

if TYPE_CHECKING:
    from seqkit.search.lattice_table import Entry

app = group("Search, rescore and convert word lattices: seqkit's own, HTK SLF, or Kaldi's text form.")
log = logging.getLogger(__name__)
R = TypeVar("R")


def _finite(value: float | None) -> float | None:
    if value is not None and not math.isfinite(value):
        raise typer.BadParameter("give a finite number")
    return value


Lattices = Annotated[str, typer.Argument(metavar="LATTICES", help="A file, a folder, - or 'ark:COMMAND |'.")]
Out = Annotated[str, typer.Argument(metavar="OUT", help="X.slf or FOLDER/ gets SLF, X.txt Kaldi's form, others ours.")]
LmWeight = Annotated[
    float | None, typer.Option(min=0, callback=_finite, help="Weight of the LM. [default: the lattice's own, or 15]")
]
Penalty = Annotated[
    float | None,
    typer.Option(callback=_finite, help="Cost of each word, in natural logs of the LM. [default: its own, or 0]"),
]
Words = Annotated[str | None, typer.Option(metavar="FILE", help="Kaldi's words.txt, for lattices in its form.")]
Shift = Annotated[float, typer.Option(min=0.001, max=1, callback=_finite, help="Of Kaldi's lattices, in seconds.")]
Format = Annotated[Literal["seqkit", "slf", "kaldi"] | None, typer.Option(help="Of OUT. [default: by its name]")]
Mbr = Annotated[bool, typer.Option(help="Take the words with the fewest expected errors, not the best path's.")]


class _Input(NamedTuple):
    lattices: str
    words: str | None
    lm_weight: float | None
    word_penalty: float | None
    max_skipped: float
    frame_shift: float = 0.01

    def map(self, function: "Callable[[Entry], R]") -> Iterator[tuple[str, R]]:
        """Each key with its result. After the last, this fails if too many lattices were skipped."""
        from seqkit.search.lattice_table import read_lattices
        from seqkit.search.lattice_tasks import map_entries

        given = {name: value for name in ("lm_weight", "word_penalty") if (value := getattr(self, name)) is not None}
        with Tally(self.max_skipped) as tally:
            entries = read_lattices(self.lattices, words=self.words, frame_shift=self.frame_shift, tally=tally)
            if given:
                entries = (entry._replace(weights=entry.weights._replace(**given)) for entry in entries)
            yield from progress(map_entries(function, entries, tally), "Lattices")

    def rewrite(
        self, function: "Callable[[Entry], Entry]", out: str, form: str | None, check: Callable = lambda: None
    ) -> None:
        from seqkit.search.lattice_table import write_lattices

        with write_lattices(out, form=form, words=self.words) as table:
            for _, entry in self.map(function):
                table.add(*entry)
            check()


@app.command()
def best(
    lattices: Lattices,
    hyp: Annotated[str, typer.Argument(metavar="HYP", help="The words, as Kaldi text.")] = "-",
    mbr: Mbr = False,
    lm_weight: LmWeight = None,
    word_penalty: Penalty = None,
    tune: Annotated[str | None, typer.Option(metavar="REF", help="Use the weights with fewest errors on REF.")] = None,
    write_config: Annotated[
        str | None, typer.Option(metavar="FILE", help="Save the tuned weights for --config.")
    ] = None,
    words: Words = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Write the best word string of each lattice, perhaps after tuning the weights on held-out references.

    Example: seqkit lattice best --tune dev/text --write-config tuned.conf dev.lat dev.hyp
    """
    from seqkit.io.tables import write_table
    from seqkit.io.text import write_lines
    from seqkit.search.lattice_tasks import best_words

    if write_config and not tune:
        raise typer.BadParameter("--write-config saves tuned weights, so it needs --tune REF")
    source = _Input(lattices, words, lm_weight, word_penalty, max_skipped)
    with write_table(hyp, text=True) as table:
        if tune:
            from seqkit.io.tables import read_tokens
            from seqkit.search.tuning import Tuner

            tuner = Tuner(dict(read_tokens(tune)), mbr=mbr)
            weights, found = tuner.choose(dict(source.map(tuner.sweep)))
            if write_config:
                write_lines(write_config, [f"--lm-weight={weights[0]:g}", f"--word-penalty={weights[1]:g}"])
        for key, string in found.items() if tune else source.map(lambda entry: best_words(entry, mbr)):
            table[key] = string


@app.command()
def nbest(
    lattices: Lattices,
    out: Annotated[str, typer.Argument(metavar="NBEST", help="The lists, as tab-separated text.")] = "-",
    n: Annotated[int, typer.Option("--n", "-n", min=1, max=100_000, help="Word strings for each utterance.")] = 10,
    lm_weight: LmWeight = None,
    word_penalty: Penalty = None,
    words: Words = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """List the best distinct word strings of each lattice, with their scores in natural logs.

    Example: seqkit lattice nbest --n 100 test.lat test.nbest.tsv
    """
    from seqkit.io.files import open_output
    from seqkit.io.nbest import nbest_header, nbest_rows
    from seqkit.search.lattice_tasks import NBEST_COLUMNS, nbest_list

    source = _Input(lattices, words, lm_weight, word_penalty, max_skipped)
    with open_output(out) as file:
        file.write(nbest_header(NBEST_COLUMNS).encode())
        for _, rows in source.map(lambda entry: nbest_rows(entry.key, *nbest_list(entry, n))):
            file.write(rows.encode())


@app.command()
def ctm(
    lattices: Lattices,
    out: Annotated[str, typer.Argument(metavar="CTM", help="The words, with times from the utterance's start.")] = "-",
    mbr: Mbr = True,
    lm_weight: LmWeight = None,
    word_penalty: Penalty = None,
    words: Words = None,
    frame_shift: Shift = 0.01,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Write words with their times and confidences. Kaldi's lattices need its lattice-align-words first.

    Example: seqkit lattice ctm test.lat test.ctm
    """
    from seqkit.io.ctm import ctm_lines
    from seqkit.io.files import open_output
    from seqkit.search.lattice_tasks import timed_words

    source = _Input(lattices, words, lm_weight, word_penalty, max_skipped, frame_shift)
    from_kaldi = False
    with open_output(out) as file:
        for key, (merged, timed) in source.map(lambda entry: (entry.merged, timed_words(entry, mbr))):
            file.write("".join(f"{line}\n" for line in ctm_lines(key, timed)).encode())
            from_kaldi |= merged
    if from_kaldi:
        log.info("these lattices come from Kaldi, so times are those of words only if lattice-align-words has run")


@app.command()
def rescore(
    lm: Annotated[str, typer.Argument(metavar="LM", help="An n-gram model of any order: ARPA or binary.")],
    lattices: Lattices,
    out: Out,
    old_lm: Annotated[str | None, typer.Option(metavar="LM", help="The LM inside Kaldi's graph costs.")] = None,
    lm_weight: LmWeight = None,
    word_penalty: Penalty = None,
    words: Words = None,
    frame_shift: Shift = 0.01,
    format: Format = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Replace the LM scores with those of another n-gram model, exactly.

    Example: seqkit lattice rescore 4gram.arpa.gz test.lat test.4gram.lat
    """
    from seqkit.lm.ngram import read_ngram
    from seqkit.search.lattice_tasks import Rescorer

    rescorer = Rescorer(read_ngram(lm), read_ngram(old_lm) if old_lm else None)
    source = _Input(lattices, words, lm_weight, word_penalty, max_skipped, frame_shift)
    source.rewrite(rescorer, out, format, rescorer.check_words)


@app.command()
def prune(
    lattices: Lattices,
    out: Out,
    beam: Annotated[float, typer.Option(min=0, callback=_finite, help="In natural logs of the LM.")] = 4.0,
    lm_weight: LmWeight = None,
    word_penalty: Penalty = None,
    words: Words = None,
    frame_shift: Shift = 0.01,
    format: Format = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Keep the arcs of the paths that lie within a beam of the best.

    Example: seqkit lattice prune --beam 4 test.lat small.lat
    """
    from seqkit.search import lattice

    source = _Input(lattices, words, lm_weight, word_penalty, max_skipped, frame_shift)
    source.rewrite(lambda entry: entry._replace(lattice=lattice.prune(entry.lattice, entry.weights, beam)), out, format)


@app.command()
def oracle(
    lattices: Lattices,
    ref: Annotated[str, typer.Argument(metavar="REF", help="References, as Kaldi text.")],
    hyp: Annotated[str | None, typer.Argument(metavar="[HYP]", help="Write the closest word strings here.")] = None,
    lm_weight: LmWeight = None,
    word_penalty: Penalty = None,
    words: Words = None,
    max_skipped: MaxSkipped = MAX_SKIPPED,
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
    source = _Input(lattices, words, lm_weight, word_penalty, max_skipped)
    with ExitStack() as stack:
        table = stack.enter_context(write_table(hyp, text=True)) if hyp else None
        found = dict(source.map(lambda entry: oracle_words(entry, reference_of(entry, references))))
        errors = word_errors(Text.of(ref, references), Text.of(lattices, found))
        if table is not None:
            for key, string in found.items():
                table[key] = string
    if hyp and hyp.rpartition(":")[2] == "-":  # standard output is taken
        log.info("%s", summary(errors)[0])
    else:
        report(figures(errors), as_json, "\n".join(summary(errors)))


@app.command()
def copy(
    lattices: Lattices,
    out: Out,
    format: Format = None,
    lm_weight: LmWeight = None,
    word_penalty: Penalty = None,
    words: Words = None,
    frame_shift: Shift = 0.01,
    max_skipped: MaxSkipped = MAX_SKIPPED,
) -> None:
    """Convert lattices between formats. Weights that are given are stored with them.

    Example: seqkit lattice copy --words words.txt 'ark:lattice-copy ark:lat.1 ark,t:- |' test.lat
    """
    _Input(lattices, words, lm_weight, word_penalty, max_skipped, frame_shift).rewrite(lambda entry: entry, out, format)
