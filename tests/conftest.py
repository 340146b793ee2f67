import os
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from seqkit.cli.main import main

# Seeded and quick. A first call may compile a kernel, so examples have no deadline.
settings.register_profile("seqkit", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seqkit")


@pytest.fixture(scope="session")
def shared():
    """The folder of corpora and other tools' outputs: SEQKIT_SHARED, or `shared` beside the checkout."""
    folder = Path(os.environ.get("SEQKIT_SHARED") or Path(__file__).parents[2] / "shared")
    if not (folder / "reference").is_dir():
        pytest.skip("needs the outside data; set SEQKIT_SHARED to its folder")
    return folder


@pytest.fixture(scope="session")
def kaldi():
    """An environment with Kaldi's programs on its PATH, from KALDI_BIN or the PATH itself."""
    path = os.pathsep.join(filter(None, [os.environ["PATH"], os.environ.get("KALDI_BIN")]))
    if not shutil.which("copy-feats", path=path):
        pytest.skip("needs Kaldi's programs; set KALDI_BIN to their folder")
    return os.environ | {"PATH": path}


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def seqkit(capfd):
    """Run a command line in this process, and check its exit status."""

    def run(*args, status=0):
        capfd.readouterr()
        outcome = Outcome(main([str(arg) for arg in args]), *capfd.readouterr())
        assert outcome.status == status, outcome.err
        return outcome

    return run
