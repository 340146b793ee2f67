#!/usr/bin/env bash
# The SVM/HMM hybrid of Ganapathiraju, Hamaker and Picone, on AN4: phone classifiers rescore the triphones' N-best lists.
set -eo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: run.sh CORPUS WORK

CORPUS has train/, test/, lexicon.txt, and lm.arpa or lm.arpa.gz.
WORK gets a folder for each fold, one for all the training data, and table.md. Run again, it goes on where it stopped.
TEXT
}
# shellcheck source=egs/comparison.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../comparison.sh"

open_comparison "$@"
[[ -d $corpus/test ]] || fail "$corpus/test does not exist"
folds='1 2 3 4' depth=20

for part in train test; do
  stage "features_$part" "$(audio_signature "$corpus/$part")" "$work/data/$part"/feats.{scp,ark} -- \
    data features "$corpus/$part" "$work/data/$part"
  mirror "$corpus/$part/text" "$work/data/$part/text"
done
stage split "$(features_signature train text)" "$work"/data/held/{1,2,3,4}/feats.scp -- \
  data split --parts 4 "$work/data/train" "$work/data/held"

list() { # NAME DATA RESULT: writes NAME/RESULT.hyp and NAME/RESULT.tsv
  local at=$work/$1/$3
  recognise "$1" "$2" "$3" --beam 11 --lattices "$at.lat"
  stage "$3_lists_$1" "$(contents "$at.lat")" "$at.tsv" -- lattice nbest --count "$depth" "$at.lat" "$at.tsv"
}

classifier() { # NAME CLASSIFIER [OPTION...]
  local at=$work/$1
  stage "$2_$1" "$(contents "$at"/examples/*)" "$at/$2.mdl" -- classify train --sample 1000 --folds 3 "${@:3}" \
    --labels "$at/examples/labels" --groups "$work/data/train/utt2spk" "$at/examples/vectors.ark" "$at/$2.mdl"
}

