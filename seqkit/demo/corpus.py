"""The demo corpus: made-up speakers, each saying sentences of the grammar."""

import os
from pathlib import Path

import numpy as np

from seqkit.corpus.datadir import DataDir
from seqkit.demo import language
from seqkit.demo.speech import Speaker, Utterance, say
from seqkit.errors import InputError
from seqkit.io.audio import Wave, write_wav
from seqkit.io.ctm import ctm_lines
from seqkit.io.files import AnyPath
from seqkit.io.text import write_lines
from seqkit.native import threads

MAX_UTTERANCES = 50_000  # in train/; all are held in memory
PARTS = ("train", "dev", "test")

_MARK = "README.txt"
_ABOUT = "Synthetic speech made by `seqkit data demo`. phones.ctm and words.ctm hold the true times."


def make_corpus(
    folder: AnyPath, *, speakers: int = 12, utterances: int = 20, rate: int = 16000, seed: int = 0
) -> dict[str, Utterance]:
    """Write a corpus: train/, dev/, test/, wav/, lexicon.txt, lm.arpa, phones.ctm and words.ctm.

    train/ has `speakers` speakers, and dev/ and test/ each have a quarter as many others, rounded up. Every speaker
    says `utterances` sentences, each in a .wav file with a .txt file beside it. Returns all the utterances by
    key, with their true times and pitch.
    """
    if speakers < 1 or utterances < 1:
        raise InputError("a corpus needs at least one speaker and one utterance")
    if speakers * utterances > MAX_UTTERANCES:
        raise InputError(f"--speakers times --utterances may be {MAX_UTTERANCES} at most; lower one of them")
    folder = Path(folder)
    written = (*PARTS, "wav", "lexicon.txt", "lm.arpa", "phones.ctm", "words.ctm", _MARK)
    taken = [name for name in written if (folder / name).exists()]
    if taken and not (_MARK in taken and (folder / _MARK).read_bytes().startswith(_ABOUT.encode())):
        raise InputError(f"{folder} already has {taken[0]}, which the demo did not make; choose another folder")
    say([], rate=rate)  # refuses a bad rate before anything is written
    write_lines(folder / _MARK, [_ABOUT])

    def record(job: tuple[str, Speaker, list[int]]) -> Utterance:
        key, speaker, own_seed = job
        words = language.sentence(np.random.default_rng([*own_seed, 1]))
        utterance = say(words, speaker, rate=rate, seed=[*own_seed, 2])
        write_wav(folder / "wav" / f"{key}.wav", Wave(utterance.samples.astype(np.float32), rate))
        write_lines(folder / "wav" / f"{key}.txt", [" ".join(words)])
        return utterance

    corpus: dict[str, Utterance] = {}
    for p, part in enumerate(PARTS):
        voices = _voices(speakers if part == "train" else -(-speakers // 4), np.random.default_rng([seed, p]))
        jobs = [
            (f"{part}{s + 1:02}-{u + 1:03}", voice, [seed, p, s, u])
            for s, voice in enumerate(voices)
            for u in range(utterances)
        ]
        made = dict(zip((key for key, *_ in jobs), threads.ordered_map(record, jobs), strict=True))
        DataDir.of_files(
            audio={key: os.path.join(folder, "wav", f"{key}.wav") for key in made},
            speaker={key: key.partition("-")[0] for key in made},
            text={key: [word.label for word in utterance.words] for key, utterance in made.items()},
        ).write(folder / part, root=folder)
        corpus |= made
    corpus = dict(sorted(corpus.items()))
    write_lines(folder / "lexicon.txt", language.lexicon_lines())
    write_lines(folder / "lm.arpa", language.arpa_lines())
    for tier in ("phones", "words"):
        lines = (line for key, utterance in corpus.items() for line in ctm_lines(key, getattr(utterance, tier)))
        write_lines(folder / f"{tier}.ctm", lines)
    return corpus


def _voices(count: int, rng: np.random.Generator) -> list[Speaker]:
    """Speakers spread from large to small, so that even a few cover the range."""
    sizes = (np.arange(count) + rng.uniform(0.25, 0.75, count)) / count
    return [
        Speaker(
            pitch=100 * 2.1**size * rng.uniform(0.9, 1.1),
            tract_length=18.0 - 3.0 * size,
            tempo=rng.uniform(0.85, 1.15),
            loudness=rng.uniform(0.6, 1.3),
        )
        for size in sizes
    ]
