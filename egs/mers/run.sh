#!/usr/bin/env bash
# Minimum entropy rate simplification of a noisy grammar, a character model, a spectrum and a voice.
set -eo pipefail
export LC_ALL=C

usage() {
  cat <<'TEXT'
usage: run.sh [OPTIONS] [CORPUS] WORK

CORPUS is one speaker in festvox's layout. Where one is needed and not given, CMU ARCTIC's speaker slt is downloaded
into WORK; ARCTIC_URL may name a mirror. WORK gets a folder for each part, with a table or a picture.

  --parts LIST       which to run [grammar,text,spectra,voice]
  --seeds N          grammar: so many corpora for each case [5]
  --text FILE        text: what to train on [the corpus's transcripts]
  --voice FILE       voice: from recipes/tts.sh [trained on the corpus]
  --sentences FILE   voice: a Kaldi text file to speak [the corpus's last 20 transcripts]
  --judge COMMAND    voice: a shell line that is given that file and a folder of KEY.wav, and prints an error rate last

PYTHON may name the interpreter in which seqkit is installed.
TEXT
}
# shellcheck source=egs/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"
: "${ARCTIC_URL:=http://festvox.org/cmu_arctic/packed/cmu_us_slt_arctic.tar.bz2}"

open_example "$@"
parts='grammar text spectra voice' seeds=5 text='' voice='' sentences='' judge=''
set -- "${options[@]}"
while (($#)); do
  case $1 in
    --parts) parts=${2//,/ } ;;
    --seeds) integer "$1" "$2" && seeds=$((10#$2)) ;;
    --text | --voice | --sentences) [[ -f $2 ]] || fail "$2 is not a file" && printf -v "${1#--}" %s "$2" ;;
    --judge) judge=$2 ;;
    *) misuse "there is no option $1" ;;
  esac
  shift 2
done
((seeds > 0)) || misuse "--seeds must be 1 or more"
for part in $parts; do among "$part" 'grammar text spectra voice' || misuse "there is no part '$part'"; done
find_python

import_corpus() {
  if [[ -z $corpus ]]; then
    corpus=$work/downloads/slt
    unpack "$ARCTIC_URL" "$corpus"
  fi
  stage import "$(contents "$corpus/etc/txt.done.data")" "$work/data/wav.scp" -- data import "$corpus" "$work/data"
}

simplify() { # IN OUT OPTION...: prints the entropy rate after, and the divergence
  seqkit mers simplify "${@:3}" "$1" "$2" | awk '/^(entropy rate after|divergence) / {printf "\t%.4f", $NF}'
}

steps() { awk -v from="$1" -v to="$2" -v by="$3" 'BEGIN {for (x = from; x < to + by / 2; x += by) printf "%g,", x}'; }

# Each method gets the setting that brings it closest to the clean grammar.
run_grammar() {
  local case seed name plot table=$'case\tseed\tnoisy\tmers\talpha\ttemperature\talpha\tthreshold\tlevel'
  for case in A B C; do
    "$PYTHON" "$root/egs/mers/grammar.py" "$case" 0 400000 --clean |
      seqkit causal train --kind chain --max-length 2 - "$here/$case.mdl" >"$here/$case.log"
    for ((seed = 1; seed <= seeds; seed++)); do
      name=$here/$case$seed plot=()
      ((seed > 1)) || plot=(--plot "$here/$case.png")
      "$PYTHON" "$root/egs/mers/grammar.py" "$case" "$seed" 40000 |
        seqkit causal train --kind chain --max-length 2 - "$name.mdl" >"$name.log"
      seqkit mers curve --alphas "$(steps 1 2.5 0.025)" --thresholds "$(steps 0 0.1 0.002)" "${plot[@]}" \
        --reference "$here/$case.mdl" "$name.mdl" 2>>"$name.log" | store "$name.curve" || fail "see $name.log"
      table+=$'\n'$case$'\t'$seed$(awk '
        NR == 2 {printf "\t%.4f", $5}
        NR > 1 && $5 != "inf" && (!($1 in best) || $5 < best[$1]) {best[$1] = $5; at[$1] = $2}
        END {
          split("mers temperature threshold", method)
          for (i = 1; i <= 3; i++) printf "\t%.4f\t%s", best[method[i]], at[method[i]]
        }' <"$name.curve")
    done
  done
  replace "$here/scores.tsv" "$table"
}

# Spaces become _ and line ends /, so that each character is a symbol.
run_text() {
  local alpha table=$'alpha\tentropy_rate\tdivergence\treal_words\tdistinct_words'
  if [[ -n $text ]]; then cat -- "$text"; else import_corpus && cut -d ' ' -f 2- "$work/data/text"; fi |
    tr -d '\r' | tr -s ' \t' _ | tr '\n' / | store "$here/characters.txt"
  seqkit causal train --kind chain --max-length 3 "$here/characters.txt" "$here/given.mdl" >"$here/given.log"
  for alpha in 1 1.2 1.5 2 3; do
    table+=$'\n'$alpha$(simplify "$here/given.mdl" "$here/$alpha.mdl" --alpha "$alpha")
    seqkit causal sample --length 20000 "$here/$alpha.mdl" | tr _/ ' \n' | store "$here/$alpha.txt"
    table+=$({ tr _/ '\n' <"$here/characters.txt" | sort -u && echo / && tr ' ' '\n' <"$here/$alpha.txt"; } | awk '
      !drawn {known[$0]; drawn = $0 == "/"; next}
      NF {words++; real += $0 in known; distinct += !seen[$0]++}
      END {printf "\t%.2f\t%d", real / words, distinct}')
  done
  replace "$here/scores.tsv" "$table"
}

run_spectra() {
  local name models=("$here/given.mdl") table=$'model\tentropy_rate\tdivergence'
  import_corpus
  seqkit data subset --first 1 "$work/data" "$here/data"
  seqkit series train --kind ar --order 24 "$here/data" "$here/given.mdl" >"$here/given.log"
  table+=$'\ngiven'$(simplify "$here/given.mdl" /dev/null --alpha 1)
  for name in alpha_4 alpha_4_variance_kept; do
    if [[ $name == *kept ]]; then set -- --keep-variance; else set --; fi
    table+=$'\n'$name$(simplify "$here/given.mdl" "$here/$name.mdl" --alpha 4 "$@")
    models+=("$here/$name.mdl")
  done
  "$PYTHON" "$root/egs/mers/spectra.py" "$here/spectra.png" "${models[@]}"
  replace "$here/scores.tsv" "$table"
}

run_voice() {
  local alpha table=$'alpha\tentropy_rate\tdivergence\terror_rate'
  if [[ -z $voice || -z $sentences ]]; then import_corpus; fi
  if [[ -z $voice ]]; then
    bash "$root/recipes/tts.sh" "$corpus" "$here/training"
    voice=$here/training/voice.mdl
  fi
  if [[ -z $sentences ]]; then
    sentences=$here/sentences.txt
    tail -n 20 "$work/data/text" | store "$sentences"
  fi
  for alpha in 1 2 4 16 inf; do
    if [[ $alpha == inf ]]; then # the likeliest trajectory
      table+=$'\ninf\t-inf\tinf'
      seqkit voice say "$voice" "$sentences" "$here/$alpha"
    else
      table+=$'\n'$alpha$(simplify "$voice" "$here/simplified.mdl" --alpha "$alpha")
      seqkit voice say --temperature 1 "$here/simplified.mdl" "$sentences" "$here/$alpha"
    fi
    if [[ -n $judge ]]; then
      bash -c "$judge"' "$@"' judge "$sentences" "$here/$alpha" | store "$here/$alpha.heard"
      table+=$'\t'$(tail -n 1 "$here/$alpha.heard")
    fi
  done
  replace "$here/scores.tsv" "$table"
}

for part in $parts; do
  say "$part"
  here=$work/$part
  mkdir -p "$here"
  "run_$part"
  cat "$here/scores.tsv"
done
