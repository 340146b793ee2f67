import contextlib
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


@pytest.fixture(scope="session")
def on_demo_corpus(tmp_path_factory):
    """Make a demo corpus in a new folder, run some command lines there, and return the folder."""
    from seqkit.demo.corpus import make_corpus

    def run(*lines, speakers, utterances):
        folder = tmp_path_factory.mktemp("demo")
        make_corpus(folder, speakers=speakers, utterances=utterances)
        with contextlib.chdir(folder):
            for line in lines:
                assert main(line.split()) == 0, line
        return folder

    return run


@pytest.fixture
def beside_trained(trained, tmp_path, monkeypatch):
    """A folder to write in, where all that the module's fixture `trained` holds has a short name."""
    for path in trained.iterdir():
        (tmp_path / path.name).symlink_to(path)
    monkeypatch.chdir(tmp_path)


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
