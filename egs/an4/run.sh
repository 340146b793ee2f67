#!/usr/bin/env bash
# Spelled names and numbers: Carnegie Mellon's AN4.
set -eo pipefail

usage() {
  cat <<'TEXT'
usage: run.sh [OPTIONS] [CORPUS] WORK

CORPUS is AN4 as CMU ships it, with etc/ and wav/, or a corpus with train/, test/ and lexicon.txt.
Without it, AN4 is downloaded into WORK; AN4_URL may name a mirror of the archive.
OPTIONS are those of recipes/asr.sh.
TEXT
}
# shellcheck source=egs/common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/../common.sh"
: "${AN4_URL:=https://github.com/cmusphinx/an4/archive/b567d132f43304e70a2b2eca6077f22255311812.tar.gz}"

open_example "$@"
if [[ -z $corpus ]]; then
  corpus=$work/downloads/an4
  unpack "$AN4_URL" "$corpus"
fi
if [[ ! -d $corpus/train ]]; then
  [[ -d $corpus/etc ]] || fail "$corpus has neither CMU's etc/ nor a corpus's train/"
  stage import "$(contents "$corpus"/etc/*.*)" "$work"/corpus/{train,test}/wav.scp -- data import "$corpus" "$work/corpus"
  corpus=$work/corpus
fi
run_asr
