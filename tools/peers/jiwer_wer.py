"""The word error rate. Usage: jiwer_wer.py REF HYP"""

import sys
from pathlib import Path

import jiwer

ref, hyp = (dict(f"{line} ".split(" ", 1) for line in Path(path).read_text().splitlines()) for path in sys.argv[1:])
print(jiwer.wer(list(ref.values()), [hyp[key] for key in ref]))
