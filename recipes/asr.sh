#!/usr/bin/env bash
# Train and test the ladder of recognisers on a corpus.
set -eo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: asr.sh [OPTIONS] CORPUS WORK

CORPUS has train/, test/, perhaps dev/, lexicon.txt, and perhaps lm.arpa or lm.arpa.gz.
WORK gets NAME/final.mdl and NAME/test.hyp for each system, and results.tsv.
Run again, it repeats only the stages that did not finish or whose inputs changed.

  --features KIND       as for `seqkit data features --kind`, such as plp or mfcc+pitch [mfcc]
  --last NAME           stop after mono, tri, lda, sat, mmi, mpe, tandem, hybrid or best [sat]
                        from tandem on it needs PyTorch: pip install 'seqkit[neural]'
  --decode 'NAME...'    the systems to test [all, but mono only if it is last or the corpus is small]
  --mono-utterances N   train monophones on the N shortest; 0 for all [an hour's]
  --mono-gaussians N    [by the amount of data, as are the next two]
  --leaves N
  --gaussians N
  --epochs N            of the networks [by the amount of data]
  --tandem-form FORM    of the network behind the tandem features: plain or lcrc [plain]
  --lm-weight W         [15, or 24 for tandem systems, but tuned on dev/ if neither this nor the next is given]
  --word-penalty P      [0, likewise]
  --beam B              of the decoder [13]
  --jobs N --cmd CMD    spread each stage over N jobs, e.g. --cmd 'seqkit run --slurm --mem 4G'
TEXT
}
# shellcheck source=recipes/stages.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/stages.sh"

