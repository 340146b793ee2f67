"""From a request's options to an sbatch command, by the rules of a Kaldi queue configuration such as conf/slurm.conf.

command sbatch --export=PATH        what submits a job
option mem=* --mem-per-cpu $0       what `--mem X` adds to that
option mem=0                        a rule for one value comes before the rule for any
default gpu=0                       the value of an option that is not given
"""

import os
import re
import shlex
from typing import NamedTuple

from seqkit.errors import InputError
from seqkit.jobs.request import Request

DEFAULT_PATH = "conf/slurm.conf"
# They serve the options of which a configuration says nothing.
_OWN_RULES = {
    "mem": {"*": ["--mem=$0"], "0": []},  # to Slurm, 0 would mean all of a node's memory
    "num_threads": {"*": ["--cpus-per-task=$0"]},
    "gpu": {"*": ["--gres=gpu:$0"], "0": []},
    "time": {"*": ["--time=$0"]},
    "partition": {"*": ["--partition=$0"]},
    "account": {"*": ["--account=$0"]},
}


class Submission(NamedTuple):
    command: list[str]
    max_jobs_run: int  # 0 for no limit
    configured: bool  # whether a configuration was read


def submission(request: Request) -> Submission:
    options = dict(request.options)
    path = options.pop("config", DEFAULT_PATH if os.path.exists(DEFAULT_PATH) else None)
    command, rules, defaults = (["sbatch"], {}, {}) if path is None else _read(path)
    options, rules = defaults | options, _OWN_RULES | rules
    if not (limit := options.pop("max_jobs_run", "0")).isdecimal():
        raise InputError(f"{path}: the default of max_jobs_run is '{limit}'; give a whole number")
    # Of two settings sbatch takes the later, so what was asked for by name goes after what a rule brings along.
    for name in sorted(options, key=lambda name: name in request.options and name in ("time", "partition", "account")):
        value, choices = options[name], rules.get(name, {})
        if (words := choices.get(value, choices.get("*"))) is None:
            raise InputError(
                f"there is no rule for '--{name.replace('_', '-')} {value}'. Check its spelling, or add a line such as "
                f"'option {name}=* --{name.replace('_', '-')}=$0' to {path or DEFAULT_PATH}"
            )
        command += [word.replace("$0", value) for word in words]
    return Submission(command + request.switches, int(limit), path is not None)


def _read(path: str) -> tuple[list[str], dict[str, dict[str, list[str]]], dict[str, str]]:
    """The command, the words for each value of each option, and the options' defaults."""
    command: list[str] = []
    rules: dict[str, dict[str, list[str]]] = {}
    defaults = {}
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(file, 1):
            match _words(line):
                case []:
                    pass
                case ["command", *words] if words:
                    command = words
                case ["option", setting, *words] if found := re.fullmatch("([^=]+)=(.+)", setting):
                    rules.setdefault(found[1].replace("-", "_"), {})[found[2]] = words
                case ["default", setting] if found := re.fullmatch("([^=]+)=(.+)", setting):
                    defaults[found[1].replace("-", "_")] = found[2]
                case _:
                    raise InputError(
                        f"{path}:{number}: expected 'command sbatch ...', 'option NAME=VALUE ...' or 'default "
                        f"NAME=VALUE', in UTF-8 and with every quote closed, but found {line.strip()[:80]!r}"
                    )
    if not command:
        raise InputError(f"{path} does not say what submits a job; add a line such as 'command sbatch'")
    if os.path.basename(command[0]) == "qsub":
        raise InputError(f"{path} submits with qsub, so it is not for Slurm; use Kaldi's queue.pl with it")
    return command, rules, defaults


def _words(line: str) -> list[str] | None:
    """Split as by a shell, with variables such as $USER filled in. None if that fails."""
    try:
        words = shlex.split(line.partition("#")[0].replace("\N{NO-BREAK SPACE}", " "))
    except ValueError:
        return None
    return None if "\0" in line else [os.path.expandvars(word) for word in words]
