"""Recordings with their transcripts as people keep them: text files, TextGrids or ELAN files in a tree of folders."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from seqkit.corpus.datadir import is_data_dir, read_data_dir
from seqkit.corpus.importing import speaker_prefix, untimed
from seqkit.corpus.segments import Segment
from seqkit.errors import InputError, Tally, log, some
from seqkit.io.audio import EXTENSIONS
from seqkit.io.entries import walk_files
from seqkit.io.scp import duplicate
from seqkit.io.text import read_lines
from seqkit.io.textgrid import Tier, read_textgrid

Speakers = Literal["folder", "prefix", "file"]

TRANSCRIPTS = (".textgrid", ".eaf", ".lab", ".txt")  # the first that a recording has is used
_ALIGNED = re.compile(r"(.* - )?(words|phones)( \(aligned\))*")  # an aligner's tiers
_REMARKS = re.compile(r"notes?|comments?", re.IGNORECASE)


class Passage(NamedTuple):
    """What one speaker says in a stretch of a recording."""

    tier: str  # the speaker, where the recording may have several
    speaker: str  # the same for all passages that may be adapted to together
    text: str
    start: float = 0.0  # seconds
    end: float | None = None  # None for the end of the recording
    channel: int | None = None


class Document(NamedTuple):
    name: str  # its path below the input, without an extension
    audio: str  # as in wav.scp; empty where a data directory has only features
    transcript: str  # the file
    passages: list[Passage]
    tiers: Sequence[Tier] = ()  # the user's own


def find_documents(
    source: str,
    tally: Tally,
    *,
    tiers: Sequence[str] = (),
    speakers: Speakers = "folder",
    is_output: Callable[[str], bool] = lambda path: False,
) -> list[Document]:
    """All that a data directory, a folder or one recording has. A file that `is_output` is the last resort.

    `tiers` names those to align. By default they are all with text, but for dependent ones and an aligner's.
    """
    if is_data_dir(source):
        return list(_listed(source, tally))
    documents, present = [], set[str]()
    for name, audio, transcript in _pairs(source, tally, is_output):
        folder, stem = os.path.split(name)
        group = {"folder": folder, "prefix": speaker_prefix(stem), "file": name}[speakers]
        try:
            passages, own = _read(transcript, name, group, tiers)
        except (InputError, OSError) as error:
            tally.skip(name, error)
            continue
        present.update(tier.name for tier in own)
        if passages:
            documents.append(Document(name, audio, transcript, passages, own))
        else:
            tally.skip(name, f"{transcript} has no text{' in the chosen tiers' if own else ''}")
    if absent := sorted(set(tiers) - present):
        found = f"the tiers are {some([repr(name) for name in sorted(present)], 30)}" if present else "none has tiers"
        raise InputError(f"no transcript has a tier '{absent[0]}'; {found}")
    if not documents:
        tally.check()
    return documents


def _pairs(source: str, tally: Tally, is_output: Callable[[str], bool]) -> Iterator[tuple[str, str, str]]:
    """The name, audio and transcript of each recording. A transcript lies beside it, or alone of its name elsewhere."""
    if os.path.isdir(source):
        folder, paths = source, list(walk_files(source, EXTENSIONS + TRANSCRIPTS))
    elif os.path.isfile(source) and source.lower().endswith(EXTENSIONS):
        folder = os.path.dirname(source)
        beside = (os.path.join(folder, name) for name in sorted(os.listdir(folder or ".")))
        paths = [source, *(path for path in beside if path.lower().endswith(TRANSCRIPTS))]
    else:
        problem = "is no audio file (.wav, .flac and the like)" if os.path.exists(source) else "does not exist"
        raise InputError(f"{source} {problem}; give a recording, a folder of them, or a data directory")
    audio, texts = dict[str, str](), dict[str, list[str]]()
    for path in paths:
        if not path.lower().endswith(TRANSCRIPTS):
            name = os.path.splitext(os.path.relpath(path, folder or "."))[0]
            if audio.setdefault(name, path) != path:
                raise duplicate(name, audio[name], path)
        else:
            texts.setdefault(_stem(path), []).append(path)
    if not audio:
        raise InputError(f"{source} holds no audio files (.wav, .flac, .mp3 and the like), nor a wav.scp")
    namesakes = Counter(map(_stem, audio.values()))
    if texts.keys().isdisjoint(namesakes):
        raise InputError(
            f"no recording has a transcript of the same name: {min(audio.values())} needs a .txt, .lab, .TextGrid or "
            ".eaf file beside it. If one file lists them all, make a data directory with `seqkit data import`."
        )
    for stem in sorted(texts.keys() - namesakes.keys()) if os.path.isdir(source) else ():
        log.warning("%s has no recording of its name", texts[stem][0])
    for name, path in sorted(audio.items()):
        found = texts.get(_stem(path), [])
        if len(found) > 1:
            found = [text for text in found if not is_output(text)] or found
        beside_it = [text for text in found if os.path.dirname(text) == os.path.dirname(path)]
        alone = namesakes[_stem(path)] == 1 and len(set(map(os.path.dirname, found))) == 1
        if found := found if alone else beside_it:
            yield name, path, min(found, key=lambda text: TRANSCRIPTS.index(os.path.splitext(text)[1].lower()))
        else:
            tally.skip(name, f"{path} has no transcript of its name beside it")


def _stem(path: str) -> str:
    return unicodedata.normalize("NFC", os.path.splitext(os.path.basename(path))[0])  # macOS parts accents from letters


def _read(path: str, name: str, group: str, wanted: Sequence[str]) -> tuple[list[Passage], list[Tier]]:
    if path.lower().endswith((".txt", ".lab")):
        text = "\n".join(map(" ".join, untimed([line.split() for _, line in read_lines(path)], path)))
        return [Passage("", group, text)] if text else [], []
    if path.lower().endswith(".eaf"):
        from seqkit.io.elan import read_elan

        grid, dependent = read_elan(path)
    else:
        grid, dependent = read_textgrid(path), set()
    filled = [tier for tier in grid.tiers if not tier.points and any(span.label.strip() for span in tier.spans)]
    if wanted:
        chosen = [tier for tier in filled if tier.name in wanted]
    else:
        filled = [tier for tier in filled if not _REMARKS.fullmatch(tier.name)]
        typed = [tier for tier in filled if not _ALIGNED.fullmatch(tier.name)]
        chosen = [tier for tier in typed if tier.name not in dependent] or typed
        chosen = chosen or [tier for tier in filled if "words" in tier.name]
    passages, seen = [], Counter[str]()
    for tier in chosen:
        seen[tier.name] += 1
        title = tier.name if seen[tier.name] == 1 else f"{tier.name} {seen[tier.name]}"
        speaker = f"{name}/{title}" if len(chosen) > 1 else group
        passages += [Passage(title, speaker, *span) for span in tier.spans if span.label.strip()]
    return passages, grid.tiers


def _listed(folder: str, tally: Tally) -> Iterator[Document]:
    data, path = read_data_dir(folder, max_skipped=tally.max_skipped), os.path.join(folder, "text")
    if data.text is None:
        raise InputError(f"{path} is missing or empty; aligning needs transcripts (see `seqkit data import`)")
    passages: dict[str, list[Passage]] = {}
    for key in data.keys:
        if not data.text.get(key):
            tally.skip(key, f"it has no words in {path}")
            continue
        _, start, end, channel, _ = data.segments[key] if data.segments else Segment(key, 0.0, None)
        passage = Passage(data.speaker[key], data.speaker[key], " ".join(data.text[key]), start, end, channel)
        passages.setdefault(data.recording_of(key), []).append(passage)
    if not passages:
        tally.check()
    for name, found in sorted(passages.items()):
        audio = data.recordings[name].value if data.recordings else ""
        yield Document(name, audio, path, sorted(found, key=lambda passage: (passage.tier, passage.start)))
