"""A corpus for run.sh of two men's voices: Festival's kal and ked, with the pitch marks of their vowels and sonorants.

Usage: python festival_men.py TEXT FOLDER     (TEXT has a key and a sentence on each line; the last 12 are read)

Debian has the voices as festvox-kallpc16k and festvox-kdlpc16k.
"""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np

SONORANT = re.compile(r"[aeiou].|[lrwymn]|ng")
VOICES = [("kal", 105), ("ked", 105), ("kal", 75)]  # with their mean pitch in Hz
SAY = """
(voice_{voice}_diphone)
(set! int_lr_params '((target_f0_mean {pitch}) (target_f0_std {spread}) (model_f0_mean 170) (model_f0_std 34)))
(set! utt (utt.synth (Utterance Text "{text}")))
(utt.save.wave utt "{name}.wav" 'riff)
(utt.save.segs utt "{name}.lab")
(track.save (item.feat (utt.relation.first utt 'TargetCoef) "coefs") "{name}.marks" 'est)
"""

if len(sys.argv) != 3:
    sys.exit(__doc__)
folder = Path(sys.argv[2])
folder.mkdir(parents=True, exist_ok=True)
script = ""
for number, line in enumerate(Path(sys.argv[1]).read_text().splitlines()[-12:]):
    (voice, pitch), text = VOICES[number % len(VOICES)], re.sub(r"[^\w ,.']", "", line.split(maxsplit=1)[1])
    script += SAY.format(voice=voice, pitch=pitch, spread=pitch // 7, text=text, name=f"{voice}{pitch}_{number}")
subprocess.run(["festival", "--pipe"], input=script, text=True, cwd=folder, check=True)
for path in folder.glob("*.marks"):
    marks = np.array([float(row.split()[0]) for row in path.read_text().split("EST_Header_End\n")[1].splitlines()])
    ends, _, phones = zip(*map(str.split, path.with_suffix(".lab").read_text().splitlines()[1:]), strict=True)
    sonorant = np.array([bool(SONORANT.fullmatch(phone)) for phone in (*phones, "pau")])
    np.savetxt(path.with_suffix(".gci"), marks[sonorant[np.searchsorted(np.array(ends, float), marks)]], "%.6f")
