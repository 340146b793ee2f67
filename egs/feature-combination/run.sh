#!/usr/bin/env bash
# MFCCs and STRAIGHT cepstra, alone and combined: the table in Renals's lecture on feature combination, on LibriSpeech.
set -eo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: run.sh CORPUS WORK

CORPUS has train/, dev/, lexicon.txt, lm.arpa or lm.arpa.gz, and perhaps test/.
WORK gets a folder for each system, and table.md. Run again, it goes on where it stopped.
TEXT
}
# shellcheck source=egs/comparison.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../comparison.sh"

open_comparison "$@"
[[ -d $corpus/dev ]] || fail "$corpus/dev does not exist; it is needed to tune each system's weights"
parts=dev table=$'| System | dev |\n|---|---|'
if [[ -d $corpus/test ]]; then parts='dev test' table=$'| System | dev | test |\n|---|---|---|'; fi

# Both streams are computed once, side by side. Each system reads its own columns.
mfcc=(--columns 0-12) straight=(--columns 13-25) both=(--columns 0-25)
for part in train $parts; do
  audio=$(audio_signature "$corpus/$part") like=(--kind mfcc+straight)
  stage "plain_$part" "$audio" "$work/data/plain/$part"/feats.{scp,ark} -- \
    data features "${like[@]}" "$corpus/$part" "$work/data/plain/$part"
  if [[ $part != train ]]; then like=(--like "$work/data/warped/train") audio+=$(features_signature warped/train); fi
  stage "warped_$part" "$audio" "$work/data/warped/$part"/feats.{scp,ark} -- \
    transform vtln "${like[@]}" "$corpus/$part" "$work/data/warped/$part"
  for kind in plain warped; do mirror "$corpus/$part/text" "$work/data/$kind/$part/text"; done
done

row() { # TITLE NAME [DECODING OPTION...]: tune the weights on dev/, and keep them for test/
  local at=$work/$2 line="| $1 |" part search=(--beam 11 "${@:3}")
  recognise "$2" "$data/dev" untuned "${search[@]}" --lattices "$at/dev.lat"
  stage "tune_$2" "$(contents "$at/dev.lat" "$corpus/dev/text")" "$at/weights.conf" "$at/dev.hyp" -- \
    lattice best --tune "$corpus/dev/text" --write-config "$at/weights.conf" "$at/dev.lat" "$at/dev.hyp"
  for part in $parts; do
    # shellcheck disable=SC2046 # the file holds one option a line
    if [[ $part == test ]]; then recognise "$2" "$data/test" test "${search[@]}" $(grep '^--' "$at/weights.conf"); fi
    score "$corpus/$part" "$at/$part.hyp"
    line+=" $(with_interval "$corpus/$part" "$at/$part.hyp") |"
  done
  table+=$'\n'$line
  replace "$work/table.md" "$table"
}

# All the systems on one kind of data start from one alignment, and have the same size.
for data in plain warped; do
  train "$data-mono" "$data/train" '' train-mono "${mfcc[@]}" --norm-vars
  train "$data-start" "$data/train" "$data-mono" train-tied
done

data=plain
train mfcc-raw plain/train plain-start train-tied "${mfcc[@]}" --no-norm-means
row 'MFCC, no CMN/CVN' mfcc-raw
train straight-raw plain/train plain-start train-tied "${straight[@]}" --no-norm-means
row 'STRAIGHT, no CMN/CVN' straight-raw
train mfcc-cmvn plain/train plain-start train-tied "${mfcc[@]}"
row 'MFCC, CMN/CVN' mfcc-cmvn

data=warped
train mfcc warped/train warped-start train-tied "${mfcc[@]}"
row 'MFCC, CMN/CVN, VTLN' mfcc
train straight warped/train warped-start train-tied "${straight[@]}"
row 'STRAIGHT, CMN/CVN, VTLN' straight

# Twice the dimensions, and nearly the same evidence in each half: log-likelihoods double, and beams must follow.
train pasted warped/train warped-start train-tied "${both[@]}" --beam 20 --retry-beam 80
row 'Pasted, CMN/CVN, VTLN' pasted --lm-weight 28

train streams warped/train mfcc train-tied --keep-tree "${straight[@]}"
row 'Two streams, CMN/CVN, VTLN' streams --stream "$work/mfcc/final.mdl"

hlda=(train-lda --projection hlda --splice 0 --dim 39)
train pasted-hlda warped/train warped-start "${hlda[@]}" "${both[@]}"
row 'Pasted, CMN/CVN, VTLN, HLDA' pasted-hlda
# HLDA also decorrelates. This control shows what it gains without a second stream.
train mfcc-hlda warped/train warped-start "${hlda[@]}" "${mfcc[@]}"
row 'MFCC, CMN/CVN, VTLN, HLDA' mfcc-hlda

cat "$work/table.md"