build() { # NAME TRAIN TEST: triphones and classifiers from TRAIN, and every kind of scored list of TEST
  local at=$work/$1 row name lists segmentation model
  local system=("$at/final.mdl" "$lexicon") negatives=(--negatives "$at"/examples/{negatives.ark,negative-labels})
  train "$1-mono" "$2" '' train-mono
  train "$1" "$2" "$1-mono" train-tied
  list "$1" "$2" seen
  list "$1" "$3" test
  stage "examples_$1" "$(contents "${system[@]}" "$at/seen.tsv")" "$at"/examples/{vectors,negatives}.ark -- \
    nbest examples --negatives "$at/seen.tsv" "${system[@]}" "$work/data/$2" "$at/examples"
  classifier "$1" svm
  classifier "$1" svm-negatives "${negatives[@]}"
  classifier "$1" rvm-negatives "${negatives[@]}" --method rvm --landmarks 500

  # The reference has no scores from the decoder, so these lists do without them all.
  awk -F '\t' -v OFS='\t' 'NR == FNR {key = $0; sub(/[ \t].*/, "", key); sub(/^[^ \t]+[ \t]*/, ""); said[key] = $0; next}
    function finish() {if (last != "" && !found) print last, rank + 1, said[last]}
    FNR > 1 && $1 != last {finish(); last = $1; found = 0}
    {print $1, $2, $NF; rank = $2; found = found || $NF == said[$1]}
    END {finish()}' "$work/data/$3/text" "$at/test.tsv" | store "$at/added.words"
  stage "added_$1" "$(contents "$at/added.words" "$lm")" "$at/added.tsv" -- \
    nbest score --lm "$lm" "$at/added.words" "$at/added.tsv"
  # The segments of the longer lists serve for the shorter ones too.
  for segmentation in own reference; do
    stage "segments_${segmentation}_$1" "$(contents "${system[@]}" "$at/added.tsv")" "$at/$segmentation/paths.tsv" -- \
      nbest segments --segmentation $segmentation "${system[@]}" "$work/data/$3" "$at/added.tsv" "$at/$segmentation"
  done
  for row in test,own,{svm,svm-negatives,rvm-negatives} test,reference,svm added,{own,reference},svm; do
    IFS=, read -r lists segmentation model <<<"$row"
    name=${row//,/-}
    stage "${name}_$1" "$(contents "$at/$model.mdl" "$at/$lists.tsv" "$at/$segmentation/paths.tsv")" "$at/$name.tsv" -- \
      nbest score --classifier "$at/$model.mdl" --segments "$at/$segmentation" "$at/$lists.tsv" "$at/$name.tsv"
  done
}

for fold in $folds; do
  others=()
  for other in ${folds/$fold/}; do others+=("$work/data/held/$other"); done
  stage "combine_$fold" "$(features_signature train text)" "$work/data/rest/$fold/feats.scp" -- \
    data combine "${others[@]}" "$work/data/rest/$fold"
  build "fold$fold" "rest/$fold" "held/$fold"
done
build all train test

choose() { # NAME LISTS COLUMNS FOLDS: the best of NAME's lists, under weights that are tuned on the lists of FOLDS
  local fold
  for fold in $4; do cat "$work/fold$fold/$2.tsv"; done |
    seqkit nbest tune --columns "$3" - "$work/data/train" 2>>"$work/tuning.log" |
    seqkit nbest best --weights - "$work/$1/$2.tsv" 2>>"$work/tuning.log" || fail "tuning failed; see $work/tuning.log"
}

against() { # PART BASELINE HYPOTHESES: the WER, and the change with its 95 % interval over speakers
  seqkit score compare --by-speaker "$work/data/$1" "$work/$2.$1.hyp" "$work/$3.$1.hyp" |
    awk '$1 == "%WER" {wer = $2} $1 == "Difference" {printf "%s | %+.2f (%+.2f to %+.2f)", wer, $2, $6, $7}'
}

table=$'| System | Cross-validation | Change | Test | Change |\n|---|---|---|---|---|'
row() { # TITLE NAME LISTS COLUMNS
  local fold
  say "tuning $2"
  for fold in $folds; do choose "fold$fold" "$3" "$4" "${folds/$fold/}"; done >"$work/$2.train.hyp"
  choose all "$3" "$4" "$folds" >"$work/$2.test.hyp"
  table+=$'\n'"| $1 | $(against train baseline "$2") | $(against test baseline "$2") |"
}

: >"$work/tuning.log"
for fold in $folds; do cat "$work/fold$fold/test.hyp"; done | store "$work/baseline.train.hyp"
mirror "$work/all/test.hyp" "$work/baseline.test.hyp"
table+=$'\n'$(printf '| Baseline triphones | %s | %s |' "$(against train baseline baseline | sed 's/|.*/|/')" \
  "$(against test baseline baseline | sed 's/|.*/|/')")
decoder=acoustic,lm,lexical,classifier_segments,classifier_aligned realigned=lm,classifier_segments,classifier_aligned
row 'Tuned, with no classifier' control test-own-svm $decoder
row 'Hybrid, SVM' svm test-own-svm $decoder,classifier
row 'Hybrid, SVM with negatives' svm-negatives test-own-svm-negatives $decoder,classifier
row 'Hybrid, RVM with negatives' rvm-negatives test-own-rvm-negatives $decoder,classifier
row 'Oracle: SVM, reference segmentation' segmented test-reference-svm $decoder,classifier
row 'Oracle: no classifier, reference added' added-control added-own-svm $realigned
row 'Oracle: SVM, reference added' added added-own-svm $realigned,classifier
row 'Oracle: SVM, both' both added-reference-svm $realigned,classifier

table+=$'\n\n| Classifier | Vectors | For each machine |\n|---|---|---|'
for model in svm svm-negatives rvm-negatives; do
  table+=$'\n'$(seqkit info "$work/all/$model.mdl" | awk -v name=$model '$2 ~ /^[0-9]/ {the[$1] = $2}
    END {printf "| %s | %d | %.0f |", name, the["vectors"], the["vectors_per_machine"]}')
done
replace "$work/table.md" "$table"
cat "$work/table.md"
