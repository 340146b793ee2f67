#!/usr/bin/env bash
# MFCCs against their PCA and kernel PCA, after Lima et al., on AN4.
set -eo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: run.sh CORPUS WORK

CORPUS has train/, test/, lexicon.txt, and lm.arpa or lm.arpa.gz.
WORK gets a folder for each system, held-out.tsv and table.md. Run again, it goes on where it stopped.
TEXT
}
# shellcheck source=egs/comparison.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../comparison.sh"

open_comparison "$@"
[[ -d $corpus/test ]] || fail "$corpus/test does not exist"
folds='1 2 3'

for part in train test; do
  stage "features_$part" "$(audio_signature "$corpus/$part")" "$work/data/$part"/feats.{scp,ark} -- \
    data features "$corpus/$part" "$work/data/$part"
  mirror "$corpus/$part/text" "$work/data/$part/text"
done

start() { # NAME DATA: the triphones whose alignment all the others start from
  train "$1-mono" "$2" '' train-mono
  train "$1-start" "$2" "$1-mono" train-tied
}
system() { # NAME START DATA [OPTION...]: without options, plain MFCCs and their deltas
  if (($# == 3)); then train "$1" "$3" "$2-start" train-tied; else train "$1" "$3" "$2-start" train-lda --splice 0 "${@:4}"; fi
}

# Settings are chosen on training speakers: each fold holds out a random quarter of them.
quarter=$((($(wc -l <"$work/data/train/spk2utt") + 3) / 4))
for fold in $folds; do
  stage "split_$fold" "$(features_signature train text)" "$work/data/fold$fold"/{train,dev}/feats.{scp,ark} -- \
    data split --hold-out "$quarter" --seed "$fold" "$work/data/train" "$work/data/fold$fold"
  start "fold$fold" "fold$fold/train"
done
start all train

tried=$'system\toptions\theld_out_wer'
table=$'| System | Chosen options | Held-out | test |\n|---|---|---|---|'

# shellcheck disable=SC2086 # a setting is several words
compare() { # TITLE NAME SETTING...: test the setting that does best on the held-out speakers
  local setting name fold wer results=''
  for setting in "${@:3}"; do
    name=$2$(tr -cs 'a-z0-9.' - <<<"$setting") wer=
    for fold in $folds; do
      system "${name}fold$fold" "fold$fold" "fold$fold/train" $setting
      recognise "${name}fold$fold" "fold$fold/dev" dev
      score "$work/data/fold$fold/dev" "$work/${name}fold$fold/dev.hyp"
      wer+=$(head -n 1 "$work/${name}fold$fold/dev.wer")$'\n'
    done
    wer=$(awk '{errors += $4; words += $6} END {printf "%.2f", 100 * errors / words}' <<<"$wer")
    results+="$wer $setting"$'\n' tried+=$'\n'$1$'\t'$setting$'\t'$wer
    replace "$work/held-out.tsv" "$tried"
  done
  read -r wer setting < <(printf %s "$results" | sort -s -n -k 1,1)
  system "$2" all train $setting
  recognise "$2" test test
  score "$corpus/test" "$work/$2/test.hyp"
  table+=$'\n'"| $1 | ${setting:+\`$setting\`} | $wer | $(with_interval "$corpus/test" "$work/$2/test.hyp") |"
  replace "$work/table.md" "$table"
}

compare MFCC mfcc ''
compare PCA pca '--projection pca --dim '{32,39}' --'{no-,}mllt
compare 'Kernel PCA, polynomial' poly '--projection kpca --kernel poly --gamma '{0.003,0.025}' --dim '{32,39,48}
compare 'Kernel PCA, RBF' rbf '--projection kpca --kernel rbf --gamma '{0.001,0.005}' --dim '{32,39,48}

cat "$work/table.md"
