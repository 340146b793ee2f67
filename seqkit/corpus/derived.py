"""The tables that a directory made from others takes over from them, beyond its audio, text and speakers."""

import os
import re
from collections.abc import Collection, Sequence

from seqkit.corpus.datadir import DataDir, Table, anchored, scan_fields, scan_scp
from seqkit.corpus.findings import Findings

FEATURE_TABLES = ("feats.scp", "cmvn.scp", "vad.scp", "utt2num_frames")

_LABELS = re.compile(r"(?!utt2spk$|spk2utt$|utt2num_frames$)(utt|spk|reco)2\w+")


def label_tables(data: DataDir, sources: Sequence[DataDir], folder: str) -> dict[str, Table | None]:
    """Kaldi's spk2gender, utt2dur and the like for `data`, which is to be written to `folder`."""
    folders = [source.folder for source in sources] + ([folder] if os.path.isdir(folder) else [])
    names = {name for path in folders for name in os.listdir(path) if _LABELS.fullmatch(name)}
    return {name: carried(name, data, sources) for name in sorted(names)}


def carried(name: str, data: DataDir, sources: Sequence[DataDir]) -> dict[str, str] | None:
    """The lines of the sources' table that concern `data`, or None unless all the sources have that table."""
    paths = [os.path.join(source.folder, name) for source in sources]
    if not paths or not all(map(os.path.isfile, paths)):
        return None
    table, findings = {}, Findings()
    for source, path in zip(sources, paths, strict=True):
        wanted = set(_row_names(name, data)).intersection(_row_names(name, source))
        if name.endswith(".scp"):
            table |= {key: anchored(entry.value) for key, entry in scan_scp(path, findings).items() if key in wanted}
        else:
            table |= {key: " ".join(fields) for _, key, fields in scan_fields(path, findings) if key in wanted}
    findings.check()
    return table


def _row_names(name: str, data: DataDir) -> Collection[str]:
    if name.startswith("spk2") or name == "cmvn.scp":
        return data.speaker.values()
    return data.recordings if name.startswith("reco2") else data.keys
