# shellcheck shell=bash
# What the examples that compare several systems share. A system is WORK/NAME/final.mdl; DATA lies under WORK/data.

# shellcheck source=egs/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"

open_comparison() { # CORPUS WORK: sets `corpus`, `work`, `lexicon` and `lm`
  (($# == 2)) || [[ $1 == -h || $1 == --help ]] || misuse "give CORPUS and WORK"
  open_example "$@"
  lexicon=$corpus/lexicon.txt lm=$corpus/lm.arpa
  [[ -e $lm ]] || lm=$corpus/lm.arpa.gz
  [[ -d $corpus/train && -e $lexicon && -e $lm ]] || fail "$corpus needs train/, lexicon.txt, and lm.arpa or lm.arpa.gz"
}

train() { # NAME DATA PREVIOUS VERB [OPTION...]; PREVIOUS is '' for monophones
  local model=$work/$1/final.mdl previous=(${3:+"$work/$3/final.mdl"})
  stage "train_$1" "$(features_signature "$2" text)$(contents "$lexicon" "${previous[@]}")" "$model" -- \
    hmm "${@:4}" "$work/data/$2" "$lexicon" "${previous[@]}" "$model"
}

recognise() { # NAME DATA RESULT [OPTION...]: writes NAME/RESULT.hyp
  local system=("$work/$1/final.mdl" "$lexicon" "$lm") hyp=$work/$1/$3.hyp
  local reads=("${system[@]}") writes=("$hyp") option='' value
  for value in "${@:4}"; do
    case $option in --stream) reads+=("$value") ;; --lattices) writes+=("$value") ;; esac
    option=$value
  done
  stage "$3_$1" "$(features_signature "$2")$(contents "${reads[@]}")" "${writes[@]}" -- \
    decode "${@:4}" "${system[@]}" "$work/data/$2" "$hyp"
}

with_interval() { # REFERENCE HYPOTHESES: the WER and its 95 % interval
  seqkit score wer --bootstrap "$1" "$2" |
    awk '$1 == "%WER" && !wer {wer = $2} $2 == "interval" {printf "%s (%.1f to %.1f)", wer, $4, $5}'
}
