# shellcheck shell=bash
# What recipes share: stages that are timed, and skipped while their inputs stay the same.
# A recipe defines `usage`, calls `read_arguments` and `open_work`, and may put --jobs and --cmd in the array `spread`.
# All of it is for bash 3.2, where `set -u` takes an empty array for an unset one, so recipes go without that.

spread=()

say() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }
fail() { say "error: $*"; exit 1; }
misuse() { usage >&2; say "error: $*"; exit 2; }
among() { [[ $1 != *' '* && " $2 " == *" $1 "* ]]; }
absolute() { (CDPATH='' cd -- "$1" && pwd -P); }

# Sets `paths`, and calls HANDLER NAME VALUE for each option. FLAGS lists those that have no value.
read_arguments() { # HANDLER FLAGS ARGUMENT...
  local handler=$1 flags=$2
  shift 2
  paths=()
  while (($#)); do
    case $1 in
      -h | --help) usage; exit ;;
      --) paths+=("${@:2}"); break ;;
      --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}"; ! among "${1//_/-}" "$flags" || misuse "$1 takes no value" ;;
      --*) if among "${1//_/-}" "$flags"; then set -- "$1" '' "${@:2}"; fi ;;
      *) paths+=("$1"); shift; continue ;;
    esac
    (($# > 1)) || misuse "$1 needs a value"
    "$handler" "${1//_/-}" "$2"
    shift 2
  done
}

# Numbers are checked at once, since the stage that would refuse one may be hours away. Each takes NAME VALUE.
integer() { [[ $2 =~ ^[0-9]+$ ]] || misuse "$1 needs a number, not '$2'"; }
decimal() { [[ $2 =~ ^[-+]?[0-9]*\.?[0-9]+\.?$ ]] || misuse "$1 needs a number, not '$2'"; }
positive() { decimal "$@" && [[ $2 != -* ]] || misuse "$1 needs a number of 0 or more, not '$2'"; }

# SEQKIT is a program's path, or a shell line such as 'python3 -m seqkit'.
seqkit() {
  if [[ -f ${SEQKIT:=seqkit} && $SEQKIT == */* ]]; then "$SEQKIT" "$@"; else eval "command $SEQKIT" '"$@"'; fi
}

# The lock is on descriptor 9, so it ends with the last of our processes, however they die. macOS has no flock(1).
lock() {
  if command -v flock >/dev/null; then flock "$@" 9; else perl -e 'exit !flock STDIN, @ARGV ? 6 : 2' -- "$@" <&9; fi
}

open_work() { # WORK
  release=$(seqkit --version) || release=
  [[ $release == seqkit\ [0-9]* ]] ||
    fail "'${SEQKIT:-seqkit}' does not start, or is another program; set SEQKIT='python3 -m seqkit'"
  [[ -n $1 ]] || misuse "WORK is empty"
  mkdir -p -- "$1/.stages"
  work=$(absolute "$1") rows=$'stage\twall_s\tcpu_s\twer'
  exec 9>>"$work/.stages/lock"
  # A file system without locks fails both ways. The commands still write their outputs whole.
  lock -n || { say "waiting for another run in $work"; lock || true; }
}

contents() { # FILE...: a checksum of each, but only the size of a corpus's frames, which would take too long to read
  local file
  for file; do
    if [[ ! -e $file ]]; then echo none; elif [[ $file == */feats.ark ]]; then wc -c <"$file"; else cksum <"$file"; fi
  done
}

audio_signature() { # DIRECTORY: all that its features come from. Recordings are known by their sizes and dates
  local base describe=(-c '%F %s %.9Y') # GNU; BSD's stat has other letters
  stat "${describe[@]}" . >/dev/null 2>&1 || describe=(-f '%HT %z %Fm')
  contents "$1"/{wav.scp,segments,utt2spk,spk2utt}
  for base in . "$1" "$1/.."; do # wherever a relative path may start; any word of a command may be a file
    awk '{
      sub(/[ \t\r]+$/, ""); sub(/^[ \t]*[^ \t]+[ \t]*/, "")
      if (!/\|$/) print; else for (i = split($0, word, /[ \t"\047|<]+/); i; i--) if (word[i] ~ /[.\/]/) print word[i]
    }' <"$1/wav.scp" | tr '\n' '\0' | (CDPATH='' cd -- "$base" && xargs -0 stat -L "${describe[@]}" --) || true
  done 2>/dev/null | awk '/^[Rr]egular/' | sort -u | cksum
}

features_signature() { # PART [TABLE]. Each speaker's statistics depend on all their frames, so they stand for them
  contents "$work/data/$1"/{cmvn.ark,utt2num_frames,utt2spk} ${2:+"$work/data/$1/$2"}
}

# Monophones are slow to search, and of no interest once there are two hours to train on.
is_large() { awk '{frames += $2} END {exit frames < 720000}' <"$1/utt2num_frames"; } # DIRECTORY

# The options of `data split` that hold out a tenth, or half an hour if that is less: whole speakers, if there are ten.
held_out() { # DIRECTORY
  cat "$1/utt2num_frames" - "$1/utt2spk" <<<'' | awk '
    !NF {listed = 1; next}
    listed {speakers += !seen[$2]++; next}
    {frames += $2; utterances++}
    END {
      share = frames > 1800000 ? 180000 / frames : 0.1
      count = int(share * (speakers < 10 ? utterances : speakers) + 0.5)
      print "--hold-out", (count ? count : 1), (speakers < 10 ? "--per-utt" : "")
    }'
}

store() { # FILE: it gets standard input, whole or not at all
  if ! { cat >"$1.partial" && mv -f -- "$1.partial" "$1"; }; then
    rm -f -- "$1.partial"
    fail "cannot write $1"
  fi
}
replace() { printf '%s\n' "$2" | store "$1"; } # FILE TEXT

mirror() { # FROM TO: make TO the same as FROM, which may not exist
  if [[ ! -e $1 ]]; then rm -f -- "$2"; elif ! cmp -s -- "$1" "$2"; then store "$2" <"$1"; fi
}

# stage NAME SIGNATURE OUTPUT... -- ARGUMENT...
# Run seqkit, unless it last made these very outputs with the same arguments and the same signature of its inputs.
stage() {
  local name=$1 signature=$2 stamp=$work/.stages/$1 outputs=() jobs=() wanted found='' made='' cost=''
  local TIMEFORMAT='%R %U %S'
  shift 2
  while [[ $1 != -- ]]; do outputs+=("$1") && shift; done
  shift
  wanted=$(printf '%s\n' "$release" "$signature" "$@" | cksum)
  if [[ -e $stamp ]]; then { read -r found && read -r made && read -r cost; } <"$stamp" || found=; fi
  if [[ $found != "$wanted" || $made != "$(contents "${outputs[@]}" | cksum)" ]]; then
    say "$name"
    rm -f -- "$stamp"
    case "$1 $2" in 'data features' | 'hmm train-'* | 'decode '*) jobs=("${spread[@]}") ;; esac
    # The subshell outlives a recipe that is killed alone. It writes the stamp too, so that its work counts.
    cost=$(
      cost=$({ time seqkit "$@" "${jobs[@]}" >&3 2>&3; } 2>&1) || exit
      cost=$(printf '%s\n' "$cost" | awk '{wall = $1; cpu = $2 + $3} END {printf "%.2f\t%.2f", wall, cpu}')
      replace "$stamp" "$wanted"$'\n'"$(contents "${outputs[@]}" | cksum)"$'\n'"$cost" && echo "$cost"
    ) || fail "$name failed; run again to go on from there"
  fi
  rows+=$'\n'$name$'\t'$cost$'\t'
  replace "$work/results.tsv" "$rows"
} 3>&2

score() { # REFERENCE HYPOTHESES: leaves the report beside them, and the WER in the last row of results.tsv
  local report=${2%.hyp}.wer text
  rm -f -- "$report"
  [[ -s $1/text ]] || return 0
  text=$(seqkit score wer "$1" "$2")
  replace "$report" "$text"
  rows+=$(awk '$1 == "%WER" {print $2; exit}' <"$report")
  replace "$work/results.tsv" "$rows"
}
