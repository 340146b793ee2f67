"""From a folder as people keep it to a data directory of short utterances, with features and a lexicon to train on."""

import logging
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from seqkit.acoustic.model import AcousticModel
from seqkit.corpus.datadir import DataDir, is_data_dir
from seqkit.corpus.documents import Document
from seqkit.corpus.lexicon import Lexicon, read_lexicon
from seqkit.corpus.phone_marks import shared_phones
from seqkit.corpus.segments import Segment
from seqkit.errors import InputError, Tally, some
from seqkit.features.options import options_of
from seqkit.frontend.extraction import at_rate
from seqkit.frontend.source import FeatureSource
from seqkit.frontend.store import is_copy, write_features
from seqkit.io.scp import Entry
from seqkit.io.text import write_lines
from seqkit.native.threads import ordered_map
from seqkit.pipelines.aligning.first_model import first_model
from seqkit.pipelines.aligning.pieces import Listener, Piece, passages_of
from seqkit.pipelines.aligning.run import Loaded, Reading, load
from seqkit.pipelines.aligning.tape import MIX, Tape, lowest_rate
from seqkit.pipelines.aligning.vocabulary import Spelling, Vocabulary
from seqkit.pipelines.aligning.voices import find_voices
from seqkit.pipelines.schedule import Options
from seqkit.pipelines.scratch import scratch_for
from seqkit.pipelines.training import train_mono
from seqkit.search.fitting import Fitter

log = logging.getLogger(__name__)

LEXICON = "lexicon.txt"
_SEED_SECONDS, _LEAST_SECONDS = 180, 30  # of short passages: enough to train what cuts the long ones, and worth a try
_ROUNDS, _ENOUGH, _TOO_LITTLE = 8, 0.7, 0.1  # of cutting and training; shares of the words in long passages

Utterances = list[tuple[Document, Piece]]


def prepare_folder(
    spelling: Spelling, source: str, target: str, reading: Reading = Reading(), *, keep_marks: bool = False
) -> None:
    """Make `target` a data directory with a lexicon.txt. Unless `keep_marks`, its phones lack tone and stress."""
    inputs = [source, spelling.lexicon, *spelling.extra]
    written = {os.path.realpath(path) for path in (target, Path(target, LEXICON))}
    if any(path and os.path.realpath(path) in written for path in inputs) or not _is_free(target):
        raise InputError(f"{target} has files that would be lost; choose a new folder")
    tally = Tally(reading.max_skipped)
    documents = reading.documents(source, tally)
    if not documents[0].audio:
        raise InputError(f"{source} has no wav.scp, and this needs its audio")
    vocabulary = Vocabulary(spelling.guessing_in(target))
    features = FeatureSource.of(at_rate(options_of("mfcc", for_models=True), lowest_rate(documents)))
    with (
        scratch_for(Path(target, LEXICON)) as scratch,
        load(source, documents, vocabulary, features, reading, tally, scratch) as (tape, loaded),
    ):
        tally.done = len(loaded)
        tally.check()
        write_lines(scratch / LEXICON, lines := list(_lexicon_lines(vocabulary, keep_marks)))
        corpus = _Corpus(tape, vocabulary, read_lexicon(scratch / LEXICON), scratch)
        utterances = corpus.utterances(loaded)
        corpus.write(Path(target), utterances)
        write_lines(Path(target, LEXICON), lines)
    minutes = sum(len(piece.rows) for _, piece in utterances) * tape.shift / 60
    log.info(
        "wrote %d utterances (%.1f minutes) from %d recordings to %s", len(utterances), minutes, len(loaded), target
    )


def _is_free(target: str) -> bool:
    return is_copy(target) or not (
        is_data_dir(target) or any(Path(target, name).exists() for name in (LEXICON, "text"))
    )


def _lexicon_lines(vocabulary: Vocabulary, keep_marks: bool) -> Iterator[str]:
    """The words that occur. Any phone that none of them has gets a word of its own, so that the model has them all."""
    shared = {phone: phone if keep_marks else base for phone, base in shared_phones(vocabulary.phones).items()}
    shared |= dict.fromkeys(vocabulary.noises, "SPN")
    unused = set(shared.values())
    for name, said in zip(vocabulary.names, vocabulary.said, strict=True):
        for phones in dict.fromkeys(tuple(shared[phone] for phone in pron.phones) for pron in said):
            unused.difference_update(phones)
            yield f"{name}\t{' '.join(phones)}"
    yield from (f"_{phone}_\t{phone}" for phone in sorted(unused))


