# shellcheck shell=bash
# What recipes share: stages that are timed, and skipped while their inputs stay the same.
# A recipe defines `usage`, calls `open_work`, and may put --jobs and --cmd in the array `spread`.

spread=()

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
fail() { say "error: $*"; exit 1; }
misuse() { usage >&2; say "error: $*"; exit 2; }
among() { [[ " $2 " == *" $1 "* ]]; }
absolute() { (CDPATH='' cd -- "$1" && pwd -P); }

# SEQKIT is a program's path, or a shell line such as 'python3 -m seqkit'.
seqkit() {
  if [[ -f ${SEQKIT:=seqkit} && $SEQKIT == */* ]]; then "$SEQKIT" "$@"; else eval "command $SEQKIT" '"$@"'; fi
}

# The lock is on descriptor 9, so it ends with the last of our processes, however they die. macOS has no flock(1).
lock() {
  if command -v flock >/dev/null; then flock "$@" 9; else perl -e 'exit !flock STDIN, @ARGV ? 6 : 2' -- "$@" <&9; fi
}

open_work() { # WORK
  mkdir -p -- "$1/.stages"
  work=$(absolute "$1") release=$(seqkit --version) rows=$'stage\twall_s\tcpu_s\twer'
  [[ $release == seqkit\ [0-9]* ]] || fail "'${SEQKIT:-seqkit}' is another program; set SEQKIT='python3 -m seqkit'"
  exec 9>>"$work/.stages/lock"
  # A file system without locks fails both ways. The commands still write their outputs whole.
  lock -n || { say "waiting for another run in $work"; lock || true; }
}

contents() { # FILE...: a checksum of each that exists
  local file
  for file; do if [[ -e $file ]]; then cksum <"$file"; else echo none; fi; done
}

data_signature() { # DIRECTORY: its tables, and the sizes and dates of the audio wherever wav.scp's paths may start
  local base
  contents "$1"/{wav.scp,segments,utt2spk,spk2utt,text}
  for base in . "$1" "$1/.."; do
    tr -d '\r' <"$1/wav.scp" | sed 's/^[^[:blank:]]*[[:blank:]]*//' | tr '\n' '\0' | (cd "$base" && xargs -0 ls -lnL --) || true
  done 2>/dev/null | cksum
}

features_signature() { # PART [TABLE]. Each speaker's statistics depend on all their frames, so they stand for them
  contents "$work/data/$1"/{cmvn.ark,utt2num_frames,utt2spk} ${2:+"$work/data/$1/$2"}
}

replace() { printf '%s\n' "$2" >"$1.new" && mv -f "$1.new" "$1"; } # FILE TEXT
forget() { rm -f "$work/.stages/$1"; }

# stage NAME OUTPUT SIGNATURE ARGUMENT...: run seqkit, unless it last made OUTPUT with these arguments and this signature.
stage() {
  local name=$1 output=$2 stamp=$work/.stages/$1 wanted found='' made='' cost='' TIMEFORMAT='%R %U %S' jobs=()
  wanted=$(printf '%s\n' "$release" "${@:3}" | cksum)
  if [[ -e $stamp ]]; then { read -r found && read -r made && read -r cost; } <"$stamp" || found=; fi
  if [[ $found != "$wanted" || $made != "$(contents "$output")" ]]; then
    say "$name"
    forget "$name"
    if among "$4" 'data hmm decode'; then jobs=("${spread[@]}"); fi
    cost=$({ time seqkit "${@:4}" "${jobs[@]}" >&3 2>&3; } 2>&1) || fail "$name failed; run again to go on from there"
    cost=$(awk 'END {printf "%.2f\t%.2f", $1, $2 + $3}' <<<"$cost")
    replace "$stamp" "$wanted"$'\n'"$(contents "$output")"$'\n'"$cost"
  fi
  rows+=$'\n'$name$'\t'$cost$'\t'
  replace "$work/results.tsv" "$rows"
} 3>&2

score() { # REFERENCE HYPOTHESES: leaves the report beside them, and the WER in the last row of results.tsv
  local report
  report=$(seqkit score wer "$1" "$2")
  replace "${2%.hyp}.wer" "$report"
  rows+=$(awk '/WER/ {for (i = 1; i <= NF; i++) if ($i ~ /^[0-9]+\.[0-9]+/) {printf "%.2f", $i; exit}}' <<<"$report")
  replace "$work/results.tsv" "$rows"
}
