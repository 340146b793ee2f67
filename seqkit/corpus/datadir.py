"""Kaldi's data directories: wav.scp, text, utt2spk and segments, joined by key."""

import logging
import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

from seqkit.corpus.findings import Findings
from seqkit.corpus.segments import AudioEntry, Segment, decoded
from seqkit.errors import MAX_SKIPPED, InputError, Tally, some
from seqkit.io.files import AnyPath, open_output
from seqkit.io.mlf import keyed_words
from seqkit.io.scp import Entry, duplicate, homes_of, parse_scp
from seqkit.io.text import read_lines

log = logging.getLogger(__name__)

Table = Mapping[str, object]


@dataclass(frozen=True)
class DataDir:
    """The utterances that have audio, or in a directory without wav.scp, features."""

    keys: list[str]  # sorted by bytes
    speaker: dict[str, str]  # for every key
    text: dict[str, list[str]] | None  # the file as it is: it may lack some keys, and have others
    recordings: dict[str, Entry]  # wav.scp
    segments: dict[str, Segment] | None = None
    folder: str = ""

    @classmethod
    def of_files(
        cls,
        audio: Mapping[str, str],
        speaker: Mapping[str, str] | None = None,
        text: dict[str, list[str]] | None = None,
    ) -> "DataDir":
        """A directory with one utterance in each audio file."""
        keys = sorted(audio)
        speakers = {key: speaker[key] if speaker else key for key in keys}
        return cls(keys, speakers, text, {key: Entry(audio[key], audio[key]) for key in keys})

    def utterances_by_speaker(self) -> dict[str, list[str]]:
        """Kaldi's spk2utt, sorted."""
        groups: dict[str, list[str]] = {}
        for key in self.keys:
            groups.setdefault(self.speaker[key], []).append(key)
        return dict(sorted(groups.items()))

    def recording_of(self, key: str) -> str:
        return key if self.segments is None else self.segments[key].recording

    def audio_entries(self) -> list[AudioEntry]:
        """The audio of each utterance, not yet decoded, in the order of `keys`."""
        if not self.recordings:
            raise InputError(f"{self.folder} has no wav.scp, and this needs its audio")
        if self.segments is None:
            return [AudioEntry(key, self.recordings[key].where, self.recordings[key].value) for key in self.keys]
        decoded.clear()  # what an unfinished pass left behind may be out of date
        parts = [(key, self.recordings[self.recording_of(key)], self.segments[key]) for key in self.keys]
        readers = Counter((entry.value, segment.channel) for _, entry, segment in parts)
        return [
            AudioEntry(key, e.where, e.value, segment, readers[e.value, segment.channel]) for key, e, segment in parts
        ]

    def subset(self, keys: Iterable[str]) -> "DataDir":
        """The directory cut down to some of its keys."""
        keys = sorted(set(keys))
        return replace(
            self,
            keys=keys,
            speaker={key: self.speaker[key] for key in keys},
            text=None if self.text is None else {key: self.text[key] for key in keys if key in self.text},
            recordings={name: self.recordings[name] for name in map(self.recording_of, keys) if self.recordings},
            segments=None if self.segments is None else {key: self.segments[key] for key in keys},
        )

    def tables(self, root: AnyPath | None = None) -> dict[str, Table | None]:
        """What `write` puts in each file; None for a file that this directory does not have."""
        return {
            "segments": self.segments,
            "text": {key: " ".join(words) for key, words in self.text.items()} if self.text else None,
            "utt2spk": self.speaker,
            "spk2utt": {name: " ".join(keys) for name, keys in self.utterances_by_speaker().items()},
            "wav.scp": {name: anchored(entry.value, root) for name, entry in self.recordings.items()} or None,
        }

    def write(self, folder: AnyPath, *, root: AnyPath | None = None) -> None:
        """Write the tables, sorted. Audio paths become absolute, or relative to `root`, the folder's parent."""
        write_tables(folder, self.tables(root))


def anchored(value: str, root: AnyPath | None = None) -> str:
    """An scp value that names the same file from any working directory."""
    if value.endswith("|"):
        return value
    # After a symlink, `..` is not a step back along the path.
    path = os.path.realpath(value) if ".." in value else os.path.abspath(value)
    return path.removeprefix(os.path.join(anchored(os.fspath(root)), "")) if root else path


