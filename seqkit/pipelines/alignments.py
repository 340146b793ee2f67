"""Writing an alignment, and what follows from it: a network's targets and priors, times and scores."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO

import numpy as np

from seqkit.acoustic.model import AcousticModel
from seqkit.acoustic.topology import BEGIN, END, SINGLE, segments
from seqkit.acoustic.updates import aligned_occupancy
from seqkit.corpus.lexicon_text import SENTENCE_MARKS
from seqkit.corpus.recording_times import RecordingTimes
from seqkit.io.ctm import Span, ctm_lines
from seqkit.io.files import AnyPath, open_output
from seqkit.io.mlf import HEADER, Label, mlf_entry
from seqkit.io.objects import encode_object
from seqkit.io.tables import read_tokens, write_table
from seqkit.pipelines.passes import Passes


def write_alignments(
    passes: Passes,
    model: AcousticModel,
    out: AnyPath,
    *,
    targets: AnyPath | None = None,
    priors: AnyPath | None = None,
    ctm: AnyPath | None = None,
    scores: AnyPath | None = None,
    word_ctm: AnyPath | None = None,
    mlf: AnyPath | None = None,
    text: AnyPath | None = None,
    times: RecordingTimes | None = None,
) -> None:
    """Write the last alignment of `passes` to the table `out`, and whichever of the others are named, or nothing.

    `word_ctm` and `mlf` need `text`, the transcripts that were aligned. Times count from each utterance's start, but
    with `times`, those of the CTM files count from each recording's.
    """
    transcripts = None
    if word_ctm or mlf:
        if text is None:
            raise ValueError("the words' times need the transcripts")
        transcripts = {key: [w for w in words if w not in SENTENCE_MARKS] for key, words in read_tokens(text)}
    counts = np.ones(model.pdfs)  # one more than were seen, so that no prior is zero
    with ExitStack() as stack:
        # All is flushed before the first file takes its name, so a full disk stops them all.
        label_table = stack.enter_context(write_table(out, flush=True))
        pdf_table = stack.enter_context(write_table(targets, flush=True)) if targets else None
        files = [stack.enter_context(open_output(p)) if p else None for p in (priors, ctm, scores, word_ctm, mlf)]
        prior_file, phone_file, score_file, word_file, mlf_file = files
        phone_ctm, words_ctm = _Ctm(phone_file, times), _Ctm(word_file, times)
        _put(mlf_file, [HEADER])
        for key, labels in passes.alignments():
            label_table[key] = labels
            if targets or priors:
                pdfs = aligned_occupancy(model.tree, labels)[0].pdf
                counts += np.bincount(pdfs, minlength=model.pdfs)
                if pdf_table is not None:
                    pdf_table[key] = pdfs
            if ctm or word_ctm or mlf:
                phones, place = timed_phones(model, labels)
                words = timed_words(phones, place, transcripts[key]) if transcripts else {}
                phone_ctm.add(key, phones)
                words_ctm.add(key, words.values())
                if mlf_file:
                    mlf_file.write(mlf_entry(key, _labels(phones, words)).encode())
        phone_ctm.finish()
        words_ctm.finish()
        if prior_file:
            prior_file.writelines(encode_object((counts / counts.sum()).astype(np.float32), True))
        _put(score_file, _score_lines(passes))
        for file in filter(None, files):
            file.flush()


class _Ctm:
    """Times within recordings wait until the end, to be sorted."""

    def __init__(self, file: IO[bytes] | None, times: RecordingTimes | None) -> None:
        self._file, self._times = file, times
        self._held: list[tuple[str, Iterable[Span]]] = []

    def add(self, key: str, spans: Iterable[Span]) -> None:
        if self._file and self._times:
            self._held.append((key, spans))
        else:
            _put(self._file, ctm_lines(key, spans))

    def finish(self) -> None:
        if self._times:
            _put(self._file, self._times.ctm_lines(self._held))


def timed_phones(model: AcousticModel, labels: np.ndarray) -> tuple[list[Span], np.ndarray]:
    """The phones and pauses of one utterance's alignment, and the place of each in its word."""
    triphones, start, _ = segments(labels)
    times = (np.append(start, len(labels)) * model.front_end.frame_shift).tolist()
    names = [model.phones[phone] for phone in triphones.phone.tolist()]
    return list(map(Span, names, times, times[1:])), triphones.place


def timed_words(phones: list[Span], place: np.ndarray, words: list[str]) -> dict[int, Span]:
    """The transcript's `words`, each under the index of its first phone."""
    firsts, lasts = (np.flatnonzero((place == edge) | (place == SINGLE)).tolist() for edge in (BEGIN, END))
    return {a: Span(word, phones[a].start, phones[b].end) for word, a, b in zip(words, firsts, lasts, strict=True)}


def _labels(phones: list[Span], words: dict[int, Span]) -> Iterator[Label]:
    for i, (phone, start, end) in enumerate(phones):
        yield Label((phone, words[i].label) if i in words else (phone,), start, end)


def _score_lines(passes: Passes) -> Iterator[str]:
    a_frame = (passes.loglike / passes.features.frames).tolist()
    for score, key in sorted(zip(a_frame, passes.features.keys, strict=True)):
        if score > -np.inf:
            yield f"{key} {score:.4f}"


def _put(file: IO[bytes] | None, lines: Iterable[str]) -> None:
    if file:
        file.writelines(f"{line}\n".encode() for line in lines)
