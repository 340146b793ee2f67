#!/usr/bin/env bash
# One voiced word, learned from a few takes by five models and played back, by the mean and by sampling.
set -eo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: run.sh [OPTIONS] [CORPUS] WORK

CORPUS is a folder of WAV or FLAC files, each a take of one fully voiced word without silence around it. Without it, 30
takes of "nine" are downloaded from the Free Spoken Digit Dataset; FSDD_URL may name a mirror of its recordings.
WORK gets the models, table.md, and in speech/ what each model says.

  --takes N      train on the first N takes [8]
  --held-out N   test on the last N takes [10]
  --states N     of each HMM, a multiple of 5 [10]
TEXT
}
# shellcheck source=egs/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"
: "${FSDD_URL:=https://raw.githubusercontent.com/Jakobovski/free-spoken-digit-dataset/26eb9aaf76e8/recordings}"

takes=8 held=10 states=10 order=24 draws=40
pass_on() {
  among "$1" '--takes --held-out --states' || misuse "there is no option $1"
  [[ $2 =~ ^[1-9][0-9]*$ ]] || misuse "$1 needs a number above 0, not '$2'"
  case $1 in --takes) takes=$2 ;; --held-out) held=$2 ;; --states) states=$2 ;; esac
}
open_example "$@"
((states % 5 == 0)) || misuse "--states must be a multiple of 5, since a voice has five states to a phone"
if [[ -z $corpus ]]; then
  corpus=$work/downloads
  for ((take = 0; take < 30; take++)); do download "$FSDD_URL/9_jackson_$take.wav" "$corpus/9_jackson_$take.wav"; done
fi

# Shorter names come first, which puts take 9 before take 10.
recordings=$(find -L "$corpus" -maxdepth 1 -type f \( -iname '[!.]*.wav' -o -iname '[!.]*.flac' \) |
  awk '{print length, $0}' | sort -n | cut -d ' ' -f 2-)
count=$(grep -c . <<<"$recordings" || true)
((count >= takes + held)) || fail "$corpus has $count recordings, too few for --takes $takes and --held-out $held"
mkdir -p "$work"/{data,models,generated,speech}
{
  awk -v takes="$takes" 'NR <= takes {print "train-" NR, $0}' <<<"$recordings"
  tail -n "$held" <<<"$recordings" | awk '{print "take-" NR, $0}'
} | store "$work/data/wav.scp"

step() { # NAME INPUT OUTPUT ARGUMENT...
  stage "$1" "$(contents "$2")" "$3" -- "${@:4}"
}

data=$work/data
stage analyze "$(audio_signature "$data")" "$data/all.txt" -- \
  vocoder analyze --frame-shift 10 --order "$order" "scp:$data/wav.scp" "ark,t:$data/all.txt"

# The models see the mel-cepstrum, log F0 and aperiodicity. An affine map puts back the rest: voicing, rate and shift.
awk -v voicing=$((order + 2)) 'NR == 2 {
  print "["
  for (row = 0; row < NF; row++) {
    for (column = 0; column < NF - 3; column++) printf "%d ", (row != voicing && column == row - (row > voicing))
    print row == voicing ? 1 : row < NF - 2 ? 0 : $(row + 1)
  }
  print "]"
}' "$data/all.txt" | store "$data/restore.mat"
step select "$data/all.txt" "$data/all.ark" \
  feats select "0-$((order + 1)),$((order + 3))-$((order + 7))" "ark:$data/all.txt" "$data/all.ark"
grep '^train-' "$data/wav.scp" | store "$data/train.list"
step train "$data/all.ark" "$data/train.ark" table subset --include "$data/train.list" "$data/all.ark" "$data/train.ark"
step test "$data/all.ark" "$data/test.ark" table subset --exclude "$data/train.list" "$data/all.ark" "$data/test.ark"
step restore "$data/all.ark" "$data/voiced.txt" \
  feats transform "$data/restore.mat" "$data/all.ark" "ark,t:$data/voiced.txt"

figure() { sed -n "s/.*\"$1\": \([^,}]*\).*/\1/p" | awk '{printf "%.2f", $1}'; } # NAME

# The lengths of the entries of a text archive, and their steps: the distortion from one frame to the next.
movement() {
  awk -v order="$order" '
    /\[/ {entries++; frames = 0; next}
    {
      square = 0
      for (i = 2; i <= order + 1; i++) {square += ($i - last[i]) ^ 2; last[i] = $i}
      if (frames++) {steps++; squares += square; if (square > peak) peak = square}
    }
    /\]/ {sum += frames; spread += frames ^ 2; peaks += sqrt(peak); peak = 0}
    END {
      decibels = 10 / log(10) * sqrt(2); mean = sum / entries
      printf "%.0f | %.1f | ", mean, sqrt(spread / entries - mean ^ 2)
      printf "%.2f | %.2f", decibels * sqrt(squares / steps), decibels * peaks / entries
    }' "$1"
}