def write_tables(folder: AnyPath, tables: Mapping[str, Table | bytes | None]) -> None:
    """Write each file, sorted by key, and remove those that are None. A failure leaves them all as they were."""
    with ExitStack() as drafts:
        for name, table in tables.items():
            if table is not None:
                file = drafts.enter_context(open_output(os.path.join(folder, name)))
                file.write(table if isinstance(table, bytes) else _encoded(table, name))
                file.flush()
    for name, table in tables.items():
        if table is None:
            with suppress(FileNotFoundError):
                os.unlink(os.path.join(folder, name))


def _encoded(table: Table, name: str) -> bytes:
    lines = []
    for key in sorted(table):
        line = f"{key} {table[key]}".rstrip(" ")
        if key.split() != [key] or "\n" in line or "\r" in line:  # else a file's name could add a command to wav.scp
            raise InputError(f"{name} cannot hold {line!r}: rename it without a line break, or a space in the key")
        try:
            lines.append(f"{line}\n".encode())
        except UnicodeEncodeError:
            raise InputError(f"{name} cannot hold {line!r}, which is not UTF-8; rename the file") from None
    return b"".join(lines)


def is_data_dir(path: AnyPath) -> bool:
    return any(os.path.exists(os.path.join(path, name)) for name in ("wav.scp", "feats.scp"))


def read_data_dir(path: AnyPath, *, max_skipped: float = MAX_SKIPPED) -> DataDir:
    """Read a data directory, and warn of each utterance that is left out for want of a speaker or a recording."""
    findings = Findings()
    data = scan_data_dir(path, findings)
    findings.check()
    for warning in findings.warnings:
        log.warning("%s", warning)
    tally = Tally(max_skipped)
    tally.done = len(data.keys)
    for key, reason in findings.skipped.items():
        tally.skip(key, reason)
    tally.check()
    return data


def scan_data_dir(path: AnyPath, findings: Findings) -> DataDir:
    """All that is usable in a data directory. Whatever is wrong with its tables goes into `findings`."""
    folder = os.fspath(path)
    if not is_data_dir(folder):
        raise InputError(_not_a_data_dir(folder))
    wav, cuts, text_path = (os.path.join(folder, name) for name in ("wav.scp", "segments", "text"))
    listing = wav if os.path.exists(wav) else os.path.join(folder, "feats.scp")
    entries = scan_scp(listing, findings)
    recordings, segments = entries if listing == wav else {}, None
    if not entries and not findings.errors:
        findings.errors.append(f"{listing} is empty; check the command that wrote it")
    if recordings and os.path.exists(cuts):
        listing, segments = cuts, scan_segments(cuts, findings)
        if not (segments or findings.errors or findings.skipped):
            findings.errors.append(f"{cuts} is empty; remove it to use each recording whole")
        if _overlap({segment.recording: 0 for segment in segments.values()}, cuts, recordings, wav, findings):
            lost = {key: s for key, s in segments.items() if s.recording not in recordings}
            findings.skipped |= {key: f"{s.where}: '{s.recording}' is not in {wav}" for key, s in lost.items()}
        segments = {key: segment for key, segment in segments.items() if segment.recording in recordings}
    listed: Table = entries if segments is None else segments

    speaker, speakers_path = scan_speakers(folder, findings)
    if speaker is None:
        speaker = {key: key if segments is None else segments[key].recording for key in listed}
    elif _overlap(listed, listing, speaker, speakers_path, findings):
        findings.skipped |= {key: f"it is not in {speakers_path}" for key in listed if key not in speaker}
    text = None
    if os.path.exists(text_path):
        text = {key: words for _, key, words in scan_fields(text_path, findings)}
        if text:
            _overlap(listed, listing, text, text_path, findings)
    if silent := sorted({*speaker, *(text or ())}.difference(listed, findings.skipped)):
        findings.warnings.append(f"{listing} lacks {len(silent)} of the keys in the other tables: {some(silent)}")
    keys = sorted(key for key in listed if key in speaker)
    data = DataDir(keys, {key: speaker[key] for key in keys}, text or None, recordings, segments, folder)
    return replace(data.subset(keys), text=data.text) if findings.skipped or segments else data


