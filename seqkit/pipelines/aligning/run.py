"""Aligning a folder: read it, cut what is long, adapt to each voice, and find the times of words and phones."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from seqkit.acoustic.model import AcousticModel
from seqkit.corpus.datadir import is_data_dir
from seqkit.corpus.documents import Document, Speakers, find_documents
from seqkit.corpus.segments import MAX_OVERSHOOT
from seqkit.errors import MAX_SKIPPED, InputError, Tally, log
from seqkit.frontend.inputs import open_features
from seqkit.frontend.source import FeatureSource
from seqkit.native.threads import ordered_map
from seqkit.pipelines.aligning.ledger import output_test
from seqkit.pipelines.aligning.outputs import Outputs
from seqkit.pipelines.aligning.pieces import Listener, Piece, passages_of
from seqkit.pipelines.aligning.results import Aligned, Namer
from seqkit.pipelines.aligning.tape import Sound, Tape, copy_features, record
from seqkit.pipelines.aligning.vocabulary import Spelling, Text, Vocabulary
from seqkit.pipelines.aligning.voices import Adapting, find_voices
from seqkit.search.fitting import Fitter
from seqkit.search.timing import Phones, timed_phones

_BATCH = 16  # pieces in one item of the pool


@dataclass(frozen=True)
class Reading:
    """How to take the input."""

    tiers: Sequence[str] = ()
    speakers: Speakers = "folder"
    channel: int | None = None  # None for the one that fits each speaker
    allow_upsample: bool = False
    max_skipped: float = MAX_SKIPPED

    def documents(self, source: str, tally: Tally) -> list[Document]:
        return find_documents(source, tally, tiers=self.tiers, speakers=self.speakers, is_output=output_test())


class Loaded(NamedTuple):
    document: Document
    sound: Sound
    texts: list[Text]  # of its passages


def align_folder(
    model: AcousticModel,
    spelling: Spelling,
    source: str,
    outputs: Outputs,
    reading: Reading = Reading(),
    progress: Callable[[Iterable[Aligned], int], Iterable[Aligned]] = lambda items, total: items,
) -> None:
    """Align a data directory, a folder of recordings or one recording, and write what `outputs` asks for."""
    tally = Tally(reading.max_skipped)
    documents, vocabulary = reading.documents(source, tally), Vocabulary(spelling.guessing_in(outputs.folder))
    outputs.check(documents, [source, spelling.lexicon, spelling.g2p, *spelling.extra], vocabulary.spelling.guesses)
    with load(source, documents, vocabulary, model.front_end.source, reading, tally, outputs.folder) as (tape, loaded):
        outputs.write(progress(align_loaded(model, vocabulary, tape, loaded), len(loaded)), tally)


@contextmanager
def load(
    name: str,
    documents: list[Document],
    vocabulary: Vocabulary,
    source: FeatureSource,
    reading: Reading,
    tally: Tally,
    scratch: Path,
) -> Iterator[tuple[Tape, list[Loaded]]]:
    """Read the words into `vocabulary`, and the features onto a tape in the folder `scratch`."""
    texts = {document.name: [vocabulary.read(passage.text) for passage in document.passages] for document in documents}
    vocabulary.complete()
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=scratch) as file:
        tape = Tape(file, source)
        if source.options and documents[0].audio:
            sounds = list(
                record(tape, documents, tally, channel=reading.channel, allow_upsample=reading.allow_upsample)
            )
        elif is_data_dir(name) and not (documents[0].audio and Path(name, "segments").exists()):
            with open_features(name, source, tally, scratch=scratch) as stored:
                sounds = list(copy_features(tape, documents, stored))
        else:
            raise InputError(
                "the model was trained on features from another program, which seqkit cannot repeat. Give a data "
                "directory that has them, without `segments`."
            )
        if not sounds:
            tally.check()
        for document, sound in sounds:
            if (end := max(passage.end or 0 for passage in document.passages)) > sound.seconds + MAX_OVERSHOOT:
                log.warning(
                    "%s runs to %g s, but '%s' ends at %.3f s", document.transcript, end, document.name, sound.seconds
                )
        yield tape, [Loaded(document, sound, texts[document.name]) for document, sound in sounds]


def align_loaded(model: AcousticModel, vocabulary: Vocabulary, tape: Tape, loaded: list[Loaded]) -> Iterator[Aligned]:
    lexicon = vocabulary.for_model(model)
    fitter = Fitter.of(model, model.mixtures, lexicon)
    listener = Listener(
        tape, model.front_end, Fitter.of(model, model.unadapted, lexicon) if model.unadapted else fitter
    )

    def cut(item: Loaded) -> list[Piece]:
        return [piece for whole in passages_of(tape, *item, listener) for piece in listener.cut(whole)]

    by_document = list(ordered_map(cut, loaded))
    pieces, adapting = list(chain.from_iterable(by_document)), Adapting(model, listener, fitter)
    voices = ordered_map(lambda voice: adapting.adapted(voice, pieces), find_voices(tape, pieces))
    voice_of = {i: (voice, own) for voice, own in voices for i in voice.members}

    def align(i: int) -> Phones | None:
        if i not in voice_of:
            return None
        voice, fitter = voice_of[i]
        frames = voice.frames(tape[pieces[i].rows], model.front_end)
        path = fitter.fit(frames, pieces[i].entries)
        return timed_phones(fitter, frames, path) if path else None

    batches = (range(len(pieces))[start : start + _BATCH] for start in range(0, len(pieces), _BATCH))
    results = chain.from_iterable(ordered_map(lambda batch: list(map(align, batch)), batches))
    namer = Namer(tape, vocabulary, lexicon)
    for (document, sound, _), own in zip(loaded, by_document, strict=True):
        found = list(zip(own, islice(results, len(own)), strict=True))
        yield Aligned(document, sound.seconds, namer.speakers(sound.seconds, found))
