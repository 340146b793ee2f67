"""No model file, however wrong, gives a traceback. Under SEQKIT_KERNELS=checked that covers reading out of bounds.

A few changes of each file are tried. SEQKIT_CHANGES=1000 tries them all.
"""

import os
import shutil

import numpy as np
import pytest

from seqkit.cli.main import main
from seqkit.io.models import is_model, read_model, write_model
from tests.stored.cases import CASES, FILES
from tests.stored.damage import changes

COUNT = int(os.environ.get("SEQKIT_CHANGES", "8"))
MODELS = [name for name in CASES if is_model((FILES / name).read_bytes())]
FOUND = {  # changes that once got through
    "svm-1.mdl": ["notes/columns: 7", "notes/columns/names/0: 7"],
    "hmm-1.mdl": ["dimensions: inf", "notes/columns/numbers: None"],
    "language-1.mdl": ["text/phonology/vowels: None", "text/phonology/symbols: {}"],
    "voice-1.mdl": ["rate: inf"],
    "gpdm-1.mdl": ["0.centre: [1] = 1.5525180923007088e+231"],
    "statistics-1.acc": ["model: inf"],
}


@pytest.mark.parametrize("name", MODELS)
def test_a_changed_model_works_or_is_refused(tmp_path, monkeypatch, capfd, name):
    monkeypatch.chdir(shutil.copytree(FILES, tmp_path / "files"))
    model, rng = read_model(FILES / name), np.random.default_rng(0)
    versions = {how: content for how, *content in changes(model, rng)}

    for how in [*FOUND.get(name, ()), *rng.permutation(list(versions))[:COUNT]]:
        write_model(name, model.kind, model.version, *versions[how])
        print(how)  # shown if the command raises
        status = main(CASES[name].use.replace("{}", name).split(" && ")[0].split())
        out, err = capfd.readouterr()

        assert "nan" not in out.removeprefix(how).lower().split(), how
        assert status == 0 or (status == 1 and "error: " in err and "out of memory" not in err), how
        assert status == 1 or how not in FOUND.get(name, ())
