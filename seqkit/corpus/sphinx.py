"""Corpora in CMU SphinxTrain's layout, as AN4 ships: etc/NAME_PART.fileids and .transcription, etc/NAME.dic, wav/."""

import os
import re
from pathlib import Path

import numpy as np

from seqkit.corpus.datadir import DataDir
from seqkit.corpus.findings import Findings
from seqkit.corpus.lexicon_text import SENTENCE_MARKS, read_pronunciations
from seqkit.errors import MAX_SKIPPED, InputError, Tally
from seqkit.io.audio import EXTENSIONS, Wave, write_wav
from seqkit.io.files import AnyPath, open_output
from seqkit.io.scp import duplicate
from seqkit.io.text import read_lines, write_lines

_LINE = re.compile(r"(.*)\(([^()]+)\)")
_NOT_WORDS = SENTENCE_MARKS | {"<sil>"}  # silence is optional between all words anyway


def is_sphinx(folder: AnyPath) -> bool:
    return bool(_in_etc(folder, "*.fileids"))


def import_sphinx(
    source: AnyPath, corpus: AnyPath, *, raw_rate: int = 16000, max_skipped: float = MAX_SKIPPED
) -> dict[str, DataDir]:
    """Write a corpus: a data directory for each list, lexicon.txt, and lm.arpa if etc/ has an ARPA model.

    Headerless .raw audio is taken as 16-bit at `raw_rate` Hz, and copied into wav/ of the corpus as WAV.
    """
    source, corpus = Path(source), Path(corpus)
    parts: dict[str, DataDir] = {}
    raw: dict[Path, Path] = {}
    for listing in _in_etc(source, "*.fileids"):
        part = listing.stem.rpartition("_")[2]
        if part in parts or part in ("", ".", "..", "wav"):
            raise InputError(
                f"{listing} cannot become {corpus / part}; name each list NAME_PART, with a PART of its own"
            )
        audio, speaker, text, tally = {}, {}, {}, Tally(max_skipped)
        for key, (name, words) in _utterances(listing).items():
            spellings = (f"{source}/wav/{name}{ending}" for ending in (*EXTENSIONS, ".raw", ".WAV", ".SPH", ".RAW"))
            if (path := next(filter(os.path.exists, spellings), None)) is None:
                tally.skip(key, f"there is no audio file {source}/wav/{name}.*")
            elif words is None:
                tally.skip(key, f"it is not in {listing.with_suffix('.transcription')}")
            else:
                if path.lower().endswith(".raw"):
                    raw[copy := corpus / "wav" / part / f"{key}.wav"] = Path(path)
                    path = str(copy)
                audio[key], speaker[key], text[key] = path, _speaker(name) or key, words
                tally.done += 1
        tally.check()
        parts[part] = DataDir.of_files(audio, speaker, text)
    lexicon = _lexicon_lines(source)

    for copy, original in raw.items():
        write_wav(copy, Wave(_raw_samples(original), raw_rate))
    for part, data in parts.items():
        data.write(corpus / part)
    if lexicon:
        write_lines(corpus / "lexicon.txt", lexicon)
    for model in (_in_etc(source, "*.lm") + _in_etc(source, "*.arpa"))[:1]:
        with open_output(corpus / "lm.arpa") as file:
            file.write(model.read_bytes())
    return parts


def _in_etc(folder: AnyPath, pattern: str) -> list[Path]:
    return sorted(path for path in Path(folder, "etc").glob(pattern) if path.name[0] != ".")


def _speaker(name: str) -> str:
    return re.sub(r"\s", "_", os.path.basename(os.path.dirname(name)))


def _utterances(listing: Path) -> dict[str, tuple[str, list[str] | None]]:
    """By key, each listed name and its words. A key starts with its speaker, as Kaldi's scripts need."""
    findings, path = Findings(), listing.with_suffix(".transcription")
    said = []
    for number, line in read_lines(path):
        if match := _LINE.fullmatch(line):
            words = [re.sub(r"(?<=.)\(\d+\)$", "", word) for word in match[1].split() if word not in _NOT_WORDS]
            said.append((os.path.basename(match[2].strip()).lower(), f"{path}:{number}", words))
        else:
            findings.errors.append(f"{path}:{number}: a line needs its words, then its audio's name in brackets")
    names = list(read_lines(listing))
    stems = [os.path.basename(name).lower() for _, name in names]
    if stems != [stem for stem, _, _ in said]:  # Sphinx pairs lines by their order, so only then may names repeat
        first: dict[str, tuple[str, str, list[str]]] = {}
        for item in said:
            if first.setdefault(item[0], item) is not item:
                findings.errors.append(str(duplicate(item[0], first[item[0]][1], item[1])))
        if len(set(stems)) < len(stems):
            findings.errors.append(f"{listing} repeats file names, so {path} must list just those, in the same order")
        texts = [first[stem][2] if stem in first else None for stem in stems]
    else:
        texts = [words for _, _, words in said]
    utterances, places = {}, dict[str, int]()
    for (number, name), transcript in zip(names, texts, strict=True):
        stem, speaker = re.sub(r"\s", "_", os.path.basename(name)), _speaker(name)
        key = stem if stem.startswith((f"{speaker}-", f"{speaker}_")) or not speaker else f"{speaker}-{stem}"
        if places.setdefault(key, number) != number:
            findings.errors.append(str(duplicate(key, f"{listing}:{places[key]}", f"{listing}:{number}")))
        utterances[key] = name, transcript
    findings.check()
    return utterances


def _lexicon_lines(source: Path) -> list[str]:
    lines = set()
    for path in _in_etc(source, "*.dic") + _in_etc(source, "*.dict") + _in_etc(source, "*.filler"):
        listed = read_pronunciations(path)
        lines |= {" ".join([w, *p]) for w, p in zip(listed.words, listed.phones, strict=True) if w not in _NOT_WORDS}
    return sorted(lines)


def _raw_samples(path: Path) -> np.ndarray:
    """AN4 comes in both byte orders under the same names. Speech is smooth, and with its bytes swapped it is not."""
    data = path.read_bytes()
    if len(data) % 2:
        raise InputError(f"{path} has an odd number of bytes, so it is cut off or is not 16-bit audio")
    readings = [np.frombuffer(data, order).astype(np.float32) for order in (">i2", "<i2")]
    return min(readings, key=lambda samples: np.abs(np.diff(samples)).sum())
