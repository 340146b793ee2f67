"""Whole tables of lattices: their best words, N-best lists, times, pruning, rescoring and oracle, from file to file."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from seqkit import defaults
from seqkit.errors import MAX_SKIPPED, Progress, Tally, log
from seqkit.search import lattice, lattice_tasks
from seqkit.search.lattice_table import Entry, read_lattices, write_lattices

if TYPE_CHECKING:
    from seqkit.lm.ngram import NgramModel
    from seqkit.scoring.wer import WordErrors

R = TypeVar("R")


class LatticeFile(NamedTuple):
    """Lattices in any format, and how to read them, as in `LatticeFile("test.lat").best("test.hyp")`."""

    spec: str
    words: str | None = None  # words.txt, for Kaldi's form
    weights: Mapping[str, float] | None = None  # fields of `Weights` that replace the lattices' own
    frame_shift: float = defaults.KALDI_FRAME_SHIFT
    max_skipped: float = MAX_SKIPPED
    progress: Progress = iter

    def map(self, function: Callable[[Entry], R]) -> Iterator[tuple[str, R]]:
        """Each key with its result. After the last, this fails if too many lattices were skipped."""
        with Tally(self.max_skipped) as tally:
            entries = read_lattices(self.spec, words=self.words, frame_shift=self.frame_shift, tally=tally)
            if weights := self.weights:
                entries = (entry._replace(weights=entry.weights._replace(**weights)) for entry in entries)
            yield from self.progress(lattice_tasks.map_entries(function, entries, tally))

    def best(self, hyp: str, *, mbr: bool = False) -> None:
        """Write each best word string, as Kaldi text."""
        from seqkit.io.tables import write_table

        with write_table(hyp, text=True) as table:
            for key, words in self.map(lambda entry: lattice_tasks.best_words(entry, mbr)):
                table[key] = words

    def tune(self, ref: str, hyp: str, *, mbr: bool = False, config: str | None = None) -> lattice.Weights:
        """`best`, under the weights with the fewest errors on `ref`. They go to `config` as options."""
        from seqkit.io.tables import read_tokens, write_table
        from seqkit.io.text import write_lines
        from seqkit.search.tuning import Tuner

        with write_table(hyp, text=True) as table:
            tuner = Tuner(dict(read_tokens(ref)), mbr=mbr)
            weights, found = tuner.choose(dict(self.map(tuner.sweep)))
            if config:
                write_lines(config, [f"--lm-weight={weights.lm_weight:g}", f"--word-penalty={weights.word_penalty:g}"])
            for key, words in found.items():
                table[key] = words
        return weights

    def nbest(self, out: str, count: int) -> None:
        """Write the `count` best distinct word strings of each lattice, as tab-separated text."""
        from seqkit.io.files import open_output
        from seqkit.io.nbest import nbest_header, nbest_rows

        with open_output(out) as file:
            file.write(nbest_header(lattice_tasks.NBEST_COLUMNS).encode())
            for _, rows in self.map(lambda entry: nbest_rows(entry.key, *lattice_tasks.nbest_list(entry, count))):
                file.write(rows.encode())

    def ctm(self, out: str, *, mbr: bool = True, segments: str | None = None) -> None:
        """Write words with their times and confidences. With `segments`, keys and times are those of recordings."""
        from seqkit.corpus.recording_times import RecordingTimes
        from seqkit.io.ctm import ctm_lines
        from seqkit.io.text import write_lines

        merged = set()

        def timed(entry: Entry) -> list:
            merged.add(entry.merged)
            return lattice_tasks.timed_words(entry, mbr)

        found = self.map(timed)
        if segments:
            write_lines(out, RecordingTimes(segments).ctm_lines(found))
        else:
            write_lines(out, (line for key, words in found for line in ctm_lines(key, words)))
        if any(merged):
            log.info("these lattices come from Kaldi, so times are those of words only if lattice-align-words has run")

    def oracle(self, ref: str, hyp: str | None = None) -> "WordErrors":
        """The errors of the paths closest to `ref`, whose words go to `hyp`."""
        from seqkit.io.tables import read_tokens, write_table
        from seqkit.scoring.transcripts import Text
        from seqkit.scoring.wer import word_errors

        references = dict(read_tokens(ref))

        def closest(entry: Entry) -> list[str]:
            return lattice_tasks.oracle_words(entry, lattice_tasks.reference_of(entry, references))

        with ExitStack() as stack:
            table = stack.enter_context(write_table(hyp, text=True)) if hyp else None
            found = dict(self.map(closest))
            if table is not None:
                for key, words in found.items():
                    table[key] = words
            return word_errors(Text.of(ref, references), Text.of(self.spec, found))

    def rescore(
        self, lm: "NgramModel", out: str, *, old_lm: "NgramModel | None" = None, format: str | None = None
    ) -> None:
        """Replace the LM scores. Kaldi's lattices need the `old_lm` that is inside their graph costs."""
        rescorer = lattice_tasks.Rescorer(lm, old_lm)
        self._rewrite(rescorer, out, format, rescorer.check_words)

    def prune(self, out: str, beam: float, *, format: str | None = None) -> None:
        """Keep the arcs of the paths within `beam` of the best, in natural logs of the LM."""
        self._rewrite(
            lambda entry: entry._replace(lattice=lattice.prune(entry.lattice, entry.weights, beam)), out, format
        )

    def copy(self, out: str, *, format: str | None = None) -> None:
        self._rewrite(lambda entry: entry, out, format)

    def _rewrite(
        self, function: Callable[[Entry], Entry], out: str, format: str | None, check: Callable[[], None] = lambda: None
    ) -> None:
        with write_lattices(out, form=format, words=self.words) as table:
            for _, entry in self.map(function):
                table.add(*entry)
            check()
