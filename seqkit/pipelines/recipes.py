"""The shipped recipes, from wherever seqkit is installed."""

import os
import shlex
import signal
import sys
from pathlib import Path

from seqkit.errors import InputError, log

RECIPES = {
    "demo.sh": "Synthesise a small corpus, train recognisers on it, and show what they hear",
    "asr.sh": "Train and test recognisers, from monophones to speaker-adapted triphones",
    "rescore.sh": "Rescore N-best lists or lattices with language models, under weights tuned on held-out ones",
    "align.sh": "Train on a folder of recordings and transcripts, and write their TextGrids",
    "tts.sh": "Build a synthetic voice from one speaker's recordings and transcripts",
    "Makefile": "The pipeline of asr.sh as file targets; takes make's arguments",
}

_PACKAGE = Path(__file__).parents[1]


def exec_recipe(name: str, arguments: list[str]) -> None:
    """The recipe takes the place of this process, and so gets its signals."""
    # The PATH may lack this seqkit or hold another, and so may the folder that a recipe runs in, hence -P.
    environment = os.environ | {"SEQKIT": shlex.join([sys.executable, "-P", "-m", "seqkit"])}
    if Path(sys.path[0]) == _PACKAGE.parent:  # run from a checkout, which need not be installed
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, [sys.path[0], os.environ.get("PYTHONPATH")]))
    command = [*(["make", "-f"] if name == "Makefile" else ["bash"]), str(_folder() / name), *arguments]
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and the recipe would inherit that
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvpe(command[0], command, environment)
    except FileNotFoundError:
        raise InputError(f"{name} needs {command[0]}, which is not on the PATH") from None


def copy_recipes(target: Path) -> None:
    """Copy them all into a folder, to be edited. A file that is there and differs stops it."""
    from seqkit.io.files import open_output

    copies = {target / path.name: path.read_bytes() for path in sorted(_folder().glob("[!.]*"))}
    for path, content in copies.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(f"{path} exists and differs from the shipped one; move it, or choose another folder")
    for path, content in copies.items():
        with open_output(path) as file:
            file.write(content)
        if content.startswith(b"#!"):
            mode = path.stat().st_mode
            path.chmod(mode | (mode & 0o444) >> 2)  # whoever may read it may run it
    log.info("copied %s to %s", ", ".join(path.name for path in copies), target)


def _folder() -> Path:
    """Inside the package when it comes from a wheel, and beside it in a checkout."""
    return _PACKAGE / "recipes" if (_PACKAGE / "recipes").is_dir() else _PACKAGE.parent / "recipes"
