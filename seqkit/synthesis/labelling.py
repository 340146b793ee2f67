"""A language and labels from whatever a user has: recordings with transcripts, text alone, or HTS label files."""

import os
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from seqkit.acoustic.model import AcousticModel
from seqkit.corpus.datadir import DataDir, is_data_dir, read_data_dir
from seqkit.corpus.importing import read_tree
from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.io.files import AnyPath
from seqkit.io.tables import read_tokens
from seqkit.pipelines.scratch import scratch_for
from seqkit.synthesis.alignment import Aligner
from seqkit.synthesis.labels import Labels, from_hts, read_hts
from seqkit.synthesis.language import Language, read_language
from seqkit.synthesis.text.contexts import contexts
from seqkit.synthesis.text.labels import Asker, new_asker
from seqkit.synthesis.text.reader import Reader, Word, new_reader


class Spelling(NamedTuple):
    """How transcripts are read. With none of these, as English."""

    language: str | None = None  # a language file or a voice, whose way is kept
    lexicon: str | None = None
    letters: bool = False
    english: bool | None = None  # whether numbers and abbreviations are read in English
    questions: str | None = None  # an HTS question file, for labels in place of text


class Labelled(NamedTuple):
    language: Language
    labels: dict[str, Labels]
    aligner: AcousticModel | None = None


def read_recordings(folder: AnyPath, max_skipped: float) -> DataDir:
    """A data directory, a festvox folder, or any other that `seqkit data import` takes."""
    if not os.path.isdir(folder):
        raise InputError(f"{folder} is not a folder; give a data directory, or a festvox folder with wav/ and etc/")
    if is_data_dir(folder):
        return read_data_dir(folder, max_skipped=max_skipped)
    text = os.path.join(folder, "text")
    return read_tree(folder, text=text if os.path.isfile(text) else None, prose=True, max_skipped=max_skipped)


def make_labels(
    source: AnyPath | DataDir, spelling: Spelling, tally: Tally, aligner: AcousticModel | None = None
) -> Labelled:
    """Label recordings, a Kaldi text file or HTS labels. Recordings get times from `aligner`, or from a new one."""
    language = read_language(spelling.language) if spelling.language else None
    if spelling.questions or isinstance(language, Asker):
        if isinstance(source, DataDir):
            raise InputError("HTS questions need HTS labels; give their folder as --labels")
        files = dict(read_hts(source))
        if not isinstance(language, Asker):
            language = new_asker(str(spelling.questions), [name for file in files.values() for name in file.names])
        return Labelled(language, dict(from_hts(language, files.items(), tally)))

    if not isinstance(source, DataDir) and os.path.isdir(source):
        source = read_recordings(source, tally.max_skipped)
    if isinstance(source, DataDir):
        texts = _transcripts(source, tally)
    else:
        texts = {key: " ".join(words) for key, words in read_tokens(source)}
    reader = language or new_reader(texts.values(), spelling.lexicon, spelling.letters, spelling.english)
    words = dict(_read(reader, texts, tally))
    if not isinstance(source, DataDir) or not words:
        tally.done += len(words)
        return Labelled(reader, {key: Labels(contexts(reader, sentence)) for key, sentence in words.items()})
    with scratch_for(None) as scratch:
        aligning = Aligner(reader, scratch, aligner)
        return Labelled(reader, dict(aligning.labels(source, words, tally)), aligning.model)


def _transcripts(data: DataDir, tally: Tally) -> dict[str, str]:
    if not data.text:
        raise InputError("the recordings have no transcripts; a data directory needs `text` (see `seqkit data import`)")
    for key in sorted(set(data.keys) - data.text.keys()):
        tally.skip(key, "it has no transcript")
    return {key: " ".join(data.text[key]) for key in data.keys if key in data.text}


def _read(reader: Reader, texts: Mapping[str, str], tally: Tally) -> Iterator[tuple[str, list[Word]]]:
    for key, text in texts.items():
        try:
            yield key, reader.read(text)
        except UtteranceError as error:
            tally.skip(key, error)
