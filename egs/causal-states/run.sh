#!/usr/bin/env bash
# How the number of causal states depends on the length of the histories, and on noise.
set -eo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: run.sh WORK

Draws a million symbols (or SYMBOLS) from each process in this folder, with and without noise.
WORK gets them, the sweeps, drawings of two machines, and table.md.
TEXT
}
# shellcheck source=egs/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"
here=$root/egs/causal-states

open_example "$@"
((${#options[@]} == 0)) || misuse "there is no option ${options[0]}"
[[ -z $corpus ]] || misuse "this example makes its own data; give only WORK"
integer SYMBOLS "${SYMBOLS:=1000000}"

heading() { # TITLE
  table+=$'\n'"| $1 | L = 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8 |"$'\n|---|---|---|---|---|---|---|---|---|\n'
}

row() { # COLUMN PROCESS NOISE KIND [OPTION]: one column of a sweep, as a row of the table
  local data=$work/$2-$3.txt report=$work/$2-$3-$4${5//[^a-z0-9.]/}.sweep text
  stage "$2-$3" "$(contents "$here/$2.txt")" "$data" -- causal sample --length "$SYMBOLS" --noise "$3" "$here/$2.txt" "$data"
  text=$(seqkit causal sweep --max-length 8 --kind "$4" "${@:5}" "$data")
  replace "$report" "$text"
  table+=$(awk -v name="$1" -v start="| $2, noise $3, $4${5:+ \`$5\`} |" '
    NR == 1 {for (i = 1; i <= NF; i++) if ($i == name) column = i; printf "%s", start; next}
    {printf " %s |", $3 ~ /^[0-9]/ ? $column : "failed"}' <"$report")$'\n'
}

table=
heading States
for kind in cssr chain vlmm; do row states even 0 "$kind"; done
for noise in 0 0.02 0.05 0.1; do
  for kind in cssr rcs; do row states flip "$noise" "$kind"; done
done
for kind in cssr rcs; do row states golden-mean 0.01 "$kind"; done
row states golden-mean 0.01 rcs --min-prob=0.05

heading 'Held-out bits a symbol'
for kind in cssr chain vlmm ctw; do row held_out_bits even 0 "$kind"; done
for kind in cssr rcs ctw; do row held_out_bits flip 0.05 "$kind"; done

table+=$'\n| Process | Noise | Causal states |\n|---|---|---|'
for process in even flip golden-mean; do
  for noise in 0 0.01; do
    table+=$'\n'"| $process | $noise | $(seqkit causal learnable --noise "$noise" "$here/$process.txt") |"
  done
done

data=$work/flip-0.05.txt
for kind in cssr rcs; do
  model=$work/flip-$kind.mdl
  stage "train-$kind" "$(contents "$data")" "$model" -- causal train --kind "$kind" --max-length 6 "$data" "$model"
  seqkit causal draw "$model" "$work/flip-$kind.dot"
done

replace "$work/table.md" "${table#$'\n'}"
cat "$work/table.md"
