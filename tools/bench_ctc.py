"""Time `seqkit decode --ctc` beside flashlight-text's lexicon decoder, over several beams of each.

    pip install flashlight-text
    python tools/bench_ctc.py vocab.json LEXICON LM.arpa.gz LOGITS.npz TEXT [--tune]

docs/other-models.md shows how to get vocab.json and the logits from wav2vec 2.0. Both decoders get LEXICON's words,
spelled in letters, the same plain ARPA file and one thread. Times are of the whole process, set-up included.
--tune tries LM weights and word penalties instead; run that on development data.
"""

import argparse
import itertools
import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import SEQKIT, measure, print_table

from seqkit.io.files import open_input
from seqkit.io.tables import read_tokens
from seqkit.io.text import read_lines, write_lines
from seqkit.scoring.reports import figures
from seqkit.scoring.wer import word_errors

FLASHLIGHT = [sys.executable, Path(__file__).with_name("flashlight_ctc.py")]
FLASHLIGHT_WEIGHTS = (1.0, -2.0)  # of a log10 LM score, and for each word: its best on LibriSpeech dev/
FLASHLIGHT_BEAMS = [(3, 25), (5, 25), (10, 25), (20, 25), (50, 15), (50, 25), (100, 25)]  # size, threshold
BEAMS = [6, 9, 12, 15, 20]


def run(folder, options):
    tokens, logits = json.loads(Path(options.vocab).read_bytes()), dict(np.load(options.logits))
    references = {key: words for key, words in read_tokens(options.text) if key in logits}
    lexicon, lm, hyp = folder / "letters.txt", folder / "lm.arpa", folder / "hyp"
    words = {line.split()[0] for _, line in read_lines(options.lexicon)}
    write_lines(lexicon, (f"{word} {' '.join(word)} |" for word in sorted(words) if set(word) <= set(tokens)))
    with open_input(options.lm) as file:
        lm.write_bytes(file.read())

    def wer(found):
        return figures(word_errors(references, dict(found)), False)["wer"]

    def row(name, command):
        cost = measure(command, repeats=1 if options.tune else 3, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"})
        return [name, wer(read_tokens(hyp)), *cost]

    def ours(*flags):
        files = [options.vocab, lexicon, lm, options.logits, hyp]
        return row(f"seqkit {' '.join(flags)}", [*SEQKIT, "decode", "--num-threads=1", *flags, "--ctc", *files])

    def theirs(*numbers):
        name = "flashlight, weight {}, word {}, size {}, threshold {}".format(*numbers)
        return row(name, [*FLASHLIGHT, options.vocab, lexicon, lm, options.logits, hyp, *numbers])

    if options.tune:
        rows = [ours(f"--lm-weight={w}", f"--word-penalty={p}") for w in (0.5, 0.75, 1, 1.25) for p in (-2, 0, 2)]
        rows += [theirs(weight, score, 50, 25) for weight in (0.5, 1, 1.5, 2) for score in (-4, -2, 0, 2)]
    else:
        rows = [ours(f"--beam={beam}") for beam in BEAMS]
        rows += [theirs(*FLASHLIGHT_WEIGHTS, *beams) for beams in FLASHLIGHT_BEAMS]
    print_table(["", "WER %", "wall s", "CPU s", "MB"], rows)

    names = sorted(tokens, key=tokens.get)
    best = {key: (names[i] for i, _ in itertools.groupby(matrix.argmax(axis=1))) for key, matrix in logits.items()}
    greedy = wer((key, "".join(path).replace("<pad>", "").replace("|", " ").split()) for key, path in best.items())
    said = [word for sentence in references.values() for word in sentence]
    print(
        f"\n{sum(map(len, logits.values()))} frames and {len(said)} words, of which the lexicon lacks "
        f"{100 * np.mean([word not in words for word in said]):.2f} %. With no lexicon or LM, WER is {greedy:.2f} %."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for argument in ("vocab", "lexicon", "lm", "logits", "text"):
        parser.add_argument(argument)
    parser.add_argument("--tune", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        run(Path(scratch), parser.parse_args())
