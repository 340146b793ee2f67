"""What the recipe's benchmarks share: reading a finished run of kaldi-baseline.sh, and scoring both sides alike."""

import json
import os
import shutil
import subprocess
import sys

from measure import SEQKIT


def use_kaldi():
    """Put Kaldi's programs on the PATH, behind this Python, which the baseline script needs for its soundfile."""
    places = [os.path.dirname(sys.executable), os.environ["PATH"], os.environ.get("KALDI_BIN")]
    os.environ["PATH"] = os.pathsep.join(filter(None, places))
    if not shutil.which("gmm-latgen-faster"):
        sys.exit("needs Kaldi's programs; set KALDI_BIN to their folder")


def output(command, **options):
    """What a command prints. A string is a bash line."""
    words = ["bash", "-o", "pipefail", "-c", command] if isinstance(command, str) else [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(f"failed: {command}\n{done.stderr[-2000:]}")
    return done.stdout


def wer(reference, hypotheses):
    return json.loads(output([*SEQKIT, "score", "wer", "--json", reference, hypotheses]))["wer"]


def rows(text):
    return [line.split() for line in text.splitlines() if line.strip()]


class KaldiRun:
    def __init__(self, folder):
        self.folder = folder
        self.jobs = len(list(folder.glob("test/*.wav.scp")))
        self.words = [word for word, _ in rows((folder / "words.txt").read_text())]

    def write_words(self, numbered, path):
        """Spell out a text table of word numbers."""
        lines = (" ".join([key, *(self.words[int(n)] for n in numbers)]) for key, *numbers in rows(numbered))
        path.write_text("".join(f"{line}\n" for line in lines))

    def write_oracle(self, system, reference, path):
        """The path of each lattice that is closest to the reference. No path matches a word outside the lexicon."""
        number = {word: n for n, word in enumerate(self.words)}
        numbered = "".join(
            f"{key} {' '.join(str(number.get(word, len(number))) for word in words)}\n"
            for key, *words in rows(reference.read_text())
        )
        line = f"lattice-oracle 'ark:cat {system}/lat.* |' ark:- ark,t:-"
        self.write_words(output(line, cwd=self.folder, input=numbered), path)
