#!/usr/bin/env bash
# Linear and kernel density models, with and without hidden states, on a chaotic laser and an ECG.
set -eo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: run.sh [CORPUS] WORK

CORPUS is a folder with santafe-laser.txt and ecg-mitdb100-mlii.txt, a number on each line. Without it they are
downloaded; LASER_URL and ECG_URL may name mirrors. PYTHON may name the Python that has seqkit.
WORK gets the models, table.md and samples.png.
TEXT
}
# shellcheck source=egs/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"
github=https://raw.githubusercontent.com
: "${LASER_URL:=$github/reservoirpy/reservoirpy/1fc11351bfba/reservoirpy/datasets/santafe_laser.npy}"
: "${ECG_URL:=$github/MIT-LCP/wfdb-python/6850ad1aa0c1/sample-data/100.dat}"
here=$root/egs/time-series

open_example "$@"
((${#options[@]} == 0)) || misuse "there is no option ${options[0]}"
beside=$(dirname -- "$(type -P "${SEQKIT:-seqkit}" || true)")/python
if [[ -z $PYTHON && $beside != ./python && -x $beside ]]; then PYTHON=$beside; fi
"${PYTHON:=python3}" -c 'import seqkit' 2>/dev/null || fail "$PYTHON does not have seqkit; set PYTHON to one that does"

laser=$corpus/santafe-laser.txt ecg=$corpus/ecg-mitdb100-mlii.txt
if [[ -z $corpus ]]; then
  laser=$work/downloads/santafe_laser.npy ecg=$work/downloads/100.dat
  download "$LASER_URL" "$laser"
  download "$ECG_URL" "$ecg"
fi
[[ -e $laser && -e $ecg ]] || fail "$corpus needs santafe-laser.txt and ecg-mitdb100-mlii.txt"
"$PYTHON" "$here/split.py" "$laser" "$work/laser"
"$PYTHON" "$here/split.py" "$ecg" "$work/ecg"

cell() { # DATA ORDER KIND [STATES]: train, and add the held-out score to the table
  local name=$1-$2-$3${4:+-$4} train=$work/$1-train.txt score
  stage "$name" "$(contents "$train")" "$work/$name.mdl" -- \
    series train --kind "$3" --order "$2" ${4:+"--states=$4"} "$train" "$work/$name.mdl"
  score=$(seqkit series score "$work/$name.mdl" "$work/$1-test.txt")
  table+=$(printf ' %.3f |' "${score##* }")
}

table='| Data | Order | AR | KDE-MM | AR-HMM, 4 states | KDE-HMM, 4 | AR-HMM, 8 | KDE-HMM, 8 |'
table+=$'\n|---|---|---|---|---|---|---|---|'
for row in laser:1 laser:2 laser:3 ecg:1 ecg:2; do
  data=${row%:*} order=${row#*:}
  table+=$'\n'"| $data | $order |"
  for kind in ar kde-mm; do cell "$data" "$order" "$kind"; done
  for states in 4 8; do
    for kind in ar-hmm kde-hmm; do cell "$data" "$order" "$kind" "$states"; done
  done
done

for data in laser ecg; do
  for kind in ar ar-hmm-8 kde-mm kde-hmm-8; do
    seqkit series sample --length 1200 "$work/$data-2-$kind.mdl" "$work/$data-$kind.txt"
  done
done
"$PYTHON" "$here/plot.py" "$work"
replace "$work/table.md" "$table"
cat "$work/table.md"
