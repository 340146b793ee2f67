#!/usr/bin/env bash
# Build the wheel, unpack it read-only, and run its recipes on a tiny corpus. Nothing may be written into the install.
# usage: check_wheel.sh PYTHON, which has seqkit's dependencies
set -euo pipefail
python=$("${1:?usage: check_wheel.sh PYTHON}" -c 'import sys; print(sys.executable)')
root=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
cd "$scratch"

pip=("$python" -m pip --quiet --disable-pip-version-check)
"${pip[@]}" wheel --no-deps "$root"
"${pip[@]}" install --no-deps --target "the site" seqkit-*.whl
chmod -R a-w "the site"
listing() { find "the site" -type f -exec cksum {} + | sort; } # root could write there all the same
before=$(listing)

export PYTHONPATH="$scratch/the site"
[[ $("$python" -c 'import seqkit; print(seqkit.__file__)') == "$PYTHONPATH"/* ]]
"$python" -m seqkit recipe --copy copied
diff -r "$root/recipes" copied
"$python" -m seqkit.demo --speakers 4 --utterances 6 corpus
"$python" -m seqkit recipe asr.sh --last mono corpus by-script
"$python" -m seqkit recipe Makefile LAST=mono CORPUS=corpus WORK=by-make
cmp by-script/mono/test.hyp by-make/mono/test.hyp
[[ $(listing) == "$before" ]]
echo "The wheel works from a read-only install."
