#!/usr/bin/env bash
# Train and test the ladder of recognisers on a corpus. See docs/recipes.md.
set -euo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: asr.sh [OPTIONS] CORPUS WORK

CORPUS has train/, test/, perhaps dev/, lexicon.txt, and perhaps lm.arpa or lm.arpa.gz.
WORK gets NAME/final.mdl and NAME/test.hyp for each system, and results.tsv.
Run again, it repeats only the stages that did not finish or whose inputs changed.

  --last NAME           stop after mono, tri, lda or sat [sat]
  --decode 'NAME...'    the systems to test [all, but mono only if it is last or the corpus is small]
  --mono-utterances N   train monophones on the N shortest [an hour's]
  --mono-gaussians N    [by the amount of data, as are the next two]
  --leaves N
  --gaussians N
  --lm-weight W         [tuned on dev/, or else 15]
  --word-penalty P      [tuned on dev/, or else 0]
  --beam B              of the decoder
  --jobs N --cmd CMD    spread each stage over N jobs, e.g. --cmd 'seqkit run --slurm --mem 4G'
TEXT
}
# shellcheck source=recipes/stages.sh
source "$(dirname "${BASH_SOURCE[0]}")/stages.sh"

last=sat tested='' paths=() mono=() tied=() weights=() search=() spread=()
while (($#)); do
  case $1 in
    -h | --help) usage; exit ;;
    --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}"; continue ;;
    --*) (($# > 1)) || misuse "$1 needs a value" ;;
    *) paths+=("$1"); shift; continue ;;
  esac
  case $1 in
    --last) last=$2 ;;
    --decode) tested=$2 ;;
    --mono-utterances) mono+=(--shortest "$2") ;;
    --mono-gaussians) mono+=(--gaussians "$2") ;;
    --leaves | --gaussians) tied+=("$1" "$2") ;;
    --lm-weight | --word-penalty) weights+=("$1=$2") ;;
    --beam) search+=("$1" "$2") ;;
    --jobs | --cmd) spread+=("$1" "$2") ;;
    *) misuse "there is no option $1" ;;
  esac
  shift 2
done
((${#paths[@]} == 2)) || misuse "give CORPUS and WORK"
systems='mono tri lda sat'
for name in "$last" $tested; do
  among "$name" "$systems" || misuse "there is no system '$name'; choose from: $systems"
done
for needed in train test lexicon.txt; do
  [[ -e ${paths[0]}/$needed ]] || fail "${paths[0]}/$needed does not exist; \`seqkit data import\` makes a corpus"
done
corpus=$(absolute "${paths[0]}")
open_work "${paths[1]}"
[[ $work != "$corpus" ]] || fail "WORK must not be the corpus itself"
set +u # bash 3.2 takes an empty array for an unset one

pairs=() listed=
for part in train dev test; do
  [[ -d $corpus/$part ]] || continue
  pairs+=("$corpus/$part" "$work/data/$part")
  listed+=$(data_signature "$corpus/$part")
  [[ -e $work/data/$part/feats.scp ]] || forget features
done
stage features "$work/data/train/feats.scp" "$listed" data features "${pairs[@]}"

lexicon=$corpus/lexicon.txt lm=$corpus/lm.arpa
[[ -e $lm ]] || lm=$corpus/lm.arpa.gz
if [[ ! -e $lm ]]; then
  lm=$work/lm.arpa.gz
  stage lm "$lm" "$(contents "$corpus/train/text" "$lexicon")" \
    lm train --order 3 --keys --vocab "$lexicon" "$corpus/train/text" "$lm"
fi

if [[ -z $tested ]]; then
  tested=$systems
  # Monophones are slow to search and of no interest once there are two hours to train on.
  if [[ $last != mono ]] && awk '{frames += $2} END {exit frames < 720000}' "$work/data/train/utt2num_frames"; then
    tested=${systems#mono }
  fi
fi

train() { # NAME VERB [OPTION...]
  local model=$work/$1/final.mdl
  stage "train_$1" "$model" "$(features_signature train text)$(contents "$lexicon" "${previous[@]}")" \
    hmm "${@:2}" "$work/data/train" "$lexicon" "${previous[@]}" "$model"
  previous=("$model")
}

test_system() { # NAME
  local folder=$work/$1 system=("$work/$1/final.mdl" "$lexicon" "$lm") options=("${search[@]}" "${weights[@]}") tuned=()
  if [[ -e $corpus/dev/text && ${#weights[@]} == 0 ]]; then
    stage "dev_$1" "$folder/dev.lat" "$(features_signature dev)$(contents "${system[@]}")" \
      decode "${search[@]}" --lattices "$folder/dev.lat" "${system[@]}" "$work/data/dev" "$folder/dev.hyp"
    stage "tune_$1" "$folder/weights.conf" "$(contents "$folder/dev.lat" "$corpus/dev/text")" \
      lattice best --tune "$corpus/dev/text" --write-config "$folder/weights.conf" "$folder/dev.lat" "$folder/dev.hyp"
    tuned=("$folder/weights.conf") options+=(--config "$folder/weights.conf")
  fi
  stage "decode_$1" "$folder/test.hyp" "$(features_signature test)$(contents "${system[@]}" "${tuned[@]}")" \
    decode "${options[@]}" --lattices "$folder/test.lat" "${system[@]}" "$work/data/test" "$folder/test.hyp"
  if [[ -e $corpus/test/text ]]; then score "$corpus/test" "$folder/test.hyp"; fi
}

previous=()
for name in $systems; do
  case $name in
    mono) train mono train-mono "${mono[@]}" ;;
    tri) train tri train-tied "${tied[@]}" ;;
    *) train "$name" "train-$name" "${tied[@]}" ;;
  esac
  if among "$name" "$tested"; then test_system "$name"; fi
  if [[ $name == "$last" ]]; then break; fi
done
cat "$work/results.tsv"
