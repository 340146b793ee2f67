#!/usr/bin/env bash
# The comparison of Wang, Ou and Tan: an n-gram model, a recurrent one and random fields rescore N-best lists.
set -eo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: run.sh [OPTIONS] TEXT LISTS ASR WORK

The models learn from TEXT. LISTS is a folder with SET.nbest.tsv.gz and SET.ref.txt, for dev-clean and dev-other.
ASR is the WORK of recipes/asr.sh, with sat/dev.lat and sat/test.lat.
WORK gets models/, scores/, hyps/ and table.md. Run again, it trains and scores only what is missing.

  --num-iters N   of the random fields that vary the features and classes [2000]
  --n N           hypotheses from each lattice [1000]
TEXT
}
# shellcheck source=egs/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

iterations=2000 depth=1000
set_option() {
  case $1 in
    --num-iters) integer "$@" && iterations=$2 ;;
    --n) integer "$@" && depth=$2 ;;
    *) misuse "there is no option $1" ;;
  esac
}
read_arguments set_option '' "$@"
((${#paths[@]} == 4)) || misuse "give TEXT, LISTS, ASR and WORK"
for needed in "${paths[0]}" "${paths[1]}"/dev-{clean,other}.{nbest.tsv.gz,ref.txt} \
  "${paths[2]}"/{sat/{dev,test}.lat,data/{dev,test}/text}; do
  [[ -f $needed ]] || fail "$needed does not exist"
done
text=$(absolute "$(dirname -- "${paths[0]}")")/${paths[0]##*/} lists=$(absolute "${paths[1]}") asr=$(absolute "${paths[2]}")
open_work "${paths[3]}"
mkdir -p "$work"/{lists,hyps}

sets='dev-clean dev-other dev test'
for set in dev-clean dev-other; do
  mirror "$lists/$set.ref.txt" "$work/lists/$set.ref"
  stage "lists_$set" "$(contents "$lists/$set.nbest.tsv.gz")" "$work/lists/$set.tsv" -- \
    nbest import "$lists/$set.nbest.tsv.gz" "$work/lists/$set.tsv"
done
for set in dev test; do
  mirror "$asr/data/$set/text" "$work/lists/$set.ref"
  stage "lists_$set" "$(contents "$asr/sat/$set.lat")" "$work/lists/$set.tsv" -- \
    lattice nbest --count "$depth" "$asr/sat/$set.lat" "$work/lists/$set.tsv"
done

score_with() { # NAME MODEL...: scores/NAME.SET.tsv gets the columns NAME and NAME_oov of the models' mean
  local set model files=() options=()
  for model in "${@:2}"; do files+=("$work/models/$model.mdl") options+=(--lm "$work/models/$model.mdl"); done
  for set in $sets; do
    stage "score_$1_$set" "$(contents "${files[@]}" "$work/lists/$set.tsv")" "$work/scores/$1.$set.tsv" -- \
      nbest score --name "$1" "${options[@]}" "$work/lists/$set.tsv" "$work/scores/$1.$set.tsv"
  done
}

model() { # NAME VERB [OPTION...]
  stage "train_$1" "$(contents "$text")" "$work/models/$1.mdl" -- lm "${@:2}" "$text" "$work/models/$1.mdl"
  score_with "$1" "$1"
}

model kn4 train --order 4
model rnn train-rnn
score_with mean kn4 rnn
model trf train-trf
fields=({100,200}-{w+c,w+c+ws+cs,w+c+ws+cs+cpw,w+c+ws+cs+wsh+csh} 500-{w+c,w+c+ws+cs})
for field in "${fields[@]}"; do
  model "trf${field//+/-}" train-trf --num-classes "${field%-*}" --features "${field#*-}" --num-iters "$iterations"
done

joined() { # SET NAME...: the lists, with the columns of each NAME
  if (($# == 1)); then
    cat "$work/lists/$1.tsv"
  else
    awk -F '\t' -v OFS='\t' '{print $(NF - 2), $(NF - 1)}' "$work/scores/$2.$1.tsv" | paste <(joined "$1" "${@:3}") -
  fi
}

speakers() { # FOLD IN: the rows of every third speaker if IN is 1, or else those of the others
  awk -v fold="$1" -v wanted="$2" '{split($1, key, "-")} !(key[1] in number) {number[key[1]] = count++}
    NR == 1 || (number[key[1]] % 3 == fold) == wanted'
}

choose() { # REF TUNING LISTS: the best of LISTS under the weights that suit TUNING
  seqkit nbest tune "$2" "$work/lists/$1.ref" 2>>"$work/tuning.log" |
    seqkit nbest best --weights - "$3" 2>>"$work/tuning.log" || fail "tuning failed; see $work/tuning.log"
}

change() { # SET HYPOTHESES: the WER, and its change from the first pass with a 95 % interval over utterances
  seqkit score compare "$work/lists/$1.ref" "$work/hyps/first.$1.hyp" "$2" |
    awk '$1 == "%WER" {wer = $2} $1 == "Difference" {printf "%s (%+.2f to %+.2f)", wer, $6, $7}'
}

row() { # TITLE [NAME...]: each NAME's columns get weights of their own
  local set fold name=${*:2} at=$work/joined
  local hyp=$work/hyps/${name:+${name// /+}}
  [[ -n $name ]] || hyp+=tuned
  say "tuning ${hyp##*/}"
  for set in $sets; do joined "$set" "${@:2}" >"$at.$set"; done
  choose dev-other "$at.dev-other" "$at.dev-clean" >"$hyp.dev-clean.hyp"
  choose dev-clean "$at.dev-clean" "$at.dev-other" >"$hyp.dev-other.hyp"
  for fold in 0 1 2; do
    choose dev-other <(speakers $fold 0 <"$at.dev-other") <(speakers $fold 1 <"$at.dev-other")
  done >"$hyp.folds.hyp"
  choose dev "$at.dev" "$at.test" >"$hyp.test.hyp"
  rm "$at".*
  table+=$'\n'"| $1 | $(change dev-clean "$hyp.dev-clean.hyp") | $(change dev-other "$hyp.dev-other.hyp")"
  table+=" | $(change dev-other "$hyp.folds.hyp") | $(change test "$hyp.test.hyp") |"
}

single() { # TITLE NAME: a row in both tables
  row "$@"
  costs+=$'\n'$(awk -v title="$1" -v name="$2" '{cpu[$1] = $3} END {printf "| %s | %.1f | %.1f | %.1f |", title,
    cpu["train_" name], cpu["score_" name "_dev-other"], cpu["score_" name "_test"]}' "$work/results.tsv")
}

table=$'| Models | dev-clean | dev-other | dev-other, in folds | Our test lists |\n|---|---|---|---|---|\n| First pass |'
costs=$'| CPU seconds | Training | Scoring dev-other | Scoring our test lists |\n|---|---|---|---|'
: >"$work/tuning.log"
for set in dev-clean dev-other dev-other test; do
  seqkit nbest best "$work/lists/$set.tsv" "$work/hyps/first.$set.hyp"
  table+=$(seqkit score wer "$work/lists/$set.ref" "$work/hyps/first.$set.hyp" | awk '$1 == "%WER" {print " " $2 " |"}')
done
row 'Tuned, with no new model'
single KN4 kn4
single RNN rnn
single 'TRF, the defaults' trf
for field in "${fields[@]}"; do single "TRF, ${field/-/ classes, }" "trf${field//+/-}"; done
row 'KN4 + RNN' kn4 rnn
row 'KN4 and RNN, mean word by word' mean
row 'KN4 + TRF' kn4 trf
row 'RNN + TRF' rnn trf
row 'KN4 + RNN + TRF' kn4 rnn trf
replace "$work/table.md" "$table"$'\n\n'"$costs"
cat "$work/table.md"
