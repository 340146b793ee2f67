#!/usr/bin/env bash
# A voice from CMU ARCTIC, built piece by piece as an HMM and as an HSMM, and scored after each.
set -eo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: run.sh [OPTIONS] [CORPUS] WORK

CORPUS is one speaker in festvox's layout. Without it, speaker slt is downloaded into WORK; ARCTIC_URL may name a mirror.
WORK gets voice.mdl, scores.tsv, and pictures of natural and generated speech.

  --held-out N     test on the last N recordings [50]
  --lexicon FILE   for another language than English
TEXT
}
# shellcheck source=egs/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"
: "${ARCTIC_URL:=http://festvox.org/cmu_arctic/packed/cmu_us_slt_arctic.tar.bz2}"

open_example "$@"
held=50 lexicon=()
set -- "${options[@]}"
while (($#)); do
  case $1 in
    --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}"; continue ;;
    --held-out) [[ $2 =~ ^[1-9][0-9]*$ ]] || misuse "$1 needs a number, not '$2'"; held=$2 ;;
    --lexicon) lexicon=("$1" "$2") ;;
    *) misuse "there is no option $1" ;;
  esac
  shift 2
done
if [[ -z $corpus ]]; then
  corpus=$work/downloads/slt
  unpack "$ARCTIC_URL" "$corpus"
fi
[[ -e $corpus/etc/txt.done.data ]] || fail "$corpus has no etc/txt.done.data"

step() { # NAME INPUT OUTPUT ARGUMENT...: a stage that depends on the corpus, the labels and one more file
  stage "$1" "$given$(contents "$2")" "$3" -- "${@:4}"
}

all=$work/data/all language=$work/language.mdl parameters=$work/parameters.ark
given=$(contents "$corpus/etc/txt.done.data")
step import "$corpus/etc/txt.done.data" "$all/wav.scp" data import "$corpus" "$all"
given+=$(audio_signature "$all") count=$(wc -l <"$all/text")
((count > held)) || fail "the corpus has $((count)) recordings, so $held cannot be held out"
tail -n "$held" "$all/text" | store "$work/data/test.list"
step split_train "$all/text" "$work/data/train/text" data subset --first $((count - held)) "$all" "$work/data/train"
step split_test "$work/data/test.list" "$work/data/test/text" \
  data subset --utt-list "$work/data/test.list" "$all" "$work/data/test"
step analyze "$all/wav.scp" "$parameters" vocoder analyze --sample-frequency 16000 "$all" "$parameters"

given+=$(contents "$work/data/test.list" "${lexicon[@]:1}")
step labels_train "$all/text" "$work/train.ark" voice labels "${lexicon[@]}" \
  --write-language "$language" --write-aligner "$work/aligner.mdl" "$work/data/train" "$work/train.ark"
given+=$(contents "$work/train.ark" "$language")
step labels_test "$work/aligner.mdl" "$work/test.ark" \
  voice labels --language "$language" --aligner "$work/aligner.mdl" "$work/data/test" "$work/test.ark"

train() { # NAME VERB [OPTION...]: from the model `last` to a new one
  local made=$work/$kind/$1.mdl
  step "${kind}_$1" "$last" "$made" voice "${@:2}" "$last" "$work/train.ark" "$parameters" "$made"
  last=$made
}

figure() { sed -n "s/.*\"$1\": \([^,}]*\).*/\1/p" <<<"$figures" | awk '{printf "\t%.2f", $1}'; } # NAME

# Phones keep their natural lengths, so that frames can be compared one to one. Durations are scored on their own.
evaluate() { # NAME GLOBAL_VARIANCE
  local figures generated=$work/$kind/generated.ark
  figures=$(
    seqkit voice generate --keep-times --json --global-variance "$2" --postfilter 0 "$last" "$work/test.ark" "$generated" &&
      seqkit score mcd --no-dtw --json "$parameters" "$generated" &&
      seqkit score pitch --no-dtw --json "$parameters" "$generated"
  ) 2>"$work/scores.log" || fail "cannot score $last; see $work/scores.log"
  table+=$'\n'$kind$'\t'$1$(figure mcd; figure rmse_hz; figure voicing_error; figure duration_rmse_ms)
}

table=$'model\tstage\tmcd_db\tf0_rmse_hz\tvoicing_error_percent\tduration_rmse_ms'
for kind in hmm hsmm; do # the schedule is that of `seqkit voice train`
  last=$language
  train start init "--$kind"
  train monophones reestimate --num-iters 3
  evaluate monophones 0
  train first_trees cluster --trees 1 --mdl-factor 1
  train trees reestimate --num-iters 3
  evaluate trees 0
  train forests cluster
  evaluate forests 0
  evaluate forests+gv 1
  train mge mge
  evaluate forests+mge 0
  evaluate forests+mge+gv 1
done
mirror "$last" "$work/voice.mdl"
replace "$work/scores.tsv" "$table"

key=$(awk '{print $1; exit}' "$work/data/test.list")
seqkit voice say "$work/voice.mdl" "$work/data/test/text" "$work/speech"
for pair in "natural $work/data/test" "generated $work/speech"; do
  seqkit feats pitch --no-normalize "${pair#* }" "$work/pitch.ark"
  seqkit plot --key "$key" --pitch "$work/pitch.ark" "${pair#* }" "$work/${pair%% *}.png"
done
cat "$work/scores.tsv"
