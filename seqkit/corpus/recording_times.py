"""From times within utterances to times within their recordings, which NIST's scoring tools go by."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

from seqkit.corpus.datadir import scan_fields, scan_segments
from seqkit.corpus.findings import Findings
from seqkit.errors import InputError
from seqkit.io.ctm import ctm_lines

Words = Iterable[tuple[Any, ...]]  # each a word, its start and end in seconds, and perhaps a confidence


class RecordingTimes:
    """A `segments` file, and Kaldi's `reco2file_and_channel` if that lies beside it."""

    def __init__(self, segments: str) -> None:
        self.path = os.path.join(segments, "segments") if os.path.isdir(segments) else segments
        findings = Findings()
        self.segments = scan_segments(self.path, findings)
        self.names: dict[str, list[str]] = {}
        if os.path.exists(names := os.path.join(os.path.dirname(self.path), "reco2file_and_channel")):
            for number, recording, fields in scan_fields(names, findings):
                self.names[recording] = fields
                if len(fields) != 2:
                    findings.errors.append(f"{names}:{number}: '{recording}' needs a file and a channel: `call7 A`")
        findings.check()

    def ctm_lines(self, utterances: Iterable[tuple[str, Words]]) -> Iterator[str]:
        """Sorted by recording, channel and time, as sclite needs them."""
        channels: dict[tuple[str, str], list[tuple[Any, ...]]] = {}
        for key, words in utterances:
            if (segment := self.segments.get(key)) is None:
                raise InputError(f"'{key}' is not in {self.path}; give the segments of the data that was decoded")
            name, channel = self.names.get(segment.recording) or (segment.recording, str((segment.channel or 0) + 1))
            channels.setdefault((name, channel), []).extend(
                (word, segment.start + start, segment.start + end, *rest) for word, start, end, *rest in words
            )
        for (name, channel), placed in sorted(channels.items()):
            yield from ctm_lines(name, sorted(placed, key=lambda word: word[1]), channel)
