"""What bench_commands.py times: a module for each command group, with its `CASES` and the inputs that it can make.

Lines are written for the usual size, and run in an empty folder. In them,

    @name      is an input. A module's `INPUTS` say how to make it for each size, and `SHARED` once for all sizes:
               by a shell line that writes @@, or by a function of the other inputs and the path to write
    #1000      is an amount that follows the size: 10, 1000 or 10000
    @name*20   names an input such an amount of times
    JOB        makes a shell line run once for each of the CORES at the same time; what follows THEN waits for all
    peers/x.py runs that script

@corpus and @kaldi are the folders that the benchmark was given.
"""

import functools
import importlib
import pkgutil
from collections.abc import Callable
from typing import NamedTuple

import typer

from seqkit.cli.main import COMMANDS


class Case(NamedTuple):
    line: str  # the arguments of seqkit
    usual: str  # its usual input, in words
    peers: dict[str, str] = {}  # noqa: RUF012 - shell lines that do the same work, by name
    variant: str = ""  # what tells it from the command's other cases
    wraps: bool = False  # whether the peer's own library does our work
    elsewhere: str = ""  # where it has no peer here: the benchmark that has one
    fixed: bool = False  # whether its input has one size only

    @property
    def command(self):
        group, verb, *_ = *self.line.split(), ""
        return f"{group} {verb}" if verbs(group) else group

    @property
    def name(self):
        return f"{self.command} {self.variant}".strip()


class Rule(NamedTuple):
    make: str | Callable
    shared: bool


def load():
    """The cases in the order of `seqkit --help`, and the rules by the names of their inputs."""
    cases, rules = [], {}
    for found in pkgutil.iter_modules(__path__):
        module = vars(importlib.import_module(f"cases.{found.name}"))
        cases += module.get("CASES", [])
        for table in ("INPUTS", "SHARED"):
            rules |= {name: Rule(make, table == "SHARED") for name, make in module.get(table, {}).items()}
    return sorted(cases, key=lambda case: list(COMMANDS).index(case.line.split()[0])), rules


@functools.cache
def verbs(group):
    command = typer.main.get_command(importlib.import_module(f"seqkit.cli.{group}").app)
    return list(getattr(command, "commands", []))


def uncovered(cases):
    """The commands that have no case."""
    commands = [f"{group} {verb}".strip() for group in COMMANDS for verb in verbs(group) or [""]]
    return [command for command in commands if command not in {case.command for case in cases}]
