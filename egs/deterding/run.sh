#!/usr/bin/env bash
# Support and relevance vector machines on Deterding's eleven vowels.
set -eo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: run.sh [CORPUS] WORK

CORPUS is a folder with UCI's vowel-context.data, or with deterding-train.txt and deterding-test.txt, whose columns
are class, speaker, sex and ten features. Without it, UCI's file is downloaded; DETERDING_URL may name a mirror.
WORK gets the models and table.md.
TEXT
}
# shellcheck source=egs/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"
uci=https://archive.ics.uci.edu/ml/machine-learning-databases/undocumented/connectionist-bench/vowel
: "${DETERDING_URL:=$uci/vowel-context.data}"

open_example "$@"
((${#options[@]} == 0)) || misuse "there is no option ${options[0]}"
if [[ -z $corpus ]]; then
  corpus=$work/downloads
  download "$DETERDING_URL" "$corpus/vowel-context.data"
fi
if [[ ! -e $corpus/deterding-train.txt ]]; then
  [[ -e $corpus/vowel-context.data ]] || fail "$corpus has neither vowel-context.data nor deterding-train.txt"
  for part in 0:train 1:test; do # the first column says which, and the last has the class
    tr -d '\r' <"$corpus/vowel-context.data" | awk -v flag="${part%:*}" 'NF && $1 == flag {$1 = $NF; $NF = ""; print}' |
      store "$work/deterding-${part#*:}.txt"
  done
  corpus=$work
fi

columns=(--label-column 1 --columns 4-13)
table='| Method | Scheme | Cost | Gamma | Held-out error | Test error | Vectors | For each machine |'
table+=$'\n|---|---|---|---|---|---|---|---|'
system() { # METHOD SCHEME [OPTION]
  local name=$1-$2${3//[^a-z0-9]/} error
  local model=$work/$name.mdl
  # Each of the eight folds holds out one training speaker.
  stage "$name" "$(contents "$corpus/deterding-train.txt")" "$model" -- \
    classify train --method "$1" --scheme "$2" "${@:3}" --no-standardise "${columns[@]}" --group-column 2 --folds 8 \
    --cost 0.3,1,3,10,100 --gamma 0.03,0.1,0.2,0.3,0.5,1 "$corpus/deterding-train.txt" "$model"
  error=$(seqkit classify predict "${columns[@]}" "$model" "$corpus/deterding-test.txt")
  table+=$'\n'$(seqkit info "$model" | awk -v start="| $1${3:+ \`$3\`} | $2" -v error="${error%% *}" '
    !($1 in the) && $2 ~ /^[0-9]/ {the[$1] = $2}
    END {printf "%s | %s | %s | %.1f | %.1f | %d | %.1f |", start, the["cost"], the["gamma"], the["held_out_error"],
      error, the["vectors"], the["vectors_per_machine"]}')
}
system svm one-against-all
system svm one-against-one
system rvm one-against-all
system rvm one-against-all --penalty=1
system rvm one-against-one
replace "$work/table.md" "$table"
cat "$work/table.md"
