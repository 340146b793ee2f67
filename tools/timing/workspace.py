"""The inputs of the cases: each is made by its rule when it is first named, and then kept."""

import os
import re
import shlex
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from measure import SEQKIT, measure

from seqkit.native import threads

SIZES = {"small": 0.01, "usual": 1, "large": 10}
PEERS = Path(__file__).resolve().parents[1] / "peers"


class Unavailable(Exception):
    """A program failed, or an input cannot be made."""


class Workspace:
    def __init__(self, root, rules, given):
        """`given` names the inputs that come from outside: a folder, or None."""
        self.root, self.rules, self.given = root.resolve(), rules, given
        for size in ("shared", *SIZES):
            (self.root / size).mkdir(parents=True, exist_ok=True)
        for name, folder in given.items():
            if folder and not (link := self.root / "shared" / name).exists():
                link.symlink_to(folder.resolve())
            elif folder and not link.samefile(folder):
                sys.exit(f"{root} has the inputs of {link.resolve()}; give another WORK for {folder}")

    def made(self, name, size):
        """The path of an input."""
        rule = self.rules.get(name)
        path = self.root / ("shared" if name in self.given or rule.shared else size) / name
        done = path.with_name(f".{name}.done")
        if name in self.given and not path.exists():
            raise Unavailable(f"@{name} was not given")
        if name not in self.given and not done.exists():
            shutil.rmtree(path, ignore_errors=True)
            inputs = Inputs(self, "usual" if rule.shared else size)
            if callable(rule.make):
                rule.make(inputs, path)
            else:
                self.run(inputs.shell(rule.make.replace("@@", f"../{path.relative_to(self.root)}")))
            print(f"made {path}", file=sys.stderr)
            done.touch()
        return path

    @contextmanager
    def scratch(self):
        """An empty folder from which the inputs are `../SIZE/NAME`, so that no line has a path to quote."""
        with tempfile.TemporaryDirectory(prefix="run", dir=self.root) as folder:
            yield folder

    def run(self, command):
        """The cost of a command in a scratch folder, and whether it had to compile."""
        path = os.pathsep.join(filter(None, [os.environ["PATH"], os.environ.get("KALDI_BIN")]))
        with self.scratch() as folder, tempfile.TemporaryFile("w+", errors="replace") as messages:
            try:
                cost = measure(command, cwd=folder, stderr=messages, env=os.environ | {"PATH": path})
            except SystemExit:
                cost = None
            messages.seek(0)
            said = messages.read()
        if cost is None:
            raise Unavailable(f"{shlex.join(map(str, command))}\n{said[-600:]}")
        return cost, "compiling for this processor" in said


class Inputs:
    """The inputs of one size. `inputs["feats"]` is a path."""

    def __init__(self, workspace, size):
        self.workspace, self.size = workspace, size

    def __getitem__(self, name):
        return self.workspace.made(name, self.size)

    def amount(self, usual):
        return max(1, round(usual * SIZES[self.size]))

    def expand(self, line):
        line = re.sub(r"(@\S+)\*(\d+)", lambda match: " ".join([match[1]] * self.amount(int(match[2]))), line)
        line = re.sub(r"#(\d+)", lambda match: str(self.amount(int(match[1]))), line)
        line = re.sub(r"@([\w.-]+)", lambda match: f"../{self[match[1]].relative_to(self.workspace.root)}", line)
        return line.replace("CORES", str(threads.count()))

    def shell(self, line):
        line = re.sub(r"\bseqkit ", lambda _: f"{shlex.join(SEQKIT)} ", self.expand(line))
        line = re.sub(r"\bpeers/(\S+)", lambda match: shlex.join([sys.executable, str(PEERS / match[1])]), line)
        if "JOB" in line:
            line, _, after = line.partition(" THEN ")
            jobs = range(1, threads.count() + 1)
            started = "".join(f"({line.replace('JOB', str(job))}) & job{job}=$!; " for job in jobs)
            line = started + "".join(f"wait $job{job}; " for job in jobs) + after
        return ["bash", "-e", "-o", "pipefail", "-c", line]
