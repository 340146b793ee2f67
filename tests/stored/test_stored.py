"""What users stored with any release opens, and means what it meant."""

import importlib
import json
import re
import shutil

import pytest

from seqkit.io.models import is_model, read_model
from seqkit.series.kinds import KINDS
from tests.recipes.running import ROOT
from tests.stored.cases import CASES, FILES, PRINTED

NUMBER = re.compile(r"-?\d+(?:\.\d*)?(?:e[-+]\d+)?")


def numbers(text):
    return [float(number) for number in NUMBER.findall(text)]


@pytest.mark.parametrize("name", CASES)
def test_it_gives_what_it_gave_when_it_was_stored(seqkit, tmp_path, monkeypatch, name):
    monkeypatch.chdir(shutil.copytree(FILES, tmp_path / "files"))
    lines = CASES[name].use.replace("{}", name).split(" && seqkit ")

    now, then = "".join(seqkit(*line.split()).out for line in lines), json.loads(PRINTED.read_text())[name]

    assert NUMBER.sub("", now).split() == NUMBER.sub("", then).split()
    assert numbers(now) == pytest.approx(numbers(then), rel=2e-3, abs=2e-3)
    assert seqkit("info", name).out


def test_every_kind_is_stored_in_its_current_version():
    stored = [read_model(path) for path in FILES.iterdir() if is_model(path.read_bytes())]
    sources = (path for path in ROOT.glob("seqkit/**/*.py") if "\nKIND, VERSION = " in path.read_text())
    modules = (importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts)) for path in sources)
    current = {(module.KIND, module.VERSION) for module in modules if module.KIND != "job-payload"}  # ends with its job

    assert current <= {(model.kind, model.version) for model in stored}
    assert {f"{kind}-1.mdl" for kind in KINDS} <= set(CASES)
