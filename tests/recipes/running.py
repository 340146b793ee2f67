"""Running recipes as a user does, and comparing what they leave."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
ASR = ROOT / "recipes" / "asr.sh"
ODD = "a b'c\"$(touch run) JOB é:#,"


def environment(**settings):
    """Without the variables through which a `make test` would speak to the makes under test."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
    return inherited | {"SEQKIT": shlex.join([sys.executable, "-m", "seqkit"])} | settings


def run(*command, status=0, cwd=None, **settings):
    words = list(map(str, command))
    done = subprocess.run(words, capture_output=True, text=True, cwd=cwd, env=environment(**settings))
    assert done.returncode == status, done.stderr
    return done


def stages_in(messages):
    return re.findall(r"^\w+\.sh: (\S+)$", messages, re.MULTILINE)


def asr(*arguments, **options):
    """The stages that it ran."""
    return stages_in(run(ASR, *arguments, **options).stderr)


def listing(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))


def products(work):
    """The files that do not depend on WORK's name or on the clock."""
    paths = (path for pattern in ("*/*.mdl", "*/test.*", "*/dev.*", "data/*/*.ark") for path in work.glob(pattern))
    return {str(path.relative_to(work)): path.read_bytes() for path in paths}


def differences(found, expected):
    """The names of the products in `found` that are not those of `expected`."""
    return [name for name, content in found.items() if content != expected.get(name)]


def assert_same(work, reference):
    assert listing(work) == listing(reference)
    assert not differences(products(work), products(reference))


def edit(path, change):
    path.write_text(change(path.read_text()))