last=sat kind=mfcc tested='' mono=() tied=() nets=() form=plain weights=() search=()
option() {
  case $1 in
    --features) kind=$2 ;;
    --last) last=$2 ;;
    --decode) tested=${2//,/ } ;;
    --mono-utterances) integer "$@"; mono+=(--shortest "$2") ;;
    --mono-gaussians) integer "$@"; mono+=(--gaussians "$2") ;;
    --leaves | --gaussians) integer "$@"; tied+=("$@") ;;
    --epochs) integer "$@"; nets+=("$@") ;;
    --tandem-form) form=$2 ;;
    --lm-weight | --word-penalty) decimal "$@"; weights+=("$1=$2") ;;
    --beam) positive "$@"; search+=("$@") ;;
    --jobs) integer "$@"; spread+=("$@") ;;
    --cmd) spread+=("$@") ;;
    *) misuse "there is no option $1" ;;
  esac
}
read_arguments option '' "$@"
((${#paths[@]} == 2)) || misuse "give CORPUS and WORK"
among "$form" 'plain lcrc' || misuse "there is no form '$form'; choose plain or lcrc"
systems='mono tri lda sat mmi mpe net tandem_lda tandem_sat tandem hybrid best'
among "$last" "$systems" || misuse "there is no system '$last'; choose from: $systems"
systems=" $systems " && systems=${systems%% "$last" *}" $last" && systems=${systems# }
for name in $tested; do
  among "$name" "$systems" || misuse "--decode names '$name', but the systems of this run are: $systems"
done
for needed in train test lexicon.txt; do
  [[ -e ${paths[0]}/$needed ]] || fail "${paths[0]}/$needed does not exist; \`seqkit data import\` makes a corpus"
done
if [[ ${paths[0]} -ef ${paths[1]} || ${paths[0]}/train -ef ${paths[1]}/data/train ]]; then
  fail "the recipe would write into the corpus, as WORK or as WORK/data; choose another WORK"
fi
corpus=$(absolute "${paths[0]}")
open_work "${paths[1]}"

parts=() pairs=() made=() audio=
for part in train dev test; do
  [[ -d $corpus/$part ]] || continue
  parts+=("$part") pairs+=("$corpus/$part" "$work/data/$part") made+=("$work/data/$part"/feats.{scp,ark})
  audio+=$(audio_signature "$corpus/$part")
done
stage features "$audio" "${made[@]}" -- data features --kind "$kind" "${pairs[@]}"
for part in "${parts[@]}"; do mirror "$corpus/$part/text" "$work/data/$part/text"; done

# The best system is chosen on speech that none was trained on. Without dev/, some of train/ has to serve.
training=train dev=dev transcripts=$corpus/train/text references=$corpus/dev/text
if [[ $last == best && ! -s $references ]]; then
  training=split/train dev=split/dev transcripts=$work/data/split/train/text references=$work/data/split/dev/text
  read -r -a held < <(held_out "$work/data/train")
  stage split "$(features_signature train text)" "$work"/data/split/{train,dev}/{feats.scp,feats.ark,text} -- \
    data split "${held[@]}" "$work/data/train" "$work/data/split"
fi

lexicon=$corpus/lexicon.txt lm=$corpus/lm.arpa
[[ -e $lm ]] || lm=$corpus/lm.arpa.gz
if [[ ! -e $lm ]]; then
  lm=$work/lm.arpa.gz
  stage lm "$(contents "$transcripts" "$lexicon")" "$lm" -- \
    lm train --order 3 --keys --vocab "$lexicon" "$transcripts" "$lm"
fi

if [[ -z $tested ]]; then
  tested=$systems
  if is_large "$work/data/train"; then tested=${systems#mono }; fi
fi

train() { # NAME PART PREVIOUS VERB [OPTION...]
  local model=$work/$1/final.mdl previous=(${3:+"$work/$3/final.mdl"})
  stage "train_$1" "$(features_signature "$2" text)$(contents "$lexicon" "${previous[@]}")" "$model" -- \
    hmm "${@:4}" "$work/data/$2" "$lexicon" "${previous[@]}" "$model"
}

tandem_features() {
  local net=$work/net/final.mdl
  stage tandem_features "$(features_signature "$training" text)$(contents "$net")" \
    "$work"/data/tandem/{feats.scp,feats.ark,features.net,text} -- \
    feats tandem --append "$net" "$work/data/$training" "$work/data/tandem"
}

untuned() { # NAME: sets `options`. Tandem features make the Gaussians so sure that the LM needs more weight
  if [[ $1 == tandem* ]]; then options=(--lm-weight=24); else options=(); fi
}

decode_dev() { # NAME
  local at=$work/$1 system=("$work/$1/final.mdl" "$lexicon" "$lm") options
  untuned "$1"
  stage "dev_$1" "$(features_signature "$dev")$(contents "${system[@]}")" "$at/dev.lat" -- \
    decode "${search[@]}" "${options[@]}" --lattices "$at/dev.lat" "${system[@]}" \
    "$work/data/$dev" "$at/dev.untuned.hyp"
  decoded+=" $1"
}

choose_best() { # among the systems from sat on
  local name at=$work/best candidates=()
  for name in sat mmi mpe net tandem_sat tandem hybrid; do
    among "$name" "$decoded" || decode_dev "$name"
    candidates+=("$work/$name"/{final.mdl,dev.lat})
  done
  stage train_best "$(contents "${candidates[@]}" "$references")" "$at/final.mdl" "$at/dev.hyp" -- \
    hmm combine --hyp "$at/dev.hyp" "$references" "${candidates[@]}" "$at/final.mdl"
}

test_system() { # NAME
  local at=$work/$1 system=("$work/$1/final.mdl" "$lexicon" "$lm") options signature
  untuned "$1" && options+=("${weights[@]}")
  signature=$(contents "${system[@]}")
  if [[ $1 != best && -s $references && ${#weights[@]} == 0 ]]; then # the best model holds its own weights
    decode_dev "$1"
    stage "tune_$1" "$(contents "$at/dev.lat" "$references")" "$at/weights.conf" "$at/dev.hyp" -- \
      lattice best --tune "$references" --write-config "$at/weights.conf" "$at/dev.lat" "$at/dev.hyp"
    signature+=$(contents "$at/weights.conf") options=(--config "$at/weights.conf")
  fi
  stage "decode_$1" "$(features_signature test)$signature" "$at/test.hyp" "$at/test.lat" -- \
    decode "${search[@]}" "${options[@]}" --lattices "$at/test.lat" "${system[@]}" "$work/data/test" "$at/test.hyp"
  score "$corpus/test" "$at/test.hyp"
}

decoded=
for name in $systems; do
  case $name in
    mono) train mono "$training" '' train-mono "${mono[@]}" ;;
    tri) train tri "$training" mono train-tied "${tied[@]}" ;;
    lda) train lda "$training" tri train-lda "${tied[@]}" ;;
    sat) train sat "$training" lda train-sat "${tied[@]}" ;;
    mmi | mpe) train "$name" "$training" sat "train-$name" ;;
    net) train net "$training" sat train-net --no-adapt --kind "$form" "${nets[@]}" ;;
    tandem_lda) tandem_features; train tandem_lda tandem sat train-lda "${tied[@]}" ;;
    tandem_sat) train tandem_sat tandem tandem_lda train-sat "${tied[@]}" ;;
    tandem) train tandem tandem tandem_sat train-mpe ;;
    hybrid) train hybrid "$training" sat train-net "${nets[@]}" ;;
    best) choose_best ;;
  esac
  if among "$name" "$tested"; then test_system "$name"; fi
done
cat "$work/results.tsv"
