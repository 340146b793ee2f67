#!/usr/bin/env bash
# Rescore N-best lists: add columns, tune their weights on held-out lists, and choose.
set -eo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: rescore.sh [OPTIONS] DEV DEV_REF TEST [TEST_REF] WORK

DEV and TEST are lists in any form that `seqkit nbest import` reads, or lattices (named X.lat or X.slf).
A REF is a file of transcripts or a data directory. The weights are tuned on DEV alone.
WORK gets weights.txt, results.tsv, and for dev and test NAME.scored.tsv, NAME.first.hyp and NAME.hyp.
Run again, it repeats only the stages that did not finish or whose inputs changed.

  --lm LM        add this model's column; may be given several times
  --n N          hypotheses from each lattice [100]
  --words FILE   Kaldi's words.txt
  --mbr          choose by minimum Bayes risk
TEXT
}
# shellcheck source=recipes/stages.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/stages.sh"

whole() { case $1 in /*) printf '%s' "$1" ;; *) printf '%s' "$PWD/$1" ;; esac; } # a path that no command mistakes

depth=100 symbols='' models=() choice=()
option() {
  case $1 in
    --lm) models+=("$(whole "$2")") ;;
    --n) integer "$@"; depth=$2 ;;
    --words) symbols=$(whole "$2") ;;
    --mbr) choice=(--mbr) ;;
    *) misuse "there is no option $1" ;;
  esac
}
read_arguments option --mbr "$@"
count=${#paths[@]}
((count == 4 || count == 5)) || misuse "give DEV, DEV_REF, TEST, perhaps TEST_REF, and WORK"
folder=${paths[count - 1]}
[[ ! -f $folder && ! -f $folder/text ]] || misuse "'$folder' looks like TEST_REF; give WORK after it"
for needed in "${paths[@]:0:count-1}" "${models[@]}" ${symbols:+"$symbols"}; do
  [[ -f $needed || -d $needed ]] || fail "$needed does not exist, or is a stream; save it as a file"
  [[ ! $(dirname -- "$needed") -ef $folder ]] || fail "$needed lies in WORK, where it might be replaced; choose another"
done
open_work "$folder"

sources() { # LISTS: a signature of the folder's files, or of the file and of those that Kaldi would put beside it
  local near=${1%/*}
  if [[ -d $1 ]]; then
    find "$1/" -type f -exec cksum {} + | sort
  else
    contents "$1"
    case ${1##*/} in *words* | *text*) contents "$near"/*cost* "$near"/*wt* "$near/words.txt" ;; esac
  fi
  contents ${symbols:+"$symbols"}
}

prepare() { # NAME LISTS [REF]: leaves NAME.scored.tsv, and the transcripts as data/NAME/text
  local name=$1 lists reference=${3:+$(whole "$3")} last=$work/$1.nbest.tsv next model number=0 reader=(nbest import)
  lists=$(whole "$2")
  mkdir -p -- "$work/data/$name"
  [[ ! -d $reference ]] || reference=$reference/text
  [[ -z $reference || -s $reference ]] || fail "$reference is missing or empty"
  mirror "$reference" "$work/data/$name/text"
  case ${lists%.gz} in *.lat | *.slf) reader=(lattice nbest --count "$depth") ;; esac
  stage "import_$name" "$(sources "$lists")" "$last" -- "${reader[@]}" ${symbols:+--words "$symbols"} "$lists" "$last"
  for model in "${models[@]}"; do
    number=$((number + 1)) && next=$work/data/$name/lm$number.tsv
    stage "lm${number}_$name" "$(contents "$model" "$last")" "$next" -- nbest score --lm "$model" "$last" "$next"
    last=$next
  done
  mirror "$last" "$work/$name.scored.tsv"
}

choose() { # STAGE NAME HYP OPTION...
  local lists=$work/$2.scored.tsv
  stage "$1_$2" "$(contents "$lists" "$weights")" "$3" -- nbest best "${@:4}" "$lists" "$3"
  score "$work/data/$2" "$3"
}

weights=$work/weights.txt
prepare dev "${paths[0]}" "${paths[1]}"
stage tune "$(contents "$work/dev.scored.tsv" "$work/data/dev/text")" "$weights" -- \
  nbest tune "$work/dev.scored.tsv" "$work/data/dev/text" "$weights"
prepare test "${paths[@]:2:count-3}"
for name in dev test; do
  choose first "$name" "$work/$name.first.hyp"
  choose best "$name" "$work/$name.hyp" --weights "$weights" "${choice[@]}"
done
if ((count == 5)); then
  seqkit score compare "$work/data/test/text" "$work/test.first.hyp" "$work/test.hyp"
fi
