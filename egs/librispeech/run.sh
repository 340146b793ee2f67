#!/usr/bin/env bash
# Read English: Mini LibriSpeech.
set -eo pipefail

usage() {
  cat <<'TEXT'
usage: run.sh [OPTIONS] [CORPUS] WORK

CORPUS is a LibriSpeech folder with train-clean-5/ and dev-clean-2/, or a corpus with train/, test/ and lexicon.txt.
What is missing of the audio, the lexicon and the LM is downloaded into WORK; OPENSLR_URL may name a mirror.
OPTIONS are those of recipes/asr.sh.
TEXT
}
# shellcheck source=egs/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"
: "${OPENSLR_URL:=https://www.openslr.org/resources}"

import_part() { # PART DEST
  local audio=$corpus/$1
  if [[ -z $corpus ]]; then
    unpack "$OPENSLR_URL/31/$1.tar.gz" "$work/downloads/$1"
    audio=$work/downloads/$1/$1
  fi
  [[ -d $audio ]] || fail "$corpus has neither LibriSpeech's $1/ nor a corpus's train/"
  stage "import_$1" "$(contents "$audio"/*/*/*.trans.txt)" "$2/wav.scp" -- data import "$audio" "$2"
}

open_example "$@"
if [[ -z $corpus || ! -d $corpus/train ]]; then
  import_part train-clean-5 "$work/corpus/all"
  import_part dev-clean-2 "$work/corpus/test"
  corpus=$work/corpus
  # dev-clean-2 is the test set, as in Kaldi's recipe, so weights are tuned on two speakers of the training set.
  stage split "$(contents "$corpus"/all/{wav.scp,text})" "$corpus"/{train,dev}/wav.scp -- \
    data split --hold-out 2 "$corpus/all" "$corpus"
  download "$OPENSLR_URL/11/librispeech-lexicon.txt" "$corpus/lexicon.txt"
  download "$OPENSLR_URL/11/3-gram.pruned.3e-7.arpa.gz" "$corpus/lm.arpa.gz"
fi
run_asr
