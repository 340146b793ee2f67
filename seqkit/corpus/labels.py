"""Kaldi's other tables of labels, which a directory that is cut or joined takes over from its sources."""

import os
import re
from collections.abc import Collection, Sequence

from seqkit.corpus.datadir import DataDir, Table, scan_fields
from seqkit.corpus.findings import Findings

_LABELS = re.compile(r"(?!utt2spk$|spk2utt$|utt2num_frames$)(utt|spk|reco)2\w+")


def label_tables(data: DataDir, sources: Sequence[DataDir], folder: str) -> dict[str, Table | None]:
    """Kaldi's spk2gender, utt2dur and the like for `data`, which is to be written to `folder`."""
    folders = [source.folder for source in sources] + ([folder] if os.path.isdir(folder) else [])
    names = {name for path in folders for name in os.listdir(path) if _LABELS.fullmatch(name)}
    return {name: _carried(name, data, sources) for name in sorted(names)}


def _carried(name: str, data: DataDir, sources: Sequence[DataDir]) -> dict[str, str] | None:
    """The lines of the sources' table that concern `data`, or None unless all the sources have that table."""
    paths = [os.path.join(source.folder, name) for source in sources]
    if not paths or not all(map(os.path.isfile, paths)):
        return None
    table, findings = dict[str, str](), Findings()
    for source, path in zip(sources, paths, strict=True):
        wanted = set(_row_names(name, data)).intersection(_row_names(name, source))
        table |= {key: " ".join(fields) for _, key, fields in scan_fields(path, findings) if key in wanted}
    findings.check()
    return table


def _row_names(name: str, data: DataDir) -> Collection[str]:
    if name.startswith("spk2"):
        return data.speaker.values()
    return data.recordings if name.startswith("reco2") else data.keys
