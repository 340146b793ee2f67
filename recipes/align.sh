#!/usr/bin/env bash
# Train an acoustic model on a folder of recordings and transcripts, and align that folder with it.
set -eo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: align.sh [OPTIONS] FOLDER LEXICON WORK
       align.sh [OPTIONS] FOLDER --letters WORK

FOLDER has recordings with same-named .txt, .lab, .TextGrid or .eaf transcripts, or is a data directory.
WORK gets the TextGrids and report.tsv in aligned/, and final.mdl for `seqkit align`.
Run again, it repeats only the stages whose inputs changed, and keeps the TextGrids that you have corrected.

  --letters             use the letters of each word, for want of a lexicon
  --keep-marks          give each tone and stress of a phone a model of its own
  --csv FILE            also write the words and phones as CSV; or as CTM, with --word-ctm FILE and --ctm FILE

As for `seqkit align`: --tiers NAMES, --speakers RULE, --channel N, --extra-lexicon FILE, --g2p MODEL,
--also-letters MARKS, --max-skipped SHARE.
TEXT
}
# shellcheck source=recipes/stages.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/stages.sh"

letters='' both=() preparing=() training=() writing=() read_too=()
option() {
  case $1 in
    --letters) letters=yes both+=("$1") ;;
    --keep-marks) preparing+=("$1") ;;
    --tiers | --speakers | --channel | --also-letters) both+=("$1=$2") ;;
    --extra-lexicon | --g2p) both+=("$1=$2") read_too+=("$2") ;;
    --max-skipped) both+=("$1=$2") training+=("$1=$2") ;;
    --csv | --ctm | --word-ctm) writing+=("$1=$2") ;;
    *) misuse "there is no option $1" ;;
  esac
}
read_arguments option '--letters --keep-marks' "$@"
if [[ $letters ]]; then
  ((${#paths[@]} == 2)) || misuse "with --letters, give FOLDER and WORK"
else
  ((${#paths[@]} == 3)) || misuse "give FOLDER, LEXICON or --letters, and WORK"
fi
for i in "${!paths[@]}"; do [[ ${paths[i]} != -* ]] || paths[i]=./${paths[i]}; done
folder=${paths[0]} lexicon=("${paths[@]:1:${#paths[@]}-2}") target=${paths[${#paths[@]} - 1]}
for needed in "$folder" "${lexicon[@]}" "${read_too[@]}"; do [[ -e $needed ]] || fail "$needed does not exist"; done
[[ ! $folder -ef $target ]] || fail "the recipe would write among the recordings; choose another WORK"
open_work "$target"

files_in() { # PATH...: the names, sizes and dates of all files there but WORK's
  local describe=(-c '%n %s %.9Y') # GNU; BSD's stat has other letters
  stat "${describe[@]}" . >/dev/null 2>&1 || describe=(-f '%N %z %Fm')
  { find -L "$@" -samefile "$work" -prune -o -type f -exec stat -L "${describe[@]}" {} + || true; } | sort | cksum
}

# Guesses are left out of the signature: correcting one calls for aligning again, but hardly for training again.
data=$work/data both+=("--guesses=$work/aligned/guessed.dict")
signature=$(files_in "$folder" "${lexicon[@]}" "${read_too[@]}")
if [[ -f $folder/wav.scp ]]; then signature+=$(audio_signature "$folder"); fi
stage prepare "$signature" "$data"/{feats.scp,feats.ark,text,lexicon.txt} -- \
  data prepare "${both[@]}" "${preparing[@]}" "$folder" "${lexicon[@]}" "$data"

train() { # NAME VERB MODEL [OPTION...]
  stage "train_$1" "$(contents "$data"/{cmvn.ark,utt2num_frames,text,lexicon.txt} "${previous[@]}")" "$3" -- \
    hmm "$2" "${training[@]}" "${@:4}" "$data" "$data/lexicon.txt" "${previous[@]}" "$3"
  previous=("$3")
}

previous=()
train mono train-mono "$work/mono/final.mdl"
train tri train-tied "$work/final.mdl"

# Aligning sees for itself which TextGrids to leave alone, so it always runs.
rm -f -- "$work/.stages/align"
stage align '' "$work/aligned/report.tsv" -- \
  align "${both[@]}" "${writing[@]}" "$work/final.mdl" "${lexicon[@]}" "$folder" "$work/aligned"
