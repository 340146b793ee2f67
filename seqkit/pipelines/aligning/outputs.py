"""Writes TextGrids, tables and the report, and never over an input or over a TextGrid that someone has changed."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, NamedTuple

from seqkit.corpus.documents import Document
from seqkit.errors import InputError, Tally, log, some
from seqkit.io.ctm import Span, ctm_lines
from seqkit.io.files import AnyPath, open_output
from seqkit.io.guard import check_output
from seqkit.io.textgrid import TextGrid, Tier, encode_textgrid
from seqkit.pipelines.aligning.ledger import Ledger
from seqkit.pipelines.aligning.results import Aligned
from seqkit.pipelines.aligning.tape import MIX

REPORT, GAPS = "report.tsv", "gaps.tsv"
_CSV_COLUMNS = ("file", "speaker", "kind", "label", "start", "end", "confidence", "word", "number")
_DOUBTFUL = 0.5


class Summary(NamedTuple):
    """A row of the report."""

    confidence: float  # the mean over all the words of the transcript, with 0 for those that were not heard
    file: str
    words: int
    doubtful: int
    not_heard: int
    guessed: int
    untranscribed_s: float
    channel: str
    look_at: str  # the most doubtful words, with their times


class Outputs:
    def __init__(
        self,
        folder: AnyPath,
        *,
        word_ctm: AnyPath | None = None,
        phone_ctm: AnyPath | None = None,
        table: AnyPath | None = None,
        inputs: Sequence[AnyPath] = (),
    ) -> None:
        """`table` is a CSV file. `inputs` are files to keep clear of, besides those that `check` is told."""
        self.folder, self._inputs = Path(folder), list(inputs)
        self._lists = (word_ctm, phone_ctm, table, self.folder / GAPS, self.folder / REPORT)
        if self.folder.exists() and not self.folder.is_dir():
            raise InputError(f"{folder} is a file; give a folder for the TextGrids")

    def check(self, documents: Sequence[Document], inputs: Sequence[AnyPath | None], guesses: str | None) -> None:
        """Stop before any work if an output would land on an input, or on another output."""
        read = [*inputs, *self._inputs, *{path for item in documents for path in (item.audio, item.transcript)}]
        folders = {path for path in inputs if path and os.path.isfile(os.path.join(path, "wav.scp"))}
        read += [os.path.join(folder, name) for folder in folders for name in os.listdir(folder)]
        taken = {_identity(path): f"the input {path}" for path in read if path and os.path.isfile(path)}
        for path in [*filter(None, (guesses, *self._lists)), *(self._textgrid(document) for document in documents)]:
            if path != "-" and (identity := _identity(path)) in taken:
                raise InputError(f"{path} would replace {taken[identity]}; choose another place for it")
            taken[_identity(path)] = "another output"
            check_output(path)

    def write(self, results: Iterable[Aligned], tally: Tally) -> None:
        summaries, kept, ledger = [], [], Ledger(self.folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            files = [stack.enter_context(open_output(path)) if path else None for path in self._lists]
            word_ctm, phone_ctm, table, gaps, report = files
            _put_rows(table, [_CSV_COLUMNS], ",")
            _put_rows(gaps, [("file", "speaker", "start", "end", "problem", "words")], "\t")
            for result in results:
                summaries.append(summarise(result))
                _put_rows(gaps, _gap_rows(result), "\t")
                if not any(speech.words for speech in result.speakers):
                    tally.skip(result.document.name, _why_empty(result))
                    continue
                tally.done += 1
                if not ledger.save(path := self._textgrid(result.document), encode_textgrid(textgrid(result))):
                    kept.append(str(path))
                _put_rows(table, _csv_rows(result), ",")
                _put_ctm(word_ctm, result, phones=False)
                _put_ctm(phone_ctm, result, phones=True)
            rows = ((row.file, f"{row.confidence:.3f}", *row[2:]) for row in sorted(summaries))
            _put_rows(report, [("file", "confidence", *Summary._fields[2:]), *rows], "\t")
        if kept:
            log.warning(
                "kept, as they were changed since or are not ours: %s. Remove one to have it written again",
                some(kept),
            )
        if unheard := sum(row.not_heard for row in summaries):
            log.warning("%d words were not heard, and are left out; %s lists them", unheard, self.folder / GAPS)
        tally.check()
        log.info(
            "%d recordings aligned, %d skipped; %s has the most doubtful first",
            tally.done,
            tally.skipped,
            self.folder / REPORT,
        )

    def _textgrid(self, document: Document) -> Path:
        steps = [step if step.strip(".") else "_" for step in document.name.replace("\0", "_").split("/")]
        return self.folder / f"{'/'.join(steps)}.TextGrid"  # no key of a data directory leads out of the folder


def textgrid(result: Aligned) -> TextGrid:
    """The user's own tiers, and then words and phones for each speaker."""
    tiers = list(result.document.tiers)
    for speech in result.speakers:
        for kind, items in (("words", speech.words), ("phones", speech.phones)):
            name = f"{speech.tier} - {kind}" if len(result.speakers) > 1 else kind
            while any(tier.name == name for tier in tiers):
                name += " (aligned)"
            tiers.append(Tier(name, sorted((Span(*item[:3]) for item in items), key=lambda span: span.start)))
    spans = [span for tier in result.document.tiers for span in tier.spans]
    return TextGrid(
        min([0.0, *(span.start for span in spans)]), max([result.seconds, *(span.end for span in spans)]), tiers
    )


