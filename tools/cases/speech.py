"""Speech of any length, from the corpus: data directories, folders of files, and their features."""

import os
from functools import partial
from itertools import count

from seqkit.corpus.datadir import DataDir, read_data_dir
from seqkit.corpus.selection import durations
from seqkit.io.audio import Wave, read_audio, write_wav

MINUTE, HOUR = 60, 3600
_LEAST = 30  # seconds in a small input, so that something can be trained on it


def excerpt(source, seconds, inputs, out):
    """The first utterances of a data directory, which is repeated under new names if it is too short."""
    name, _, part = source.partition("/")
    data = read_data_dir(inputs[name] / part)
    lengths, left = durations(data), max(inputs.amount(seconds), _LEAST)
    paths = {entry.key: os.path.abspath(entry.value) for entry in data.audio_entries()}
    audio, speakers, text = {}, {}, {}
    for copy, key in ((copy, key) for copy in count() for key in data.keys):
        new = f"{copy:02}-{key}"
        audio[new], speakers[new], text[new] = paths[key], f"{copy:02}-{data.speaker[key]}", data.text[key]
        if (left := left - lengths[key]) <= 0:
            break
    DataDir.of_files(audio, speakers, text).write(out)


def cut_clips(inputs, out):
    """A thousand files of under three seconds, like the prompts of AN4 or TIMIT."""
    data, audio = read_data_dir(inputs["corpus"] / "train"), {}
    for entry in data.audio_entries()[:1000]:
        samples, rate = read_audio(entry.value)
        audio[entry.key] = str(out / f"{entry.key}.wav")
        write_wav(audio[entry.key], Wave(samples[: int(2.7 * rate)], rate))
    DataDir.of_files(audio, {key: data.speaker[key] for key in audio}, {key: data.text[key] for key in audio}).write(
        out
    )


def loose_files(source, inputs, out):
    """A folder for each speaker, with recordings and a text file beside each."""
    data = read_data_dir(inputs[source])
    for entry in data.audio_entries():
        (folder := out / data.speaker[entry.key]).mkdir(parents=True, exist_ok=True)
        (folder / f"{entry.key}.wav").symlink_to(entry.value)
        (folder / f"{entry.key}.txt").write_text(" ".join(data.text[entry.key]))


LENGTHS = {"5h": 5 * HOUR, "1h": HOUR, "30min": 30 * MINUTE, "10min": 10 * MINUTE, "2min": 2 * MINUTE}
SHARED = {"cut-clips": cut_clips, "lm.arpa": "gzip -dcf @corpus/lm.arpa* >@@"}
INPUTS = {
    **{name: partial(excerpt, "corpus/train", seconds) for name, seconds in LENGTHS.items()},
    "test": partial(excerpt, "corpus/test", 5 * MINUTE),
    "clips": partial(excerpt, "cut-clips", 45 * MINUTE),
}
for name in list(INPUTS):
    INPUTS[f"{name}.files"] = partial(loose_files, name)
    INPUTS[f"{name}.mfcc"] = f"seqkit data features @{name} @@"
    INPUTS[f"{name}.parts"] = f"seqkit data split --per-utt --parts CORES @{name} @@"
    INPUTS[f"{name}.mfcc.parts"] = f"seqkit data split --per-utt --parts CORES @{name}.mfcc @@"
