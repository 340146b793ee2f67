"""One pass that finds every problem of a data directory, or of a corpus with its lexicon and language model."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from seqkit.corpus.datadir import DataDir, anchored, is_data_dir, scan_data_dir, scan_fields
from seqkit.corpus.findings import Findings
from seqkit.corpus.importing import without_punctuation
from seqkit.corpus.lexicon import MIN_KNOWN, Lexicon, read_lexicon
from seqkit.corpus.lexicon_text import SENTENCE_MARKS
from seqkit.corpus.segments import Segment, can_seek
from seqkit.errors import MAX_SKIPPED, InputError, UtteranceError, some
from seqkit.io.audio import AudioInfo, Recording
from seqkit.io.files import AnyPath
from seqkit.io.scp import Entry
from seqkit.native import threads

_FRAME = 0.025  # seconds, the usual window
_SHORTEST_PHONE = 0.03  # three states of a frame each


class Validation(NamedTuple):
    errors: list[str]  # training or decoding would stop
    warnings: list[str]  # they would go on, with less or worse data
    parts: dict[str, dict[str, Any]]  # the size of each data directory


def validate(
    folder: AnyPath,
    *,
    lexicon: AnyPath | None = None,
    quick: bool = False,
    max_skipped: float = MAX_SKIPPED,
    check_features: Callable[[DataDir], object] | None = None,
    read_lm_words: Callable[[str], list[str]] | None = None,
) -> Validation:
    """Check a data directory or a corpus folder. With `quick`, read only the headers of the audio.

    Features and language models belong to higher layers, so the caller passes the functions that read them.
    """
    folder, findings = os.fspath(folder), Findings()
    inside = {name: os.path.join(folder, name) for name in sorted(os.listdir(folder))} if os.path.isdir(folder) else {}
    paths = {} if is_data_dir(folder) else {name: path for name, path in inside.items() if is_data_dir(path)}
    is_corpus, models = bool(paths), []
    if is_corpus:
        lexicon = lexicon or inside.get("lexicon.txt")
        models = [inside[name] for name in ("lm.arpa", "lm.arpa.gz") if name in inside]
        for name in ("train", "test", "dev"):
            if name not in paths and (name != "dev" or name in inside):
                findings.errors.append(f"{os.path.join(folder, name, 'wav.scp')} is missing, and a corpus needs it")
        if lexicon is None:
            findings.errors.append(f"{folder} has no lexicon.txt; add one, or name it with --lexicon")
    words = None
    if lexicon is not None:
        with findings.noting():
            words = read_lexicon(lexicon)

    parts, sizes, rates = {}, {}, dict[int, list[str]]()
    for name, path in (paths or {folder: folder}).items():
        own = Findings()
        parts[name] = data = scan_data_dir(path, own)
        total = len(data.keys) + len(own.skipped)
        seconds = _check_audio(data, quick, own, rates)
        _check_spk2utt(data, own)
        if data.text is not None:
            _check_text(data, seconds, words, own, for_training=name == "train" or not is_corpus)
        elif not own.errors:
            (own.errors if is_corpus else own.warnings).append(f"{path} has no transcripts: it can only be decoded")
        if check_features and os.path.exists(os.path.join(path, "feats.scp")):
            with own.noting():
                check_features(data)
        if len(own.skipped) > max_skipped * total:
            own.errors.append(f"{path}: {len(own.skipped)} of {total} utterances would be skipped, which is too many")
        findings.errors += own.errors
        findings.warnings += own.warnings + [f"{path}: '{key}' is unusable: {why}" for key, why in own.skipped.items()]
        sizes[name] = {
            "utterances": len(data.keys),
            "speakers": len(set(data.speaker.values())),
            "seconds": round(sum(seconds.values()), 3),
            "words": sum(len(data.text.get(key, ())) for key in data.keys) if data.text else 0,
        }
    if len(rates) > 1:
        kinds = "; ".join(f"{len(keys)} at {rate} Hz, such as '{keys[0]}'" for rate, keys in sorted(rates.items()))
        findings.warnings.append(
            f"the recordings have mixed sample rates, and one model can use only the lowest: {kinds}"
        )
    if "train" in parts:
        _check_held_out(parts, findings)
        if words and parts["train"].text:
            _check_phones(words, parts["train"].text, findings)
    for model in models if read_lm_words else ():
        with findings.noting():
            _check_lm(model, read_lm_words(model), words, findings)  # type: ignore[misc]
    return Validation([line for error in findings.errors for line in error.split("\n")], findings.warnings, sizes)


def _check_audio(data: DataDir, quick: bool, findings: Findings, rates: dict[int, list[str]]) -> dict[str, float]:
    """Read every recording that is used. Returns the seconds of each usable utterance, and adds to `rates`."""

    def examine(entry: Entry) -> tuple[AudioInfo, bool] | InputError:
        try:
            recording = Recording.at(entry.value)
            info = recording.info()
            # A minute at a time for a file that may last hours; a stream that cannot seek is held whole anyway.
            step = 60.0 if data.segments and can_seek(entry.value) else np.inf
            starts = np.arange(0, info.samples / info.rate, step) if step < np.inf else [0.0]
            return info, quick or sum(bool(recording.decode(t, t + step)[0].any()) for t in starts) > 0
        except InputError as error:
            return error

    infos, stereo, silent = {}, [], []
    results = threads.ordered_map(examine, data.recordings.values())
    for (name, entry), result in zip(data.recordings.items(), results, strict=True):
        if isinstance(result, InputError):
            findings.errors.append(f"{entry.where}: '{name}': {result}")
            continue
        infos[name], audible = result
        rates.setdefault(infos[name].rate, []).append(name)
        if infos[name].channels > 1:
            stereo.append(name)
        if infos[name].samples and not audible:
            silent.append(name)
    if stereo:
        findings.warnings.append(f"{data.folder}: of several channels, the first is used by default: {some(stereo)}")
    if silent:
        findings.warnings.append(f"{data.folder}: nothing but digital silence in {some(silent, len(silent))}")

    seconds = {}
    for key in data.keys:
        if info := infos.get(data.recording_of(key)):
            segment = data.segments[key] if data.segments else None
            if segment and not 0 <= (segment.channel or 0) < info.channels:
                findings.errors.append(f"{segment.where}: '{segment.recording}' has no channel {segment.channel}")
            try:
                length = segment.seconds(info) if segment else info.samples / info.rate
                if length < _FRAME:
                    raise UtteranceError(f"it lasts {1000 * length:.0f} ms, less than a frame")
                seconds[key] = length
            except UtteranceError as error:
                findings.skipped[key] = str(error)
    return seconds


def _check_spk2utt(data: DataDir, findings: Findings) -> None:
    if os.path.exists(path := os.path.join(data.folder, "spk2utt")) and os.path.exists(f"{data.folder}/utt2spk"):
        listed = {key: name for _, name, keys in scan_fields(path, Findings()) for key in keys}
        if differing := [key for key in data.keys if listed.get(key) != data.speaker[key]]:
            findings.warnings.append(f"{path} disagrees with utt2spk, which is the one we use, on {some(differing)}")


def _check_text(
    data: DataDir, seconds: dict[str, float], lexicon: Lexicon | None, findings: Findings, for_training: bool
) -> None:
    assert data.text is not None
    path = os.path.join(data.folder, "text")
    text = {key: data.text[key] for key in data.keys if key in data.text}
    if text:
        findings.skipped |= {key: f"it is not in {path}" for key in data.keys if key not in text}
    if empty := [key for key, words in text.items() if not words]:
        findings.warnings.append(f"{path}: no words for {some(empty, len(empty))}")
    if lexicon is None:
        return
    try:
        if missing := lexicon.check_coverage(text.values(), listed=None):
            findings.warnings.append(f"{path}: {missing}")
    except InputError as error:
        findings.errors.append(f"{path}: {error}")
    if marked := [w for w in lexicon.missing(text.values()) if lexicon.find(without_punctuation(w)) is not None]:
        findings.warnings.append(
            f"{path}: only punctuation keeps these from the lexicon (see `data import --strip-punctuation`): "
            + some([f"`{word}`" for word in marked])
        )
    if for_training:
        fewest = np.minimum.reduceat(np.diff(lexicon.first_phone), lexicon.first_pron[:-1]).tolist()
        found = {word: lexicon.find(word) for word in {word for words in text.values() for word in words}}
        phones = {word: word not in SENTENCE_MARKS if index is None else fewest[index] for word, index in found.items()}
        for key in sorted(text.keys() & seconds.keys()):
            if (needed := sum(map(phones.__getitem__, text[key]))) * _SHORTEST_PHONE > seconds[key]:
                findings.skipped[key] = (
                    f"{needed} phones cannot fit in {seconds[key]:.2f} s; is it the right transcript?"
                )


def _check_held_out(parts: dict[str, DataDir], findings: Findings) -> None:
    def sounds(data: DataDir) -> dict[tuple, str]:
        cuts = data.segments or {}
        return {
            (anchored(data.recordings[data.recording_of(key)].value), *cuts.get(key, Segment(key, 0.0, None))[1:4]): key
            for key in (data.keys if data.recordings else ())
        }

    train = parts["train"]
    heard, voices = sounds(train), set(train.speaker.values())
    for data in (parts[name] for name in ("dev", "test") if name in parts):
        flatters = f"are also in {train.folder}, which flatters the error rate"
        if same := [key for sound, key in sounds(data).items() if sound in heard]:
            findings.warnings.append(f"{data.folder}: {len(same)} utterances {flatters}: {some(same)}")
        elif shared := sorted(voices.intersection(data.speaker.values())):
            findings.warnings.append(f"{data.folder}: {len(shared)} speakers {flatters}: {some(shared)}")


def _check_phones(lexicon: Lexicon, text: dict[str, list[str]], findings: Findings) -> None:
    said = {lexicon.find(word) for word in {word for words in text.values() for word in words}}
    heard = {phone for word in said if word is not None for way in lexicon.pronunciations(word) for phone in way}
    if heard and (unheard := [phone for phone in lexicon.phones if phone not in heard and phone not in lexicon.noises]):
        findings.warnings.append(f"{lexicon.source}: no word in the training text has the phones {' '.join(unheard)}")


def _check_lm(path: str, lm_words: list[str], lexicon: Lexicon | None, findings: Findings) -> None:
    words = [word for word in lm_words if word not in SENTENCE_MARKS and word.upper() != "<UNK>"]
    if lexicon and (missing := list(lexicon.missing([words]))):
        shared = len(words) - len(missing)
        hopeless = shared < MIN_KNOWN * min(len(words), len(lexicon.words))
        (findings.errors if hopeless else findings.warnings).append(
            f"{path}: {len(missing)} of its {len(words)} words are not in {lexicon.source}, "
            f"and cannot be recognised: {some(missing)}"
        )
