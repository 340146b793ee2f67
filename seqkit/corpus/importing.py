"""Data directories from a tree of audio files and transcripts, which covers LibriSpeech and festvox too."""

import logging
import os
import re
import unicodedata
from collections.abc import Iterator
from typing import Literal

from seqkit.corpus.datadir import DataDir, scan_fields
from seqkit.corpus.findings import Findings
from seqkit.errors import MAX_SKIPPED, InputError, Tally
from seqkit.io.archives import key_of_file
from seqkit.io.entries import find_audio
from seqkit.io.files import AnyPath
from seqkit.io.scp import duplicate
from seqkit.io.text import read_lines

log = logging.getLogger(__name__)

Speakers = Literal["auto", "folder", "prefix", "one", "file"]
Transcript = tuple[str, str, list[str]]  # key, where it stands, words

_PROMPT = re.compile(r'\(\s*(\S+)\s+"(.*)"\s*\)')
_PART_OF_WORDS = "'’-"


def import_tree(
    folder: AnyPath,
    out: AnyPath,
    *,
    text: AnyPath | None = None,
    speakers: Speakers = "auto",
    strip_punctuation: bool = False,
    max_skipped: float = MAX_SKIPPED,
) -> DataDir:
    """Write what `read_tree` finds as the data directory `out`. A file `text` in `folder` serves as the transcripts."""
    own, written = os.path.join(folder, "text"), os.path.join(out, "text")
    if text is None and os.path.isfile(own):
        text = own
    if text and os.path.realpath(text) == os.path.realpath(written):
        raise InputError(f"this would replace the transcripts in {text}; choose another OUT")
    data = read_tree(folder, text=text, speakers=speakers, strip_punctuation=strip_punctuation, max_skipped=max_skipped)
    if not data.text and os.path.exists(written):
        raise InputError(f"{out} has transcripts and {folder} has none; choose another OUT, or remove its `text`")
    data.write(out)
    return data


def read_tree(
    folder: AnyPath,
    *,
    text: AnyPath | None = None,
    speakers: Speakers = "auto",
    strip_punctuation: bool = False,
    prose: bool = False,  # punctuation is wanted, as for a voice
    max_skipped: float = MAX_SKIPPED,
) -> DataDir:
    """The audio in and below a folder, with its transcripts if it has any.

    They are in the file `text`, or else in festvox's etc/txt.done.data, in LibriSpeech's *.trans.txt, or in a .lab or
    .txt file named like each audio file.
    """
    folder = os.fspath(folder)
    audio = find_audio(folder)
    findings = Findings()
    prompts = os.path.join(folder, "etc", "txt.done.data")
    parents = sorted({os.path.dirname(path) for path in audio.values()})
    chapters = [path for parent in parents for path in _files(parent) if path.endswith(".trans.txt")]
    if text is not None:
        found, usual = _listed([os.fspath(text)], findings), speakers
    elif os.path.exists(prompts):
        found, usual = _prompts(prompts, findings), "one"
    elif chapters:
        found, usual = _listed(chapters, findings), "prefix"
    else:
        found, usual = _same_named(folder, audio, findings), speakers

    # macOS stores accents in file names apart from their letters, and editors do not.
    keys = {unicodedata.normalize("NFC", key): key for key in audio}
    transcripts, places = {}, dict[str, str]()
    for name, where, words in found:
        key = name if name in audio else keys.get(unicodedata.normalize("NFC", name), name)
        if places.setdefault(key, where) != where:
            findings.errors.append(str(duplicate(key, places[key], where)))
        transcripts[key] = list(filter(None, map(without_punctuation, words))) if strip_punctuation else words
    findings.check()
    speaker = _speakers(folder, audio, usual if speakers == "auto" else speakers)
    if not transcripts and text is None:
        log.warning("found no transcripts in %s, so this can be decoded but not trained on (see --text)", folder)
        return DataDir.of_files(audio, speaker)
    if transcripts.keys().isdisjoint(audio):
        theirs = f"{places[min(places)]} has '{min(places)}'" if places else f"{text} is empty"
        raise InputError(f"no transcript is named like an audio file: {theirs}, and {folder} has '{min(audio)}'")
    tally = Tally(max_skipped)
    for key in sorted(audio.keys() ^ transcripts.keys()):
        tally.skip(key, f"{audio[key]} has no transcript" if key in audio else f"{places[key]} has no audio file")
    both = audio.keys() & transcripts.keys()
    tally.done = len(both)
    tally.check()
    if not prose and sum(w[-1] in ".,?!;" for words in transcripts.values() for w in words) > len(transcripts) / 4:
        log.warning("words such as `this,` will match no lexicon; to train a recogniser, pass --strip-punctuation")
    return DataDir.of_files(audio, speaker, transcripts).subset(both)