table='| Model | Output | Held-out nats a frame | Frames | Their s.d. | RMS step | Largest step | Distortion |'
table+=$'\n|---|---|---|---|---|---|---|---|'
judge() { # MODEL OUTPUT NATS: add a row for generated/MODEL-OUTPUT.txt, and play some of it
  local made=$work/generated/$1-$2.txt paired=$work/generated/paired.txt distortion played=3
  # Each held-out take is compared with one entry, in turn.
  awk -v held="$held" '/\[/ {entries++; next} {rows[entries] = rows[entries] "\n" $0}
    END {for (n = 1; n <= held; n++) print "take-" n " [" rows[(n - 1) % entries + 1]}' "$made" | store "$paired"
  distortion=$(seqkit score mcd --json "ark:$data/voiced.txt" "ark:$paired" 2>"$work/scores.log" | figure mcd) ||
    fail "cannot score $made; see $work/scores.log"
  table+=$'\n'"| $1 | $2 | $3 | $(movement "$made") | $distortion |"
  if [[ $2 == mean ]]; then played=1; fi
  awk -v played="$played" '(entries += /\[/) <= played' "$made" |
    seqkit vocoder synthesize ark:- "$work/speech/$1-$2"
}

series() { # KIND OUTPUTS OPTION...
  local model=$work/models/$1.mdl nats output how drawn
  step "$1" "$data/train.ark" "$model" series train --kind "$1" "${@:3}" "$data/train.ark" "$model"
  nats=$(seqkit series score --json "$model" "$data/test.ark" | figure nats_per_sample)
  for output in $2; do
    case $output in
      mean) how=(--mean-only) ;;
      trajectory) how=(--count "$draws" --no-output-noise) ;;
      sample) how=(--count "$draws"); if [[ $1 == gpdm ]]; then how+=(--output-noise); fi ;;
    esac
    drawn=$work/generated/$1-$output
    step "$1_$output" "$model" "$drawn.ark" series sample "${how[@]}" "$model" "$drawn.ark"
    step "$1_${output}_restore" "$drawn.ark" "$drawn.txt" \
      feats transform "$data/restore.mat" "$drawn.ark" "ark,t:$drawn.txt"
    judge "$1" "$output" "$nats"
    nats=
  done
}

# A voice is the HSMM with slopes, curvatures and MLPG. Its labels cut each take into equal parts of five states.
voice() {
  local folder=$work/models/voice seed made=$work/generated/hsmm-mlpg
  local given=("$folder/labels.ark" "ark:$data/voiced.txt") signature
  rm -rf "$folder/labels"
  mkdir -p "$folder/labels"
  (cd "$folder/labels" && awk -v parts=$((states / 5)) '
    /\[/ {key = $1; frames = 0; next}
    {frames++}
    /\]/ && key ~ /^train-/ {
      part = 1e7 * frames * $(NF - 1) / $(NF - 2) / parts
      for (n = 0; n < parts; n++) printf "%.0f %.0f x-part%d+x\n", n * part, (n + 1) * part, n >(key ".lab")
      close(key ".lab")
    }' "$data/voiced.txt")
  replace "$folder/questions.hed" 'QS "First" {*-part0+*}'
  signature="$takes $states $(contents "$data/voiced.txt")"
  stage voice_labels "$signature" "${given[0]}" "$folder/language.mdl" -- voice labels \
    --questions "$folder/questions.hed" --write-language "$folder/language.mdl" "$folder/labels" "${given[0]}"
  stage voice_init "$signature" "$folder/0.mdl" -- voice init "$folder/language.mdl" "${given[@]}" "$folder/0.mdl"
  stage voice "$signature" "$folder/final.mdl" -- \
    voice reestimate --num-iters 20 "$folder/0.mdl" "${given[@]}" "$folder/final.mdl"
  step voice_word "${given[0]}" "$folder/word.ark" table subset --first 1 "${given[0]}" "$folder/word.ark"
  local generate=(voice generate --global-variance 0 "$folder/final.mdl" "$folder/word.ark" 'ark,t:-')
  seqkit "${generate[@]}" | sed 's/.*\[/sample-1 [/' | store "$made-mean.txt"
  for ((seed = 1; seed <= held; seed++)); do
    seqkit "${generate[@]}" --temperature 1 --seed "$seed" | sed "s/.*\[/sample-$seed [/"
  done | store "$made-sample.txt"
  judge hsmm-mlpg mean
  judge hsmm-mlpg sample
}

awk '/\[/ {train = /^train-/} train' "$data/voiced.txt" | store "$work/generated/natural-takes.txt"
judge natural takes
chain=(--topology left-to-right --states "$states" --variance-floor 0.01)
series hmm 'mean sample' "${chain[@]}"
series hsmm 'mean sample' "${chain[@]}"
voice
series intermediate 'mean trajectory sample' --states "$states"
series gpdm 'mean trajectory sample' --topology left-to-right
replace "$work/table.md" "$table"
cat "$work/table.md"
