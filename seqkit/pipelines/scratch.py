"""Where temporary files go."""

import os
import tempfile
from contextlib import AbstractContextManager
from pathlib import Path

from seqkit.io.files import AnyPath
from seqkit.io.specifiers import target_file
from seqkit.jobs.files import scratch_folder


def home_of(output: AnyPath) -> Path:
    """Where the temporary files for `output` belong: beside it, where there is room and where jobs can see them."""
    path = target_file(output)
    is_file = path != "-" and (os.path.isfile(path) or not os.path.exists(path))
    return Path(os.path.realpath(path)).parent if is_file else Path.cwd()


def scratch_for(output: AnyPath | None) -> AbstractContextManager[Path]:
    """A hidden folder for one `with` block: beside `output`, or for None among the system's temporary files."""
    return scratch_folder(Path(tempfile.gettempdir()) if output is None else home_of(output))