def without_punctuation(word: str) -> str:
    """A word without the marks at its ends. Apostrophes and hyphens stay, and so do markers such as [noise]."""
    marks = "".join(c for c in word if unicodedata.category(c)[0] == "P" and c not in _PART_OF_WORDS + "[]{}")
    word = word.strip(marks)
    if len(word) > 2 and word[0] == word[-1] == "'":  # quoted, unlike 'em and dogs'
        word = word[1:-1].strip(marks)
    return word if word.strip(_PART_OF_WORDS) else ""


def _files(folder: str) -> list[str]:
    return [os.path.join(folder, name) for name in sorted(os.listdir(folder)) if name[0] != "."]


def _listed(paths: list[str], findings: Findings) -> Iterator[Transcript]:
    for path in paths:
        for number, key, words in scan_fields(path, findings):
            yield key, f"{path}:{number}", words


def _prompts(path: str, findings: Findings) -> Iterator[Transcript]:
    for number, line in read_lines(path):
        if prompt := _PROMPT.fullmatch(line):
            yield prompt[1], f"{path}:{number}", re.sub(r"\\(.)", r"\1", prompt[2]).split()
        elif not line.startswith(";"):
            findings.errors.append(f'{path}:{number}: a festvox prompt looks like ( name "The words." )')


def _same_named(folder: str, audio: dict[str, str], findings: Findings) -> Iterator[Transcript]:
    """The .lab or else .txt file of each key: the one beside its audio, or else any in the tree."""
    candidates: dict[str, list[str]] = {}
    for parent in {os.path.dirname(path) for path in audio.values()} | {top for top, _, _ in os.walk(folder)}:
        for path in _files(parent):
            if path.lower().endswith((".lab", ".txt")) and os.path.isfile(path):
                candidates.setdefault(key_of_file(path), []).append(path)
    for key in sorted(audio.keys() & candidates.keys()):
        ranked = [(os.path.dirname(p) != os.path.dirname(audio[key]), p[-3:].lower(), p) for p in candidates[key]]
        for *rank, path in sorted(ranked):
            if tuple(rank) == min(ranked)[:2]:
                with findings.noting():
                    lines = [line.split() for _, line in read_lines(path)]
                    yield key, path, [word for line in untimed(lines, path) for word in line]


def untimed(lines: list[list[str]], path: str) -> list[list[str]]:
    """Lines without the start and end times that TIMIT's sentences and HTK's labels have before their words."""
    timed = [line[2:] for line in lines if len(line) > 2 and all(re.fullmatch(r"\d+(\.\d+)?", t) for t in line[:2])]
    # `1 2 3` and `0 7 AND` may well be what was said, but not a count from 0 to thousands.
    if lines and len(timed) == len(lines) and float(lines[0][0]) == 0 and float(lines[-1][1]) >= 1000:
        return [line[:1] for line in timed] if path.lower().endswith(".lab") else timed
    return lines


def speaker_prefix(name: str) -> str:
    """The name up to its first - or _."""
    return re.split(r"(?<=.)[-_]", name)[0]


def _speakers(folder: str, audio: dict[str, str], rule: Speakers) -> dict[str, str] | None:
    parents = {key: os.path.dirname(os.path.abspath(path)) for key, path in audio.items()}
    distinct = set(parents.values())
    if rule == "file" or (rule == "auto" and len(distinct) == 1):
        return None
    if rule == "prefix":
        return {key: speaker_prefix(key) for key in audio}
    if rule == "one":
        return dict.fromkeys(audio, _name(os.path.basename(os.path.abspath(folder))))
    # The whole path below the common folder, as anna/day1 and ben/day1 are not one speaker.
    top = os.path.commonpath(list(distinct))
    names = {p: _name(os.path.basename(p) if p == top else os.path.relpath(p, top)) for p in distinct}
    return {key: names[parent] for key, parent in parents.items()}


def _name(path: str) -> str:
    return re.sub(r"\s", "_", path.replace(os.sep, "-")) or "speaker"
