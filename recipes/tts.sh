#!/usr/bin/env bash
# Build a synthetic voice from one speaker's recordings and transcripts.
set -eo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: tts.sh [OPTIONS] CORPUS WORK

CORPUS is a data directory, a festvox folder (wav/, etc/txt.done.data), or audio files with a .txt file each.
WORK gets voice.mdl, for `seqkit voice say`, and the labels, language and aligner from which it was made.
Run again, it repeats only the stages that did not finish or whose inputs changed.

  --lexicon FILE          pronunciations, for another language than English
  --letters               no lexicon: the letters are the phones
  --english               with either of these, still read numbers and abbreviations in English
  --labels FOLDER         HTS full-context labels with times, in place of transcripts,
  --questions FILE        and their question file
  --sample-frequency HZ   of the voice [the recordings' lowest, at most 16000]
  --trees N, --mdl-factor F, --mge-epochs N, --seed N, --max-skipped SHARE   as for `seqkit voice train`
TEXT
}
# shellcheck source=recipes/stages.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/stages.sh"

labels='' questions='' files=() spelling=() training=() both=()
option() {
  case $1 in
    --letters | --english) spelling+=("$1") ;;
    --lexicon) spelling+=("$@") files+=("$2") ;;
    --questions) spelling+=("$@") files+=("$2") questions=$2 ;;
    --labels) labels=$2 files+=("$2") ;;
    --sample-frequency | --trees | --mge-epochs | --seed) integer "$@"; training+=("$@") ;;
    --mdl-factor) positive "$@"; training+=("$@") ;;
    --max-skipped) positive "$@"; both+=("$@") ;;
    *) misuse "there is no option $1" ;;
  esac
}
read_arguments option '--letters --english' "$@"
((${#paths[@]} == 2)) || misuse "give CORPUS and WORK"
[[ ${labels:+given} == "${questions:+given}" ]] || misuse "--labels and --questions go together"
[[ -d ${paths[0]} ]] || fail "${paths[0]} is not a folder"
[[ ! ${paths[0]} -ef ${paths[1]} ]] || fail "the recipe would write into the corpus; choose another WORK"
for file in "${files[@]}"; do [[ -e $file ]] || fail "$file does not exist"; done
corpus=$(absolute "${paths[0]}")
open_work "${paths[1]}"

texts() { # FILE or FOLDER...: a checksum of the transcripts, labels or lexicons that they are or hold
  local path
  for path; do
    if [[ ! -d $path ]]; then contents "$path"; continue; fi
    find -L "$(absolute "$path")" -type f \( -name text -o -name txt.done.data -o -iname '*.txt' -o -iname '*.lab' \) \
      -exec cksum {} + | sort | cksum
  done
}

recordings() { # the audio of a folder that is no data directory, known by sizes and dates
  find -L "$corpus" -samefile "$work" -prune -o -type f ! -name txt.done.data ! -iname '*.txt' -print |
    awk '{print NR, $0}' | store "$work/.stages/wav.scp"
  audio_signature "$work/.stages" | tail -n 1
  sed 's/^[0-9]* //' "$work/.stages/wav.scp" | sort | cksum
}

if [[ -e $corpus/wav.scp ]]; then audio=$(audio_signature "$corpus"); else audio=$(recordings); fi
made=("$work/labels.ark" "$work/language.mdl")
[[ -n $labels ]] || spelling+=(--write-aligner "$work/aligner.mdl")
stage labels "$audio$(texts "$corpus" "${files[@]}")" "${made[@]}" -- \
  voice labels "${spelling[@]}" "${both[@]}" --write-language "${made[1]}" "${labels:-$corpus}" "${made[0]}"
stage train "$audio$(contents "${made[@]}")" "$work/voice.mdl" -- \
  voice train "${training[@]}" "${both[@]}" --labels "${made[0]}" --language "${made[1]}" "$corpus" "$work/voice.mdl"
say "now try: echo 'Hello there.' | seqkit voice say $(printf %q "$work/voice.mdl") - hello.wav"
