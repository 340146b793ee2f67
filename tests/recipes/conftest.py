import shutil

import pytest

from seqkit.demo import make_corpus
from tests.recipes.running import asr


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    make_corpus(folder, speakers=4, utterances=10)
    return folder


@pytest.fixture(scope="session")
def small(corpus, tmp_path_factory):
    """The corpus without dev/, which halves a run."""
    folder = tmp_path_factory.mktemp("small") / "corpus"
    return shutil.copytree(corpus, folder, ignore=shutil.ignore_patterns("dev"))


@pytest.fixture(scope="session")
def reference(small, tmp_path_factory):
    """An unbroken run of `--last tri` on the small corpus."""
    work = tmp_path_factory.mktemp("reference")
    asr("--last", "tri", small, work)
    return work
