#!/usr/bin/env bash
# Synthetic speech, so that there is nothing to download.
set -eo pipefail

usage() {
  cat <<'TEXT'
usage: demo.sh [OPTIONS] WORK

Synthesises a small corpus in WORK, trains the ladder of recognisers, and shows what the last one hears.
OPTIONS are those of asr.sh.
TEXT
}
recipes=$(dirname -- "${BASH_SOURCE[0]}")
# shellcheck source=recipes/stages.sh
source "$recipes/stages.sh"

options=()
option() { options+=("$@"); }
read_arguments option '' "$@"
((${#paths[@]} == 1)) || misuse "give WORK, a folder for the results; the demo makes its own corpus"
[[ ! -d ${paths[0]}/train ]] || misuse "${paths[0]} looks like a corpus; for that, use asr.sh"
open_work "${paths[0]}"

corpus=$work/corpus
[[ -e $corpus/words.ctm ]] || seqkit data demo "$corpus" # the file that it writes last
exec 9>&- # asr.sh takes the lock itself
bash "$recipes/asr.sh" "${options[@]}" "$corpus" "$work"

at=$work/$(awk '/^decode_/ {name = substr($1, 8)} END {print name}' <"$work/results.tsv")
key=$(awk '{print $1; exit}' <"$corpus/test/text")
seqkit hmm align --ctm "$at/phones.ctm" --word-ctm "$at/words.ctm" \
  "$at/final.mdl" "$corpus/lexicon.txt" "$work/data/test" "ark:$at/test.ali"
seqkit plot --key "$key" --ctm "$at/words.ctm" --ctm "$at/phones.ctm" "$work/data/test" "$work/alignment.png"

printf '\nSpeakers that the recogniser has never heard:\n\n'
awk '{key = $1; $1 = ""} NR == FNR {heard[key] = $0; next} FNR % 12 == 1 {print key "\n  said: " $0 "\n  heard:" heard[key]}' \
  "$at/test.hyp" "$corpus/test/text"
printf '\n%s\n\nThe words and phones of %s are drawn in %s\n' "$(head -n 1 "$at/test.wer")" "$key" "$work/alignment.png"
