"""Time `seqkit voice say` beside Festival's HTS voice, on a Kaldi text file and on its first sentence alone.

Usage: python tools/bench_voice.py VOICE TEXT [FOLDER]     (Debian's festival and festvox-us-slt-hts)

FOLDER, if given, keeps the speech of both, in seqkit/ and festival/.
"""

import sys
import tempfile
import wave
from pathlib import Path

from measure import SEQKIT, compare, measure


def scheme(text):
    return '"' + str(text).replace("\\", "\\\\").replace('"', '\\"') + '"'


def both(voice, lines, folder):
    """The cost of one run of each program on these lines."""
    (folder / "festival").mkdir(parents=True, exist_ok=True)
    (folder / "text").write_text("\n".join(lines) + "\n")
    script = ["(voice_cmu_us_slt_arctic_hts)"]
    for key, words in (line.split(maxsplit=1) for line in lines):
        script.append(f"(utt.save.wave (SynthText {scheme(words)}) {scheme(folder / 'festival' / f'{key}.wav')} 'riff)")
    (folder / "say.scm").write_text("\n".join(script))
    ours = measure([*SEQKIT, "voice", "say", voice, folder / "text", folder / "seqkit"], repeats=2)
    return ours, measure(["festival", "--batch", folder / "say.scm"], repeats=2)


def describe(folder):
    seconds = 0
    for path in folder.glob("*.wav"):
        with wave.open(str(path)) as file:
            seconds, rate = seconds + file.getnframes() / file.getframerate(), file.getframerate()
    return f"{folder.name} made {seconds:.0f} s of speech at {rate} Hz"


def main():
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    voice, lines = sys.argv[1], [line for line in Path(sys.argv[2]).read_text().splitlines() if line.strip()]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[3] if len(sys.argv) == 4 else scratch)
        one = both(voice, lines[:1], Path(scratch, "one"))
        compare("Festival", {f"{len(lines)} sentences": both(voice, lines, folder), "one sentence": one})
        print(*(describe(folder / name) for name in ("seqkit", "festival")), sep="; ")


if __name__ == "__main__":
    main()
