"""A small corpus of one made-up man, in festvox's layout."""

import numpy as np

from seqkit.demo import language, speech
from seqkit.io.audio import Wave, write_wav
from seqkit.io.text import write_lines

PITCH = 105  # Hz


def write_festvox(folder, sentences=24):
    """With a `lexicon.txt` beside its own files. Returns the utterances by key, with their true times."""
    rng, made = np.random.default_rng(0), {}
    for number in range(sentences):
        made[f"a{number:02}"] = said = speech.say(language.sentence(rng), speech.Speaker(PITCH), rate=8000, seed=number)
        write_wav(folder / "wav" / f"a{number:02}.wav", Wave(said.samples.astype(np.float32), said.rate))
    prompts = {key: " ".join(word.label for word in said.words).capitalize() for key, said in made.items()}
    write_lines(folder / "etc" / "txt.done.data", (f'( {key} "{text}." )' for key, text in prompts.items()))
    write_lines(folder / "lexicon.txt", language.lexicon_lines())
    return made
