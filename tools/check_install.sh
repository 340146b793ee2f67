#!/usr/bin/env bash
# Install seqkit in a new environment outside the checkout, as a user would, and try it there.
# usage: check_install.sh PYTHON wheel|git [PIP OPTION...]
set -euo pipefail
python=$("${1:?usage: check_install.sh PYTHON wheel|git}" -c 'import sys; print(sys.executable)')
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH SEQKIT

snapshot() { # a repository of the files as they are now, since the checkout may have changes, or no history
  git init --quiet --bare repository
  local git=(git -C "$root" --git-dir "$scratch/repository" --work-tree .)
  "${git[@]}" add --all
  "${git[@]}" -c user.name=seqkit -c user.email= -c commit.gpgsign=false commit --quiet --message Snapshot
}

"$python" -m venv "the venv"
pip=("the venv/bin/python" -m pip --quiet --disable-pip-version-check)
case ${2:-} in
  wheel) "${pip[@]}" wheel --no-deps "$root"; "${pip[@]}" install "${@:3}" seqkit-*.whl ;;
  git) snapshot; "${pip[@]}" install "${@:3}" "git+file://$scratch/repository" ;;
  *) echo "give wheel or git after PYTHON" >&2 && exit 2 ;;
esac
PATH="$scratch/the venv/bin:$PATH"
package=$(python -c 'import seqkit; print(seqkit.__path__[0])')
[[ $package == "$scratch"/* ]]
chmod -R a-w "$package"
listing() { find "$package" -type f -exec cksum {} + | sort; } # root could write there all the same
before=$(listing)

seqkit recipe demo --last tri work | grep '^%WER [0-9]\.'

seqkit recipe --copy copied
diff -r "$root/recipes" copied
copied/asr.sh --last mono work/corpus by-script
seqkit recipe Makefile LAST=mono CORPUS=work/corpus WORK=by-make
cmp by-script/mono/test.hyp by-make/mono/test.hyp

eval "$(seqkit --show-completion)"
COMP_WORDS=(seqkit feats mf) COMP_CWORD=2
_seqkit_completion seqkit
[[ ${COMPREPLY[*]} == mfcc ]]

needs() { # EXTRA ARGUMENT...: the command fails, and names the extra
  if seqkit "${@:2}" 2>refusal; then return 1; fi
  grep -F "seqkit[$1]" refusal || { cat refusal && return 1; }
}
needs neural hmm train-net work/data/train work/corpus/lexicon.txt work/tri/final.mdl net.mdl
needs neural lm train-rnn work/corpus/train/text rnn.mdl
needs english voice train work/corpus/test voice.mdl

[[ $(listing) == "$before" ]]
echo "seqkit works from a read-only install by $2, under $(python --version)."
