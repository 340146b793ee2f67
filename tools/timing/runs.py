"""Runs a case from the command line, in a warm Python and with its peers, and keeps the figures."""

import json
import shlex
import sys
from pathlib import Path

from measure import SEQKIT, Cost

from timing.workspace import Inputs, Unavailable

_REPEATS, _REPEATED_SECONDS = 3, 0.6  # short runs vary most, so they are repeated until either is reached


class Results:
    """Costs by case, size and program: "command", "python" or a peer's name."""

    def __init__(self, path):
        self._path = path
        self._costs = json.loads(path.read_text()) if path.exists() else {}

    def get(self, case, size, program):
        found = self._costs.get(f"{case.name}: {size}: {program}")
        return found and Cost(*found)

    def put(self, case, size, program, cost):
        self._costs[f"{case.name}: {size}: {program}"] = cost
        draft = self._path.with_suffix(".partial")
        draft.write_text(json.dumps(self._costs))
        draft.replace(self._path)
        if cost:
            print(f"{case.name}, {size}, {program}: {cost.wall:.2f} s, {cost.cpu:.2f} CPU s", file=sys.stderr)


class Bench:
    SIDES = ("command", "python", "peers")

    def __init__(self, workspace, patience):
        self.workspace, self.patience = workspace, patience
        self.results, self.failures = Results(workspace.root / "results.json"), []

    def prepare(self, case, sizes, sides):
        programs = {"command": case.line} | (case.peers if "peers" in sides else {})
        for program, line in programs.items():
            for size in self._affordable(case, sizes, program):
                try:
                    Inputs(self.workspace, size).expand(line)
                except Unavailable as error:
                    self._fail(case, size, program, error)

    def run(self, case, sizes, sides):
        for size in sizes:
            inputs = Inputs(self.workspace, size)
            if "command" in sides:
                self._time(case, size, "command", lambda inputs=inputs: [*SEQKIT, *self._arguments(case, inputs.size)])
            for peer, line in case.peers.items() if "peers" in sides else ():
                if self._affordable(case, [size], peer):
                    self._time(case, size, peer, lambda inputs=inputs, line=line: inputs.shell(line))
        if "python" in sides:
            self._time_python(case, self._affordable(case, sizes, "python"))

    def _affordable(self, case, sizes, program):
        usual = self.results.get(case, "usual", program) or self.results.get(case, "usual", "command")
        slow = program != "command" and (not usual or usual.wall > self.patience)
        return [size for size in sizes if size != "large" or not (slow or case.fixed)]

    def _arguments(self, case, size):
        return shlex.split(Inputs(self.workspace, size).expand(case.line))

    def _time(self, case, size, program, command):
        costs = []
        try:
            for _ in range(_REPEATS):
                cost, compiled = self.workspace.run(command())
                costs += [] if compiled else [cost]
                if sum(cost.wall for cost in costs) > _REPEATED_SECONDS:
                    break
        except Unavailable as error:
            self._fail(case, size, program, error)
        self.results.put(case, size, program, min(costs, default=None))

    def _time_python(self, case, sizes):
        """All sizes in one process, after the small one has loaded what they need."""
        report = self.workspace.root / "warm.json"
        try:
            calls = json.dumps([self._arguments(case, size) for size in ("small", *sizes)])
            self.workspace.run([sys.executable, Path(__file__).with_name("warm.py"), calls, report])
        except Unavailable as error:
            self._fail(case, "any size", "python", error)
            return
        for size, cost in zip(sizes, json.loads(report.read_text())[1:], strict=True):
            self.results.put(case, size, "python", Cost(*cost))

    def _fail(self, case, size, program, error):
        print(f"warning: {case.name}, {size}, {program} failed: {error}", file=sys.stderr)
        if program not in case.peers:
            self.failures.append(f"{case.name} failed on {size}")
