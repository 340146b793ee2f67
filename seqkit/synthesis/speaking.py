"""From text to speech, a sentence at a time."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from seqkit.errors import InputError, Tally, UtteranceError
from seqkit.io.audio import Wave
from seqkit.io.files import AnyPath, display_name, open_input
from seqkit.io.tables import read_tokens
from seqkit.io.text import decode_line, raw_lines
from seqkit.native.threads import ordered_map
from seqkit.synthesis.generation import Controls, generate, state_durations
from seqkit.synthesis.labels import from_hts, read_hts
from seqkit.synthesis.text.contexts import contexts
from seqkit.synthesis.text.labels import Asker
from seqkit.synthesis.voice import Voice
from seqkit.synthesis.waveform import synthesize

# The silences of a corpus say more about how it was cut than about its speaker.
EDGE_SECONDS = 0.2  # before and after each sentence
MAX_PAUSE_SECONDS = 0.4  # within one
SLOWING = 1.1  # averaged speech is less distinct than the speaker's, and is better understood a little slower

Script = Iterable[tuple[str, np.ndarray]]  # the key and the contexts of each sentence; those of a key are neighbours


def say(voice: Voice, text: str, controls: Controls = Controls()) -> Wave:
    """Speak prose of any length. Raises `UtteranceError` if none of it can be said."""
    return next(speak(voice, (("", sentence) for sentence in sentences(voice, text)), controls))[1]


def sentences(voice: Voice, text: str) -> Iterator[np.ndarray]:
    reader = voice.language
    if isinstance(reader, Asker):
        raise InputError("this voice was trained on HTS labels, and reads those in place of text")
    return (contexts(reader, words) for words in reader.sentences(text))


def read_script(voice: Voice, path: AnyPath, tally: Tally, *, prose: bool) -> Script:
    """A Kaldi text file, or `prose` under one key. For a voice that was trained on HTS labels, those."""
    if isinstance(voice.language, Asker):
        yield from ((key, labels.contexts) for key, labels in from_hts(voice.language, read_hts(path), tally))
    elif prose:
        name = display_name(path)
        with open_input(path) as file:  # blank lines part paragraphs, so they are kept
            text = "\n".join(decode_line(line, name, number) for number, line in enumerate(raw_lines(file), 1))
        try:
            yield from ((name, sentence) for sentence in sentences(voice, text))
        except UtteranceError as error:
            raise InputError(f"{name}: {error}") from None
        tally.done += 1
    else:
        for key, words in list(read_tokens(path)):  # a fault in the file stops the run before it writes anything
            with tally.utterance(key):
                yield from ((key, sentence) for sentence in sentences(voice, " ".join(words)))


def speak(
    voice: Voice, script: Script, controls: Controls = Controls(), filter: str = "world"
) -> Iterator[tuple[str, Wave]]:
    """The speech of each key. `filter` is the vocoder's."""

    def utter(item: tuple[str, np.ndarray]) -> tuple[str, np.ndarray]:
        key, sentence = item
        parameters = generate(voice, sentence, _durations(voice, sentence), controls)
        return key, synthesize(parameters, filter, controls.seed).samples

    for key, parts in itertools.groupby(ordered_map(utter, script), lambda part: part[0]):
        yield key, Wave(np.concatenate([samples for _, samples in parts]), voice.rate)


def _durations(voice: Voice, sentence: np.ndarray) -> np.ndarray:
    frames = state_durations(voice, sentence)
    seconds = frames.sum(axis=1) * voice.frame_seconds
    pauses = seconds.clip(max=MAX_PAUSE_SECONDS)
    pauses[[0, -1]] = EDGE_SECONDS
    return frames * np.where(voice.is_speech(sentence), SLOWING, pauses / seconds)[:, None]