def scan_fields(path: AnyPath, findings: Findings) -> Iterator[tuple[int, str, list[str]]]:
    """The number, key and other fields of each line of a table, but for lines that repeat a key."""
    seen: dict[str, int] = {}
    with findings.noting():
        for number, key, fields in keyed_words(read_lines(path), os.fspath(path)):
            if seen.setdefault(key, number) == number:
                yield number, key, fields
            else:
                findings.errors.append(str(duplicate(key, f"{path}:{seen[key]}", f"{path}:{number}")))


def scan_scp(path: str, findings: Findings) -> dict[str, Entry]:
    """`read_scp`, going on after a bad line."""
    homes = homes_of(path)
    with suppress(InputError, OSError):
        return parse_scp(read_lines(path), path, homes)
    entries: dict[str, Entry] = {}
    with findings.noting():
        for line in read_lines(path):
            with findings.noting():
                ((key, entry),) = parse_scp([line], path, homes).items()
                if entries.setdefault(key, entry) is not entry:
                    raise duplicate(key, entries[key].where, entry.where)
    return entries


def read_speakers(path: str) -> dict[str, str] | None:
    """Each key's speaker, from an utt2spk file or a data directory. None if the directory names none."""
    findings = Findings()
    speaker, _ = scan_speakers(path, findings)
    findings.check()
    return speaker


def scan_speakers(path: str, findings: Findings) -> tuple[dict[str, str] | None, str]:
    """Each key's speaker, and the file that says so: `path` itself, or that folder's utt2spk, or else its spk2utt."""
    speaker = {}
    utt2spk, spk2utt = os.path.join(path, "utt2spk") if os.path.isdir(path) else path, os.path.join(path, "spk2utt")
    if utt2spk == path or os.path.exists(utt2spk):
        for number, key, fields in scan_fields(utt2spk, findings):
            speaker[key] = fields[0] if fields else key
            if len(fields) != 1:
                findings.errors.append(f"{utt2spk}:{number}: '{key}' needs one speaker, named without spaces")
        return speaker, utt2spk
    if not os.path.exists(spk2utt):
        return None, utt2spk
    for number, name, keys in scan_fields(spk2utt, findings):
        for key in keys:
            if speaker.setdefault(key, name) != name:
                findings.errors.append(f"{spk2utt}:{number}: '{key}' also belongs to '{speaker[key]}'; remove one")
    return speaker, spk2utt


def scan_segments(path: str, findings: Findings) -> dict[str, Segment]:
    segments = {}
    for number, key, fields in scan_fields(path, findings):
        where = f"{path}:{number}"
        try:
            recording, start, end = fields[0], float(fields[1]), float(fields[2])
            (channel,) = map(int, fields[3:]) if fields[3:] else (None,)
        except (ValueError, IndexError):
            start = end = math.nan
        if not math.isfinite(start + end):
            findings.errors.append(
                f"{where}: '{key}' needs a recording, then its start and end in seconds, such as `call7 1.5 3.25`; "
                f"found `{' '.join(fields)}`"
            )
        elif start < 0 or (end <= start and end != -1):
            findings.skipped[key] = f"{where}: no audio lies from {start:g} to {end:g} s"
        else:
            segments[key] = Segment(recording, start, None if end == -1 else end, channel, where)
    return segments


def _overlap(table: Table, name: str, partner: Table, partner_name: str, findings: Findings) -> bool:
    """Whether two tables share a key. It is an error if they do not."""
    if table.keys().isdisjoint(partner):
        if table:
            theirs = f"has '{min(partner)}'" if partner else "is empty"
            findings.errors.append(
                f"no key is in both tables: {name} has '{min(table)}', and {partner_name} {theirs}. "
                "Are they for the same data?"
            )
        return False
    return True


def _not_a_data_dir(path: str) -> str:
    if not os.path.isdir(path):
        return f"{path} {'is a file' if os.path.exists(path) else 'does not exist'}; give a folder that has a wav.scp"
    if inner := [name for name in sorted(os.listdir(path)) if is_data_dir(os.path.join(path, name))]:
        return f"{path} has no wav.scp; give one of the data directories in it: {some(inner)}"
    return f"{path} has no wav.scp; `seqkit data import` makes a data directory from audio and transcripts"
