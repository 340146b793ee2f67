"""Add to tests/stored the files that its cases name and that it lacks: python -m tools.write_stored"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from tests.stored.cases import CASES, FILES, INPUTS, PREPARE, PRINTED


def shell(line, folder):
    command = ["bash", "-eo", "pipefail", "-c", line]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def main():
    printed = json.loads(PRINTED.read_text()) if PRINTED.exists() else {}
    with tempfile.TemporaryDirectory() as folder:
        shell(PREPARE, folder)
        shutil.copytree(FILES, folder, dirs_exist_ok=True)
        for name in (*INPUTS, *CASES):
            if (FILES / name).exists():
                continue
            if name in CASES:
                shell(f"seqkit {CASES[name].make.replace('{}', name)}", folder)
                printed[name] = shell(f"seqkit {CASES[name].use.replace('{}', name)}", folder)
                PRINTED.write_text(json.dumps(printed, indent=1) + "\n")
            shutil.copy(Path(folder, name), FILES)


if __name__ == "__main__":
    main()
