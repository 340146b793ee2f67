"""Speech with known times: Festival's voices read sentences, and say where they put each word and phone.

    python tools/festival_corpus.py PROMPTS FOLDER [--first NAME] [--each N]

PROMPTS is a festvox txt.done.data, such as CMU ARCTIC's. FOLDER gets speech/VOICE/NAME.wav and .txt, the true times in
truth/VOICE/NAME.TextGrid, and lexicon.txt with Festival's own pronunciations.
Debian has the voices as festvox-us-slt-hts, festvox-kallpc16k and festvox-kdlpc16k.
"""

import argparse
import re
import subprocess
from itertools import groupby
from pathlib import Path

from seqkit.io.audio import audio_info
from seqkit.io.ctm import Span
from seqkit.io.textgrid import TextGrid, Tier, encode_textgrid

VOICES = {"slt": "voice_cmu_us_slt_arctic_hts", "kal": "voice_kal_diphone", "ked": "voice_ked_diphone"}
SAY = """
(define (say name text)
  (let ((utt (utt.synth (eval (list 'Utterance 'Text text)))))
    (utt.wave.resample utt 16000)
    (utt.save.wave utt (string-append name ".wav") 'riff)
    (mapcar
      (lambda (s)
        (format t "%s %s %f %s %s\\n" name (item.name s) (item.feat s "end")
          (item.feat s "R:SylStructure.parent.parent.id") (item.feat s "R:SylStructure.parent.parent.name")))
      (utt.relation.items utt 'Segment))))
"""


def make(prompts, folder, first="arctic_b0001", each=110):
    """Each voice reads `each` sentences of its own, from the prompt `first` on."""
    # Only sentences whose words Festival leaves as they are.
    plain = re.findall(r'\( (\S+) "([A-Za-z ,.]+)" \)', prompts.read_text())
    sentences = [(name, text) for name, text in plain if name >= first and not re.search(r"\..", text)]
    entries = set()
    for i, (voice, select) in enumerate(VOICES.items()):
        speech, truth = folder / "speech" / voice, folder / "truth" / voice
        for made in (speech, truth):
            made.mkdir(parents=True, exist_ok=True)
        own = dict(sentences[i * each : (i + 1) * each])
        script = f"({select}){SAY}" + "".join(f'(say "{name}" "{text}")\n' for name, text in own.items())
        said = subprocess.run(
            ["festival", "--pipe"], input=script, cwd=speech, text=True, capture_output=True, check=True
        )
        for name, rows in groupby(map(str.split, said.stdout.splitlines()), lambda row: row[0]):
            words = _words(rows)
            entries |= {f"{word}\t{' '.join(phone.label for phone in phones)}\n" for word, phones in words}
            tiers = [
                Tier("words", [Span(word, phones[0].start, phones[-1].end) for word, phones in words]),
                Tier("phones", [phone for _, phones in words for phone in phones]),
            ]
            info = audio_info(str(speech / f"{name}.wav"))
            (truth / f"{name}.TextGrid").write_bytes(encode_textgrid(TextGrid(0, info.samples / info.rate, tiers)))
            (speech / f"{name}.txt").write_text(f"{own[name]}\n")
    (folder / "lexicon.txt").write_text("".join(sorted(entries)))


def _words(rows):
    words, start, last = [], 0.0, None
    for _, phone, end, number, word in rows:
        if phone != "pau":
            if number not in (last, "0"):  # a phone that a voice adds belongs to no word, and goes with the one before
                words.append((word.lower(), []))
                last = number
            words[-1][1].append(Span(phone, start, float(end)))
        start = float(end)
    return words


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("prompts", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--first", default="arctic_b0001")
    parser.add_argument("--each", type=int, default=110)
    make(**vars(parser.parse_args()))
