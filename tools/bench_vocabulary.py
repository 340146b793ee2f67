"""Time `seqkit decode` on one utterance, with a lexicon of 200,000 words and a 4-gram of 10 million entries.

    python tools/bench_vocabulary.py MODEL AUDIO [--words 200000] [--text 4400000]

The words are random strings of the model's phones, and the LM's text is drawn by Zipf's law, so this measures time and
memory, not accuracy. Random words share fewer beginnings than real ones, which makes the tree larger.
"""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np
from measure import SEQKIT, measure, print_table

from seqkit.acoustic.model import read_acoustic_model
from seqkit.io.audio import audio_info
from seqkit.io.text import read_lines, write_lines

SENTENCE = 20  # words


def write_language(lexicon, text, phones, size, length):
    rng = np.random.default_rng(0)
    words = np.array([f"W{number}" for number in range(size)], object)
    lengths = 1 + rng.poisson(1 + np.log(2 + np.arange(size)) / 2)  # common words are short
    spelled = np.split(np.array(phones, object)[rng.integers(len(phones), size=lengths.sum())], lengths.cumsum()[:-1])
    write_lines(lexicon, (f"{word} {' '.join(pron)}" for word, pron in zip(words, spelled, strict=True)))
    drawn = rng.permutation(np.append(np.arange(size), (size ** rng.random(length - size)).astype(np.int64) - 1))
    write_lines(text, (" ".join(words[drawn[at : at + SENTENCE]]) for at in range(0, length, SENTENCE)))


def run(folder, options):
    model, audio = read_acoustic_model(options.model), audio_info(options.audio)
    lexicon, text, arpa, binary, hyp = (folder / name for name in ("lexicon", "text", "lm.arpa", "lm.bin", "hyp"))
    write_language(lexicon, text, [p for p in model.phones if p not in model.noises], options.words, options.text)
    rows = [
        ["lm train --order 4", *measure([*SEQKIT, "lm", "train", "--order=4", text, arpa])],
        ["lm copy to binary", *measure([*SEQKIT, "lm", "copy", arpa, binary])],
    ]
    for name, lm in (("ARPA", arpa), ("binary", binary)):
        cost = measure([*SEQKIT, "decode", options.model, lexicon, lm, options.audio, hyp], repeats=2)
        rows.append([f"decode from {name}", *cost])
    print_table(["", "wall s", "CPU s", "MB"], rows)
    entries = sum(int(line.split("=")[1]) for _, line in itertools.islice(read_lines(arpa), 1, 5))
    found = len(hyp.read_text().split()) - 1
    print(f"\n{options.words:,} words, {entries:,} n-grams; {found} words found in {audio.samples / audio.rate:.1f} s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("audio")
    parser.add_argument("--words", type=int, default=200_000, help="size of the lexicon")
    parser.add_argument("--text", type=int, default=4_400_000, help="words from which the LM is trained")
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch), parser.parse_args())