def summarise(result: Aligned) -> Summary:
    words = [word for speech in result.speakers for word in speech.words]
    gaps = [gap for speech in result.speakers for gap in speech.gaps]
    unheard = sum(len(gap.words) for gap in gaps)
    untranscribed = sum(gap.end - gap.start for gap in gaps if not gap.words)
    doubtful = sorted((word for word in words if word.confidence < _DOUBTFUL), key=lambda word: word.confidence)
    # A second that the transcript leaves out weighs as much as the three words that it might hold.
    mean = sum(word.confidence for word in words) / max(len(words) + unheard + 3 * untranscribed, 1)
    channels = " ".join("mix" if speech.channel == MIX else str(speech.channel) for speech in result.speakers)
    counts = len(words) + unheard, len(doubtful), unheard, sum(speech.guessed for speech in result.speakers)
    worst = "; ".join(f"{word.start:.2f} {word.label}" for word in doubtful[:5])
    return Summary(mean, result.document.name, *counts, round(untranscribed, 1), channels, worst)


def _why_empty(result: Aligned) -> str:
    if not (words := summarise(result).words):
        return f"{result.document.transcript} has no words"
    return f"none of its {words} words was heard in its {result.seconds:.2f} s; is the transcript its own?"


def _gap_rows(result: Aligned) -> Iterator[tuple]:
    for speech in result.speakers:
        for start, end, words in speech.gaps:
            problem = "not heard" if words else "not transcribed"
            yield result.document.name, speech.tier, f"{start:.2f}", f"{end:.2f}", problem, " ".join(words)


def _csv_rows(result: Aligned) -> Iterator[tuple]:
    for speech in result.speakers:
        for number, word, phones in speech.spoken:
            for kind, (label, *figures) in [("word", word), *(("phone", phone) for phone in phones)]:
                shown = (f"{figure:.4f}" for figure in figures)
                yield result.document.name, speech.tier, kind, label, *shown, word.label, number


def _put_ctm(file: IO[bytes] | None, result: Aligned, *, phones: bool) -> None:
    if file:
        items = [item for speech in result.speakers for item in (speech.phones if phones else speech.words)]
        items.sort(key=lambda item: item.start)
        lines = ctm_lines(_unspaced(result.document.name), ((_unspaced(label), *rest) for label, *rest in items))
        file.write("".join(f"{line}\n" for line in lines).encode(errors="surrogateescape"))


def _put_rows(file: IO[bytes] | None, rows: Iterable[Sequence], delimiter: str) -> None:
    if file:
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
        file.write(text.getvalue().encode(errors="surrogateescape"))


def _as_text(cell: object) -> object:
    """Spreadsheets would run a cell such as =cmd(). Phones such as @ and +SPN+ call nothing, and stay as they are."""
    return f"'{cell}" if isinstance(cell, str) and cell[:1] in "=+-@" and re.match(r"=.|.+[(|!]", cell) else cell


def _unspaced(text: str) -> str:
    return "_".join(text.split())


def _identity(path: AnyPath) -> object:
    """The same for all names of one file."""
    try:
        status = os.stat(path)
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino
