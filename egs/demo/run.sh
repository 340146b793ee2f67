#!/usr/bin/env bash
# Synthetic speech, so that there is nothing to download.
set -eo pipefail

usage() {
  cat <<'TEXT'
usage: run.sh [OPTIONS] WORK

Synthesises a small corpus in WORK, trains the ladder of recognisers, and shows what the last one hears.
OPTIONS are those of recipes/asr.sh. PYTHON names the Python that has seqkit [python3].
TEXT
}
# shellcheck source=egs/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"

open_example "$@"
[[ -z $corpus ]] || misuse "the demo makes its own corpus"
corpus=$work/corpus
[[ -e $corpus/words.ctm ]] || "${PYTHON:-python3}" -m seqkit.demo "$corpus" # the file that it writes last
exec 9>&-
(run_asr)

at=$work/$(awk '/^decode_/ {name = substr($1, 8)} END {print name}' <"$work/results.tsv")
key=$(awk '{print $1; exit}' <"$corpus/test/text")
seqkit hmm align --ctm "$at/phones.ctm" --word-ctm "$at/words.ctm" \
  "$at/final.mdl" "$corpus/lexicon.txt" "$work/data/test" "ark:$at/test.ali"
seqkit plot --key "$key" --ctm "$at/words.ctm" --ctm "$at/phones.ctm" "$work/data/test" "$work/alignment.png"

printf '\nSpeakers that the recogniser has never heard:\n\n'
awk '{key = $1; $1 = ""} NR == FNR {heard[key] = $0; next} FNR % 12 == 1 {print key "\n  said: " $0 "\n  heard:" heard[key]}' \
  "$at/test.hyp" "$corpus/test/text"
printf '\n%s\n\nThe words and phones of %s are drawn in %s\n' "$(head -n 1 "$at/test.wer")" "$key" "$work/alignment.png"