@dataclass(frozen=True)
class _Corpus:
    tape: Tape
    vocabulary: Vocabulary
    lexicon: Lexicon
    scratch: Path

    def utterances(self, loaded: list[Loaded]) -> Utterances:
        """The short passages, and the pieces of the long ones that fit their transcripts."""
        short, long, with_long = Utterances(), list[Piece](), list[Loaded]()
        for item in loaded:
            pieces = [piece for piece in passages_of(self.tape, *item, None) if piece.rows and piece.parts]
            short += self._usable([(item.document, piece) for piece in pieces])
            if own := [piece for piece in pieces if piece.is_long(self.tape)]:
                long += own
                with_long.append(item)
        if not (short or long):
            raise InputError("no passage has both words and audio; check the transcripts, and the times of their tiers")
        if not long:
            return short
        matched = self._match(short, long, with_long)
        used = {document.name for document, _ in matched}
        if lost := [item.document.name for item in with_long if item.document.name not in used]:
            log.warning("left out long passages that could not be matched with their transcripts: %s", some(lost))
        return short + matched

    def _match(self, short: Utterances, long: list[Piece], with_long: list[Loaded]) -> Utterances:
        """Cut the `long` passages and train on the pieces, by turns, while that matches more of their words."""
        seconds = sum(len(piece.rows) for _, piece in short) * self.tape.shift
        model = first_model(self.tape, long, self.vocabulary, self.lexicon) if seconds < _SEED_SECONDS else None
        if model is None and seconds >= _LEAST_SECONDS:
            model = self._train(short)
        best, share, words = Utterances(), 0.0, sum(len(piece.parts) for piece in long)
        for rounds_left in reversed(range(_ROUNDS)):
            found = self._cut(model, with_long) if model else []
            if (now := sum(len(piece.parts) for _, piece in found) / words) <= 1.05 * share:
                break
            best, share = found, now
            log.info("matched %.0f %% of the words of the long recordings", 100 * share)
            model = self._train(short + found) if share < _ENOUGH and rounds_left else None
        if share < _TOO_LITTLE and seconds < _SEED_SECONDS:
            raise InputError(
                "the long recordings could not be matched with their transcripts. Check that they belong together, or "
                "add a few minutes of speech in sentences: as short files, or as the intervals of a TextGrid."
            )
        return best

    def write(self, folder: Path, utterances: Utterances) -> None:
        """Each voice is a speaker, and each key starts with it, as Kaldi likes."""
        tape, keyed, speaker = self.tape, dict[str, tuple[Document, Piece]](), dict[str, str]()
        for number, voice in enumerate(find_voices(tape, [piece for _, piece in utterances])):
            for i in voice.members:
                document, piece = utterances[i]
                key = f"v{number:05}-{_key(document.name)}-{piece.frames.start:07}"
                while key in keyed:
                    key += "+"
                keyed[key], speaker[key] = utterances[i], f"v{number:05}"
        recordings = {document.audio: f"{i:05}-{_key(document.name)}" for i, (document, _) in enumerate(utterances)}
        data = DataDir(
            sorted(keyed),
            speaker,
            {key: [self.vocabulary.names[entry] for entry in piece.entries] for key, (_, piece) in keyed.items()},
            {name: Entry(audio, audio) for audio, name in recordings.items()},
            {key: self._segment(recordings[document.audio], piece) for key, (document, piece) in keyed.items()},
        )
        write_features(
            folder, data, tape.source, ((key, tape[keyed[key][1].rows]) for key in data.keys), in_place=False
        )

    def _segment(self, recording: str, piece: Piece) -> Segment:
        start, end = piece.frames.start * self.tape.shift, piece.frames.stop * self.tape.shift + 2 * self.tape.offset
        return Segment(recording, round(start, 4), round(end, 4), None if piece.channel in (0, MIX) else piece.channel)

    def _usable(self, utterances: Utterances) -> Utterances:
        """Those with words and frames, less the long pauses at their ends, which would mislead a flat start."""
        kept = []
        for document, piece in utterances:
            if piece.sure and piece.can_be_aligned(self.tape):
                first, last = np.flatnonzero(self.tape.near_speech(self.tape[piece.rows]))[[0, -1]].tolist()
                kept.append((document, piece._replace(frames=piece.frames[first : last + 1])))
        return kept

    def _cut(self, model: AcousticModel, loaded: list[Loaded]) -> Utterances:
        listener = Listener(
            self.tape, model.front_end, Fitter.of(model, model.mixtures, self.vocabulary.for_model(model))
        )

        def cut(item: Loaded) -> Utterances:
            long = (whole for whole in passages_of(self.tape, *item, listener) if whole.is_long(self.tape))
            return self._usable([(item.document, piece) for whole in long for piece in listener.cut(whole)])

        return list(chain.from_iterable(ordered_map(cut, loaded)))

    def _train(self, utterances: Utterances) -> AcousticModel:
        self.write(self.scratch / "data", utterances)
        quiet = logging.getLogger("seqkit")  # this model is thrown away, and what it skips gets another chance
        level = quiet.level
        quiet.setLevel(logging.ERROR)
        try:
            return train_mono(self.scratch / "data", self.lexicon, None, Options(num_iters=20, max_skipped=1))
        finally:
            quiet.setLevel(level)


def _key(name: str) -> str:
    return "_".join(name.replace("/", "-").encode(errors="replace").decode().split())
