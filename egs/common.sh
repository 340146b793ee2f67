# shellcheck shell=bash
# What the examples share: their command line, downloads, and the call of the recipe.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=recipes/stages.sh
source "$root/recipes/stages.sh"
if [[ -z $SEQKIT && -x $root/.venv/bin/seqkit ]] && ! type -P seqkit >/dev/null; then # as `make setup` leaves it
  export SEQKIT=$root/.venv/bin/seqkit
fi

pass_on() { options+=("$@"); }

open_example() { # [OPTIONS] [CORPUS] WORK: sets `options`, `work`, and `corpus`, which may be empty
  local paths
  options=() corpus=
  read_arguments pass_on '' "$@"
  ((${#paths[@]} == 1 || ${#paths[@]} == 2)) || misuse "give WORK, and before it CORPUS if you have the data"
  if ((${#paths[@]} == 2)); then
    [[ -d ${paths[0]} ]] || fail "${paths[0]} is not a folder"
    corpus=$(absolute "${paths[0]}") paths=("${paths[1]}")
  fi
  if [[ -d ${paths[0]}/train || -d ${paths[0]}/etc || -d ${paths[0]}/train-clean-5 ]]; then
    misuse "${paths[0]} looks like a corpus; the last argument is WORK, a folder for the results"
  fi
  open_work "${paths[0]}"
}

find_python() { # sets PYTHON, unless the user has: by default to that of seqkit's own environment, if it has one
  if [[ -z $PYTHON ]]; then
    PYTHON=$(dirname -- "$(type -P "$SEQKIT" || echo /nowhere/seqkit)")/python3
    [[ -x $PYTHON ]] || PYTHON=python3
  fi
  "$PYTHON" -c 'import seqkit' 2>/dev/null || fail "$PYTHON cannot import seqkit; set PYTHON to one that can"
}

download() { # URL FILE, unless it is there
  [[ ! -e $2 ]] || return 0
  say "downloading $1"
  mkdir -p "$(dirname "$2")"
  if ! curl --fail --location --retry 3 --progress-bar --output "$2.partial" "$1" ||
    { [[ $2 == *.gz ]] && ! gzip --test <"$2.partial"; }; then
    rm -f "$2.partial"
    fail "cannot download $1; try again, use a mirror (see --help), or put the file at $2"
  fi
  mv "$2.partial" "$2"
}

unpack() { # URL FOLDER: it gets what is in the archive's top folder, unless it is there
  [[ ! -e $2 ]] || return 0
  local archive=$2.tar.gz unzip=-z
  if [[ $1 == *.bz2 ]]; then archive=$2.tar.bz2 unzip=-j; fi
  download "$1" "$archive"
  rm -rf "$2.partial"
  mkdir "$2.partial"
  # By standard input and cd, since tar reads more than a name into a colon or a backslash.
  (cd "$2.partial" && tar -x "$unzip" -f - --strip-components 1 --no-same-owner) <"$archive" ||
    fail "cannot unpack $archive; if the disk has room, remove that file and run again"
  mv "$2.partial" "$2"
  rm "$archive"
}

run_asr() { exec bash "$root/recipes/asr.sh" "${options[@]}" "$corpus" "$work"; }
