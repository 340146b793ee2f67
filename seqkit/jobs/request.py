"""What to run, read from a command line as Kaldi's run.pl reads it, and the shell script that runs one job of it."""

import os
import re
import shlex
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_JOBS = 1_000_000
_COUNTS = {"num_threads": 1, "max_jobs_run": 1, "gpu": 0}  # with the least value of each


class UsageError(ValueError):
    """The command line is not one that `seqkit run` takes."""


class Failure(NamedTuple):
    job: int
    cause: str  # completes "job 3 ..."


@dataclass
class Request:
    log: str = ""
    line: str = ""  # for bash
    variable: str = ""  # the text that stands for a job's number in `log` and `line`, if there is a range
    jobs: range = range(1, 2)
    slurm: bool = False
    options: dict[str, str] = field(default_factory=dict)  # `--max-jobs-run 4` is {"max_jobs_run": "4"}
    switches: list[str] = field(default_factory=list)  # options with one dash, which are the scheduler's own

    def log_of(self, job: int) -> str:
        return self.log.replace(self.variable, str(job)) if self.variable else self.log

    def count(self, option: str) -> int:
        """The value of --num-threads, --max-jobs-run or --gpu, or 0 if it was not given."""
        return int(self.options.get(option, 0))

    def script(self) -> str:
        """Bash that runs job `$job` on `$threads` cores, keeps its log, and sets `$status` to its exit code."""
        numbering = f"log=${{log//{self.variable}/$job}} line=${{line//{self.variable}/$job}}" if self.variable else ""
        start = "" if os.path.isabs(self.log) else "./"
        return _SCRIPT.format(start=start, log=shlex.quote(self.log), line=shlex.quote(self.line), numbering=numbering)


# Kaldi's scripts read the header and the footer, so they are worded as run.pl words them. The trap makes this shell
# wait for a job that is told to stop, which lets the job clear up. A fresh bash keeps our variables from the line.
_SCRIPT = r"""
log={log} line={line}
{numbering}
log={start}$log
export SEQKIT_THREADS=$threads OPENBLAS_NUM_THREADS=$threads MKL_NUM_THREADS=$threads VECLIB_MAXIMUM_THREADS=$threads
[[ -d ${{log%/*}}/ ]] || mkdir -p "${{log%/*}}" || exit
printf '# %s\n# Started at %s\n#\n' "$line" "$(date)" >"$log" || exit
trap : TERM
SECONDS=0
{{ printf 'trap : TERM; ( %s)' "$line" | bash; }} >>"$log" 2>&1
status=$?
printf '# Accounting: time=%d threads=%d\n# Ended (code %d) at %s, elapsed time %d seconds\n' \
  "$SECONDS" "$threads" "$status" "$(date)" "$SECONDS" >>"$log" || status=$((status ? status : 1))
"""


def parse(arguments: Sequence[str]) -> Request:
    """Read `[OPTIONS] [JOB=1:N] [OPTIONS] LOG COMMAND...`."""
    request, rest = Request(), deque(arguments)
    while rest:
        if rest[0].startswith("-"):
            _take_option(request, rest)
        elif not request.variable and (found := re.fullmatch(r"(\w+)=(\d{1,18})(?::(\d{1,18}))?", rest[0], re.ASCII)):
            request.variable, request.jobs = found[1], range(int(found[2]), int(found[3] or found[2]) + 1)
            if not request.jobs or request.jobs.start < 1 or len(request.jobs) > MAX_JOBS:
                raise UsageError(f"'{rest[0]}' must count upwards from 1 or more, over at most {MAX_JOBS} jobs")
            rest.popleft()
        elif re.fullmatch(r"\w+=[^/]*:[^/]*", rest[0]):
            raise UsageError(f"'{rest[0]}' is not a range like JOB=1:4, or is a second one; is a variable unset?")
        else:
            break
    if len(rest) < 2 or not rest[0]:
        raise UsageError("give a log file and then a command")
    request.log = rest.popleft()
    if len(request.jobs) > 1 and request.variable not in request.log:
        raise UsageError(f"all jobs would write to the one log {request.log}; put {request.variable} in its name")
    request.line = "".join(f"{_quote(word)} " for word in rest)
    return request


def _take_option(request: Request, rest: deque[str]) -> None:
    def value() -> str:
        if not rest or rest[0].startswith("--"):
            raise UsageError(f"{switch} needs a value")
        return rest.popleft()

    switch = rest.popleft()
    if switch == "--slurm":
        request.slurm = True
    elif switch.startswith("--"):
        name, equals, attached = switch[2:].partition("=")
        _set_option(request, name.replace("-", "_"), attached if equals else value())
    elif switch == "-tc":  # this and the next three are Grid Engine's, and older recipes still pass them
        _set_option(request, "max_jobs_run", value())
    elif switch == "-pe":
        value()
        _set_option(request, "num_threads", value())
    elif switch == "-sync":
        value()
    elif switch != "-V":
        request.switches += [switch, value()]


def _set_option(request: Request, name: str, value: str) -> None:
    if name in _COUNTS and not (re.fullmatch("[0-9]{1,9}", value) and int(value) >= _COUNTS[name]):
        raise UsageError(f"--{name.replace('_', '-')} is '{value}'; give a whole number, {_COUNTS[name]} or more")
    if name == "max_jobs_run" and name in request.options:  # a recipe adds its limit to the site's, and both hold
        value = min(value, request.options[name], key=int)
    request.options[name] = value


def _quote(word: str) -> str:
    """run.pl's rule: a word without white space is shell syntax, such as `|`, and any other is one argument."""
    if re.fullmatch(r"\S+", word, re.ASCII):
        return word
    return f"'{word}'" if '"' in word else f'"{word}"'


def describe_status(status: int) -> str:
    """Why a job failed, from an exit code as the shell gives it."""
    if status == 128 + 9:
        return "was killed, most likely for want of memory"
    return f"failed with status {status}"
