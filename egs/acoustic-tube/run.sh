#!/usr/bin/env bash
# The acoustic tube on speech with known glottal closures, beside other pitch trackers; and on synthetic signals.
set -eo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: run.sh [--first N] [CORPUS] WORK

CORPUS is a folder of recordings. Each has its closures in NAME.gci, in seconds, or an electroglottograph in channel 1.
Without it, CMU ARCTIC's speaker slt is downloaded into WORK; ARCTIC_EGG_URL may name a mirror or another speaker.
WORK gets table.md, fit.png and whisper.png. PYTHON may name the interpreter in which seqkit is installed.

  --first N   use only so many recordings [50]
TEXT
}
# shellcheck source=egs/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"
: "${ARCTIC_EGG_URL:=http://festvox.org/cmu_arctic/cmu_arctic/orig/cmu_us_slt_arctic-WAVEGG.tar.bz2}"

open_example "$@"
first=50
set -- "${options[@]}"
while (($#)); do
  [[ $1 == --first ]] || misuse "there is no option $1"
  integer "$1" "$2"
  first=$2
  shift 2
done
find_python
if [[ -z $corpus ]]; then
  unpack "$ARCTIC_EGG_URL" "$work/downloads/arctic"
  corpus=$work/downloads/arctic/orig
fi
here=$root/egs/acoustic-tube

"$PYTHON" "$here/speech.py" prepare "$corpus" "$work" "$first"
for condition in clean inverted 10dB 0dB; do
  audio=$work/audio/$condition.ark out=$work/$condition
  given=$(contents "$audio")
  stage "tube_$condition" "$given" "$out"/{tube.ark,closures.txt,voiced.ark,enhanced.ark} -- tube analyze \
    --closures "$out/closures.txt" --voiced "$out/voiced.ark" --enhanced "$out/enhanced.ark" "$audio" "$out/tube.ark"
  [[ $condition != inverted ]] || continue
  for tracker in harvest rapt nccf; do
    stage "${tracker}_$condition" "$given" "$out/$tracker.ark" -- \
      feats pitch --no-normalize --min-f0 50 --tracker "$tracker" "$audio" "$out/$tracker.ark"
  done
done
audio=$work/audio/clean.ark
for form in shared phasors; do
  out=$work/$form
  stage "tube_$form" "$(contents "$audio")" "$out/voiced.ark" -- \
    tube analyze --modulation "$form" --voiced "$out/voiced.ark" "$audio" "$out/tube.ark"
done
seqkit tube plot "$audio" "$work/clean/tube.ark" "$work/fit.png"

table=$("$PYTHON" "$here/speech.py" score "$work" && "$PYTHON" "$here/synthetic.py" "$work/whisper.png")
replace "$work/table.md" "$table"
cat "$work/table.md"
