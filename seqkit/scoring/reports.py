"""Error counts and alignments, laid out for people."""

import unicodedata
from collections.abc import Iterator, Mapping

from seqkit.scoring.wer import Errors, WordErrors

GAP = "***"


def figures(errors: Errors, characters: bool = False) -> dict[str, float]:
    """The counts by name, with rates in percent."""
    return {
        "cer" if characters else "wer": errors.wer,
        "errors": errors.errors,
        "characters" if characters else "words": errors.words,
        "substitutions": errors.substitutions,
        "deletions": errors.deletions,
        "insertions": errors.insertions,
        "ser": 100 * errors.wrong_utterances / errors.utterances,
        "wrong_utterances": errors.wrong_utterances,
        "utterances": errors.utterances,
    }


def rate_line(errors: Errors, characters: bool = False) -> str:
    return (
        f"%{'CER' if characters else 'WER'} {errors.wer:.2f} [ {errors.errors} / {errors.words}, "
        f"{errors.insertions} ins, {errors.deletions} del, {errors.substitutions} sub ]"
    )


def summary(result: WordErrors, characters: bool = False) -> list[str]:
    """The three lines of Kaldi's compute-wer, which many scripts read."""
    wrong, scored = result.wrong_utterances, result.utterances
    return [
        rate_line(result, characters) + (" [PARTIAL]" if result.missing else ""),
        f"%SER {100 * wrong / scored:.2f} [ {wrong} / {scored} ]",
        f"Scored {scored} sentences, {result.missing} not present in hyp.",
    ]


def speaker_table(speakers: Mapping[str, Errors], characters: bool = False) -> list[str]:
    units, rate = ("characters", "%CER") if characters else ("words", "%WER")
    rows = [["speaker", "utterances", units, "sub", "del", "ins", rate]]
    for name, e in speakers.items():
        counts = e.utterances, e.words, e.substitutions, e.deletions, e.insertions
        rows.append([name, *map(str, counts), f"{e.wer:.2f}"])
    first, *widths = (max(map(_width, column)) for column in zip(*rows, strict=True))
    return ["  ".join([_padded(name, first), *map(str.rjust, cells, widths)]) for name, *cells in rows]


def alignment_lines(result: WordErrors) -> Iterator[str]:
    """Four lines for each utterance, as in Kaldi's wer_details/per_utt: ref, hyp, op and #csid."""
    for (key, steps), (correct, substituted, deleted, inserted) in zip(result.steps(), result.counts, strict=True):
        columns = [(ref or GAP, hyp or GAP, "CSDI"[kind]) for kind, ref, hyp in steps]
        widths = [max(map(_width, column)) for column in columns]
        for row, label in enumerate(("ref", "hyp", "op ")):
            yield " ".join([key, label, *map(_padded, (column[row] for column in columns), widths)]).rstrip()
        yield f"{key} #csid {correct} {substituted} {inserted} {deleted}"


def _padded(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _width(text: str) -> int:
    """Columns on a terminal."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if unicodedata.category(c) != "Mn")
