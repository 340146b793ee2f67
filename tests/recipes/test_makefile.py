import os
import re
import shutil

import pytest

from tests.recipes.running import ODD, ROOT, differences, edit, products, run

pytestmark = [pytest.mark.process, pytest.mark.skipif(not shutil.which("make"), reason="needs make")]
MAKEFILE = ROOT / "recipes" / "Makefile"


def commands(output):
    return sorted(re.findall(r"seqkit (data|lm|hmm \S+|decode|lattice|score) ", output))


def test_it_makes_what_the_script_does_whatever_the_paths(small, reference, tmp_path):
    recipes = shutil.copytree(MAKEFILE.parent, tmp_path / "my recipes")
    corpus, work = shutil.copytree(small, tmp_path / f"c {ODD}"), tmp_path / f"w {ODD}"
    make = ["make", "-f", recipes / "Makefile", f"CORPUS={corpus.name}/", f"WORK={work}", "LAST=tri", "DECODE=mono tri"]

    run(*make, "-j", "4", cwd=tmp_path)

    assert products(work).keys() == products(reference).keys()
    assert not differences(products(work), products(reference))
    assert sorted(tmp_path.iterdir()) == [corpus, recipes, work]
    run(*make, "--question", cwd=tmp_path)  # fails if there is anything to do


def test_a_change_redoes_what_depends_on_it(corpus, tmp_path):
    corpus = shutil.copytree(corpus, tmp_path / "corpus")
    make = ["make", "-f", MAKEFILE, f"CORPUS={corpus}", f"WORK={tmp_path / 'work'}", "LAST=tri"]

    def pending(*settings):
        return commands(run(*make, "--dry-run", *settings).stdout)

    def after_touching(name):
        before = os.stat(path := corpus / name)
        os.utime(path)
        found = pending()
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        return found

    run(*make, "-j", "4")
    testing, training = ["decode", "decode", "lattice", "score"], ["hmm train-mono", "hmm train-tied"]
    assert pending() == pending("JOBS=2") == []
    assert after_touching("lm.arpa") == pending("BEAM=10") == testing
    assert after_touching("test/text") == ["score"]
    assert after_touching("dev/text") == ["decode", "lattice", "score"]
    assert after_touching("wav/test01-001.wav") == ["data", "decode", "score"]
    assert after_touching("train/text") == after_touching("lexicon.txt") == sorted(training + testing)
    assert pending("LEAVES=200") == sorted(["hmm train-tied", *testing])
    assert pending("LM_WEIGHT=9") == ["decode", "score"]
    assert pending("FEATURES=plp") == sorted(["data"] * 3 + training + testing)

    edit(corpus / "lm.arpa", lambda text: "a remark\n" + text)
    assert commands(run(*make).stdout) == ["decode", "decode", "lattice"]  # scoring is not echoed
    (corpus / "lm.arpa").unlink()
    assert commands(run(*make, "LM_WEIGHT=9").stdout) == ["decode", "lm"]
    assert pending("LM_WEIGHT=9") == []


@pytest.mark.parametrize(
    ("setting", "message"),
    [("WORK=", "give the folders"), ("WORK=50%", "cannot have '%'"), ("LAST=worst", "LAST must be one of")],
)
def test_bad_settings(small, tmp_path, setting, message):
    assert message in run("make", "-f", MAKEFILE, f"CORPUS={small}", "WORK=w", setting, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())
