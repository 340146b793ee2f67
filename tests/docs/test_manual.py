"""The manual and the examples stay true: tutorials run, the commands and names exist, and links lead somewhere."""

import inspect
import os
import re
import sys

import pytest

from seqkit.cli.main import COMMANDS
from seqkit.cli.tree import verbs
from tests.recipes.running import ROOT, run
from tools.write_reference import PAGE, reference

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("egs/*/README.md")])
SCRIPTS = sorted([*ROOT.glob("egs/**/*.sh"), *ROOT.glob("recipes/*.sh")])
PROGRAMS = sorted([*ROOT.glob("egs/**/*.py"), *ROOT.glob("tools/**/*.py")])
SHELL = re.compile(r"```(?:ba)?sh\n(.*?)```", re.DOTALL)


def relative(path):
    return str(path.relative_to(ROOT))


def follow(tutorial, folder):
    script = "".join(SHELL.findall((ROOT / "docs" / "tutorials" / f"{tutorial}.md").read_text()))
    path = f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}"
    return run("bash", "-eo", "pipefail", "-c", script, cwd=folder, PATH=path).stdout


@pytest.mark.process
def test_the_recognition_tutorial(tmp_path):
    shown = follow("recognition", tmp_path)

    assert f"test01-001 {(tmp_path / 'test' / 'test01-001.txt').read_text()}" in shown
    assert [float(rate) < 10 for rate in re.findall(r"^%WER (\S+)", shown, re.MULTILINE)] == [True, True]
    assert (tmp_path / "new-words.txt").read_text().split()[0] == "SHEET"


@pytest.mark.process
def test_the_alignment_tutorial(tmp_path):
    follow("alignment", tmp_path)

    recordings = {path.stem for path in tmp_path.glob("recordings/*.wav")}
    assert {path.stem for path in tmp_path.glob("aligned-again/*.TextGrid")} == recordings


@pytest.mark.process
def test_the_synthesis_tutorial(tmp_path):
    follow("synthesis", tmp_path)

    usual, faster = ((tmp_path / name).stat().st_size for name in ("hello.wav", "higher.wav"))
    assert 1.1 < usual / faster < 1.4
    assert sorted(os.listdir(tmp_path / "speech")) == ["first.wav", "second.wav"]


def test_the_reference_is_current():
    assert PAGE.read_text() == reference(), "run `make reference`"


@pytest.fixture(scope="module")
def options():
    """The spellings that each command takes."""
    shared = {"--config", "--num-threads", "--help"}
    return {
        name: shared | {spelling for param in command.params for spelling in (*param.opts, *param.secondary_opts)}
        for name, command in verbs(COMMANDS)
    }


def test_every_command_has_an_example():
    assert not [name for name, verb in verbs(COMMANDS) if f"seqkit {name}" not in inspect.cleandoc(verb.help)]


@pytest.mark.parametrize("page", [*PAGES, *SCRIPTS], ids=relative)
def test_commands_and_options_exist(page, options):
    text = page.read_text()
    quoted = "\n".join([*SHELL.findall(text), *re.findall(r"`(seqkit [^`\n]*)`", text)])
    code = (text if page in SCRIPTS else quoted).replace("\\\n", " ")
    unknown = []
    for line in re.findall(rf"seqkit ((?:{'|'.join(COMMANDS)}) [a-z-].*?)(?=$|[|#;`\\]|seqkit )", code, re.MULTILINE):
        words = line.split()
        name = words[0] if words[0] in options else " ".join(words[:2])
        if name not in options and words[1] != "--help":
            unknown.append(name)
        elif name in options and name not in ("run", "recipe"):
            unknown += [(name, word) for word in re.findall(r" (--[a-z][\w-]*)", line) if word not in options[name]]
    assert not unknown


@pytest.mark.parametrize("page", PAGES, ids=relative)
def test_links_lead_somewhere(page):
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    broken = []
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(f"{name}#{anchor}")
    assert not broken


@pytest.mark.parametrize("path", [*PAGES, *PROGRAMS], ids=relative)
def test_what_is_imported_exists(path):
    missing = []
    for module, names in re.findall(r"^ *from (seqkit[\w.]*) import ([\w, ]+)", path.read_text(), re.MULTILINE):
        names = [name.split()[0] for name in names.split(",")]
        found = __import__(module, fromlist=names)
        missing += [f"{module}.{name}" for name in names if not hasattr(found, name)]
    assert not missing
